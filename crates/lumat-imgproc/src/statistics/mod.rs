//! Figures of a whole image, or of its rows or columns. They all run on one [`reduction`] engine.

mod mean_stddev;
mod min_max;
mod moments;
mod normalize;
mod reduce;
pub(crate) mod reduction;
mod sums;
#[cfg(test)]
mod tests;

use lumat_core::operation::Declaration;
pub use mean_stddev::{MeanStddev, mean_stddev, mean_stddev_masked};
pub use min_max::{Extrema, MinMax, min_max, min_max_masked};
pub use moments::{ImageMoments, Moments, moments, moments_masked};
pub use normalize::{Normalize, NormalizeKind, normalize, normalize_into};
pub use reduce::{Reduce, ReduceMethod, ReduceTo, reduce, reduce_into};
pub use sums::{
    CountNonzero, Norm, NormDiff, NormKind, Sum, SumOf, count_nonzero, count_nonzero_masked, norm,
    norm_diff, norm_diff_masked, norm_masked, sum, sum_masked,
};

pub(crate) const DECLARATIONS: &[Declaration] = &[
    CountNonzero::DECLARATION,
    MeanStddev::DECLARATION,
    MinMax::DECLARATION,
    Moments::DECLARATION,
    Norm::DECLARATION,
    NormDiff::DECLARATION,
    Normalize::DECLARATION,
    Reduce::DECLARATION,
    Sum::DECLARATION,
];
