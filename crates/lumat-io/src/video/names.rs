//! What the names of sources and outputs mean.

use std::ffi::OsString;
use std::fmt;
use std::path::{Path, PathBuf};

use lumat_core::{Result, ensure};

use crate::input::io_error;
use crate::{FileFormat, VideoCodec};

/// The extensions of what can be written.
pub const WRITTEN: &[&str] = &[
    "mp4", "m4v", "mov", "mkv", "webm", "avi", "ts", "nut", "gif", "h264", "264", "h265", "265",
    "hevc",
];
const ONLY_READ: &[&str] = &[
    "3gp", "flv", "ivf", "m2ts", "m3u8", "mjpeg", "mjpg", "mpeg", "mpg", "mts", "mxf", "ogv",
    "vob", "wmv", "y4m",
];

pub(super) fn extension_of(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}

pub(super) fn raw_codec(extension: &str) -> Option<VideoCodec> {
    match extension {
        "h264" | "264" => Some(VideoCodec::H264),
        "hevc" | "h265" | "265" => Some(VideoCodec::Hevc),
        _ => None,
    }
}

/// Whether the extension is that of a video file.
pub fn has_video_extension(path: &Path) -> bool {
    let extension = extension_of(path);
    WRITTEN.iter().chain(ONLY_READ).any(|known| *known == extension)
}

/// Whether `name` stands for frames, and not for one picture or a folder.
pub fn is_video(name: &Path) -> bool {
    match Source::classify(name) {
        Source::File(path) => has_video_extension(&path),
        Source::Folder(_) => false,
        _ => true,
    }
}

/// A key that orders numbers in names by value, so that frame2 comes before frame10.
pub fn name_order(path: &Path) -> Vec<Vec<u8>> {
    let key = |name: &[u8]| {
        let mut key = Vec::new();
        for run in name.chunk_by(|left, right| left.is_ascii_digit() == right.is_ascii_digit()) {
            let zeros = run.iter().take_while(|&&byte| byte == b'0').count();
            if run[0].is_ascii_digit() {
                key.extend([b'0', u8::try_from(run.len() - zeros).unwrap_or(u8::MAX)]);
            }
            key.extend(&run[zeros..]);
        }
        key
    };
    path.iter().map(|name| key(name.as_encoded_bytes())).collect()
}

/// A picture's or a cloud's name with a place for its number, as `frames/%04d.png`.
#[derive(Clone, Debug)]
pub struct Pattern {
    folder: PathBuf,
    before: String,
    digits: usize,
    after: String,
}

impl Pattern {
    /// The pattern in `path`, if its last part has `%d` or `%0Nd`.
    pub fn parse(path: &Path) -> Option<Self> {
        if FileFormat::from_path(path).is_err() && extension_of(path) != "ply" {
            return None;
        }
        let (before, rest) = path.file_name()?.to_str()?.rsplit_once('%')?;
        let (width, after) = rest.split_once('d')?;
        let digits = match width.as_bytes() {
            [] => 0,
            [b'0', ..] => width.parse::<u8>().ok()?.into(),
            _ => return None,
        };
        let folder = path.parent()?.into();
        Some(Self { folder, before: before.into(), digits, after: after.into() })
    }

    /// The name with this number.
    pub fn path(&self, number: u64) -> PathBuf {
        let Self { folder, before, digits, after } = self;
        folder.join(format!("{before}{number:0digits$}{after}"))
    }

    fn matches(&self, path: &Path) -> bool {
        let number = || {
            let name = path.file_name()?.to_str()?;
            name.strip_prefix(&self.before)?.strip_suffix(&self.after)?.parse().ok()
        };
        number().is_some_and(|number| self.path(number) == path)
    }
}

#[derive(Clone, Debug)]
pub(super) enum Source {
    File(PathBuf),
    /// What can be read only once.
    Pipe(PathBuf),
    Camera(PathBuf),
    Url(String),
    Folder(PathBuf),
    Numbered(Pattern),
}

impl Source {
    /// What exists is always itself, whatever its name looks like.
    pub(super) fn classify(name: &Path) -> Self {
        if let Ok(metadata) = name.metadata() {
            return match metadata.file_type() {
                kind if kind.is_file() => Self::File(name.into()),
                kind if kind.is_dir() => Self::Folder(name.into()),
                #[cfg(unix)]
                kind if std::os::unix::fs::FileTypeExt::is_char_device(&kind) => {
                    Self::Camera(name.into())
                }
                _ => Self::Pipe(name.into()),
            };
        }
        let text = name.to_str().unwrap_or_default();
        let is_word = |it: &str| !it.is_empty() && it.bytes().all(|it| it.is_ascii_alphanumeric());
        if let Ok(index) = text.parse::<u8>() {
            Self::Camera(format!("/dev/video{index}").into())
        } else if text.starts_with("/dev/video") {
            Self::Camera(name.into())
        } else if let Some((scheme, rest)) = text.split_once("://").filter(|it| is_word(it.0)) {
            Self::Url(format!("{}://{rest}", scheme.to_lowercase()))
        } else {
            Pattern::parse(name).map_or(Self::File(name.into()), Self::Numbered)
        }
    }

    /// Whether it sends frames at its own pace, and has no end.
    pub(super) fn is_live(&self) -> bool {
        match self {
            Self::Url(url) => !["http", "ftp", "sftp", "file"].iter().any(|it| url.starts_with(it)),
            other => matches!(other, Self::Camera(_)),
        }
    }

    /// The codec, if it is a file that has no container.
    pub(super) fn raw_codec(&self) -> Option<VideoCodec> {
        if let Self::File(path) = self { raw_codec(&extension_of(path)) } else { None }
    }

    /// Whether it is a stream of frames in no container, or may be.
    pub(super) fn has_no_times(&self) -> bool {
        match self {
            Self::File(path) => self.raw_codec().is_some() || extension_of(path).starts_with("mjp"),
            other => matches!(other, Self::Pipe(_)),
        }
    }

    /// Its pictures in order of name, if it is a sequence.
    pub(super) fn pictures(&self) -> Result<Option<Vec<PathBuf>>> {
        let (folder, pattern) = match self {
            Self::Folder(folder) => (folder, None),
            Self::Numbered(pattern) => (&pattern.folder, Some(pattern)),
            _ => return Ok(None),
        };
        let mut found = Vec::new();
        for entry in Path::new(".").join(folder).read_dir().map_err(io_error)? {
            let name = entry.map_err(io_error)?.file_name();
            let path = folder.join(&name);
            let is_picture = || {
                FileFormat::from_path(&name).is_ok() && !name.as_encoded_bytes().starts_with(b".")
            };
            if pattern.map_or_else(is_picture, |it| it.matches(&path)) && !path.is_dir() {
                found.push(path);
            }
        }
        ensure!(!found.is_empty(), "there are no such pictures");
        found.sort_by_cached_key(|path| (name_order(path), path.clone()));
        Ok(Some(found))
    }
}

/// A file's name for ffmpeg, which would take a dash for an option and a colon for a protocol.
pub(super) fn as_file(path: &Path) -> OsString {
    OsString::from_iter(["file:".as_ref(), path.as_os_str()])
}

/// `text` without the names and passwords of the addresses in it.
pub fn without_passwords(text: &str) -> String {
    let hide = |(index, part): (usize, &str)| {
        let host_end = part.find(['/', ' ']).unwrap_or(part.len());
        match part[..host_end].rfind('@').filter(|_| index > 0) {
            Some(at) => format!("***{}", &part[at..]),
            None => part.into(),
        }
    };
    text.split("://").enumerate().map(hide).collect::<Vec<_>>().join("://")
}

impl fmt::Display for Source {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::File(path) | Self::Pipe(path) | Self::Camera(path) | Self::Folder(path) => {
                path.display().fmt(formatter)
            }
            Self::Url(url) => formatter.write_str(&without_passwords(url)),
            Self::Numbered(Pattern { folder, before, digits, after }) => {
                let width = if *digits == 0 { String::new() } else { format!("0{digits}") };
                folder.join(format!("{before}%{width}d{after}")).display().fmt(formatter)
            }
        }
    }
}
