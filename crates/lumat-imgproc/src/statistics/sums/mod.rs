//! Sums, counts and norms, which each add up one term of every sample.

pub(super) mod cpu;
#[cfg(test)]
mod tests;

use lumat_core::gpu::Source;
use lumat_core::kernel::BuiltIn;
use lumat_core::{Image, Result, Scalars, arguments, choices, cuda_source};

use super::reduction::cuda::{HEADER, Reduction, grid_of_runs};
use super::reduction::{Measured, statistic, stretch};

static SOURCE: Source = cuda_source!("sums.cu", includes: [HEADER]);
// SAFETY: the kernel's first use of memory is in `for_each_run`, which waits.
static SUM_TERMS: BuiltIn = unsafe { BuiltIn::starting_early(&SOURCE, "sum_terms") };

choices! {
    /// What [`sum()`] adds up.
    pub enum SumOf {
        /// The samples.
        Values = "values",
        /// Their absolute values.
        Abs = "abs",
        /// Their squares.
        Squares = "squares",
    }
}

choices! {
    /// A measure of the size of all samples together.
    pub enum NormKind {
        /// The sum of the absolute values.
        L1 = "l1",
        /// The root of the sum of the squares.
        L2 = "l2",
        /// The sum of the squares.
        L2Squared = "l2_squared",
        /// The largest absolute value.
        Inf = "inf",
    }
}

statistic! {
    /// Gives the sum of each channel, which stays on the device until it is read.
    ///
    /// With a mask only the pixels under it count. Integers are summed exactly, and equal OpenCV's
    /// `sum` on every device; above 8 bits the image has fewer than 2³² pixels. Floats are summed
    /// in f64 in a fixed order, and devices agree within 10⁻¹² of the sum of absolute values.
    "sum": pub fn sum(image), sum_masked -> Scalars;
    outputs sum => [sum];
    samples [
        "gray u8",
        "2 i8: of=abs",
        "rgb i16: mask=@gray.u8",
        "gray i32: of=squares",
        "rgba f16 ~1e-12: mask=@gray.u8",
    ];
    pub struct Sum {
        /// What is added up.
        of: SumOf = SumOf::Values,
    }
}

statistic! {
    /// Gives the number of samples that are not zero in each channel, which stays on the device
    /// until it is read.
    ///
    /// With a mask only the pixels under it count. NaN is not zero. Equal to OpenCV's
    /// `countNonZero`.
    "count_nonzero": pub fn count_nonzero(image), count_nonzero_masked -> Scalars;
    outputs count => [count];
    samples ["gray u8: mask=@gray.u8", "2 f32"];
    pub struct CountNonzero {}
}

statistic! {
    /// Gives one norm of all channels together, which stays on the device until it is read.
    ///
    /// With a mask only the pixels under it count. A NaN among them makes every norm NaN. Limits
    /// and rounding are those of `sum`. Within 10⁻¹² of the result of OpenCV's `norm` for 8-bit
    /// samples, and 10⁻⁶ for others, except where its squares of i16 overflow, at -32768.
    "norm": pub fn norm(image), norm_masked -> Scalars;
    outputs norm => [norm];
    samples ["rgb u8", "gray u8: kind=inf", "gray f64 ~1e-12: kind=l1"];
    pub struct Norm {
        /// Which norm.
        kind: NormKind = NormKind::L2,
    }
}

statistic! {
    /// Gives the `norm` of the difference between two images of one size and type.
    ///
    /// The difference of integers is exact, and never saturates; that of f32 or f16 is rounded to
    /// f32. This is OpenCV's `norm` with two images.
    "norm_diff": pub fn norm_diff(image, other), norm_diff_masked -> Scalars;
    outputs norm => [norm];
    samples [
        "rgb u8: other=@same mask=@gray.u8 kind=l1",
        "gray i16: other=@same kind=inf",
        "gray f32: other=@same kind=inf",
        "2 f32 ~1e-12: other=@same",
    ];
    pub struct NormDiff {
        /// Which norm.
        kind: NormKind = NormKind::L2,
    }
}

impl Sum {
    fn measure(&self, input: Measured<'_>) -> Result<Scalars> {
        let term = match self.of {
            SumOf::Values => Term::Value,
            SumOf::Abs => Term::Magnitude,
            SumOf::Squares => Term::Square,
        };
        Scalars::from_image(add_up(input, term, false, Ending::EachChannel)?)
    }
}

impl CountNonzero {
    fn measure(&self, input: Measured<'_>) -> Result<Scalars> {
        Scalars::from_image(add_up(input, Term::Nonzero, false, Ending::EachChannel)?)
    }
}

impl Norm {
    fn measure(&self, input: Measured<'_>) -> Result<Scalars> {
        Scalars::from_image(self.kind.figures(input, Ending::Norm)?)
    }
}

impl NormDiff {
    fn measure(&self, input: Measured<'_>) -> Result<Scalars> {
        Norm { kind: self.kind }.measure(input)
    }
}

impl NormKind {
    pub(super) fn figures(self, input: Measured<'_>, ending: Ending) -> Result<Image> {
        let term = match self {
            Self::L1 => Term::Magnitude,
            Self::L2 | Self::L2Squared => Term::Square,
            Self::Inf => Term::Largest,
        };
        add_up(input, term, self == Self::L2, ending)
    }
}

/// What a sample contributes.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Term {
    Value,
    Magnitude,
    Square,
    Nonzero,
    /// Its magnitude, of which the largest is kept.
    Largest,
}

/// What is made of the channels' totals.
#[derive(Clone, Copy)]
pub(super) enum Ending {
    EachChannel,
    Norm,
    /// The [`stretch`] that brings the norm to this.
    Stretch(f64),
}

fn add_up(input: Measured<'_>, term: Term, takes_root: bool, ending: Ending) -> Result<Image> {
    let adds = !matches!(term, Term::Nonzero | Term::Largest);
    if adds {
        input.check_sums_fit()?;
    }
    let channels = input.image.channels();
    let (count, code, span) = match ending {
        Ending::EachChannel => (channels, 0, 0.0),
        Ending::Norm => (1, 1, 0.0),
        Ending::Stretch(span) => (2, 2, span),
    };
    let reduction = Reduction {
        kernel: &SUM_TERMS,
        constants: &[(term as i32).into(), input.other.is_some().into()],
        grid: grid_of_runs(input.image),
        part_words: if adds && input.image.sample().is_float() { channels } else { 0 },
    };
    // SAFETY: the kernel writes such parts, and `count` figures.
    let cuda = |result: &mut _| unsafe {
        reduction.launch(input, result, arguments![code, takes_root, span])
    };
    input.figures(count, cuda, || {
        let totals = &cpu::totals(input, term)?[..channels];
        let whole = totals.iter().fold(cpu::Total::default(), |all, &it| all.merge(it, term));
        let norm = if takes_root { whole.to_f64().sqrt() } else { whole.to_f64() };
        Ok(match ending {
            Ending::EachChannel => totals.iter().map(|total| total.to_f64()).collect(),
            Ending::Norm => vec![norm],
            Ending::Stretch(span) => stretch(0.0, norm, span),
        })
    })
}
