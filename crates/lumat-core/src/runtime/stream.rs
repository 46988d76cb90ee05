//! Queues of work, and each thread's current one.

use std::cell::RefCell;
use std::fmt;

use lumat_cuda::Gpu;

use crate::{Device, Event, Result};

thread_local! {
    /// The streams of the enclosing scopes, innermost last.
    static SCOPES: RefCell<Vec<lumat_cuda::Stream>> = const { RefCell::new(Vec::new()) };
}

/// The innermost scope's stream on `gpu`.
pub(crate) fn current_stream(gpu: &Gpu) -> Option<lumat_cuda::Stream> {
    let innermost = |scopes: &RefCell<Vec<lumat_cuda::Stream>>| {
        scopes.borrow().iter().rfind(|stream| stream.gpu() == gpu).cloned()
    };
    SCOPES.try_with(innermost).ok().flatten()
}

/// A queue of GPU work. Clones share the queue, and any thread may use it.
///
/// Images order the streams that use them, so moving an image to another stream needs no event.
/// On the CPU work is done before a call returns, and a stream is always empty.
#[derive(Clone, PartialEq)]
pub struct Stream(pub(crate) Option<lumat_cuda::Stream>);

impl Stream {
    /// Creates a stream on `device`.
    pub fn new(device: Device) -> Result<Self> {
        Ok(Self(device.gpu()?.map(lumat_cuda::Stream::new).transpose()?))
    }

    /// The stream of the enclosing [`scope`](Self::scope), or else the device's default stream.
    pub fn current(device: Device) -> Result<Self> {
        device.gpu()?.map(|gpu| crate::gpu::stream_for(gpu, None)).transpose().map(Self)
    }

    /// Wraps another library's `CUstream` or `cudaStream_t`. `owner` is dropped after its last use.
    ///
    /// # Safety
    /// `raw` is 0 or 1 (the legacy default stream), or a stream of the device's primary context
    /// that stays valid as long as `owner` lives.
    pub unsafe fn from_raw(
        device: Device,
        raw: usize,
        owner: impl Send + Sync + 'static,
    ) -> Result<Self> {
        // SAFETY: the contract is the caller's.
        let stream =
            unsafe { lumat_cuda::Stream::wrap(device.require_gpu()?, raw, Box::new(owner)) };
        Ok(Self(Some(stream?)))
    }

    /// The `CUstream`, or 0 on the CPU.
    pub fn raw(&self) -> usize {
        self.0.as_ref().map_or(0, lumat_cuda::Stream::raw)
    }

    /// For Lumat's own crates.
    #[doc(hidden)]
    pub fn cuda(&self) -> Option<&lumat_cuda::Stream> {
        self.0.as_ref()
    }

    /// The device that runs this stream.
    pub fn device(&self) -> Device {
        self.0.as_ref().map_or(Device::Cpu, |stream| Device::Cuda(stream.gpu().ordinal()))
    }

    /// Runs `body`, during which this thread's operations on this device queue on this stream.
    pub fn scope<R>(&self, body: impl FnOnce() -> R) -> R {
        struct Leave;
        impl Drop for Leave {
            fn drop(&mut self) {
                drop(SCOPES.try_with(|scopes| scopes.borrow_mut().pop()));
            }
        }
        let enter = |stream: &lumat_cuda::Stream| {
            SCOPES.try_with(|scopes| scopes.borrow_mut().push(stream.clone())).ok().map(|()| Leave)
        };
        let _leave = self.0.as_ref().and_then(enter);
        body()
    }

    /// Whether all queued work has finished.
    pub fn is_done(&self) -> Result<bool> {
        Ok(self.0.as_ref().map_or(Ok(true), lumat_cuda::Stream::is_done)?)
    }

    /// Waits for all queued work, asleep if that takes long.
    pub fn synchronize(&self) -> Result<()> {
        Ok(self.0.as_ref().map_or(Ok(()), lumat_cuda::Stream::synchronize)?)
    }

    /// Marks the end of the work queued so far.
    pub fn record(&self) -> Result<Event> {
        Event::record(self)
    }

    /// Holds back later work on this stream until `event` is reached.
    pub fn wait(&self, event: &Event) -> Result<()> {
        event.hold_back(self)
    }

    /// Runs `function` on a driver thread after the queued work. Later work waits for it.
    ///
    /// It may drop images and streams, and use pinned images whose work was queued ahead of it on
    /// this stream. Calls that use the GPU or wait for it fail there.
    pub fn call_back(&self, function: impl FnOnce() + Send + 'static) -> Result<()> {
        match &self.0 {
            Some(stream) => stream.call_back(Box::new(function))?,
            None => function(),
        }
        Ok(())
    }
}

impl fmt::Debug for Stream {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "Stream({}, {:#x})", self.device(), self.raw())
    }
}
