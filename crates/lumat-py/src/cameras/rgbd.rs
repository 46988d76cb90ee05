//! `lumat.RgbdCalibration`, and where one comes from.

use lumat::{RgbdCalibration, RgbdCalibrationOptions};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use super::{Arguments, Object, PyCamera, array, existing_files, matrix_array};
use crate::arguments;
use crate::error::{OrRaise, raise};
use crate::exchange::realsense;
use crate::exit::detached;
use crate::records::matrix;

/// A depth camera and a colour camera, each with its size, or pyrealsense2's intrinsics.
///
/// A point p of the depth camera is `rotation @ p + translation` to the colour camera. pyrealsense2's
/// extrinsics may stand for both. `unit` is the metres in one count of raw depth.
#[pyclass(frozen, eq, module = "lumat", name = "RgbdCalibration")]
#[derive(PartialEq)]
pub(crate) struct PyRgbdCalibration(pub(crate) RgbdCalibration);

#[pymethods]
impl PyRgbdCalibration {
    #[new]
    #[pyo3(signature = (depth, color, rotation, translation = None, *, unit = 0.001))]
    fn new(
        depth: &Object<'_>,
        color: &Object<'_>,
        rotation: &Object<'_>,
        translation: Option<&Object<'_>>,
        unit: f64,
    ) -> PyResult<Self> {
        let (rotation, translation) = match (translation, realsense::convert("pose", rotation)?) {
            (None, Some(pose)) => pose.extract()?,
            (Some(translation), None) => (rotation.clone(), translation.clone()),
            _ => raise!(
                PyTypeError,
                "give a rotation and a translation, or pyrealsense2's extrinsics"
            ),
        };
        let (depth, color) = (PyCamera::of(depth)?, PyCamera::of(color)?);
        let (rotation, translation) = (matrix(&rotation)?, matrix(&translation)?);
        RgbdCalibration::new(depth, color, &rotation, &translation, unit).map(Self).or_raise()
    }

    /// For depth that is already aligned to the colour of `camera`.
    #[staticmethod]
    #[pyo3(signature = (camera, *, unit = 0.001))]
    fn aligned(camera: &Object<'_>, unit: f64) -> PyResult<Self> {
        RgbdCalibration::aligned(PyCamera::of(camera)?, unit).map(Self).or_raise()
    }

    /// From pyrealsense2: a pipeline's profile, a set of frames, or a depth and a colour frame.
    #[staticmethod]
    #[pyo3(signature = (source, color = None))]
    fn from_realsense<'py>(
        source: &Object<'py>,
        color: Option<&Object<'py>>,
    ) -> PyResult<Object<'py>> {
        realsense::call(source.py(), "calibration", (source, color))
    }

    /// The same cameras, with the depth that `decimate_depth` leaves.
    fn decimated(&self, factor: u32) -> PyResult<Self> {
        self.0.decimated(factor).map(Self).or_raise()
    }

    /// The depth camera.
    #[getter]
    fn depth(&self) -> PyCamera {
        PyCamera(self.0.depth())
    }

    /// The colour camera.
    #[getter]
    fn color(&self) -> PyCamera {
        PyCamera(self.0.color())
    }

    /// The rotation from the depth camera to the colour camera.
    #[getter]
    fn rotation<'py>(&self, py: Python<'py>) -> PyResult<Object<'py>> {
        matrix_array(py, &self.0.rotation())
    }

    /// The translation, in metres.
    #[getter]
    fn translation<'py>(&self, py: Python<'py>) -> PyResult<Object<'py>> {
        array(py, &self.0.translation(), &[3])
    }

    /// The metres in one count of raw depth.
    #[getter]
    fn unit(&self) -> f64 {
        self.0.unit()
    }

    /// Whether both cameras are one.
    #[getter]
    fn is_aligned(&self) -> bool {
        self.0.is_aligned()
    }

    fn __getnewargs_ex__<'py>(&self, py: Python<'py>) -> Arguments<'py, (PyCamera, PyCamera)> {
        let keywords = PyDict::new(py);
        keywords.set_item("rotation", self.rotation(py)?)?;
        keywords.set_item("translation", self.translation(py)?)?;
        keywords.set_item("unit", self.unit())?;
        Ok(((self.depth(), self.color()), keywords))
    }

    fn __repr__(&self) -> String {
        let (depth, color) = (self.0.depth_size(), self.0.color_size());
        format!("<lumat.RgbdCalibration of {depth} depth and {color} colour>")
    }
}

/// Reads an RGB-D camera from JSON, the printout of `rs-enumerate-devices -c`, ROS's messages or
/// Open3D's JSON, or from a list of files. The sizes pick among several modes. `unit` is the metres in
/// one count of depth, and `only` reads the "depth" or the "color" camera alone.
#[pyfunction]
#[pyo3(signature = (*paths, depth_size = None, color_size = None, unit = None, only = None))]
pub(crate) fn read_rgbd_calibration(
    py: Python<'_>,
    paths: Vec<Object<'_>>,
    depth_size: Option<&Object<'_>>,
    color_size: Option<&Object<'_>>,
    unit: Option<f64>,
    only: Option<&str>,
) -> PyResult<PyRgbdCalibration> {
    let (paths, mut options) = (existing_files(paths)?, RgbdCalibrationOptions::default());
    options.depth_size = depth_size.map(arguments::size).transpose()?;
    options.color_size = color_size.map(arguments::size).transpose()?;
    (options.unit, options.only) = (unit, only.map(str::parse).transpose().or_raise()?);
    detached(py, || lumat::read_rgbd_calibration(&paths, &options))
        .map(PyRgbdCalibration)
        .or_raise()
}
