//! NumPy's `__array_interface__`, and `__cuda_array_interface__`, which is modelled on it.

use lumat::{Device, SampleType, Stream};
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyTuple};

use super::array::{Dimensions, packed_strides};
use super::{Array, Foreign, hand_over};
use crate::error::{OrRaise, raise};
use crate::ordering::{ANY_LIBRARY, LEGACY_STREAM, current_streams, foreign_stream};
use crate::pixels::Pixels;

/// In the order of [`SampleType::ALL`].
const TYPE_CODES: [&str; 8] = ["u1", "i1", "u2", "i2", "i4", "f2", "f4", "f8"];

fn parse(described: &Bound<'_, PyAny>) -> PyResult<Array> {
    let (py, described) = (described.py(), described.cast::<PyDict>()?);
    let optional = |key| Ok::<_, PyErr>(described.get_item(key)?.filter(|value| !value.is_none()));
    let required = |key| described.as_any().get_item(key);
    if optional(intern!(py, "mask"))?.is_some() {
        return Err(masked());
    }
    let type_text: String = required(intern!(py, "typestr"))?.extract()?;
    let code = type_text.get(1..).map(|code| if code == "b1" { "u1" } else { code });
    let Some(index) = TYPE_CODES.iter().position(|known| Some(*known) == code) else {
        return Err(unsupported_type(
            &super::numpy(py)?.call_method1("dtype", (type_text,))?.to_string(),
        ));
    };
    let sample = SampleType::ALL[index];
    let shape: Dimensions = required(intern!(py, "shape"))?.extract::<Vec<i64>>()?.into();
    let strides = match optional(intern!(py, "strides"))? {
        Some(strides) => strides.extract::<Vec<i64>>()?.into(),
        None => packed_strides(&shape, sample),
    };
    if strides.len() != shape.len() {
        raise!(PyValueError, "an array of shape {shape:?} cannot have the strides {strides:?}");
    }
    let (address, is_read_only): (u64, Bound<'_, PyAny>) =
        required(intern!(py, "data"))?.extract()?;
    let is_swapped = type_text.starts_with('>') && sample.bytes() > 1;
    Ok(Array {
        address,
        shape,
        strides,
        sample,
        is_bool: type_text.ends_with("b1"),
        is_swapped,
        is_read_only: is_read_only.is_truthy()?,
    })
}

pub(super) fn masked() -> PyErr {
    pyo3::exceptions::PyValueError::new_err(
        "masked arrays are not supported; give the data and the mask apart",
    )
}

pub(super) fn unsupported_type(name: &str) -> PyErr {
    pyo3::exceptions::PyTypeError::new_err(format!(
        "an image cannot hold {name}; convert the array to uint8, int8, uint16, int16, int32, \
         float16, float32 or float64"
    ))
}

pub(super) fn import_host(array: &Bound<'_, PyAny>) -> PyResult<Foreign> {
    Ok(Foreign {
        array: parse(&array.getattr(intern!(array.py(), "__array_interface__"))?)?,
        stream: Stream::new(Device::Cpu).or_raise()?,
        libraries: 0,
        is_converted: false,
        owner: Box::new(array.clone().unbind()),
    })
}

pub(super) fn import_cuda(
    object: &Bound<'_, PyAny>,
    described: &Bound<'_, PyAny>,
) -> PyResult<Foreign> {
    let array = parse(described)?;
    // An empty array has no address to ask about.
    array.stacked()?;
    let device =
        Device::Cuda(lumat_cuda::ordinal_of(array.address).map_err(Into::into).or_raise()?);
    let named: Option<usize> = described.call_method1("get", ("stream",))?.extract()?;
    if named == Some(0) {
        raise!(PyValueError, "__cuda_array_interface__ forbids stream 0; the legacy stream is 1");
    }
    let owner = || object.clone().unbind();
    let stream = foreign_stream(device, named.unwrap_or(LEGACY_STREAM), Some(owner()))?;
    // PyTorch names no stream, whatever it has queued.
    let libraries = if named.is_none() { ANY_LIBRARY } else { 0 };
    Ok(Foreign { array, stream, libraries, is_converted: false, owner: Box::new(owner()) })
}

fn describe<'py>(py: Python<'py>, array: &Array) -> PyResult<Bound<'py, PyDict>> {
    let described = PyDict::new(py);
    let order = if array.sample.bytes() == 1 { '|' } else { '<' };
    let is_packed = array.strides == packed_strides(&array.shape, array.sample);
    described.set_item("version", 3)?;
    described.set_item("typestr", format!("{order}{}", TYPE_CODES[array.sample as usize]))?;
    described.set_item("data", (array.address, array.is_read_only))?;
    described.set_item("shape", PyTuple::new(py, &array.shape)?)?;
    described
        .set_item("strides", (!is_packed).then(|| PyTuple::new(py, &array.strides)).transpose()?)?;
    Ok(described)
}

/// Libraries look for these attributes to choose a protocol, so a refusal is an `AttributeError`.
pub(crate) fn export_host<'py>(
    py: Python<'py>,
    pixels: &Pixels,
    array: Option<Array>,
) -> PyResult<Bound<'py, PyDict>> {
    let (Some(array), true) = (array, pixels.is_on_host()) else {
        raise!(PyAttributeError, "{} is no host array; `numpy()` copies it to one", ***pixels);
    };
    let on_host = pixels.viewed(|view| view.on_host()).or_raise()?;
    hand_over(py, &on_host, &[])?;
    describe(py, &array)
}

pub(crate) fn export_cuda<'py>(
    py: Python<'py>,
    pixels: &Pixels,
    array: Option<Array>,
) -> PyResult<Bound<'py, PyDict>> {
    let (Some(array), false) = (array, pixels.device() == Device::Cpu) else {
        raise!(PyAttributeError, "{} is no GPU array; see `to`, `copy` and `plane`", ***pixels);
    };
    // PyTorch does not read the stream, so the current ones wait too.
    let mut consumers = current_streams(py, ANY_LIBRARY, pixels.device())?;
    consumers.extend(pixels.peers.stream.get().cloned());
    // The stream that is named must outlive the array, so the first one is kept.
    let covering = hand_over(py, pixels, &consumers)?;
    let named = covering.map(|stream| pixels.peers.stream.get_or_init(|| stream).raw());
    let described = describe(py, &array)?;
    described.set_item("stream", named)?;
    Ok(described)
}
