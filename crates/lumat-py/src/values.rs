//! The results that are not images.

use lumat::{Device, Scalars, Tensor, TensorShape, Value};
use lumat_core::sharing;
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyList};

use crate::descriptors::PyDescriptors;
use crate::error::raise;
use crate::exchange::dlpack::{self, Request};
use crate::exchange::{self, Array, as_requested, interface};
use crate::exit::Inside;
use crate::image::{PyImage, copied_to};
use crate::pickling::{Reduced, reduce};
use crate::pixels::Pixels;
use crate::records::PyRecords;
use crate::{Object, arguments, ordering};

pub(crate) fn object_of(py: Python<'_>, value: Value) -> PyResult<Object<'_>> {
    match value {
        Value::Image(image) => PyImage::from(image).into_bound_py_any(py),
        Value::Tensor(tensor) => PyTensor::from(tensor).into_bound_py_any(py),
        Value::Scalars(scalars) => PyScalars(scalars).into_bound_py_any(py),
        Value::Records(records) => PyRecords::from(records).into_bound_py_any(py),
        Value::Descriptors(it) => PyDescriptors(it.into()).into_bound_py_any(py),
        other => raise!(PyNotImplementedError, "{other:?} has no Python type"),
    }
}

/// A packed batch of planar images (N, C, H, W), for `torch.from_dlpack` and the like.
#[pyclass(frozen, module = "lumat", name = "Tensor")]
pub(crate) struct PyTensor {
    pub(crate) planes: Pixels,
    pub(crate) dimensions: TensorShape,
}

impl From<Tensor> for PyTensor {
    fn from(tensor: Tensor) -> Self {
        Self { dimensions: tensor.shape(), planes: Pixels::new(sharing::planes_of(tensor)) }
    }
}

impl PyTensor {
    /// Its first `batch` items. Memory is never empty, so a tensor of none hides one.
    pub(crate) fn showing(self, batch: usize) -> Self {
        Self { dimensions: TensorShape { batch, ..self.dimensions }, ..self }
    }

    pub(crate) fn shown_planes(&self) -> PyResult<Pixels> {
        if self.dimensions.batch == 0 {
            raise!(PyValueError, "the tensor {} has no items", self.dimensions);
        }
        Ok(self.planes.clone())
    }

    fn array(&self, planes: &Pixels) -> Option<Array> {
        Some(Array::of_tensor(planes, self.dimensions))
    }

    fn on(&self, py: Python<'_>, device: Device) -> PyResult<Self> {
        let is_there = device == self.planes.device();
        let planes =
            if is_there { self.planes.clone() } else { copied_to(py, &self.planes, device)? };
        Ok(Self { planes, dimensions: self.dimensions })
    }
}

#[pymethods]
impl PyTensor {
    /// (batch, channels, height, width).
    #[getter]
    fn shape(&self) -> (usize, usize, usize, usize) {
        let TensorShape { batch, channels, height, width } = self.dimensions;
        (batch, channels, height, width)
    }

    /// float32 or float16.
    #[getter]
    fn dtype<'py>(&self, py: Python<'py>) -> PyResult<Object<'py>> {
        exchange::numpy(py)?.call_method1("dtype", (arguments::numpy_name(self.planes.sample()),))
    }

    /// "cpu" or "cuda:N".
    #[getter]
    fn device(&self) -> String {
        self.planes.device().to_string()
    }

    /// The address of the first value.
    #[getter]
    fn ptr(&self) -> u64 {
        self.planes.address()
    }

    /// The tensor on `device`: the same memory if it is there, and else a copy.
    fn to(&self, device: &Object<'_>) -> PyResult<Self> {
        self.on(device.py(), arguments::device(device)?)
    }

    /// The values as a NumPy array, which is downloaded if they are on a GPU.
    fn numpy<'py>(&self, py: Python<'py>) -> PyResult<Object<'py>> {
        let _inside = Inside::enter(py);
        exchange::numpy(py)?.call_method1("asarray", (self.on(py, Device::Cpu)?,))
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> PyResult<Reduced<'py>> {
        reduce(py, "restore_tensor", (self.numpy(py)?, self.device()))
    }

    fn __repr__(&self) -> String {
        format!(
            "<lumat.Tensor {} {} on {}>",
            self.dimensions,
            self.planes.sample(),
            self.planes.device()
        )
    }

    #[pyo3(signature = (dtype = None, copy = None))]
    fn __array__<'py>(
        &self,
        py: Python<'py>,
        dtype: Option<Object<'py>>,
        copy: Option<bool>,
    ) -> PyResult<Object<'py>> {
        as_requested(self.numpy(py)?, !self.planes.is_on_host(), dtype, copy)
    }

    #[getter]
    fn __array_interface__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        interface::export_host(py, &self.planes, self.array(&self.planes))
    }

    #[getter]
    fn __cuda_array_interface__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        interface::export_cuda(py, &self.planes, self.array(&self.planes))
    }

    #[pyo3(signature = (*, stream = None, max_version = None, dl_device = None, copy = None))]
    fn __dlpack__<'py>(
        &self,
        py: Python<'py>,
        stream: Option<isize>,
        max_version: Option<(u32, u32)>,
        dl_device: Option<(i32, i32)>,
        copy: Option<bool>,
    ) -> PyResult<Object<'py>> {
        let request = Request { stream, max_version, dl_device, copy };
        dlpack::export(py, self.planes.clone(), &|planes| self.array(planes), request)
    }

    fn __dlpack_device__(&self) -> (i32, i32) {
        dlpack::device_code(self.planes.device())
    }
}

/// A sequence of floats that stays on its device until it is read.
#[pyclass(frozen, sequence, module = "lumat", name = "Scalars")]
pub(crate) struct PyScalars(pub(crate) Scalars);

#[pymethods]
impl PyScalars {
    /// Waits for the numbers and reads them.
    pub(crate) fn tolist(&self, py: Python<'_>) -> PyResult<Vec<f64>> {
        ordering::run(py, &[], || self.0.read())
    }

    /// The numbers as a NumPy array.
    fn numpy<'py>(&self, py: Python<'py>) -> PyResult<Object<'py>> {
        let _inside = Inside::enter(py);
        exchange::numpy(py)?.call_method1("array", (self.tolist(py)?,))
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
        reduce(py, "restore_scalars", (self.tolist(py)?,))
    }

    fn __eq__(&self, py: Python<'_>, other: Vec<f64>) -> PyResult<bool> {
        Ok(self.tolist(py)? == other)
    }

    fn __len__(&self) -> usize {
        self.0.view().byte_count() / size_of::<f64>()
    }

    fn __getitem__<'py>(&self, index: &Object<'py>) -> PyResult<Object<'py>> {
        PyList::new(index.py(), self.tolist(index.py())?)?.as_any().get_item(index)
    }

    fn __iter__<'py>(&self, py: Python<'py>) -> PyResult<Object<'py>> {
        PyList::new(py, self.tolist(py)?)?.try_iter().map(Bound::into_any)
    }

    fn __float__(&self, py: Python<'_>) -> PyResult<f64> {
        match self.tolist(py)?[..] {
            [only] => Ok(only),
            ref numbers => {
                raise!(PyTypeError, "there are {} numbers; choose one by its index", numbers.len())
            }
        }
    }

    fn __repr__(&self, py: Python<'_>) -> PyResult<String> {
        Ok(format!("<lumat.Scalars {:?} on {}>", self.tolist(py)?, self.0.view().device()))
    }
}
