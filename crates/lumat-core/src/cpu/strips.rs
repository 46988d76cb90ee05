//! Sharing rows out among threads.

use std::ops::Range;

use super::pool::{for_each_job, threads};

/// Waking a thread costs about as much as moving this many bytes.
const MIN_STRIP_BYTES: usize = 256 << 10;
/// A few strips for each thread even out threads that start late.
const STRIPS_PER_THREAD: usize = 4;

/// How many of `rows` a strip should have, if each costs as much as moving `row_bytes`.
///
/// This depends on the thread count, so float sums must not be grouped by it.
pub fn rows_per_strip(rows: usize, row_bytes: usize) -> usize {
    let fewest = MIN_STRIP_BYTES.div_ceil(row_bytes.max(1));
    // Small images never start the thread pool.
    if rows < 2 * fewest || threads() == 1 {
        return rows.max(1);
    }
    rows.div_ceil(threads() * STRIPS_PER_THREAD).max(fewest)
}

/// Calls `strip` for ranges that cover `0..rows`, in parallel if there is enough to do.
pub fn for_each_strip(rows: usize, row_bytes: usize, strip: &(dyn Fn(Range<usize>) + Sync)) {
    let step = rows_per_strip(rows, row_bytes);
    if step >= rows {
        return strip(0..rows);
    }
    for_each_job(rows.div_ceil(step), &|index| strip(index * step..rows.min((index + 1) * step)));
}
