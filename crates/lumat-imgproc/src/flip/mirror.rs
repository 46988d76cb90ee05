//! The sampler that reverses rows, or their order.

use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd::u8x32;
use lumat_core::cpu::{self, BLOCK};
use lumat_core::engine::{Code, RowSink, RowSource, Sampler};
use lumat_core::gpu::WARP;
use lumat_core::{PixelFormat, Result, Size, with_pixel_bytes, with_simd};

use super::{Flips, SOURCE};
use crate::pad::run_length;

/// Whole pixels of any size, and whole vectors.
const PIECE_BYTES: usize = 768;

pub(super) struct Mirror {
    pub(super) flips: Flips,
    pub(super) size: Size,
    pub(super) format: PixelFormat,
}

impl Sampler for Mirror {
    fn cuda<'a>(&'a self, code: &mut Code<'a>) -> Result<Size> {
        let run = run_length(self.format);
        code.functor(&SOURCE, "Flip", &[run as i32, self.flips.across.into()]);
        code.field(i32::from(self.flips.down));
        Ok(Size::new(WARP * run, 1))
    }

    fn row_cost(&self) -> usize {
        self.size.width * self.format.pixel_bytes()
    }

    fn run_strip(&self, _: usize, rows: Range<usize>, source: &mut RowSource, sink: &mut RowSink) {
        for y in rows {
            let row = source.row(if self.flips.down { self.size.height - 1 - y } else { y });
            sink.row(y, |output| match self.flips.across {
                true => {
                    for (old, new) in row.rchunks(PIECE_BYTES).zip(output.chunks_mut(PIECE_BYTES)) {
                        // The processor looks ahead poorly where reading goes backwards.
                        for line in (0..PIECE_BYTES).step_by(64) {
                            cpu::prefetch(old.as_ptr().wrapping_sub(PIECE_BYTES + line));
                        }
                        cpu::prefetch_after(new);
                        reverse(self.format.pixel_bytes(), old, new);
                    }
                }
                false => output.copy_from_slice(row),
            });
        }
    }
}

fn reverse(pixel_bytes: usize, row: &[u8], output: &mut [u8]) {
    let done = with_simd!(simd => match pixel_bytes {
        1 => reverse_blocks::<_, 1>(simd, row, output),
        2 => reverse_blocks::<_, 2>(simd, row, output),
        3 => reverse_triples(simd, row, output),
        4 => reverse_blocks::<_, 4>(simd, row, output),
        _ => 0,
    });
    with_pixel_bytes!(pixel_bytes, SIZE => {
        let pixels = row[..row.len() - done].as_chunks::<SIZE>().0.iter().rev();
        output[done..].as_chunks_mut().0.iter_mut().zip(pixels).for_each(|(new, old)| *new = *old);
    });
}

/// Gives the bytes of the output that it wrote.
#[inline(always)]
fn reverse_blocks<S: Simd, const SIZE: usize>(simd: S, row: &[u8], output: &mut [u8]) -> usize {
    let backwards = u8x32::from_fn(simd, |byte| (byte ^ (32 - SIZE)) as u8);
    for (new, old) in output.as_chunks_mut().0.iter_mut().zip(row.as_rchunks().1.iter().rev()) {
        u8x32::load_array_ref(simd, old).swizzle_dyn(backwards).store_array(new);
    }
    row.len() / 32 * 32
}

#[inline(always)]
fn reverse_triples<S: Simd>(simd: S, row: &[u8], output: &mut [u8]) -> usize {
    for (new, old) in output.as_chunks_mut().0.iter_mut().zip(row.as_rchunks().1.iter().rev()) {
        let [first, second, third] = cpu::load3(simd, old);
        cpu::store3(simd, [first.reverse(), second.reverse(), third.reverse()], new);
    }
    row.len() / (3 * BLOCK) * (3 * BLOCK)
}
