//! What a sampler finds beyond the edges of its input. `lumat/window.cuh` is the GPU's side.

use super::input::StoredPixel;
use super::{Chain, Code, RowSource};
use crate::{PerChannel, PixelFormat, Point, Result, Size, choices, cpu, ensure};

choices! {
    /// What lies beyond the edges of an image, shown for a row `abcd`.
    pub enum Border {
        /// `vvv|abcd|vvv`, for a given value.
        Constant = "constant",
        /// `aaa|abcd|ddd`.
        Replicate = "replicate",
        /// `cba|abcd|dcb`.
        Reflect = "reflect",
        /// `dcb|abcd|cba`.
        Reflect101 = "reflect101",
        /// `bcd|abcd|abc`.
        Wrap = "wrap",
    }
}

impl Border {
    /// The place within `length` that stands for `index`, or none for a constant's value.
    #[doc(hidden)]
    #[inline]
    pub fn fold(self, index: isize, length: usize) -> Option<usize> {
        if (index as usize) < length {
            return Some(index as usize);
        }
        let (period, repeats_edge) = match self {
            Self::Constant => return None,
            Self::Replicate => return Some(if index < 0 { 0 } else { length - 1 }),
            Self::Reflect => (2 * length, 1),
            Self::Reflect101 => ((2 * length - 2).max(1), 0),
            Self::Wrap => (length, 0),
        };
        let place = index.rem_euclid(period as isize) as usize;
        Some(if place < length { place } else { period - place - repeats_edge })
    }
}

/// How far windows reach from their pixel.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[allow(missing_docs, reason = "the sides name themselves")]
pub struct Margins {
    pub left: usize,
    pub right: usize,
    pub top: usize,
    pub bottom: usize,
}

impl Margins {
    /// Those of a window with its pixel in the middle, or for an even side just past the middle.
    pub fn of(window: Size) -> Self {
        let (left, top) = (window.width / 2, window.height / 2);
        Self { left, right: window.width - 1 - left, top, bottom: window.height - 1 - top }
    }

    /// Those of a window with its pixel at `anchor`, or without one as [`of`](Self::of) has it.
    pub fn anchored(window: Size, anchor: Option<Point>) -> Result<Self> {
        let Some(anchor) = anchor else { return Ok(Self::of(window)) };
        let (left, top) = (anchor.x as usize, anchor.y as usize);
        ensure!(
            Point::new(left as f64, top as f64) == anchor
                && left < window.width
                && top < window.height,
            "the anchor {anchor} is not a pixel of the window of {window}; count from 0,0, or leave it \
             out for the middle"
        );
        Ok(Self { left, right: window.width - 1 - left, top, bottom: window.height - 1 - top })
    }

    /// The shared memory that `Bordered::patch` needs for a tile of `format` with these margins.
    pub fn patch_bytes(self, tile: Size, format: PixelFormat) -> usize {
        const SPARE_BYTES: usize = 16;
        let pixel_bytes = format.pixel_bytes();
        let chunk = (16 >> pixel_bytes.trailing_zeros()).max(4);
        let [left, right] = [self.left, self.right].map(|side| side.next_multiple_of(chunk));
        let rows = self.top + tile.height + self.bottom;
        (left + tile.width + right) * pixel_bytes * rows + SPARE_BYTES
    }
}

/// A sampler's input, extended without end by a [`Border`].
#[derive(Clone, Copy)]
pub struct Bordered {
    size: Size,
    border: Border,
    value: StoredPixel,
}

impl Bordered {
    /// Extends what `chain` gives so far. A constant border has `value`, rounded and saturated.
    pub fn new(chain: &Chain<'_>, border: Border, value: PerChannel) -> Result<Self> {
        let value = StoredPixel::new(value, chain.format());
        let value = value.map_err(|error| error.context("border_value"))?;
        Ok(Self { size: chain.size(), border, value })
    }

    /// The size of the input.
    pub fn size(&self) -> Size {
        self.size
    }

    /// The format of the input.
    pub fn format(&self) -> PixelFormat {
        self.value.format
    }

    /// How it is extended.
    pub fn border(&self) -> Border {
        self.border
    }

    /// The pixel of a constant border.
    pub fn value(&self) -> &[u8] {
        self.value.bytes()
    }

    /// Gives a functor's field of type `Bordered<In>`.
    pub fn field(&self, code: &mut Code<'_>) {
        let mut bytes = [0; 48];
        let head = [self.size.width as i32, self.size.height as i32, self.border as i32];
        bytes[..12].copy_from_slice(bytemuck::bytes_of(&head));
        bytes[16..][..self.value().len()].copy_from_slice(self.value());
        code.bytes(&bytes[..16 + self.value().len().next_multiple_of(8)], 8);
    }

    /// Where row `y` will be read from, for [prefetching](cpu::prefetch). Null if it is computed.
    pub fn address_of_row(&self, source: &RowSource, y: isize) -> *const u8 {
        let place = source.whole::<u8>().zip(self.border.fold(y, self.size.height));
        place.map_or(std::ptr::null(), |(rows, y)| rows[y].as_ptr())
    }

    /// Fills `padded` with row `y`, which may be anywhere, from `left` pixels before its start. The
    /// length of `padded` says how far past its end that goes.
    pub fn read_row(&self, source: &mut RowSource, y: isize, left: usize, padded: &mut [u8]) {
        let Some(y) = self.border.fold(y, self.size.height) else {
            return cpu::repeat(self.value(), padded);
        };
        let (row, pixel_bytes) = (source.row(y), self.value().len());
        let (before, rest) = padded.split_at_mut(left * pixel_bytes);
        let (middle, after) = rest.split_at_mut(row.len());
        middle.copy_from_slice(row);
        for (margin, start) in [(before, -(left as isize)), (after, self.size.width as isize)] {
            for (x, pixel) in (start..).zip(margin.chunks_exact_mut(pixel_bytes)) {
                let inside = self.border.fold(x, self.size.width);
                let pixel_at = |x| &row[x * pixel_bytes..][..pixel_bytes];
                pixel.copy_from_slice(inside.map_or(self.value(), pixel_at));
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn borders_extend_a_row_as_documented() {
        let extended = |border: Border, row: &str| -> String {
            let letter = |x| border.fold(x, row.len()).map_or("v", |x| &row[x..=x]);
            (-7..row.len() as isize + 7).map(letter).collect()
        };
        assert_eq!(extended(Border::Constant, "abcd"), "vvvvvvvabcdvvvvvvv");
        assert_eq!(extended(Border::Replicate, "abcd"), "aaaaaaaabcdddddddd");
        assert_eq!(extended(Border::Reflect, "abcd"), "bcddcbaabcddcbaabc");
        assert_eq!(extended(Border::Reflect101, "abcd"), "babcdcbabcdcbabcdc");
        assert_eq!(extended(Border::Wrap, "abcd"), "bcdabcdabcdabcdabc");
        for &border in &Border::ALL[1..] {
            assert_eq!(extended(border, "a"), "a".repeat(15));
        }
    }
}
