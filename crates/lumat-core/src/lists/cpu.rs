//! Lists in host memory.

use std::ops::Range;
use std::sync::Mutex;

use lumat_cuda::lock;

use super::{Spacing, key_parts};
use crate::cpu::for_each_strip;
use crate::{ImageView, Records, Result, Size};

/// What `strip` finds in parallel strips of `rows`, in any order. See [`for_each_strip`].
pub fn gather<T: Send>(
    rows: usize,
    row_bytes: usize,
    strip: impl Fn(Range<usize>, &mut Vec<T>) + Sync,
) -> Vec<T> {
    let all = Mutex::new(Vec::new());
    for_each_strip(rows, row_bytes, &|rows| {
        let mut found = Vec::new();
        strip(rows, &mut found);
        lock(&all).append(&mut found);
    });
    std::mem::take(&mut lock(&all))
}

/// Calls `visit` with the index of each byte of `flags` that is 1. The others are 0.
#[inline]
pub fn for_each_flag(flags: &[u64], mut visit: impl FnMut(usize)) {
    for (index, words) in flags.chunks(8).enumerate() {
        // The product gathers the low bits of eight bytes in its top one.
        let packed = |word: &u64| word.to_le().wrapping_mul(0x0102_0408_1020_4080) >> 56;
        let mut bits = words.iter().rev().fold(0, |bits, word| bits << 8 | packed(word));
        while bits != 0 {
            visit(64 * index + bits.trailing_zeros() as usize);
            bits &= bits - 1;
        }
    }
}

/// Moves the best `limit` of `keys` to their front, best first, and gives those.
pub fn best(keys: &mut [u64], limit: usize) -> &[u64] {
    let better_first = |a: &u64, b: &u64| b.cmp(a);
    let keys =
        if limit < keys.len() { keys.select_nth_unstable_by(limit, better_first).0 } else { keys };
    keys.sort_unstable_by(better_first);
    keys
}

/// Goes through `keys` from the best, and keeps each that is not too near to one already kept, until
/// there are `limit`.
pub fn spread(mut keys: Vec<u64>, spacing: Spacing, limit: usize) -> Vec<u64> {
    if spacing.allows_all() {
        return best(&mut keys, limit).to_vec();
    }
    let Size { width, height } = spacing.size;
    let reach = spacing.reach();
    let half_widths: Vec<_> = (0..height.min(reach + 1) as u64)
        .map(|down| (spacing.near - down * down).isqrt() as usize)
        .collect();
    let (mut covered, mut kept) = (vec![0u64; (width * height).div_ceil(64)], Vec::new());
    // Mostly the limit is reached early, so keys are sorted only as they are needed.
    let (mut rest, mut batch) = (&mut keys[..], limit.saturating_mul(2));
    while !rest.is_empty() && kept.len() < limit {
        let sorted = best(rest, batch);
        for &key in sorted {
            let place = key_parts(key).1 as usize;
            if covered[place / 64] >> (place % 64) & 1 == 1 || kept.len() == limit {
                continue;
            }
            kept.push(key);
            let (x, y) = (place % width, place / width);
            for row in y.saturating_sub(reach)..height.min(y + reach + 1) {
                let half = half_widths[row.abs_diff(y)];
                let (left, right) = (x.saturating_sub(half), (x + half).min(width - 1));
                set_bits(&mut covered, row * width + left, row * width + right);
            }
        }
        let done = sorted.len();
        (rest, batch) = (&mut rest[done..], batch.saturating_mul(4));
    }
    kept
}

/// Like [`Candidates::records`](super::Candidates::records) after a sort: a `row` for each of the
/// best `capacity` keys, and the count of all.
pub fn records<const COLUMNS: usize>(
    input: ImageView<'_>,
    mut keys: Vec<u64>,
    names: &'static [&'static str; COLUMNS],
    capacity: usize,
    row: impl Fn(u64) -> [f64; COLUMNS],
) -> Result<Records> {
    let mut records = Records::empty_beside(input, names, capacity.min(keys.len()))?;
    let (rows, count) = records.parts_mut();
    count.rows_mut::<i32>()?[0][0] = keys.len() as i32;
    for (numbers, &key) in rows.rows_mut::<f64>()?.zip(best(&mut keys, capacity)) {
        numbers.copy_from_slice(&row(key));
    }
    Ok(records)
}

fn set_bits(words: &mut [u64], first: usize, last: usize) {
    for (index, word) in (first / 64..).zip(&mut words[first / 64..=last / 64]) {
        let from = if index == first / 64 { !0 << (first % 64) } else { !0 };
        let to = if index == last / 64 { !0 >> (63 - last % 64) } else { !0 };
        *word |= from & to;
    }
}
