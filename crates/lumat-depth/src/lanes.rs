//! Rows of any length, a vector at a time.

use std::ops::Range;

use bytemuck::Pod;
use fearless_simd::prelude::*;
use fearless_simd::{Simd, f32x16, i32x16, u16x16};
use lumat_core::cpu::{padded, store_some};

pub(crate) const LANES: usize = 16;

/// Applies `function` to each group of samples. The last group is padded with zeros.
#[inline(always)]
pub(crate) fn map_groups<From: Pod, To: Pod>(
    input: &[u8],
    output: &mut [u8],
    function: impl Fn(&[From; LANES]) -> [To; LANES],
) {
    let (groups, rest) = bytemuck::cast_slice::<_, From>(input).as_chunks();
    let (targets, last) = bytemuck::cast_slice_mut::<_, To>(output).as_chunks_mut();
    for (group, target) in groups.iter().zip(targets) {
        *target = function(group);
    }
    if !rest.is_empty() {
        store_some(function(&padded(rest)), last);
    }
}

/// The length of the run at the start of `values` that is all missing, or all present.
#[inline(always)]
pub(crate) fn run_length<S: Simd>(simd: S, values: &[f32], is_missing: bool) -> usize {
    let (groups, rest) = values.as_chunks::<LANES>();
    for (index, group) in groups.iter().enumerate() {
        let present = f32x16::load_array_ref(simd, group).is_finite().to_bitmask() as u16;
        let others = if is_missing { present } else { !present };
        if others != 0 {
            return index * LANES + others.trailing_zeros() as usize;
        }
    }
    groups.len() * LANES + rest.iter().take_while(|it| it.is_finite() != is_missing).count()
}

/// Calls `hole` with the place of each run of missing values.
#[inline(always)]
pub(crate) fn for_each_hole<S: Simd>(simd: S, row: &[f32], mut hole: impl FnMut(Range<usize>)) {
    let mut start = run_length(simd, row, false);
    while start < row.len() {
        let end = start + run_length(simd, &row[start..], true);
        hole(start..end);
        start = end + run_length(simd, &row[end..], false);
    }
}

/// Up to 16 raw depths as floats. Those past the end are 0.
#[inline(always)]
pub(crate) fn depths_as_floats<S: Simd>(simd: S, depths: &[u16]) -> f32x16<S> {
    let (low, high) = u16x16::load_array(simd, padded(depths)).widen();
    low.combine(high).bitcast::<i32x16<S>>().to_float()
}
