//! `lumat.Aligner` and `lumat.RgbdProcessor`.

use std::sync::Mutex;

use lumat::{
    Aligner, Device, Image, Result, RgbdProcessor, RgbdProcessorOptions, SampleType, interop,
};
use lumat_cuda::lock;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::PyDict;

use super::{Arguments, Object, PyCamera, PyRgbdCalibration};
use crate::error::{OrRaise, raise};
use crate::exchange::{self, Purpose, realsense};
use crate::exit::{Inside, detached};
use crate::image::PyImage;
use crate::ordering;
use crate::pixels::Pixels;
use crate::runtime::device_or_default;

/// Aligns the frames of one RGB-D camera, where they live. Keep it for the next frame.
///
/// With `occlusion`, a point that is hidden from the colour camera gets no colour.
#[pyclass(frozen, module = "lumat", name = "Aligner")]
pub(crate) struct PyAligner {
    calibration: Py<PyRgbdCalibration>,
    occlusion: bool,
    /// Locked only without the GIL.
    aligner: Mutex<Aligner>,
}

impl PyAligner {
    fn run(
        &self,
        frames: &[&Object<'_>],
        work: fn(&mut Aligner, &[Pixels]) -> Result<Image>,
    ) -> PyResult<PyImage> {
        let (py, _inside) = (frames[0].py(), Inside::enter(frames[0].py()));
        let frames = import_all(frames)?;
        ordering::run_on(py, &frames, || work(&mut lock(&self.aligner), &frames)).map(Into::into)
    }
}

fn import_all(frames: &[&Object<'_>]) -> PyResult<Vec<Pixels>> {
    frames.iter().map(|frame| exchange::import(frame, Purpose::Read)).collect()
}

#[pymethods]
impl PyAligner {
    #[new]
    #[pyo3(signature = (calibration, *, occlusion = true))]
    fn new(calibration: Py<PyRgbdCalibration>, occlusion: bool) -> Self {
        let aligner = Mutex::new(Aligner::new(&calibration.get().0).occlusion(occlusion));
        Self { calibration, occlusion, aligner }
    }

    /// The raw depth at each of the colour camera's pixels, or 0. The nearest surface wins.
    fn depth_to_color(&self, depth: &Object<'_>) -> PyResult<PyImage> {
        self.run(&[depth], |aligner, frames| aligner.depth_to_color(frames[0].view()))
    }

    /// The colour at each of the depth camera's pixels, or 0.
    fn color_to_depth(&self, depth: &Object<'_>, color: &Object<'_>) -> PyResult<PyImage> {
        self.run(&[depth, color], |aligner, it| aligner.color_to_depth(it[0].view(), it[1].view()))
    }

    /// Where the colour camera sees each depth pixel, as shares of its width and height, or NaN.
    fn texture_coordinates(&self, depth: &Object<'_>) -> PyResult<PyImage> {
        self.run(&[depth], |aligner, frames| aligner.texture_coordinates(frames[0].view()))
    }

    fn __getnewargs_ex__<'py>(&self, py: Python<'py>) -> Arguments<'py, (Py<PyRgbdCalibration>,)> {
        let keywords = PyDict::new(py);
        keywords.set_item("occlusion", self.occlusion)?;
        Ok(((self.calibration.clone_ref(py),), keywords))
    }
}

/// Turns one camera's raw frames into colour, aligned depth and points on `device`.
///
/// `to` is "color" or "depth", the camera whose pixels the results share; `color` is what colour is
/// converted to; `points` is "aligned", "depth" or "none", and `missing` "nan" or "zero".
/// The filters are `decimation`, `min_distance`, `max_distance`, `spatial`, `temporal` and `fill`, with
/// their own options as `spatial_alpha` and so on. `download` brings the results to the host, and
/// `mapped` chooses memory that the host and the GPU share, as is usual on an integrated GPU.
#[pyclass(frozen, module = "lumat", name = "RgbdProcessor")]
pub(crate) struct PyRgbdProcessor {
    calibration: Py<PyRgbdCalibration>,
    keywords: Py<PyDict>,
    /// Locked only without the GIL.
    processor: Mutex<RgbdProcessor>,
}

#[pymethods]
impl PyRgbdProcessor {
    #[new]
    #[pyo3(signature = (calibration, device = None, **options))]
    fn new(
        py: Python<'_>,
        calibration: Py<PyRgbdCalibration>,
        device: Option<&Object<'_>>,
        options: Option<&Bound<'_, PyDict>>,
    ) -> PyResult<Self> {
        let _inside = Inside::enter(py);
        let keywords = options.map_or_else(|| Ok(PyDict::new(py)), |options| options.copy())?;
        let mut options = RgbdProcessorOptions::default();
        crate::arguments::set_options("RgbdProcessor", &mut options, Some(&keywords))?;
        if keywords.get_item("points")?.is_some_and(|value| value.is_none()) {
            options.points = lumat::PointsOf::None;
        }
        let (cameras, device) = (calibration.get().0, device_or_default(device)?);
        let processor =
            detached(py, || RgbdProcessor::new(&cameras, device, &options)).or_raise()?;
        Ok(Self { calibration, keywords: keywords.unbind(), processor: Mutex::new(processor) })
    }

    /// Takes raw depth and perhaps colour, or pyrealsense2's set of frames. Gives an `RgbdFrame`,
    /// whose images are yours to keep.
    #[pyo3(signature = (depth, color = None))]
    fn __call__<'py>(
        &self,
        depth: &Object<'py>,
        color: Option<&Object<'py>>,
    ) -> PyResult<Object<'py>> {
        static FRAME: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
        let (py, _inside) = (depth.py(), Inside::enter(depth.py()));
        let (depth, own_color) = match realsense::convert("pair", depth)? {
            Some(pair) => {
                realsense::call(
                    py,
                    "check_unit",
                    (pair.get_item(0)?, self.calibration.get().0.unit()),
                )?;
                pair.extract()?
            }
            None => (depth.clone(), None),
        };
        let frames = Vec::from_iter([&depth].into_iter().chain(color.or(own_color.as_ref())));
        let is_array = color.map_or(Ok(false), |it| {
            it.hasattr("dtype").map(|has| has && !it.is_instance_of::<PyImage>())
        })?;
        let mut frames = import_all(&frames)?;
        if is_array && frames[1].channels() == 1 && frames[1].sample() == SampleType::U16 {
            raise!(
                PyValueError,
                "an array of uint16 may be gray, or pyrealsense2's YUYV; give the frame itself, or \
                 `asimage` of it with its `color`, as height x width x 2 of uint8 for \"yuyv\""
            );
        }
        let peers = ordering::peer_streams(py, &frames)?;
        let frame = ordering::run(py, &peers, || {
            // The processor's own streams must keep in order with the other library's, both ways.
            let join = |frames: &mut [Pixels]| {
                let shared =
                    frames.iter_mut().filter(|it| !peers.is_empty() && it.device() != Device::Cpu);
                shared.into_iter().try_for_each(|it| interop([], [it.view_mut()], |_, _, _| Ok(())))
            };
            join(&mut frames)?;
            let color = frames.get(1).map(|color| color.view());
            let frame = lock(&self.processor).process_owned(frames[0].view(), color)?;
            join(&mut frames).map(|()| frame)
        })?;
        let images = (
            frame.color.map(PyImage::from),
            PyImage::from(frame.depth),
            frame.points.map(PyImage::from),
        );
        FRAME.import(py, "lumat._frames", "RgbdFrame")?.call1(images)
    }

    /// Makes the temporal filter forget its frames.
    fn reset(&self, py: Python<'_>) {
        detached(py, || lock(&self.processor).reset());
    }

    /// The camera whose pixels the colour and the aligned depth have.
    #[getter]
    fn camera(&self, py: Python<'_>) -> PyCamera {
        PyCamera(detached(py, || lock(&self.processor).camera()))
    }

    /// Where it works.
    #[getter]
    fn device(&self, py: Python<'_>) -> String {
        detached(py, || lock(&self.processor).device()).to_string()
    }

    /// Whether frames and results lie in memory that the host and the GPU share.
    #[getter]
    fn is_mapped(&self, py: Python<'_>) -> bool {
        detached(py, || lock(&self.processor).is_mapped())
    }

    fn __getnewargs_ex__<'py>(
        &self,
        py: Python<'py>,
    ) -> Arguments<'py, (Py<PyRgbdCalibration>, String)> {
        Ok(((self.calibration.clone_ref(py), self.device(py)), self.keywords.bind(py).copy()?))
    }
}
