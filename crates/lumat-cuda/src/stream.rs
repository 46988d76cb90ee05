//! Queues of GPU work.

use std::sync::Arc;

use crate::driver::{Handle, call};
use crate::event::{Event, finished};
use crate::{Error, Gpu, Owner, Result, callback, release};

const NON_BLOCKING: u32 = 1;
const PER_THREAD_DEFAULT: usize = 2;

/// A shared handle to a CUDA stream.
#[derive(Clone)]
pub struct Stream(Arc<Shared>);

struct Shared {
    gpu: &'static Gpu,
    handle: Handle,
    /// Keeps another library's stream alive; `None` for a stream of ours.
    foreign: Option<Owner>,
}

impl Stream {
    /// Creates a stream that does not order itself with the legacy default stream.
    pub fn new(gpu: &'static Gpu) -> Result<Self> {
        let context = gpu.enter()?;
        let mut handle = Handle::default();
        // SAFETY: the context is current and the pointer is valid.
        unsafe { call!(context.driver, cuStreamCreate(&mut handle, NON_BLOCKING)) }?;
        Ok(Self(Arc::new(Shared { gpu, handle, foreign: None })))
    }

    /// Wraps another library's stream.
    ///
    /// # Safety
    /// `handle` is 0, 1, or a stream of the GPU's primary context that lives as long as `owner`.
    pub unsafe fn wrap(gpu: &'static Gpu, handle: usize, owner: Owner) -> Result<Self> {
        if handle == PER_THREAD_DEFAULT {
            return Err(Error::Misuse(
                "the per-thread default stream cannot be wrapped, because it means another stream \
                 on each thread; pass a created stream"
                    .into(),
            ));
        }
        Ok(Self(Arc::new(Shared { gpu, handle: Handle(handle), foreign: Some(owner) })))
    }

    /// The GPU that runs this stream.
    pub fn gpu(&self) -> &'static Gpu {
        self.0.gpu
    }

    /// The `CUstream`.
    pub fn raw(&self) -> usize {
        self.0.handle.0
    }

    pub(crate) fn is_foreign(&self) -> bool {
        self.0.foreign.is_some()
    }

    pub(crate) fn handle(&self) -> Handle {
        self.0.handle
    }

    pub(crate) fn is_last_handle(&self) -> bool {
        Arc::strong_count(&self.0) == 1
    }

    /// The flags that the stream was created with.
    pub fn flags(&self) -> Result<u32> {
        let context = self.gpu().enter()?;
        let mut flags = 0;
        // SAFETY: the stream is live and the pointer is valid.
        unsafe { call!(context.driver, cuStreamGetFlags(self.handle(), &mut flags)) }?;
        Ok(flags)
    }

    /// Whether all queued work has finished.
    pub fn is_done(&self) -> Result<bool> {
        let context = self.gpu().enter()?;
        // SAFETY: the stream is live.
        finished(unsafe { call!(context.driver, cuStreamQuery(self.handle())) })
    }

    /// Waits for all queued work, asleep if it takes long.
    pub fn synchronize(&self) -> Result<()> {
        Event::record(self)?.synchronize()?;
        release::poll();
        Ok(())
    }

    pub(crate) fn wait_for(&self, event: &Event) -> Result<()> {
        let context = self.gpu().enter()?;
        // SAFETY: both are live; the event may belong to another GPU.
        unsafe { call!(context.driver, cuStreamWaitEvent(self.handle(), event.handle, 0)) }
    }

    /// Runs `function` on a driver thread after the queued work. Later work waits for it.
    pub fn call_back(&self, function: callback::Function) -> Result<()> {
        callback::enqueue(self, function)
    }
}

impl PartialEq for Stream {
    fn eq(&self, other: &Self) -> bool {
        self.gpu() == other.gpu() && self.handle() == other.handle()
    }
}

impl Drop for Shared {
    fn drop(&mut self) {
        let (gpu, handle, foreign) = (self.gpu, self.handle, self.foreign.take());
        release::outside_callback(move || {
            if let (None, Ok(context)) = (foreign, gpu.enter()) {
                // SAFETY: this was the last handle. The driver lets queued work finish.
                unsafe { (context.driver.cuStreamDestroy_v2)(handle) };
            }
        });
    }
}
