//! A file that is being decoded, and the limits on what it may claim.

use std::error::Error as StdError;
use std::io::{self, BufRead, Seek};

use lumat_core::{Device, Error, ErrorKind, Image, PixelFormat, Result, Size, unreadable};

pub(crate) trait Source: BufRead + Seek {}
impl<T: BufRead + Seek> Source for T {}

/// What a decoder needs to refuse a file before it allocates.
#[derive(Clone, Copy)]
pub(crate) struct Limits {
    pub(crate) file_bytes: u64,
    pub(crate) max_pixels: u64,
}

impl Limits {
    /// Refuses a size that is empty, past the limit, or more than the file can describe when a
    /// pixel takes at least `least_bits_per_pixel` of it.
    pub(crate) fn check(self, size: Size, least_bits_per_pixel: f64) -> Result<()> {
        let Self { file_bytes, max_pixels } = self;
        let pixels = size.area() as u64;
        if pixels == 0 {
            Err(unreadable!("the picture is {size}, and has no pixels"))
        } else if pixels > max_pixels {
            Err(unreadable!(
                "the picture is {size}, past the limit of {max_pixels} pixels; \
                 if it is really that large, raise `max_pixels`"
            ))
        } else if pixels as f64 * least_bits_per_pixel > file_bytes as f64 * 8.0 {
            Err(unreadable!("the file is cut short: {file_bytes} bytes cannot hold {size} pixels"))
        } else {
            Ok(())
        }
    }

    /// An image for pixels that the file stores without compression.
    pub(crate) fn allocate_raw(self, size: Size, format: PixelFormat) -> Result<Image> {
        self.check(size, (format.pixel_bytes() * 8) as f64)?;
        Image::empty(size, format, Device::Cpu)
    }
}

/// The rest of a file whose format takes at most `most_bytes_per_pixel`.
pub(crate) fn read_rest(
    source: &mut dyn Source,
    limits: Limits,
    most_bytes_per_pixel: u64,
) -> Result<Vec<u8>> {
    const METADATA_BYTES: u64 = 64 << 20;
    let Limits { file_bytes, max_pixels } = limits;
    if file_bytes.saturating_sub(METADATA_BYTES) > max_pixels.saturating_mul(most_bytes_per_pixel) {
        return Err(unreadable!(
            "the file has {file_bytes} bytes, more than the limit of {max_pixels} pixels can need; \
             if it is really that large, raise `max_pixels`"
        ));
    }
    let mut bytes = Vec::new();
    (bytes.try_reserve_exact(limits.file_bytes as usize))
        .map_err(|error| io_error(error.into()))?;
    source.read_to_end(&mut bytes).map_err(io_error)?;
    Ok(bytes)
}

pub(crate) fn cut_short() -> Error {
    unreadable!("the file is cut short")
}

pub(crate) fn io_error(error: io::Error) -> Error {
    match error.kind() {
        io::ErrorKind::UnexpectedEof => cut_short(),
        io::ErrorKind::OutOfMemory => Error::new(ErrorKind::OutOfMemory, "out of host memory"),
        _ => Error::new(ErrorKind::Io, error.to_string()),
    }
}

/// A decoding library's complaint about a file of the named format.
pub(crate) fn damaged(format: &str, error: &(dyn StdError + 'static)) -> Error {
    let mut causes = std::iter::successors(Some(error), |&error| error.source());
    let is_end = |error: &io::Error| error.kind() == io::ErrorKind::UnexpectedEof;
    if causes.any(|cause| cause.downcast_ref().is_some_and(is_end)) {
        return cut_short();
    }
    unreadable!("damaged {format} file: {}", error.to_string().trim())
}
