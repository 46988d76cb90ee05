//! Sharing rows out among threads.

use std::ops::Range;
use std::sync::Mutex;

use lumat_cuda::lock;

use super::pool::{for_each_job, threads};
use crate::RowsMut;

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

/// Like [`for_each_strip`], giving `strip` the number of its first row, and its part of `rows`.
pub fn for_each_strip_of<T: Send>(
    rows: RowsMut<'_, T>,
    row_bytes: usize,
    strip: &(dyn Fn(usize, RowsMut<'_, T>) + Sync),
) {
    let step = rows_per_strip(rows.len(), row_bytes);
    if step >= rows.len() {
        return strip(0, rows);
    }
    let count = rows.len().div_ceil(step);
    for_each_part(count, rows.strips(step), &|index, rows| strip(index * step, rows));
}

/// Calls `job` with each of the `count` parts and its number, in parallel.
pub fn for_each_part<T>(
    count: usize,
    parts: impl Iterator<Item = T> + Send,
    job: &(dyn Fn(usize, T) + Sync),
) {
    let parts = Mutex::new(parts.enumerate());
    for_each_job(count, &|_| {
        let next = lock(&parts).next();
        next.into_iter().for_each(|(index, part)| job(index, part));
    });
}

/// What `job` gives for each of `0..count`, made in parallel.
pub fn collect<T: Send>(count: usize, job: &(dyn Fn(usize) -> T + Sync)) -> Vec<T> {
    if count == 1 {
        return vec![job(0)];
    }
    let mut results = Vec::from_iter((0..count).map(|_| None));
    for_each_part(count, results.iter_mut(), &|index, result| *result = Some(job(index)));
    results.into_iter().flatten().collect()
}
