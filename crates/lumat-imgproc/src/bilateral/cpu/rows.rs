//! The loops along a row. Every step is one of IEEE's, in the order that `bilateral.cu` has too.

use std::array::from_fn;

use bytemuck::{Pod, cast_slice, cast_slice_mut};
use fearless_simd::prelude::*;
use lumat_core::{PixelFormat, SampleType, with_simd};

/// The most pixels that a loop takes at a time, and so may run past a row's end.
pub(super) const STEP: usize = 64;
/// In a float of this size the low bits are the integer part.
const INTEGER_FLOAT: f32 = (3 << 22) as f32;
const LEAST_EXPONENT: f32 = -24.0;
/// The terms of 2^x from -0.5 to 0.5, highest first and without the 1: within 1e-4, and 1e-7.
const ROUGH_POWER: [f32; 3] = [0.05500893, 0.24221098, 0.6932829];
#[allow(clippy::approx_constant, reason = "a fitted term, which is only near ln 2")]
const PRECISE_POWER: [f32; 5] = [0.0013264727, 0.009671513, 0.055507336, 0.24022242, 0.693147];

/// The pixels that are being filtered. Their samples, their taps' and their sums have a plane for
/// each channel; the sums have one more, of total weights.
#[derive(Clone, Copy)]
pub(super) struct Row<'a> {
    pub(super) centre: &'a [f32],
    /// The floats from one plane to the next.
    pub(super) stride: usize,
    pub(super) width: usize,
    pub(super) color_scale: f32,
}

/// One place of the window, for a whole row.
pub(super) struct Tap<'a> {
    pub(super) samples: &'a [f32],
    /// Where its weights start.
    pub(super) weights: usize,
}

/// The loops for one format.
pub(super) struct Functions {
    pub(super) split: fn(&[u8], usize, &mut [f32]),
    pub(super) weigh: fn(&Row, &[f32], f32, &mut [f32]),
    pub(super) add: fn(&Row, &[Tap], &[f32], &mut [f32]),
    pub(super) finish: fn(&Row, &[f32], &mut [u8]),
}

impl Functions {
    pub(super) fn of(format: PixelFormat) -> Self {
        match (format.sample(), format.channels()) {
            (SampleType::U8, 1) => Self::new::<u8, 1, 4>(),
            (SampleType::U8, 2) => Self::new::<u8, 2, 4>(),
            (SampleType::U8, 3) => Self::new::<u8, 3, 3>(),
            (SampleType::U8, _) => Self::new::<u8, 4, 2>(),
            (_, 1) => Self::new::<f32, 1, 4>(),
            (_, 2) => Self::new::<f32, 2, 2>(),
            (_, 3) => Self::new::<f32, 3, 2>(),
            _ => Self::new::<f32, 4, 1>(),
        }
    }

    /// The sums of `VECTORS` at a time fit into 16 registers.
    fn new<T: Native, const CHANNELS: usize, const VECTORS: usize>() -> Self {
        Self {
            split: |row, stride, planes| {
                with_simd!(_ => split::<T, CHANNELS>(cast_slice(row), stride, planes));
            },
            weigh: |row, samples, nearness, weights| {
                with_simd!(simd => weigh::<_, T, CHANNELS>(simd, row, samples, nearness, weights));
            },
            add: |row, taps, weights, sums| {
                with_simd!(simd => add::<_, T, CHANNELS, VECTORS>(simd, row, taps, weights, sums));
            },
            finish: |row, sums, output| {
                with_simd!(_ => finish::<T, CHANNELS>(row, sums, cast_slice_mut(output)));
            },
        }
    }
}

/// Bytes are summed as they are, and floats as differences from the centre, to keep their low bits.
trait Native: Pod + Into<f32> {
    const IS_BYTE: bool;
    fn of_mean(mean: f32, centre: f32) -> Self;
}

impl Native for u8 {
    const IS_BYTE: bool = true;

    #[inline(always)]
    fn of_mean(mean: f32, _: f32) -> Self {
        (mean + INTEGER_FLOAT).to_bits() as u8
    }
}

impl Native for f32 {
    const IS_BYTE: bool = false;

    #[inline(always)]
    fn of_mean(mean: f32, centre: f32) -> Self {
        if centre.is_finite() { centre + mean } else { centre }
    }
}

/// 2 to the power of minus `distance` squared, or 0 where that is negligible or not a number.
#[inline(always)]
fn bell<S: Simd>(simd: S, distance: S::f32s, terms: &[f32]) -> S::f32s {
    let negated = -distance;
    let whole = distance.mul_add_precise(negated, INTEGER_FLOAT);
    let rest = distance.mul_add_precise(negated, S::f32s::splat(simd, INTEGER_FLOAT) - whole);
    let mut power = S::f32s::splat(simd, terms[0]);
    for &term in &terms[1..] {
        power = power.mul_add_precise(rest, term);
    }
    let bits = power.mul_add_precise(rest, 1.0).to_bits() + (whole.to_bits() << 23);
    let counts = whole.simd_ge(INTEGER_FLOAT + LEAST_EXPONENT).to_vector();
    S::f32s::from_bits(bits & counts.cast_unsigned())
}

/// The weight by a scaled distance along one axis.
pub(super) fn nearness(distance: f32) -> f32 {
    #[inline(always)]
    fn first<S: Simd>(simd: S, distance: f32) -> f32 {
        bell(simd, S::f32s::splat(simd, distance), &PRECISE_POWER)[0]
    }
    with_simd!(simd => first(simd, distance))
}

#[inline(always)]
fn planes<const CHANNELS: usize>(all: &[f32], stride: usize, length: usize) -> [&[f32]; CHANNELS] {
    let mut planes = [&all[..length]; CHANNELS];
    for (c, plane) in planes.iter_mut().enumerate() {
        *plane = &all[c * stride..][..length];
    }
    planes
}

#[inline(always)]
fn load<S: Simd>(simd: S, plane: &[f32], x: usize) -> S::f32s {
    S::f32s::from_slice(simd, &plane[x..x + S::f32s::LEN])
}

#[inline(always)]
fn split<T: Native, const CHANNELS: usize>(row: &[T], stride: usize, planes: &mut [f32]) {
    let (pixels, mut planes) = (row.as_chunks::<CHANNELS>().0, planes.chunks_mut(stride));
    let mut planes: [_; CHANNELS] =
        from_fn(|_| &mut planes.next().unwrap_or_default()[..pixels.len()]);
    for (x, pixel) in pixels.iter().enumerate() {
        for (plane, &sample) in planes.iter_mut().zip(pixel) {
            plane[x] = sample.into();
        }
    }
}

#[inline(always)]
fn weigh<S: Simd, T: Native, const CHANNELS: usize>(
    simd: S,
    row: &Row,
    samples: &[f32],
    nearness: f32,
    weights: &mut [f32],
) {
    let terms = if T::IS_BYTE { &ROUGH_POWER[..] } else { &PRECISE_POWER };
    let (lanes, scale) = (S::f32s::LEN, row.color_scale);
    let length = row.width.next_multiple_of(2 * lanes);
    let centre = planes::<CHANNELS>(row.centre, row.stride, length);
    let samples = planes::<CHANNELS>(samples, row.stride, length);
    // Two vectors at a time overlap their long chains of steps.
    for (index, weights) in weights[..length].chunks_exact_mut(2 * lanes).enumerate() {
        let mut distances = [S::f32s::splat(simd, 0.0); 2];
        for c in 0..CHANNELS {
            let [own, other] = [
                &centre[c][2 * lanes * index..][..2 * lanes],
                &samples[c][2 * lanes * index..][..2 * lanes],
            ];
            for (half, distance) in distances.iter_mut().enumerate() {
                let gap = load(simd, other, half * lanes) - load(simd, own, half * lanes);
                *distance = match c {
                    _ if CHANNELS == 1 => gap,
                    0 => gap.abs(),
                    _ => *distance + gap.abs(),
                };
            }
        }
        let [first, second] =
            [bell(simd, distances[0] * scale, terms), bell(simd, distances[1] * scale, terms)];
        (first * nearness).store_slice(&mut weights[..lanes]);
        (second * nearness).store_slice(&mut weights[lanes..]);
    }
}

#[inline(always)]
fn add<S: Simd, T: Native, const CHANNELS: usize, const VECTORS: usize>(
    simd: S,
    row: &Row,
    taps: &[Tap],
    weights: &[f32],
    stored: &mut [f32],
) {
    let (lanes, stride, zero) = (S::f32s::LEN, row.stride, S::f32s::splat(simd, 0.0));
    let (step, span) = (VECTORS * lanes, (CHANNELS - 1) * stride + VECTORS * lanes);
    for x in (0..row.width).step_by(step) {
        let (mut sums, mut totals) = ([[zero; CHANNELS]; VECTORS], [zero; VECTORS]);
        let centre = planes::<CHANNELS>(&row.centre[x..], stride, step);
        for (vector, (sums, total)) in sums.iter_mut().zip(&mut totals).enumerate() {
            for (plane, sum) in sums.iter_mut().chain([total]).enumerate() {
                *sum = load(simd, stored, plane * stride + x + vector * lanes);
            }
        }
        for tap in taps {
            // With one length for all taps, the checks of each plane's bounds leave this loop.
            let samples = planes::<CHANNELS>(&tap.samples[x..x + span], stride, step);
            let weights = &weights[x..][tap.weights..][..step];
            for (vector, (sums, total)) in sums.iter_mut().zip(&mut totals).enumerate() {
                let weight = load(simd, weights, vector * lanes);
                *total += weight;
                for (c, sum) in sums.iter_mut().enumerate() {
                    let mut term = load(simd, samples[c], vector * lanes);
                    if !T::IS_BYTE {
                        term -= load(simd, centre[c], vector * lanes);
                        term = weight.simd_eq(0.0).select(zero, term);
                    }
                    *sum = weight.mul_add_precise(term, *sum);
                }
            }
        }
        for (vector, (sums, total)) in sums.iter().zip(&totals).enumerate() {
            for (plane, sum) in sums.iter().chain([total]).enumerate() {
                sum.store_slice(&mut stored[plane * stride + x + vector * lanes..][..lanes]);
            }
        }
    }
}

#[inline(always)]
fn finish<T: Native, const CHANNELS: usize>(row: &Row, sums: &[f32], output: &mut [T]) {
    let pixels = output.as_chunks_mut::<CHANNELS>().0;
    let totals = &sums[CHANNELS * row.stride..][..pixels.len()];
    let [sums, centre] = [
        planes::<CHANNELS>(sums, row.stride, pixels.len()),
        planes(row.centre, row.stride, pixels.len()),
    ];
    for (x, pixel) in pixels.iter_mut().enumerate() {
        let share = 1.0 / totals[x];
        for (c, sample) in pixel.iter_mut().enumerate() {
            *sample = T::of_mean(sums[c][x] * share, centre[c][x]);
        }
    }
}
