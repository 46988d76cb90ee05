//! DLPack, with both kinds of capsule.

use std::ffi::{CStr, c_void};
use std::ptr;

use lumat::{Device, SampleType, Stream};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::PyDict;
use pyo3::{ffi, intern};

use super::array::{Dimensions, packed_strides};
use super::interface::unsupported_type;
use super::{Array, Foreign, hand_over};
use crate::error::{OrRaise, raise};
use crate::ordering::{LEGACY_STREAM, current_streams, foreign_stream};
use crate::pixels::Pixels;

const CPU: i32 = 1;
const CUDA: i32 = 2;
const CUDA_HOST: i32 = 3;
const CUDA_MANAGED: i32 = 13;
const READ_ONLY: u64 = 1;
const IS_COPIED: u64 = 2;
const NO_ORDERING: isize = -1;
/// By type code.
const TYPE_NAMES: [&str; 7] = ["int", "uint", "float", "opaque", "bfloat", "complex", "bool"];
const BOOL: u8 = 6;

/// `DLTensor`.
#[repr(C)]
struct Tensor {
    data: u64,
    device: [i32; 2],
    dimensions: i32,
    code: u8,
    bits: u8,
    lanes: u16,
    shape: *const i64,
    /// In samples; null if packed.
    strides: *const i64,
    byte_offset: u64,
}

/// `DLManagedTensor`.
#[repr(C)]
struct Unversioned {
    tensor: Tensor,
    context: *mut c_void,
    deleter: Option<unsafe extern "C" fn(*mut Self)>,
}

/// `DLManagedTensorVersioned`.
#[repr(C)]
struct Versioned {
    version: [u32; 2],
    context: *mut c_void,
    deleter: Option<unsafe extern "C" fn(*mut Self)>,
    flags: u64,
    tensor: Tensor,
}

trait Managed: Sized + 'static {
    const NAME: &CStr;
    const USED_NAME: &CStr;
    fn new(tensor: Tensor, context: *mut c_void, flags: u64) -> Self;
    fn context(&self) -> *mut c_void;
    fn deleter(&self) -> Option<unsafe extern "C" fn(*mut Self)>;
    /// The tensor and its flags, unless its version is unknown.
    fn contents(&self) -> Option<(&Tensor, u64)>;
}

impl Managed for Unversioned {
    const NAME: &CStr = c"dltensor";
    const USED_NAME: &CStr = c"used_dltensor";

    fn new(tensor: Tensor, context: *mut c_void, _: u64) -> Self {
        Self { tensor, context, deleter: Some(delete_export::<Self>) }
    }
    fn context(&self) -> *mut c_void {
        self.context
    }
    fn deleter(&self) -> Option<unsafe extern "C" fn(*mut Self)> {
        self.deleter
    }
    fn contents(&self) -> Option<(&Tensor, u64)> {
        Some((&self.tensor, 0))
    }
}

impl Managed for Versioned {
    const NAME: &CStr = c"dltensor_versioned";
    const USED_NAME: &CStr = c"used_dltensor_versioned";

    fn new(tensor: Tensor, context: *mut c_void, flags: u64) -> Self {
        Self { version: [1, 0], context, deleter: Some(delete_export::<Self>), flags, tensor }
    }
    fn context(&self) -> *mut c_void {
        self.context
    }
    fn deleter(&self) -> Option<unsafe extern "C" fn(*mut Self)> {
        self.deleter
    }
    fn contents(&self) -> Option<(&Tensor, u64)> {
        (self.version[0] == 1).then_some((&self.tensor, self.flags))
    }
}

fn type_code(sample: SampleType) -> (u8, u8) {
    let is_unsigned = matches!(sample, SampleType::U8 | SampleType::U16);
    (if sample.is_float() { 2 } else { is_unsigned.into() }, 8 * sample.bytes() as u8)
}

pub(crate) fn device_code(device: Device) -> (i32, i32) {
    if let Device::Cuda(ordinal) = device { (CUDA, ordinal as i32) } else { (CPU, 0) }
}

fn device_of((kind, ordinal): (i32, i32)) -> PyResult<Device> {
    match kind {
        CPU | CUDA_HOST => Ok(Device::Cpu),
        CUDA | CUDA_MANAGED => Ok(Device::Cuda(ordinal as usize)),
        _ => raise!(PyBufferError, "DLPack device type {kind} is neither the host nor a CUDA GPU"),
    }
}

/// A producer's tensor, whose deleter runs once, on the drop.
struct Imported<M: Managed>(*mut M);

// SAFETY: the protocol lets the deleter run on any thread, and nothing else is shared.
unsafe impl<M: Managed> Send for Imported<M> {}
// SAFETY: as above.
unsafe impl<M: Managed> Sync for Imported<M> {}

impl<M: Managed> Drop for Imported<M> {
    fn drop(&mut self) {
        // SAFETY: the tensor lives until its deleter has run. Deleters may need the interpreter, so
        // after its end the memory is left to the exit.
        unsafe {
            if let Some(deleter) = (*self.0).deleter().filter(|_| ffi::Py_IsInitialized() != 0) {
                deleter(self.0);
            }
        }
    }
}

pub(super) fn import(object: &Bound<'_, PyAny>) -> PyResult<Foreign> {
    static LIBRARY_OF: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
    let py = object.py();
    let device = device_of(object.call_method0(intern!(py, "__dlpack_device__"))?.extract()?)?;
    let (options, mut libraries, mut stream) =
        (PyDict::new(py), 0, Stream::new(Device::Cpu).or_raise()?);
    if device != Device::Cpu {
        libraries =
            LIBRARY_OF.import(py, "lumat._streams", "library_of")?.call1((object,))?.extract()?;
        let current = current_streams(py, libraries, device)?.into_iter().next();
        // On its own current stream a producer has nothing to order, and asking it to is slow.
        let request = if current.is_some() { NO_ORDERING } else { LEGACY_STREAM as isize };
        options.set_item(intern!(py, "stream"), request)?;
        stream = current.map_or_else(|| foreign_stream(device, LEGACY_STREAM, None), Ok)?;
    }
    options.set_item(intern!(py, "max_version"), (1, 0))?;
    let ask = || object.call_method(intern!(py, "__dlpack__"), (), Some(&options));
    let capsule = match ask() {
        // The protocol's way to meet a producer from before version 1.
        Err(error) if error.is_instance_of::<PyTypeError>(py) => {
            options.del_item("max_version").and_then(|()| ask())?
        }
        capsule => capsule?,
    };
    let (array, owner) = match consume::<Versioned>(&capsule, device)? {
        Some(consumed) => consumed,
        None => consume::<Unversioned>(&capsule, device)?.ok_or_else(|| {
            PyTypeError::new_err("__dlpack__ did not give an unused DLPack capsule")
        })?,
    };
    Ok(Foreign { array, stream, libraries, is_converted: false, owner })
}

/// Takes over the tensor in `capsule`, if that holds an `M`.
fn consume<M: Managed>(
    capsule: &Bound<'_, PyAny>,
    device: Device,
) -> PyResult<Option<(Array, Box<dyn Send + Sync>)>> {
    // SAFETY: a capsule of this name holds an `M`, and renaming it passes the deleter to us.
    let imported = unsafe {
        if ffi::PyCapsule_IsValid(capsule.as_ptr(), M::NAME.as_ptr()) == 0 {
            return Ok(None);
        }
        let managed = ffi::PyCapsule_GetPointer(capsule.as_ptr(), M::NAME.as_ptr());
        ffi::PyCapsule_SetName(capsule.as_ptr(), M::USED_NAME.as_ptr());
        Imported(managed.cast::<M>())
    };
    // SAFETY: it lives as long as `imported`.
    let Some((tensor, flags)) = unsafe { &*imported.0 }.contents() else {
        raise!(PyBufferError, "the array has a DLPack version after 1, though 1 was asked for");
    };
    if device_of(tensor.device.into())? != device {
        raise!(PyBufferError, "the array is not on {device}, where it said that it was");
    }
    let is_bool = tensor.code == BOOL;
    let given = (if is_bool { 1 } else { tensor.code }, tensor.bits);
    let Some(&sample) =
        SampleType::ALL.iter().find(|&&sample| type_code(sample) == given && tensor.lanes == 1)
    else {
        let name = TYPE_NAMES.get(usize::from(tensor.code)).unwrap_or(&"float");
        return Err(unsupported_type(&format!("{name}{}", tensor.bits)));
    };
    let list = |start: *const i64| {
        // SAFETY: both lists have an entry for each dimension.
        (0..tensor.dimensions).map(move |axis| unsafe { *start.offset(axis as isize) })
    };
    let shape: Dimensions = list(tensor.shape).collect();
    let strides = match tensor.strides.is_null() {
        true => packed_strides(&shape, sample),
        false => list(tensor.strides)
            .map(|stride| stride.saturating_mul(sample.bytes() as i64))
            .collect(),
    };
    let (address, is_read_only) =
        (tensor.data.wrapping_add(tensor.byte_offset), flags & READ_ONLY != 0);
    Ok(Some((
        Array { address, shape, strides, sample, is_bool, is_swapped: false, is_read_only },
        Box::new(imported),
    )))
}

/// What an exported tensor points at.
struct Exported {
    _pixels: Pixels,
    shape: Dimensions,
    strides: Dimensions,
}

/// Needs no GIL: Python's objects among the owners are released when it is next held.
unsafe extern "C" fn delete_export<M: Managed>(managed: *mut M) {
    // SAFETY: `capsule_of` made both boxes, and the protocol calls this once.
    unsafe { drop(Box::from_raw(Box::from_raw(managed).context().cast::<Exported>())) };
}

unsafe extern "C" fn delete_unless_consumed<M: Managed>(capsule: *mut ffi::PyObject) {
    // SAFETY: under its first name the capsule still owns the tensor.
    unsafe {
        if ffi::PyCapsule_IsValid(capsule, M::NAME.as_ptr()) != 0 {
            delete_export::<M>(ffi::PyCapsule_GetPointer(capsule, M::NAME.as_ptr()).cast());
        }
    }
}

fn capsule_of<M: Managed>(
    py: Python<'_>,
    pixels: Pixels,
    array: Array,
    flags: u64,
) -> PyResult<Bound<'_, PyAny>> {
    let (device, (code, bits)) = (device_code(pixels.device()).into(), type_code(array.sample));
    let strides = array.strides.iter().map(|bytes| bytes / array.sample.bytes() as i64).collect();
    let dimensions = array.shape.len() as i32;
    let exported =
        Box::into_raw(Box::new(Exported { _pixels: pixels, shape: array.shape, strides }));
    // SAFETY: the boxes live until the deleter runs, which the capsule or its consumer sees to.
    unsafe {
        let (shape, strides) = ((*exported).shape.as_ptr(), (*exported).strides.as_ptr());
        let tensor = Tensor {
            data: array.address,
            device,
            dimensions,
            code,
            bits,
            lanes: 1,
            shape,
            strides,
            byte_offset: 0,
        };
        let managed = Box::into_raw(Box::new(M::new(tensor, exported.cast(), flags)));
        let capsule =
            ffi::PyCapsule_New(managed.cast(), M::NAME.as_ptr(), Some(delete_unless_consumed::<M>));
        if ptr::eq(capsule, ptr::null()) {
            delete_export(managed);
        }
        Bound::from_owned_ptr_or_err(py, capsule)
    }
}

/// The keywords of `__dlpack__`.
pub(crate) struct Request {
    pub(crate) stream: Option<isize>,
    pub(crate) max_version: Option<(u32, u32)>,
    pub(crate) dl_device: Option<(i32, i32)>,
    pub(crate) copy: Option<bool>,
}

/// `describe` gives the array of some pixels, if they are one.
pub(crate) fn export<'py>(
    py: Python<'py>,
    mut pixels: Pixels,
    describe: &dyn Fn(&Pixels) -> Option<Array>,
    request: Request,
) -> PyResult<Bound<'py, PyAny>> {
    let device = request.dl_device.map_or(Ok(pixels.device()), device_of)?;
    let is_copied = request.copy == Some(true) || device != pixels.device();
    if is_copied && request.copy == Some(false) {
        raise!(PyBufferError, "{} cannot be on {device} without a copy", **pixels);
    }
    if is_copied {
        pixels = crate::image::copied_to(py, &pixels, device)?;
    }
    let Some(array) = describe(&pixels) else {
        raise!(PyBufferError, "the planes of {} are not one array; export each `plane`", **pixels);
    };
    let consumer = match request.stream {
        _ if device == Device::Cpu => None,
        Some(NO_ORDERING) => None,
        Some(raw @ ..=0) => {
            raise!(PyValueError, "DLPack forbids stream {raw}; the legacy stream is 1")
        }
        raw => Some(foreign_stream(device, raw.map_or(LEGACY_STREAM, |raw| raw as usize), None)?),
    };
    hand_over(py, &pixels, consumer.as_slice())?;
    let flags =
        if array.is_read_only { READ_ONLY } else { 0 } | if is_copied { IS_COPIED } else { 0 };
    match request.max_version {
        Some((1.., _)) => capsule_of::<Versioned>(py, pixels, array, flags),
        _ if array.is_read_only => {
            raise!(PyBufferError, "a read-only image needs DLPack 1; export a copy")
        }
        _ => capsule_of::<Unversioned>(py, pixels, array, flags),
    }
}
