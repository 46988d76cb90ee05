//! Points in a stream's work that the host and other streams can wait for.

use std::sync::Mutex;
use std::time::{Duration, Instant};

use crate::driver::{Handle, NOT_READY, call, context_event_driver};
use crate::{CurrentContext, Error, Gpu, Result, Stream, lock};

const BLOCKING_SYNC: u32 = 1;
const DISABLE_TIMING: u32 = 2;

/// Waking from sleep takes about this long, so shorter waits poll.
const POLLING_TIME: Duration = Duration::from_micros(30);

/// Events to record again, untimed ones first, so that a steady loop creates none.
#[derive(Default)]
pub(crate) struct SpareEvents([Mutex<Vec<Handle>>; 2]);

/// An event, recorded once.
pub(crate) struct Event {
    gpu: &'static Gpu,
    pub(crate) handle: Handle,
    timed: bool,
}

impl Event {
    pub(crate) fn record(stream: &Stream) -> Result<Self> {
        Self::record_as(stream, false)
    }

    /// The end of the work queued so far on all streams, other libraries' too. An older driver
    /// cannot mark that, so this waits for it and gives `None`.
    pub(crate) fn after_all_streams(gpu: &'static Gpu) -> Result<Option<Self>> {
        let Some(driver) = context_event_driver() else { return gpu.synchronize().map(|()| None) };
        let context = gpu.enter()?;
        let event = Self::unrecorded(gpu, &context, false)?;
        // SAFETY: the context and the event are live, and belong together.
        let status = unsafe { (driver.cuCtxRecordEvent)(context.handle, event.handle) };
        context.driver.check("cuCtxRecordEvent", status).map(|()| Some(event))
    }

    fn record_as(stream: &Stream, timed: bool) -> Result<Self> {
        let context = stream.gpu().enter()?;
        let event = Self::unrecorded(stream.gpu(), &context, timed)?;
        // SAFETY: both are live. Recording again does not affect waits that are already queued.
        unsafe { call!(context.driver, cuEventRecord(event.handle, stream.handle())) }?;
        Ok(event)
    }

    fn unrecorded(gpu: &'static Gpu, context: &CurrentContext, timed: bool) -> Result<Self> {
        let spare = lock(&gpu.spare_events.0[usize::from(timed)]).pop();
        let mut handle = spare.unwrap_or_default();
        if spare.is_none() {
            let flags = if timed { BLOCKING_SYNC } else { BLOCKING_SYNC | DISABLE_TIMING };
            // SAFETY: the context is current and the pointer is valid.
            unsafe { call!(context.driver, cuEventCreate(&mut handle, flags)) }?;
        }
        Ok(Self { gpu, handle, timed })
    }

    pub(crate) fn is_done(&self) -> Result<bool> {
        let context = self.gpu.enter()?;
        // SAFETY: the event is live.
        finished(unsafe { call!(context.driver, cuEventQuery(self.handle)) })
    }

    pub(crate) fn synchronize(&self) -> Result<()> {
        let context = self.gpu.enter()?;
        let start = Instant::now();
        while !self.is_done()? {
            if start.elapsed() > POLLING_TIME {
                // SAFETY: the event is live.
                return unsafe { call!(context.driver, cuEventSynchronize(self.handle)) };
            }
        }
        Ok(())
    }
}

impl Drop for Event {
    fn drop(&mut self) {
        if !crate::driver::is_forked() {
            lock(&self.gpu.spare_events.0[usize::from(self.timed)]).push(self.handle);
        }
    }
}

/// Reads the status of a query, for which "not ready" is an answer and not a failure.
pub(crate) fn finished(status: Result<()>) -> Result<bool> {
    match status {
        Ok(()) => Ok(true),
        Err(Error::Call { status: NOT_READY, .. }) => Ok(false),
        Err(error) => Err(error),
    }
}

/// An event that also notes when the GPU reached it.
pub struct Timestamp(Event);

impl Timestamp {
    /// Marks the end of the work queued on `stream` so far.
    pub fn record(stream: &Stream) -> Result<Self> {
        Event::record_as(stream, true).map(Self)
    }

    /// Whether the GPU has reached the mark.
    pub fn is_done(&self) -> Result<bool> {
        self.0.is_done()
    }

    /// Waits until the GPU has reached the mark.
    pub fn synchronize(&self) -> Result<()> {
        self.0.synchronize()
    }

    /// Holds back later work on `stream` until the mark is reached.
    pub fn hold_back(&self, stream: &Stream) -> Result<()> {
        stream.wait_for(&self.0)
    }

    /// Waits for both marks, and gives the GPU's time between them.
    pub fn since(&self, earlier: &Self) -> Result<Duration> {
        earlier.synchronize()?;
        self.synchronize()?;
        let context = self.0.gpu.enter()?;
        let (start, end) = (earlier.0.handle, self.0.handle);
        let mut milliseconds = 0.0;
        // SAFETY: both events are live and the pointer is valid.
        unsafe { call!(context.driver, cuEventElapsedTime(&mut milliseconds, start, end)) }?;
        Ok(Duration::try_from_secs_f64(f64::from(milliseconds) / 1e3).unwrap_or_default())
    }
}
