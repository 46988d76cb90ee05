//! TIFF and BigTIFF. The first page is read; writing is uncompressed.

use std::io::Cursor;

use lumat_core::{
    Device, Error, Image, ImageView, PixelFormat, Result, Sample, SampleType, Size, ensure,
    unreadable, with_sample_type,
};
use tiff::decoder::Decoder;
use tiff::encoder::{Rational, TiffEncoder};
use tiff::tags::{Tag, Type};
use tiff::{ColorType, Directory, TiffError, TiffResult};

use super::tiff_tag::{self, PHOTOMETRIC_INTERPRETATION};
use super::{Decoded, Sink, picture_format, write_error};
use crate::WriteOptions;
use crate::input::{Limits, Source, damaged, read_rest};
use crate::pixels::{self, ByteOrder, Walk, bytes, bytes_mut, packed_sample};

// Values of the tags PhotometricInterpretation, SampleFormat, ExtraSamples and Compression.
const BLACK_IS_ZERO: u16 = 1;
const RGB: u16 = 2;
const PALETTE: u16 = 3;
const UNSIGNED: u16 = 1;
const SIGNED: u16 = 2;
const FLOAT: u16 = 3;
const PREMULTIPLIED_ALPHA: u16 = 1;
const STRAIGHT_ALPHA: u16 = 2;
const UNCOMPRESSED: u16 = 1;

const STRIP_BYTES: usize = 1 << 20;

type Reader<'a> = Decoder<Cursor<&'a [u8]>>;

pub(super) fn decode(source: &mut dyn Source, limits: Limits) -> Result<Decoded> {
    let mut file = read_rest(source, limits, 32)?;
    let has_palette = disguise_palette_as_gray(&mut file);
    let mut library_limits = tiff::decoder::Limits::default();
    // The defaults refuse a large picture that is stored in one strip.
    library_limits.intermediate_buffer_size = usize::MAX;
    library_limits.decoding_buffer_size = library_limits.decoding_buffer_size.max(file.len());
    let mut reader =
        Decoder::new(Cursor::new(&file[..])).map_err(failed)?.with_limits(library_limits);

    let (width, height) = reader.dimensions().map_err(failed)?;
    let size = Size::new(width as usize, height as usize);
    let color = reader.colortype().map_err(failed)?;
    let (bits, channels) = (usize::from(color.bit_depth()), usize::from(color.num_samples()));
    let is_raw =
        first_value(&mut reader, Tag::Compression)?.unwrap_or(UNCOMPRESSED) == UNCOMPRESSED;
    limits.check(size, if is_raw { (bits * channels) as f64 } else { 0.0 })?;
    // The library allocates for a whole tile, however little of it the picture covers.
    let (tile_width, tile_height) = reader.chunk_dimensions();
    limits.check(Size::new(tile_width as usize, tile_height.min(height) as usize), 0.0)?;

    let mut image = if has_palette || (bits < 8 && channels == 1) {
        read_indexed(&mut reader, size, bits, has_palette)?
    } else {
        let kind = first_value(&mut reader, Tag::SampleFormat)?.unwrap_or(UNSIGNED);
        read_direct(&mut reader, size, picture_format(channels, sample_type(kind, bits)?)?)?
    };
    let is_premultiplied =
        first_value(&mut reader, Tag::ExtraSamples)? == Some(PREMULTIPLIED_ALPHA);
    match color {
        ColorType::CMYK(_) => image = map_pixels(&image, 3, cmyk_to_rgb)?,
        ColorType::YCbCr(_) => image = map_pixels(&image, 3, ycbcr_to_rgb)?,
        _ if is_premultiplied && image.color().has_alpha() => {
            image = map_pixels(&image, channels, divide_by_alpha)?;
        }
        _ => {}
    }

    let orientation = first_value(&mut reader, Tag::Orientation).ok().flatten();
    Ok(Decoded { image, orientation, icc_profile: reader.get_tag_u8_vec(Tag::IccProfile).ok() })
}

fn failed(error: TiffError) -> Error {
    match error {
        TiffError::UnsupportedError(what) => unreadable!("unsupported kind of TIFF file: {what}"),
        _ => damaged("TIFF", &error),
    }
}

fn first_value(reader: &mut Reader, tag: Tag) -> Result<Option<u16>> {
    let values = reader.find_tag_unsigned_vec(tag).map_err(failed)?;
    Ok(values.and_then(|values| values.first().copied()))
}

/// The library refuses palettes, but reads their indices if it takes them for gray.
fn disguise_palette_as_gray(file: &mut [u8]) -> bool {
    let found = tiff_tag::find(file, PHOTOMETRIC_INTERPRETATION);
    let Some(found) = found.filter(|found| found.value == PALETTE.into()) else { return false };
    let low_byte =
        if found.order == ByteOrder::Big { found.bytes.end - 1 } else { found.bytes.start };
    file[low_byte] = BLACK_IS_ZERO as u8;
    true
}

fn sample_kind(sample: SampleType) -> u16 {
    match sample {
        SampleType::U8 | SampleType::U16 => UNSIGNED,
        _ if sample.is_float() => FLOAT,
        _ => SIGNED,
    }
}

fn sample_type(kind: u16, bits: usize) -> Result<SampleType> {
    let fits = |&sample: &SampleType| sample_kind(sample) == kind && sample.bytes() * 8 == bits;
    SampleType::ALL.iter().copied().find(fits).ok_or_else(|| {
        let kind = match kind {
            UNSIGNED => "unsigned",
            SIGNED => "signed",
            FLOAT => "float",
            _ => "untyped",
        };
        unreadable!(
            "{bits}-bit {kind} TIFF samples are not supported; save as 8 or 16 bits, or float"
        )
    })
}

/// Reads samples of a type that images have, interleaved or in planes.
fn read_direct(reader: &mut Reader, size: Size, format: PixelFormat) -> Result<Image> {
    let mut image = Image::empty(size, format, Device::Cpu)?;
    if format.channels() > 1 && reader.image_buffer_layout().map_err(failed)?.planes > 1 {
        return read_planes(reader, image);
    }
    reader.read_image_bytes(bytes_mut(&mut image)?).map_err(failed)?;
    Ok(image)
}

/// Goes chunk by chunk, since the library's own loop lets the tiles of later planes overhang.
fn read_planes(reader: &mut Reader, mut planes: Image) -> Result<Image> {
    let (size, format, sample_bytes) = (planes.size(), planes.format(), planes.sample().bytes());
    let (chunk_width, chunk_height) = reader.chunk_dimensions();
    let row_bytes = size.width * sample_bytes;
    let mut index = 0;
    for plane in bytes_mut(&mut planes)?.chunks_mut(row_bytes * size.height) {
        for strip in plane.chunks_mut(row_bytes * chunk_height as usize) {
            for left in (0..row_bytes).step_by(chunk_width as usize * sample_bytes) {
                let mut chunk = reader.read_chunk(index).map_err(failed)?;
                let visible = reader.chunk_data_dimensions(index).0 as usize * sample_bytes;
                let chunk = chunk.as_buffer(0);
                for (row, part) in strip.chunks_mut(row_bytes).zip(chunk.as_bytes().chunks(visible))
                {
                    row[left..left + visible].copy_from_slice(part);
                }
                index += 1;
            }
        }
    }
    let starts: Vec<_> = (0..format.channels()).map(|plane| plane * size.area()).collect();
    let walk = Walk { starts: &starts, across: 1, down: size.width as isize };
    pixels::gather(bytes(planes.view())?, &walk, size, format)
}

/// Reads up to 8 bits a pixel, which pick from the palette or from levels of gray.
fn read_indexed(reader: &mut Reader, size: Size, bits: usize, has_palette: bool) -> Result<Image> {
    if ![1, 2, 4, 8].contains(&bits) || reader.colortype().map_err(failed)?.num_samples() != 1 {
        return Err(unreadable!("unsupported kind of TIFF file: {bits}-bit levels or palette"));
    }
    let levels = 1usize << bits;
    // A palette lists every red, then every green, then every blue, in 16 bits.
    let (format, table): (_, Vec<u8>) = if has_palette {
        let palette = reader.get_tag_u16_vec(Tag::ColorMap).map_err(failed)?;
        (PixelFormat::RGB8, palette.iter().map(|value| (value >> 8) as u8).collect())
    } else {
        (PixelFormat::GRAY8, (0..levels).map(|level| (level * 255 / (levels - 1)) as u8).collect())
    };
    if table.len() != levels * format.channels() {
        return Err(unreadable!("damaged TIFF file: its palette does not have {levels} colours"));
    }

    let packed_size = Size::new((size.width * bits).div_ceil(8), size.height);
    let packed = read_direct(reader, packed_size, PixelFormat::GRAY8)?;
    let mut image = Image::empty(size, format, Device::Cpu)?;
    for (row, packed) in image.rows_mut::<u8>()?.zip(packed.rows::<u8>()?) {
        for (x, pixel) in row.chunks_exact_mut(format.channels()).enumerate() {
            let index = usize::from(packed_sample(packed, x, bits));
            for (channel, sample) in pixel.iter_mut().enumerate() {
                *sample = table[channel * levels + index];
            }
        }
    }
    Ok(image)
}

/// Keeps the first `channels` of each pixel after `change`, which also gets the value of white.
fn map_pixels(source: &Image, channels: usize, change: fn(&mut [f64], f64)) -> Result<Image> {
    let sample = source.sample();
    let mut image = Image::empty(source.size(), picture_format(channels, sample)?, Device::Cpu)?;
    let mut values = vec![0.0; source.channels()];
    with_sample_type!(sample, T => {
        let from: &[T] = bytemuck::cast_slice(bytes(source.view())?);
        let to: &mut [T] = bytemuck::cast_slice_mut(bytes_mut(&mut image)?);
        for (from, to) in from.chunks_exact(source.channels()).zip(to.chunks_exact_mut(channels)) {
            values.iter_mut().zip(from).for_each(|(value, from)| *value = Sample::to_f64(*from));
            change(&mut values, sample.full_scale());
            to.iter_mut().zip(&values).for_each(|(to, value)| *to = Sample::from_f64(*value));
        }
    });
    Ok(image)
}

fn cmyk_to_rgb(pixel: &mut [f64], white: f64) {
    let lightness = 1.0 - pixel[3] / white;
    pixel[..3].iter_mut().for_each(|ink| *ink = (white - *ink) * lightness);
}

/// Full-range BT.601, as in JPEG.
fn ycbcr_to_rgb(pixel: &mut [f64], white: f64) {
    let neutral = (white + 1.0) / 2.0;
    let (y, cb, cr) = (pixel[0], pixel[1] - neutral, pixel[2] - neutral);
    pixel.copy_from_slice(&[y + 1.402 * cr, y - 0.344136 * cb - 0.714136 * cr, y + 1.772 * cb]);
}

/// Integers round down, as in Pillow.
fn divide_by_alpha(pixel: &mut [f64], white: f64) {
    if let [colors @ .., alpha] = pixel
        && *alpha > 0.0
    {
        for color in colors {
            *color = if white > 1.0 { (*color * white / *alpha).floor() } else { *color / *alpha };
        }
    }
}

pub(super) fn encode(
    sink: &mut dyn Sink,
    image: ImageView<'_>,
    options: &WriteOptions,
) -> Result<()> {
    ensure!(
        image.byte_count() <= 4_000_000_000,
        "a .tiff file holds at most 4 GB, and this is {} {}; write .npy",
        image.size(),
        image.format()
    );
    write_page(sink, image, bytes(image)?, options.profile_for(image.color())).map_err(write_error)
}

fn write_page(
    sink: &mut dyn Sink,
    image: ImageView<'_>,
    samples: &[u8],
    profile: Option<&[u8]>,
) -> TiffResult<()> {
    // The library writes in the machine's byte order, and says so in the header.
    let mut encoder = TiffEncoder::new(sink)?;
    let mut page = encoder.image_directory()?;
    let strip_rows = STRIP_BYTES.div_ceil(image.row_bytes()).min(image.height());
    let (mut offsets, mut lengths) = (Vec::new(), Vec::new());
    for strip in samples.chunks(strip_rows * image.row_bytes()) {
        offsets.push(page.write_data(strip)? as u32);
        lengths.push(strip.len() as u32);
    }

    let (channels, sample) = (image.channels(), image.sample());
    page.write_tag(Tag::ImageWidth, image.width() as u32)?;
    page.write_tag(Tag::ImageLength, image.height() as u32)?;
    page.write_tag(Tag::BitsPerSample, &[sample.bytes() as u16 * 8; 4][..channels])?;
    page.write_tag(Tag::SampleFormat, &[sample_kind(sample); 4][..channels])?;
    page.write_tag(Tag::SamplesPerPixel, channels as u16)?;
    page.write_tag(Tag::PhotometricInterpretation, if channels > 2 { RGB } else { BLACK_IS_ZERO })?;
    if channels.is_multiple_of(2) {
        page.write_tag(Tag::ExtraSamples, STRAIGHT_ALPHA)?;
    }
    page.write_tag(Tag::Compression, UNCOMPRESSED)?;
    page.write_tag(Tag::RowsPerStrip, strip_rows as u32)?;
    page.write_tag(Tag::StripOffsets, &offsets[..])?;
    page.write_tag(Tag::StripByteCounts, &lengths[..])?;
    // Required tags. Unit 1 is none, so they only say that pixels are square.
    page.write_tag(Tag::XResolution, Rational { n: 1, d: 1 })?;
    page.write_tag(Tag::YResolution, Rational { n: 1, d: 1 })?;
    page.write_tag(Tag::ResolutionUnit, 1u16)?;
    if let Some(profile) = profile {
        let entry = page.write_entry_bytes(Type::UNDEFINED, profile)?;
        page.extend_from(&Directory::from_iter([(Tag::IccProfile, entry)]));
    }
    page.finish()
}
