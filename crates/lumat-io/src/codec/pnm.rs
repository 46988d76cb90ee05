//! Netpbm's PBM, PGM, PPM and PAM. Text and binary forms are read, and binary ones written.

use lumat_core::{
    Device, Image, ImageView, PixelFormat, Result, SampleType, Size, ensure, unreadable,
};

use super::netpbm_text::Words;
use super::{Decoded, Sink, picture_format, write_samples};
use crate::FileFormat;
use crate::input::{Limits, Source, io_error};
use crate::pixels::{ByteOrder, bytes, bytes_mut, packed_sample, pick_channels, stretch_to_u8};

pub(super) fn decode(source: &mut dyn Source, limits: Limits) -> Result<Decoded> {
    let mut words = Words::new(source);
    let [_, kind] = [words.character()?, words.character()?];
    let (size, channels, max_value) = if kind == b'7' {
        read_pam_header(&mut words)?
    } else {
        let size = Size::new(words.number("width")?, words.number("height")?);
        if matches!(kind, b'1' | b'4') {
            return Ok(read_bits(words, size, kind == b'1', limits)?.into());
        }
        (size, if matches!(kind, b'3' | b'6') { 3 } else { 1 }, words.number("maximum value")?)
    };
    let sample = match max_value {
        0 => return Err(unreadable!("damaged file: its maximum value is 0")),
        1..=255 => SampleType::U8,
        _ => SampleType::U16,
    };

    let format = picture_format(channels, sample)?;
    let is_text = matches!(kind, b'2' | b'3');
    limits.check(size, (8 * if is_text { channels } else { format.pixel_bytes() }) as f64)?;
    let mut image = Image::empty(size, format, Device::Cpu)?;
    let samples = bytes_mut(&mut image)?;
    if !is_text {
        words.raster(samples, limits)?;
        ByteOrder::Big.convert(samples, sample.bytes());
    } else if sample == SampleType::U8 {
        for sample in samples.iter_mut() {
            *sample = words.number("sample")?;
        }
    } else {
        for sample in bytemuck::cast_slice_mut::<u8, u16>(samples) {
            *sample = words.number("sample")?;
        }
    }
    // Few levels are a picture, as in PNG. Deeper values may be measurements, so they stay.
    if max_value < 255 {
        for sample in samples {
            *sample = stretch_to_u8(max_value.min((*sample).into()).into(), max_value.into());
        }
    }
    Ok(image.into())
}

/// The size, the channels and the maximum value.
fn read_pam_header(words: &mut Words) -> Result<(Size, usize, u16)> {
    let (mut size, mut channels, mut max_value) = (Size::default(), 0, 0);
    loop {
        match words.word()? {
            "WIDTH" => size.width = words.number("width")?,
            "HEIGHT" => size.height = words.number("height")?,
            "DEPTH" => channels = words.number("depth")?,
            "MAXVAL" => max_value = words.number("maximum value")?,
            "TUPLTYPE" => {
                if words.word()?.starts_with("CMYK") {
                    return Err(unreadable!("unsupported kind of PAM file: CMYK"));
                }
            }
            "ENDHDR" => return Ok((size, channels, max_value)),
            word => return Err(unreadable!("damaged PAM file: {word:?} in its header")),
        }
    }
}

/// Reads PBM, in which 1 is black.
fn read_bits(mut words: Words, size: Size, is_text: bool, limits: Limits) -> Result<Image> {
    limits.check(size, if is_text { 8.0 } else { 1.0 })?;
    let mut image = Image::empty(size, PixelFormat::GRAY8, Device::Cpu)?;
    if is_text {
        for sample in bytes_mut(&mut image)? {
            *sample = match words.character()? {
                b'0' => 255,
                b'1' => 0,
                other => return Err(unreadable!("damaged file: a bit is {:?}", char::from(other))),
            };
        }
        return Ok(image);
    }
    let packed_size = Size::new(size.width.div_ceil(8), size.height);
    let mut packed = limits.allocate_raw(packed_size, PixelFormat::GRAY8)?;
    words.raster(bytes_mut(&mut packed)?, limits)?;
    for (row, packed) in image.rows_mut::<u8>()?.zip(packed.rows::<u8>()?) {
        for (x, sample) in row.iter_mut().enumerate() {
            *sample = if packed_sample(packed, x, 1) == 1 { 0 } else { 255 };
        }
    }
    Ok(image)
}

pub(super) fn encode(sink: &mut dyn Sink, image: ImageView<'_>, format: FileFormat) -> Result<()> {
    let (Size { width, height }, channels) = (image.size(), image.channels());
    if format == FileFormat::Ppm && channels == 1 {
        return encode(sink, pick_channels(image, &[0; 3])?.view(), format);
    }
    let max_value = image.sample().full_scale();
    let header = if format == FileFormat::Pam {
        let kind = ["GRAYSCALE", "GRAYSCALE_ALPHA", "RGB", "RGB_ALPHA"][channels - 1];
        format!(
            "P7\nWIDTH {width}\nHEIGHT {height}\nDEPTH {channels}\nMAXVAL {max_value}\n\
             TUPLTYPE {kind}\nENDHDR\n"
        )
    } else {
        format!("P{}\n{width} {height}\n{max_value}\n", if channels == 1 { 5 } else { 6 })
    };
    sink.write_all(header.as_bytes()).map_err(io_error)?;
    write_samples(sink, bytes(image)?, image.sample().bytes(), ByteOrder::Big)
}

pub(super) fn encode_bits(sink: &mut dyn Sink, image: ImageView<'_>) -> Result<()> {
    ensure!(
        bytes(image)?.iter().all(|sample| matches!(sample, 0 | 255)),
        "a .pbm file holds only 0 and 255; add the step `threshold value=127`, or write .pgm"
    );
    write!(sink, "P4\n{} {}\n", image.width(), image.height()).map_err(io_error)?;
    let pack =
        |eight: &[u8]| (0..).zip(eight).fold(0, |byte, (x, sample)| byte | !sample & 0x80 >> x);
    image.rows::<u8>()?.try_for_each(|row| {
        sink.write_all(&row.chunks(8).map(pack).collect::<Vec<u8>>()).map_err(io_error)
    })
}
