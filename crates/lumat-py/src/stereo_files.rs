//! Disparity files, and the sample pair.

use std::path::PathBuf;

use pyo3::prelude::*;

use crate::cameras::PyStereoCalibration;
use crate::error::OrRaise;
use crate::exchange::{self, Purpose};
use crate::exit::{Inside, detached};
use crate::image::PyImage;
use crate::{arguments, ordering};

const SAMPLE_SIZE: lumat::Size = lumat::Size::new(640, 360);

type Object<'py> = Bound<'py, PyAny>;

/// Reads disparity as a host image of f32 pixels, with NaN where it is missing.
///
/// The file's values are divided by `scale`: by default 256 for 16 bits, as in KITTI, and otherwise
/// 1. An integer 0 is missing, and so is a float that is not finite.
#[pyfunction]
#[pyo3(signature = (path, *, scale = None))]
pub(crate) fn read_disparity(path: &Object<'_>, scale: Option<f64>) -> PyResult<PyImage> {
    let _inside = Inside::enter(path.py());
    // This raises Python's own FileNotFoundError.
    path.py().import("os")?.call_method1("stat", (path,))?;
    let (py, path) = (path.py(), path.extract::<PathBuf>()?);
    detached(py, || lumat::read_disparity(path, scale)).map(PyImage::from).or_raise()
}

/// Writes f32 disparity as Middlebury's .pfm, KITTI's 16-bit .png, .npy or .tiff.
#[pyfunction]
pub(crate) fn write_disparity(path: PathBuf, disparity: &Object<'_>) -> PyResult<()> {
    let pixels = exchange::import(disparity, Purpose::Read)?;
    ordering::run_on(disparity.py(), [&pixels], || lumat::write_disparity(path, pixels.view()))
}

/// A rectified RGB pair of (width, height) that Lumat renders itself, and its true disparity, which
/// is less than a tenth of the width.
#[pyfunction]
#[pyo3(signature = (size = None))]
pub(crate) fn sample_stereo_pair(
    py: Python<'_>,
    size: Option<&Object<'_>>,
) -> PyResult<(PyImage, PyImage, PyImage)> {
    let size = size.map_or(Ok(SAMPLE_SIZE), arguments::size)?;
    let (left, right, truth) = detached(py, || lumat::sample_stereo_pair(size)).or_raise()?;
    Ok((left.into(), right.into(), truth.into()))
}

/// The calibration of `sample_stereo_pair` at the same size.
#[pyfunction]
#[pyo3(signature = (size = None))]
pub(crate) fn sample_stereo_calibration(
    size: Option<&Object<'_>>,
) -> PyResult<PyStereoCalibration> {
    let size = size.map_or(Ok(SAMPLE_SIZE), arguments::size)?;
    lumat::sample_stereo_calibration(size).map(PyStereoCalibration).or_raise()
}
