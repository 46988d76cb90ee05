//! Frames from any source to any sink, for the commands that take video.

mod background;
mod flags;
pub(crate) mod interrupt;
mod playback;
mod screen;
mod sink;

use std::path::Path;

use lumat::FileFormat;
use lumat_io::names;

pub(crate) use self::background::Task;
pub(crate) use self::flags::VideoFlags;
pub(crate) use self::playback::Playback;
pub(crate) use self::screen::Screen;
pub(crate) use self::sink::takes_frames;
use crate::console;

/// Whether a command with this input and these outputs works on frames, and not on pictures.
pub(crate) fn is_wanted<'a>(
    input: &Path,
    mut outputs: impl Iterator<Item = &'a Path>,
    flags: &VideoFlags,
) -> bool {
    let may_be_video = input.is_file() && FileFormat::from_path(input).is_err();
    names::is_video(input)
        || (flags.show && input.is_dir())
        || outputs.any(|it| takes_frames(it) && (input.is_dir() || may_be_video))
}

pub(crate) fn note_pictures_on_cpu(count: u64) {
    if count > 0 {
        console::note(format_args!(
            "{count} picture(s) were not for nvjpeg, and the cpu decoded them"
        ));
    }
}
