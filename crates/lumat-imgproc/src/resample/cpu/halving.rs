//! Halving one channel of u8, where both passes come to the mean of each square of four.

use lumat_core::cpu;

use crate::resample::axis::Axis;

pub(super) const WEIGHTS: &[f32] = &[0.5; 2];

/// Where the first pair of source pixels starts, if each output is the mean of the next pair.
pub(super) fn first_pair(axis: &Axis) -> Option<usize> {
    let first = axis.float_window(0).0;
    (0..axis.mapping.count)
        .all(|x| axis.float_window(x) == (first + 2 * x, WEIGHTS))
        .then_some(first)
}

pub(super) fn means(upper: &[u8], lower: &[u8], output: &mut [u8]) {
    let sum = |pair: [u8; 2]| (u16::from_le_bytes(pair) & 0xff) + (u16::from_le_bytes(pair) >> 8);
    let [upper, lower] = [upper, lower].map(|row| &row[..2 * output.len()]);
    cpu::zip(upper, lower, output, |upper, lower| ((sum(upper) + sum(lower) + 2) >> 2) as u8);
}
