//! Adding a piece of a row to each channel's totals, with SIMD.
//!
//! Apart from u8, samples stay interleaved in three vectors. Every channel count divides their lanes,
//! so each lane keeps to one channel.

use std::array::from_fn;

use fearless_simd::prelude::*;
use fearless_simd::{f64x8, i16x16, i32x8, u8x32, u16x16, u32x16};
use lumat_core::cpu::{BLOCK, load3, load4, prefetch_after};
use lumat_core::{Sample, with_simd};

use super::totals::{Moments, Sums, Totals};

pub(in crate::statistics) fn add_bytes(samples: &[u8], mask: Option<&[u8]>, totals: &mut [Sums]) {
    /// A 16-bit lane gains at most 2 × 255 from a block, so it holds so many pixels.
    const PIXELS: usize = 128 * BLOCK;
    let mut masks = mask.iter().flat_map(|mask| mask.chunks(PIXELS));
    for samples in samples.chunks(PIXELS * totals.len()) {
        add_few_bytes(samples, masks.next(), totals);
    }
}

fn add_few_bytes(samples: &[u8], mask: Option<&[u8]>, totals: &mut [Sums]) {
    with_simd!(simd => match totals.len() {
        1 => add_blocks(simd, samples, mask, totals, #[inline(always)] |block| {
            [u8x32::load_array(simd, *block)]
        }),
        2 => add_blocks(simd, samples, mask, totals, #[inline(always)] |block: &[u8; 2 * BLOCK]| {
            let (first, second) = block.split_at(BLOCK);
            u8x32::from_slice(simd, first).deinterleave(u8x32::from_slice(simd, second)).into()
        }),
        3 => add_blocks(simd, samples, mask, totals, #[inline(always)] |block| load3(simd, block)),
        _ => add_blocks(simd, samples, mask, totals, #[inline(always)] |block| load4(simd, block)),
    });
}

#[inline(always)]
fn add_blocks<S: Simd, const BYTES: usize, const CHANNELS: usize>(
    simd: S,
    samples: &[u8],
    mask: Option<&[u8]>,
    totals: &mut [Sums],
    load: impl Fn(&[u8; BYTES]) -> [u8x32<S>; CHANNELS],
) {
    // The last, short block is padded with zeros, which add nothing.
    let (blocks, tail) = samples.as_chunks::<BYTES>();
    let (masks, mask_tail) = mask.unwrap_or_default().as_chunks::<BLOCK>();
    let (mut last, mut last_mask) = ([[0; BYTES]], [[0; BLOCK]]);
    last[0][..tail.len()].copy_from_slice(tail);
    last_mask[0][..mask_tail.len()].copy_from_slice(mask_tail);
    let last_masks = &last_mask[..usize::from(mask.is_some())];

    let zero = u8x32::splat(simd, 0);
    let mut sums = [u16x16::splat(simd, 0); CHANNELS];
    let mut squares = [i32x8::splat(simd, 0); CHANNELS];
    for (blocks, masks) in [(blocks, masks), (&last[..usize::from(!tail.is_empty())], last_masks)] {
        for (index, block) in blocks.iter().enumerate() {
            prefetch_after(block);
            let mut channels = load(block);
            if let Some(&mask) = masks.get(index) {
                let is_left_out = u8x32::load_array(simd, mask).simd_eq(zero);
                for channel in &mut channels {
                    *channel = is_left_out.select(zero, *channel);
                }
            }
            for c in 0..CHANNELS {
                let pairs: u16x16<S> = channels[c].bitcast();
                let (even, odd) = (pairs & 0xff, pairs >> 8);
                sums[c] += even + odd;
                let (even, odd): (i16x16<S>, i16x16<S>) = (even.bitcast(), odd.bitcast());
                squares[c] += even.pairwise_dot_product(even) + odd.pairwise_dot_product(odd);
            }
        }
    }
    let count = match mask {
        Some(mask) => mask.iter().map(|&set| u16::from(set != 0)).sum::<u16>().into(),
        None => (samples.len() / CHANNELS) as u64,
    };
    for c in 0..CHANNELS {
        let sum: u32 = sums[c].to_array().into_iter().map(u32::from).sum();
        let squares: i32 = squares[c].to_array().into_iter().sum();
        totals[c].merge(Sums { count, sum: sum.into(), squares: squares as u128 });
    }
}

/// For integers of at most 16 bits, whose squares fit in 32.
pub(in crate::statistics) fn add_shorts<T: Sample + Into<i32>>(samples: &[T], totals: &mut [Sums]) {
    let (chunks, tail) = samples.as_chunks::<48>();
    let lanes = with_simd!(simd => sum_shorts(simd, chunks));
    let channels = totals.len();
    for (c, totals) in totals.iter_mut().enumerate() {
        totals.count += (48 * chunks.len() / channels) as u64;
        for lane in (c..48).step_by(channels) {
            let [sum, wrapped, high] = from_fn(|part| lanes[part][lane / 16][lane % 16]);
            totals.sum += i64::from(sum as i32);
            totals.squares +=
                u128::from(wrapped.wrapping_sub(high << 16)) + (u128::from(high) << 16);
        }
    }
    add_words(tail, totals);
}

/// Each lane's sum, its wrapped sum of squares, and the sum of their high halves.
#[inline(always)]
fn sum_shorts<S: Simd, T: Sample + Into<i32>>(simd: S, chunks: &[[T; 48]]) -> [[[u32; 16]; 3]; 3] {
    let [mut sums, mut wrapped, mut highs] = [[u32x16::splat(simd, 0); 3]; 3];
    for chunk in chunks {
        prefetch_after(bytemuck::cast_slice(chunk));
        for part in 0..3 {
            let mut wide = [0; 16];
            for lane in 0..16 {
                wide[lane] = chunk[16 * part + lane].into() as u32;
            }
            let samples = u32x16::load_array(simd, wide);
            let squares = samples * samples;
            sums[part] += samples;
            wrapped[part] += squares;
            highs[part] += squares >> 16;
        }
    }
    [sums, wrapped, highs].map(|parts| parts.map(|part| part.to_array()))
}

/// For any integers, one at a time.
pub(super) fn add_words<T: Copy + Into<i32>>(samples: &[T], totals: &mut [Sums]) {
    let channels = totals.len();
    for (c, totals) in totals.iter_mut().enumerate() {
        for &sample in samples.iter().skip(c).step_by(channels) {
            let sum = i64::from(sample.into());
            totals.merge(Sums { count: 1, sum, squares: (sum * sum) as u64 as u128 });
        }
    }
}

pub(super) fn add_floats<T: Sample>(samples: &[T], totals: &mut [Moments]) {
    let channels = totals.len();
    let Some(first) = samples.get(..channels) else { return };
    // Distances from the first pixel stay small, however far from zero the samples lie.
    let mut firsts = first.iter().map(|it| it.to_f64()).cycle();
    let pivots = [(); 24].map(|()| firsts.next().filter(|it| it.is_finite()).unwrap_or(0.0));
    let (chunks, tail) = samples.as_chunks::<24>();
    let mut lanes = with_simd!(simd => sum_floats(simd, chunks, &pivots));
    let [sums, squares] = lanes.each_mut().map(|parts| parts.as_flattened_mut());
    for (lane, sample) in tail.iter().enumerate() {
        let distance = sample.to_f64() - pivots[lane];
        sums[lane] += distance;
        squares[lane] += distance * distance;
    }
    for (c, totals) in totals.iter_mut().enumerate() {
        let [sum, squares] =
            [&sums, &squares].map(|lanes| lanes[c..].iter().step_by(channels).sum());
        totals.merge(Moments::around(pivots[c], (samples.len() / channels) as f64, sum, squares));
    }
}

/// Each lane's sum of distances from its pivot, and of their squares.
#[inline(always)]
fn sum_floats<S: Simd, T: Sample>(
    simd: S,
    chunks: &[[T; 24]],
    pivots: &[f64; 24],
) -> [[[f64; 8]; 3]; 2] {
    let [mut sums, mut squares] = [[f64x8::splat(simd, 0.0); 3]; 2];
    for chunk in chunks {
        prefetch_after(bytemuck::cast_slice(chunk));
        for part in 0..3 {
            let mut wide = [0.0; 8];
            for lane in 0..8 {
                wide[lane] = chunk[8 * part + lane].to_f64();
            }
            let distances =
                f64x8::load_array(simd, wide) - f64x8::from_slice(simd, &pivots[8 * part..][..8]);
            sums[part] += distances;
            squares[part] += distances * distances;
        }
    }
    [sums, squares].map(|parts| parts.map(|part| part.to_array()))
}
