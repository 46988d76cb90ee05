//! Arrays of other libraries, in and out, without copies.

mod array;
pub(crate) mod dlpack;
pub(crate) mod interface;
pub(crate) mod realsense;

pub(crate) use array::{Array, Foreign};
use lumat::{Device, Stream, interop};
use lumat_core::sharing;
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyDict, PyString};

use crate::error::{OrRaise, raise};
use crate::exit::{Inside, detached};
use crate::image::PyImage;
use crate::ordering::{self, ANY_LIBRARY};
use crate::pixels::Pixels;
use crate::values::PyTensor;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Purpose {
    /// An array that cannot be viewed is copied.
    Read,
    /// It must be viewed.
    View,
    /// It must be viewed, and hold any value of its sample type.
    Write,
    /// As for `View`, and a packed array may have any shape.
    Kernel,
}

/// The pixels of an image or of an array.
pub(crate) fn import(object: &Bound<'_, PyAny>, purpose: Purpose) -> PyResult<Pixels> {
    let _inside = Inside::enter(object.py());
    if let Ok(image) = object.cast::<PyImage>() {
        return Ok(image.get().pixels());
    }
    if let (Ok(tensor), Purpose::Kernel) = (object.cast::<PyTensor>(), purpose) {
        return tensor.get().shown_planes();
    }
    if let Some(image) = realsense::convert("image", object)? {
        return import(&image, purpose);
    }
    let foreign = describe(object)?;
    if purpose != Purpose::Read {
        foreign.check_shared(object)?;
    }
    if purpose == Purpose::Write && foreign.array.is_bool {
        raise!(PyTypeError, "an array of bool cannot hold the result; give one of uint8");
    }
    let is_flat = purpose == Purpose::Kernel && !foreign.array.has_image_shape();
    let plane = if is_flat { foreign.array.stacked()? } else { foreign.array.plane()? };
    if let Some(plane) = plane {
        return foreign.wrap(plane);
    }
    let (shape, strides) = (&foreign.array.shape, &foreign.array.strides);
    let is_on_host = foreign.stream.device() == Device::Cpu;
    if purpose == Purpose::Read
        && !is_on_host
        && let Some(copy) = packed_copy(object)?
    {
        // CuPy copies to its current GPU, which may be another.
        let copy = import(&copy, Purpose::View)?;
        if copy.device() == foreign.stream.device() {
            return Ok(copy);
        }
    }
    if purpose != Purpose::Read || !is_on_host {
        raise!(
            PyValueError,
            "an array of shape {shape:?} with byte strides {strides:?} cannot be used where it lies: \
             an image's rows hold whole pixels in order, aligned and in the machine's byte order; \
             use `.contiguous()` or `ascontiguousarray` first"
        );
    }
    let options = PyDict::new(object.py());
    options.set_item("dtype", crate::arguments::numpy_name(foreign.array.sample))?;
    options.set_item("order", "C")?;
    let copy = numpy(object.py())?.call_method("array", (as_numpy(object)?,), Some(&options))?;
    import(&copy, Purpose::View)
}

/// The array in row-major order, if its library copies as PyTorch does, or as NumPy and CuPy do.
pub(crate) fn packed_copy<'py>(array: &Bound<'py, PyAny>) -> PyResult<Option<Bound<'py, PyAny>>> {
    let name = if array.hasattr("contiguous")? { "contiguous" } else { "copy" };
    array.getattr_opt(name)?.map(|method| method.call0()).transpose()
}

pub(crate) fn numpy(py: Python<'_>) -> PyResult<&Bound<'_, PyModule>> {
    let _inside = Inside::enter(py);
    static NUMPY: PyOnceLock<Py<PyModule>> = PyOnceLock::new();
    Ok(NUMPY.get_or_try_init(py, || py.import("numpy").map(Bound::unbind))?.bind(py))
}

fn as_numpy<'py>(object: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
    let is_known = object.hasattr("__array_interface__")? || object.hasattr("__array__")?;
    numpy(object.py())?.call_method1(if is_known { "asarray" } else { "from_dlpack" }, (object,))
}

/// Asks an array where it lies, by the best protocol that it has.
pub(crate) fn describe(object: &Bound<'_, PyAny>) -> PyResult<Foreign> {
    let _inside = Inside::enter(object.py());
    let py = object.py();
    let ndarray = numpy(py)?.getattr(intern!(py, "ndarray"))?;
    if object.is_exact_instance(&ndarray) {
        interface::import_host(object)
    } else if object.is_instance(&ndarray)? {
        // Its interface leaves the mask out.
        if object.is_instance(&py.import("numpy.ma")?.getattr("MaskedArray")?)? {
            return Err(interface::masked());
        }
        interface::import_host(object)
    } else if object.hasattr(intern!(py, "__dlpack__"))? {
        dlpack::import(object)
    } else if let Some(described) = object.getattr_opt("__cuda_array_interface__")? {
        interface::import_cuda(object, &described)
    } else if object.hasattr("__array_interface__")? || object.hasattr("__array__")? {
        check_pillow_mode(object)?;
        Ok(Foreign { is_converted: true, ..interface::import_host(&as_numpy(object)?)? })
    } else {
        let is_path = object.is_instance_of::<PyString>() || object.hasattr("__fspath__")?;
        let hint = if is_path { "; `imread` reads a file" } else { "" };
        raise!(
            PyTypeError,
            "expected an image or an array, not {}{hint}",
            object.get_type().name()?
        )
    }
}

/// Pillow gives palette indices, inks and the like with the shape of gray, RGB or RGBA.
fn check_pillow_mode(object: &Bound<'_, PyAny>) -> PyResult<()> {
    if object.hasattr("getbands")? {
        let mode = object.getattr("mode")?.to_string();
        if ["P", "PA", "CMYK", "YCbCr", "LAB", "HSV", "RGBX", "RGBa"].contains(&mode.as_str()) {
            raise!(
                PyValueError,
                "Pillow's mode {mode} is not gray, RGB or RGBA; `convert` the picture, or take its \
                 plain samples with `numpy.asarray`"
            );
        }
    }
    Ok(())
}

/// Makes `pixels` ready for another library. On a GPU, `consumers` wait for all work on them, and
/// this gives a stream whose end covers that work; on the host it waits.
pub(crate) fn hand_over(
    py: Python<'_>,
    pixels: &Pixels,
    consumers: &[Stream],
) -> PyResult<Option<Stream>> {
    let mut own = pixels.clone();
    if pixels.device() == Device::Cpu {
        return detached(py, || sharing::wait_on_host(own.view())).map(|()| None).or_raise();
    }
    let stream = ordering::run_on(py, [pixels], || {
        sharing::mark_exported(own.view())?;
        // As a writer, since the other library may be one.
        interop([], [own.view_mut()], |stream, _, _| {
            let mut others = consumers.iter().filter(|&consumer| consumer != stream);
            others.try_for_each(|consumer| consumer.wait(&stream.record()?))?;
            Ok(stream.clone())
        })
    })?;
    pixels.peers.add(ANY_LIBRARY);
    Ok(Some(stream))
}

/// `__array__` for an object whose `numpy()` gave `array`, which `is_copy` of it or not.
pub(crate) fn as_requested<'py>(
    array: Bound<'py, PyAny>,
    is_copy: bool,
    dtype: Option<Bound<'py, PyAny>>,
    copy: Option<bool>,
) -> PyResult<Bound<'py, PyAny>> {
    let _inside = Inside::enter(array.py());
    if is_copy && copy == Some(false) {
        raise!(PyValueError, "NumPy cannot have this without a copy");
    }
    let function = if copy == Some(true) && !is_copy { "array" } else { "asarray" };
    numpy(array.py())?.call_method1(function, (&array, dtype))
}
