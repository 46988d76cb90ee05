//! The settings and counters of a GPU's memory pool.

use std::fmt;

use crate::{Device, Result};

/// A GPU's memory pool. It is on by default, and keeps freed memory until it is trimmed.
#[derive(Clone, Copy)]
pub struct Pool(&'static lumat_cuda::Pool);

/// A reading of a [`Pool`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct PoolStatistics {
    /// Bytes in live images.
    pub in_use: usize,
    /// The most bytes that were live at once.
    pub peak: usize,
    /// Bytes that the pool holds from the driver, in use or not.
    pub reserved: usize,
    /// Allocations made outside the pool: pinned blocks, and all while the pool is off.
    pub direct_allocations: u64,
}

impl Pool {
    /// The pool of a GPU.
    pub fn of(device: Device) -> Result<Self> {
        Ok(Self(device.require_gpu()?.pool()?))
    }

    /// Reads the counters. In a steady loop, `reserved` and `direct_allocations` stand still.
    pub fn statistics(self) -> Result<PoolStatistics> {
        let lumat_cuda::PoolStatistics { in_use, peak, reserved, direct_allocations } =
            self.0.statistics()?;
        Ok(PoolStatistics { in_use, peak, reserved, direct_allocations })
    }

    /// Takes `bytes` from the driver now, so that later allocations need not.
    pub fn reserve(self, bytes: usize) -> Result<()> {
        Ok(self.0.reserve(bytes)?)
    }

    /// Limits the bytes in live images; past it, allocations fail as out of memory.
    pub fn set_cap(self, bytes: Option<usize>) {
        self.0.set_cap(bytes);
    }

    /// Waits for the GPU, then gives unused device and pinned memory back to the driver.
    pub fn trim(self) -> Result<()> {
        Ok(self.0.trim()?)
    }

    /// Whether new images come from the pool. False where the driver has none.
    pub fn is_enabled(self) -> bool {
        self.0.is_enabled()
    }

    /// Switches the pool for later allocations. `LUMAT_POOL=off` starts with it off, which lets
    /// compute-sanitizer see the bounds of every image.
    pub fn set_enabled(self, enabled: bool) {
        self.0.set_enabled(enabled);
    }
}

impl fmt::Debug for Pool {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Pool").field("is_enabled", &self.is_enabled()).finish()
    }
}
