//! The filter on the CPU: a vector of neighbouring pixels votes if any of them lies at an edge.

use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd::{Simd, f32x8};
use lumat_core::cpu::for_each_strip_of;
use lumat_core::{ImageView, ImageViewMut, Result, Rows, Sample, SampleType, with_simd};

use super::Vote;

const LANES: usize = 8;
/// The rows that are filtered from one copy.
const BAND_ROWS: usize = 64;

pub(super) fn filter(
    map: ImageView<'_>,
    guide: ImageView<'_>,
    vote: &Vote,
    target: &mut ImageViewMut<'_>,
) -> Result<()> {
    let (width, radius) = (map.width(), vote.radius as usize);
    let (values, samples) = (map.rows::<f32>()?, guide.byte_rows()?);
    let reach = || -(vote.radius as i32)..=vote.radius as i32;
    let nearness = |dx: i32, dy: i32| 1.0 - ((dx * dx + dy * dy) as f32).sqrt() * vote.space_scale;
    let window: Vec<_> = reach().flat_map(|dy| reach().map(move |dx| nearness(dx, dy))).collect();
    for_each_strip_of(target.view_mut().rows_mut::<f32>()?, width * window.len(), &|top, strip| {
        let stride = width.next_multiple_of(LANES) + 2 * radius;
        let mut band = Band { radius, stride, values: Vec::new(), colors: Vec::new() };
        for (first, rows) in (top..).step_by(BAND_ROWS).zip(strip.strips(BAND_ROWS)) {
            band.load(first..first + rows.len(), &values, (guide, &samples), vote);
            for (y, row) in rows.enumerate() {
                with_simd!(simd => band.filter_row(simd, y, vote, &window, row));
            }
        }
    });
    Ok(())
}

/// Some rows with a margin of `radius` all round, in which values beyond the image are missing.
struct Band {
    radius: usize,
    stride: usize,
    values: Vec<f32>,
    /// A plane like `values` for each colour of the guide.
    colors: Vec<f32>,
}

impl Band {
    fn load(
        &mut self,
        rows: Range<usize>,
        values: &Rows<'_, f32>,
        (guide, samples): (ImageView<'_>, &Rows<'_, u8>),
        vote: &Vote,
    ) {
        let area = (rows.len() + 2 * self.radius) * self.stride;
        self.values.clear();
        self.values.resize(area, f32::NAN);
        self.colors.resize(area * vote.colors as usize, 0.0);
        for y in rows.start.saturating_sub(self.radius)..values.len().min(rows.end + self.radius) {
            let start = (y + self.radius - rows.start) * self.stride + self.radius;
            self.values[start..][..guide.width()].copy_from_slice(&values[y]);
            for (channel, plane) in self.colors.chunks_exact_mut(area).enumerate() {
                let take = if guide.sample() == SampleType::U8 { take::<u8> } else { take::<u16> };
                take(&samples[y], channel, guide.channels(), &mut plane[start..]);
            }
        }
    }

    #[inline(always)]
    fn filter_row<S: Simd>(&self, simd: S, y: usize, vote: &Vote, window: &[f32], row: &mut [f32]) {
        for (x, pixels) in (0..).step_by(LANES).zip(row.chunks_mut(LANES)) {
            let at = (y + self.radius) * self.stride + self.radius + x;
            let own = load(simd, &self.values, at);
            let (mut candidates, mut widest) = ([own; 5], f32x8::splat(simd, 0.0));
            let neighbours = [at - 1, at + 1, at - self.stride, at + self.stride];
            for (candidate, at) in candidates[1..].iter_mut().zip(neighbours) {
                let value = load(simd, &self.values, at);
                *candidate = value.is_finite().select(value, own);
                widest = widest.max((*candidate - own).abs());
            }
            let is_edge = widest.simd_ge(vote.edge) & own.is_finite();
            let mut result = own;
            if is_edge.any_true() {
                result = is_edge.select(self.elect(simd, at, candidates, vote, window), own);
            }
            match pixels.as_mut_array() {
                Some(whole) => result.store_array(whole),
                None => pixels.copy_from_slice(&result.as_slice()[..pixels.len()]),
            }
        }
    }

    /// The candidate with the least cost. Each sum runs in row order, as on the GPU.
    #[inline(always)]
    fn elect<S: Simd>(
        &self,
        simd: S,
        centre: usize,
        candidates: [f32x8<S>; 5],
        vote: &Vote,
        window: &[f32],
    ) -> f32x8<S> {
        let (zero, area) = (f32x8::splat(simd, 0.0), self.values.len());
        let (mut costs, corner) = ([zero; 5], centre - self.radius * (self.stride + 1));
        for (dy, line) in window.chunks_exact(2 * self.radius + 1).enumerate() {
            for (at, &nearness) in (corner + dy * self.stride..).zip(line) {
                let mut gap = zero;
                for channel in 0..vote.colors as usize {
                    let own = load(simd, &self.colors, channel * area + centre);
                    gap = gap.max((own - load(simd, &self.colors, channel * area + at)).abs());
                }
                // The floor also keeps the power clear of slow subnormal numbers.
                let mut weight =
                    (f32x8::splat(simd, nearness) - gap * gap * vote.color_scale).max(0.25);
                for _ in 0..4 {
                    weight *= weight;
                }
                let value = load(simd, &self.values, at);
                let votes = value.is_finite();
                let (value, weight) = (votes.select(value, zero), votes.select(weight, zero));
                for (cost, &candidate) in costs.iter_mut().zip(&candidates) {
                    *cost += weight * (value - candidate).abs().min(vote.truncation);
                }
            }
        }
        let (mut least, mut winner) = (costs[0], candidates[0]);
        for (&cost, &candidate) in costs.iter().zip(&candidates).skip(1) {
            winner = cost.simd_lt(least).select(candidate, winner);
            least = least.min(cost);
        }
        winner
    }
}

/// Copies one channel of a row to the start of `plane`.
fn take<T: Sample>(row: &[u8], channel: usize, channels: usize, plane: &mut [f32]) {
    let pixels = bytemuck::cast_slice::<_, T>(row).chunks_exact(channels);
    pixels.zip(plane).for_each(|(pixel, value)| *value = pixel[channel].to_f32());
}

#[inline(always)]
fn load<S: Simd>(simd: S, plane: &[f32], at: usize) -> f32x8<S> {
    f32x8::from_slice(simd, &plane[at..at + LANES])
}
