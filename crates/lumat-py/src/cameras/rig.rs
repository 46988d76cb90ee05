//! `lumat.StereoCalibration` and `lumat.Rectifier`.

use std::sync::Mutex;

use lumat::{Camera, Matrix, Rectifier, RectifierOptions, Size, StereoCalibration};
use lumat_cuda::lock;
use pyo3::prelude::*;
use pyo3::types::PyDict;

use super::{Arguments, Object, PyCamera, array, matrix_array};
use crate::error::OrRaise;
use crate::exchange::{self, Purpose};
use crate::exit::{Inside, detached};
use crate::image::PyImage;
use crate::records::matrix;
use crate::{arguments, ordering};

type Pair<T> = (T, T);

fn arrays<'py>(py: Python<'py>, [left, right]: [Matrix; 2]) -> PyResult<Pair<Object<'py>>> {
    Ok((matrix_array(py, &left)?, matrix_array(py, &right)?))
}

fn objects(cameras: [Camera; 2]) -> Pair<PyCamera> {
    cameras.map(PyCamera).into()
}

/// Two cameras, with R and T as `cv2.stereoCalibrate` gives them, in metres. `rectification` fixes
/// the rectified pair, as `((R1, R2), (left, right))` with two pinhole cameras.
#[pyclass(frozen, eq, module = "lumat", name = "StereoCalibration")]
#[derive(PartialEq)]
pub(crate) struct PyStereoCalibration(pub(crate) StereoCalibration);

#[pymethods]
impl PyStereoCalibration {
    #[new]
    #[pyo3(signature = (
        left, right, rotation, translation, *, rectification = None, disparities_hint = None
    ))]
    fn new(
        left: &PyCamera,
        right: &PyCamera,
        rotation: &Object<'_>,
        translation: &Object<'_>,
        rectification: Option<([Object<'_>; 2], [Py<PyCamera>; 2])>,
        disparities_hint: Option<u32>,
    ) -> PyResult<Self> {
        let (rotation, translation) = (matrix(rotation)?, matrix(translation)?);
        let mut rig =
            StereoCalibration::new(left.0, right.0, &rotation, &translation).or_raise()?;
        if let Some(([first, second], cameras)) = rectification {
            let (rotations, cameras) =
                ([matrix(&first)?, matrix(&second)?], cameras.map(|it| it.get().0));
            rig = rig.with_rectification(rotations.each_ref(), cameras).or_raise()?;
        }
        Ok(Self(disparities_hint.into_iter().fold(rig, StereoCalibration::with_disparities_hint)))
    }

    /// A rig whose pictures are rectified already: two pinholes that differ in cx at most, and the
    /// metres between them.
    #[staticmethod]
    fn rectified(left: &PyCamera, right: &PyCamera, baseline: f64) -> PyResult<Self> {
        StereoCalibration::rectified(left.0, right.0, baseline).map(Self).or_raise()
    }

    /// The left camera.
    #[getter]
    fn left(&self) -> PyCamera {
        PyCamera(self.0.left())
    }

    /// The right camera.
    #[getter]
    fn right(&self) -> PyCamera {
        PyCamera(self.0.right())
    }

    /// R: a point p of the left camera's frame is `R @ p + T` in the right one's.
    #[getter]
    fn rotation<'py>(&self, py: Python<'py>) -> PyResult<Object<'py>> {
        matrix_array(py, &self.0.rotation())
    }

    /// T, in metres.
    #[getter]
    fn translation<'py>(&self, py: Python<'py>) -> PyResult<Object<'py>> {
        array(py, &self.0.translation(), &[3])
    }

    /// The metres between the cameras.
    #[getter]
    fn baseline(&self) -> f64 {
        self.0.baseline()
    }

    /// The (width, height) of one view, or None.
    #[getter]
    fn size(&self) -> Option<Pair<usize>> {
        self.0.size().map(|size| (size.width, size.height))
    }

    /// Its own rectification, or None.
    #[getter]
    fn rectification<'py>(
        &self,
        py: Python<'py>,
    ) -> PyResult<Option<(Pair<Object<'py>>, Pair<PyCamera>)>> {
        let Some((rotations, cameras)) = self.0.rectification() else { return Ok(None) };
        Ok(Some((arrays(py, rotations)?, objects(cameras))))
    }

    /// Middlebury's `ndisp`, or None.
    #[getter]
    fn disparities_hint(&self) -> Option<u32> {
        self.0.disparities_hint()
    }

    fn __getnewargs_ex__<'py>(&self, py: Python<'py>) -> Arguments<'py, Pair<PyCamera>> {
        let keywords = PyDict::new(py);
        keywords.set_item("rotation", self.rotation(py)?)?;
        keywords.set_item("translation", self.translation(py)?)?;
        keywords.set_item("rectification", self.rectification(py)?)?;
        keywords.set_item("disparities_hint", self.disparities_hint())?;
        Ok(((self.left(), self.right()), keywords))
    }

    fn __repr__(&self) -> String {
        let size = self.0.size().map(|size| format!(" at {size}")).unwrap_or_default();
        format!("<lumat.StereoCalibration with a baseline of {:.4} m{size}>", self.baseline())
    }
}

/// Rectifies a rig's pictures, each of `size`, as `cv2.stereoRectify` and `cv2.remap` do.
///
/// `alpha` goes from 0, which shows no border, to 1, which keeps every pixel. Without it, the
/// calibration's own rectification is used if it has one. `method` is that of `remap`.
#[pyclass(frozen, module = "lumat", name = "Rectifier")]
pub(crate) struct PyRectifier {
    calibration: StereoCalibration,
    size: Size,
    options: RectifierOptions,
    /// Locked only without the GIL.
    rectifier: Mutex<Rectifier>,
}

impl PyRectifier {
    fn ask<R: Send>(&self, py: Python<'_>, question: fn(&Rectifier) -> R) -> R {
        detached(py, || question(&lock(&self.rectifier)))
    }
}

#[pymethods]
impl PyRectifier {
    #[new]
    #[pyo3(signature = (calibration, size, *, alpha = None, method = "linear"))]
    fn new(
        calibration: &PyStereoCalibration,
        size: &Object<'_>,
        alpha: Option<f64>,
        method: &str,
    ) -> PyResult<Self> {
        let (calibration, size) = (calibration.0.clone(), arguments::size(size)?);
        let mut options = RectifierOptions::default();
        (options.alpha, options.method) = (alpha, method.parse().or_raise()?);
        let rectifier = Mutex::new(Rectifier::new(&calibration, size, &options).or_raise()?);
        Ok(Self { calibration, size, options, rectifier })
    }

    /// The rectified left and right picture, where the given ones live.
    fn __call__(&self, left: &Object<'_>, right: &Object<'_>) -> PyResult<Pair<PyImage>> {
        let _inside = Inside::enter(left.py());
        let views =
            [exchange::import(left, Purpose::Read)?, exchange::import(right, Purpose::Read)?];
        let rectify = || lock(&self.rectifier).rectify(views[0].view(), views[1].view());
        ordering::run_on(left.py(), &views, rectify)
            .map(|(left, right)| (left.into(), right.into()))
    }

    /// The disparity, missing in the border of the rectified left view, which no camera saw.
    fn drop_border(&self, disparity: &Object<'_>) -> PyResult<PyImage> {
        let _inside = Inside::enter(disparity.py());
        let maps = [exchange::import(disparity, Purpose::Read)?];
        let dropped = || lock(&self.rectifier).drop_border(maps[0].view());
        ordering::run_on(disparity.py(), &maps, dropped).map(Into::into)
    }

    /// The 4 x 4 matrix for `disparity_to_depth` and `disparity_to_points`, which gives metres.
    #[getter]
    fn q<'py>(&self, py: Python<'py>) -> PyResult<Object<'py>> {
        matrix_array(py, &self.ask(py, Rectifier::q))
    }

    /// The two pinhole cameras of the rectified pair.
    #[getter]
    fn cameras(&self, py: Python<'_>) -> Pair<PyCamera> {
        objects(self.ask(py, Rectifier::cameras))
    }

    /// R1 and R2, which turn each real camera's frame into the rectified one's.
    #[getter]
    fn rotations<'py>(&self, py: Python<'py>) -> PyResult<Pair<Object<'py>>> {
        arrays(py, self.ask(py, Rectifier::rotations))
    }

    /// Whether the pictures are rectified already, so that a call only copies them.
    #[getter]
    fn is_identity(&self, py: Python<'_>) -> bool {
        self.ask(py, Rectifier::is_identity)
    }

    fn __getnewargs_ex__<'py>(&self, py: Python<'py>) -> Arguments<'py, (PyStereoCalibration,)> {
        let keywords = PyDict::new(py);
        keywords.set_item("size", (self.size.width, self.size.height))?;
        keywords.set_item("alpha", self.options.alpha)?;
        keywords.set_item("method", self.options.method.name())?;
        Ok(((PyStereoCalibration(self.calibration.clone()),), keywords))
    }

    fn __repr__(&self) -> String {
        format!("<lumat.Rectifier for {}>", self.size)
    }
}
