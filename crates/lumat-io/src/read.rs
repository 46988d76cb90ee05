//! Reading image files.

use std::io::{BufReader, Cursor};
use std::panic::{self, AssertUnwindSafe};
use std::path::Path;

use lumat_core::{Image, Result, files, unreadable};

use crate::input::{Limits, Source, io_error};
use crate::{codec, orientation};

/// How to read an image file.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct ReadOptions {
    /// A picture with more pixels is refused before it is decoded. 500 million by default.
    pub max_pixels: u64,
}

impl Default for ReadOptions {
    fn default() -> Self {
        Self { max_pixels: 500_000_000 }
    }
}

impl ReadOptions {
    /// Sets [`max_pixels`](field@Self::max_pixels).
    #[must_use]
    pub fn max_pixels(self, max_pixels: u64) -> Self {
        Self { max_pixels }
    }
}

/// Reads a picture into a host image: gray or RGB, with the file's alpha and sample type, and
/// turned upright as its EXIF orientation says.
///
/// The content decides the format, whatever the extension. A damaged or truncated file is an error.
pub fn imread(path: impl AsRef<Path>) -> Result<Image> {
    imread_with(path, &ReadOptions::default())
}

/// Like [`imread`], with options.
pub fn imread_with(path: impl AsRef<Path>, options: &ReadOptions) -> Result<Image> {
    Ok(imread_with_profile(path, options)?.0)
}

/// Like [`imread_with`], and also returns the file's ICC profile, which is never applied to the
/// pixels. Give it to [`WriteOptions::icc_profile`](crate::WriteOptions::icc_profile()) so that the
/// result shows the same colours.
pub fn imread_with_profile(
    path: impl AsRef<Path>,
    options: &ReadOptions,
) -> Result<(Image, Option<Vec<u8>>)> {
    read_file(path.as_ref(), options).map_err(|error| error.context(path.as_ref().display()))
}

/// Like [`imread_with`], from the bytes of a file.
pub fn imdecode(bytes: &[u8], options: &ReadOptions) -> Result<Image> {
    decode_bytes(bytes, options).map_err(|error| error.context("imdecode"))
}

pub(crate) fn decode_bytes(bytes: &[u8], options: &ReadOptions) -> Result<Image> {
    Ok(decode(&mut Cursor::new(bytes), bytes.len() as u64, options)?.0)
}

fn read_file(path: &Path, options: &ReadOptions) -> Result<(Image, Option<Vec<u8>>)> {
    let (file, length) = files::open(path)?;
    decode(&mut BufReader::with_capacity(64 << 10, file), length, options)
}

fn decode(
    source: &mut dyn Source,
    file_bytes: u64,
    options: &ReadOptions,
) -> Result<(Image, Option<Vec<u8>>)> {
    let decoder = codec::decoder_for(source.fill_buf().map_err(io_error)?)?;
    let limits = Limits { file_bytes, max_pixels: options.max_pixels };
    // The decoding libraries assert on some damaged files, and one file must not end a batch.
    let decoded = panic::catch_unwind(AssertUnwindSafe(|| decoder(source, limits)))
        .unwrap_or_else(|_| Err(unreadable!("damaged file: its decoder panicked")))?;
    Ok((orientation::upright(decoded.image, decoded.orientation)?, decoded.icc_profile))
}
