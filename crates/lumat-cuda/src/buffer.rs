//! Memory that GPU work uses, freed only after that work.

use std::any::Any;
use std::sync::{Mutex, PoisonError};

use crate::driver::call;
use crate::ordering::Uses;
use crate::pinned::{PinnedBlock, Registration};
use crate::pool::DeviceBlock;
use crate::{Access, Error, Gpu, Result, Stream, callback, lock, release};

/// Whatever keeps another library's memory or stream alive.
pub type Owner = Box<dyn Any + Send + Sync>;

/// Kernels read whole aligned vectors, so blocks end on one.
const VECTOR_BYTES: usize = 16;

enum Backing {
    Device(&'static Gpu, DeviceBlock),
    Pinned(PinnedBlock),
    Foreign(Owner),
}

/// Device or pinned memory that knows which streams use it. It may be dropped at any time.
pub struct Buffer {
    address: u64,
    /// `None` only while being dropped.
    backing: Option<Backing>,
    pub(crate) uses: Mutex<Uses>,
}

impl Buffer {
    fn new(address: u64, backing: Backing, uses: Uses) -> Self {
        Self { address, backing: Some(backing), uses: Mutex::new(uses) }
    }

    /// Device memory from the pool of the stream's GPU.
    pub fn on_device(bytes: usize, stream: &Stream) -> Result<Self> {
        release::poll();
        let bytes = bytes.max(1).checked_next_multiple_of(VECTOR_BYTES).unwrap_or(bytes);
        let block = stream.gpu().pool()?.allocate(bytes, stream)?;
        Ok(Self::new(block.address, Backing::Device(stream.gpu(), block), Uses::written_on(stream)))
    }

    /// Pinned host memory, initialised, which GPUs reach at the same address.
    pub fn pinned(bytes: usize, gpu: &'static Gpu) -> Result<Self> {
        release::poll();
        let block = PinnedBlock::allocate(gpu, bytes.max(1))?;
        Ok(Self::new(block.address, Backing::Pinned(block), Uses::shared_with_host()))
    }

    /// Pins existing host memory.
    ///
    /// # Safety
    /// The `bytes` at `address` are host memory that lives as long as `owner`.
    pub unsafe fn pin(address: u64, bytes: usize, gpu: &'static Gpu, owner: Owner) -> Result<Self> {
        release::poll();
        // SAFETY: the contract is the caller's.
        let registration = unsafe { Registration::new(gpu, address, bytes, owner) }?;
        Ok(Self::new(address, Backing::Foreign(Box::new(registration)), Uses::shared_with_host()))
    }

    /// Wraps another library's device memory, which was last written on `stream`.
    ///
    /// # Safety
    /// The memory lives as long as `owner`.
    pub unsafe fn wrap(address: u64, stream: &Stream, owner: Owner) -> Result<Self> {
        release::poll();
        let (found, expected) = (ordinal_seen_from(stream.gpu(), address)?, stream.gpu().ordinal());
        if found != expected {
            return Err(Error::Misuse(format!(
                "{address:#x} is memory of cuda:{found}, not of cuda:{expected}"
            )));
        }
        Ok(Self::new(address, Backing::Foreign(owner), Uses::written_on(stream)))
    }

    /// The first byte.
    pub fn address(&self) -> u64 {
        self.address
    }

    /// Notes that another library has the address. Its streams are unknown, so the memory is freed
    /// only after all the work that `gpu` has been given by then.
    pub fn mark_exported(&self, gpu: &'static Gpu) {
        lock(&self.uses).exported_on = Some(gpu);
    }

    /// The stream of `gpu` that last wrote the buffer, or else one that read it.
    pub fn stream_on(&self, gpu: &Gpu) -> Option<Stream> {
        lock(&self.uses).stream_on(gpu).cloned()
    }

    /// Waits until the host may access the memory.
    pub fn wait_on_host(&self, access: Access) -> Result<()> {
        // A callback cannot ask the driver, but the work ahead of it on its stream has ended.
        if callback::is_running() && lock(&self.uses).end_before_this_callback(access) {
            return Ok(());
        }
        let events = lock(&self.uses).events_before(access)?;
        events.iter().try_for_each(|event| event.synchronize())?;
        if !events.is_empty() {
            lock(&self.uses).forget(&events);
        }
        Ok(())
    }
}

/// The number of the GPU whose memory `address` is.
pub fn ordinal_of(address: u64) -> Result<usize> {
    ordinal_seen_from(Gpu::get(0)?, address)
}

fn ordinal_seen_from(gpu: &Gpu, address: u64) -> Result<usize> {
    const DEVICE_ORDINAL: i32 = 9;
    let context = gpu.enter()?;
    let mut ordinal = -1;
    // SAFETY: the attribute is one `int`; the address is only looked up.
    match unsafe {
        call!(context.driver, cuPointerGetAttribute(&mut ordinal, DEVICE_ORDINAL, address))
    } {
        Err(error @ Error::Fatal(_)) => Err(error),
        Ok(()) if ordinal >= 0 => Ok(ordinal as usize),
        _ => Err(Error::Misuse(format!(
            "{address:#x} is not memory of a GPU; it may be a host pointer"
        ))),
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        let Some(backing) = self.backing.take() else { return };
        // No lock is taken, which in a forked child a vanished thread could hold.
        let uses = std::mem::take(self.uses.get_mut().unwrap_or_else(PoisonError::into_inner));
        release::outside_callback(move || backing.free_after(uses));
    }
}

impl Backing {
    fn free_after(self, mut uses: Uses) {
        // Where ordering fails the context is ruined, and no work runs any more.
        drop(uses.include_other_libraries());
        match self {
            Self::Device(gpu, block) => {
                block.retire();
                let last_used = uses.stream_on(gpu).or_else(|| gpu.default_stream().ok());
                let Some(stream) = last_used.cloned() else { return };
                drop(uses.hold_back(&stream, Access::Write));
                if block.pooled {
                    block.free(&stream);
                } else {
                    when_unused(uses, move || block.free(&stream));
                }
            }
            Self::Pinned(block) => when_unused(uses, move || block.recycle()),
            Self::Foreign(owner) => when_unused(uses, move || drop(owner)),
        }
    }
}

fn when_unused(mut uses: Uses, clean_up: impl FnOnce() + Send + 'static) {
    release::after(uses.events_before(Access::Write).unwrap_or_default(), Box::new(clean_up));
    release::poll();
}
