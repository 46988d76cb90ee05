//! Devices, streams, events and pools.

use lumat::{Device, Event, Pool, PoolStatistics, Stream};
use pyo3::prelude::*;
use pyo3::types::{IntoPyDict, PyDict, PyTuple};

use crate::error::{OrRaise, raise};
use crate::exit::{Inside, detached};
use crate::ordering::{SCOPES, foreign_stream};
use crate::{Object, arguments};

pub(crate) fn device_or_default(device: Option<&Object<'_>>) -> PyResult<Device> {
    device.map_or_else(|| Ok(lumat::Device::auto()), arguments::device)
}

/// "cpu", and each GPU that works.
#[pyfunction]
pub(crate) fn devices() -> Vec<String> {
    let gpus = Device::gpus().unwrap_or_default().into_iter().filter(|gpu| gpu.check().is_ok());
    [Device::Cpu].into_iter().chain(gpus).map(|device| device.to_string()).collect()
}

/// The first GPU that works, or else "cpu". The device "auto" means this one.
#[pyfunction]
pub(crate) fn default_device() -> String {
    lumat::Device::auto().to_string()
}

/// Facts about a GPU. If it cannot be used, the exception says what to install.
#[pyfunction]
#[pyo3(signature = (device = None))]
pub(crate) fn device_info<'py>(
    py: Python<'py>,
    device: Option<&Object<'py>>,
) -> PyResult<Bound<'py, PyDict>> {
    let device = device.map_or(Ok(Device::CUDA), arguments::device)?;
    let info = device.check().and_then(|()| device.info()).or_raise()?;
    let facts = [
        ("total_memory", info.total_memory),
        ("free_memory", detached(py, || device.free_memory()).or_raise()?),
        ("multiprocessors", info.multiprocessors as usize),
        ("threads_per_block", info.threads_per_block as usize),
        ("shared_memory_per_block", info.shared_memory_per_block),
        ("l2_cache", info.l2_cache),
    ]
    .into_py_dict(py)?;
    facts.set_item("name", info.name)?;
    facts.set_item("capability", info.capability)?;
    facts.set_item("integrated", info.integrated)?;
    Ok(facts)
}

/// Waits for all work on a device, on every stream.
#[pyfunction]
#[pyo3(signature = (device = None))]
pub(crate) fn synchronize(py: Python<'_>, device: Option<&Object<'_>>) -> PyResult<()> {
    let device = device_or_default(device)?;
    detached(py, || device.synchronize()).or_raise()
}

/// A queue of GPU work. Inside `with stream:`, this thread's calls on its device go on it.
///
/// Images keep the streams that use them in order, so moving one to another stream needs no event.
/// On the CPU a stream does nothing.
#[pyclass(frozen, module = "lumat", name = "Stream")]
pub(crate) struct PyStream(Stream);

#[pymethods]
impl PyStream {
    #[new]
    #[pyo3(signature = (device = None))]
    fn new(py: Python<'_>, device: Option<&Object<'_>>) -> PyResult<Self> {
        let device = device_or_default(device)?;
        detached(py, || Stream::new(device)).map(Self).or_raise()
    }

    /// The stream of the enclosing `with` block, or else the device's default one.
    #[staticmethod]
    #[pyo3(signature = (device = None))]
    fn current(py: Python<'_>, device: Option<&Object<'_>>) -> PyResult<Self> {
        let device = device_or_default(device)?;
        crate::ordering::run(py, &[], || Stream::current(device)).map(Self)
    }

    /// The `cudaStream_t`, or 0 on the CPU.
    #[getter]
    fn ptr(&self) -> usize {
        self.0.raw()
    }

    /// "cpu" or "cuda:N".
    #[getter]
    fn device(&self) -> String {
        self.0.device().to_string()
    }

    /// Waits for all queued work.
    fn synchronize(&self, py: Python<'_>) -> PyResult<()> {
        detached(py, || self.0.synchronize()).or_raise()
    }

    /// Whether all queued work has finished.
    fn is_done(&self) -> PyResult<bool> {
        self.0.is_done().or_raise()
    }

    /// Marks the end of the work queued so far.
    fn record(&self, py: Python<'_>) -> PyResult<PyEvent> {
        detached(py, || self.0.record()).map(PyEvent).or_raise()
    }

    /// Holds back later work on this stream until `event` is reached.
    fn wait(&self, py: Python<'_>, event: &PyEvent) -> PyResult<()> {
        detached(py, || self.0.wait(&event.0)).or_raise()
    }

    fn __enter__(this: Bound<'_, Self>) -> Bound<'_, Self> {
        SCOPES.with_borrow_mut(|scopes| scopes.push(this.get().0.clone()));
        this
    }

    #[pyo3(signature = (*_exception))]
    fn __exit__(&self, _exception: &Bound<'_, PyTuple>) {
        // Generators and coroutines may leave their blocks in another order.
        let left = SCOPES.with_borrow_mut(|scopes| {
            scopes.iter().rposition(|it| *it == self.0).map(|index| scopes.remove(index))
        });
        drop(left);
    }

    fn __cuda_stream__(&self) -> (u32, usize) {
        (0, self.0.raw())
    }

    fn __eq__(&self, other: &Self) -> bool {
        self.0 == other.0
    }

    fn __hash__(&self) -> usize {
        self.0.raw()
    }

    fn __repr__(&self) -> String {
        format!("<lumat.Stream {:#x} on {}>", self.0.raw(), self.0.device())
    }
}

/// A stream of PyTorch, CuPy or any library with `__cuda_stream__`, which is kept alive; or a
/// `cudaStream_t` as a number, which you must keep alive.
#[pyfunction]
#[pyo3(signature = (stream, device = None))]
pub(crate) fn asstream(stream: &Object<'_>, device: Option<&Object<'_>>) -> PyResult<PyStream> {
    let _inside = Inside::enter(stream.py());
    if let Ok(own) = stream.cast::<PyStream>() {
        return Ok(PyStream(own.get().0.clone()));
    }
    let found = stream.py().import("lumat._streams")?.call_method1("describe_stream", (stream,))?;
    let Some((raw, ordinal)): Option<(usize, usize)> = found.extract()? else {
        raise!(PyTypeError, "expected a CUDA stream, not {}", stream.get_type().name()?);
    };
    let device = device.map_or(Ok(Device::Cuda(ordinal)), arguments::device)?;
    foreign_stream(device, raw, Some(stream.clone().unbind())).map(PyStream)
}

/// A mark in a stream's work, made by `Stream.record`, to wait for or to time by.
#[pyclass(frozen, module = "lumat", name = "Event")]
pub(crate) struct PyEvent(Event);

#[pymethods]
impl PyEvent {
    /// Waits for the work before the mark.
    fn synchronize(&self, py: Python<'_>) -> PyResult<()> {
        detached(py, || self.0.synchronize()).or_raise()
    }

    /// Whether the work before the mark has finished.
    fn is_done(&self) -> PyResult<bool> {
        self.0.is_done().or_raise()
    }

    /// Waits for both marks, and gives the device's seconds from `earlier` to this one.
    fn since(&self, py: Python<'_>, earlier: &Self) -> PyResult<f64> {
        detached(py, || self.0.since(&earlier.0)).map(|time| time.as_secs_f64()).or_raise()
    }
}

/// A GPU's memory pool. It keeps freed memory until it is trimmed.
#[pyclass(frozen, module = "lumat", name = "Pool")]
pub(crate) struct PyPool(Pool);

#[pymethods]
impl PyPool {
    #[new]
    #[pyo3(signature = (device = None))]
    fn new(py: Python<'_>, device: Option<&Object<'_>>) -> PyResult<Self> {
        let device = device.map_or(Ok(Device::CUDA), arguments::device)?;
        detached(py, || Pool::of(device)).map(Self).or_raise()
    }

    /// Bytes `in_use`, at the `peak` and `reserved` from the driver, and the count of
    /// `direct_allocations`. In a steady loop the last two stand still.
    fn statistics<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        let PoolStatistics { in_use, peak, reserved, direct_allocations, .. } =
            self.0.statistics().or_raise()?;
        [
            ("in_use", in_use),
            ("peak", peak),
            ("reserved", reserved),
            ("direct_allocations", direct_allocations as usize),
        ]
        .into_py_dict(py)
    }

    /// Takes this many bytes from the driver now, so that later allocations need not.
    fn reserve(&self, py: Python<'_>, bytes: usize) -> PyResult<()> {
        detached(py, || self.0.reserve(bytes)).or_raise()
    }

    /// Waits for the GPU, then gives unused memory back to the driver.
    fn trim(&self, py: Python<'_>) -> PyResult<()> {
        detached(py, || self.0.trim()).or_raise()
    }

    /// Limits the bytes in live images, or with None lifts the limit.
    fn set_cap(&self, bytes: Option<usize>) {
        self.0.set_cap(bytes);
    }

    /// Whether new images come from the pool.
    #[getter]
    fn enabled(&self) -> bool {
        self.0.is_enabled()
    }

    #[setter]
    fn set_enabled(&self, enabled: bool) {
        self.0.set_enabled(enabled);
    }
}
