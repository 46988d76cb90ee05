//! The pictures that Lumat draws itself.

use pyo3::prelude::*;

use crate::cameras::{PyRgbdCalibration, PyStereoCalibration};
use crate::error::OrRaise;
use crate::exit::detached;
use crate::image::PyImage;
use crate::{Object, arguments};

const SAMPLE_SIZE: lumat::Size = lumat::Size::new(640, 360);

/// An RGB picture of (width, height) that Lumat draws itself.
#[pyfunction]
#[pyo3(signature = (size = None))]
pub(crate) fn sample_picture(py: Python<'_>, size: Option<&Object<'_>>) -> PyResult<PyImage> {
    let size = size.map_or(Ok((1280, 720).into()), arguments::size)?;
    detached(py, || lumat::sample_picture(size)).map(PyImage::from).or_raise()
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

/// Renders a room as raw depth in millimetres, and as RGB from a camera beside the depth camera.
/// `size` is (640, 360) by default.
#[pyfunction]
#[pyo3(signature = (size = None))]
pub(crate) fn sample_rgbd_frames(
    py: Python<'_>,
    size: Option<&Object<'_>>,
) -> PyResult<(PyImage, PyImage)> {
    let size = size.map_or(Ok(SAMPLE_SIZE), arguments::size)?;
    let (depth, color) = detached(py, || lumat::sample_rgbd_frames(size)).or_raise()?;
    Ok((depth.into(), color.into()))
}

/// The calibration of `sample_rgbd_frames`.
#[pyfunction]
#[pyo3(signature = (size = None))]
pub(crate) fn sample_rgbd_calibration(size: Option<&Object<'_>>) -> PyResult<PyRgbdCalibration> {
    let size = size.map_or(Ok(SAMPLE_SIZE), arguments::size)?;
    lumat::sample_rgbd_calibration(size).map(PyRgbdCalibration).or_raise()
}
