//! JPEG, baseline and progressive. CMYK becomes RGB.

use jpeg_encoder::{ChromaSubsamplingMethod, ColorType, Encoder};
use lumat_core::{Device, Error, Image, ImageView, PixelFormat, Result, Size};
use zune_jpeg::JpegDecoder;
use zune_jpeg::errors::DecodeErrors;
use zune_jpeg::zune_core::bytestream::ZCursor;
use zune_jpeg::zune_core::colorspace::ColorSpace;
use zune_jpeg::zune_core::options::DecoderOptions;

use super::{Decoded, Sink, write_error};
use crate::input::{Limits, Source, cut_short, damaged, read_rest, unreadable};
use crate::pixels::{bytes, bytes_mut};
use crate::{WriteOptions, orientation};

/// A block of 8x8 samples takes at least a bit, and covers at most 16x16 pixels' worth of picture.
const LEAST_BITS_PER_PIXEL: f64 = 1.0 / 256.0;

pub(super) fn decode(source: &mut dyn Source, limits: Limits) -> Result<Decoded> {
    let file = read_rest(source, limits)?;
    let any_side = usize::from(u16::MAX);
    let options = DecoderOptions::default().set_max_width(any_side).set_max_height(any_side);
    // Stray bytes between headers are common, and harmless.
    let mut decoder =
        JpegDecoder::new_with_options(ZCursor::new(&file), options.set_strict_mode(false));
    decoder.decode_headers().map_err(failed)?;
    let (width, height) = decoder.dimensions().unwrap_or_default();
    let size = Size::new(width, height);
    limits.check(size, LEAST_BITS_PER_PIXEL)?;

    let (format, space) = match decoder.input_colorspace() {
        Some(ColorSpace::Luma) => (PixelFormat::GRAY8, ColorSpace::Luma),
        _ => (PixelFormat::RGB8, ColorSpace::RGB),
    };
    // Unless it is strict, the decoder fills what is missing or damaged with gray.
    decoder.set_options(options.set_strict_mode(true).jpeg_set_out_colorspace(space));
    let mut image = Image::empty(size, format, Device::Cpu)?;
    decoder.decode_into(bytes_mut(&mut image)?).map_err(failed)?;

    let orientation = decoder.exif().and_then(|exif| orientation::from_exif(exif));
    Ok(Decoded { image, orientation, icc_profile: decoder.icc_profile() })
}

fn failed(error: DecodeErrors) -> Error {
    match error {
        DecodeErrors::ExhaustedData | DecodeErrors::IoErrors(_) => cut_short(),
        DecodeErrors::Unsupported(_) => unreadable!("unsupported kind of JPEG file: {error}"),
        _ => damaged("JPEG", &error),
    }
}

pub(super) fn encode(
    sink: &mut dyn Sink,
    image: ImageView<'_>,
    options: &WriteOptions,
) -> Result<()> {
    let mut encoder = Encoder::new(sink, options.jpeg_quality as u8);
    encoder.set_chroma_subsampling_method(ChromaSubsamplingMethod::Average);
    if let Some(profile) = options.profile_for(image.color()) {
        encoder.add_icc_profile(profile).map_err(write_error)?;
    }
    let color = if image.channels() == 1 { ColorType::Luma } else { ColorType::Rgb };
    let (width, height) = (image.width() as u16, image.height() as u16);
    encoder.encode(bytes(image)?, width, height, color).map_err(write_error)
}
