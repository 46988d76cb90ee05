//! The weights of a mapping as tables, which are kept for the next frame.

use std::sync::{Arc, OnceLock};

use lumat_core::gpu::Table;

use super::cpu::Shuffles;
use super::{Filter, Interpolation, MAX_SIDE, Mapping, WEIGHT_BITS};
use crate::recent::Recent;

const MAX_SHORT_TAPS: usize = 8;
const MAX_CACHED_AXES: usize = 64;
const MAX_CACHED_WORDS: usize = 1 << 18;

/// A record for each output pixel: its first source pixel, then the weights of `taps` pixels.
///
/// Windows lie within the source, except that a linear one has two taps even on one pixel.
pub(super) struct Axis {
    pub(super) mapping: Mapping,
    pub(super) taps: usize,
    /// Weights are f32.
    pub(super) float: Table<i32>,
    fixed: OnceLock<Table<i32>>,
    /// By channel count.
    shuffles: [OnceLock<Shuffles>; 4],
}

impl Axis {
    pub(super) fn cached(mapping: Mapping) -> Arc<Self> {
        static AXES: Recent<Mapping, Axis> = Recent::new(MAX_CACHED_AXES);
        AXES.get(&mapping).unwrap_or_else(|| match Self::new(mapping) {
            axis if axis.float.len() <= MAX_CACHED_WORDS => AXES.keep(mapping, axis),
            axis => Arc::new(axis),
        })
    }

    pub(super) fn new(mapping: Mapping) -> Self {
        let (mut weights, mut windows) = (Vec::new(), Vec::with_capacity(mapping.count));
        for (index, centre) in mapping.centres().enumerate() {
            let offset = weights.len();
            windows.push((mapping.window(index, centre, &mut weights), offset..weights.len()));
        }
        let longest = windows.iter().map(|(_, range)| range.len()).max().unwrap_or(1);
        // Few lengths mean few kernels, and SIMD takes taps in pairs.
        let even = longest.next_multiple_of(2);
        let is_padded = even <= MAX_SHORT_TAPS.min(mapping.length) && !mapping.filter.is_nearest();
        let taps = if is_padded { even } else { longest };
        let mut records = vec![0; mapping.count * (1 + taps)];
        for (record, (start, range)) in records.chunks_exact_mut(1 + taps).zip(windows) {
            let moved = start.min(mapping.length.saturating_sub(taps));
            record[0] = (mapping.first + moved) as i32;
            for (word, &weight) in record[1 + start - moved..].iter_mut().zip(&weights[range]) {
                *word = (weight as f32).to_bits() as i32;
            }
        }
        let (fixed, shuffles) = Default::default();
        Self { mapping, taps, float: Table::new(records), fixed, shuffles }
    }

    pub(super) fn is_short(&self) -> bool {
        let overruns = self.mapping.filter == Filter::Linear && self.mapping.length < 2;
        self.taps <= MAX_SHORT_TAPS && self.taps.is_multiple_of(2) && !overruns
    }

    /// The first source pixel of output `index`, and its weights.
    pub(super) fn float_window(&self, index: usize) -> (usize, &[f32]) {
        let record = &self.float[index * (1 + self.taps)..][..1 + self.taps];
        (record[0] as usize, bytemuck::cast_slice(&record[1..]))
    }

    /// Records whose words each hold two 16-bit weights. The number of taps is even.
    pub(super) fn fixed(&self) -> &Table<i32> {
        self.fixed.get_or_init(|| {
            let mut records = vec![0; self.mapping.count * (1 + self.taps / 2)];
            for (index, record) in records.chunks_exact_mut(1 + self.taps / 2).enumerate() {
                let (start, weights) = self.float_window(index);
                record[0] = start as i32;
                // Rounding the running sum makes the weights add up to exactly one.
                let (mut sum, mut given) = (0.0, 0);
                let fixed: &mut [i16] = bytemuck::cast_slice_mut(&mut record[1..]);
                for (fixed, &weight) in fixed.iter_mut().zip(weights).rev() {
                    sum += f64::from(weight) * f64::from(1 << WEIGHT_BITS);
                    *fixed = ((sum + 0.5).floor() as i32 - given) as i16;
                    given += i32::from(*fixed);
                }
            }
            Table::new(records)
        })
    }

    /// Like [`float_window`](Self::float_window), with a word for each pair of weights.
    pub(super) fn fixed_window(&self, index: usize) -> (usize, &[i32]) {
        let record = &self.fixed()[index * (1 + self.taps / 2)..][..1 + self.taps / 2];
        (record[0] as usize, &record[1..])
    }

    pub(super) fn shuffles(&self, channels: usize) -> &Shuffles {
        self.shuffles[channels - 1].get_or_init(|| Shuffles::new(self, channels))
    }
}

/// The weights that `resize` has along one axis, for operations that resample by themselves.
pub struct AxisWeights(Arc<Axis>);

impl AxisWeights {
    /// The longest result.
    pub const MAX_COUNT: usize = MAX_SIDE;

    /// From `length` pixels to `count`. Every window lies within the source.
    pub fn new(method: Interpolation, antialias: bool, length: usize, count: usize) -> Self {
        let scale = Mapping::scale_between(length, count, antialias);
        let copies = length == count || length == 1;
        let filter =
            if copies { Filter::Nearest } else { Filter::new(method, antialias, [scale; 2]) };
        Self(Axis::cached(Mapping::whole(filter, scale, length, count)))
    }

    /// The length of every window.
    pub fn taps(&self) -> usize {
        self.0.taps
    }

    /// The first source pixel of output `index`, and its weights.
    pub fn window(&self, index: usize) -> (usize, &[f32]) {
        self.0.float_window(index)
    }

    /// Each output's window as words: its first pixel, then the bits of its weights.
    pub fn table(&self) -> &Table<i32> {
        &self.0.float
    }
}
