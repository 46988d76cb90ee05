//! `lumat.Camera`.

use lumat::{Camera, Distortion};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use super::{Arguments, Object, array, matrix_array};
use crate::error::{OrRaise, raise};
use crate::exchange::realsense;
use crate::exit::{Inside, detached};
use crate::records::{self, numbers};
use crate::{arguments, exchange};

/// A camera's 3 x 3 matrix and its lens's coefficients, as OpenCV has them. `model` is
/// "brown_conrady", "fisheye", "inverse_brown_conrady" or "ftheta", and `size` the (width, height)
/// that it was calibrated at. pyrealsense2's intrinsics may stand for all of them.
#[pyclass(frozen, eq, module = "lumat", name = "Camera")]
#[derive(PartialEq)]
pub(crate) struct PyCamera(pub(super) Camera);

/// The shape of an array less its last axis, which has `length`, and its numbers.
fn vectors(name: &str, value: &Object<'_>, length: usize) -> PyResult<(Vec<usize>, Vec<f64>)> {
    let (mut shape, values) = numbers(value)?;
    if shape.pop_if(|last| *last == length).is_none() {
        raise!(
            PyValueError,
            "{name} have {length} numbers in their last axis, not shape {shape:?}"
        );
    }
    Ok((shape, values))
}

impl PyCamera {
    /// From a `Camera`, or from pyrealsense2's intrinsics.
    pub(super) fn of(value: &Object<'_>) -> PyResult<Camera> {
        let converted = realsense::convert("camera", value)?;
        Ok(converted.as_ref().unwrap_or(value).cast::<Self>()?.get().0)
    }
}

#[pymethods]
impl PyCamera {
    #[new]
    #[pyo3(signature = (matrix, distortion = None, *, model = None, size = None))]
    fn new(
        matrix: &Object<'_>,
        distortion: Option<&Object<'_>>,
        model: Option<&Object<'_>>,
        size: Option<&Object<'_>>,
    ) -> PyResult<Self> {
        if let Some(camera) = realsense::convert("camera", matrix)? {
            if distortion.is_some() || size.is_some() {
                raise!(PyTypeError, "pyrealsense2's intrinsics hold the lens and the size already");
            }
            return Self::of(&camera).map(Self);
        }
        let coefficients = distortion.map(numbers).transpose()?.map_or(vec![0.0; 4], |it| it.1);
        let model = match model {
            Some(model) => {
                realsense::convert("lens_model", model)?.unwrap_or(model.clone()).extract()?
            }
            None => "brown_conrady".to_owned(),
        };
        let distortion = Distortion::new(model.parse().or_raise()?, &coefficients).or_raise()?;
        let camera = Camera::new(&records::matrix(matrix)?, distortion).or_raise()?;
        let size = size.map(arguments::size).transpose()?;
        Ok(Self(size.into_iter().fold(camera, Camera::with_size)))
    }

    /// The camera matrix.
    #[getter]
    fn matrix<'py>(&self, py: Python<'py>) -> PyResult<Object<'py>> {
        matrix_array(py, &self.0.matrix())
    }

    /// The lens's coefficients, in OpenCV's order.
    #[getter]
    fn distortion<'py>(&self, py: Python<'py>) -> PyResult<Object<'py>> {
        let distortion = self.0.distortion();
        array(py, distortion.coefficients(), &[distortion.coefficients().len()])
    }

    /// What the coefficients mean.
    #[getter]
    fn model(&self) -> &'static str {
        self.0.distortion().model().name()
    }

    /// The (width, height) that it was calibrated at, or None.
    #[getter]
    fn size(&self) -> Option<(usize, usize)> {
        self.0.size().map(|size| (size.width, size.height))
    }

    /// Its keywords for `undistort` and `project_points`: `lm.undistort(image, **camera.options)`.
    #[getter]
    fn options<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        let options = PyDict::new(py);
        options.set_item("matrix", self.matrix(py)?)?;
        options.set_item("distortion", self.distortion(py)?)?;
        options.set_item("model", self.model())?;
        Ok(options)
    }

    /// The pixels (..., 2) that see points (..., 3), on the host and in float64. A point that is not
    /// in front of the camera gives NaN.
    fn project<'py>(&self, points: &Object<'py>) -> PyResult<Object<'py>> {
        let (py, (shape, points)) = (points.py(), vectors("points", points, 3)?);
        let project = |&point: &[f64; 3]| self.0.project(point);
        let pixels: Vec<_> =
            detached(py, || points.as_chunks().0.iter().flat_map(project).collect());
        array(py, &pixels, &[&shape[..], &[2]].concat())
    }

    /// The points (..., 3) that pixels (..., 2) see at z = `depth`, which is one number or one for
    /// each, and 1 by default. They are NaN without a positive depth, or where no ray reaches a pixel.
    #[pyo3(signature = (pixels, depth = None))]
    fn unproject<'py>(
        &self,
        pixels: &Object<'py>,
        depth: Option<&Object<'py>>,
    ) -> PyResult<Object<'py>> {
        let _inside = Inside::enter(pixels.py());
        let (py, (shape, pixels)) = (pixels.py(), vectors("pixels", pixels, 2)?);
        let spread = |depth| exchange::numpy(py)?.call_method1("broadcast_to", (depth, &shape));
        let depths = depth.map_or(Ok(vec![1.0]), |it| numbers(&spread(it)?).map(|it| it.1))?;
        let points: Vec<_> = detached(py, || {
            let pairs = pixels.as_chunks().0.iter().zip(depths.iter().cycle());
            pairs.flat_map(|(&pixel, &depth)| self.0.unproject(pixel, depth)).collect()
        });
        array(py, &points, &[&shape[..], &[3]].concat())
    }

    fn __getnewargs_ex__<'py>(&self, py: Python<'py>) -> Arguments<'py, (Object<'py>,)> {
        let keywords = self.options(py)?;
        keywords.del_item("matrix")?;
        keywords.set_item("size", self.size())?;
        Ok(((self.matrix(py)?,), keywords))
    }

    fn __repr__(&self) -> String {
        let (camera, lens) = (self.0, self.0.distortion());
        format!(
            "<lumat.Camera f={:?} c={:?} {} {:?}{}>",
            camera.focal_lengths(),
            camera.principal_point(),
            lens.model(),
            lens.coefficients(),
            camera.size().map(|size| format!(" at {size}")).unwrap_or_default()
        )
    }
}
