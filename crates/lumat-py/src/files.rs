//! Image files.

use std::path::PathBuf;

use lumat::{FileFormat, ReadOptions, WriteOptions};
use pyo3::prelude::*;
use pyo3::types::PyBytes;

use crate::error::OrRaise;
use crate::exchange::{self, Purpose};
use crate::exit::Inside;
use crate::exit::detached;
use crate::image::PyImage;
use crate::{arguments, ordering};

type Object<'py> = Bound<'py, PyAny>;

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
    let _inside = Inside::enter(path.py());
    // This raises Python's own FileNotFoundError.
    path.py().import("os")?.call_method1("stat", (path,))?;
    let (py, path) = (path.py(), path.extract::<PathBuf>()?);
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

/// An RGB picture of (width, height) that Lumat draws itself.
#[pyfunction]
#[pyo3(signature = (size = None))]
pub(crate) fn sample_picture(py: Python<'_>, size: Option<&Object<'_>>) -> PyResult<PyImage> {
    let size = size.map_or(Ok((1280, 720).into()), arguments::size)?;
    detached(py, || lumat::sample_picture(size)).map(PyImage::from).or_raise()
}
