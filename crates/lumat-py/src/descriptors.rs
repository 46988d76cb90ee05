//! `lumat.Descriptors`.

use std::sync::Arc;

use lumat::{Descriptors, Device};
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;

use crate::exchange::{self, as_requested};
use crate::exit::Inside;
use crate::image::PyImage;
use crate::pickling::Reduced;
use crate::{arguments, ordering};

type Object<'py> = Bound<'py, PyAny>;

/// A row of samples for each keypoint, which stay on their device until they are read.
///
/// Wherever these are taken, an array with a row for each will do too. They are pickled as one.
#[pyclass(frozen, module = "lumat", name = "Descriptors")]
pub(crate) struct PyDescriptors(pub(crate) Arc<Descriptors>);

#[pymethods]
impl PyDescriptors {
    /// "cpu" or "cuda:N".
    #[getter]
    fn device(&self) -> String {
        self.0.device().to_string()
    }

    /// A copy on `device`.
    fn to(&self, device: &Object<'_>) -> PyResult<Self> {
        let (py, device) = (device.py(), arguments::device(device)?);
        ordering::run(py, &[], || self.0.to(device)).map(|it| Self(it.into()))
    }

    /// The rows as a NumPy array, such as OpenCV's matchers take.
    fn numpy<'py>(&self, py: Python<'py>) -> PyResult<Object<'py>> {
        let (_inside, numpy) = (Inside::enter(py), exchange::numpy(py)?);
        match ordering::run(py, &[], || self.0.image()?.map(|it| it.to(Device::Cpu)).transpose())? {
            Some(rows) => numpy.call_method1("asarray", (PyImage::from(rows),)),
            None => numpy.call_method1(
                "empty",
                ((0, self.0.length()), arguments::numpy_name(self.0.sample())),
            ),
        }
    }

    #[pyo3(signature = (dtype = None, copy = None))]
    fn __array__<'py>(
        &self,
        py: Python<'py>,
        dtype: Option<Object<'py>>,
        copy: Option<bool>,
    ) -> PyResult<Object<'py>> {
        as_requested(self.numpy(py)?, true, dtype, copy)
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> PyResult<Reduced<'py>> {
        Ok((exchange::numpy(py)?.getattr("asarray")?, (self.numpy(py)?,).into_bound_py_any(py)?))
    }

    fn __len__(&self, py: Python<'_>) -> PyResult<usize> {
        ordering::run(py, &[], || self.0.count())
    }

    fn __repr__(&self, py: Python<'_>) -> PyResult<String> {
        let (count, length, sample) = (self.__len__(py)?, self.0.length(), self.0.sample());
        Ok(format!("<lumat.Descriptors {count} of {length} {sample} on {}>", self.0.device()))
    }
}
