//! Layers 2 to 6 by Winograd's F(2x2, 3x3), which takes 16 products for 2x2 pixels in place of 36.
//!
//! A 4x4 patch of the input and each 3x3 filter are transformed to 16 positions. Every position is
//! then a matrix product over channels, and the 16 results are transformed back.

use fearless_simd::f32x16;
use fearless_simd::prelude::*;
use lumat_core::cpu::Scratch;

use super::product::{BATCH, Batch, Block, LANES, Lanes, block, multiply};
use super::{bias_lanes, leaky};
use crate::model::Layer;

const POSITIONS: usize = 16;
/// The most input channels of a layer, in blocks.
const MAX_DEPTH: usize = 8;
/// A position's batches are followed by a spare one, so that positions fall in different cache sets.
pub(super) const SCRATCH_BYTES: usize = POSITIONS * (MAX_DEPTH + 2) * size_of::<Batch>();

pub(super) struct Convolution {
    /// Input channels, in blocks.
    pub(super) depth: usize,
    /// As `[outputs / 16][position][depth]`.
    pub(super) weights: Vec<Block>,
    pub(super) bias: Vec<Lanes>,
}

impl Convolution {
    pub(super) fn new(layer: &Layer) -> Self {
        let spread = |[a, b, c]: [f32; 3]| [a, (a + b + c) / 2.0, (a - b + c) / 2.0, c];
        let filter = |pair: usize| -> [[f32; 4]; 4] {
            let weight = |y, x| layer.weight(pair / layer.inputs, pair % layer.inputs, y, x);
            let columns = [0, 1, 2].map(|x| spread([0, 1, 2].map(|y| weight(y, x))));
            std::array::from_fn(|y| spread(columns.map(|column| column[y])))
        };
        let filters: Vec<_> = (0..layer.outputs * layer.inputs).map(filter).collect();
        let depth = layer.inputs / LANES;
        let at = |index: usize| {
            let (inputs, position) = (index % depth * LANES, index / depth % POSITIONS);
            let outputs = index / depth / POSITIONS * LANES;
            block(|input, output| {
                filters[(outputs + output) * layer.inputs + inputs + input][position / 4]
                    [position % 4]
            })
        };
        let weights = (0..layer.outputs / LANES * POSITIONS * depth).map(at).collect();
        Self { depth, weights, bias: bias_lanes(&layer.bias) }
    }

    /// Two rows of an even `width`, from the four of `input`, which are two pixels longer.
    #[inline(always)]
    pub(super) fn row_pair<S: Simd>(
        &self,
        simd: S,
        input: &[Lanes],
        width: usize,
        scratch: &mut Scratch,
        output: &mut [Lanes],
    ) {
        let (depth, panels, pitch) = (self.depth, self.bias.len(), self.depth + 1);
        let (sums, patches) =
            scratch.values::<Batch>(POSITIONS * (pitch + 1)).split_at_mut(POSITIONS);
        for first in (0..width / 2).step_by(BATCH) {
            let count = BATCH.min(width / 2 - first);
            for tile in 0..count {
                for part in 0..depth {
                    let from = &input[2 * (first + tile) * depth + part..];
                    let patch = transform_patch(simd, from, depth, (width + 2) * depth);
                    for (position, &value) in patch.as_flattened().iter().enumerate() {
                        patches[position * pitch + part][tile].store(value);
                    }
                }
            }
            for (panel, weights) in self.weights.chunks_exact(POSITIONS * depth).enumerate() {
                for (position, weights) in weights.chunks_exact(depth).enumerate() {
                    multiply(
                        simd,
                        &patches[position * pitch..],
                        weights,
                        count,
                        &mut sums[position],
                    );
                }
                let bias = self.bias[panel].load(simd);
                for tile in 0..count {
                    let pixels = transform_sums(simd, sums, tile);
                    for (index, &sum) in pixels.as_flattened().iter().enumerate() {
                        let place = index / 2 * width + 2 * (first + tile) + index % 2;
                        output[place * panels + panel].store(leaky(sum + bias));
                    }
                }
            }
        }
    }
}

#[inline(always)]
fn spread_four<S: Simd>([a, b, c, d]: [f32x16<S>; 4]) -> [f32x16<S>; 4] {
    [a - c, b + c, c - b, b - d]
}

#[inline(always)]
fn transform_patch<S: Simd>(
    simd: S,
    from: &[Lanes],
    step: usize,
    pitch: usize,
) -> [[f32x16<S>; 4]; 4] {
    let mut columns = [[f32x16::splat(simd, 0.0); 4]; 4];
    for (x, column) in columns.iter_mut().enumerate() {
        for (y, value) in column.iter_mut().enumerate() {
            *value = from[y * pitch + x * step].load(simd);
        }
        *column = spread_four(*column);
    }
    let mut rows = columns;
    for (y, row) in rows.iter_mut().enumerate() {
        *row = spread_four([columns[0][y], columns[1][y], columns[2][y], columns[3][y]]);
    }
    rows
}

#[inline(always)]
fn gather_four<S: Simd>([a, b, c, d]: [f32x16<S>; 4]) -> [f32x16<S>; 2] {
    [a + b + c, b - c - d]
}

#[inline(always)]
fn transform_sums<S: Simd>(simd: S, sums: &[Batch], tile: usize) -> [[f32x16<S>; 2]; 2] {
    let mut columns = [[f32x16::splat(simd, 0.0); 2]; 4];
    for (x, column) in columns.iter_mut().enumerate() {
        let mut values = [column[0]; 4];
        for (y, value) in values.iter_mut().enumerate() {
            *value = sums[4 * y + x][tile].load(simd);
        }
        *column = gather_four(values);
    }
    let [a, b, c, d] = columns;
    [gather_four([a[0], b[0], c[0], d[0]]), gather_four([a[1], b[1], c[1], d[1]])]
}
