//! What the CPU's linear filters are made of.

use std::ops::Range;

use bytemuck::{Pod, cast_slice, cast_slice_mut};
use lumat_core::cpu::{self, RowRing};

/// Rows are computed in blocks of so many samples, whose sums stay in registers.
pub(super) const BLOCK: usize = 64;

/// A ring whose rows can be read in whole blocks from any of their first `samples`.
pub(super) fn ring<T>(rows: usize, samples: usize) -> RowRing {
    RowRing::new(rows, (samples + BLOCK) * size_of::<T>())
}

/// The rows of input that output `y` is the first in `strip` to need, if its window has `tall` rows
/// from `y * step - top` on.
pub(super) fn entering(
    strip: &Range<usize>,
    y: usize,
    step: usize,
    top: usize,
    tall: usize,
) -> Range<isize> {
    let end = (y * step + tall) as isize - top as isize;
    end - if y == strip.start { tall } else { step.min(tall) } as isize..end
}

/// Fills `sums`, which is whole blocks long, by folding each of `taps` with its weight into `start`.
#[inline(always)]
pub(super) fn weigh<T: Copy, W: Copy, Sum: Copy>(
    taps: &[(&[T], W)],
    start: Sum,
    sums: &mut [Sum],
    add: impl Fn(Sum, T, W) -> Sum,
) {
    assert!(taps.iter().all(|(row, _)| row.len() >= sums.len()));
    for (index, block) in sums.as_chunks_mut::<BLOCK>().0.iter_mut().enumerate() {
        let mut totals = [start; BLOCK];
        for &(row, weight) in taps {
            // SAFETY: each row is as long as `sums`, as asserted above.
            let row = unsafe { &*row.as_ptr().add(index * BLOCK).cast::<[T; BLOCK]>() };
            for lane in 0..BLOCK {
                totals[lane] = add(totals[lane], row[lane], weight);
            }
        }
        *block = totals;
    }
}

/// Copies every other pixel of `input`, which has twice as many as `output`.
pub(super) fn halve(input: &[u8], output: &mut [u8], pixel_bytes: usize) {
    fn pixels<T: Pod, const COUNT: usize>(input: &[u8], output: &mut [u8]) {
        let pairs = cast_slice::<u8, [[T; COUNT]; 2]>(input);
        for (pixel, pair) in cast_slice_mut::<u8, [T; COUNT]>(output).iter_mut().zip(pairs) {
            *pixel = pair[0];
        }
    }
    match pixel_bytes {
        1 => cpu::map(input, output, |pair: u16| pair.to_ne_bytes()[0]),
        2 => pixels::<u16, 1>(input, output),
        3 => pixels::<u8, 3>(input, output),
        4 => cpu::map(input, output, |pair: [u32; 2]| pair[0]),
        8 => pixels::<u32, 2>(input, output),
        12 => pixels::<u32, 3>(input, output),
        _ => pixels::<u32, 4>(input, output),
    }
}
