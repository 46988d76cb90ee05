//! The method behind every figure.

use lumat::{Device, Result, Stream};

/// Inputs and outputs rotate through this many sets, so that none stays in a cache.
pub(super) const SETS: usize = 16;
const ROUNDS: usize = 7;

/// The device's microseconds per call. A round calls each set once, between a pair of events.
pub(super) fn per_call(device: Device, call: &mut dyn FnMut(usize) -> Result<()>) -> Result<f64> {
    per_call_of(SETS, device, call)
}

/// Likewise with rounds of the first `sets` alone.
pub(super) fn per_call_of(
    sets: usize,
    device: Device,
    call: &mut dyn FnMut(usize) -> Result<()>,
) -> Result<f64> {
    let stream = Stream::current(device)?;
    median_round(&mut || {
        let start = stream.record()?;
        (0..sets).try_for_each(&mut *call)?;
        Ok(stream.record()?.since(&start)?.as_secs_f64() * 1e6 / sets as f64)
    })
}

/// The median of several rounds, after one that compiles and warms up.
pub(super) fn median_round(round: &mut dyn FnMut() -> Result<f64>) -> Result<f64> {
    round()?;
    let mut times = (0..ROUNDS).map(|_| round()).collect::<Result<Vec<_>>>()?;
    times.sort_by(f64::total_cmp);
    Ok(times[ROUNDS / 2])
}
