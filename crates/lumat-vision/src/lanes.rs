//! Rows of floats, sixteen at a time.

use fearless_simd::prelude::*;
use fearless_simd::{Simd, f32x16};
use lumat_core::cpu::padded;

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

/// Like [`load`], with zeros past the row's end.
#[inline(always)]
pub(crate) fn load_some<S: Simd>(simd: S, row: &[f32], at: usize) -> Floats<S> {
    Floats::load_array(simd, padded(&row[at..]))
}
