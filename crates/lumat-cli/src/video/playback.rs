//! The loop that takes frames from readers, through a command's work, to sinks.
//!
//! Decoding, the work and writing each have a stream. Readers and writers have threads of their own,
//! with a few frames between them and this loop.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};
use lumat::{
    Color, Device, Error, ErrorKind, Image, ImageView, Result, Stream, VideoDecoder, VideoFrame,
    VideoInfo, VideoReader, VideoWriter, WriteOptions,
};
use lumat_core::ensure;
use lumat_io::names::{self, Pattern};

use super::background::{Background, Task};
use super::screen::PATIENCE;
use super::sink::Sink;
use super::{Screen, VideoFlags, interrupt, note_pictures_on_cpu};
use crate::batch::{Limits, Outputs, SECONDS_PER_LINE};
use crate::console;
use crate::profile::Profile;

const BAR: &str = "{wide_bar} {pos}/{len} frames, {per_sec}, {eta} left";
const COUNTER: &str = "{pos} frames, {per_sec}";

pub(crate) struct Playback<'a> {
    flags: &'a VideoFlags,
    names: Vec<String>,
    readers: Vec<VideoReader>,
    sinks: Vec<Sink>,
    outputs: Outputs,
    background: Background,
    screen: Option<Screen>,
    profile: &'a Profile,
    /// For decoding, for the command's work, and for writing.
    streams: [Stream; 3],
    bar: ProgressBar,
    /// Whether nobody wants more frames.
    pub(crate) is_done: bool,
    /// The number of the frame in hand, and its time.
    pub(crate) index: u64,
    pub(crate) timestamp: Duration,
}

fn describe(name: &str, info: &VideoInfo) -> String {
    let VideoInfo { size, fps, codec, bits, decoder, .. } = info;
    let length = info.duration.map(|it| format!(", {:.2} s", it.as_secs_f64())).unwrap_or_default();
    let decoder = match (decoder, codec.as_str()) {
        (VideoDecoder::Software, "pictures") => "cpu",
        (VideoDecoder::Software, _) => "ffmpeg",
        (other, _) => other.name(),
    };
    let reason = info.why_not_nvdec.as_ref().map(|it| format!(" ({it})")).unwrap_or_default();
    let fps = (fps * 1e3).round() / 1e3;
    format!("{name}: {codec}, {size}, {bits} bits, {fps} fps{length}; decoder: {decoder}{reason}")
}

impl<'a> Playback<'a> {
    /// Frames of `inputs` come side by side. `others` are further files that must not be overwritten.
    pub(crate) fn open(
        (inputs, others): (&[&Path], &[&Path]),
        device: Device,
        (flags, limits): (&'a VideoFlags, &Limits),
        profile: &'a Profile,
    ) -> Result<Self> {
        let screen = flags.show.then(Screen::new).transpose()?;
        let streams = [Stream::new(device)?, Stream::new(device)?, Stream::new(device)?];
        let open = |input: &&Path| {
            let are_pictures =
                input.is_dir() || (!input.exists() && Pattern::parse(input).is_some());
            let color = if are_pictures { Color::None } else { Color::Rgb };
            let options = flags.read_options(color, &limits.read_options());
            profile.stage("open", &streams[0], || VideoReader::open(input, device, &options))
        };
        let readers = inputs.iter().map(open).collect::<Result<Vec<_>>>()?;
        interrupt::watch();
        let name_of = |input: &&Path| names::without_passwords(&input.to_string_lossy());
        let names: Vec<_> = inputs.iter().map(name_of).collect();
        names.iter().zip(&readers).for_each(|(name, it)| console::note(describe(name, it.info())));
        let pictures = readers.iter().flat_map(VideoReader::files).map(PathBuf::as_path);
        let read: Vec<_> = inputs.iter().chain(others).copied().chain(pictures).collect();

        let total = readers[0].info().frames.into_iter().chain(flags.frames).min();
        let style = ProgressStyle::with_template(if total.is_some() { BAR } else { COUNTER });
        let bar = match console::is_quiet() {
            true => ProgressBar::hidden(),
            false => total.map_or_else(ProgressBar::no_length, ProgressBar::new),
        };
        Ok(Self {
            flags,
            names,
            outputs: Outputs::new(&read, Vec::new()),
            readers,
            sinks: Vec::new(),
            background: Background::new(limits.threads(), device, profile)?,
            screen,
            profile,
            streams,
            bar: bar.with_style(style.expect("the template is valid")),
            is_done: false,
            index: 0,
            timestamp: Duration::ZERO,
        })
    }

    /// The first input, fit to be printed.
    pub(crate) fn name(&self) -> &str {
        &self.names[0]
    }

    pub(crate) fn decoder(&self) -> VideoDecoder {
        self.readers[0].info().decoder
    }

    /// Adds an output, which is numbered from 0. A folder's files get `extension`.
    pub(crate) fn add_sink(
        &mut self,
        path: &Path,
        extension: &str,
        quality: Option<u32>,
    ) -> Result<()> {
        ensure!(path != "-", "an output is a file or a folder, not standard output");
        let claimant = format!("output {}", self.sinks.len() + 1);
        let sink = match Sink::of_files(path, extension, self.flags.frames == Some(1))? {
            Some(sink) => sink,
            None => {
                let options = self.flags.write_options(self.readers[0].info(), quality);
                self.outputs.claim(path, claimant.as_ref())?;
                Sink::Video(path.into(), VideoWriter::create(path, &options)?.into())
            }
        };
        sink.file(0).map_or(Ok(()), |first| self.outputs.claim(&first, claimant.as_ref()))?;
        self.sinks.push(sink);
        Ok(())
    }

    /// This frame's file in an output, unless that is a video.
    pub(crate) fn file(&self, sink: usize) -> Option<PathBuf> {
        self.sinks[sink].file(self.index)
    }

    /// Has another thread run `task`, which writes `path`.
    pub(crate) fn write_file(&self, path: &Path, task: Task) -> Result<()> {
        self.outputs.check(path).and_then(|()| self.background.add(task))
    }

    /// Writes this frame's image to an output of either kind.
    pub(crate) fn write(
        &mut self,
        sink: usize,
        image: Image,
        options: &WriteOptions,
    ) -> Result<()> {
        if let Some(path) = self.file(sink) {
            let (file, options) = (path.clone(), options.clone());
            return self
                .write_file(&path, Box::new(move || lumat::imwrite_with(file, &image, &options)));
        }
        let Sink::Video(path, writer) = &mut self.sinks[sink] else { return Ok(()) };
        self.profile
            .stage("encode", &self.streams[2], || writer.write_at(&image, self.timestamp))?;
        if let (1, Some((encoder, size))) = (writer.frames(), writer.encoder().zip(writer.size())) {
            let padded = if size == image.size() { "" } else { " (its sides must be even)" };
            let line = format!("{}: {size}{padded}; encoder: {encoder}", path.display());
            self.bar.suspend(|| console::note(line));
        }
        Ok(())
    }

    /// With `--show`, shows this frame's image. A file that is only watched plays at its own rate.
    pub(crate) fn show(&mut self, image: ImageView<'_>) -> Result<()> {
        let is_paced = self.sinks.is_empty() && !self.readers[0].info().is_live;
        let Some(screen) = &mut self.screen else { return Ok(()) };
        let timestamp = is_paced.then_some(self.timestamp);
        self.profile.stage("show", &self.streams[1], || screen.show(image, timestamp))
    }

    /// Runs the command's own work on this frame.
    pub(crate) fn work<R>(
        &self,
        name: &'static str,
        body: impl FnOnce() -> Result<R>,
    ) -> Result<R> {
        let at_frame =
            |it: Error| it.context(format_args!("{}, frame {}", self.name(), self.index));
        self.profile.stage(name, &self.streams[1], body).map_err(at_frame)
    }

    /// Prints without disturbing the bar.
    pub(crate) fn printing<R>(&self, print: impl FnOnce() -> R) -> R {
        self.bar.suspend(print)
    }

    fn is_stopped(&self) -> bool {
        self.is_done || interrupt::is_asked() || self.screen.as_ref().is_some_and(|it| it.has_quit)
    }

    fn next(&mut self) -> Result<Option<Vec<VideoFrame>>> {
        let mut frames = Vec::new();
        for index in 0..self.readers.len() {
            while !self.is_stopped() && !self.readers[index].wait(PATIENCE)? {
                self.screen.as_mut().map_or(Ok(()), |it| it.take_keys(Duration::ZERO))?;
            }
            if self.is_stopped() {
                return Ok(None);
            }
            frames.push(self.readers[index].read()?);
        }
        if let Some(ended) = frames.iter().position(Option::is_none) {
            let (name, count) = (&self.names[ended], self.bar.position());
            let are_all = frames.iter().all(Option::is_none);
            ensure!(are_all, "{name} ends after {count} frames, and the other input does not");
        }
        Ok(frames.into_iter().collect())
    }

    /// Calls `each` with every input's next frame, and completes the outputs whatever happens.
    pub(crate) fn play(
        mut self,
        each: &mut dyn FnMut(&mut Self, Vec<Image>) -> Result<()>,
    ) -> Result<()> {
        let (start, mut last_line, mut count) = (Instant::now(), Instant::now(), 0);
        let ([decoding, working, _], profile) = (self.streams.clone(), self.profile);
        let mut run = || {
            while self.flags.frames != Some(count) {
                let Some(frames) = profile.stage("decode", &decoding, || self.next())? else {
                    break;
                };
                (self.index, self.timestamp) = (frames[0].number, frames[0].timestamp);
                working
                    .scope(|| each(&mut self, frames.into_iter().map(|it| it.image).collect()))?;
                count += 1;
                self.bar.inc(1);
                if self.bar.is_hidden() && last_line.elapsed().as_secs() >= SECONDS_PER_LINE {
                    console::note(format_args!("{count} frames"));
                    last_line = Instant::now();
                }
            }
            working.synchronize()
        };
        let played = run();
        self.bar.finish_and_clear();
        let Self { flags, readers, sinks, background, screen, .. } = self;
        drop(screen);
        let audio = readers.first().filter(|_| !flags.no_audio);
        let finish = |sink: Sink| profile.stage("finish", &working, || sink.finish(audio));
        let finished = sinks.into_iter().map(finish).fold(background.finish(), Result::and);
        summarise(&readers, count, start.elapsed());
        played.and(finished)?;
        // Ctrl-C is how a live source is meant to end.
        match interrupt::is_asked() && !readers[0].info().is_live {
            true => Err(Error::new(ErrorKind::Io, format!("interrupted after {count} frames"))),
            false => Ok(()),
        }
    }
}

fn summarise(readers: &[VideoReader], count: u64, time: Duration) {
    let seconds = time.as_secs_f64();
    let mut line = format!("{count} frames in {seconds:.2} s ({:.1} fps)", count as f64 / seconds);
    if readers.iter().any(|reader| reader.info().is_live) {
        line += &format!(", {} dropped", readers.iter().map(VideoReader::dropped).sum::<u64>());
    }
    console::note(line);
    note_pictures_on_cpu(readers.iter().map(VideoReader::decoded_on_cpu).sum());
}
