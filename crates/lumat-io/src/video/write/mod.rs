//! Writing frames.

mod audio;
mod options;
mod plan;

use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, SyncSender};
use std::thread::{self, JoinHandle};
use std::time::Duration;
use std::{fmt, mem};

use lumat_core::{
    Device, Error, ErrorKind, Image, ImageView, Result, Size, copy_into, ensure, invalid,
};
pub use options::{VideoEncoder, VideoWriteOptions};
use tempfile::TempPath;

use self::audio::Audio;
use self::plan::Plan;
use super::ffmpeg::{self, Process, nut, words};
use super::names::{as_file, extension_of};
use crate::input::io_error;
use crate::pixels::bytes;
use crate::{VideoReader, hidden_beside};

const FRAMES_BEHIND: usize = 3;
/// Matroska rounds times to milliseconds, so a time this near to its frame's turn is taken for that.
const NEAR_SECONDS: f64 = 0.0011;

/// Writes images from any device to a video file, through ffmpeg.
///
/// Colour is converted where the image lives, and a thread feeds the encoder, so a call waits only
/// when that is a few frames behind. The file appears when it is [finished](Self::finish). Dropping
/// the writer finishes it too, but cannot tell of a failure.
pub struct VideoWriter {
    path: PathBuf,
    options: VideoWriteOptions,
    state: State,
    frames: u64,
}

enum State {
    Empty(TempPath),
    Running(Box<Encoder>),
    Closed,
}

struct Encoder {
    plan: Plan,
    size: Size,
    temporary: TempPath,
    process: Process,
    queue: SyncSender<(Vec<Image>, u64)>,
    feeder: JoinHandle<Result<()>>,
    /// The first frame's timestamp, which is the file's time 0.
    start: Duration,
    last_tick: Option<u64>,
}

impl VideoWriter {
    /// Starts a file whose extension picks the container. The first frame sets the size and the depth.
    pub fn create(path: impl AsRef<Path>, options: &VideoWriteOptions) -> Result<Self> {
        let path = path.as_ref();
        let prepare = || {
            plan::codec_for(&extension_of(path), options)?;
            ensure!(!path.is_dir(), "it is a folder");
            ffmpeg::version()?;
            temporary_for(path)
        };
        let state = State::Empty(prepare().map_err(|error| error.context(path.display()))?);
        let path = std::path::absolute(path).map_err(io_error)?;
        Ok(Self { path, options: options.clone(), state, frames: 0 })
    }

    /// Adds a frame, one period after the last.
    ///
    /// Gray, RGB and any other colour will do, and alpha is dropped. u16 is stored with 10 bits, and
    /// floats run from 0 to 1. H.264, HEVC and AV1 repeat the last row or column of an odd size.
    pub fn write<'a>(&mut self, image: impl Into<ImageView<'a>>) -> Result<()> {
        self.add(image.into(), None).map_err(|error| error.context(self.path.display()))
    }

    /// Like [`write`](Self::write), at a time such as a reader gave. The file starts at the first.
    pub fn write_at<'a>(
        &mut self,
        image: impl Into<ImageView<'a>>,
        timestamp: Duration,
    ) -> Result<()> {
        self.add(image.into(), Some(timestamp)).map_err(|error| error.context(self.path.display()))
    }

    fn add(&mut self, image: ImageView<'_>, timestamp: Option<Duration>) -> Result<()> {
        if matches!(self.state, State::Empty(_)) {
            let plan = Plan::new(image, &extension_of(&self.path), &self.options)?;
            plan.convert(image)?;
            if let State::Empty(temporary) = mem::replace(&mut self.state, State::Closed) {
                let start = timestamp.unwrap_or_default();
                self.state =
                    State::Running(Encoder::start(plan, image.size(), temporary, start)?.into());
            }
        }
        let State::Running(encoder) = &mut self.state else { return Err(closed()) };
        ensure!(
            image.size() == encoder.size,
            "frame {} is {}, and the first was {}; resize them to one size",
            self.frames,
            image.size(),
            encoder.size
        );
        let parts =
            encoder.plan.convert(image)?.into_iter().map(download).collect::<Result<_>>()?;
        let tick = encoder.next_tick(timestamp);
        if encoder.queue.send((parts, tick)).is_err() {
            return self.stop().and(Err(closed()));
        }
        self.frames += 1;
        Ok(())
    }

    /// How many frames have been written.
    pub fn frames(&self) -> u64 {
        self.frames
    }

    /// The encoder as ffmpeg names it, such as `libx264` or `h264_nvenc`, once there is a frame.
    pub fn encoder(&self) -> Option<&str> {
        if let State::Running(encoder) = &self.state { Some(&encoder.plan.encoder) } else { None }
    }

    /// The size of the file's frames, likewise.
    pub fn size(&self) -> Option<Size> {
        if let State::Running(it) = &self.state { Some(it.plan.header.size.into()) } else { None }
    }

    /// Waits for the encoder, and gives the file its name.
    pub fn finish(mut self) -> Result<()> {
        self.close(None).map_err(|error| error.context(self.path.display()))
    }

    /// Like [`finish`](Self::finish), and adds the sound of the file that the frames came from.
    ///
    /// It is copied if the container takes it, and else encoded again. Where the reader has not reached
    /// its end, the sound stops with the frames. Gives whether there was sound to keep: there is none
    /// from a live source or a pipe, or for a format that has none.
    pub fn finish_with_audio(mut self, reader: &VideoReader) -> Result<bool> {
        let audio = Audio::of(reader, &self.path);
        self.close(audio.as_ref()).map_err(|error| error.context(self.path.display()))?;
        Ok(audio.is_some())
    }

    /// Gives the complete file, its first frame's timestamp, and its seconds.
    fn stop(&mut self) -> Result<(TempPath, Duration, f64)> {
        let encoder = match mem::replace(&mut self.state, State::Closed) {
            State::Running(encoder) => *encoder,
            State::Empty(_) => return Err(invalid!("no frame was written, so there is no file")),
            State::Closed => return Err(closed()),
        };
        let Encoder { plan, temporary, process, queue, feeder, start, last_tick, .. } = encoder;
        drop(queue);
        let fed = feeder.join().unwrap_or_else(|_| Err(closed()));
        process.finish().and(fed)?;
        let [numerator, denominator] = plan.header.time_base.map(|it| it as f64);
        let length =
            (last_tick.unwrap_or(0) + plan.ticks_per_frame) as f64 * numerator / denominator;
        Ok((temporary, start, length))
    }

    fn close(&mut self, audio: Option<&Audio>) -> Result<()> {
        let (silent, start, seconds) = self.stop()?;
        let with_sound =
            audio.map(|it| it.added_to(&silent, start, seconds, &self.path)).transpose();
        // The frames are kept even if the sound fails.
        let (file, outcome) = match with_sound {
            Ok(file) => (file.unwrap_or(silent), Ok(())),
            Err(error) => (silent, Err(error.context("it was written without sound"))),
        };
        file.persist(&self.path).map_err(|failure| io_error(failure.error)).and(outcome)
    }
}

fn closed() -> Error {
    Error::new(ErrorKind::Io, "the encoder has stopped")
}

/// It has the extension, by which ffmpeg picks the container.
fn temporary_for(path: &Path) -> Result<TempPath> {
    let path = std::path::absolute(path).map_err(io_error)?;
    Ok(hidden_beside(&path, &format!(".{}", extension_of(&path)))?.into_temp_path())
}

fn download(image: Image) -> Result<Image> {
    if image.device() == Device::Cpu {
        return Ok(image);
    }
    let mut pinned = Image::pinned(image.size(), image.format(), image.device())?;
    copy_into(&image, &mut pinned).map(|()| pinned)
}

impl Encoder {
    fn start(plan: Plan, size: Size, temporary: TempPath, start: Duration) -> Result<Self> {
        let input = words!["-f", "nut", "-i", "pipe:0"];
        let arguments = [&input[..], &plan.arguments, &words!["-y", as_file(&temporary)]].concat();
        let (process, mut pipe) = Process::taking(&arguments)?;
        let (queue, frames) = mpsc::sync_channel::<(Vec<Image>, u64)>(FRAMES_BEHIND);
        let header = plan.header.clone();
        let feeder = thread::spawn(move || {
            nut::write_header(&mut pipe, &header).map_err(io_error)?;
            for (parts, tick) in frames {
                let length = parts.iter().map(|it| it.byte_count()).sum();
                nut::write_frame_start(&mut pipe, tick, length).map_err(io_error)?;
                for part in &parts {
                    pipe.write_all(bytes(part.view())?).map_err(io_error)?;
                }
            }
            Ok(())
        });
        Ok(Self { plan, size, temporary, process, queue, feeder, start, last_tick: None })
    }

    /// Ticks always grow, so that no frame is lost.
    fn next_tick(&mut self, timestamp: Option<Duration>) -> u64 {
        let [numerator, denominator] = self.plan.header.time_base.map(|it| it as f64);
        let (per_second, period) = (denominator / numerator, self.plan.ticks_per_frame);
        let stated = timestamp.map(|timestamp| {
            let ticks = timestamp.saturating_sub(self.start).as_secs_f64().min(1e9) * per_second;
            let turn = (ticks / period as f64).round() * period as f64;
            (if (ticks - turn).abs() <= NEAR_SECONDS * per_second { turn } else { ticks.round() })
                as u64
        });
        let least_step = ((per_second / 1000.0).ceil() as u64).min(period);
        *self.last_tick.insert(match (self.last_tick, stated) {
            (None, _) => 0,
            (Some(last), None) => last + period,
            (Some(last), Some(tick)) => tick.max(last + least_step),
        })
    }
}

impl Drop for VideoWriter {
    fn drop(&mut self) {
        drop(self.close(None));
    }
}

impl fmt::Debug for VideoWriter {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "VideoWriter({}, {} frames)", self.path.display(), self.frames)
    }
}
