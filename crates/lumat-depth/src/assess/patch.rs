//! Small squares of a picture, compared by normalised correlation, which ignores exposure.

use lumat_core::cpu::vectorized;
use lumat_core::{ImageView, Rect, Result, Sample, Size, with_sample_type};

pub(super) const SIDE: usize = 8;
const AREA: f32 = (SIDE * SIDE) as f32;
/// A square whose samples deviate by less than this is flat, and like nothing.
const LEAST_CONTRAST: f32 = 0.2;

/// Gray samples, with the squares that lie in them.
pub(super) struct Field {
    samples: Vec<f32>,
    width: usize,
    /// How many squares there are, across and down.
    pub(super) squares: Size,
    /// For each square, 1 over the length of its samples less their mean; 0 if it is flat.
    weights: Vec<f32>,
}

impl Field {
    /// `rect`, which has room for a square, of a host image with one channel.
    pub(super) fn new(image: ImageView<'_>, rect: Rect) -> Result<Self> {
        let (part, mut samples) = (image.crop(rect)?, Vec::with_capacity(rect.size().area()));
        with_sample_type!(part.sample(), T => {
            part.rows::<T>()?.for_each(|row| samples.extend(row.iter().map(|it| it.to_f32())));
        });
        let squares = Size::new(rect.width + 1 - SIDE, rect.height + 1 - SIDE);
        let mut weights = Vec::with_capacity(squares.area());
        // In f64, because the variance is a small difference of large sums.
        let mut columns = vec![[0.0_f64; 2]; rect.width];
        let add = |columns: &mut [[f64; 2]], row: usize, sign: f64| {
            for ([sum, squared], &it) in columns.iter_mut().zip(&samples[row * rect.width..]) {
                *sum += sign * f64::from(it);
                *squared += sign * f64::from(it) * f64::from(it);
            }
        };
        (0..SIDE - 1).for_each(|row| add(&mut columns, row, 1.0));
        for top in 0..squares.height {
            add(&mut columns, top + SIDE - 1, 1.0);
            weights.extend(columns.windows(SIDE).map(|square| {
                let [sum, squared] =
                    square.iter().fold([0.0; 2], |a, b| [a[0] + b[0], a[1] + b[1]]);
                let energy = (squared - sum * sum / f64::from(AREA)) as f32;
                if energy > AREA * LEAST_CONTRAST.powi(2) { energy.sqrt().recip() } else { 0.0 }
            }));
            add(&mut columns, top, -1.0);
        }
        Ok(Self { samples, width: rect.width, squares, weights })
    }

    /// The square whose top left is (`x`, `y`), unless it is flat.
    pub(super) fn patch(&self, x: usize, y: usize) -> Option<Patch> {
        let weight = Some(self.weights[y * self.squares.width + x]).filter(|&it| it > 0.0)?;
        let mut rows = [[0.0; SIDE]; SIDE];
        for (index, row) in rows.iter_mut().enumerate() {
            row.copy_from_slice(&self.samples[(y + index) * self.width + x..][..SIDE]);
        }
        let mean = rows.as_flattened().iter().sum::<f32>() / AREA;
        rows.as_flattened_mut().iter_mut().for_each(|it| *it = (*it - mean) * weight);
        Some(Patch { rows, contrast: (weight * SIDE as f32).recip() })
    }

    /// Fills `scores` with how like `patch` the squares from (`x`, `y`) rightwards are, -1 to 1.
    pub(super) fn compare(&self, patch: &Patch, x: usize, y: usize, scores: &mut [f32]) {
        let count = scores.len();
        scores.fill(0.0);
        vectorized(
            #[inline(always)]
            || {
                for (index, taps) in patch.rows.iter().enumerate() {
                    let row = &self.samples[(y + index) * self.width + x..][..count + SIDE - 1];
                    for (score, under) in scores.iter_mut().zip(row.array_windows::<SIDE>()) {
                        let pair = |at: usize| taps[at] * under[at] + taps[at + 1] * under[at + 1];
                        *score += (pair(0) + pair(2)) + (pair(4) + pair(6));
                    }
                }
            },
        );
        let weights = &self.weights[y * self.squares.width + x..];
        scores.iter_mut().zip(weights).for_each(|(score, weight)| *score *= weight);
    }
}

/// A square with a mean of 0 and a length of 1.
pub(super) struct Patch {
    rows: [[f32; SIDE]; SIDE],
    /// The standard deviation that it had.
    pub(super) contrast: f32,
}
