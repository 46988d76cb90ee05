//! Where frames go: a video file, or a file for each.

use std::path::{Path, PathBuf};

use lumat::{FileFormat, Result, VideoReader, VideoWriter};
use lumat_core::ensure;
use lumat_io::names::{self, Pattern};

use crate::batch::folder::has_extension;
use crate::batch::names_a_folder;
use crate::console;

/// Whether an output is a video or a pattern, which makes a sequence of a folder.
pub(crate) fn takes_frames(output: &Path) -> bool {
    !names_a_folder(output)
        && (names::has_video_extension(output) || Pattern::parse(output).is_some())
}

pub(super) enum Sink {
    Video(PathBuf, Box<VideoWriter>),
    Numbered(Pattern),
    /// With the extension of its files.
    Folder(PathBuf, String),
    Single(PathBuf),
}

impl Sink {
    /// The sink that writes a file for each frame, unless `path` is a video.
    pub(super) fn of_files(
        path: &Path,
        extension: &str,
        is_one_frame: bool,
    ) -> Result<Option<Self>> {
        Ok(Some(match Pattern::parse(path) {
            _ if names_a_folder(path) || path.extension().is_none() => {
                Self::Folder(path.into(), extension.into())
            }
            Some(pattern) => Self::Numbered(pattern),
            None if FileFormat::from_path(path).is_err() && !has_extension(path, &["ply"]) => {
                return Ok(None);
            }
            None => {
                ensure!(
                    is_one_frame,
                    "{} holds one frame; name a video, a folder or a pattern such as out/%04d.png, \
                     or add --frames 1",
                    path.display()
                );
                Self::Single(path.into())
            }
        }))
    }

    /// The file of a frame, unless this is a video.
    pub(super) fn file(&self, index: u64) -> Option<PathBuf> {
        match self {
            Self::Video(..) => None,
            Self::Numbered(pattern) => Some(pattern.path(index)),
            Self::Folder(folder, extension) => Some(folder.join(format!("{index:06}.{extension}"))),
            Self::Single(path) => Some(path.clone()),
        }
    }

    /// Completes a video that has frames, with the sound of `audio`.
    pub(super) fn finish(self, audio: Option<&VideoReader>) -> Result<()> {
        let Self::Video(path, writer) = self else { return Ok(()) };
        if writer.frames() == 0 {
            return Ok(());
        }
        let (frames, path) = (writer.frames(), path.display());
        let sound = match audio.filter(|reader| reader.info().has_audio) {
            Some(reader) => match writer.finish_with_audio(reader)? {
                true => ", with sound",
                false => ", without the sound, which this source or format cannot keep",
            },
            None => writer.finish().map(|()| "")?,
        };
        console::note(format_args!("wrote {path} ({frames} frames{sound})"));
        Ok(())
    }
}
