//! PNG. Palettes become RGB, a transparent colour becomes alpha, and depths below 8 bits become 8.

use std::borrow::Cow;

use lumat_core::{Device, Image, ImageView, Result, SampleType, Size};
use png::{BitDepth, ColorType, Compression, Transformations};

use super::{Decoded, Sink, picture_format, write_error};
use crate::input::{Limits, Source, damaged, io_error};
use crate::pixels::{ByteOrder, bytes, bytes_mut};
use crate::{PngCompression, WriteOptions, orientation};

/// Deflate spends at least 2 bits on a run, which has at most 258 bytes.
const MAX_DEFLATE_RATIO: f64 = 1032.0;

pub(super) fn decode(source: &mut dyn Source, limits: Limits) -> Result<Decoded> {
    let failed = |error| match error {
        png::DecodingError::IoError(error) => io_error(error),
        _ => damaged("PNG", &error),
    };
    let mut decoder = png::Decoder::new(source);
    decoder.set_transformations(Transformations::EXPAND);
    decoder.set_ignore_text_chunk(true);
    let header = decoder.read_header_info().map_err(failed)?;
    let size = Size::new(header.width as usize, header.height as usize);
    limits.check(size, header.bits_per_pixel() as f64 / MAX_DEFLATE_RATIO)?;
    // The library counts one row, of up to 8 bytes a pixel, against its allowance for metadata.
    decoder.set_limits(png::Limits { bytes: png::Limits::default().bytes + size.width * 8 });

    let mut reader = decoder.read_info().map_err(failed)?;
    let (color, depth) = reader.output_color_type();
    let sample = if depth == BitDepth::Sixteen { SampleType::U16 } else { SampleType::U8 };
    let mut image = Image::empty(size, picture_format(color.samples(), sample)?, Device::Cpu)?;
    let samples = bytes_mut(&mut image)?;
    reader.next_frame(samples).map_err(failed)?;
    ByteOrder::Big.convert(samples, sample.bytes());
    // EXIF may follow the pixels.
    reader.finish().map_err(failed)?;

    let info = reader.info();
    let orientation = info.exif_metadata.as_deref().and_then(orientation::from_exif);
    Ok(Decoded { image, orientation, icc_profile: info.icc_profile.as_deref().map(Vec::from) })
}

pub(super) fn encode(
    sink: &mut dyn Sink,
    image: ImageView<'_>,
    options: &WriteOptions,
) -> Result<()> {
    use ColorType::*;
    let mut info = png::Info::with_size(image.width() as u32, image.height() as u32);
    info.color_type = [Grayscale, GrayscaleAlpha, Rgb, Rgba][image.channels() - 1];
    info.icc_profile = options.profile_for(image.color()).map(Cow::Borrowed);
    let (mut samples, mut swapped) = (bytes(image)?, Vec::new());
    if image.sample() == SampleType::U16 {
        info.bit_depth = BitDepth::Sixteen;
        swapped.try_reserve_exact(samples.len()).map_err(|error| io_error(error.into()))?;
        swapped.extend_from_slice(samples);
        ByteOrder::Big.convert(&mut swapped, 2);
        samples = &swapped;
    }

    let mut encoder = png::Encoder::with_info(sink, info).map_err(write_error)?;
    encoder.set_compression(match options.png_compression {
        PngCompression::None => Compression::NoCompression,
        PngCompression::Fast => Compression::Fast,
        PngCompression::Balanced => Compression::Balanced,
        PngCompression::Best => Compression::High,
    });
    let mut writer = encoder.write_header().map_err(write_error)?;
    writer.write_image_data(samples).and_then(|()| writer.finish()).map_err(write_error)
}
