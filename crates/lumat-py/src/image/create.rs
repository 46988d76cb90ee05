//! Making images, and taking arrays as images.

use lumat::{Color, Device, Image, PixelFormat, Result, SampleType, Size};
use pyo3::prelude::*;
use pyo3::types::{PyInt, PyTuple};

use super::{Object, PyImage};
use crate::error::{OrRaise, raise};
use crate::exchange::{self, Foreign, Purpose};
use crate::pixels::Pixels;
use crate::{arguments, ordering};

type Given<'a, 'py> = Option<&'a Object<'py>>;

fn format_of(channels: Option<usize>, dtype: Given, color: Option<&str>) -> PyResult<PixelFormat> {
    let sample = dtype.map_or(Ok(SampleType::U8), arguments::sample_type)?;
    let untagged = PixelFormat::from_channels(channels.unwrap_or(1), sample).or_raise()?;
    let Some(color) = color else { return Ok(untagged) };
    let format = untagged.with_color(color.parse().or_raise()?);
    if channels.is_some_and(|channels| channels != format.channels()) {
        raise!(
            PyValueError,
            "{color} has {} channel(s), not {}",
            format.channels(),
            untagged.channels()
        );
    }
    Ok(format)
}

fn allocate(
    size: Size,
    format: PixelFormat,
    device: Device,
    pitch: Option<usize>,
) -> Result<Image> {
    pitch.map_or_else(
        || Image::empty(size, format, device),
        |pitch| Image::with_pitch(size, format, device, pitch),
    )
}

/// An image of (width, height) with unspecified pixels. By default it is gray u8 on the CPU, with
/// packed rows; 3 channels are RGB unless `color` says otherwise.
#[pyfunction]
#[pyo3(signature = (size, *, channels = None, dtype = None, color = None, device = None, pitch = None))]
pub(crate) fn empty(
    size: &Object,
    channels: Option<usize>,
    dtype: Given,
    color: Option<&str>,
    device: Given,
    pitch: Option<usize>,
) -> PyResult<PyImage> {
    let (py, size, format) =
        (size.py(), arguments::size(size)?, format_of(channels, dtype, color)?);
    let device = device.map_or(Ok(Device::Cpu), arguments::device)?;
    ordering::run(py, &[], || allocate(size, format, device, pitch)).map(PyImage::from)
}

/// Like `empty`, with `value` in every pixel. Several numbers give as many channels.
#[pyfunction]
#[pyo3(signature = (size, value, *, channels = None, dtype = None, color = None, device = None, pitch = None))]
pub(crate) fn full<'py>(
    size: &Object<'py>,
    value: &Object<'py>,
    channels: Option<usize>,
    dtype: Given,
    color: Option<&str>,
    device: Given,
    pitch: Option<usize>,
) -> PyResult<Object<'py>> {
    let implied = color.is_none().then_some(arguments::per_channel(value)?.as_slice().len());
    let image = empty(size, channels.or(implied), dtype, color, device, pitch)?;
    PyImage::fill(&Bound::new(size.py(), image)?, value, None)
}

/// Like `empty`, with zero in every sample.
#[pyfunction]
#[pyo3(signature = (size, *, channels = None, dtype = None, color = None, device = None, pitch = None))]
pub(crate) fn zeros<'py>(
    size: &Object<'py>,
    channels: Option<usize>,
    dtype: Given,
    color: Option<&str>,
    device: Given,
    pitch: Option<usize>,
) -> PyResult<Object<'py>> {
    full(size, PyInt::new(size.py(), 0).as_any(), channels, dtype, color, device, pitch)
}

type Allocator = fn(Size, PixelFormat, Device) -> Result<Image>;

fn page_locked(
    allocator: Allocator,
    size: &Object,
    format: PixelFormat,
    device: Given,
) -> PyResult<PyImage> {
    let (py, size) = (size.py(), arguments::size(size)?);
    let device = device.map_or_else(|| Ok(lumat::Device::auto()), arguments::device)?;
    ordering::run(py, &[], || allocator(size, format, device)).map(PyImage::from)
}

/// A host image in page-locked memory, which copies to and from `device` at full speed and without
/// waiting. Without a GPU it is an ordinary image.
#[pyfunction]
#[pyo3(signature = (size, *, channels = None, dtype = None, color = None, device = None))]
pub(crate) fn pinned(
    size: &Object,
    channels: Option<usize>,
    dtype: Given,
    color: Option<&str>,
    device: Given,
) -> PyResult<PyImage> {
    page_locked(Image::pinned, size, format_of(channels, dtype, color)?, device)
}

/// An image of `device` that lives in pinned host memory, so that `numpy()` is no copy. This suits
/// integrated GPUs.
#[pyfunction]
#[pyo3(signature = (size, *, channels = None, dtype = None, color = None, device = None))]
pub(crate) fn mapped(
    size: &Object,
    channels: Option<usize>,
    dtype: Given,
    color: Option<&str>,
    device: Given,
) -> PyResult<PyImage> {
    page_locked(Image::mapped, size, format_of(channels, dtype, color)?, device)
}

/// An array or tensor as an image that shares its memory. Nothing is converted: `color`, `matrix`
/// and `range` say what the samples mean. Video may be a tuple of its planes.
///
/// A host array whose layout is not an image's, such as `a[..., ::-1]`, is copied, unless `copy` is
/// False. On a GPU it is refused.
#[pyfunction]
#[pyo3(signature = (array, color = None, *, matrix = None, range = None, copy = None))]
pub(crate) fn asimage(
    array: &Object,
    color: Option<&str>,
    matrix: Option<&str>,
    range: Option<&str>,
    copy: Option<bool>,
) -> PyResult<PyImage> {
    let color: Option<Color> = color.map(str::parse).transpose().or_raise()?;
    let mut pixels = match (array.cast::<PyTuple>(), color) {
        (Ok(planes), Some(color)) if color.planes() > 1 => from_planes(planes, color)?,
        _ => exchange::import(
            array,
            if copy == Some(false) { Purpose::View } else { Purpose::Read },
        )?,
    };
    let format = pixels.format().with_color(color.unwrap_or(pixels.color()));
    if !format.color().is_video() && (matrix.is_some() || range.is_some()) {
        raise!(
            PyValueError,
            "matrix and range belong to video, and this is {format}; give color= too"
        );
    }
    let matrix = matrix.map_or(Ok(format.matrix()), str::parse).or_raise()?;
    let range = range.map_or(Ok(format.range()), str::parse).or_raise()?;
    pixels.set_format(format.with_encoding(matrix, range)).or_raise()?;
    if copy == Some(true) {
        pixels = super::copied_to(array.py(), &pixels, pixels.device())?;
    }
    Ok(pixels.into())
}

fn from_planes(arrays: &Bound<'_, PyTuple>, color: Color) -> PyResult<Pixels> {
    if arrays.len() != color.planes() {
        raise!(PyValueError, "{color} has {} planes, not {}", color.planes(), arrays.len());
    }
    let luma = exchange::describe(&arrays.get_item(0)?)?;
    let (mut planes, mut owners, mut size, mut is_read_only) =
        (Vec::new(), Vec::new(), None, false);
    for (index, array) in arrays.iter().enumerate() {
        let foreign = exchange::describe(&array)?;
        let Some(plane) = foreign.array.plane()? else {
            raise!(PyValueError, "plane {index} has gaps within its rows; make it contiguous");
        };
        let Size { width, height } = *size.get_or_insert(plane.size);
        let expected = if index == 0 {
            (width, height)
        } else {
            (width.div_ceil(2) * (4 - color.planes()), height.div_ceil(2))
        };
        let found = (plane.size.width * plane.format.channels(), plane.size.height);
        if found != expected
            || plane.format.sample() != SampleType::U8
            || foreign.stream != luma.stream
        {
            raise!(
                PyValueError,
                "plane {index} of {width}x{height} {color} has {} rows of {} u8 samples, on the device and stream of the first",
                expected.1,
                expected.0
            );
        }
        planes.push(plane.raw);
        is_read_only |= foreign.array.is_read_only;
        owners.push(foreign.owner);
    }
    let all = Foreign { owner: Box::new(owners), ..luma };
    let mut pixels = all.wrap_planes(
        size.unwrap_or_default(),
        PixelFormat::new(color, SampleType::U8),
        &planes,
    )?;
    pixels.is_read_only = is_read_only;
    Ok(pixels)
}
