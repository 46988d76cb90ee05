//! Which bin a value falls in. `histogram.cu` has the same formulas.

use bytemuck::{Pod, Zeroable};
use lumat_core::{Result, SampleType, ensure};

use super::Histogram;
use crate::elementwise::stored;

const MAX_BINS: usize = 1 << 16;

/// The lowest value of an integer type, and 0 for floats.
pub(super) fn lowest(sample: SampleType) -> f64 {
    if sample.is_float() { 0.0 } else { stored(f64::MIN, sample) }
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct BinRule {
    low: f64,
    end: f64,
    scale: f64,
    offset: f64,
    count: u64,
}

pub(super) struct Bins<'a> {
    pub(super) rule: BinRule,
    pub(super) edges: Option<&'a [f64]>,
}

impl<'a> Bins<'a> {
    pub(super) fn new(options: &'a Histogram, sample: SampleType) -> Result<Self> {
        let Histogram { bins, low, high, edges } = options;
        if let Some(edges) = edges {
            ensure!(
                bins.is_none() && low.is_none() && high.is_none(),
                "`edges` stands in for `bins`, `low` and `high`; give one or the others"
            );
            return Self::between(edges.as_slice());
        }
        let count = bins.unwrap_or(256) as usize;
        ensure!((1..=MAX_BINS).contains(&count), "bins is from 1 to {MAX_BINS}, not {count}");
        let counts_the_top = high.is_none() && sample.is_float();
        let low = low.unwrap_or(lowest(sample));
        let high = high.unwrap_or(if sample.is_float() { 1.0 } else { sample.full_scale() + 1.0 });
        let scale = count as f64 / (high - low);
        ensure!(
            scale > 0.0 && (scale * low).is_finite(),
            "low and high must be finite, with low below high, and are {low:?} and {high:?}"
        );
        let end = if counts_the_top { high.next_up() } else { high };
        let rule = BinRule { low, end, scale, offset: -scale * low, count: count as u64 };
        Ok(Self { rule, edges: None })
    }

    fn between(edges: &'a [f64]) -> Result<Self> {
        let count = edges.len() - 1;
        ensure!(
            (1..=MAX_BINS).contains(&count),
            "edges has from 2 to {} numbers, not {}",
            MAX_BINS + 1,
            edges.len()
        );
        for pair in edges.windows(2) {
            ensure!(pair[0] < pair[1], "edges must rise, but {} follows {}", pair[1], pair[0]);
        }
        let (low, end) = (edges[0], edges[count]);
        let rule = BinRule { low, end, scale: 0.0, offset: 0.0, count: count as u64 };
        Ok(Self { rule, edges: Some(edges) })
    }

    pub(super) fn count(&self) -> usize {
        self.rule.count as usize
    }

    #[inline]
    pub(super) fn of(&self, value: f64) -> Option<usize> {
        let BinRule { low, end, scale, offset, .. } = self.rule;
        (value >= low && value < end).then(|| match self.edges {
            None => ((value * scale + offset) as u32 as usize).min(self.count() - 1),
            Some(edges) => edges.partition_point(|&edge| edge <= value) - 1,
        })
    }
}
