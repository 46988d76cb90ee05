//! Device memory from the driver's stream-ordered pool.

use std::sync::Mutex;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize};

use crate::driver::{Handle, OUT_OF_MEMORY, PoolProperties, call, driver};
use crate::{Error, Gpu, Result, Stream, lock, pinned};

const RELEASE_THRESHOLD: i32 = 4;
const RESERVED_MEMORY: i32 = 5;

/// The driver takes over 1 µs to allocate and free, a quarter of a small operation's host time. So a
/// few small blocks are kept for the stream that freed them, where their reuse is in order.
const MAX_SPARE_BLOCKS: usize = 16;
const MAX_SPARE_BYTES: usize = 1 << 20;

/// A GPU's memory pool. It keeps freed memory until it is trimmed.
pub struct Pool {
    gpu: &'static Gpu,
    /// `None` where the driver has no pools.
    handle: Option<Handle>,
    enabled: AtomicBool,
    cap: AtomicUsize,
    in_use: AtomicUsize,
    peak: AtomicUsize,
    direct_allocations: AtomicU64,
    /// Oldest first.
    spare: Mutex<Vec<(DeviceBlock, Stream)>>,
}

/// A reading of a [`Pool`].
#[derive(Clone, Copy, Debug)]
pub struct PoolStatistics {
    /// Bytes in live buffers.
    pub in_use: usize,
    /// The most bytes that were live at once.
    pub peak: usize,
    /// Bytes that the pool holds from the driver, in use or not.
    pub reserved: usize,
    /// Allocations made outside the pool: pinned blocks, and all while the pool is off.
    pub direct_allocations: u64,
}

/// Device memory, and how to give it back.
pub(crate) struct DeviceBlock {
    pool: &'static Pool,
    pub(crate) address: u64,
    bytes: usize,
    pub(crate) pooled: bool,
}

impl Pool {
    pub(crate) fn new(gpu: &'static Gpu) -> Result<Self> {
        let switched_off =
            std::env::var("LUMAT_POOL").is_ok_and(|value| value.eq_ignore_ascii_case("off"));
        Ok(Self {
            gpu,
            handle: gpu.properties().has_pools.then(|| Self::create(gpu)).transpose()?,
            enabled: AtomicBool::new(!switched_off),
            cap: AtomicUsize::new(usize::MAX),
            in_use: AtomicUsize::new(0),
            peak: AtomicUsize::new(0),
            direct_allocations: AtomicU64::new(0),
            spare: Mutex::default(),
        })
    }

    /// A pool of our own, since other libraries rely on the settings of the default one.
    fn create(gpu: &Gpu) -> Result<Handle> {
        const RESIDENT: u32 = 1;
        const ON_DEVICE: u32 = 1;
        let context = gpu.enter()?;
        let properties = PoolProperties {
            allocation_type: RESIDENT,
            handle_types: 0,
            location_type: ON_DEVICE,
            location_id: gpu.ordinal() as i32,
            unused: [0; 9],
        };
        let mut handle = Handle::default();
        // SAFETY: the pointers are valid, and the threshold is a 64-bit value.
        unsafe {
            call!(context.driver, cuMemPoolCreate(&mut handle, &properties))?;
            call!(context.driver, cuMemPoolSetAttribute(handle, RELEASE_THRESHOLD, &u64::MAX))?;
        }
        Ok(handle)
    }

    /// Whether new buffers come from the pool.
    pub fn is_enabled(&self) -> bool {
        self.handle.is_some() && self.enabled.load(Relaxed)
    }

    /// Switches the pool on or off for later allocations.
    pub fn set_enabled(&self, enabled: bool) {
        self.enabled.store(enabled, Relaxed);
    }

    /// Limits the bytes in live buffers.
    pub fn set_cap(&self, bytes: Option<usize>) {
        self.cap.store(bytes.unwrap_or(usize::MAX), Relaxed);
    }

    /// Makes sure that the pool holds `bytes` beyond what is in use.
    pub fn reserve(&'static self, bytes: usize) -> Result<()> {
        let stream = self.gpu.default_stream()?;
        let block = self.allocate(bytes.max(1), stream)?;
        block.retire();
        block.free(stream);
        stream.synchronize()
    }

    /// Waits for the GPU, then gives unused device and pinned memory back to the driver.
    pub fn trim(&self) -> Result<()> {
        self.gpu.synchronize()?;
        let spare = std::mem::take(&mut *lock(&self.spare));
        spare.into_iter().for_each(|(block, stream)| block.give_to_driver(&stream));
        self.gpu.synchronize()?;
        pinned::trim();
        let Some(handle) = self.handle else { return Ok(()) };
        let context = self.gpu.enter()?;
        // SAFETY: the pool is never destroyed.
        unsafe { call!(context.driver, cuMemPoolTrimTo(handle, 0)) }
    }

    /// Reads the counters.
    pub fn statistics(&self) -> Result<PoolStatistics> {
        let mut reserved = 0;
        if let Some(handle) = self.handle {
            let context = self.gpu.enter()?;
            // SAFETY: the pool is never destroyed, and the attribute is a 64-bit value.
            unsafe {
                call!(context.driver, cuMemPoolGetAttribute(handle, RESERVED_MEMORY, &mut reserved))
            }?;
        }
        Ok(PoolStatistics {
            in_use: self.in_use.load(Relaxed),
            peak: self.peak.load(Relaxed),
            reserved: reserved as usize,
            direct_allocations: self.direct_allocations.load(Relaxed) + pinned::allocations(),
        })
    }

    /// Memory that may be used on `stream` from now on.
    pub(crate) fn allocate(&'static self, bytes: usize, stream: &Stream) -> Result<DeviceBlock> {
        // A spare block needs no driver call, which would refuse a fork or a callback.
        driver()?;
        let out_of_memory = |detail| Error::OutOfMemory { memory: "GPU", bytes, detail };
        let cap = self.cap.load(Relaxed);
        let within_cap = |used: usize| used.checked_add(bytes).filter(|&total| total <= cap);
        let used = self.in_use.fetch_update(Relaxed, Relaxed, within_cap).map_err(|used| {
            out_of_memory(format!("{used} are in use, and the pool's cap is {cap}"))
        })?;
        let block =
            self.take_spare(bytes, stream).map_or_else(|| self.ask_driver(bytes, stream), Ok);
        let block = block.map_err(|error| {
            self.in_use.fetch_sub(bytes, Relaxed);
            let Error::Call { status: OUT_OF_MEMORY, .. } = error else { return error };
            let free = self.gpu.free_memory().unwrap_or(0);
            out_of_memory(format!("{free} are free, and Lumat uses {used}"))
        })?;
        self.peak.fetch_max(used + bytes, Relaxed);
        Ok(block)
    }

    fn take_spare(&self, bytes: usize, stream: &Stream) -> Option<DeviceBlock> {
        let mut spare = lock(&self.spare);
        let index = spare.iter().rposition(|(block, on)| block.bytes == bytes && on == stream)?;
        self.is_enabled().then(|| spare.remove(index).0)
    }

    fn ask_driver(&'static self, bytes: usize, stream: &Stream) -> Result<DeviceBlock> {
        let context = self.gpu.enter()?;
        let driver = context.driver;
        // A pool would first map all the memory there is, starving other work, and then fail.
        if bytes > self.gpu.properties().total_memory {
            driver.check("cuMemAlloc", OUT_OF_MEMORY)?;
        }
        let pool = self.handle.filter(|_| self.is_enabled());
        let mut address = 0;
        if let Some(pool) = pool {
            let stream = stream.handle();
            // SAFETY: the pool and the stream are live, and the pointer is valid.
            unsafe { call!(driver, cuMemAllocFromPoolAsync(&mut address, bytes, pool, stream)) }?;
        } else {
            self.direct_allocations.fetch_add(1, Relaxed);
            // SAFETY: the context is current and the pointer is valid.
            unsafe { call!(driver, cuMemAlloc_v2(&mut address, bytes)) }?;
        }
        Ok(DeviceBlock { pool: self, address, bytes, pooled: pool.is_some() })
    }
}

impl DeviceBlock {
    /// Stops counting the block as in use, though freeing it may have to wait.
    pub(crate) fn retire(&self) {
        self.pool.in_use.fetch_sub(self.bytes, Relaxed);
    }

    /// Frees the block. A pooled one is freed after the work on `stream`, which must cover every
    /// use; any other must be out of use already.
    pub(crate) fn free(self, stream: &Stream) {
        // Another library's stream must not be kept beyond its last use.
        if !self.pooled || self.bytes > MAX_SPARE_BYTES || stream.is_foreign() {
            return self.give_to_driver(stream);
        }
        let mut spare = lock(&self.pool.spare);
        let oldest = (spare.len() == MAX_SPARE_BLOCKS).then(|| spare.remove(0));
        spare.push((self, stream.clone()));
        drop(spare);
        oldest.into_iter().for_each(|(block, stream)| block.give_to_driver(&stream));
    }

    fn give_to_driver(self, stream: &Stream) {
        let Ok(context) = self.pool.gpu.enter() else { return };
        // SAFETY: the block is consumed, and came from the matching allocation call.
        unsafe {
            if self.pooled {
                (context.driver.cuMemFreeAsync)(self.address, stream.handle());
            } else {
                (context.driver.cuMemFree_v2)(self.address);
            }
        }
    }
}
