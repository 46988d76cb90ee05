//! Alignment on the CPU. Vectors find each depth pixel's rectangle; then every thread draws those that
//! meet its own strip of the result, so that none writes where another does.

use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd::{f32x16, i32x16, u16x8};
use lumat_core::cpu::{for_each_part, for_each_strip_of, rows_per_strip, store_some, vectorized};
use lumat_core::{ImageView, ImageViewMut, Result, Rows, with_simd};

use super::projection::{Projection, Seen};
use crate::camera::Rays;
use crate::lanes::{LANES, depths_as_floats};

/// The pixels of a row that are drawn at once.
const RUN: usize = 8;
/// A window of this has as many ones as its start lies before the middle.
const MASKS: [[u16; RUN]; 2] = [[u16::MAX; RUN], [0; RUN]];

#[derive(Default)]
pub(super) struct Memory {
    rows: Vec<Footprints>,
    /// As in `align.cu`, with a spare run after each row.
    nearness: Vec<u16>,
}

/// What a row of depth covers.
#[derive(Clone, Default)]
struct Footprints {
    /// The first column and the last, in the low and the high half. Then the same for rows, where a
    /// first that lies after the last means that nothing is covered.
    spans: [Vec<i32>; 2],
    /// The pixels that may cover something, and the rows that they cover.
    columns: Range<usize>,
    rows: Range<usize>,
}

impl Memory {
    pub(super) fn splat(
        &mut self,
        projection: &Projection,
        corners: &Rays,
        depth: ImageView<'_>,
        target: &mut ImageViewMut<'_>,
    ) -> Result<()> {
        let (depths, size) = (depth.rows::<u16>()?, target.size());
        self.rows.resize(depths.len(), Footprints::default());
        let step = rows_per_strip(depths.len(), 32 * depth.width());
        for_each_part(depths.len().div_ceil(step), self.rows.chunks_mut(step), &|index, rows| {
            for (y, row) in (index * step..).zip(rows) {
                with_simd!(simd => row.find(simd, projection, corners, y, &depths[y]));
            }
        });

        let (pitch, footprints) = (size.width + RUN, &self.rows);
        self.nearness.resize(pitch * size.height, 0);
        let step = rows_per_strip(size.height, 16 * size.width);
        let strips = target.view_mut().rows_mut::<u16>()?.strips(step);
        let strips = strips.zip(self.nearness.chunks_mut(step * pitch));
        for_each_part(size.height.div_ceil(step), strips, &|index, (strip, nearness)| {
            let rows = index * step..index * step + strip.len();
            nearness.fill(0);
            for (y, row) in footprints.iter().enumerate() {
                if row.rows.start < rows.end && rows.start < row.rows.end {
                    with_simd!(simd => row.draw(simd, &depths[y], &rows, nearness, pitch));
                }
            }
            for (row, nearness) in strip.zip(nearness.chunks(pitch)) {
                vectorized(
                    #[inline(always)]
                    || row.iter_mut().zip(nearness).for_each(|(to, it)| *to = it.wrapping_neg()),
                );
            }
        });
        Ok(())
    }
}

impl Footprints {
    #[inline(always)]
    fn find<S: Simd>(
        &mut self,
        simd: S,
        projection: &Projection,
        corners: &Rays,
        y: usize,
        depths: &[u16],
    ) {
        let edges = [corners.row(y), corners.row(y + 1)];
        let corners: &[[usize; 2]] = match projection.needs_all_corners {
            true => &[[0, 0], [1, 1], [1, 0], [0, 1]],
            false => &[[0, 0], [1, 1]],
        };
        self.spans.iter_mut().for_each(|it| it.resize(depths.len().next_multiple_of(LANES), 0));
        let (nothing, far) = (i32x16::splat(simd, 1), f32x16::splat(simd, f32::MAX));
        let (mut top, mut bottom) = (i32x16::splat(simd, i32::MAX), i32x16::splat(simd, 0));
        let (mut start, mut end) = (depths.len(), 0);
        for x in (0..depths.len()).step_by(LANES) {
            let depth = depths_as_floats(simd, &depths[x..]);
            let (mut low, mut high, mut covers) = ([far; 2], [-far; 2], depth.simd_gt(0.0));
            for &[right, down] in corners {
                let Seen { pixel, is_seen } =
                    projection.see(edges[down].group(simd, x + right), depth);
                low = [low[0].min(pixel[0]), low[1].min(pixel[1])];
                high = [high[0].max(pixel[0]), high[1].max(pixel[1])];
                covers &= is_seen;
            }
            let ([left, right], has_columns) = projection.span(0, low[0], high[0]);
            let ([first, last], has_rows) = projection.span(1, low[1], high[1]);
            covers &= has_columns & has_rows;
            (left | right << 16).store_slice(&mut self.spans[0][x..x + LANES]);
            covers
                .select(first | last << 16, nothing)
                .store_slice(&mut self.spans[1][x..x + LANES]);
            top = covers.select(top.min(first), top);
            bottom = covers.select(bottom.max(last), bottom);
            if covers.any_true() {
                (start, end) = (start.min(x), depths.len().min(x + LANES));
            }
        }
        self.columns = start..end;
        self.rows = top.reduce_min() as usize..bottom.reduce_max() as usize + 1;
    }

    #[inline(always)]
    fn draw<S: Simd>(
        &self,
        simd: S,
        depths: &[u16],
        strip: &Range<usize>,
        nearness: &mut [u16],
        pitch: usize,
    ) {
        let halves = |span: i32| [span as u16 as usize, (span as u32 >> 16) as usize + 1];
        let end = self.columns.end;
        let (across, down, depths) = (&self.spans[0][..end], &self.spans[1][..end], &depths[..end]);
        // A load that overlaps the store just before it stalls, so neighbours are drawn far apart.
        for phase in 0..RUN {
            for x in (self.columns.start + phase..end).step_by(RUN) {
                let ([mut left, right], [top, bottom]) = (halves(across[x]), halves(down[x]));
                let rows = top.max(strip.start)..bottom.min(strip.end);
                let near = u16x8::splat(simd, depths[x].wrapping_neg());
                while left < right && !rows.is_empty() {
                    let mask = &MASKS.as_flattened()[RUN - RUN.min(right - left)..][..RUN];
                    let near = near & u16x8::from_slice(simd, mask);
                    for y in rows.clone() {
                        let run = &mut nearness[(y - strip.start) * pitch + left..][..RUN];
                        u16x8::from_slice(simd, run).max(near).store_slice(run);
                    }
                    left += RUN;
                }
            }
        }
    }
}

pub(super) fn locate(
    projection: &Projection,
    centers: &Rays,
    depth: ImageView<'_>,
    nearest: Option<ImageView<'_>>,
    extent: [f32; 2],
    target: &mut ImageViewMut<'_>,
) -> Result<()> {
    let (depths, nearest) = (depth.rows::<u16>()?, nearest.map(ImageView::rows).transpose()?);
    for_each_strip_of(target.view_mut().rows_mut::<f32>()?, 32 * depth.width(), &|top, strip| {
        for (y, places) in (top..).zip(strip) {
            let (rays, depths) = (centers.row(y), &depths[y]);
            with_simd!(simd => for x in (0..depths.len()).step_by(LANES) {
                let depth = depths_as_floats(simd, &depths[x..]);
                let Seen { pixel, mut is_seen } = projection.see(rays.group(simd, x), depth);
                if let Some(nearest) = &nearest {
                    let front = depth_at(simd, nearest, projection.size, pixel);
                    is_seen &= front.simd_eq(0.0) | (front * 20.0).simd_ge(depth * 19.0);
                }
                let missing = f32x16::splat(simd, f32::NAN);
                let across = is_seen.select(pixel[0] / extent[0], missing);
                let (first, second) = across.interleave(is_seen.select(pixel[1] / extent[1], missing));
                let pairs: [f32; 2 * LANES] = bytemuck::cast([first.to_array(), second.to_array()]);
                store_some(pairs, &mut places[2 * x..]);
            });
        }
    });
    Ok(())
}

/// The depth at the nearest pixels, or 0 outside the image.
#[inline(always)]
fn depth_at<S: Simd>(
    simd: S,
    rows: &Rows<'_, u16>,
    [width, height]: [f32; 2],
    pixel: [f32x16<S>; 2],
) -> f32x16<S> {
    let ([x, y], zero) = ([pixel[0] + 0.5, pixel[1] + 0.5], f32x16::splat(simd, 0.0));
    let is_inside = x.simd_ge(0.0) & x.simd_lt(width) & y.simd_ge(0.0) & y.simd_lt(height);
    if !is_inside.any_true() {
        return zero;
    }
    let x = is_inside.select(x, zero).to_int::<i32x16<S>>().to_array();
    let y = is_inside.select(y, zero).to_int::<i32x16<S>>().to_array();
    let found: [u16; LANES] = std::array::from_fn(|it| rows[y[it] as usize][x[it] as usize]);
    is_inside.select(depths_as_floats(simd, &found), zero)
}
