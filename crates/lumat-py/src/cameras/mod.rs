//! Cameras, stereo rigs, RGB-D cameras, and their files. The classes pickle as their constructors' arguments.

mod camera;
mod processing;
mod rgbd;
mod rig;

use std::path::PathBuf;

pub(crate) use camera::PyCamera;
use lumat::{CalibrationOptions, Matrix};
pub(crate) use processing::{PyAligner, PyRgbdProcessor};
use pyo3::prelude::*;
use pyo3::types::PyDict;
pub(crate) use rgbd::{PyRgbdCalibration, read_rgbd_calibration};
pub(crate) use rig::{PyRectifier, PyStereoCalibration};

use crate::error::OrRaise;
use crate::exchange::{self, Purpose};
use crate::exit::{Inside, detached};
use crate::files::existing;
use crate::image::PyImage;
use crate::{Object, ordering};

/// What `__getnewargs_ex__` gives.
type Arguments<'py, Positional> = PyResult<(Positional, Bound<'py, PyDict>)>;

fn array<'py>(py: Python<'py>, values: &[f64], shape: &[usize]) -> PyResult<Object<'py>> {
    let _inside = Inside::enter(py);
    exchange::numpy(py)?.call_method1("array", (values,))?.call_method1("reshape", (shape,))
}

fn matrix_array<'py>(py: Python<'py>, matrix: &Matrix) -> PyResult<Object<'py>> {
    array(py, matrix.as_slice(), &[matrix.rows(), matrix.columns()])
}

/// Paths that were given one by one, or as one list.
fn existing_files(paths: Vec<Object<'_>>) -> PyResult<Vec<PathBuf>> {
    let listed = if let [only] = &paths[..] { only.extract::<Vec<Object>>().ok() } else { None };
    listed.unwrap_or(paths).iter().map(existing).collect()
}

fn file_options(model: Option<&str>, camera: Option<u32>) -> PyResult<CalibrationOptions> {
    let mut options = CalibrationOptions::default();
    (options.model, options.camera) = (model.map(str::parse).transpose().or_raise()?, camera);
    Ok(options)
}

/// Reads one camera from a calibration file. Where the file has several, `camera` is its number:
/// KITTI's or Kalibr's own, and elsewhere 0 for left and 1 for right. `model` is "brown_conrady" or
/// "fisheye", for a file that has four coefficients and does not say which.
#[pyfunction]
#[pyo3(signature = (path, *, model = None, camera = None))]
pub(crate) fn read_camera(
    path: &Object<'_>,
    model: Option<&str>,
    camera: Option<u32>,
) -> PyResult<PyCamera> {
    let (py, path, options) = (path.py(), existing(path)?, file_options(model, camera)?);
    detached(py, || lumat::read_camera(path, &options)).map(PyCamera).or_raise()
}

/// Reads a stereo rig from files of OpenCV, ROS, Kalibr, KITTI, Middlebury or libSGM, or from a list
/// of them. `unit` is that of the baseline: "m", "cm" or "mm"; or else `square` is the metres in a
/// chessboard's square that was taken as 1. `camera` and `right_camera` choose
/// among KITTI's or Kalibr's, and `model` is as for `read_camera`.
#[pyfunction]
#[pyo3(signature = (*paths, unit = None, square = None, model = None, camera = None, right_camera = None))]
pub(crate) fn read_stereo_calibration(
    py: Python<'_>,
    paths: Vec<Object<'_>>,
    unit: Option<&str>,
    square: Option<f64>,
    model: Option<&str>,
    camera: Option<u32>,
    right_camera: Option<u32>,
) -> PyResult<PyStereoCalibration> {
    let paths = existing_files(paths)?;
    let mut options = file_options(model, camera)?;
    options.unit = unit.map(str::parse).transpose().or_raise()?;
    (options.square, options.right_camera) = (square, right_camera);
    let rig = detached(py, || lumat::read_stereo_calibration(&paths, &options));
    rig.map(PyStereoCalibration).or_raise()
}

/// Writes points (height x width x 3, float32) as a binary PLY file, in the order of their pixels and
/// without those that are NaN. `colors` is a picture of the same size.
#[pyfunction]
#[pyo3(signature = (path, points, colors = None))]
pub(crate) fn write_ply(
    path: PathBuf,
    points: &Object<'_>,
    colors: Option<&Object<'_>>,
) -> PyResult<()> {
    let (py, points) = (points.py(), exchange::import(points, Purpose::Read)?);
    let colors = colors.map(|colors| exchange::import(colors, Purpose::Read)).transpose()?;
    ordering::run_on(py, [&points].into_iter().chain(&colors), || {
        lumat::write_ply(path, points.view(), colors.as_ref().map(|colors| colors.view()))
    })
}

/// The left and the right half of a frame that holds both views. They share its memory.
#[pyfunction]
pub(crate) fn split_side_by_side(frame: &Object<'_>) -> PyResult<(PyImage, PyImage)> {
    let frame = exchange::import(frame, Purpose::Read)?;
    let left = frame.viewed(|frame| Ok(lumat::split_side_by_side(frame)?.0)).or_raise()?;
    let right = frame.viewed(|frame| Ok(lumat::split_side_by_side(frame)?.1)).or_raise()?;
    Ok((left.into(), right.into()))
}
