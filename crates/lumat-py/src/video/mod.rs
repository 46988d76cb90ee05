//! Video, cameras and windows.

mod decoders;
mod reader;
mod window;
mod writer;

use std::time::Duration;

pub(crate) use decoders::{PyJpegDecoder, PyPacketDecoder};
use lumat::VideoFrame;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
pub(crate) use reader::PyVideoReader;
pub(crate) use window::{
    destroy_all_windows, destroy_window, imshow, is_window_open, set_window_title, wait_key,
    window_uses_opengl,
};
pub(crate) use writer::PyVideoWriter;

use crate::Object;
use crate::error::raise;
use crate::image::PyImage;

/// The longest wait between two looks for Ctrl-C.
const PATIENCE: Duration = Duration::from_millis(50);

fn frame_object(py: Python<'_>, frame: VideoFrame) -> PyResult<Object<'_>> {
    static FRAME: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
    let fields = (PyImage::from(frame.image), frame.timestamp.as_secs_f64(), frame.number);
    FRAME.import(py, "lumat._frames", "VideoFrame")?.call1(fields)
}

fn timestamp(seconds: Option<f64>) -> PyResult<Option<Duration>> {
    match seconds.map(Duration::try_from_secs_f64).transpose() {
        Ok(timestamp) => Ok(timestamp),
        Err(_) => {
            raise!(PyValueError, "a timestamp is seconds from 0 on, not {}", seconds.unwrap_or(0.0))
        }
    }
}
