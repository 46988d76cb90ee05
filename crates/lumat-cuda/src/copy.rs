//! Copies by the GPU's copy engines.

use crate::driver::{Copy2d, CopySide, call};
use crate::{Result, Submission};

const HOST_MEMORY: u32 = 1;
pub(crate) const DEVICE_MEMORY: u32 = 2;

/// Which way a copy goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    /// Host to device.
    Upload,
    /// Device to host.
    Download,
    /// Within a device.
    Within,
}

/// Rows to copy.
#[derive(Clone, Copy, Debug)]
pub struct RowCopy {
    /// The first byte read, and the bytes from row to row.
    pub source: (u64, usize),
    /// The first byte written, and the bytes from row to row.
    pub target: (u64, usize),
    /// Bytes to copy from each row.
    pub row_bytes: usize,
    /// The number of rows.
    pub rows: usize,
}

impl Submission<'_> {
    /// Queues a copy.
    ///
    /// # Safety
    /// Both sides are valid, and undisturbed by others, until the copy ends. Declaring their
    /// buffers sees to that; for pageable memory, wait for the stream.
    pub unsafe fn copy(&self, direction: Direction, copy: RowCopy) -> Result<()> {
        let RowCopy { source, target, row_bytes, rows } = copy;
        let (driver, stream) = (self.context.driver, self.stream().handle());
        if rows == 1 || (source.1 == row_bytes && target.1 == row_bytes) {
            let bytes = row_bytes * rows;
            // SAFETY: the caller vouches for both ranges.
            return unsafe { call!(driver, cuMemcpyAsync(target.0, source.0, bytes, stream)) };
        }
        let side = |(address, pitch): (u64, usize), on_host: bool| CopySide {
            memory_type: if on_host { HOST_MEMORY } else { DEVICE_MEMORY },
            host: address as usize,
            device: address,
            pitch,
            ..CopySide::default()
        };
        let copy = Copy2d {
            source: side(source, direction == Direction::Upload),
            target: side(target, direction == Direction::Download),
            width_in_bytes: row_bytes,
            height: rows,
        };
        // SAFETY: the caller vouches for both ranges.
        unsafe { call!(driver, cuMemcpy2DAsync_v2(&copy, stream)) }
    }
}
