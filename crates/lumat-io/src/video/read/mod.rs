//! Reading frames.

mod engine;
mod feed;
mod finish;
mod hardware;
mod mailbox;
mod mp4;
mod options;
mod packet_decoder;
mod packets;
mod pictures;
mod software;
#[cfg(test)]
mod tests;

use std::fmt;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use lumat_core::{Device, Error, ErrorKind, Image, Result, Size, ensure, unreadable};
pub use options::{CameraFormat, VideoDecoder, VideoFrame, VideoInfo, VideoReadOptions};
pub use packet_decoder::PacketDecoder;

use self::finish::Finish;
use self::mailbox::{Poll, Room};
use super::check_fps;
use super::names::Source;
use crate::input::{Limits, io_error};

/// The timeout of what cannot fall silent.
const FOREVER: Duration = Duration::from_secs(1 << 30);

/// A frame's image, unless it was not wanted, and its microseconds.
type Timed = (Option<Image>, i64);

/// A way of decoding.
trait Frames: Send {
    /// The next frame. It is among the `unwanted` ones that come next, unless those are 0.
    fn poll(&mut self, patience: Duration, unwanted: u64) -> Result<Poll<Timed>>;

    fn dropped(&self) -> u64;

    fn decoded_on_cpu(&self) -> u64 {
        0
    }

    /// Adds what the first frame has told.
    fn complete(&self, _: &mut VideoInfo) {}
}

/// What is left of a decoder: its two counts.
struct Closed([u64; 2]);

impl Frames for Closed {
    fn poll(&mut self, _: Duration, _: u64) -> Result<Poll<Timed>> {
        Ok(Poll::End)
    }

    fn dropped(&self) -> u64 {
        self.0[0]
    }

    fn decoded_on_cpu(&self) -> u64 {
        self.0[1]
    }
}

struct Opened {
    info: VideoInfo,
    frames: Box<dyn Frames>,
}

struct Request<'a> {
    source: &'a Source,
    device: Device,
    options: &'a VideoReadOptions,
    is_live: bool,
}

impl Request<'_> {
    fn finish(&self) -> Finish {
        Finish::new(self.device, self.options.color)
    }

    fn room(&self, count: usize) -> Room {
        if self.is_live { Room::NewestOnly } else { Room::For(count) }
    }

    fn timeout(&self) -> Duration {
        match self.source {
            Source::Camera(_) | Source::Url(_) => {
                Duration::try_from_secs_f64(self.options.timeout).unwrap_or(FOREVER).min(FOREVER)
            }
            _ => FOREVER,
        }
    }

    fn check_size(&self, size: Size) -> Result<()> {
        Limits { file_bytes: 0, max_pixels: self.options.max_pixels }.check(size, 0.0)
    }

    fn check(&self) -> Result<()> {
        let VideoReadOptions { fps, timeout, camera_size, camera_format, decoder, .. } =
            *self.options;
        fps.map_or(Ok(()), check_fps)?;
        ensure!(
            fps.is_none()
                || self.source.has_no_times()
                || !matches!(self.source, Source::File(_) | Source::Url(_)),
            "fps is for cameras, pictures and raw streams; these frames have times of their own"
        );
        ensure!(timeout > 0.0, "timeout is a number of seconds above 0, not {timeout}");
        ensure!(
            self.device != Device::Cpu || decoder != VideoDecoder::Nvdec,
            "nvdec needs a cuda device, and was given cpu"
        );
        if let Source::File(path) | Source::Camera(path) = self.source {
            path.metadata().map_err(io_error)?;
        }
        ensure!(
            matches!(self.source, Source::Camera(_))
                || (camera_size.is_none() && camera_format.is_none()),
            "a camera's size or format was given, and this is no camera"
        );
        Ok(())
    }
}

fn silent(timeout: Duration) -> Error {
    Error::new(ErrorKind::Io, format!("no frame came for {} s", timeout.as_secs_f64()))
}

fn no_frames() -> Error {
    unreadable!("it holds no frames")
}

impl VideoFrame {
    fn new(image: Image, microseconds: i64, number: u64) -> Self {
        Self { image, timestamp: Duration::from_micros(microseconds.max(0) as u64), number }
    }
}

/// Frames of a video file, a stream, a camera or a sequence of pictures, as images on a device.
///
/// It decodes a few frames ahead. Their last steps queue on the thread's current stream.
pub struct VideoReader {
    pub(super) source: Source,
    files: Vec<PathBuf>,
    info: VideoInfo,
    frames: Box<dyn Frames>,
    ahead: Option<VideoFrame>,
    /// How many have come from `frames`.
    count: u64,
    /// The rate by which frames are timed, if their own times do not count.
    imposed_fps: Option<f64>,
    pub(super) timeout: Duration,
    pub(super) first_time: Duration,
    /// How long `frames` has been waited for in vain.
    silence: Duration,
    /// Whether the end has come, and then whether it was a good one.
    pub(super) ended_well: Option<bool>,
}

impl VideoReader {
    /// Opens a source, and waits for its first frame.
    ///
    /// `name` is a file, an address such as `rtsp://host/path`, a camera (`/dev/video2`, or `2`), a
    /// folder of pictures, or their pattern (`frames/%04d.png`). What exists is always taken as itself.
    pub fn open(
        name: impl AsRef<Path>,
        device: Device,
        options: &VideoReadOptions,
    ) -> Result<Self> {
        let source = &Source::classify(name.as_ref());
        let is_live = options.live.unwrap_or(source.is_live());
        device.check()?;
        Self::choose(&Request { source, device, options, is_live }).map_err(|it| it.context(source))
    }

    fn choose(request: &Request<'_>) -> Result<Self> {
        request.check()?;
        if let Some(files) = request.source.pictures()? {
            let reader = Self::start(request, pictures::open_files(request, files.clone())?)?;
            return Ok(Self { files, ..reader });
        }
        let with = |open: fn(&Request<'_>) -> Result<Opened>| Self::start(request, open(request)?);
        let reason = match (request.options.decoder, request.source) {
            (VideoDecoder::Nvdec, _) => return with(hardware::open),
            (VideoDecoder::Nvjpeg, _) => return with(pictures::open_mjpeg),
            (VideoDecoder::Software, _) | (_, Source::Camera(_)) => return with(software::open),
            _ if request.device == Device::Cpu => return with(software::open),
            (_, Source::Pipe(_)) => "a pipe cannot be tried twice".into(),
            _ => match with(hardware::open) {
                // The source is at fault, and would be so again.
                Err(error) if error.kind() == ErrorKind::Io && request.timeout() < FOREVER => {
                    return Err(error);
                }
                Err(error) => error.to_string(),
                reader => return reader,
            },
        };
        let mut reader = with(software::open).map_err(|error| match error.kind() {
            ErrorKind::Unavailable if error.to_string() != reason => error.context(&reason),
            _ => error,
        })?;
        reader.info.why_not_nvdec = Some(reason);
        Ok(reader)
    }

    fn start(request: &Request<'_>, Opened { info, frames }: Opened) -> Result<Self> {
        let mut reader = Self {
            source: request.source.clone(),
            files: Vec::new(),
            info,
            frames,
            ahead: None,
            count: 0,
            imposed_fps: request.options.fps.filter(|_| request.source.has_no_times()),
            timeout: request.timeout(),
            first_time: Duration::ZERO,
            silence: Duration::ZERO,
            ended_well: None,
        };
        while !reader.fetch(FOREVER, 0)? {}
        let VideoFrame { image: first, timestamp, .. } =
            reader.ahead.as_ref().ok_or_else(no_frames)?;
        reader.first_time = *timestamp;
        request.check_size(first.size())?;
        let info = &mut reader.info;
        reader.frames.complete(info);
        (info.size, info.is_live) = (first.size(), request.is_live);
        info.fps = reader.imposed_fps.unwrap_or(info.fps);
        if info.codec == "pictures" {
            info.bits = 8 * first.sample().bytes() as u32;
        }
        Ok(reader)
    }

    /// Takes the next frame or the end. Gives whether either came within `patience`.
    fn fetch(&mut self, patience: Duration, unwanted: u64) -> Result<bool> {
        let start = Instant::now();
        let polled = self.frames.poll(patience.min(self.timeout - self.silence), unwanted);
        self.silence += start.elapsed();
        let ending = match polled {
            Ok(Poll::Pending) if self.silence < self.timeout => return Ok(false),
            Ok(Poll::Pending) => Err(silent(self.timeout)),
            Ok(Poll::Ready((image, time))) => {
                let index = self.count + self.frames.dropped();
                let time =
                    self.imposed_fps.map_or(time, |it| (index as f64 * 1e6 / it).round() as i64);
                self.ahead = image.map(|image| VideoFrame::new(image, time, index));
                (self.count, self.silence) = (self.count + 1, Duration::ZERO);
                return Ok(true);
            }
            ending => ending.map(drop),
        };
        self.ended_well = Some(ending.is_ok());
        ending.map(|()| true)
    }

    /// Waits up to `patience`, and gives whether [`read`](Self::read) would now return at once.
    pub fn wait(&mut self, patience: Duration) -> Result<bool> {
        if self.ahead.is_some() || self.ended_well.is_some() {
            return Ok(true);
        }
        self.fetch(patience, 0).map_err(|error| error.context(&self.source))
    }

    /// The next frame, or nothing at the end. From a live source it is the newest.
    ///
    /// A damaged or truncated file gives the frames that it can and then an error, as does a live
    /// source that stops. After an error there are no more frames.
    pub fn read(&mut self) -> Result<Option<VideoFrame>> {
        while !self.wait(FOREVER)? {}
        Ok(self.ahead.take())
    }

    /// Passes over up to `count` frames, which are decoded but not converted. Gives how many there were.
    pub fn skip_frames(&mut self, count: u64) -> Result<u64> {
        let waiting = self.ahead.take_if(|_| count > 0).is_some();
        let start = self.count - u64::from(waiting);
        while self.ended_well.is_none() && self.count - start < count {
            let left = count - (self.count - start);
            self.fetch(FOREVER, left).map_err(|error| error.context(&self.source))?;
            self.ahead = None;
        }
        Ok(self.count - start)
    }

    /// Lets go of the source and the decoder, as dropping does. There are no more frames after this.
    pub fn close(&mut self) {
        self.frames = Box::new(Closed([self.dropped(), self.decoded_on_cpu()]));
        self.ahead = None;
        self.ended_well.get_or_insert(false);
    }

    /// Its size, rate, codec, length and decoder.
    pub fn info(&self) -> &VideoInfo {
        &self.info
    }

    /// How many frames a live source has dropped because they were not read in time.
    pub fn dropped(&self) -> u64 {
        self.frames.dropped()
    }

    /// With nvJPEG, how many pictures so far were not for it.
    pub fn decoded_on_cpu(&self) -> u64 {
        self.frames.decoded_on_cpu()
    }

    /// The file of each frame, if the source is a sequence of pictures.
    #[doc(hidden)]
    pub fn files(&self) -> &[PathBuf] {
        &self.files
    }
}

impl Iterator for VideoReader {
    type Item = Result<VideoFrame>;

    fn next(&mut self) -> Option<Self::Item> {
        self.read().transpose()
    }
}

impl fmt::Debug for VideoReader {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "VideoReader({}, {:?})", self.source, self.info)
    }
}
