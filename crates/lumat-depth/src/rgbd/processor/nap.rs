//! Waiting for a frame without spinning, and without waking late.

use std::thread;
use std::time::{Duration, Instant};

use lumat_core::{Result, Stream};

/// Timers are about this uneven.
const POLLING: Duration = Duration::from_micros(50);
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

    /// The streams are polled, since an event behind a copy would come some microseconds after it.
    pub(super) fn until_done(&mut self, streams: &[Stream]) -> Result<()> {
        let mut busy = streams;
        let mut are_done = || -> Result<bool> {
            while let [first, others @ ..] = busy
                && first.is_done()?
            {
                busy = others;
            }
            Ok(busy.is_empty())
        };
        if are_done()? {
            return Ok(());
        }
        thread::sleep(self.length.saturating_sub(self.start.elapsed()));
        let awake = Instant::now();
        if are_done()? {
            self.length = self.length.saturating_sub(SHORTER + self.length / 64);
            return Ok(());
        }
        while awake.elapsed() < POLLING {
            if are_done()? {
                return Ok(());
            }
        }
        self.length = LONGEST.min(self.length + LONGER);
        busy.iter().try_for_each(Stream::synchronize)
    }
}
