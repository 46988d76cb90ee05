//! Results as pickles. Those name these functions and their arguments, which stay as they are.

use lumat::{Image, PixelFormat, Records, SampleType, Scalars, Tensor};
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;

use crate::error::{OrRaise, raise};
use crate::image::copied_to;
use crate::placement::PyPlacement;
use crate::records::PyRecords;
use crate::values::{PyScalars, PyTensor};
use crate::{arguments, exchange, preprocess};

/// What `__reduce__` gives: a function and its arguments.
pub(crate) type Reduced<'py> = (Bound<'py, PyAny>, Bound<'py, PyAny>);

/// `function` is one of `lumat._pickling`.
pub(crate) fn reduce<'py>(
    py: Python<'py>,
    function: &str,
    arguments: impl IntoPyObject<'py>,
) -> PyResult<Reduced<'py>> {
    Ok((py.import("lumat._pickling")?.getattr(function)?, arguments.into_bound_py_any(py)?))
}

#[pyfunction]
pub(crate) fn restore_tensor(
    array: &Bound<'_, PyAny>,
    device: &Bound<'_, PyAny>,
) -> PyResult<PyTensor> {
    let (device, described) = (arguments::device(device)?, exchange::describe(array)?.array);
    if let [0, channels, height, width] = described.shape[..] {
        let shape = [1, channels, height, width].map(|side| side as usize);
        let hidden = Tensor::empty(shape, described.sample, device).or_raise()?;
        return Ok(PyTensor::from(hidden).showing(0));
    }
    let Some((planes, dimensions)) = preprocess::tensor_of(array)? else {
        raise!(PyValueError, "a pickled tensor is packed, and this is not")
    };
    // An unpickled array may be read-only, so even the host gets a copy.
    Ok(PyTensor { planes: copied_to(array.py(), &planes, device)?, dimensions })
}

/// On the host, where they were read.
#[pyfunction]
pub(crate) fn restore_scalars(numbers: Vec<f64>) -> PyResult<PyScalars> {
    let format = PixelFormat::from_channels(1, SampleType::F64).or_raise()?;
    Image::from_vec((numbers.len(), 1), format, numbers)
        .and_then(Scalars::from_image)
        .map(PyScalars)
        .or_raise()
}

/// Likewise.
#[pyfunction]
pub(crate) fn restore_records(
    names: Vec<String>,
    numbers: Vec<f64>,
    omitted: u32,
) -> PyResult<PyRecords> {
    Records::restored(names, &numbers, omitted).map(PyRecords::from).or_raise()
}

#[pyfunction]
pub(crate) fn restore_placement(
    scale: (f64, f64),
    padding: (i64, i64),
    resized: (usize, usize),
    source: (usize, usize, usize, usize),
) -> PyPlacement {
    PyPlacement { scale, padding, resized, source }
}
