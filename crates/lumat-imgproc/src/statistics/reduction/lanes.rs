//! Folding interleaved samples to one value for each channel, with SIMD.

use bytemuck::cast_slice;
use lumat_core::Sample;
use lumat_core::cpu::prefetch_after;

use super::cpu::vectorized_for;

/// Every channel count divides this, so each lane keeps to one channel.
const PERIOD: usize = 12;

/// Folds each channel's samples from `empty`, in a fixed order. `LANES` run side by side: twelve
/// times a power of two.
#[inline(always)]
pub(in crate::statistics) fn fold_channels<const LANES: usize, T: Sample, A: Copy>(
    samples: &[T],
    channels: usize,
    empty: A,
    term: impl Fn(T) -> A,
    merge: impl Fn(A, A) -> A,
) -> [A; 4] {
    let (chunks, tail) = samples.as_chunks::<LANES>();
    let mut lanes = vectorized_for::<T, _>(
        #[inline(always)]
        || {
            let mut lanes = [empty; LANES];
            for chunk in chunks {
                prefetch_after(cast_slice(chunk));
                for lane in 0..LANES {
                    lanes[lane] = merge(lanes[lane], term(chunk[lane]));
                }
            }
            lanes
        },
    );
    lanes.iter_mut().zip(tail).for_each(|(lane, &sample)| *lane = merge(*lane, term(sample)));
    let mut live = LANES;
    while live > PERIOD {
        live /= 2;
        let (low, high) = lanes.split_at_mut(live);
        low.iter_mut().zip(high).for_each(|(low, high)| *low = merge(*low, *high));
    }
    let mut folded = [empty; 4];
    for pixel in lanes[..PERIOD].chunks_exact(channels) {
        folded.iter_mut().zip(pixel).for_each(|(all, &lane)| *all = merge(*all, lane));
    }
    folded
}

/// The lower of two samples, or the first if the second is NaN.
#[inline(always)]
pub(in crate::statistics) fn lower<T: Sample>(best: T, sample: T) -> T {
    if sample < best { sample } else { best }
}

/// The higher of two samples, or the first if the second is NaN.
#[inline(always)]
pub(in crate::statistics) fn higher<T: Sample>(best: T, sample: T) -> T {
    if sample > best { sample } else { best }
}

/// Each channel's smallest sample, or the top of the type's range if it has none but NaN.
pub(in crate::statistics) fn minima<T: Sample>(pixels: &[u8], channels: usize) -> [f64; 4] {
    let top = T::from_f64(f64::INFINITY);
    fold_channels::<96, T, T>(cast_slice(pixels), channels, top, |it| it, lower).map(T::to_f64)
}

/// Like [`minima`], for the largest.
pub(in crate::statistics) fn maxima<T: Sample>(pixels: &[u8], channels: usize) -> [f64; 4] {
    let bottom = T::from_f64(f64::NEG_INFINITY);
    fold_channels::<96, T, T>(cast_slice(pixels), channels, bottom, |it| it, higher).map(T::to_f64)
}
