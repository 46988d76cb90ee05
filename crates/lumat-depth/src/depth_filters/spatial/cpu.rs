//! The spatial filter on the CPU. Each step of a pass depends on the one before, so the lanes of a
//! vector take neighbouring lines: columns as they lie, and rows after a transposition.

use std::cell::RefCell;

use fearless_simd::prelude::*;
use fearless_simd::{f32x16, i32x16, u16x32, u32x16};
use lumat_core::cpu::{Scratch, for_each_part, padded, rows_per_strip, store_some};
use lumat_core::{ImageViewMut, Result, RowsMut, with_simd};

use super::Smoothing;

const LINES: usize = 32;

/// One pixel of each line.
type Across = [u16; LINES];

thread_local! {
    static TURNED: RefCell<Scratch> = RefCell::default();
}

pub(super) fn smooth(
    image: &mut ImageViewMut<'_>,
    along_rows: Smoothing,
    along_columns: Smoothing,
) -> Result<()> {
    let (width, height) = (image.width(), image.height());
    let step = rows_per_strip(height, 16 * width).next_multiple_of(LINES);
    let strips = image.view_mut().rows_mut::<u16>()?.strips(step);
    for_each_part(height.div_ceil(step), strips, &|_, strip| {
        TURNED.with_borrow_mut(|scratch| {
            let turned = scratch.values::<Across>(width.next_multiple_of(LINES));
            for mut band in strip.strips(LINES) {
                with_simd!(simd => smooth_rows(simd, &mut band, turned, along_rows));
            }
        });
    });
    let mut rows = image.view_mut().rows_mut::<u16>()?;
    for (from, to) in (1..height).map(|y| (y - 1, y)).chain((1..height).rev().map(|y| (y, y - 1))) {
        with_simd!(simd => for x in (0..width).step_by(LINES) {
            let before = u16x32::load_array(simd, padded(&rows[from][x..]));
            let depth = u16x32::load_array(simd, padded(&rows[to][x..]));
            store_some(blend(before, depth, along_columns).to_array(), &mut rows[to][x..]);
        });
    }
    Ok(())
}

#[inline(always)]
fn smooth_rows<S: Simd>(
    simd: S,
    band: &mut RowsMut<'_, u16>,
    turned: &mut [Across],
    smoothing: Smoothing,
) {
    let (width, lines) = (band[0].len(), band.len());
    for (index, square) in turned.as_chunks_mut().0.iter_mut().enumerate() {
        for (y, line) in square.iter_mut().enumerate().take(lines) {
            *line = padded(&band[y][index * LINES..]);
        }
        transpose(simd, square);
    }
    // librealsense stops short of the last pixel on its way to the right.
    for (count, is_back) in [(width - 1, false), (width, true)] {
        let (mut before, mut filled) = (u16x32::splat(simd, 0), u16x32::splat(simd, 0));
        for step in 0..count {
            let pixels = &mut turned[if is_back { width - 1 - step } else { step }];
            let depth = u16x32::load_array_ref(simd, pixels);
            let mut result = blend(before, depth, smoothing);
            if smoothing.fill > 0 {
                let (has_before, has_depth) = (before.simd_gt(0), depth.simd_gt(0));
                let fills = has_before & !has_depth & filled.simd_lt(smoothing.fill as u16);
                filled = (has_before & has_depth).select(u16x32::splat(simd, 0), filled);
                filled = fills.select(filled + 1, filled);
                result = fills.select(before, result);
            }
            (before, *pixels) = (result, result.to_array());
        }
    }
    for (index, square) in turned.as_chunks_mut().0.iter_mut().enumerate() {
        transpose(simd, square);
        for (y, line) in square.iter().enumerate().take(lines) {
            store_some(*line, &mut band[y][index * LINES..]);
        }
    }
}

/// Each round moves one bit of a sample's row number into its column number, and one the other way.
#[inline(always)]
fn transpose<S: Simd>(simd: S, square: &mut [Across; LINES]) {
    for round in 0..LINES.ilog2() {
        let apart = LINES >> (round + 1);
        for first in (0..LINES).filter(|it| it & apart == 0) {
            let upper = u16x32::load_array_ref(simd, &square[first]);
            let (low, high) =
                upper.interleave(u16x32::load_array_ref(simd, &square[first + apart]));
            (square[first], square[first + apart]) = (low.to_array(), high.to_array());
        }
    }
}

#[inline(always)]
fn blend<S: Simd>(before: u16x32<S>, depth: u16x32<S>, smoothing: Smoothing) -> u16x32<S> {
    let (low, high) = (before.min(depth), before.max(depth));
    let is_surface = low.simd_gt(0) & (high - low).simd_le(smoothing.largest_step as u16);
    let (old, new) = (before.widen(), depth.widen());
    let mixed = mix(old.0, new.0, smoothing.weights).narrow(mix(old.1, new.1, smoothing.weights));
    is_surface.select(mixed, depth)
}

#[inline(always)]
fn mix<S: Simd>(old: u32x16<S>, new: u32x16<S>, [alpha, keep]: [f32; 2]) -> u32x16<S> {
    let old: f32x16<S> = old.bitcast::<i32x16<S>>().to_float();
    let new: f32x16<S> = new.bitcast::<i32x16<S>>().to_float();
    (new * alpha + old * keep + 0.5).to_int::<i32x16<S>>().bitcast()
}
