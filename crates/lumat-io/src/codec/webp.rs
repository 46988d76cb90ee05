//! WebP. Lossy and lossless files are read, an animation for its first frame. Writing is lossless.

use std::io::Cursor;

use image_webp::{ColorType, DecodingError, WebPDecoder, WebPEncoder};
use lumat_core::{Device, Image, ImageView, PixelFormat, Result, Size};

use super::{Decoded, Sink, write_error};
use crate::input::{Limits, Source, cut_short, damaged, read_rest};
use crate::pixels::{ByteOrder, bytes, bytes_mut};
use crate::{WriteOptions, orientation};

pub(super) fn decode(source: &mut dyn Source, limits: Limits) -> Result<Decoded> {
    let failed = |error: DecodingError| damaged("WebP", &error);
    let mut file = read_rest(source, limits, 4)?;
    // The lossy decoder reads zeros past the end, so the stated length is the only witness.
    if ByteOrder::Little.number(&file[4..8]) + 8 > file.len() as u64 {
        return Err(cut_short());
    }
    unblend_first_frame(&mut file);
    let mut decoder = WebPDecoder::new(Cursor::new(&file)).map_err(failed)?;
    // This bounds the metadata alone.
    decoder.set_memory_limit(file.len());
    let (width, height) = decoder.dimensions();
    let size = Size::new(width as usize, height as usize);
    // A picture of one colour takes the same few bytes at any size.
    limits.check(size, 0.0)?;

    let format = if decoder.has_alpha() { PixelFormat::RGBA8 } else { PixelFormat::RGB8 };
    let mut image = Image::empty(size, format, Device::Cpu)?;
    decoder.read_image(bytes_mut(&mut image)?).map_err(failed)?;
    let exif = decoder.exif_metadata().map_err(failed)?;
    let orientation = exif.as_deref().and_then(orientation::from_exif);
    Ok(Decoded { image, orientation, icc_profile: decoder.icc_profile().map_err(failed)? })
}

/// The library would blend an animation's first frame with the empty canvas, and not exactly.
fn unblend_first_frame(file: &mut [u8]) {
    const FLAGS_OFFSET: usize = 23;
    const DO_NOT_BLEND: u8 = 2;
    // A chunk is a name, a length, and that many bytes padded to an even count.
    let mut chunk = 12;
    while let Some(header) = file.get_mut(chunk..=chunk + FLAGS_OFFSET) {
        if header.starts_with(b"ANMF") {
            header[FLAGS_OFFSET] |= DO_NOT_BLEND;
            return;
        }
        chunk += 8 + ByteOrder::Little.number(&header[4..8]).next_multiple_of(2) as usize;
    }
}

pub(super) fn encode(
    sink: &mut dyn Sink,
    image: ImageView<'_>,
    options: &WriteOptions,
) -> Result<()> {
    let mut encoder = WebPEncoder::new(sink);
    // Gray is stored as RGB, which a gray profile does not describe.
    if let Some(profile) = options.profile_for(image.color()).filter(|_| image.channels() > 2) {
        encoder.set_icc_profile(profile.into());
    }
    let colors = [ColorType::L8, ColorType::La8, ColorType::Rgb8, ColorType::Rgba8];
    let (width, height) = (image.width() as u32, image.height() as u32);
    encoder.encode(bytes(image)?, width, height, colors[image.channels() - 1]).map_err(write_error)
}
