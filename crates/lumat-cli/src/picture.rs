//! A picture that the user names: a file, or `@sample`.

use std::path::Path;

use lumat::{Image, ReadOptions, Result, Size};

pub(crate) const SAMPLE_NAME: &str = "@sample";
pub(crate) const SAMPLE_SIZE: Size = Size::new(1920, 1080);
pub(crate) const STEREO_SIZE: Size = Size::new(640, 360);

pub(crate) fn is_sample(path: &Path) -> bool {
    path.as_os_str().eq_ignore_ascii_case(SAMPLE_NAME)
}

/// Reads a file, or draws the sample. Gives the ICC profile too.
pub(crate) fn read(path: &Path, options: &ReadOptions) -> Result<(Image, Option<Vec<u8>>)> {
    if is_sample(path) {
        return Ok((lumat::sample_picture(SAMPLE_SIZE)?, None));
    }
    lumat::imread_with_profile(path, options)
}
