//! Weights in the orders that the kernels read, as words.

use lumat_core::f16;

use crate::model::{Layer, Matrix};

/// The channel that a column of a product stands for: see `conv_fragments.cuh`.
fn channel_of(column: usize, columns: usize) -> usize {
    let run = if columns.is_multiple_of(32) { 32 } else { 16 };
    let (block, thread, half) = (column % run / 8, column % 8 / 2, column % 2);
    column / run * run + thread * run / 4 + 2 * block + half
}

/// Appends one slab, given the weight of each of its 16 rows for each channel.
fn push_slab(words: &mut Vec<u32>, columns: usize, weight: impl Fn(usize, usize) -> f32) {
    let half = |k, channel| u32::from(f16::from_f32(weight(k, channel)).to_bits());
    for index in 0..8 * columns {
        let (column, k) = (index / 64 * 8 + index % 32 / 4, index % 64 / 32 * 8 + index % 4 * 2);
        let channel = channel_of(column, columns);
        words.push(half(k, channel) | half(k + 1, channel) << 16);
    }
}

pub(super) fn first_slabs(matrix: &Matrix) -> Vec<u32> {
    let mut words = Vec::new();
    for start in (0..matrix.rows).step_by(16) {
        push_slab(&mut words, matrix.columns, |k, channel| matrix.padded(start + k, channel));
    }
    words
}

/// For passes of `columns` output channels.
pub(super) fn layer_slabs(layer: &Layer, columns: usize) -> Vec<u32> {
    let mut words = Vec::new();
    for first in (0..layer.outputs).step_by(columns) {
        for start in (0..layer.inputs).step_by(16) {
            for tap in 0..9 {
                let (dx, dy) = (tap / 3, tap % 3);
                let weight = |k, channel| layer.weight(first + channel, start + k, dy, dx);
                push_slab(&mut words, columns, weight);
            }
        }
    }
    words
}

/// Its rows are permuted too, since they meet the sums of layer 6 where those lie.
pub(super) fn tail_slabs(tail: &Matrix) -> Vec<u32> {
    let mut words = Vec::new();
    for start in (0..tail.rows).step_by(16) {
        let weight = |k, channel| tail.padded(channel_of(start + k, tail.rows), channel);
        push_slab(&mut words, tail.columns, weight);
    }
    words
}

pub(super) fn floats(matrix: &Matrix) -> Vec<u32> {
    bytemuck::cast_slice(&matrix.values).to_vec()
}
