//! Judging stereo, on the host: a pair before it is matched, and disparity against the truth.

mod errors;
mod faults;
mod patch;
mod sparse;
#[cfg(test)]
mod tests;

pub use errors::{DisparityErrors, disparity_errors};
pub use faults::{CheckStereoPair, PairFault, check_stereo_pair};

pub(crate) const DECLARATIONS: &[lumat_core::operation::Declaration] = &[];

/// The middle one of `values`, which this reorders.
fn median(values: &mut [f32]) -> Option<f32> {
    (!values.is_empty()).then(|| *values.select_nth_unstable_by(values.len() / 2, f32::total_cmp).1)
}
