//! Marks in a stream's work.

use std::fmt;
use std::time::{Duration, Instant};

use lumat_cuda::Timestamp;

use crate::{Result, Stream, invalid};

/// A mark in a stream's work, made by [`Stream::record`], to wait for or to time by.
pub struct Event(Mark);

enum Mark {
    Cpu(Instant),
    Cuda(Timestamp),
}

impl Event {
    pub(super) fn record(stream: &Stream) -> Result<Self> {
        Ok(Self(match &stream.0 {
            None => Mark::Cpu(Instant::now()),
            Some(stream) => Mark::Cuda(Timestamp::record(stream)?),
        }))
    }

    pub(super) fn hold_back(&self, stream: &Stream) -> Result<()> {
        match (&self.0, &stream.0) {
            (Mark::Cuda(mark), Some(stream)) => Ok(mark.hold_back(stream)?),
            _ => self.synchronize(),
        }
    }

    /// Whether the work before the mark has finished.
    pub fn is_done(&self) -> Result<bool> {
        match &self.0 {
            Mark::Cpu(_) => Ok(true),
            Mark::Cuda(mark) => Ok(mark.is_done()?),
        }
    }

    /// Waits for the work before the mark, asleep if that takes long.
    pub fn synchronize(&self) -> Result<()> {
        match &self.0 {
            Mark::Cpu(_) => Ok(()),
            Mark::Cuda(mark) => Ok(mark.synchronize()?),
        }
    }

    /// Waits for both marks, and gives the device's time from `earlier` to this one.
    pub fn since(&self, earlier: &Self) -> Result<Duration> {
        match (&earlier.0, &self.0) {
            (Mark::Cpu(start), Mark::Cpu(end)) => Ok(end.duration_since(*start)),
            (Mark::Cuda(start), Mark::Cuda(end)) => Ok(end.since(start)?),
            _ => Err(invalid!("cannot time between an event of the CPU and one of a GPU")),
        }
    }
}

impl fmt::Debug for Event {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Event").finish_non_exhaustive()
    }
}
