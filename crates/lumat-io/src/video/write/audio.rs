//! Adding a source's sound to a finished video, in a pass of its own.

use std::ffi::OsString;
use std::path::Path;
use std::time::Duration;

use lumat_core::{Result, unreadable};
use tempfile::TempPath;

use crate::VideoReader;
use crate::video::ffmpeg::{Process, keeping_times, nut, words};
use crate::video::names::{Source, as_file, extension_of, raw_codec};

/// ffmpeg copies any other codec into a transport stream too, as data that nothing plays.
const IN_TRANSPORT_STREAMS: [&str; 6] = ["aac", "ac3", "eac3", "mp2", "mp3", "opus"];

pub(super) struct Audio {
    /// The options that name the source.
    input: Vec<OsString>,
    first_frame: Duration,
    is_whole: bool,
}

/// An output that uses both kinds of stream. In some containers, time 0 depends on which are used.
fn using_all(input: usize) -> [OsString; 11] {
    let [video, audio] = ["V:0", "a"].map(|kind| format!("{input}:{kind}"));
    words!["-map", video, "-map", audio, "-c", "copy", "-t", "0", "-f", "null", "-"]
}

impl Audio {
    /// The reader's sound, if it can be read again and `path` can hold it.
    pub(super) fn of(reader: &VideoReader, path: &Path) -> Option<Self> {
        let extension = extension_of(path);
        if !reader.info().has_audio || extension == "gif" || raw_codec(&extension).is_some() {
            return None;
        }
        let input = match &reader.source {
            // The name may be a link such as /dev/stdin.
            Source::File(name) => words!["-i", as_file(&name.canonicalize().ok()?)].into(),
            Source::Url(url) if !reader.source.is_live() => {
                words!["-rw_timeout", reader.timeout.as_micros().to_string(), "-i", url].into()
            }
            _ => return None,
        };
        Some(Self {
            input,
            first_frame: reader.first_time,
            is_whole: reader.ended_well == Some(true),
        })
    }

    /// The first frame's seconds on the clock of the sound, and the sound's codecs.
    fn probe(&self) -> Result<(f64, Vec<String>)> {
        let frame = words!["-map", "0:V:0", "-frames:v", "1", "-s", "16x16", "-c:v", "rawvideo"];
        let (times, output) = (keeping_times([1, 1_000_000])?, words!["-f", "nut", "pipe:1"]);
        let (process, pipe) =
            Process::giving(&[&self.input[..], &frame, &times, &output, &using_all(0)].concat())?;
        let time = nut::Reader::open(pipe)
            .and_then(|mut it| Ok(it.next_frame()?.map(|it| it.microseconds)));
        match (time, process.description.recv()) {
            (Ok(Some(time)), Ok(description)) => Ok((time as f64 / 1e6, description.audio)),
            _ => process.finish().and(Err(unreadable!("the source has changed"))),
        }
    }

    /// A copy of `video`, which has the source's frames from `start` on, with the sound.
    pub(super) fn added_to(
        &self,
        video: &Path,
        start: Duration,
        seconds: f64,
        path: &Path,
    ) -> Result<TempPath> {
        let ((lead, codecs), result) = (self.probe()?, super::temporary_for(path)?);
        let skipped = start.saturating_sub(self.first_frame).as_secs_f64();
        let [lead, back, end] = [lead, -skipped, lead + seconds].map(|it| format!("{it:.6}"));
        let offsets = words!["-itsoffset", lead, "-i", as_file(video), "-itsoffset", back];
        let streams = words!["-map", "0:v", "-map", "1:a", "-c:v", "copy"];
        let cut = if self.is_whole { &[][..] } else { &words!["-t", end] };
        let run = |codec: &[OsString]| {
            let output = words!["-y", as_file(&result)];
            Process::run(
                &[&offsets[..], &self.input, &streams, cut, codec, &output, &using_all(1)].concat(),
            )
        };
        if extension_of(path) == "ts"
            && !codecs.iter().all(|it| IN_TRANSPORT_STREAMS.contains(&&**it))
        {
            run(&words!["-c:a", "aac"])?;
        } else {
            run(&words!["-c:a", "copy"]).or_else(|_| run(&[]))?;
        }
        Ok(result)
    }
}
