//! The sampler that makes columns into rows.

use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd::{u8x16, u16x8, u32x4};
use lumat_core::cpu::{self, Scratch};
use lumat_core::engine::{Code, RowSink, RowSource, Sampler};
use lumat_core::gpu::WARP;
use lumat_core::{Result, Size, with_pixel_bytes, with_simd};

use super::{Flips, SOURCE};

/// The CPU takes so many rows of the source at a time.
const BLOCK: usize = 64;
/// It reads about so much of each, for a band of output rows.
const READ_BYTES: usize = 128;
/// Bands of very long rows are lower.
const MAX_BAND_BYTES: usize = 4 << 20;

pub(super) struct Transposer {
    pub(super) flips: Flips,
    /// Of the output.
    pub(super) size: Size,
    pub(super) pixel_bytes: usize,
}

impl Sampler for Transposer {
    fn cuda<'a>(&'a self, code: &mut Code<'a>) -> Result<Size> {
        // A lane both reads and writes whole words.
        let (run, rows) = match self.pixel_bytes {
            1..=3 => (4, 16),
            4..=8 => (2, 8),
            _ => (1, 4),
        };
        code.functor(&SOURCE, "Transpose", &[run as i32, rows as i32]);
        code.field([self.flips.across, self.flips.down].map(i32::from));
        Ok(Size::new(WARP * run, rows))
    }

    fn row_cost(&self) -> usize {
        2 * self.size.width * self.pixel_bytes
    }

    fn reads_anywhere(&self) -> bool {
        true
    }

    fn run_strip(&self, _: usize, rows: Range<usize>, source: &mut RowSource, sink: &mut RowSink) {
        let source = source.whole::<u8>().expect("transposing reads anywhere");
        let (Size { width, height }, size) = (self.size, self.pixel_bytes);
        let row = |x: usize| &source[if self.flips.across { width - 1 - x } else { x }];
        // An odd number of cache lines spreads a column over all of the cache's sets.
        let pitch = ((width.next_multiple_of(BLOCK) * size).div_ceil(64) | 1) * 64;
        let band_rows =
            (READ_BYTES / size).next_multiple_of(16).min(MAX_BAND_BYTES.div_ceil(pitch));
        let mut band = Scratch::default();
        for top in rows.clone().step_by(band_rows) {
            let count = band_rows.min(rows.end - top);
            let left = if self.flips.down { height - top - count } else { top };
            let (band, bytes) = (band.bytes(count * pitch), left * size..(left + count) * size);
            for x in (0..width).step_by(BLOCK) {
                for ahead in (x + BLOCK..width).take(BLOCK) {
                    let bytes = &row(ahead)[bytes.clone()];
                    for line in 0..=bytes.len().div_ceil(64) {
                        cpu::prefetch(&bytes[(64 * line).min(bytes.len() - 1)]);
                    }
                }
                let block =
                    std::array::from_fn(|index| &row((x + index).min(width - 1))[bytes.clone()]);
                transpose_block(size, &block, &mut band[x * size..], pitch);
            }
            for (column, pixels) in (left..).zip(band.chunks_exact(pitch)) {
                let y = if self.flips.down { height - 1 - column } else { column };
                sink.row(y, |output| output.copy_from_slice(&pixels[..output.len()]));
            }
        }
    }
}

/// Writes each column of `block` to the start of a row of `band`.
fn transpose_block(pixel_bytes: usize, block: &[&[u8]; BLOCK], band: &mut [u8], pitch: usize) {
    let done = with_simd!(simd => match pixel_bytes {
        1 => squares::<_, u8x16<_>, 16>(simd, block, band, pitch),
        2 => squares::<_, u16x8<_>, 8>(simd, block, band, pitch),
        4 => squares::<_, u32x4<_>, 4>(simd, block, band, pitch),
        _ => 0,
    });
    with_pixel_bytes!(pixel_bytes, SIZE => {
        let count = block[0].len() / SIZE;
        let block = block.map(|row| &row.as_chunks::<SIZE>().0[..count]);
        for column in done..count {
            let output = &mut band[column * pitch..].as_chunks_mut().0[..BLOCK];
            output.iter_mut().zip(&block).for_each(|(pixel, row)| *pixel = row[column]);
        }
    });
}

/// Transposes squares of `SIDE` vectors by shuffling them like cards. Gives the columns done.
#[inline(always)]
fn squares<S: Simd, V: SimdBase<S, ByteVector = u8x16<S>>, const SIDE: usize>(
    simd: S,
    block: &[&[u8]; BLOCK],
    band: &mut [u8],
    pitch: usize,
) -> usize {
    let across = block[0].len() / 16;
    for square in 0..across {
        for (part, rows) in block.as_chunks::<SIDE>().0.iter().enumerate() {
            let mut vectors = [V::from_bytes(u8x16::splat(simd, 0)); SIDE];
            for (vector, row) in vectors.iter_mut().zip(rows) {
                *vector = V::from_bytes(u8x16::from_slice(simd, &row[16 * square..][..16]));
            }
            for _ in 0..SIDE.ilog2() {
                let before = vectors;
                for (index, pair) in vectors.as_chunks_mut::<2>().0.iter_mut().enumerate() {
                    (pair[0], pair[1]) = before[index].interleave(before[index + SIDE / 2]);
                }
            }
            let output = &mut band[square * SIDE * pitch + 16 * part..];
            for (column, vector) in vectors.iter().enumerate() {
                vector.to_bytes().store_slice(&mut output[column * pitch..][..16]);
            }
        }
    }
    across * SIDE
}
