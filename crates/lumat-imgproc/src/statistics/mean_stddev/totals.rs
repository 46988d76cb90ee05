//! What is kept of one channel's samples. `mean_stddev.cu` has the same formulas.

use crate::statistics::reduction::by_halves;

/// A summary of samples that merges with that of further samples.
pub(super) trait Totals: Copy + Default + Send + Sync {
    fn merge(&mut self, later: Self);
    /// The mean and the standard deviation.
    fn finish(self) -> [f64; 2];
}

/// Exact sums of integers.
#[derive(Clone, Copy, Default)]
pub(in crate::statistics) struct Sums {
    pub(super) count: u64,
    pub(super) sum: i64,
    pub(in crate::statistics) squares: u128,
}

impl Totals for Sums {
    fn merge(&mut self, later: Self) {
        self.count += later.count;
        self.sum += later.sum;
        self.squares += later.squares;
    }

    /// The squares are first moved, exactly, to the integer nearest the mean. What is then left to
    /// subtract is at most half of them, so nothing cancels.
    fn finish(self) -> [f64; 2] {
        let count = self.count.max(1) as f64;
        let mean = self.sum as f64 / count;
        let pivot = mean.round_ties_even() as i128;
        let rest = i128::from(self.sum) - pivot * i128::from(self.count);
        let moved = self.squares as i128 - pivot * (i128::from(self.sum) + rest);
        let offset = rest as f64 / count;
        [mean, (by_halves(moved) / count - offset * offset).sqrt()]
    }
}

/// The mean of floats, and their summed squared distances from it.
#[derive(Clone, Copy, Default)]
pub(super) struct Moments {
    count: f64,
    mean: f64,
    spread: f64,
}

impl Moments {
    /// From the sums of at least one sample's distances from `pivot`, and of their squares.
    pub(super) fn around(pivot: f64, count: f64, sum: f64, squares: f64) -> Self {
        let offset = sum / count;
        Self { count, mean: pivot + offset, spread: squares - sum * offset }
    }
}

impl Totals for Moments {
    /// The pairwise update of Chan, Golub and LeVeque.
    fn merge(&mut self, later: Self) {
        let count = self.count + later.count;
        let (gap, share) = (later.mean - self.mean, later.count / count.max(1.0));
        self.spread += later.spread + gap * (gap * (self.count * share));
        // An infinite mean stays so, where the gap would make it NaN.
        self.mean += if gap.is_finite() { gap * share } else { later.mean };
        self.count = count;
    }

    fn finish(self) -> [f64; 2] {
        let variance = self.spread / self.count.max(1.0);
        [self.mean, if variance < 0.0 { 0.0 } else { variance.sqrt() }]
    }
}
