//! Medians of small windows on the CPU.

use std::ops::Range;

use bytemuck::{cast_slice, cast_slice_mut};
use fearless_simd::Simd;
use lumat_core::cpu::{self, RowRing, Scratch};
use lumat_core::engine::{RowSink, RowSource};
use lumat_core::{Size, with_simd};
use lumat_cuda::PerProcess;

use super::network::{self, ROWS, Step};
use super::{Filter, MAX_NETWORK_SIDE};
use crate::rank::{InputRows, Key, LINE, fill_margins};

#[inline(always)]
fn middle<T: Key>(a: T, b: T, c: T) -> T {
    a.min(b).max(a.max(b).min(c))
}

/// Sorts each column once. The median is then the middle one of the greatest low, the middle
/// middle and the least high.
pub(super) fn three_by_three<T: Key>(
    filter: &Filter,
    rows: Range<usize>,
    source: &mut RowSource,
    sink: &mut RowSink,
) {
    let (channels, width) = (filter.input.format().channels(), filter.input.size().width);
    let (count, padded) = (width * channels, (width + 2) * channels);
    let mut input = InputRows::new(filter.input, source, rows.start as isize - 1, 3);
    let mut memory: [Scratch; 3] = Default::default();
    // The rows themselves start on cache lines.
    let skipped = LINE / size_of::<T>() - channels;
    let mut sorted = memory.each_mut().map(|row| &mut row.values::<T>(skipped + padded)[skipped..]);
    for y in rows {
        input.advance(source, y as isize + 2);
        let [a, b, c] = [-1, 0, 1].map(|down| cast_slice(input.row(y as isize + down)));
        let [low, mid, high] = sorted.each_mut().map(|row| &mut row[channels..][..count]);
        cpu::vectorized(
            #[inline(always)]
            || sort_columns(a, b, c, low, mid, high),
        );
        sorted.iter_mut().for_each(|row| fill_margins(&filter.input, 1, cast_slice_mut(row)));
        sink.row(y, |output| {
            cpu::vectorized(
                #[inline(always)]
                || join_columns(sorted[0], sorted[1], sorted[2], cast_slice_mut(output)),
            );
        });
    }
}

#[inline(always)]
fn sort_columns<T: Key>(a: &[T], b: &[T], c: &[T], low: &mut [T], mid: &mut [T], high: &mut [T]) {
    let count = low.len();
    let (a, b, c) = (&a[..count], &b[..count], &c[..count]);
    let (mid, high) = (&mut mid[..count], &mut high[..count]);
    for x in 0..count {
        let (lesser, greater) = (a[x].min(b[x]), a[x].max(b[x]));
        (low[x], high[x]) = (lesser.min(c[x]), greater.max(c[x]));
        mid[x] = lesser.max(greater.min(c[x]));
    }
}

#[inline(always)]
fn join_columns<T: Key>(low: &[T], mid: &[T], high: &[T], output: &mut [T]) {
    #[inline(always)]
    fn neighbours<T>(row: &[T], count: usize) -> [&[T]; 3] {
        let channels = (row.len() - count) / 2;
        [&row[..count], &row[channels..][..count], &row[2 * channels..][..count]]
    }
    let count = output.len();
    let (low, mid, high) =
        (neighbours(low, count), neighbours(mid, count), neighbours(high, count));
    for x in 0..count {
        output[x] = middle(
            low[0][x].max(low[1][x]).max(low[2][x]),
            middle(mid[0][x], mid[1][x], mid[2][x]),
            high[0][x].min(high[1][x]).min(high[2][x]),
        );
    }
}

/// What each step of a network runs over.
const SLOT_BYTES: usize = 256;
const SIDES: usize = MAX_NETWORK_SIDE / 2 + 1;

/// By half the height, then half the width.
static PROGRAMS: PerProcess<[[Vec<Step>; SIDES]; SIDES]> = PerProcess::new(|| {
    let program = |x, y| network::program(Size::new(2 * x + 1, 2 * y + 1));
    std::array::from_fn(|y| std::array::from_fn(|x| program(x, y)))
});

pub(super) fn by_network<T: Key>(
    filter: &Filter,
    rows: Range<usize>,
    source: &mut RowSource,
    sink: &mut RowSink,
) {
    let Filter { input, window } = filter;
    let program = &PROGRAMS[window.height / 2][window.width / 2];
    let pixel_bytes = input.format().pixel_bytes();
    let row_bytes = input.size().width * pixel_bytes;
    let (whole_slots, margins) =
        (row_bytes.next_multiple_of(SLOT_BYTES), (window.width - 1) * pixel_bytes);
    let (count, reach) = (ROWS + window.height - 1, (window.height / 2) as isize);
    let mut ring = RowRing::new(count, whole_slots + margins);
    let (mut results, mut slots) = (RowRing::new(ROWS, whole_slots), Scratch::default());
    let slots = slots.bytes(SLOT_BYTES << u8::BITS);
    let mut next = rows.start as isize - reach;
    for first in rows.clone().step_by(ROWS) {
        let end = rows.end.min(first + ROWS);
        for y in next..end as isize + reach {
            let padded = &mut ring.row_mut(y)[..row_bytes + margins];
            input.read_row(source, y, window.width / 2, padded);
        }
        next = end as isize + reach;
        let inputs: Vec<_> = (first as isize - reach..).take(count).map(|y| ring.row(y)).collect();
        for byte in (0..whole_slots).step_by(SLOT_BYTES) {
            with_simd!(simd => {
                run::<_, T>(simd, program, &inputs, pixel_bytes, byte, slots, &mut results)
            });
        }
        for y in first..end {
            let result = &results.row((y - first) as isize)[..row_bytes];
            sink.row(y, |output| output.copy_from_slice(result));
        }
    }
}

type Slot = [u8; SLOT_BYTES];

#[inline(always)]
fn run<S: Simd, T: Key>(
    simd: S,
    program: &[Step],
    inputs: &[&[u8]],
    pixel_bytes: usize,
    byte: usize,
    slots: &mut [u8],
    results: &mut RowRing,
) {
    let slots: &mut [Slot; 1 << u8::BITS] = cast_slice_mut(slots).try_into().unwrap();
    for &step in program {
        match step {
            Step::Load { x, y, to } => {
                let samples = &inputs[usize::from(y)][byte + usize::from(x) * pixel_bytes..];
                slots[usize::from(to)].copy_from_slice(&samples[..SLOT_BYTES]);
            }
            Step::Order { of, low, high } => {
                compare::<S, T>(simd, slots, of, Some(low), Some(high))
            }
            Step::Low { of, to } => compare::<S, T>(simd, slots, of, Some(to), None),
            Step::High { of, to } => compare::<S, T>(simd, slots, of, None, Some(to)),
            Step::Store { from, y } => {
                let result = &mut results.row_mut(y.into())[byte..][..SLOT_BYTES];
                result.copy_from_slice(&slots[usize::from(from)]);
            }
        }
    }
}

#[inline(always)]
fn compare<S: Simd, T: Key>(
    simd: S,
    slots: &mut [Slot; 1 << u8::BITS],
    of: [u8; 2],
    low: Option<u8>,
    high: Option<u8>,
) {
    for part in (0..SLOT_BYTES).step_by(LINE) {
        let a = T::load(simd, &slots[usize::from(of[0])][part..]);
        let b = T::load(simd, &slots[usize::from(of[1])][part..]);
        if let Some(low) = low {
            T::store::<S>(T::extremes::<S, false>(a, b), &mut slots[usize::from(low)][part..]);
        }
        if let Some(high) = high {
            T::store::<S>(T::extremes::<S, true>(a, b), &mut slots[usize::from(high)][part..]);
        }
    }
}
