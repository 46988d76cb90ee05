//! JPEG, baseline and progressive. CMYK becomes RGB.

use std::ops::Range;

use jpeg_encoder::{ChromaSubsamplingMethod, ColorType, Encoder};
use lumat_core::{
    Device, Error, Image, ImageView, Layout, PixelFormat, Result, Size, cpu, unreadable,
};
use zune_jpeg::JpegDecoder;
use zune_jpeg::errors::DecodeErrors;
use zune_jpeg::zune_core::bytestream::ZCursor;
use zune_jpeg::zune_core::colorspace::ColorSpace;
use zune_jpeg::zune_core::options::DecoderOptions;

use super::{Decoded, Sink, write_error};
use crate::input::{Limits, Source, cut_short, damaged, io_error, read_rest};
use crate::pixels::{bytes, bytes_mut};
use crate::{WriteOptions, orientation};

/// A block of 8x8 samples takes at least a bit, and covers at most 16x16 pixels' worth of picture.
const LEAST_BITS_PER_PIXEL: f64 = 1.0 / 256.0;
/// It is fixed, so that a file does not depend on the count of threads.
const STRIP_ROWS: usize = 128;

const START_OF_FRAME: u8 = 0xc0;
const FIRST_RESTART: u8 = 0xd0;
const END_OF_IMAGE: u8 = 0xd9;
const START_OF_SCAN: u8 = 0xda;
const RESTART_INTERVAL: u8 = 0xdd;

pub(super) fn decode(source: &mut dyn Source, limits: Limits) -> Result<Decoded> {
    let file = read_rest(source, limits, 4)?;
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

/// Strips of rows are coded side by side, each as a file. Their scans then join as the restart
/// intervals of one.
pub(super) fn encode(
    sink: &mut dyn Sink,
    image: ImageView<'_>,
    options: &WriteOptions,
) -> Result<()> {
    // An interval has at most 65,535 units, which at 8 pixels a side are most.
    let most_rows = usize::from(u16::MAX) / image.width().div_ceil(8) * 8;
    let rows = STRIP_ROWS.min(most_rows / 16 * 16);
    let strips = Vec::from_iter(bytes(image)?.chunks(rows * image.row_bytes()));
    let layout = *image;
    let files = cpu::collect(strips.len(), &|index| {
        encode_strip(strips[index], layout, options, index == 0)
    });
    let mut files = files.into_iter().collect::<Result<Vec<_>>>()?;
    if let [only] = &files[..] {
        return sink.write_all(only).map_err(io_error);
    }

    let (frame, scan) =
        (segment(&files[0], START_OF_FRAME).start, segment(&files[0], START_OF_SCAN));
    files[0][frame + 5..][..2].copy_from_slice(&(image.height() as u16).to_be_bytes());
    // The first component's sampling factors give the size of a unit.
    let [across, down] = [4, 0].map(|shift| 8 * usize::from(files[0][frame + 11] >> shift & 15));
    let [high, low] = ((image.width().div_ceil(across) * (rows / down)) as u16).to_be_bytes();
    let mut write = |bytes: &[u8]| sink.write_all(bytes).map_err(io_error);
    write(&files[0][..scan.start])?;
    write(&[0xff, RESTART_INTERVAL, 0, 4, high, low])?;
    write(&files[0][scan])?;
    for (index, file) in files.iter().enumerate() {
        write(&file[segment(file, START_OF_SCAN).end..file.len() - 2])?;
        let is_last = index + 1 == files.len();
        write(&[0xff, if is_last { END_OF_IMAGE } else { FIRST_RESTART + index as u8 % 8 }])?;
    }
    Ok(())
}

fn encode_strip(
    rows: &[u8],
    image: Layout,
    options: &WriteOptions,
    is_first: bool,
) -> Result<Vec<u8>> {
    let mut file = Vec::new();
    let mut encoder = Encoder::new(&mut file, options.jpeg_quality as u8);
    encoder.set_chroma_subsampling_method(ChromaSubsamplingMethod::Average);
    if let Some(profile) = options.profile_for(image.color()).filter(|_| is_first) {
        encoder.add_icc_profile(profile).map_err(write_error)?;
    }
    let color = if image.channels() == 1 { ColorType::Luma } else { ColorType::Rgb };
    let (width, height) = (image.width() as u16, (rows.len() / image.row_bytes()) as u16);
    encoder.encode(rows, width, height, color).map_err(write_error)?;
    Ok(file)
}

/// Where the segment with `marker` lies in a file from the encoder.
fn segment(file: &[u8], marker: u8) -> Range<usize> {
    let mut start = 2;
    loop {
        let end = start + 2 + usize::from(u16::from_be_bytes([file[start + 2], file[start + 3]]));
        if file[start + 1] == marker {
            return start..end;
        }
        start = end;
    }
}
