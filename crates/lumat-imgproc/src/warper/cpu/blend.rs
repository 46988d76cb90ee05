//! From gathered windows to pixels, with a lane for each pixel.

use bytemuck::cast_slice_mut;
use fearless_simd::prelude::*;
use fearless_simd::{f32x16, i16x32, i32x16, u8x64, u32x16};
use lumat_core::{PixelFormat, SampleType, cpu, with_simd};

use super::gather::{Plane, UNIT};
use super::spots::{INTEGER_FLOAT, Spots};
use crate::resample::WEIGHT_BITS;
use crate::warper::places::{LANES, PIECE};

/// How far past a piece's end its output must reach.
pub(super) const SPARE_PIXELS: usize = 2 * LANES;
const ONE: i32 = 1 << WEIGHT_BITS;
/// Adding this rounds to a whole number of 1 / `ONE`, which the low bits then hold.
const WEIGHT_FLOAT: f32 = INTEGER_FLOAT / ONE as f32;

/// A vector's worth of a plane, in two halves.
#[inline(always)]
fn units<S: Simd>(simd: S, plane: &Plane, vector: usize) -> [u8x64<S>; 2] {
    let bytes: &[u8] = bytemuck::cast_slice(&plane.as_chunks::<LANES>().0[vector]);
    [u8x64::from_slice(simd, &bytes[..64]), u8x64::from_slice(simd, &bytes[64..])]
}

/// The low and the high word of each unit.
#[inline(always)]
fn words<S: Simd>([first, second]: [u8x64<S>; 2]) -> (u32x16<S>, u32x16<S>) {
    first.bitcast::<u32x16<S>>().deinterleave(second.bitcast::<u32x16<S>>())
}

#[inline(always)]
fn fraction<S: Simd>(simd: S, spots: &Spots, axis: usize, vector: usize) -> f32x16<S> {
    f32x16::load_array_ref(simd, &spots.fractions[axis].as_chunks().0[vector])
}

/// From samples of `format`: to u8 if they are u8 and the windows linear, and otherwise to f32.
pub(super) fn blend(
    format: PixelFormat,
    taps: usize,
    spots: &Spots,
    planes: &[Plane],
    output: &mut [u8],
) {
    if (taps, format.sample()) != (2, SampleType::U8) {
        return floats(format, taps, spots, planes, output);
    }
    with_simd!(simd => match format.channels() {
        1 => bytes::<_, 1>(simd, spots, planes, output),
        2 => bytes::<_, 2>(simd, spots, planes, output),
        3 => bytes::<_, 3>(simd, spots, planes, output),
        _ => bytes::<_, 4>(simd, spots, planes, output),
    });
}

#[inline(always)]
fn bytes<S: Simd, const C: usize>(simd: S, spots: &Spots, planes: &[Plane], output: &mut [u8]) {
    // Each word gets two channels of the left pixel, then the same of the right.
    let pairing =
        u8x64::from_fn(simd, |byte| (byte & 9 | byte >> 1 & 2) as u8 + (byte / 2 % 2 * C) as u8);
    let packing = u8x64::from_fn(simd, |byte| ((byte % 16 / C * 4 + byte % 16 % C) % 16) as u8);
    for vector in 0..spots.vectors() {
        let right =
            (fraction(simd, spots, 0, vector) + WEIGHT_FLOAT).bitcast::<i32x16<S>>() & 0xffff;
        let down =
            (fraction(simd, spots, 1, vector) + WEIGHT_FLOAT).bitcast::<i32x16<S>>() & 0xffff;
        let both = dot(right, down) >> WEIGHT_BITS;
        let below = (down - both) | (both << 16);
        let above = (right << 16) - right + ONE - below;
        let mut sums = [i32x16::splat(simd, ONE / 2); C];
        for (plane, weights) in [(&planes[0], above), (&planes[1], below)] {
            let [first, second] = units(simd, plane, vector);
            let (low, high) = words([
                first.swizzle_dyn_within_blocks(pairing),
                second.swizzle_dyn_within_blocks(pairing),
            ]);
            for (channel, sum) in sums.iter_mut().enumerate() {
                let pairs = if channel < 2 { low } else { high } >> (channel as u32 % 2 * 8);
                *sum += dot((pairs & 0x00ff_00ff).bitcast(), weights);
            }
        }
        let mut pixels = i32x16::splat(simd, 0);
        for (channel, &sum) in sums.iter().enumerate() {
            pixels |= (sum >> WEIGHT_BITS) << (8 * channel as u32);
        }
        let (low, high) = pixels.bitcast::<u8x64<S>>().swizzle_dyn_within_blocks(packing).split();
        let ((first, second), (third, fourth)) = (low.split(), high.split());
        let output = &mut output[vector * LANES * C..][..12 * C + 16];
        for (index, four_pixels) in [first, second, third, fourth].into_iter().enumerate() {
            four_pixels.store_slice(&mut output[4 * C * index..][..16]);
        }
    }
}

/// The products of the low halves plus those of the high.
#[inline(always)]
fn dot<S: Simd>(first: i32x16<S>, second: i32x16<S>) -> i32x16<S> {
    first.bitcast::<i16x32<S>>().pairwise_dot_product(second.bitcast::<i16x32<S>>())
}

fn floats(format: PixelFormat, taps: usize, spots: &Spots, planes: &[Plane], output: &mut [u8]) {
    let (mut results, channels) = ([[0.0; PIECE]; 4], format.channels());
    let (results, output) = (&mut results[..channels], cast_slice_mut(output));
    let packing = Packing { sample: format.sample(), bytes: format.sample().bytes(), channels };
    with_simd!(simd => match (taps, format.sample()) {
        (2, SampleType::F32) => linear::<_, true>(simd, packing, spots, planes, results),
        (2, _) => linear::<_, false>(simd, packing, spots, planes, results),
        (_, SampleType::F32) => cubic::<_, true>(simd, packing, spots, planes, results),
        _ => cubic::<_, false>(simd, packing, spots, planes, results),
    });
    cpu::vectorized(
        #[inline(always)]
        || match channels {
            1 => interleave::<1>(results, spots.count, output),
            2 => interleave::<2>(results, spots.count, output),
            3 => interleave::<3>(results, spots.count, output),
            _ => interleave::<4>(results, spots.count, output),
        },
    );
}

#[inline(always)]
fn interleave<const C: usize>(channels: &[[f32; PIECE]], count: usize, output: &mut [f32]) {
    let channels = &channels[..C];
    for (index, pixel) in output.as_chunks_mut::<C>().0[..count.min(PIECE)].iter_mut().enumerate() {
        *pixel = std::array::from_fn(|channel| channels[channel][index]);
    }
}

/// How samples lie in the row of a window.
#[derive(Clone, Copy)]
struct Packing {
    sample: SampleType,
    bytes: usize,
    channels: usize,
}

impl Packing {
    #[inline(always)]
    fn tap(self, tap: usize, channel: usize) -> Tap {
        let start = (tap * self.channels + channel) * self.bytes;
        let sign = if self.sample == SampleType::I16 { 0x8000 } else { 0 };
        let mask = !0 >> (32 - 8 * self.bytes);
        Tap { unit: start / UNIT, byte: (start % UNIT) as u8, mask, sign }
    }
}

/// Where one sample of each window's row lies among the planes of that row.
#[derive(Clone, Copy)]
struct Tap {
    unit: usize,
    byte: u8,
    mask: u32,
    /// The sign bit, if there is one. Flipping it makes the sample unsigned.
    sign: u32,
}

impl Tap {
    #[inline(always)]
    fn read<S: Simd, const IS_FLOAT: bool>(
        self,
        simd: S,
        row: &[Plane],
        vector: usize,
    ) -> f32x16<S> {
        let (low, high) = words(units(simd, &row[self.unit], vector));
        let word = if self.byte < 4 { low } else { high };
        if IS_FLOAT {
            return word.bitcast();
        }
        let bits = (word >> u32::from(self.byte % 4 * 8)) & self.mask;
        let zero = INTEGER_FLOAT.to_bits() | self.sign;
        (bits ^ zero).bitcast::<f32x16<S>>() - f32::from_bits(zero)
    }
}

#[inline(always)]
fn linear<S: Simd, const IS_FLOAT: bool>(
    simd: S,
    packing: Packing,
    spots: &Spots,
    planes: &[Plane],
    results: &mut [[f32; PIECE]],
) {
    let (upper, lower) = planes.split_at(planes.len() / 2);
    for (channel, results) in results.iter_mut().enumerate() {
        let (first, second) = (packing.tap(0, channel), packing.tap(1, channel));
        for vector in 0..spots.vectors() {
            let mut rows = [fraction(simd, spots, 0, vector); 2];
            for (value, row) in rows.iter_mut().zip([upper, lower]) {
                let left = first.read::<S, IS_FLOAT>(simd, row, vector);
                *value = left + *value * (second.read::<S, IS_FLOAT>(simd, row, vector) - left);
            }
            let result = rows[0] + fraction(simd, spots, 1, vector) * (rows[1] - rows[0]);
            result.store_array(&mut results.as_chunks_mut().0[vector]);
        }
    }
}

/// Keys' cubic with a = -0.75.
#[inline(always)]
fn cubic_weights<S: Simd>(past: f32x16<S>) -> [f32x16<S>; 4] {
    let before = 1.0 - past;
    let outer = past * -0.75 * before;
    let (first, last) = (outer * before, outer * past);
    let second = (past * 1.25 - 2.25) * (past * past) + 1.0;
    [first, second, 1.0 - first - second - last, last]
}

#[inline(always)]
fn cubic<S: Simd, const IS_FLOAT: bool>(
    simd: S,
    packing: Packing,
    spots: &Spots,
    planes: &[Plane],
    results: &mut [[f32; PIECE]],
) {
    let row_units = planes.len() / 4;
    for vector in 0..spots.vectors() {
        let mut across = cubic_weights(fraction(simd, spots, 0, vector));
        if packing.sample == SampleType::U8 {
            for weight in &mut across {
                *weight = *weight + WEIGHT_FLOAT - WEIGHT_FLOAT;
            }
        }
        let down = cubic_weights(fraction(simd, spots, 1, vector));
        for (channel, results) in results.iter_mut().enumerate() {
            // Adding to -0 changes nothing, not even a zero's sign.
            let mut sums = [f32x16::splat(simd, -0.0); 4];
            for (tap, &weight) in across.iter().enumerate() {
                let tap = packing.tap(tap, channel);
                for (row, sum) in sums.iter_mut().enumerate() {
                    *sum +=
                        weight * tap.read::<S, IS_FLOAT>(simd, &planes[row * row_units..], vector);
                }
            }
            let result =
                down[0] * sums[0] + down[1] * sums[1] + down[2] * sums[2] + down[3] * sums[3];
            result.store_array(&mut results.as_chunks_mut().0[vector]);
        }
    }
}
