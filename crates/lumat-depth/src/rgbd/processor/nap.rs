//! Waiting for a frame without spinning, and without waking late.

use std::thread;
use std::time::{Duration, Instant};

use lumat_core::{Result, Stream};

/// A wait that took longer than this has slept in the driver.
const BRIEF: Duration = Duration::from_micros(40);
const LONGER: Duration = Duration::from_micros(20);
const SHORTER: Duration = Duration::from_micros(3);
/// Beyond this, the driver's delay is too small a part to matter.
const LONGEST: Duration = Duration::from_millis(2);

/// The driver wakes a sleeping thread about 100 µs after its work is done. Frames take much the same
/// time as each other, so a timer can wake it just ahead of the end instead.
pub(super) struct Nap {
    start: Instant,
    length: Duration,
}

impl Nap {
    pub(super) fn new() -> Self {
        Self { start: Instant::now(), length: Duration::ZERO }
    }

    /// Notes that the longest part of a frame is queued. What the host does next takes an uneven time,
    /// and does not move the end.
    pub(super) fn start(&mut self) {
        self.start = Instant::now();
    }

    pub(super) fn until_done(&mut self, streams: &[Stream]) -> Result<()> {
        let mut ends = Vec::new();
        for stream in streams {
            if !stream.is_done()? {
                ends.push(stream.record()?);
            }
        }
        let Some(last) = ends.last() else { return Ok(()) };
        thread::sleep(self.length.saturating_sub(self.start.elapsed()));
        let (awake, has_overslept) = (Instant::now(), last.is_done()?);
        ends.iter().try_for_each(|end| end.synchronize())?;
        if awake.elapsed() > BRIEF {
            self.length = LONGEST.min(self.length + LONGER);
        } else if has_overslept {
            self.length = self.length.saturating_sub(SHORTER + self.length / 64);
        }
        Ok(())
    }
}
