//! Files of images, flow and disparity.

use std::path::PathBuf;

use lumat::{FileFormat, ReadOptions, WriteOptions};
use pyo3::prelude::*;
use pyo3::types::PyBytes;

use crate::error::OrRaise;
use crate::exchange::{self, Purpose};
use crate::exit::{Inside, detached};
use crate::image::PyImage;
use crate::{Object, ordering};

/// Raises Python's own FileNotFoundError if there is nothing at `path`.
pub(crate) fn existing(path: &Object<'_>) -> PyResult<PathBuf> {
    let _inside = Inside::enter(path.py());
    let found = path.extract()?;
    path.py().import("os")?.call_method1("stat", (path,))?;
    Ok(found)
}

pub(crate) fn read_options(max_pixels: Option<u64>) -> ReadOptions {
    max_pixels.into_iter().fold(ReadOptions::default(), ReadOptions::max_pixels)
}

pub(crate) fn bytes_of<'py>(data: &Object<'py>) -> PyResult<Bound<'py, PyBytes>> {
    Ok(match data.cast::<PyBytes>() {
        Ok(bytes) => bytes.clone(),
        Err(_) => pyo3::types::PyMemoryView::from(data)?.call_method0("tobytes")?.cast_into()?,
    })
}

fn write_options(
    jpeg_quality: Option<u32>,
    png_compression: Option<&str>,
) -> PyResult<WriteOptions> {
    let options =
        jpeg_quality.into_iter().fold(WriteOptions::default(), WriteOptions::jpeg_quality);
    let compression = png_compression.map(str::parse).transpose().or_raise()?;
    Ok(compression.into_iter().fold(options, WriteOptions::png_compression))
}

/// Reads a picture or an .npy array as a host image: RGB, with its depth and alpha, and upright.
#[pyfunction]
#[pyo3(signature = (path, *, max_pixels = None))]
pub(crate) fn imread(path: &Object<'_>, max_pixels: Option<u64>) -> PyResult<PyImage> {
    let (py, path) = (path.py(), existing(path)?);
    detached(py, || lumat::imread_with(path, &read_options(max_pixels)))
        .map(PyImage::from)
        .or_raise()
}

/// Like `imread`, from the bytes of a file.
#[pyfunction]
#[pyo3(signature = (data, *, max_pixels = None))]
pub(crate) fn imdecode(data: &Object<'_>, max_pixels: Option<u64>) -> PyResult<PyImage> {
    let py = data.py();
    let bytes = bytes_of(data)?;
    let bytes = bytes.as_bytes();
    detached(py, || lumat::imdecode(bytes, &read_options(max_pixels))).map(PyImage::from).or_raise()
}

/// Writes an image from any device. The extension picks the format.
#[pyfunction]
#[pyo3(signature = (path, image, *, jpeg_quality = None, png_compression = None))]
pub(crate) fn imwrite(
    path: PathBuf,
    image: &Object<'_>,
    jpeg_quality: Option<u32>,
    png_compression: Option<&str>,
) -> PyResult<()> {
    let (pixels, options) =
        (exchange::import(image, Purpose::Read)?, write_options(jpeg_quality, png_compression)?);
    ordering::run_on(image.py(), [&pixels], || lumat::imwrite_with(path, pixels.view(), &options))
}

/// Like `imwrite`, to the bytes of a file with an extension such as "png" or ".jpg".
#[pyfunction]
#[pyo3(signature = (image, format = "png", *, jpeg_quality = None, png_compression = None))]
pub(crate) fn imencode(
    image: &Object<'_>,
    format: &str,
    jpeg_quality: Option<u32>,
    png_compression: Option<&str>,
) -> PyResult<Vec<u8>> {
    let (pixels, options) =
        (exchange::import(image, Purpose::Read)?, write_options(jpeg_quality, png_compression)?);
    let format =
        FileFormat::from_path(format!("image.{}", format.trim_start_matches('.'))).or_raise()?;
    ordering::run_on(image.py(), [&pixels], || lumat::imencode(pixels.view(), format, &options))
}

/// Reads .flo, KITTI's .png, .npy or .tiff as a host image of two f32 channels, with NaN where the flow
/// is unknown.
#[pyfunction]
#[pyo3(signature = (path, *, max_pixels = None))]
pub(crate) fn read_flow(path: &Object<'_>, max_pixels: Option<u64>) -> PyResult<PyImage> {
    let (py, path) = (path.py(), existing(path)?);
    detached(py, || lumat::read_flow_with(path, &read_options(max_pixels)))
        .map(PyImage::from)
        .or_raise()
}

/// Writes flow as Middlebury's .flo, KITTI's 16-bit .png, .npy or .tiff.
#[pyfunction]
pub(crate) fn write_flow(path: PathBuf, flow: &Object<'_>) -> PyResult<()> {
    let pixels = exchange::import(flow, Purpose::Read)?;
    ordering::run_on(flow.py(), [&pixels], || lumat::write_flow(path, pixels.view()))
}

/// Reads disparity as a host image of f32 pixels, with NaN where it is missing.
///
/// The file's values are divided by `scale`: by default 256 for 16 bits, as in KITTI, and otherwise
/// 1. An integer 0 is missing, and so is a float that is not finite.
#[pyfunction]
#[pyo3(signature = (path, *, scale = None, max_pixels = None))]
pub(crate) fn read_disparity(
    path: &Object<'_>,
    scale: Option<f64>,
    max_pixels: Option<u64>,
) -> PyResult<PyImage> {
    let (py, path) = (path.py(), existing(path)?);
    detached(py, || lumat::read_disparity_with(path, scale, &read_options(max_pixels)))
        .map(PyImage::from)
        .or_raise()
}

/// Writes f32 disparity as Middlebury's .pfm, KITTI's 16-bit .png, .npy or .tiff.
#[pyfunction]
pub(crate) fn write_disparity(path: PathBuf, disparity: &Object<'_>) -> PyResult<()> {
    let pixels = exchange::import(disparity, Purpose::Read)?;
    ordering::run_on(disparity.py(), [&pixels], || lumat::write_disparity(path, pixels.view()))
}
