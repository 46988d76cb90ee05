//! The sample picture: `lumat sample`, and `@sample` in place of a file.

use std::path::{Path, PathBuf};

use lumat::{FileFormat, Image, ReadOptions, Result, Size};

pub(crate) const SAMPLE_NAME: &str = "@sample";
const SAMPLE_SIZE: Size = Size::new(1920, 1080);

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// The file to write. Its extension picks the format.
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    /// The picture's size.
    #[arg(long, value_name = "WxH", default_value_t = SAMPLE_SIZE)]
    size: Size,
}

pub(crate) fn main(arguments: &Arguments) -> Result<()> {
    FileFormat::from_path(&arguments.output)?;
    lumat::imwrite(&arguments.output, &lumat::sample_picture(arguments.size)?)
}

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
