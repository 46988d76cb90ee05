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
#[derive(Default)]
pub(super) struct Nap(Duration);

impl Nap {
    pub(super) fn until_done(&mut self, [first, second]: &[Stream; 2]) -> Result<()> {
        if first.is_done()? && second.is_done()? {
            return Ok(());
        }
        let ends = [first.record()?, second.record()?];
        thread::sleep(self.0);
        let awake = Instant::now();
        if ends[0].is_done()? && ends[1].is_done()? {
            self.0 = self.0.saturating_sub(SHORTER + self.0 / 64);
            return Ok(());
        }
        ends.iter().try_for_each(|end| end.synchronize())?;
        if awake.elapsed() > BRIEF {
            self.0 = LONGEST.min(self.0 + LONGER);
        }
        Ok(())
    }
}
