//! The two passes in f32.

use bytemuck::{cast_slice, cast_slice_mut};
use fearless_simd::f32x16;
use fearless_simd::prelude::*;
use lumat_core::with_simd;

use crate::resample::axis::Axis;

pub(super) fn across(
    axis: &Axis,
    channels: usize,
    rounding: Option<[i32; 2]>,
    row: &[u8],
    output: &mut [u8],
) {
    let (row, output): (&[f32], &mut [f32]) = (cast_slice(row), cast_slice_mut(output));
    let done = match (channels, axis.taps) {
        (1, 2) => in_lanes::<1>(axis, 2, 1, row, output),
        (1, 4) => in_lanes::<1>(axis, 4, 1, row, output),
        (1, taps) => in_lanes::<1>(axis, taps, 1, row, output),
        (_, 2) => in_lanes::<4>(axis, 2, channels, row, output),
        (_, 4) => in_lanes::<4>(axis, 4, channels, row, output),
        (_, taps) => in_lanes::<4>(axis, taps, channels, row, output),
    };
    let last = axis.mapping.first + axis.mapping.length - 1;
    for x in done..axis.mapping.count {
        let (start, weights) = axis.float_window(x);
        for channel in 0..channels {
            let tap = |index: usize| row[(start + index).min(last) * channels + channel];
            let products = weights.iter().enumerate().map(|(index, weight)| weight * tap(index));
            output[x * channels + channel] = products.fold(0.0, |sum, product| sum + product);
        }
    }
    if let Some([low, high]) = rounding {
        const INTEGER_FLOAT: f32 = (3 << 22) as f32;
        with_simd!(_ => for value in output.iter_mut() {
            *value = value.max(low as f32).min(high as f32) + INTEGER_FLOAT - INTEGER_FLOAT;
        });
    }
}

/// Sums LANES samples at a time: a pixel, and what follows it. Every CPU has vectors this wide.
/// Gives how many pixels were done before one would have left the row.
#[inline(always)]
fn in_lanes<const LANES: usize>(
    axis: &Axis,
    taps: usize,
    channels: usize,
    row: &[f32],
    output: &mut [f32],
) -> usize {
    let reach = (taps - 1) * channels + LANES;
    for (x, record) in axis.float.chunks_exact(1 + taps).enumerate() {
        let start = record[0] as usize * channels;
        let Some(window) = row.get(start..start + reach) else { return x };
        let mut sums = [0.0; LANES];
        for (tap, &weight) in cast_slice::<i32, f32>(&record[1..]).iter().enumerate() {
            // SAFETY: there are `taps` weights, and the window reaches LANES past the last tap.
            let samples = unsafe { *window.as_ptr().add(tap * channels).cast::<[f32; LANES]>() };
            for lane in 0..LANES {
                sums[lane] += weight * samples[lane];
            }
        }
        output[x * channels..][..LANES].copy_from_slice(&sums);
    }
    axis.mapping.count
}

pub(super) fn down(rows: &[&[u8]], weights: &[f32], output: &mut [u8]) {
    let output: &mut [f32] = cast_slice_mut(output);
    with_simd!(simd => for (index, block) in output.chunks_mut(32).enumerate() {
        let mut sums = [f32x16::splat(simd, 0.0); 2];
        for (row, &weight) in rows.iter().zip(weights) {
            let samples: &[f32] = cast_slice(&row[index * 128..][..128]);
            sums[0] += f32x16::from_slice(simd, &samples[..16]) * weight;
            sums[1] += f32x16::from_slice(simd, &samples[16..]) * weight;
        }
        let sums = [sums[0].to_array(), sums[1].to_array()];
        match <&mut [f32; 32]>::try_from(&mut *block) {
            Ok(whole) => whole.copy_from_slice(sums.as_flattened()),
            Err(_) => block.copy_from_slice(&sums.as_flattened()[..block.len()]),
        }
    });
}
