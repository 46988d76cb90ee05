//! The driver API as `cuda.h` declares it. What is newer than CUDA 11.4 has tables of its own.

use std::ffi::{CStr, c_char, c_void};
use std::path::Path;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use crate::library::{self, function_table};
use crate::{Error, Result, callback, fork};

/// An opaque driver object. The driver allows its use from any thread.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(transparent)]
pub(crate) struct Handle(pub usize);

/// The name without a version may be the toolkit's linking stub.
pub(crate) const LIBRARY: &str = "libcuda.so.1";

pub(crate) const OUT_OF_MEMORY: i32 = 2;
pub(crate) const NOT_READY: i32 = 600;
const NO_DEVICE: i32 = 100;
/// Illegal address, timeout, failed assertion, and the hardware exceptions.
const FATAL_STATUSES: [i32; 9] = [700, 702, 710, 714, 715, 716, 717, 718, 719];

/// One side of `CUDA_MEMCPY2D`.
#[derive(Default)]
#[repr(C)]
pub(crate) struct CopySide {
    pub x_in_bytes: usize,
    pub y: usize,
    pub memory_type: u32,
    pub host: usize,
    pub device: u64,
    pub array: Handle,
    pub pitch: usize,
}

/// `CUDA_MEMCPY2D`.
#[repr(C)]
pub(crate) struct Copy2d {
    pub source: CopySide,
    pub target: CopySide,
    pub width_in_bytes: usize,
    pub height: usize,
}

/// `CUmemPoolProps`.
#[repr(C)]
pub(crate) struct PoolProperties {
    pub allocation_type: u32,
    pub handle_types: u32,
    pub location_type: u32,
    pub location_id: i32,
    pub unused: [u64; 9],
}

function_table!(Driver {
    fn cuInit(u32);
    fn cuDriverGetVersion(*mut i32);
    fn cuGetErrorString(i32, *mut *const c_char);
    fn cuDeviceGetCount(*mut i32);
    fn cuDeviceGet(*mut i32, i32);
    fn cuDeviceGetName(*mut c_char, i32, i32);
    fn cuDeviceGetAttribute(*mut i32, i32, i32);
    fn cuDeviceTotalMem_v2(*mut usize, i32);
    fn cuDevicePrimaryCtxRetain(*mut Handle, i32);
    fn cuCtxGetCurrent(*mut Handle);
    fn cuCtxPushCurrent_v2(Handle);
    fn cuCtxPopCurrent_v2(*mut Handle);
    fn cuCtxSynchronize();
    fn cuStreamCreate(*mut Handle, u32);
    fn cuStreamDestroy_v2(Handle);
    fn cuStreamQuery(Handle);
    fn cuStreamGetFlags(Handle, *mut u32);
    fn cuStreamWaitEvent(Handle, Handle, u32);
    fn cuLaunchHostFunc(Handle, unsafe extern "C" fn(*mut c_void), *mut c_void);
    fn cuEventCreate(*mut Handle, u32);
    fn cuEventRecord(Handle, Handle);
    fn cuEventQuery(Handle);
    fn cuEventSynchronize(Handle);
    fn cuEventElapsedTime(*mut f32, Handle, Handle);
    fn cuMemGetInfo_v2(*mut usize, *mut usize);
    fn cuMemAlloc_v2(*mut u64, usize);
    fn cuMemFree_v2(u64);
    fn cuMemPoolCreate(*mut Handle, *const PoolProperties);
    fn cuMemPoolSetAttribute(Handle, i32, *const u64);
    fn cuMemPoolGetAttribute(Handle, i32, *mut u64);
    fn cuMemPoolTrimTo(Handle, usize);
    fn cuMemAllocFromPoolAsync(*mut u64, usize, Handle, Handle);
    fn cuMemFreeAsync(u64, Handle);
    fn cuMemHostAlloc(*mut u64, usize, u32);
    fn cuMemFreeHost(u64);
    fn cuMemHostRegister_v2(u64, usize, u32);
    fn cuMemHostUnregister(u64);
    fn cuPointerGetAttribute(*mut i32, i32, u64);
    fn cuMemcpyAsync(u64, u64, usize, Handle);
    fn cuMemcpy2DAsync_v2(*const Copy2d, Handle);
    fn cuModuleLoadData(*mut Handle, *const u8);
    fn cuModuleUnload(Handle);
    fn cuModuleGetFunction(*mut Handle, Handle, *const c_char);
    fn cuFuncGetAttribute(*mut i32, i32, Handle);
    fn cuFuncSetAttribute(Handle, i32, i32);
    fn cuLaunchKernel(Handle, u32, u32, u32, u32, u32, u32, u32, Handle, *const *const c_void, *const c_void);
});

/// `CUlaunchConfig`.
#[repr(C)]
pub(crate) struct LaunchConfig {
    pub grid: [u32; 3],
    pub block: [u32; 3],
    pub shared_bytes: u32,
    pub stream: Handle,
    pub attributes: *const LaunchAttribute,
    pub attribute_count: u32,
}

/// `CUlaunchAttribute`.
#[repr(C)]
pub(crate) struct LaunchAttribute {
    pub id: u32,
    pub value: [u64; 8],
}

function_table!(HopperDriver {
    fn cuLaunchKernelEx(*const LaunchConfig, Handle, *const *const c_void, *const c_void);
});

/// What drivers have since CUDA 11.8, the first for sm_90.
pub(crate) fn hopper_driver() -> Option<&'static HopperDriver> {
    static FUNCTIONS: OnceLock<Option<HopperDriver>> = OnceLock::new();
    FUNCTIONS.get_or_init(|| HopperDriver::load(library::open(Path::new(LIBRARY))?).ok()).as_ref()
}

function_table!(ContextEventDriver {
    fn cuCtxRecordEvent(Handle, Handle);
});

/// What drivers have since CUDA 12.5.
pub(crate) fn context_event_driver() -> Option<&'static ContextEventDriver> {
    static FUNCTIONS: OnceLock<Option<ContextEventDriver>> = OnceLock::new();
    FUNCTIONS
        .get_or_init(|| ContextEventDriver::load(library::open(Path::new(LIBRARY))?).ok())
        .as_ref()
}

/// Calls a driver function and turns its status into a `Result`. Needs an `unsafe` block.
macro_rules! call {
    ($driver:expr, $name:ident($($argument:expr),* $(,)?)) => {
        $driver.check(stringify!($name), ($driver.$name)($($argument),*))
    };
}
pub(crate) use call;

impl Driver {
    pub(crate) fn check(&self, call: &'static str, status: i32) -> Result<()> {
        if status == 0 { Ok(()) } else { Err(self.error(call, status)) }
    }

    #[cold]
    fn error(&self, call: &'static str, status: i32) -> Error {
        let mut text = c"unknown error".as_ptr();
        // SAFETY: on success the driver stores a pointer to a static C string.
        let text = unsafe {
            let known = (self.cuGetErrorString)(status, &mut text) == 0;
            if known { CStr::from_ptr(text) } else { c"unknown error" }
        };
        let description = format!("{}, CUDA error {status}", text.to_string_lossy());
        if FATAL_STATUSES.contains(&status) {
            Error::Fatal(description)
        } else {
            Error::Call { call, status, description }
        }
    }
}

/// The generation of the process that started CUDA, if one has.
static STARTED_IN: AtomicUsize = AtomicUsize::new(usize::MAX);

/// Whether this process is a fork of one that had started CUDA.
pub(crate) fn is_forked() -> bool {
    fork::generation() > STARTED_IN.load(Ordering::Relaxed)
}

/// The started driver, if this thread may call it.
pub(crate) fn driver() -> Result<&'static Driver> {
    static DRIVER: OnceLock<Result<Driver>> = OnceLock::new();
    if is_forked() {
        return Err(Error::Misuse(
            "CUDA cannot be used in a process forked after its first use; spawn the process, or \
             fork before using the GPU"
                .into(),
        ));
    }
    if callback::is_running() {
        return Err(Error::Misuse(
            "a stream callback cannot use the GPU or wait for it; send a message to another \
             thread instead"
                .into(),
        ));
    }
    DRIVER.get_or_init(start).as_ref().map_err(Error::clone)
}

fn start() -> Result<Driver> {
    let library = library::open(Path::new(LIBRARY)).ok_or_else(|| {
        Error::Unavailable(
            "the NVIDIA driver (libcuda.so.1) was not found; install driver 470 or later (in a \
             container, pass the GPU in with `--gpus all`), or use the cpu device"
                .into(),
        )
    })?;
    let driver = Driver::load(library).map_err(|function| {
        Error::Unavailable(format!(
            "the NVIDIA driver is too old (it has no {function}); install driver 470 or later"
        ))
    })?;
    fork::watch();
    STARTED_IN.store(fork::generation(), Ordering::Relaxed);
    // SAFETY: zero is the only valid flag.
    match unsafe { call!(driver, cuInit(0)) } {
        Ok(()) => Ok(driver),
        Err(Error::Call { status: NO_DEVICE, .. }) => Err(Error::Unavailable(
            "the NVIDIA driver sees no GPU; check `nvidia-smi` and CUDA_VISIBLE_DEVICES, or use \
             the cpu device"
                .into(),
        )),
        Err(error) => Err(Error::Unavailable(format!(
            "the NVIDIA driver did not start ({error}); check `nvidia-smi`, or use the cpu device"
        ))),
    }
}

/// The newest CUDA version that the driver supports, as (major, minor).
pub fn driver_version() -> Result<(u32, u32)> {
    let driver = driver()?;
    let mut version = 0;
    // SAFETY: the pointer is valid for the call.
    unsafe { call!(driver, cuDriverGetVersion(&mut version)) }?;
    Ok((version as u32 / 1000, version as u32 % 1000 / 10))
}
