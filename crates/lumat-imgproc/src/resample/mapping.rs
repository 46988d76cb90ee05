//! The mathematics of one axis: which source pixels an output pixel takes, and with what weights.

use std::f64::consts::PI;

use bytemuck::{Pod, Zeroable};

use super::Interpolation;

/// Area windows leave out slivers of a pixel that are thinner than this, as OpenCV's do.
const SLIVER: f64 = 1e-3;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Filter {
    Nearest,
    Linear,
    Cubic,
    Lanczos,
    Area,
    /// OpenCV's area method where an axis grows: copies of pixels, blended at their seams.
    GrowingArea,
    /// Pillow's filters, which widen as an image shrinks.
    Antialiased(Interpolation),
}

impl Filter {
    /// `scales` are source pixels per output pixel.
    pub(crate) fn new(method: Interpolation, antialias: bool, scales: [f64; 2]) -> Self {
        match method {
            _ if antialias => Self::Antialiased(method),
            Interpolation::Nearest => Self::Nearest,
            Interpolation::Linear => Self::Linear,
            Interpolation::Cubic => Self::Cubic,
            Interpolation::Lanczos => Self::Lanczos,
            Interpolation::Area if scales[0] >= 1.0 && scales[1] >= 1.0 => Self::Area,
            Interpolation::Area => Self::GrowingArea,
        }
    }

    pub(super) fn is_nearest(self) -> bool {
        matches!(self, Self::Nearest | Self::Antialiased(Interpolation::Nearest))
    }
}

/// How source pixels `first..first + length` become output pixels `begin..begin + count`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Mapping {
    pub(crate) filter: Filter,
    /// Source pixels per output pixel.
    pub(crate) scale: f64,
    pub(crate) first: usize,
    pub(crate) length: usize,
    /// Pixels of the resized source that are cropped away before `begin`.
    pub(crate) skipped: usize,
    pub(crate) begin: usize,
    pub(crate) count: usize,
}

impl Mapping {
    /// All of `length` pixels to `count`.
    pub(crate) fn whole(filter: Filter, scale: f64, length: usize, count: usize) -> Self {
        Self { filter, scale, first: 0, length, skipped: 0, begin: 0, count }
    }

    pub(super) fn identity(length: usize) -> Self {
        Self::whole(Filter::Nearest, 1.0, length, length)
    }

    /// The scale from `length` pixels to `count`, with the rounding that OpenCV or Pillow has.
    pub(crate) fn scale_between(length: usize, count: usize, antialias: bool) -> f64 {
        let (length, count) = (length as f64, count as f64);
        if antialias { length / count } else { 1.0 / (count / length) }
    }

    pub(super) fn line(&self) -> Line {
        let fixed = |pixels: f64| (pixels * (1u64 << 32) as f64).round() as i64;
        let centre = (self.skipped as f64 + 0.5) * self.scale - 0.5;
        Line {
            origin: fixed(centre + self.first as f64),
            step: fixed(self.scale),
            source: [self.first as i32, (self.first + self.length - 1) as i32],
            output: [self.begin as i32, (self.begin + self.count) as i32],
        }
    }

    /// The centre of each output pixel in the source.
    pub(super) fn centres(self) -> impl Iterator<Item = f64> {
        // Pillow's nearest method steps by addition, whose rounding decides ties.
        let steps = self.filter == Filter::Antialiased(Interpolation::Nearest);
        let centre = move |index: usize| ((index + self.skipped) as f64 + 0.5) * self.scale;
        (0..self.count).scan(0.0, move |last, index| {
            *last = if steps && index > 0 { *last + self.scale } else { centre(index) };
            Some(*last)
        })
    }

    /// Adds the weights of output `begin + index` to `weights`, and gives the place of the first in
    /// `0..length`. Taps outside the source are folded onto its edge.
    pub(super) fn window(&self, index: usize, centre: f64, weights: &mut Vec<f64>) -> usize {
        let (output, scale) = ((index + self.skipped) as f64, self.scale);
        let (before, last) = ((centre - 0.5).floor(), self.length as f64 - 1.0);
        let mut taps = |from: f64, to: f64, weight: &dyn Fn(f64) -> f64| {
            let (start, offset) = (from.clamp(0.0, last) as usize, weights.len());
            weights.resize(offset + to.clamp(0.0, last) as usize + 1 - start, 0.0);
            for tap in (from as i64..=to as i64).map(|tap| tap as f64) {
                weights[offset + tap.clamp(0.0, last) as usize - start] += weight(tap);
            }
            let sum: f64 = weights[offset..].iter().sum();
            weights[offset..].iter_mut().for_each(|weight| *weight /= sum);
            start
        };
        match self.filter {
            Filter::Nearest => taps((output * scale).floor(), (output * scale).floor(), &|_| 1.0),
            Filter::Antialiased(Interpolation::Nearest) => {
                taps(centre.floor(), centre.floor(), &|_| 1.0)
            }
            Filter::Linear => {
                let (start, fraction) = self.line().locate(index);
                weights.extend([1.0 - fraction, fraction]);
                start - self.first
            }
            Filter::Cubic => {
                taps(before - 1.0, before + 2.0, &|tap| cubic(tap + 0.5 - centre, -0.75))
            }
            Filter::Lanczos => {
                taps(before - 3.0, before + 4.0, &|tap| lanczos(tap + 0.5 - centre, 4.0))
            }
            Filter::Area => {
                let (left, right) = (output * scale, ((output + 1.0) * scale).min(last + 1.0));
                let covered =
                    |tap: f64| (right.min(tap + 1.0) - left.max(tap)).max(f64::MIN_POSITIVE);
                let from = (left + SLIVER).floor();
                taps(from, (right - SLIVER).floor().max(from), &covered)
            }
            Filter::GrowingArea => {
                let start = (output * scale).floor();
                let fraction = (output + 1.0 - (start + 1.0) / scale).max(0.0) as f32 % 1.0;
                taps(start, start + 1.0, &|tap| {
                    f64::from(if tap == start { 1.0 - fraction } else { fraction })
                })
            }
            Filter::Antialiased(method) => {
                let (support, shape): (f64, fn(f64) -> f64) = match method {
                    Interpolation::Linear => (1.0, |x| (1.0 - x.abs()).max(0.0)),
                    Interpolation::Cubic => (2.0, |x| cubic(x, -0.5)),
                    Interpolation::Lanczos => (3.0, |x| lanczos(x, 3.0)),
                    _ => (0.5, |x| if x > -0.5 && x <= 0.5 { 1.0 } else { f64::MIN_POSITIVE }),
                };
                let widening = scale.max(1.0);
                let from = (centre - support * widening + 0.5).floor().clamp(0.0, last);
                let to = (centre + support * widening - 0.5).floor().clamp(from, last);
                // A lone tap may lie on a zero of the filter, past the end of the source.
                let weight =
                    |tap| if from == to { 1.0 } else { shape((tap + 0.5 - centre) / widening) };
                taps(from, to, &weight)
            }
        }
    }
}

/// Keys' cubic convolution, whose slope at 1 is `a`.
fn cubic(x: f64, a: f64) -> f64 {
    match x.abs() {
        x if x < 1.0 => ((a + 2.0) * x - (a + 3.0)) * x * x + 1.0,
        x if x < 2.0 => a * (((x - 5.0) * x + 8.0) * x - 4.0),
        _ => 0.0,
    }
}

fn lanczos(x: f64, lobes: f64) -> f64 {
    let sinc = |x: f64| (PI * x).sin() / (PI * x);
    match x.abs() {
        0.0 => 1.0,
        x if x >= lobes || x.fract() == 0.0 => 0.0,
        x => sinc(x) * sinc(x / lobes),
    }
}

/// A linear mapping with 32 fractional bits, which a kernel follows without a table.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Line {
    origin: i64,
    step: i64,
    /// The first and the last pixel.
    source: [i32; 2],
    /// The first pixel, and the one after the last.
    output: [i32; 2],
}

impl Line {
    /// The first of two pixels, and the weight of the second. See `Line` in `resample.cuh`.
    fn locate(&self, index: usize) -> (usize, f64) {
        let [first, last] = self.source.map(i64::from);
        let place = (self.origin + index as i64 * self.step).clamp(first << 32, last << 32);
        let start = (place >> 32).min(first.max(last - 1));
        (start as usize, ((place - (start << 32)) >> 8) as f64 / f64::from(1 << 24))
    }
}
