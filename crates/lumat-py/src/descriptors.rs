//! `lumat.Descriptors`.

use std::sync::Arc;

use lumat::{Descriptors, Device, Image, PixelFormat, fill};
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;

use crate::error::OrRaise;
use crate::exchange::{self, as_requested};
use crate::exit::Inside;
use crate::image::PyImage;
use crate::pickling::Reduced;
use crate::{Object, arguments, ordering};

/// A row of samples for each keypoint, which stay on their device until they are read.
///
/// Wherever these are taken, an array with a row for each will do too. They are pickled as one.
#[pyclass(frozen, module = "lumat", name = "Descriptors")]
pub(crate) struct PyDescriptors(pub(crate) Arc<Descriptors>);

/// Our own, or an array without rows, which no image can stand for.
pub(crate) fn descriptors(value: &Object<'_>) -> PyResult<Option<Arc<Descriptors>>> {
    if let Ok(ours) = value.cast::<PyDescriptors>() {
        return Ok(Some(ours.get().0.clone()));
    }
    let _inside = Inside::enter(value.py());
    let Ok((0usize, length)) = value.getattr("shape").and_then(|it| it.extract()) else {
        return Ok(None);
    };
    let sample = arguments::sample_type(&value.getattr("dtype")?)?;
    let none = || {
        let host = Image::empty((1, 1), PixelFormat::GRAY8, Device::Cpu)?;
        let mut none = Descriptors::empty_beside(host.view(), length, sample, 0)?;
        fill(none.parts_mut().1, 0).map(|()| Some(none.into()))
    };
    none().or_raise()
}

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

    /// Those rows of `.numpy()`.
    fn __getitem__<'py>(&self, index: &Object<'py>) -> PyResult<Object<'py>> {
        self.numpy(index.py())?.get_item(index)
    }

    fn __len__(&self, py: Python<'_>) -> PyResult<usize> {
        ordering::run(py, &[], || self.0.count())
    }

    fn __repr__(&self, py: Python<'_>) -> PyResult<String> {
        let (count, length, sample) = (self.__len__(py)?, self.0.length(), self.0.sample());
        Ok(format!("<lumat.Descriptors {count} of {length} {sample} on {}>", self.0.device()))
    }
}
