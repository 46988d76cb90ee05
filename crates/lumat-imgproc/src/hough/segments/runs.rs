//! Finding where runs end on the CPU. All strips of a direction advance together, row by row.

use lumat_core::cpu::vectorized;
use lumat_core::{Rows, lists};

use crate::hough::directions::Direction;

/// Strips advance in multiples of this, which leaves no tail for any vector.
const GROUP: usize = 128;

/// Bytes count twice as many strips at once, where the gap fits one.
trait Counter: Copy + Ord + From<u8> {
    fn saturated(value: u32) -> Self;
    fn plus(self, other: Self) -> Self;
    fn less_one(self) -> Self;
}

macro_rules! counters {
    ($($type:ty),*) => {$(
        impl Counter for $type {
            fn saturated(value: u32) -> Self {
                value.try_into().unwrap_or(Self::MAX)
            }
            #[inline(always)]
            fn plus(self, other: Self) -> Self {
                self.saturating_add(other)
            }
            #[inline(always)]
            fn less_one(self) -> Self {
                self.saturating_sub(1)
            }
        }
    )*};
}

counters!(u8, u16);

/// Calls `ended(strip, step)` for each run of more than `threshold` pixels in `rows`, and perhaps
/// for some shorter ones. The run's last pixel is at that step, or at most `gap` steps before.
pub(super) fn find_ends(
    rows: &Rows<'_, u8>,
    direction: &Direction,
    threshold: u32,
    gap: u32,
    ended: &mut dyn FnMut(isize, isize),
) {
    let find = if gap < u8::MAX.into() { count_in::<u8> } else { count_in::<u16> };
    find(rows, direction, threshold, gap, ended);
}

fn count_in<T: Counter>(
    rows: &Rows<'_, u8>,
    direction: &Direction,
    threshold: u32,
    gap: u32,
    ended: &mut dyn FnMut(isize, isize),
) {
    let (width, last) = (rows[0].len(), rows.len() as isize - 1);
    let limits @ [enough, _] = [threshold.saturating_add(1), gap + 1].map(T::saturated);
    // The strips that a row touches: one for each pixel, and one that begins before the first.
    let span = (width + 1).next_multiple_of(GROUP);
    let (drift, mut pixels, mut marks) =
        (direction.shift(last), vec![0; span + 1], vec![0u64; span / 8]);
    let lowest = -1 - drift.max(0);
    let mut votes = vec![T::from(0); span + drift.unsigned_abs()];
    let mut patience = votes.clone();
    let first_at = |step| (-1 - direction.shift(step) - lowest) as usize;
    for step in 0..=last {
        let first = first_at(step);
        pixels[1..][..width].copy_from_slice(&rows[step as usize]);
        let (votes, patience) = (&mut votes[first..][..span], &mut patience[first..][..span]);
        let bytes = bytemuck::cast_slice_mut(&mut marks);
        if vectorized(
            #[inline(always)]
            || advance(&pixels, votes, patience, bytes, limits),
        ) {
            lists::for_each_flag(&marks, |at| ended(lowest + (first + at) as isize, step - 1));
        }
        // Runs also end where their strips leave the image.
        let next = first_at(step + 1);
        let leaving = match () {
            _ if step == last => 0..span,
            _ if next > first => 0..1,
            _ if next < first => span - 1..span,
            _ => 0..0,
        };
        leaving
            .filter(|&at| votes[at] >= enough)
            .for_each(|at| ended(lowest + (first + at) as isize, step));
    }
}

/// Takes one step in some strips, and marks those in which a run of `enough` has ended. A strip's
/// patience is the number of empty steps that would end its run.
#[inline(always)]
fn advance<T: Counter>(
    pixels: &[u8],
    votes: &mut [T],
    patience: &mut [T],
    marks: &mut [u8],
    [enough, renewed]: [T; 2],
) -> bool {
    let (count, none) = (marks.len(), T::from(0));
    let (pixels, votes, patience) =
        (&pixels[..count + 1], &mut votes[..count], &mut patience[..count]);
    let mut any = 0;
    for at in 0..count {
        let hits = T::from(pixels[at].min(1) + pixels[at + 1].min(1));
        let left = if hits == none { patience[at].less_one() } else { renewed };
        let sum = votes[at].plus(hits);
        let mark = u8::from((left == none) & (sum >= enough));
        (patience[at], votes[at], marks[at]) = (left, if left == none { none } else { sum }, mark);
        any |= mark;
    }
    any != 0
}
