//! Python's values as options, sizes, sample types and devices.

use lumat::catalogue::OptionKind;
use lumat::{Device, PerChannel, SampleType, Size};
use lumat_core::operation::Options;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyFloat, PyInt, PyList, PySet, PyString, PyTuple};

use crate::error::{OrRaise, raise};
use crate::exit::Inside;
use crate::values::PyScalars;

const NUMPY_NAMES: [&str; 8] =
    ["uint8", "int8", "uint16", "int16", "int32", "float16", "float32", "float64"];

pub(crate) fn numpy_name(sample: SampleType) -> &'static str {
    NUMPY_NAMES[sample as usize]
}

/// `"u8"`, `"uint8"`, or a type of NumPy's or PyTorch's.
pub(crate) fn sample_type(value: &Bound<'_, PyAny>) -> PyResult<SampleType> {
    let _inside = Inside::enter(value.py());
    let text = value.getattr("__name__").unwrap_or_else(|_| value.clone()).str()?.to_string();
    let name = match text.trim_start_matches("torch.") {
        "float" => "float64",
        name => name,
    };
    match NUMPY_NAMES.iter().position(|known| *known == name) {
        Some(index) => Ok(SampleType::ALL[index]),
        None => name.parse().or_raise(),
    }
}

/// `"cpu"`, `"cuda"`, `"cuda:1"`, `"auto"`, or PyTorch's device.
pub(crate) fn device(value: &Bound<'_, PyAny>) -> PyResult<Device> {
    match value.str()?.to_cow()?.as_ref() {
        "auto" => Ok(lumat::Device::auto()),
        text => text.parse().or_raise(),
    }
}

pub(crate) fn size(value: &Bound<'_, PyAny>) -> PyResult<Size> {
    match whole_numbers(value).as_deref() {
        Some(&[width, height]) => Ok(Size::new(width, height)),
        _ => {
            raise!(PyValueError, "a size is (width, height) in whole pixels, not {}", value.repr()?)
        }
    }
}

pub(crate) fn whole_numbers(value: &Bound<'_, PyAny>) -> Option<Vec<usize>> {
    // A set has no order.
    if value.is_instance_of::<PySet>() {
        return None;
    }
    value.try_iter().ok()?.take(5).map(|item| item.and_then(|item| item.extract()).ok()).collect()
}

/// A number or a few, if `value` is that and not an image.
pub(crate) fn constant(value: &Bound<'_, PyAny>) -> PyResult<Option<PerChannel>> {
    let _inside = Inside::enter(value.py());
    if value.is_instance_of::<PyFloat>() || value.is_instance_of::<PyInt>() {
        return Ok(Some(value.extract::<f64>()?.into()));
    }
    let numbers: Vec<f64> = if let Ok(scalars) = value.cast::<PyScalars>() {
        scalars.get().tolist(value.py())?
    } else if value.is_instance_of::<PyTuple>() || value.is_instance_of::<PyList>() {
        value.extract()?
    } else {
        match value.getattr_opt("ndim")?.map(|ndim| ndim.extract()).transpose()? {
            Some(0usize) => vec![value.extract()?],
            Some(1) if value.len()? <= 4 => value.call_method0("tolist")?.extract()?,
            _ => return Ok(None),
        }
    };
    numbers.as_slice().try_into().map(Some).or_raise()
}

pub(crate) fn per_channel(value: &Bound<'_, PyAny>) -> PyResult<PerChannel> {
    match constant(value)? {
        Some(numbers) => Ok(numbers),
        None => raise!(
            PyTypeError,
            "expected a number, or one for each channel, not {}",
            value.get_type().name()?
        ),
    }
}

/// An option's value as a pipeline would write it. Text is taken as it is.
pub(crate) fn option_text(kind: OptionKind, value: &Bound<'_, PyAny>) -> PyResult<String> {
    let is_sample_type = matches!(kind, OptionKind::Choice(["u8", ..]));
    if value.is_instance_of::<PyString>() && !is_sample_type {
        return value.extract();
    }
    Ok(match kind {
        _ if is_sample_type => sample_type(value)?.to_string(),
        OptionKind::Flag => value.is_truthy()?.to_string(),
        OptionKind::Integer => value.extract::<i64>()?.to_string(),
        OptionKind::Number => value.extract::<f64>()?.to_string(),
        OptionKind::PerChannel => per_channel(value)?.to_string(),
        OptionKind::Size => size(value)?.to_string(),
        OptionKind::WindowSize => match value.extract::<i64>().map_err(|_| size(value)) {
            Ok(side) => side.to_string(),
            Err(Ok(size)) => size.to_string(),
            _ => raise!(
                PyValueError,
                "a window is one side, or (width, height), in whole pixels, not {}",
                value.repr()?
            ),
        },
        OptionKind::Matrix => crate::records::matrix(value)?.to_string(),
        OptionKind::Path => value.extract::<std::path::PathBuf>()?.display().to_string(),
        OptionKind::Choice(words) => {
            raise!(PyTypeError, "expected one of {words:?}, not {}", value.repr()?)
        }
        _ => list_text(value)?,
    })
}

/// Sets the options that `keywords` name, but for those that are None.
pub(crate) fn set_options<T: Options>(
    owner: &str,
    options: &mut T,
    keywords: Option<&Bound<'_, PyDict>>,
) -> PyResult<()> {
    for (name, value) in keywords.into_iter().flatten() {
        let Some(info) = T::INFO.iter().find(|info| name.eq(info.name).unwrap_or(false)) else {
            let known = Vec::from_iter(T::INFO.iter().map(|info| info.name)).join(", ");
            raise!(PyTypeError, "{owner}: there is no option `{name}`; there are: {known}");
        };
        if !value.is_none() {
            (option_text(info.kind, &value)
                .and_then(|text| options.set(info.name, &text).or_raise()))
            .map_err(|error| in_keyword(value.py(), owner, info.name, error))?;
        }
    }
    Ok(())
}

/// `1,2` for a sequence, and `a=1,b=2` for a dictionary.
fn list_text(value: &Bound<'_, PyAny>) -> PyResult<String> {
    let items: PyResult<Vec<_>> = match value.cast::<PyDict>() {
        Ok(named) => named.iter().map(|(name, value)| Ok(format!("{name}={value}"))).collect(),
        Err(_) => value.try_iter()?.map(|item| Ok(item?.to_string())).collect(),
    };
    Ok(items?.join(","))
}

/// Puts the operation and keyword in front of an exception's message.
pub(crate) fn in_keyword(py: Python<'_>, operation: &str, keyword: &str, error: PyErr) -> PyErr {
    let is_plain = error.is_instance_of::<pyo3::exceptions::PyTypeError>(py)
        || error.is_instance_of::<pyo3::exceptions::PyOverflowError>(py)
        || error.get_type(py).is(py.get_type::<pyo3::exceptions::PyValueError>());
    if !is_plain {
        return error;
    }
    PyErr::from_type(error.get_type(py), format!("{operation}: {keyword}: {}", error.value(py)))
}
