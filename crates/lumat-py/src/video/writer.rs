//! `lumat.VideoWriter`.

use std::path::PathBuf;
use std::sync::Mutex;

use lumat::{VideoWriteOptions, VideoWriter};
use lumat_core::invalid;
use lumat_cuda::lock;
use pyo3::prelude::*;
use pyo3::types::PyDict;

use super::{Object, PyVideoReader};
use crate::error::OrRaise;
use crate::exchange::{self, Purpose};
use crate::exit::{Inside, detached};
use crate::{arguments, ordering};

/// Writes images from any device to a video file, whose extension picks the container. The file
/// appears when the writer is closed, as at the end of `with`.
///
/// `like` is a reader whose rate, colour space and sound the file gets.
/// The options are `fps`, `codec` ("h264", "hevc", "vp9", "av1", "mjpeg" or "ffv1"), `quality` (1 to
/// 100) or `bitrate`, `encoder` ("auto", "software" or "nvenc"), `matrix` and `transfer`.
#[pyclass(frozen, module = "lumat", name = "VideoWriter")]
pub(crate) struct PyVideoWriter {
    /// The reader whose sound is kept.
    audio: Option<Py<PyVideoReader>>,
    /// Locked only without the GIL.
    writer: Mutex<Option<VideoWriter>>,
}

#[pymethods]
impl PyVideoWriter {
    #[new]
    #[pyo3(signature = (path, *, like = None, audio = true, **options))]
    fn new(
        py: Python<'_>,
        path: PathBuf,
        like: Option<Py<PyVideoReader>>,
        audio: bool,
        options: Option<&Bound<'_, PyDict>>,
    ) -> PyResult<Self> {
        let _inside = Inside::enter(py);
        let mut settings =
            like.as_ref().map(|it| VideoWriteOptions::like(&it.get().info)).unwrap_or_default();
        arguments::set_options("VideoWriter", &mut settings, options)?;
        let writer = detached(py, || VideoWriter::create(path, &settings)).or_raise()?;
        Ok(Self {
            audio: like.filter(|it| audio && it.get().info.has_audio),
            writer: Some(writer).into(),
        })
    }

    /// Adds a frame at `timestamp` seconds, or else one period after the last.
    #[pyo3(signature = (image, timestamp = None))]
    fn write(&self, image: &Object<'_>, timestamp: Option<f64>) -> PyResult<()> {
        let (pixels, timestamp) =
            (exchange::import(image, Purpose::Read)?, super::timestamp(timestamp)?);
        ordering::run_on(image.py(), [&pixels], || match (lock(&self.writer).as_mut(), timestamp) {
            (Some(writer), Some(timestamp)) => writer.write_at(pixels.view(), timestamp),
            (Some(writer), None) => writer.write(pixels.view()),
            (None, _) => Err(invalid!("the writer is closed")),
        })
    }

    /// Waits for the encoder, and gives the file its name.
    fn close(&self, py: Python<'_>) -> PyResult<()> {
        let finish = || match (lock(&self.writer).take(), &self.audio) {
            (Some(writer), Some(reader)) => {
                writer.finish_with_audio(&lock(&reader.get().reader)).map(drop)
            }
            (Some(writer), None) => writer.finish(),
            (None, _) => Ok(()),
        };
        detached(py, finish).or_raise()
    }

    /// The encoder, such as "libx264" or "h264_nvenc", from the first frame until the writer is closed.
    #[getter]
    fn encoder(&self, py: Python<'_>) -> Option<String> {
        detached(py, || lock(&self.writer).as_ref()?.encoder().map(String::from))
    }

    fn __enter__(this: Py<Self>) -> Py<Self> {
        this
    }

    fn __exit__(
        &self,
        kind: &Object<'_>,
        _value: &Object<'_>,
        _trace: &Object<'_>,
    ) -> PyResult<()> {
        // An exception on its way says more than what follows from it.
        self.close(kind.py()).or_else(|error| if kind.is_none() { Err(error) } else { Ok(()) })
    }
}
