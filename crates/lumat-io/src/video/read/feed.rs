//! ffmpeg as the source of frames or packets.

use std::ffi::OsString;
use std::fs::File;
use std::io::Read;
use std::path::Path;
use std::process::ChildStdout;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;

use lumat_core::{Error, ErrorKind, Result, Size, unreadable};

use super::mailbox::{Mailbox, Room, Slot};
use super::mp4::Mp4;
use super::{CameraFormat, Request, VideoDecoder, VideoInfo};
use crate::input::{cut_short, io_error};
use crate::video::ffmpeg::log::Description;
use crate::video::ffmpeg::{Process, nut, words};
use crate::video::names::{Source, as_file};
use crate::video::{USUAL_FPS, check_fps};

/// Added to every time, because NUT has no negative ones and a cut file starts with some.
const OFFSET_SECONDS: i64 = 3600;

pub(super) struct Feed {
    process: Process,
    nut: nut::Reader<ChildStdout>,
    pub(super) description: Description,
}

fn input_arguments(request: &Request<'_>) -> Vec<OsString> {
    let (options, mut arguments) = (request.options, Vec::from(words!["-fflags", "+genpts"]));
    let name = match request.source {
        Source::Camera(path) => {
            let is_mjpeg = options.camera_format == Some(CameraFormat::Mjpeg);
            let format = if is_mjpeg { "mjpeg" } else { "yuyv422" };
            arguments.extend(words!["-f", "v4l2", "-input_format", format]);
            let size = options.camera_size.map(|it| words!["-video_size", it.to_string()]);
            let rate = options.fps.map(|it| words!["-framerate", it.to_string()]);
            arguments.extend(size.into_iter().chain(rate).flatten());
            // It reads no dash or colon into this, which is a path that it opens itself.
            Path::new(".").join(path).into()
        }
        Source::Url(url) => {
            // Over UDP, pictures arrive with holes.
            arguments.extend(
                url.starts_with("rtsp")
                    .then(|| words!["-rtsp_flags", "prefer_tcp"])
                    .into_iter()
                    .flatten(),
            );
            url.into()
        }
        Source::File(path) | Source::Pipe(path) | Source::Folder(path) => as_file(path),
        Source::Numbered(_) => request.source.to_string().into(),
    };
    if request.is_live && matches!(request.source, Source::File(_)) {
        arguments.push("-re".into());
    }
    arguments.extend(words!["-i", name, "-map", "0:V:0"]);
    arguments
}

impl Feed {
    /// `treatment` has the options that say what becomes of the stream.
    pub(super) fn open(request: &Request<'_>, treatment: &[OsString]) -> Result<Self> {
        let offset = OFFSET_SECONDS.to_string();
        let output =
            words!["-output_ts_offset", offset, "-flush_packets", "1", "-write_index", "0"];
        let arguments =
            [&input_arguments(request), treatment, &output, &words!["-f", "nut", "pipe:1"]]
                .concat();
        let (process, pipe) = Process::giving(&arguments)?;
        let (opened, watched) = mpsc::channel::<()>();
        let (killer, timeout) = (process.killer.clone(), request.timeout());
        let watchdog = thread::spawn(move || {
            let is_late = watched.recv_timeout(timeout) == Err(RecvTimeoutError::Timeout);
            is_late.then(|| killer.kill()).is_some()
        });
        let nut = nut::Reader::open(pipe);
        let description = nut.is_ok().then(|| process.description.recv().ok()).flatten();
        drop(opened);
        if watchdog.join().unwrap_or(false) {
            return Err(super::silent(timeout));
        }
        let (Ok(nut), Some(description)) = (nut, description) else {
            return Err(match process.finish() {
                Err(error) if error.to_string().contains("matches no streams") => {
                    unreadable!("it holds no video")
                }
                Err(error) if matches!(request.source, Source::File(_)) => unreadable!("{error}"),
                Err(error) => error,
                Ok(damage) => damage.map_or_else(super::no_frames, damaged),
            });
        };
        request.check_size(nut.header.size.into())?;
        Ok(Self { process, nut, description })
    }

    /// For packets as they are stored.
    pub(super) fn copying(request: &Request<'_>, filter: &[OsString]) -> Result<Self> {
        let feed = Self::open(request, &[&words!["-c:v", "copy"], filter].concat())?;
        match feed.description.is_turned {
            true => Err(Error::new(
                ErrorKind::Unavailable,
                "only software can turn or mirror this video",
            )),
            false => Ok(feed),
        }
    }

    pub(super) fn size(&self) -> Size {
        self.nut.header.size.into()
    }

    pub(super) fn codec_data(&self) -> &[u8] {
        &self.nut.header.codec_data
    }

    pub(super) fn info(&self, request: &Request<'_>, decoder: VideoDecoder) -> VideoInfo {
        let Description { codec, duration, audio, fps, .. } = &self.description;
        // The log's rate is rounded, and the header's may be that of fields or of the clock.
        let exact = self.nut.header.rate.map(|[frames, seconds]| frames as f64 / seconds as f64);
        let exact = exact.filter(|exact| fps.is_none_or(|fps| (fps - exact).abs() < 0.01));
        let fps = exact.or(*fps).filter(|&fps| check_fps(fps).is_ok()).unwrap_or(USUAL_FPS);
        let mut info = VideoInfo {
            fps,
            frames: duration.map(|it| (it.as_secs_f64() * fps).round() as u64),
            duration: *duration,
            matrix: self.description.matrix().unwrap_or(lumat_core::YuvMatrix::Bt601),
            range: self.description.range(),
            transfer: self.description.transfer(),
            has_audio: !audio.is_empty(),
            ..VideoInfo::new(codec, decoder)
        };
        if let Source::File(path) = request.source
            && let Some(file) = Mp4::open(path)
        {
            file.describe(&mut info);
        }
        info
    }

    /// Has a thread `take` each frame's bytes, and gives the results with their microseconds.
    pub(super) fn start<T: Send + 'static>(
        self,
        request: &Request<'_>,
        room: Room,
        mut take: impl FnMut(&mut dyn Read, u64) -> Result<T> + Send + 'static,
    ) -> Mailbox<(T, i64)> {
        let Self { process, mut nut, .. } = self;
        let killer = process.killer.clone();
        let is_endless = request.is_live && request.source.is_live();
        let is_cut = matches!(request.source, Source::File(path) if is_cut_avi(path));
        let produce = move |slot: &Slot<(T, i64)>| {
            let mut pass_on = || {
                while let Some(mut frame) = nut.next_frame().map_err(io_error)? {
                    let time = frame.microseconds.saturating_sub(OFFSET_SECONDS * 1_000_000);
                    if !slot.send((take(&mut frame.bytes, frame.length)?, time)) {
                        break;
                    }
                }
                Ok(())
            };
            let passed: Result<()> = pass_on();
            // A closed pipe ends ffmpeg, if it is still there.
            drop(nut);
            match (process.finish(), passed) {
                (Err(error), _) if !error.to_string().contains("Broken pipe") => Err(error),
                (_, Err(error)) => Err(error),
                _ if is_endless => Err(Error::new(ErrorKind::Io, "the source stopped sending")),
                _ if is_cut => Err(cut_short()),
                (finished, Ok(())) => finished?.map_or(Ok(()), |damage| Err(damaged(damage))),
            }
        };
        Mailbox::new(room, produce, move || killer.kill())
    }

    /// Like [`start`](Self::start), for the bytes as they are.
    pub(super) fn start_packets(
        self,
        request: &Request<'_>,
        room: Room,
    ) -> Mailbox<(Vec<u8>, i64)> {
        self.start(request, room, |bytes, length| {
            super::packets::check_length(length)?;
            let mut packet = Vec::with_capacity(length.min(1 << 24) as usize);
            bytes.read_to_end(&mut packet).map_err(io_error).map(|_| packet)
        })
    }
}

/// ffmpeg misses a cut between two frames, which the length at the start of an AVI file shows.
fn is_cut_avi(path: &Path) -> bool {
    let mut start = [0; 8];
    let length = File::open(path).and_then(|mut it| it.read_exact(&mut start).and(it.metadata()));
    let (Ok(length), [b'R', b'I', b'F', b'F', stated @ ..]) = (length.map(|it| it.len()), start)
    else {
        return false;
    };
    // What was written to a pipe states the most.
    stated != [255; 4] && length < u32::from_le_bytes(stated).into()
}

fn damaged(report: String) -> Error {
    unreadable!("the video is damaged or cut short (ffmpeg: {report})")
}
