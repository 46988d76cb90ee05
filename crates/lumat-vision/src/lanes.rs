//! Rows of floats, sixteen at a time.

use fearless_simd::prelude::*;
use fearless_simd::{Simd, f32x16};

pub(crate) const LANES: usize = 16;

pub(crate) type Floats<S> = f32x16<S>;

#[inline(always)]
pub(crate) fn load<S: Simd>(simd: S, row: &[f32], at: usize) -> Floats<S> {
    Floats::from_slice(simd, &row[at..at + LANES])
}

#[inline(always)]
pub(crate) fn store<S: Simd>(values: Floats<S>, row: &mut [f32], at: usize) {
    values.store_slice(&mut row[at..at + LANES]);
}

/// The columns from `first` on.
#[inline(always)]
pub(crate) fn columns<S: Simd>(simd: S, first: usize) -> Floats<S> {
    const STEPS: [f32; LANES] =
        [0., 1., 2., 3., 4., 5., 6., 7., 8., 9., 10., 11., 12., 13., 14., 15.];
    Floats::load_array(simd, STEPS) + first as f32
}

/// Writes as much of `values` as `target` has room for.
#[inline(always)]
pub(crate) fn store_some<T: Copy, const COUNT: usize>(values: [T; COUNT], target: &mut [T]) {
    match target.first_chunk_mut() {
        Some(whole) => *whole = values,
        None => target.copy_from_slice(&values[..target.len()]),
    }
}

/// The first `COUNT` of `values`, with zeros for any that are lacking.
#[inline(always)]
pub(crate) fn padded<T: bytemuck::Pod, const COUNT: usize>(values: &[T]) -> [T; COUNT] {
    if let Some(whole) = values.first_chunk() {
        return *whole;
    }
    let mut group = [T::zeroed(); COUNT];
    group[..values.len()].copy_from_slice(values);
    group
}

/// Like [`load`], with zeros past the row's end.
#[inline(always)]
pub(crate) fn load_some<S: Simd>(simd: S, row: &[f32], at: usize) -> Floats<S> {
    Floats::load_array(simd, padded(&row[at..]))
}

/// The places of the bits that are set, lowest first.
#[inline(always)]
pub(crate) fn set_bits(mut bits: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let place = (bits != 0).then(|| bits.trailing_zeros() as usize);
        bits &= bits.wrapping_sub(1);
        place
    })
}
