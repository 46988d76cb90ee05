//! Flow files.

use std::path::PathBuf;

use pyo3::prelude::*;

use crate::error::OrRaise;
use crate::exchange::{self, Purpose};
use crate::exit::{Inside, detached};
use crate::image::PyImage;
use crate::ordering;

/// Reads .flo, KITTI's .png, .npy or .tiff as a host image of two f32 channels, with NaN where the flow
/// is unknown.
#[pyfunction]
pub(crate) fn read_flow(path: &Bound<'_, PyAny>) -> PyResult<PyImage> {
    let _inside = Inside::enter(path.py());
    // This raises Python's own FileNotFoundError.
    path.py().import("os")?.call_method1("stat", (path,))?;
    let (py, path) = (path.py(), path.extract::<PathBuf>()?);
    detached(py, || lumat::read_flow(path)).map(PyImage::from).or_raise()
}

/// Writes flow as Middlebury's .flo, KITTI's 16-bit .png, .npy or .tiff.
#[pyfunction]
pub(crate) fn write_flow(path: PathBuf, flow: &Bound<'_, PyAny>) -> PyResult<()> {
    let pixels = exchange::import(flow, Purpose::Read)?;
    ordering::run_on(flow.py(), [&pixels], || lumat::write_flow(path, pixels.view()))
}
