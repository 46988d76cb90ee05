//! Transforms of single rows and columns on the CPU, which correlation is built on too.

use std::cell::RefCell;
use std::sync::Arc;
use std::thread::LocalKey;

use bytemuck::cast_slice;
use lumat_core::Rows;
use num_complex::Complex;
use realfft::RealFftPlanner;
use rustfft::{Fft, FftDirection, FftNum, FftPlanner};

use crate::elementwise::real::Real;

/// A thread forgets its plans when their lengths would add up to more.
const MAX_PLANNED: usize = 1 << 16;
/// The columns that are gathered at a time: at least a cache line of each row.
const COLUMNS: usize = 8;

/// f32 or f64.
pub(crate) trait Float: Real + FftNum {
    fn plans() -> &'static LocalKey<RefCell<Plans<Self>>>;
}

macro_rules! floats {
    ($($float:ty),*) => {$(
        impl Float for $float {
            fn plans() -> &'static LocalKey<RefCell<Plans<Self>>> {
                thread_local!(static PLANS: RefCell<Plans<$float>> = RefCell::new(Plans::new()));
                &PLANS
            }
        }
    )*};
}
floats!(f32, f64);

/// The planners, which keep all that they have made, and the lengths that they were asked for.
pub(crate) struct Plans<F: FftNum> {
    complex: FftPlanner<F>,
    pub(super) real: RealFftPlanner<F>,
    lengths: Vec<usize>,
}

impl<F: Float> Plans<F> {
    fn new() -> Self {
        Self { complex: FftPlanner::new(), real: RealFftPlanner::new(), lengths: Vec::new() }
    }

    /// Lends this thread's planners to `plan`, which asks them for `length`.
    pub(super) fn with<R>(length: usize, plan: impl FnOnce(&mut Self) -> R) -> R {
        F::plans().with_borrow_mut(|plans| {
            if !plans.lengths.contains(&length) {
                if plans.lengths.iter().sum::<usize>() + length > MAX_PLANNED {
                    *plans = Self::new();
                }
                plans.lengths.push(length);
            }
            plan(plans)
        })
    }
}

/// An unscaled complex transform of one length and direction.
pub(crate) struct Line<F>(Arc<dyn Fft<F>>);

impl<F: Float> Line<F> {
    pub(crate) fn new(length: usize, inverse: bool) -> Self {
        let direction = if inverse { FftDirection::Inverse } else { FftDirection::Forward };
        Self(Plans::with(length, |plans| plans.complex.plan_fft(length, direction)))
    }

    /// Transforms `input`, which is spoilt, into `output`.
    pub(crate) fn run(
        &self,
        input: &mut [Complex<F>],
        output: &mut [Complex<F>],
        scratch: &mut Vec<Complex<F>>,
    ) {
        let needed = self.0.get_outofplace_scratch_len();
        scratch.resize(needed.max(scratch.len()), Complex::default());
        self.0.process_outofplace_with_scratch(input, output, scratch);
    }
}

/// The columns of a complex matrix from left to right, each as a slice.
pub(crate) struct Columns<'a, F> {
    rows: &'a Rows<'a, F>,
    next: usize,
    gathered: std::ops::Range<usize>,
    block: Vec<Complex<F>>,
}

impl<'a, F: Float> Columns<'a, F> {
    pub(crate) fn starting_at(first: usize, rows: &'a Rows<'a, F>) -> Self {
        let block = vec![Complex::default(); COLUMNS.min(rows[0].len() / 2 - first) * rows.len()];
        Self { rows, next: first, gathered: first..first, block }
    }

    /// A copy of the next column, which there must be.
    pub(crate) fn advance(&mut self) -> &mut [Complex<F>] {
        let height = self.rows.len();
        if self.next == self.gathered.end {
            self.gathered = self.next..(self.next + COLUMNS).min(self.rows[0].len() / 2);
            self.gather();
        }
        self.next += 1;
        &mut self.block[(self.next - 1 - self.gathered.start) * height..][..height]
    }

    fn gather(&mut self) {
        let height = self.rows.len();
        let piece = |y: usize| &cast_slice::<F, Complex<F>>(&self.rows[y])[self.gathered.clone()];
        // Four rows at a time fill a good part of a cache line of each column.
        let whole = height - height % 4;
        for y in (0..whole).step_by(4) {
            let pairs = |y| piece(y).iter().zip(piece(y + 1));
            for (x, ((&a, &b), (&c, &d))) in pairs(y).zip(pairs(y + 2)).enumerate() {
                self.block[x * height + y..][..4].copy_from_slice(&[a, b, c, d]);
            }
        }
        for y in whole..height {
            for (x, &value) in piece(y).iter().enumerate() {
                self.block[x * height + y] = value;
            }
        }
    }
}
