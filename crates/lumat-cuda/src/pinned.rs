//! Page-locked host memory. Pinning takes milliseconds, so freed blocks are kept for reuse.

use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use crate::driver::{OUT_OF_MEMORY, call};
use crate::{Error, Gpu, Owner, Result, lock};

const PORTABLE: u32 = 1;
const MAPPED: u32 = 2;

const MAX_SPARE_BYTES: usize = 1 << 30;
const MAX_SPARE_BLOCKS: usize = 1024;
const PAGE_BYTES: usize = 4096;

/// Oldest first.
static SPARE: Mutex<Vec<PinnedBlock>> = Mutex::new(Vec::new());
static ALLOCATIONS: AtomicU64 = AtomicU64::new(0);

/// Host memory that every GPU can reach, at the host's address.
pub(crate) struct PinnedBlock {
    gpu: &'static Gpu,
    pub(crate) address: u64,
    bytes: usize,
}

impl PinnedBlock {
    /// A block whose bytes are initialised, to zero or by an earlier use.
    pub(crate) fn allocate(gpu: &'static Gpu, bytes: usize) -> Result<Self> {
        let context = gpu.enter()?;
        let bytes = bytes.checked_next_multiple_of(PAGE_BYTES).unwrap_or(bytes);
        {
            let mut spare = lock(&SPARE);
            let fits = |block: &Self| block.bytes >= bytes && block.bytes - bytes <= bytes / 4;
            if let Some(index) = spare.iter().rposition(fits) {
                return Ok(spare.remove(index));
            }
        }
        ALLOCATIONS.fetch_add(1, Relaxed);
        let mut address = 0;
        // SAFETY: the context is current and the pointer is valid.
        unsafe { call!(context.driver, cuMemHostAlloc(&mut address, bytes, PORTABLE | MAPPED)) }
            .map_err(|error| match error {
                Error::Call { status: OUT_OF_MEMORY, description, .. } => {
                    Error::OutOfMemory { memory: "pinned host", bytes, detail: description }
                }
                error => error,
            })?;
        // SAFETY: the block is ours, and that long.
        unsafe { std::ptr::write_bytes(address as *mut u8, 0, bytes) };
        Ok(Self { gpu, address, bytes })
    }

    /// Keeps the block, which no work uses any more, for a later allocation.
    pub(crate) fn recycle(self) {
        let mut spare = lock(&SPARE);
        spare.push(self);
        let mut total: usize = spare.iter().map(|block| block.bytes).sum();
        let mut evicted = Vec::new();
        while total > MAX_SPARE_BYTES || spare.len() > MAX_SPARE_BLOCKS {
            total -= spare[0].bytes;
            evicted.push(spare.remove(0));
        }
        drop(spare);
        evicted.into_iter().for_each(Self::free);
    }

    fn free(self) {
        if let Ok(context) = self.gpu.enter() {
            // SAFETY: the block is consumed, and no work uses it.
            unsafe { (context.driver.cuMemFreeHost)(self.address) };
        }
    }
}

/// Frees the blocks that are kept for reuse.
pub(crate) fn trim() {
    let spare = std::mem::take(&mut *lock(&SPARE));
    spare.into_iter().for_each(PinnedBlock::free);
}

/// How many blocks have been asked of the driver.
pub(crate) fn allocations() -> u64 {
    ALLOCATIONS.load(Relaxed)
}

/// Someone else's host memory, pinned until this is dropped.
pub(crate) struct Registration {
    gpu: &'static Gpu,
    address: u64,
    _owner: Owner,
}

impl Registration {
    /// # Safety
    /// The `bytes` at `address` are host memory that lives as long as `owner`.
    pub(crate) unsafe fn new(
        gpu: &'static Gpu,
        address: u64,
        bytes: usize,
        owner: Owner,
    ) -> Result<Self> {
        let context = gpu.enter()?;
        // SAFETY: the caller vouches for the range.
        unsafe { call!(context.driver, cuMemHostRegister_v2(address, bytes, PORTABLE)) }?;
        Ok(Self { gpu, address, _owner: owner })
    }
}

impl Drop for Registration {
    fn drop(&mut self) {
        if let Ok(context) = self.gpu.enter() {
            // SAFETY: `new` registered this address, and the owner is still alive.
            unsafe { (context.driver.cuMemHostUnregister)(self.address) };
        }
    }
}
