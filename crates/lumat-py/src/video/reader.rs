//! `lumat.VideoReader`.

use std::path::PathBuf;
use std::sync::Mutex;

use lumat::{Device, Result, VideoInfo, VideoReadOptions, VideoReader};
use lumat_cuda::lock;
use pyo3::prelude::*;
use pyo3::types::PyDict;

use super::{Object, PATIENCE, frame_object};
use crate::exit::{Inside, detached};
use crate::runtime::device_or_default;
use crate::{arguments, ordering};

/// Frames of a video file, a stream, a camera ("/dev/video2", or 2), a folder of pictures or their
/// pattern ("frames/%04d.png"), on `device`. Iterating gives a `VideoFrame` for each.
///
/// `color` is what frames are converted to: "rgb", or with "none" nothing. `decoder` is "auto",
/// "software", "nvdec" or "nvjpeg". A camera is asked for `camera_size`, `fps` and `camera_format`
/// ("yuyv" or "mjpeg"). With `live`, frames that are not read in time are dropped, as they are from
/// cameras and streams. Those fail after `timeout` seconds of silence.
#[pyclass(frozen, module = "lumat", name = "VideoReader")]
pub(crate) struct PyVideoReader {
    pub(super) info: VideoInfo,
    device: Device,
    /// Locked only without the GIL.
    pub(super) reader: Mutex<VideoReader>,
}

impl PyVideoReader {
    fn with<R: Send>(
        &self,
        py: Python<'_>,
        body: impl FnOnce(&mut VideoReader) -> Result<R> + Send,
    ) -> PyResult<R> {
        ordering::run(py, &[], || body(&mut lock(&self.reader)))
    }
}

#[pymethods]
impl PyVideoReader {
    #[new]
    #[pyo3(signature = (source, device = None, **options))]
    fn new(
        source: &Object<'_>,
        device: Option<&Object<'_>>,
        options: Option<&Bound<'_, PyDict>>,
    ) -> PyResult<Self> {
        let (py, _inside) = (source.py(), Inside::enter(source.py()));
        let name = match source.extract::<u32>() {
            Ok(index) => PathBuf::from(format!("/dev/video{index}")),
            Err(_) => source.extract()?,
        };
        let (device, mut settings) = (device_or_default(device)?, VideoReadOptions::default());
        arguments::set_options("VideoReader", &mut settings, options)?;
        let opened = ordering::run(py, &[], || VideoReader::open(&name, device, &settings));
        if opened.is_err() && !name.to_string_lossy().contains([':', '%']) {
            // This raises Python's own FileNotFoundError.
            py.import("os")?.call_method1("stat", (name.as_os_str(),))?;
        }
        let reader = opened?;
        Ok(Self { info: reader.info().clone(), device, reader: reader.into() })
    }

    /// The next frame, or None at the end. A damaged file, or a live source that stops, raises.
    fn read<'py>(&self, py: Python<'py>) -> PyResult<Option<Object<'py>>> {
        let _inside = Inside::enter(py);
        let attempt =
            |reader: &mut VideoReader| reader.wait(PATIENCE)?.then(|| reader.read()).transpose();
        loop {
            if let Some(frame) = self.with(py, attempt)? {
                return frame.map(|frame| frame_object(py, frame)).transpose();
            }
            py.check_signals()?;
        }
    }

    /// Passes over up to `count` frames without converting them. Gives how many there were.
    fn skip_frames(&self, py: Python<'_>, count: u64) -> PyResult<u64> {
        self.with(py, |reader| reader.skip_frames(count))
    }

    /// Lets go of the source and the decoder. There are no more frames after this.
    fn close(&self, py: Python<'_>) {
        detached(py, || lock(&self.reader).close());
    }

    /// The (width, height) of the first frame, upright.
    #[getter]
    fn size(&self) -> (usize, usize) {
        (self.info.size.width, self.info.size.height)
    }

    /// The usual number of frames a second.
    #[getter]
    fn fps(&self) -> f64 {
        self.info.fps
    }

    /// The codec, such as "h264", or "pictures".
    #[getter]
    fn codec(&self) -> &str {
        &self.info.codec
    }

    /// The length in frames: exact for MP4 and pictures, and else from the duration.
    #[getter]
    fn frames(&self) -> Option<u64> {
        self.info.frames
    }

    /// The length in seconds.
    #[getter]
    fn duration(&self) -> Option<f64> {
        self.info.duration.map(|it| it.as_secs_f64())
    }

    /// Bits of a sample. Frames with more than 8 are uint16, stretched over its whole range.
    #[getter]
    fn bits(&self) -> u32 {
        self.info.bits
    }

    /// The stream's matrix: "bt601", "bt709" or "bt2020".
    #[getter]
    fn matrix(&self) -> &str {
        self.info.matrix.name()
    }

    /// The stream's range: "limited" or "full".
    #[getter]
    fn range(&self) -> &str {
        self.info.range.name()
    }

    /// The stream's transfer function: "sdr", "pq" or "hlg".
    #[getter]
    fn transfer(&self) -> &str {
        self.info.transfer.name()
    }

    /// Whether the source has sound.
    #[getter]
    fn has_audio(&self) -> bool {
        self.info.has_audio
    }

    /// Whether frames that are not read in time are dropped.
    #[getter]
    fn is_live(&self) -> bool {
        self.info.is_live
    }

    /// How many have been.
    #[getter]
    fn dropped(&self, py: Python<'_>) -> u64 {
        detached(py, || lock(&self.reader).dropped())
    }

    /// What decodes: "software", "nvdec" or "nvjpeg".
    #[getter]
    fn decoder(&self) -> &str {
        self.info.decoder.name()
    }

    /// Why "auto" did not take NVDEC on a GPU.
    #[getter]
    fn why_not_nvdec(&self) -> Option<&str> {
        self.info.why_not_nvdec.as_deref()
    }

    /// With nvJPEG, how many pictures so far were not for it.
    #[getter]
    fn decoded_on_cpu(&self, py: Python<'_>) -> u64 {
        detached(py, || lock(&self.reader).decoded_on_cpu())
    }

    /// Where its frames live.
    #[getter]
    fn device(&self) -> String {
        self.device.to_string()
    }

    fn __iter__(this: Py<Self>) -> Py<Self> {
        this
    }

    fn __next__<'py>(&self, py: Python<'py>) -> PyResult<Option<Object<'py>>> {
        self.read(py)
    }

    fn __enter__(this: Py<Self>) -> Py<Self> {
        this
    }

    #[pyo3(signature = (*_exception))]
    fn __exit__(&self, py: Python<'_>, _exception: &Object<'_>) {
        self.close(py);
    }

    fn __repr__(&self) -> String {
        let (VideoInfo { codec, size, fps, decoder, .. }, device) = (&self.info, self.device);
        format!("<lumat.VideoReader {codec} {size} at {fps:.2} fps, by {decoder}, on {device}>")
    }
}
