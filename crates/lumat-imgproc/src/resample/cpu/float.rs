//! The two passes in f32.

use bytemuck::{cast_slice, cast_slice_mut};
use fearless_simd::prelude::*;
use fearless_simd::{f32x4, f32x16};
use lumat_core::with_simd;

use crate::resample::axis::Axis;

/// Pixels summed side by side, since each sum waits for its last addition.
const TOGETHER: usize = 4;

pub(super) fn across(
    axis: &Axis,
    channels: usize,
    rounding: Option<[i32; 2]>,
    row: &[u8],
    output: &mut [u8],
) {
    let (row, output): (&[f32], &mut [f32]) = (cast_slice(row), cast_slice_mut(output));
    with_simd!(simd => {
        let done = across_in_vectors(simd, axis, channels, row, output);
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
            for value in output.iter_mut() {
                *value = value.max(low as f32).min(high as f32) + INTEGER_FLOAT - INTEGER_FLOAT;
            }
        }
    });
}

/// A vector holds one pixel and what follows it. Gives how many pixels were done before one would
/// have left the row.
#[inline(always)]
fn across_in_vectors<S: Simd>(
    simd: S,
    axis: &Axis,
    channels: usize,
    row: &[f32],
    output: &mut [f32],
) -> usize {
    let (reach, mut done) = ((axis.taps - 1) * channels + 4, 0);
    while done + TOGETHER <= axis.mapping.count {
        let windows: [_; TOGETHER] = std::array::from_fn(|index| axis.float_window(done + index));
        if windows[TOGETHER - 1].0 * channels + reach > row.len() {
            break;
        }
        let windows = windows.map(|(start, weights)| (&row[start * channels..][..reach], weights));
        let mut sums = [f32x4::splat(simd, 0.0); TOGETHER];
        for tap in 0..axis.taps {
            for (sum, (samples, weights)) in sums.iter_mut().zip(windows) {
                *sum += f32x4::from_slice(simd, &samples[tap * channels..][..4]) * weights[tap];
            }
        }
        for sum in sums {
            sum.store_slice(&mut output[done * channels..][..4]);
            done += 1;
        }
    }
    done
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
