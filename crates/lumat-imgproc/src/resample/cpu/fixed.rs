//! The two passes for u8, in 16-bit multiplications that take two taps each.

use bytemuck::{cast_slice, cast_slice_mut};
use fearless_simd::prelude::*;
use fearless_simd::{i16x16, i32x8, u8x16, u8x32, u32x8};
use lumat_core::cpu::prefetch_after;
use lumat_core::with_simd;

use crate::resample::axis::Axis;
use crate::resample::{BETWEEN_BITS, WEIGHT_BITS};

const DROPPED_ACROSS: u32 = WEIGHT_BITS - BETWEEN_BITS;
const DROPPED_DOWN: u32 = WEIGHT_BITS + BETWEEN_BITS;

/// Up to four output samples form a group, whose taps come from one load for each pair of them.
const LOAD_BYTES: usize = 16;
const GROUP: usize = 4;
/// Groups in one step, which fills a vector of results.
const STEP: usize = 4;

/// How the pass across gathers the samples of an axis, for one channel count.
pub(in crate::resample) struct Shuffles {
    /// The samples of a group: four, or one pixel where four would lie too far apart.
    samples: usize,
    /// The bytes of a row, which no step reads past.
    row_bytes: usize,
    /// For each step, where the loads of its groups start.
    offsets: Vec<[u32; STEP]>,
    /// For each step, the places of each sample's two taps, spread to 16 bits.
    places: Vec<[u8; STEP * LOAD_BYTES]>,
    /// For each step and each pair of taps, the two weights of each sample.
    weights: Vec<[i32; STEP * GROUP]>,
}

impl Shuffles {
    pub(in crate::resample) fn new(axis: &Axis, channels: usize) -> Self {
        let (total, pairs) = (axis.mapping.count * channels, axis.taps / 2);
        let place = |sample: usize| {
            let sample = sample.min(total - 1);
            axis.fixed_window(sample / channels).0 * channels + sample % channels
        };
        let lowest = |first: usize, samples| (first..first + samples).map(place).min().unwrap_or(0);
        let fits = |first| {
            (first..first + GROUP)
                .all(|it| place(it) + channels < lowest(first, GROUP) + LOAD_BYTES)
        };
        let samples = if (0..total).step_by(GROUP).all(fits) { GROUP } else { channels };

        let row_bytes = (axis.mapping.first + axis.mapping.length) * channels;
        let reach = 2 * (pairs - 1) * channels + LOAD_BYTES;
        let mut shuffles = Self {
            samples,
            row_bytes,
            offsets: Vec::new(),
            places: Vec::new(),
            weights: Vec::new(),
        };
        for first in (0..total).step_by(STEP * samples) {
            let offsets: [_; STEP] =
                std::array::from_fn(|group| lowest(first + group * samples, samples));
            if offsets.iter().any(|offset| offset + reach > row_bytes) {
                break;
            }
            let sample =
                |lane: usize| first + lane / GROUP * samples + (lane % GROUP).min(samples - 1);
            shuffles.offsets.push(offsets.map(|offset| offset as u32));
            shuffles.places.push(std::array::from_fn(|byte| {
                (place(sample(byte / 4)) - offsets[byte / LOAD_BYTES] + byte / 2 % 2 * channels)
                    as u8
            }));
            let weights = |lane| axis.fixed_window(sample(lane).min(total - 1) / channels).1;
            shuffles
                .weights
                .extend((0..pairs).map(|pair| std::array::from_fn(|lane| weights(lane)[pair])));
        }
        shuffles
    }
}

pub(super) fn across(axis: &Axis, channels: usize, clips: bool, row: &[u8], output: &mut [u8]) {
    let (shuffles, output) = (axis.shuffles(channels), cast_slice_mut::<u8, i16>(output));
    with_simd!(simd => match axis.taps / 2 {
        1 => across_in_steps::<_, 1>(simd, shuffles, channels, row, output),
        2 => across_in_steps::<_, 2>(simd, shuffles, channels, row, output),
        3 => across_in_steps::<_, 3>(simd, shuffles, channels, row, output),
        _ => across_in_steps::<_, 4>(simd, shuffles, channels, row, output),
    });
    let last = axis.mapping.first + axis.mapping.length - 1;
    for x in shuffles.offsets.len() * STEP * shuffles.samples / channels..axis.mapping.count {
        let (start, weights) = axis.fixed_window(x);
        let mut sums = [1 << (DROPPED_ACROSS - 1); 4];
        for (index, &weight) in cast_slice::<i32, i16>(weights).iter().enumerate() {
            let pixel = &row[(start + index).min(last) * channels..][..channels];
            sums.iter_mut()
                .zip(pixel)
                .for_each(|(sum, &tap)| *sum += i32::from(weight) * i32::from(tap));
        }
        let pixel = &mut output[x * channels..][..channels];
        pixel
            .iter_mut()
            .zip(sums)
            .for_each(|(sample, sum)| *sample = (sum >> DROPPED_ACROSS) as i16);
    }
    if clips {
        with_simd!(_ => output.iter_mut().for_each(|value| *value = (*value).clamp(0, 255 << BETWEEN_BITS)));
    }
}

#[inline(always)]
fn across_in_steps<S: Simd, const PAIRS: usize>(
    simd: S,
    shuffles: &Shuffles,
    channels: usize,
    row: &[u8],
    output: &mut [i16],
) {
    let Shuffles { samples, row_bytes, offsets, places, weights } = shuffles;
    let (stride, row) = (2 * channels, &row[..*row_bytes]);
    let steps = offsets.iter().zip(places).zip(weights.as_chunks::<PAIRS>().0);
    for (step, ((offsets, places), weights)) in steps.enumerate() {
        prefetch_after(&row[offsets[0] as usize..][..1]);
        let mut sums = [i32x8::splat(simd, 1 << (DROPPED_ACROSS - 1)); 2];
        for (half, sum) in sums.iter_mut().enumerate() {
            let places = u8x32::from_slice(simd, &places[32 * half..][..32]);
            for (pair, weights) in weights.iter().enumerate() {
                let (first, second) = (offsets[2 * half] as usize, offsets[2 * half + 1] as usize);
                // SAFETY: `Shuffles::new` keeps only steps whose loads end within `row_bytes`.
                let (first, second) = unsafe {
                    let bytes = row.as_ptr().add(pair * stride);
                    (&*bytes.add(first).cast::<[u8; LOAD_BYTES]>(), &*bytes.add(second).cast())
                };
                let bytes =
                    u8x16::load_array_ref(simd, first).combine(u8x16::load_array_ref(simd, second));
                let taps = bytes.swizzle_dyn_within_blocks(places).bitcast::<i16x16<S>>() & 0xff;
                let weights = i32x8::from_slice(simd, &weights[8 * half..][..8]);
                *sum += taps.pairwise_dot_product(weights.bitcast::<i16x16<S>>());
            }
        }
        let results = (sums[0] >> DROPPED_ACROSS).saturating_narrow(sums[1] >> DROPPED_ACROSS);
        let target = &mut output[step * STEP * samples..][..STEP * GROUP];
        if *samples == GROUP {
            results.store_slice(target);
        } else {
            for (index, group) in results.to_array().as_chunks::<GROUP>().0.iter().enumerate() {
                target[index * samples.min(&GROUP)..][..GROUP].copy_from_slice(group);
            }
        }
    }
}

pub(super) fn down(rows: &[&[u8]], weights: &[i32], output: &mut [u8]) {
    with_simd!(simd => match weights.len() {
        1 => down_in_blocks::<_, 1>(simd, rows, weights, output),
        2 => down_in_blocks::<_, 2>(simd, rows, weights, output),
        3 => down_in_blocks::<_, 3>(simd, rows, weights, output),
        _ => down_in_blocks::<_, 4>(simd, rows, weights, output),
    });
}

#[inline(always)]
fn down_in_blocks<S: Simd, const PAIRS: usize>(
    simd: S,
    rows: &[&[u8]],
    weights: &[i32],
    output: &mut [u8],
) {
    let blocks = output.len().div_ceil(32);
    let words = |row: usize| &cast_slice::<u8, u32>(rows[row]).as_chunks::<16>().0[..blocks];
    let pairs: [_; PAIRS] =
        std::array::from_fn(|pair| (words(2 * pair), words(2 * pair + 1), weights[pair]));
    for (index, block) in output.chunks_mut(32).enumerate() {
        let mut halves = [i16x16::splat(simd, 0); 2];
        for (half, result) in halves.iter_mut().enumerate() {
            // Even and odd samples are summed apart, which pairs two rows without a shuffle.
            let mut even = i32x8::splat(simd, 1 << (DROPPED_DOWN - 1));
            let mut odd = even;
            for (upper, lower, weights) in pairs {
                let upper = u32x8::from_slice(simd, &upper[index][8 * half..][..8]);
                let lower = u32x8::from_slice(simd, &lower[index][8 * half..][..8]);
                let weights: i16x16<S> = i32x8::splat(simd, weights).bitcast();
                let evens: i16x16<S> = ((upper & 0xffff) | (lower << 16)).bitcast();
                let odds: i16x16<S> = ((upper >> 16) | (lower & 0xffff_0000)).bitcast();
                even += evens.pairwise_dot_product(weights);
                odd += odds.pairwise_dot_product(weights);
            }
            let joined =
                ((even >> DROPPED_DOWN) & 0xffff) | ((odd >> (DROPPED_DOWN - 16)) & !0xffff);
            *result = joined.bitcast::<i16x16<S>>().max(0).min(255);
        }
        let bytes = halves[0].cast_unsigned().relaxed_narrow(halves[1].cast_unsigned());
        match <&mut [u8; 32]>::try_from(&mut *block) {
            Ok(whole) => bytes.store_array(whole),
            Err(_) => block.copy_from_slice(&bytes.to_array()[..block.len()]),
        }
    }
}
