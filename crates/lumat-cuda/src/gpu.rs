//! GPUs, their properties and their primary contexts.

use std::ffi::CStr;
use std::marker::PhantomData;
use std::sync::OnceLock;

use crate::driver::{Driver, Handle, call, driver};
use crate::event::SpareEvents;
use crate::{Error, Pool, Result, Stream};

const OLDEST_CAPABILITY: (u32, u32) = (6, 1);

/// Fixed facts about a GPU.
#[derive(Clone, Debug)]
pub struct Properties {
    /// The product name.
    pub name: String,
    /// Compute capability as (major, minor).
    pub capability: (u32, u32),
    /// Device memory in bytes.
    pub total_memory: usize,
    /// The number of multiprocessors.
    pub multiprocessors: u32,
    /// Resident threads on one multiprocessor.
    pub threads_per_multiprocessor: u32,
    /// The most threads in a block.
    pub threads_per_block: u32,
    /// Shared memory in bytes that a block gets without asking.
    pub shared_memory_per_block: usize,
    /// Shared memory in bytes that a block can ask for.
    pub max_shared_memory_per_block: usize,
    /// The L2 cache in bytes.
    pub l2_cache: usize,
    /// Whether the GPU shares the host's memory, as on a Jetson.
    pub integrated: bool,
    /// Whether the driver has stream-ordered pools for this GPU.
    pub has_pools: bool,
}

impl Properties {
    fn query(driver: &Driver, device: i32) -> Result<Self> {
        let attribute = |attribute: i32| {
            let mut value = 0;
            // SAFETY: the pointer is valid for the call.
            unsafe { call!(driver, cuDeviceGetAttribute(&mut value, attribute, device)) }
                .map(|()| value as u32)
        };
        let mut name = [0u8; 256];
        let mut total_memory = 0;
        // SAFETY: the driver writes at most 255 bytes of the name, and one size.
        unsafe {
            call!(driver, cuDeviceGetName(name.as_mut_ptr().cast(), 255, device))?;
            call!(driver, cuDeviceTotalMem_v2(&mut total_memory, device))?;
        }
        // The numbers are those of `CUdevice_attribute`.
        Ok(Self {
            name: CStr::from_bytes_until_nul(&name).unwrap_or_default().to_string_lossy().into(),
            capability: (attribute(75)?, attribute(76)?),
            total_memory,
            multiprocessors: attribute(16)?,
            threads_per_multiprocessor: attribute(39)?,
            threads_per_block: attribute(1)?,
            shared_memory_per_block: attribute(8)? as usize,
            max_shared_memory_per_block: attribute(97)? as usize,
            l2_cache: attribute(38)? as usize,
            integrated: attribute(18)? != 0,
            has_pools: attribute(115)? != 0,
        })
    }
}

/// One GPU. It lives as long as the process, and its context starts on first use.
pub struct Gpu {
    ordinal: usize,
    pub(crate) device: i32,
    properties: Properties,
    context: OnceLock<Handle>,
    default_stream: OnceLock<Stream>,
    pool: OnceLock<Pool>,
    pub(crate) spare_events: SpareEvents,
}

impl Gpu {
    /// Every GPU that the driver shows.
    pub fn all() -> Result<&'static [Gpu]> {
        static GPUS: OnceLock<Result<Vec<Gpu>>> = OnceLock::new();
        let driver = driver()?;
        GPUS.get_or_init(|| Self::enumerate(driver)).as_deref().map_err(Error::clone)
    }

    fn enumerate(driver: &Driver) -> Result<Vec<Gpu>> {
        let mut count = 0;
        // SAFETY: the pointer is valid for the call.
        unsafe { call!(driver, cuDeviceGetCount(&mut count)) }?;
        let describe = |ordinal: i32| {
            let mut device = 0;
            // SAFETY: the pointer is valid for the call.
            unsafe { call!(driver, cuDeviceGet(&mut device, ordinal)) }?;
            Ok(Gpu {
                ordinal: ordinal as usize,
                device,
                properties: Properties::query(driver, device)?,
                context: OnceLock::new(),
                default_stream: OnceLock::new(),
                pool: OnceLock::new(),
                spare_events: SpareEvents::default(),
            })
        };
        (0..count).map(describe).collect()
    }

    /// The GPU numbered `ordinal`, if it exists and is new enough.
    pub fn get(ordinal: usize) -> Result<&'static Gpu> {
        let all = Self::all()?;
        let gpu = all.get(ordinal).ok_or_else(|| {
            let count = all.len();
            Error::Unavailable(format!(
                "there is no cuda:{ordinal}; the driver sees {count} GPU(s)"
            ))
        })?;
        let Properties { name, capability: (major, minor), .. } = &gpu.properties;
        if (*major, *minor) < OLDEST_CAPABILITY {
            return Err(Error::Unavailable(format!(
                "{name} has compute capability {major}.{minor}, and Lumat needs 6.1 or later; \
                 use the cpu device"
            )));
        }
        Ok(gpu)
    }

    /// This GPU's number.
    pub fn ordinal(&self) -> usize {
        self.ordinal
    }

    /// Fixed facts about this GPU.
    pub fn properties(&self) -> &Properties {
        &self.properties
    }

    /// The architecture as NVRTC counts it: 90 for `sm_90`.
    pub fn architecture(&self) -> u32 {
        self.properties.capability.0 * 10 + self.properties.capability.1
    }

    /// Makes the primary context current on this thread. The guard restores the one before.
    pub fn enter(&self) -> Result<CurrentContext> {
        let driver = driver()?;
        let context = *get_or_try_init(&self.context, || {
            let mut context = Handle::default();
            // SAFETY: the pointer is valid. The context is never released, as that may reset it.
            unsafe { call!(driver, cuDevicePrimaryCtxRetain(&mut context, self.device)) }?;
            Ok(context)
        })?;
        let mut current = Handle::default();
        // SAFETY: the pointer is valid for the call.
        unsafe { call!(driver, cuCtxGetCurrent(&mut current)) }?;
        if current != context {
            // SAFETY: the context is retained, and the guard pops it on this thread if at all.
            unsafe { call!(driver, cuCtxPushCurrent_v2(context)) }?;
        }
        // A thread without a context keeps the first GPU's, as CUDA's runtime would have it do.
        let pushed = current != context && (current != Handle::default() || self.ordinal != 0);
        Ok(CurrentContext { driver, handle: context, pushed, stays_on_thread: PhantomData })
    }

    /// The stream for work that has no other.
    pub fn default_stream(&'static self) -> Result<&'static Stream> {
        get_or_try_init(&self.default_stream, || Stream::new(self))
    }

    /// This GPU's memory pool.
    pub fn pool(&'static self) -> Result<&'static Pool> {
        get_or_try_init(&self.pool, || Pool::new(self))
    }

    /// Free device memory in bytes.
    pub fn free_memory(&self) -> Result<usize> {
        let context = self.enter()?;
        let (mut free, mut total) = (0, 0);
        // SAFETY: the pointers are valid for the call.
        unsafe { call!(context.driver, cuMemGetInfo_v2(&mut free, &mut total)) }?;
        Ok(free)
    }

    /// Waits for all work on this GPU, on every stream.
    pub fn synchronize(&self) -> Result<()> {
        let context = self.enter()?;
        // SAFETY: the context is current.
        unsafe { call!(context.driver, cuCtxSynchronize()) }?;
        crate::release::poll();
        Ok(())
    }
}

impl PartialEq for Gpu {
    fn eq(&self, other: &Self) -> bool {
        self.ordinal == other.ordinal
    }
}

/// A failure is not remembered, since memory may be free on the next try.
fn get_or_try_init<T>(cell: &OnceLock<T>, create: impl FnOnce() -> Result<T>) -> Result<&T> {
    match cell.get() {
        Some(value) => Ok(value),
        None => create().map(|value| cell.get_or_init(|| value)),
    }
}

/// Keeps a GPU's context current, and restores the caller's when dropped.
pub struct CurrentContext {
    pub(crate) driver: &'static Driver,
    pub(crate) handle: Handle,
    pushed: bool,
    stays_on_thread: PhantomData<*const ()>,
}

impl Drop for CurrentContext {
    fn drop(&mut self) {
        if self.pushed {
            // SAFETY: this guard pushed the context on this thread.
            unsafe { (self.driver.cuCtxPopCurrent_v2)(&mut Handle::default()) };
        }
    }
}
