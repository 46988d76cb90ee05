//! Packed host images as bytes, and the rearrangements that file formats call for.

use std::slice;

use lumat_core::{Device, Image, ImageView, PixelFormat, Result, Size, with_sample_type};

/// Pixels on a side of the tiles in which [`gather`] works, so that a turn stays in cache.
const TILE: usize = 32;

/// The bytes of a host image that has one plane and no gaps between its rows.
pub(crate) fn bytes(image: ImageView<'_>) -> Result<&[u8]> {
    assert!(image.is_continuous());
    // This refuses other images, and waits for a download that is still writing.
    with_sample_type!(image.sample(), T => image.rows::<T>().map(drop))?;
    let start = std::ptr::with_exposed_provenance(image.address() as usize);
    // SAFETY: these are the rows that `rows` lends for the same lifetime, and they have no gaps.
    Ok(unsafe { slice::from_raw_parts(start, image.byte_count()) })
}

/// Like [`bytes`], for writing. Several planes must follow one another, as in a new image.
pub(crate) fn bytes_mut(image: &mut Image) -> Result<&mut [u8]> {
    let last = image.view().plane(image.color().planes() - 1)?;
    let end = last.address() + last.byte_count() as u64;
    assert!(image.is_continuous() && end == image.address() + image.byte_count() as u64);
    image.view_mut().plane(0)?.byte_rows_mut()?;
    let start = std::ptr::with_exposed_provenance_mut(image.address() as usize);
    // SAFETY: these are the rows that `byte_rows_mut` lends for the same lifetime, without gaps.
    Ok(unsafe { slice::from_raw_parts_mut(start, image.byte_count()) })
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum ByteOrder {
    Little,
    Big,
}

impl ByteOrder {
    pub(crate) const NATIVE: Self =
        if cfg!(target_endian = "big") { Self::Big } else { Self::Little };

    /// Turns samples of `sample_bytes` from this order to the machine's, or back.
    pub(crate) fn convert(self, samples: &mut [u8], sample_bytes: usize) {
        fn reverse_each<const BYTES: usize>(samples: &mut [u8]) {
            samples.as_chunks_mut::<BYTES>().0.iter_mut().for_each(|sample| sample.reverse());
        }
        match sample_bytes {
            _ if self == Self::NATIVE => {}
            2 => reverse_each::<2>(samples),
            4 => reverse_each::<4>(samples),
            8 => reverse_each::<8>(samples),
            _ => {}
        }
    }

    /// The unsigned number that up to 8 bytes spell.
    pub(crate) fn number(self, bytes: &[u8]) -> u64 {
        let append = |number: u64, byte: &u8| number << 8 | u64::from(*byte);
        match self {
            Self::Little => bytes.iter().rfold(0, append),
            Self::Big => bytes.iter().fold(0, append),
        }
    }
}

/// Sample `index` of a row that packs 1, 2, 4 or 8 `bits` a sample, high bits first.
pub(crate) fn packed_sample(row: &[u8], index: usize, bits: usize) -> u8 {
    row[index * bits / 8] << (index * bits % 8) >> (8 - bits)
}

/// Stretches 0..=`most` to 0..=255.
pub(crate) fn stretch_to_u8(value: u32, most: u32) -> u8 {
    ((u64::from(value) * 255 + u64::from(most / 2)) / u64::from(most)) as u8
}

/// Where an image's pixels lie in other memory. A pixel has one part for each start: all of its
/// channels, or one. Part `i` of pixel (x, y) is part number `starts[i] + x * across + y * down`.
pub(crate) struct Walk<'a> {
    pub(crate) starts: &'a [usize],
    pub(crate) across: isize,
    pub(crate) down: isize,
}

/// A new image whose pixels are picked from `source`.
pub(crate) fn gather(source: &[u8], walk: &Walk, size: Size, format: PixelFormat) -> Result<Image> {
    let mut image = Image::empty(size, format, Device::Cpu)?;
    let gather = match format.pixel_bytes() / walk.starts.len() {
        1 => gather_parts::<1>,
        2 => gather_parts::<2>,
        3 => gather_parts::<3>,
        4 => gather_parts::<4>,
        6 => gather_parts::<6>,
        8 => gather_parts::<8>,
        12 => gather_parts::<12>,
        16 => gather_parts::<16>,
        24 => gather_parts::<24>,
        32 => gather_parts::<32>,
        _ => unreachable!("a pixel is 1 to 4 samples of 1, 2, 4 or 8 bytes"),
    };
    gather(source, walk, size.width, bytes_mut(&mut image)?);
    Ok(image)
}

fn gather_parts<const BYTES: usize>(source: &[u8], walk: &Walk, width: usize, target: &mut [u8]) {
    let (source, target) = (source.as_chunks::<BYTES>().0, target.as_chunks_mut::<BYTES>().0);
    let (parts, across) = (walk.starts.len(), walk.across);
    let follows_rows = across.abs() <= walk.down.abs();
    let tile_width = if follows_rows { width } else { TILE };
    for (strip_index, strip) in target.chunks_mut(TILE * width * parts).enumerate() {
        for left in (0..width).step_by(tile_width) {
            let right = width.min(left + tile_width);
            for (y, row) in (strip_index * TILE..).zip(strip.chunks_exact_mut(width * parts)) {
                let offset = left as isize * across + y as isize * walk.down;
                for (part, start) in walk.starts.iter().enumerate() {
                    let mut from = start.wrapping_add_signed(offset);
                    let mut to = left * parts + part;
                    while to < right * parts {
                        row[to] = source[from];
                        (from, to) = (from.wrapping_add_signed(across), to + parts);
                    }
                }
            }
        }
    }
}

/// A copy of a packed host image with the listed channels, tagged by their number alone.
pub(crate) fn pick_channels(image: ImageView<'_>, channels: &[usize]) -> Result<Image> {
    let across = image.channels() as isize;
    let walk = Walk { starts: channels, across, down: across * image.width() as isize };
    let format = PixelFormat::from_channels(channels.len(), image.sample())?;
    gather(bytes(image)?, &walk, image.size(), format)
}
