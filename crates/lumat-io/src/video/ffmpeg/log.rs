//! What ffmpeg's log says of its streams, and of what went wrong.

use std::io::{BufRead, BufReader, Read};
use std::sync::mpsc::Sender;
use std::time::Duration;

use lumat_core::{YuvMatrix, YuvRange};

use crate::VideoTransfer;
use crate::video::names::without_passwords;

const MOST_ERRORS: usize = 4;
/// ffmpeg says these and then carries on, or ends as if all were well.
const SIGNS_OF_DAMAGE: [&str; 8] = [
    "corrupt",
    "prematurely",
    "partial file",
    "error while decoding",
    "decoding error",
    "error submitting packet",
    "error during demuxing",
    "truncat",
];

/// The first video stream, going in and coming out.
#[derive(Clone, Debug, Default, PartialEq)]
pub(in crate::video) struct Description {
    pub codec: String,
    pub fps: Option<f64>,
    pub duration: Option<Duration>,
    /// The codec of each stream of sound.
    pub audio: Vec<String>,
    /// Whether it is to be turned or mirrored. The log cannot tell those apart.
    pub is_turned: bool,
    /// The output's pixel format.
    pub pixels: String,
    /// The words in brackets after that, such as `tv` and `bt709`.
    tags: Vec<String>,
}

impl Description {
    fn has_tag(&self, name: &str) -> bool {
        self.tags.iter().any(|tags| tags.split('/').any(|tag| tag == name))
    }

    pub fn range(&self) -> YuvRange {
        let is_full = self.has_tag("pc") || self.pixels.starts_with("yuvj");
        if is_full { YuvRange::Full } else { YuvRange::Limited }
    }

    /// It is the first of matrix, primaries and transfer, or stands for all three.
    pub fn matrix(&self) -> Option<YuvMatrix> {
        self.tags.iter().find_map(|tags| match tags.split('/').next()? {
            "bt709" => Some(YuvMatrix::Bt709),
            "bt2020nc" | "bt2020c" => Some(YuvMatrix::Bt2020),
            "bt470bg" | "smpte170m" => Some(YuvMatrix::Bt601),
            _ => None,
        })
    }

    pub fn transfer(&self) -> VideoTransfer {
        match () {
            () if self.has_tag("smpte2084") => VideoTransfer::Pq,
            () if self.has_tag("arib-std-b67") => VideoTransfer::Hlg,
            () => VideoTransfer::Sdr,
        }
    }
}

#[derive(Default)]
pub(super) struct Complaints {
    pub(super) errors: Vec<String>,
    pub(super) damage: Option<String>,
}

pub(super) fn read(log: impl Read, described: &Sender<Description>) -> Complaints {
    let (mut complaints, mut parser) = (Complaints::default(), Parser::default());
    let mut has_open_end = false;
    for line in BufReader::new(log).split(b'\n').map_while(Result::ok) {
        let line = String::from_utf8_lossy(&line);
        if let Some(text) = line.strip_prefix("[info] ") {
            if let Some(description) = parser.take(text.trim()) {
                drop(described.send(description));
            }
            continue;
        }
        let level = ["[error] ", "[fatal] ", "[warning] "].into_iter().find(|it| line.contains(it));
        let Some((level, (_, text))) = level.and_then(|it| Some((it, line.split_once(it)?))) else {
            continue;
        };
        let text = without_passwords(text.trim().trim_end_matches('.'));
        // So ends a response of HTTP that stated no length.
        has_open_end |= text.ends_with(&format!("should be {}", u64::MAX));
        let lowercase = text.to_lowercase();
        let is_that_end =
            has_open_end && (text.starts_with("Stream ends") || text.contains("demuxing"));
        if !is_that_end && SIGNS_OF_DAMAGE.iter().any(|sign| lowercase.contains(sign)) {
            complaints.damage.get_or_insert_with(|| text.clone());
        }
        let errors = &mut complaints.errors;
        if level != "[warning] " && errors.len() < MOST_ERRORS && !errors.contains(&text) {
            errors.push(text);
        }
    }
    complaints
}

#[derive(Default)]
struct Parser {
    found: Description,
    is_at_output: bool,
    /// Whether the latest stream that was named is the one that is read.
    is_at_video: bool,
}

impl Parser {
    fn take(&mut self, line: &str) -> Option<Description> {
        let found = &mut self.found;
        self.is_at_output |= line.starts_with("Output #0");
        if let Some(rest) = line.strip_prefix("Duration: ") {
            let mut parts = rest.split(',').next()?.split(':');
            let seconds = parts.try_fold(0.0, |sum, it| Some(60.0 * sum + it.parse::<f64>().ok()?));
            found.duration = Duration::try_from_secs_f64(seconds?).ok();
        } else if line.contains("rotation of ") {
            found.is_turned |= self.is_at_video;
        } else if line.starts_with("Stream #0:") {
            let audio = line.split_once(": Audio: ").and_then(|it| it.1.split([' ', ',']).next());
            found.audio.extend(audio.map(String::from));
            self.is_at_video = false;
            let fields = fields(line.split_once(": Video: ")?.1);
            if self.is_at_output {
                let (pixels, tags) =
                    fields.get(1).map(|it| it.split_once('(').unwrap_or((it, "")))?;
                found.pixels = pixels.into();
                found.tags = tags.trim_end_matches(')').split(", ").map(String::from).collect();
                return Some(found.clone());
            }
            if found.codec.is_empty() && !line.contains("(attached pic)") {
                self.is_at_video = true;
                found.codec = fields[0].split(' ').next()?.into();
                found.fps = fields.iter().find_map(|it| it.strip_suffix(" fps")?.parse().ok());
            }
        }
        None
    }
}

/// Splits at the commas outside brackets.
fn fields(text: &str) -> Vec<&str> {
    let mut depth = 0;
    let is_end = |character| {
        depth += i32::from(character == '(') - i32::from(character == ')');
        character == ',' && depth == 0
    };
    text.split(is_end).map(str::trim).collect()
}
