//! Windows bitmaps: palettes, run lengths and bit fields, under every version of the header.

use lumat_core::{Device, Image, ImageView, Result, SampleType, Size, ensure, unreadable};

use super::{Decoded, Sink, picture_format};
use crate::input::{Limits, Source, cut_short, io_error, read_rest};
use crate::pixels::{ByteOrder, packed_sample, pick_channels, stretch_to_u8};

const FILE_HEADER_BYTES: usize = 14;
const CORE_HEADER_BYTES: usize = 12;
const INFO_HEADER_BYTES: usize = 40;
const V4_HEADER_BYTES: usize = 108;

// Values of the header's compression field.
const PLAIN: u32 = 0;
const RLE8: u32 = 1;
const RLE4: u32 = 2;
const BIT_FIELDS: u32 = 3;
const ALPHA_BIT_FIELDS: u32 = 6;

/// The bits of red, green, blue and alpha in a pixel whose bytes are B, G, R, A.
const BGRA_MASKS: [u32; 4] = [0xff_0000, 0xff00, 0xff, 0xff00_0000];

struct Header {
    size: Size,
    is_top_down: bool,
    bits: usize,
    compression: u32,
    /// The masks of red, green, blue and, if there is any, alpha.
    masks: Vec<u32>,
    /// 256 colours of red, green and blue.
    palette: Vec<[u8; 3]>,
    pixel_offset: usize,
}

impl Header {
    fn parse(file: &[u8]) -> Result<Self> {
        let field = |at: usize, bytes: usize| {
            let bytes = file.get(at..at + bytes).ok_or_else(cut_short);
            bytes.map(|bytes| ByteOrder::Little.number(bytes) as u32)
        };
        let (pixel_offset, header_bytes) = (field(10, 4)? as usize, field(14, 4)? as usize);
        let (width, height, bits, compression, entry_bytes) = match header_bytes {
            CORE_HEADER_BYTES => (field(18, 2)?, field(20, 2)?, field(24, 2)?, PLAIN, 3),
            INFO_HEADER_BYTES..=124 => {
                (field(18, 4)?, field(22, 4)?, field(28, 2)?, field(30, 4)?, 4)
            }
            _ => return Err(unreadable!("damaged BMP file: a header of {header_bytes} bytes")),
        };

        let mut masks = match (compression, bits) {
            (PLAIN, 1 | 2 | 4 | 8) | (RLE4, 4) | (RLE8, 8) => Vec::new(),
            (PLAIN, 16) => vec![0x7c00, 0x3e0, 0x1f],
            (PLAIN, 24 | 32) => BGRA_MASKS[..3].into(),
            (BIT_FIELDS | ALPHA_BIT_FIELDS, 16 | 32) => {
                let count =
                    if compression == ALPHA_BIT_FIELDS || header_bytes >= 56 { 4 } else { 3 };
                (0..count).map(|index| field(54 + 4 * index, 4)).collect::<Result<_>>()?
            }
            _ => {
                return Err(unreadable!(
                    "unsupported kind of BMP file: {bits} bits with compression {compression}"
                ));
            }
        };
        if masks.get(3) == Some(&0) {
            masks.pop();
        }

        let entries = file.get(FILE_HEADER_BYTES + header_bytes..pixel_offset);
        let entries = entries.ok_or_else(cut_short)?.chunks_exact(entry_bytes);
        let mut palette: Vec<_> = entries.take(256).map(|bgr| [bgr[2], bgr[1], bgr[0]]).collect();
        if masks.is_empty() && palette.is_empty() {
            return Err(unreadable!("damaged BMP file: its palette is missing"));
        }
        palette.truncate(1 << bits.min(8));
        palette.resize(256, [0; 3]);

        let height = height as i32;
        let size = Size::new(width as usize, height.unsigned_abs() as usize);
        let bits = bits as usize;
        Ok(Self { size, is_top_down: height < 0, bits, compression, masks, palette, pixel_offset })
    }

    fn channels(&self) -> usize {
        match self.masks.len() {
            0 if self.palette.iter().all(|[red, green, blue]| red == green && red == blue) => 1,
            0 => 3,
            channels => channels,
        }
    }

    /// Turns one stored row of `bits` a pixel into gray, RGB or RGBA.
    fn expand(&self, stored: &[u8], bits: usize, row: &mut [u8]) {
        let channels = row.len() / self.size.width;
        if self.masks.is_empty() {
            for (x, pixel) in row.chunks_exact_mut(channels).enumerate() {
                let color = self.palette[usize::from(packed_sample(stored, x, bits))];
                pixel.iter_mut().zip(color).for_each(|(sample, value)| *sample = value);
            }
        } else if bits == channels * 8 && BGRA_MASKS.starts_with(&self.masks) {
            copy_swapping_red_and_blue(stored, row, channels);
        } else if self.masks == BGRA_MASKS[..3] && bits == 32 {
            for (pixel, bgr) in row.chunks_exact_mut(3).zip(stored.chunks_exact(4)) {
                pixel.copy_from_slice(&[bgr[2], bgr[1], bgr[0]]);
            }
        } else {
            for (pixel, stored) in row.chunks_exact_mut(channels).zip(stored.chunks_exact(bits / 8))
            {
                let fields = ByteOrder::Little.number(stored) as u32;
                for (sample, &mask) in pixel.iter_mut().zip(&self.masks) {
                    *sample = stretch_to_u8(fields & mask, mask.max(1));
                }
            }
        }
    }
}

fn copy_swapping_red_and_blue(source: &[u8], target: &mut [u8], channels: usize) {
    target.copy_from_slice(&source[..target.len()]);
    target.chunks_exact_mut(channels).for_each(|pixel| pixel.swap(0, 2));
}

/// Rows are padded to whole words.
fn stored_row_bytes(width: usize, bits: usize) -> usize {
    (width * bits).div_ceil(32) * 4
}

pub(super) fn decode(source: &mut dyn Source, limits: Limits) -> Result<Decoded> {
    let file = read_rest(source, limits, 4)?;
    let header = Header::parse(&file)?;
    let (size, stored) = (header.size, &file[header.pixel_offset..]);
    let is_run_length = matches!(header.compression, RLE4 | RLE8);
    limits.check(size, if is_run_length { 0.0 } else { header.bits as f64 })?;

    let indices;
    let (stored, bits, pitch) = if is_run_length {
        indices = unpack_runs(stored, size, header.bits)?;
        (&indices[..], 8, size.width)
    } else {
        (stored, header.bits, stored_row_bytes(size.width, header.bits))
    };
    // Some programs leave out the last row's padding.
    if stored.len() < pitch * (size.height - 1) + (size.width * bits).div_ceil(8) {
        return Err(cut_short());
    }

    let format = picture_format(header.channels(), SampleType::U8)?;
    let mut image = Image::empty(size, format, Device::Cpu)?;
    for (y, row) in image.rows_mut::<u8>()?.enumerate() {
        let stored_y = if header.is_top_down { y } else { size.height - 1 - y };
        header.expand(&stored[stored_y * pitch..], bits, row);
    }
    Ok(image.into())
}

/// One palette index for each pixel. Pixels that the runs skip have index 0.
fn unpack_runs(mut runs: &[u8], size: Size, bits: usize) -> Result<Vec<u8>> {
    let mut take = |bytes: usize| runs.split_off(..bytes).ok_or_else(cut_short);
    let mut indices = Vec::new();
    indices.try_reserve_exact(size.area()).map_err(|error| io_error(error.into()))?;
    let (mut x, mut y) = (0, 0);
    while y < size.height {
        let code = take(2)?;
        let (count, pattern) = match (usize::from(code[0]), usize::from(code[1])) {
            (0, 0) => {
                (x, y) = (0, y + 1);
                continue;
            }
            (0, 1) => break,
            (0, 2) => {
                let jump = take(2)?;
                (x, y) = (x + usize::from(jump[0]), y + usize::from(jump[1]));
                continue;
            }
            (0, literals) => (literals, take((literals * bits).div_ceil(16) * 2)?),
            (repeats, _) => (repeats, &code[1..]),
        };
        // Some programs let a row's last run go on into its padding.
        let visible = count.min(size.width.saturating_sub(x));
        let period = pattern.len() * 8 / bits;
        indices.resize(y * size.width + x.min(size.width), 0);
        indices.extend((0..visible).map(|index| packed_sample(pattern, index % period, bits)));
        x += count;
    }
    indices.resize(size.area(), 0);
    Ok(indices)
}

pub(super) fn encode(sink: &mut dyn Sink, image: ImageView<'_>) -> Result<()> {
    let (channels, rows) = (image.channels(), image.rows::<u8>()?);
    if channels == 2 {
        return encode(sink, pick_channels(image, &[0, 0, 0, 1])?.view());
    }
    sink.write_all(&header_for(image.size(), channels)?).map_err(io_error)?;
    let mut stored = vec![0; stored_row_bytes(image.width(), channels * 8)];
    (0..image.height()).rev().try_for_each(|y| {
        let unpadded = &mut stored[..image.row_bytes()];
        match channels {
            1 => unpadded.copy_from_slice(&rows[y]),
            _ => copy_swapping_red_and_blue(&rows[y], unpadded, channels),
        }
        sink.write_all(&stored).map_err(io_error)
    })
}

/// Everything before the pixels: of a gray palette for one byte a pixel, BGR for 3, and BGRA for 4.
fn header_for(size: Size, pixel_bytes: usize) -> Result<Vec<u8>> {
    let (header_bytes, compression, colors) = match pixel_bytes {
        1 => (INFO_HEADER_BYTES, PLAIN, 256),
        3 => (INFO_HEADER_BYTES, PLAIN, 0),
        _ => (V4_HEADER_BYTES, BIT_FIELDS, 0),
    };
    let pixel_offset = FILE_HEADER_BYTES + header_bytes + colors * 4;
    let stored_bytes = stored_row_bytes(size.width, pixel_bytes * 8) * size.height;
    let file_bytes = pixel_offset + stored_bytes;
    ensure!(
        u32::try_from(file_bytes).is_ok(),
        "a .bmp file holds at most 4 GiB, and {size} pixels take more; write .png or .npy"
    );

    let one_plane_and_bits = 1 | (pixel_bytes * 8) << 16;
    let file_header = [file_bytes, 0, pixel_offset];
    let shape = [header_bytes, size.width, size.height, one_plane_and_bits];
    let storage = [compression as usize, stored_bytes, 0, 0, colors, 0];
    let mut words: Vec<_> =
        [&file_header[..], &shape, &storage].concat().iter().map(|&word| word as u32).collect();
    if compression == BIT_FIELDS {
        words.extend(BGRA_MASKS);
        words.push(u32::from_be_bytes(*b"sRGB"));
    }
    words.extend((0..colors as u32).map(|gray| gray * 0x01_0101));
    let mut header = b"BM".to_vec();
    header.extend(words.iter().flat_map(|word| word.to_le_bytes()));
    header.resize(pixel_offset, 0);
    Ok(header)
}
