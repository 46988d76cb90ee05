//! Judging a stereo pair, and its disparity.

use lumat::CheckStereoPair;
use pyo3::prelude::*;
use pyo3::types::{IntoPyDict, PyDict};

use crate::exchange::{self, Purpose};
use crate::{Object, ordering};

/// Compares f32 disparity with the truth, where that is finite. Gives a dictionary: the per cent that
/// are `bad_or_missing` (by over 2 pixels) and `bad_among_given`, the `density`, and the `mean_error`.
#[pyfunction]
pub(crate) fn disparity_errors<'py>(
    disparity: &Object<'py>,
    truth: &Object<'py>,
) -> PyResult<Bound<'py, PyDict>> {
    let py = disparity.py();
    let (found, truth) =
        (exchange::import(disparity, Purpose::Read)?, exchange::import(truth, Purpose::Read)?);
    let errors = ordering::run_on(py, [&found, &truth], || {
        lumat::disparity_errors(found.view(), truth.view())
    })?;
    [
        ("bad_or_missing", errors.bad_or_missing),
        ("bad_among_given", errors.bad_among_given),
        ("density", errors.density),
        ("mean_error", errors.mean_error),
    ]
    .into_py_dict(py)
}

/// Says why a pair would match badly in this range, such as that it looks unrectified, or gives None.
#[pyfunction]
#[pyo3(signature = (left, right, *, disparities = 128, min_disparity = 0))]
pub(crate) fn check_stereo_pair(
    left: &Object<'_>,
    right: &Object<'_>,
    disparities: u32,
    min_disparity: i32,
) -> PyResult<Option<String>> {
    let (py, range) = (
        left.py(),
        CheckStereoPair::default().disparities(disparities).min_disparity(min_disparity),
    );
    let (left, right) =
        (exchange::import(left, Purpose::Read)?, exchange::import(right, Purpose::Read)?);
    let fault = ordering::run_on(py, [&left, &right], || {
        lumat::check_stereo_pair(left.view(), right.view(), &range)
    })?;
    Ok(fault.map(|fault| fault.to_string()))
}
