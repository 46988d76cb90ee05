//! The two commonest medians on the CPU, as straight code that keeps its values in registers.

use std::ops::Range;

use bytemuck::cast_slice_mut;
use lumat_core::cpu::{self, RowRing, Scratch};
use lumat_core::engine::{RowSink, RowSource};

use super::Filter;
use crate::rank::{Key, LINE};

/// Memory limits 3x3, so a piece of the next row is fetched beside each piece that is computed.
const PIECE_BYTES: usize = 512;

/// Puts each pair of places of an array in order.
macro_rules! order {
    ($values:ident: $($low:literal $high:literal),+) => {$(
        let (a, b) = ($values[$low], $values[$high]);
        ($values[$low], $values[$high]) = (a.min(b), a.max(b));
    )+};
}

pub(super) fn three_by_three<T: Key>(
    filter: &Filter,
    rows: Range<usize>,
    source: &mut RowSource,
    sink: &mut RowSink,
) {
    let mut input = PaddedRows::new(filter, rows.start, 3);
    for y in rows {
        let ([a, b, c], channels) = (input.starting_above::<T, 3>(source, y), filter.channels());
        let next = filter.input.address_of_row(source, y as isize + 2);
        sink.row(y, |output| {
            for (index, piece) in output.chunks_mut(PIECE_BYTES).enumerate() {
                let first = index * PIECE_BYTES;
                for line in (first..first + piece.len()).step_by(LINE) {
                    cpu::prefetch(next.wrapping_add(line));
                }
                let window = [a, b, c].map(|row| &row[first / size_of::<T>()..]);
                cpu::vectorized(
                    #[inline(always)]
                    || medians_of_9(window, channels, cast_slice_mut(piece)),
                );
            }
        });
    }
}

pub(super) fn five_by_five<T: Key>(
    filter: &Filter,
    rows: Range<usize>,
    source: &mut RowSource,
    sink: &mut RowSink,
) {
    let (mut input, mut memory) = (PaddedRows::new(filter, rows.start, 6), Scratch::default());
    let lower = memory.values::<T>(filter.input.size().width * filter.channels());
    for y in rows.clone().step_by(2) {
        let (windows, channels) = (input.starting_above::<T, 6>(source, y), filter.channels());
        sink.row(y, |upper| {
            cpu::vectorized(
                #[inline(always)]
                || medians_of_25(windows, channels, cast_slice_mut(upper), lower),
            );
        });
        if y + 1 < rows.end {
            sink.row(y + 1, |output| cast_slice_mut(output).copy_from_slice(lower));
        }
    }
}

impl Filter {
    fn channels(&self) -> usize {
        self.input.format().channels()
    }
}

/// The latest rows of a filter's input, with their margins.
struct PaddedRows<'a> {
    filter: &'a Filter,
    ring: RowRing,
    row_bytes: usize,
    next: isize,
}

impl<'a> PaddedRows<'a> {
    fn new(filter: &'a Filter, first: usize, count: usize) -> Self {
        let Filter { input, window } = filter;
        let row_bytes = (input.size().width + window.width - 1) * input.format().pixel_bytes();
        let next = first as isize - (window.height / 2) as isize;
        Self { filter, ring: RowRing::new(count, row_bytes), row_bytes, next }
    }

    /// The rows from the top of the window of row `y` on.
    fn starting_above<T: Key, const COUNT: usize>(
        &mut self,
        source: &mut RowSource,
        y: usize,
    ) -> [&[T]; COUNT] {
        let Filter { input, window } = self.filter;
        let top = y as isize - (window.height / 2) as isize;
        for y in self.next..top + COUNT as isize {
            let padded = &mut self.ring.row_mut(y)[..self.row_bytes];
            input.read_row(source, y, window.width / 2, padded);
        }
        self.next = top + COUNT as isize;
        std::array::from_fn(|down| self.ring.row(top + down as isize))
    }
}

/// `row` as it lies under each column of a window, cut to `count` so that loops need no checks.
#[inline(always)]
fn taps<T, const WIDTH: usize>(row: &[T], channels: usize, count: usize) -> [&[T]; WIDTH] {
    let mut taps = [row; WIDTH];
    for (x, tap) in taps.iter_mut().enumerate() {
        *tap = &row[x * channels..][..count];
    }
    taps
}

#[inline(always)]
fn middle<T: Key>(a: T, b: T, c: T) -> T {
    a.min(b).max(a.max(b).min(c))
}

/// With each row sorted, the median is the middle one of the greatest low, the middle middle and
/// the least high.
#[inline(always)]
fn medians_of_9<T: Key>([a, b, c]: [&[T]; 3], channels: usize, output: &mut [T]) {
    #[inline(always)]
    fn sorted<T: Key>(taps: [&[T]; 3], x: usize) -> [T; 3] {
        let mut values = [taps[0][x], taps[1][x], taps[2][x]];
        order!(values: 0 1, 1 2, 0 1);
        values
    }
    let count = output.len();
    let (a, b, c) = (taps(a, channels, count), taps(b, channels, count), taps(c, channels, count));
    for (x, median) in output.iter_mut().enumerate() {
        let (a, b, c) = (sorted(a, x), sorted(b, x), sorted(c, x));
        let (low, high) = (a[0].max(b[0]).max(c[0]), a[2].min(b[2]).min(c[2]));
        *median = middle(low, middle(a[1], b[1], c[1]), high);
    }
}

/// Two windows, one above the other, share four rows. Batcher's merges find the six of those
/// twenty values that can be a median.
#[inline(always)]
fn medians_of_25<T: Key>(rows: [&[T]; 6], channels: usize, upper: &mut [T], lower: &mut [T]) {
    #[inline(always)]
    fn sorted<T: Key>(taps: [&[T]; 5], x: usize) -> [T; 5] {
        let mut values = [taps[0][x], taps[1][x], taps[2][x], taps[3][x], taps[4][x]];
        order!(values: 0 1, 3 4, 2 4, 2 3, 1 4, 0 3, 0 2, 1 3, 1 2);
        values
    }
    #[inline(always)]
    fn merged<T: Key>(a: [T; 5], b: [T; 5]) -> [T; 10] {
        let mut values = [a[0], a[1], a[2], a[3], a[4], b[0], b[1], b[2], b[3], b[4]];
        order!(values: 1 9, 1 5, 3 7, 3 5, 7 9, 2 6, 0 8, 4 8, 0 2, 4 6, 0 1, 2 3, 4 5, 6 7, 8 9);
        values
    }
    #[inline(always)]
    fn median<T: Key>(shared: &[T; 20], own: [T; 5]) -> T {
        (0..5).fold(shared[12], |least, rank| least.min(shared[11 - rank].max(own[rank])))
    }
    let count = upper.len();
    let (mut all, lower) = ([[rows[0]; 5]; 6], &mut lower[..count]);
    for y in 0..6 {
        all[y] = taps(rows[y], channels, count);
    }
    for x in 0..count {
        let first = merged(sorted(all[1], x), sorted(all[2], x));
        let second = merged(sorted(all[3], x), sorted(all[4], x));
        let mut shared = [first[0]; 20];
        for rank in 0..10 {
            (shared[rank], shared[10 + rank]) = (first[rank], second[rank]);
        }
        order!(shared: 2 18, 2 10, 6 14, 6 10, 14 18, 4 12, 0 16, 8 16, 8 12, 8 10, 12 14, 3 19);
        order!(shared: 3 11, 7 15, 7 11, 5 13, 1 17, 9 17, 1 5, 9 13, 5 7, 9 11, 7 8, 9 10, 11 12);
        upper[x] = median(&shared, sorted(all[0], x));
        lower[x] = median(&shared, sorted(all[5], x));
    }
}
