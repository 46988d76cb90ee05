//! Bands of rows in parallel, merged in order. u8 has SIMD of its own; the rest widens.

use std::sync::OnceLock;

use fearless_simd::prelude::*;
use fearless_simd::{i16x16, i32x8, u8x32, u16x16};
use lumat_core::cpu::{self, BLOCK, load3, load4, multiply_add_pairs};
use lumat_core::{Image, ImageView, Result, Sample, SampleType, with_sample_type, with_simd};

use super::totals::{Moments, Sums, Totals};

/// Bands do not depend on the number of threads, so neither does the order of a float sum.
const BAND_BYTES: usize = 256 << 10;
/// A 16-bit lane gains at most 2 × 255 from a block, so it holds the sum of this many pixels.
const BYTE_PIECE: usize = 128 * BLOCK;
/// Pixels that are widened at a time, within the first-level cache.
const WIDE_PIECE: usize = 768;
/// Samples summed side by side. Every channel count divides it, so a lane keeps to one channel.
const LANES: usize = 24;

/// Adds some pixels of a row, with their mask, to each channel's totals.
type AddPiece<'a, T, S> = &'a (dyn Fn(&[T], Option<&[u8]>, &mut [S]) + Sync);

pub(super) fn measure(
    image: ImageView<'_>,
    mask: Option<ImageView<'_>>,
    result: &mut Image,
) -> Result<()> {
    let found = match image.sample() {
        SampleType::U8 => totals(image, mask, BYTE_PIECE, &add_bytes),
        sample => with_sample_type!(sample, T => if const { T::TYPE.is_float() } {
            totals::<T, _>(image, mask, WIDE_PIECE, &|samples, mask, totals| {
                add_floats(widen(samples, mask, &mut [0.0; 4 * WIDE_PIECE], Sample::to_f64), totals)
            })
        } else {
            totals::<T, _>(image, mask, WIDE_PIECE, &|samples, mask, totals| {
                // SAFETY: every integer sample is a whole number within i32's range.
                let exact = |sample: T| unsafe { Sample::to_f64(sample).to_int_unchecked() };
                add_integers(widen(samples, mask, &mut [0; 4 * WIDE_PIECE], exact), totals)
            })
        }),
    }?;
    for (index, row) in result.rows_mut::<f64>()?.enumerate() {
        row.iter_mut().zip(found).for_each(|(number, of_channel)| *number = of_channel[index]);
    }
    Ok(())
}

/// Each channel's mean and deviation, from pieces of at most `piece` pixels.
fn totals<T: Sample, S: Totals>(
    image: ImageView<'_>,
    mask: Option<ImageView<'_>>,
    piece: usize,
    add: AddPiece<'_, T, S>,
) -> Result<[[f64; 2]; 4]> {
    let (rows, mask) = (image.rows::<T>()?, mask.map(ImageView::rows::<u8>).transpose()?);
    let (height, channels) = (image.height(), image.channels());
    let band_rows = BAND_BYTES.div_ceil(image.row_bytes());
    let bands = vec![OnceLock::new(); height.div_ceil(band_rows)];
    cpu::for_each_strip(bands.len(), BAND_BYTES, &|strip| {
        for band in strip {
            let mut totals = [S::default(); 4];
            for y in band * band_rows..height.min((band + 1) * band_rows) {
                let mut masks = mask.iter().flat_map(|mask| mask[y].chunks(piece));
                for samples in rows[y].chunks(piece * channels) {
                    add(samples, masks.next(), &mut totals[..channels]);
                }
            }
            bands[band].get_or_init(|| totals);
        }
    });
    let mut whole = [S::default(); 4];
    for band in bands.iter().filter_map(OnceLock::get) {
        whole.iter_mut().zip(band).for_each(|(whole, &band)| whole.merge(band));
    }
    Ok(whole.map(S::finish))
}

fn add_bytes(samples: &[u8], mask: Option<&[u8]>, totals: &mut [Sums]) {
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
                squares[c] +=
                    multiply_add_pairs(simd, even, even) + multiply_add_pairs(simd, odd, odd);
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

/// The pixels under the mask, converted.
#[inline(always)]
fn widen<'a, T: Sample, W>(
    samples: &[T],
    mask: Option<&[u8]>,
    wide: &'a mut [W],
    convert: impl Fn(T) -> W,
) -> &'a [W] {
    let Some(mask) = mask else {
        cpu::vectorized(
            #[inline(always)]
            || wide.iter_mut().zip(samples).for_each(|(wide, &sample)| *wide = convert(sample)),
        );
        return &wide[..samples.len()];
    };
    let (channels, mut length) = (samples.len() / mask.len(), 0);
    for (pixel, &set) in samples.chunks(channels).zip(mask) {
        // A pixel that is left out is written over, which spares a branch that noise would defeat.
        wide[length..].iter_mut().zip(pixel).for_each(|(wide, &sample)| *wide = convert(sample));
        length += channels * usize::from(set != 0);
    }
    &wide[..length]
}

/// Calls `add` with each sample and its lane.
#[inline(always)]
fn by_lane<W: Copy>(samples: &[W], mut add: impl FnMut(usize, W)) {
    let (chunks, tail) = samples.as_chunks::<LANES>();
    for chunk in chunks {
        for (lane, &sample) in chunk.iter().enumerate() {
            add(lane, sample);
        }
    }
    tail.iter().enumerate().for_each(|(lane, &sample)| add(lane, sample));
}

fn add_integers(samples: &[i32], totals: &mut [Sums]) {
    // Squares are summed in two halves, which no piece can overflow.
    let [sums, lows, highs] = cpu::vectorized(
        #[inline(always)]
        || {
            let [mut sums, mut lows, mut highs] = [[0i64; LANES]; 3];
            by_lane(
                samples,
                #[inline(always)]
                |lane, sample| {
                    let square = i64::from(sample) * i64::from(sample);
                    sums[lane] += i64::from(sample);
                    lows[lane] += square & 0xffff_ffff;
                    highs[lane] += (square as u64 >> 32) as i64;
                },
            );
            [sums, lows, highs]
        },
    );
    let channels = totals.len();
    for (c, totals) in totals.iter_mut().enumerate() {
        let [sum, low, high] =
            [&sums, &lows, &highs].map(|lanes| lanes[c..].iter().step_by(channels).sum::<i64>());
        let squares = low as u128 + ((high as u128) << 32);
        totals.merge(Sums { count: (samples.len() / channels) as u64, sum, squares });
    }
}

fn add_floats(samples: &[f64], totals: &mut [Moments]) {
    let channels = totals.len();
    let Some(first) = samples.get(..channels) else { return };
    // Distances from the first pixel stay small, however far from zero the samples lie.
    let mut firsts = first.iter().map(|&it| if it.is_finite() { it } else { 0.0 }).cycle();
    let pivots = [(); LANES].map(|()| firsts.next().unwrap_or(0.0));
    let [sums, squares] = cpu::vectorized(
        #[inline(always)]
        || {
            let [mut sums, mut squares] = [[0.0; LANES]; 2];
            by_lane(
                samples,
                #[inline(always)]
                |lane, sample| {
                    let distance = sample - pivots[lane];
                    sums[lane] += distance;
                    squares[lane] += distance * distance;
                },
            );
            [sums, squares]
        },
    );
    for (c, totals) in totals.iter_mut().enumerate() {
        let [sum, squares] =
            [&sums, &squares].map(|lanes| lanes[c..].iter().step_by(channels).sum());
        totals.merge(Moments::around(pivots[c], (samples.len() / channels) as f64, sum, squares));
    }
}
