//! Medians of small windows on the CPU, by running a list of comparisons.

use std::ops::Range;

use bytemuck::cast_slice_mut;
use fearless_simd::Simd;
use lumat_core::cpu::{RowRing, Scratch};
use lumat_core::engine::{RowSink, RowSource};
use lumat_core::{Size, with_simd};
use lumat_cuda::PerProcess;

use super::network::{self, ROWS, Step};
use super::{Filter, MAX_NETWORK_SIDE};
use crate::rank::{Key, LINE};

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
