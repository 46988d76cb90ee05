//! One module for each format.
//!
//! A decoder reads from the start of the file. An encoder gets a packed host image that has passed
//! [`FileFormat::check_holds`].

mod bmp;
pub(crate) mod flo;
mod jpeg;
mod netpbm_text;
pub(crate) mod npy;
mod pfm;
mod png;
mod pnm;
mod tiff;
pub(crate) mod tiff_tag;
mod webp;

use std::fmt::Display;
use std::io::{Seek, Write};

use lumat_core::{
    Color, Error, ErrorKind, Image, ImageView, PixelFormat, Result, SampleType, unreadable,
};

use crate::input::{Limits, Source, io_error};
use crate::pixels::ByteOrder;
use crate::{FileFormat, WriteOptions};

/// A file's pixels as they are stored, and what it says about them.
pub(crate) struct Decoded {
    pub(crate) image: Image,
    pub(crate) orientation: Option<u16>,
    pub(crate) icc_profile: Option<Vec<u8>>,
}

impl From<Image> for Decoded {
    fn from(image: Image) -> Self {
        Self { image, orientation: None, icc_profile: None }
    }
}

type Decoder = fn(&mut dyn Source, Limits) -> Result<Decoded>;

/// The decoder for a file that starts with these bytes.
pub(crate) fn decoder_for(start: &[u8]) -> Result<Decoder> {
    Ok(match start {
        [] => return Err(unreadable!("the file is empty")),
        [0x89, b'P', b'N', b'G', ..] => png::decode,
        [0xff, 0xd8, 0xff, ..] => jpeg::decode,
        [b'I', b'I', 42 | 43, 0, ..] | [b'M', b'M', 0, 42 | 43, ..] => tiff::decode,
        [b'R', b'I', b'F', b'F', _, _, _, _, b'W', b'E', b'B', b'P', ..] => webp::decode,
        [b'B', b'M', ..] => bmp::decode,
        [b'P', b'1'..=b'7', ..] => pnm::decode,
        [b'P', b'f' | b'F', ..] => pfm::decode,
        _ if start.starts_with(b"#ROSBAG") => {
            return Err(unreadable!(
                "this is a recording; take its frames out with `rs-convert -r`"
            ));
        }
        _ if start.starts_with(flo::MAGIC) => flo::decode,
        _ if start.starts_with(npy::MAGIC) => npy::decode,
        _ => {
            return Err(unreadable!(
                "not a PNG, JPEG, TIFF, WebP, BMP, PNM, PFM, .flo or .npy file; convert it to one"
            ));
        }
    })
}

pub(crate) trait Sink: Write + Seek {}
impl<T: Write + Seek> Sink for T {}

pub(crate) fn encode(
    sink: &mut dyn Sink,
    image: ImageView<'_>,
    format: FileFormat,
    options: &WriteOptions,
) -> Result<()> {
    use FileFormat::*;
    match format {
        Png => png::encode(sink, image, options),
        Jpeg => jpeg::encode(sink, image, options),
        Tiff => tiff::encode(sink, image, options),
        WebP => webp::encode(sink, image, options),
        Bmp => bmp::encode(sink, image),
        Pbm => pnm::encode_bits(sink, image),
        Pnm | Pgm | Ppm | Pam => pnm::encode(sink, image, format),
        Pfm => pfm::encode(sink, image),
        Flo => flo::encode(sink, image),
        Npy => npy::encode(sink, image),
    }
}

/// Gray, gray and alpha, RGB or RGBA, for 1 to 4 channels.
fn picture_format(channels: usize, sample: SampleType) -> Result<PixelFormat> {
    let color = match channels {
        1 => Color::Gray,
        2 => Color::GrayAlpha,
        3 => Color::Rgb,
        4 => Color::Rgba,
        _ => return Err(unreadable!("the picture has {channels} channels, and an image 1 to 4")),
    };
    Ok(PixelFormat::new(color, sample))
}

/// An encoding library's failure, which for a checked image comes from the sink.
fn write_error(error: impl Display) -> Error {
    Error::new(ErrorKind::Io, error.to_string())
}

/// Writes samples of `sample_bytes` in the given byte order.
fn write_samples(
    sink: &mut dyn Sink,
    samples: &[u8],
    sample_bytes: usize,
    order: ByteOrder,
) -> Result<()> {
    if sample_bytes == 1 || order == ByteOrder::NATIVE {
        return sink.write_all(samples).map_err(io_error);
    }
    samples.chunks(64 << 10).try_for_each(|chunk| {
        let mut chunk = chunk.to_vec();
        order.convert(&mut chunk, sample_bytes);
        sink.write_all(&chunk).map_err(io_error)
    })
}
