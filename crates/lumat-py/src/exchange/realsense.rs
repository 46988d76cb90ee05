//! pyrealsense2's objects, which `lumat._realsense` takes apart.

use pyo3::call::PyCallArgs;
use pyo3::intern;
use pyo3::prelude::*;

use crate::exit::Inside;

pub(crate) fn call<'py>(
    py: Python<'py>,
    function: &str,
    arguments: impl PyCallArgs<'py>,
) -> PyResult<Bound<'py, PyAny>> {
    let _inside = Inside::enter(py);
    py.import(intern!(py, "lumat._realsense"))?.call_method1(function, arguments)
}

/// What `function` makes of `object`, if that is one of pyrealsense2's.
pub(crate) fn convert<'py>(
    function: &str,
    object: &Bound<'py, PyAny>,
) -> PyResult<Option<Bound<'py, PyAny>>> {
    let _inside = Inside::enter(object.py());
    let is_theirs = object.get_type().module()?.to_cow()?.starts_with("pyrealsense2");
    is_theirs.then(|| call(object.py(), function, (object,))).transpose()
}
