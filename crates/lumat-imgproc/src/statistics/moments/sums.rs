//! The sums that moments are made of. `moments.cu` has the same formulas.

use std::array::from_fn;
use std::ops::{Add, Mul};

use lumat_core::Size;

use crate::statistics::reduction::by_halves;

/// What a whole image is summed in: i128 to be exact, or else f64.
pub(super) trait Number:
    Copy + Default + Send + Sync + From<i32> + Add<Output = Self> + Mul<Output = Self>
{
    /// From a tile's sum.
    fn from_f64(sum: f64) -> Self;
    fn to_f64(self) -> f64;
}

impl Number for i128 {
    fn from_f64(sum: f64) -> Self {
        (sum as i64).into()
    }

    fn to_f64(self) -> f64 {
        by_halves(self)
    }
}

impl Number for f64 {
    fn from_f64(sum: f64) -> Self {
        sum
    }

    fn to_f64(self) -> f64 {
        self
    }
}

/// The sums of `sample * x^p * y^q`, each at its [`index`].
#[derive(Clone, Copy, Default)]
pub(super) struct PowerSums<N>(pub(super) [N; 10]);

pub(super) const fn index(p: usize, q: usize) -> usize {
    (p + q) * (p + q + 1) / 2 + q
}

impl<N: Number> PowerSums<N> {
    pub(super) fn plus(self, later: Self) -> Self {
        Self(from_fn(|at| self.0[at] + later.0[at]))
    }

    /// The sums for the pixels moved by (x, y). Each pass is a row of Pascal's triangle.
    pub(super) fn moved(mut self, x: N, y: N) -> Self {
        for step in 0..6 {
            let at = |power, kept| if step < 3 { index(power, kept) } else { index(kept, power) };
            for power in (step % 3 + 1..=3).rev() {
                for kept in 0..=3 - power {
                    let gain = self.0[at(power - 1, kept)] * if step < 3 { x } else { y };
                    self.0[at(power, kept)] = self.0[at(power, kept)] + gain;
                }
            }
        }
        self
    }

    /// The spatial, central and normalised moments of an image of `size`.
    pub(super) fn finish(self, size: Size) -> [Vec<f64>; 3] {
        let spatial = self.0.map(N::to_f64);
        if !spatial[0].is_finite() {
            return [10, 7, 7].map(|count| vec![f64::NAN; count]);
        }
        let per_mass =
            |sum: f64| if spatial[0].abs() > f64::EPSILON { sum / spatial[0] } else { 0.0 };
        let back = |sum: f64, side: usize| {
            N::from(-(per_mass(sum).clamp(0.0, side as f64).round_ties_even() as i32))
        };
        // Integers move exactly to the pixel nearest the centroid, which leaves little to cancel.
        let near = self.moved(back(spatial[1], size.width), back(spatial[2], size.height));
        let near = near.0.map(N::to_f64);
        let central = PowerSums(near).moved(-per_mass(near[1]), -per_mass(near[2])).0;
        let inverse = per_mass(1.0);
        let second = inverse * inverse;
        let third = second * inverse.abs().sqrt();
        let normalized = (3..10).map(|at| central[at] * if at < 6 { second } else { third });
        [spatial.to_vec(), central[3..].to_vec(), normalized.collect()]
    }
}
