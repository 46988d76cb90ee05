//! Constant data that both back ends read.

use std::ops::Deref;
use std::sync::OnceLock;

use bytemuck::Pod;
use lumat_cuda::{Access, Buffer, Gpu};

use super::Work;
use crate::Result;

/// Values built on the host, and uploaded to each GPU on first use. Keep one in a `static` or a
/// cache, so that the upload happens once.
pub struct Table<T> {
    values: Vec<T>,
    /// By GPU number.
    uploaded: OnceLock<Box<[OnceLock<Buffer>]>>,
}

impl<T: Pod> Table<T> {
    /// Takes the values. No GPU is touched.
    pub fn new(values: Vec<T>) -> Self {
        Self { values, uploaded: OnceLock::new() }
    }

    /// Declares that `work` reads the table, and gives its address on that GPU.
    pub fn address<'a>(&'a self, work: &mut Work<'a>) -> Result<u64> {
        let (gpu, count) = (work.gpu(), Gpu::all()?.len());
        let slots = self.uploaded.get_or_init(|| (0..count).map(|_| OnceLock::new()).collect());
        let buffer = match slots[gpu.ordinal()].get() {
            Some(buffer) => buffer,
            None => {
                // On a stream of its own, so that no later reader waits for the first one's queue.
                let stream = lumat_cuda::Stream::new(gpu)?;
                let buffer = super::work::upload(bytemuck::cast_slice(&self.values), &stream)?;
                buffer.wait_on_host(Access::Write)?;
                slots[gpu.ordinal()].get_or_init(|| buffer)
            }
        };
        work.submission.declare(buffer, Access::Read)?;
        Ok(buffer.address())
    }
}

impl<T> Deref for Table<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.values
    }
}
