//! The matrix product that all layers come down to: a batch of pixels times 16 output channels.

use bytemuck::{Pod, Zeroable};
use fearless_simd::f32x16;
use fearless_simd::prelude::*;

use crate::model::Matrix;

pub(super) const LANES: usize = 16;
/// The pixels that share one walk over the weights, which is what keeps those out of the way.
pub(super) const BATCH: usize = 24;

/// Sixteen channels of a pixel, which fill a cache line.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(64))]
pub(crate) struct Lanes(pub(super) [f32; LANES]);

impl Lanes {
    #[inline(always)]
    pub(super) fn load<S: Simd>(&self, simd: S) -> f32x16<S> {
        f32x16::load_array_ref(simd, &self.0)
    }

    #[inline(always)]
    pub(super) fn store<S: Simd>(&mut self, vector: f32x16<S>) {
        vector.store_array(&mut self.0);
    }
}

/// The same sixteen channels of each pixel of a batch.
pub(super) type Batch = [Lanes; BATCH];
/// The weights from sixteen inputs to sixteen outputs.
pub(super) type Block = [Lanes; LANES];

pub(super) fn block(weight: impl Fn(usize, usize) -> f32) -> Block {
    std::array::from_fn(|input| Lanes(std::array::from_fn(|output| weight(input, output))))
}

/// As `[outputs / 16][inputs / 16]`.
pub(super) fn blocks(matrix: &Matrix) -> Vec<Block> {
    let depth = matrix.rows.div_ceil(LANES);
    let at = |index: usize| {
        let (row, column) = (index % depth * LANES, index / depth * LANES);
        block(|input, output| matrix.padded(row + input, column + output))
    };
    (0..depth * matrix.columns / LANES).map(at).collect()
}

/// Multiplies at least the first `count` pixels of `inputs`, which has a batch for each block.
#[inline(always)]
pub(super) fn multiply<S: Simd>(
    simd: S,
    inputs: &[Batch],
    weights: &[Block],
    count: usize,
    sums: &mut Batch,
) {
    // As many pixels at a time as leave registers for the weights.
    match S::f32s::LEN {
        16 => by_groups::<S, 12>(simd, inputs, weights, count, sums),
        4 if cfg!(target_arch = "x86_64") => by_groups::<S, 2>(simd, inputs, weights, count, sums),
        4 => by_groups::<S, 4>(simd, inputs, weights, count, sums),
        _ => by_groups::<S, 6>(simd, inputs, weights, count, sums),
    }
}

#[inline(always)]
fn by_groups<S: Simd, const PIXELS: usize>(
    simd: S,
    inputs: &[Batch],
    weights: &[Block],
    count: usize,
    sums: &mut Batch,
) {
    let groups = sums.as_chunks_mut::<PIXELS>().0.iter_mut().enumerate();
    for (group, results) in groups.take(count.div_ceil(PIXELS)) {
        let mut sums = [f32x16::splat(simd, 0.0); PIXELS];
        for (batch, block) in inputs.iter().zip(weights) {
            let pixels = &batch.as_chunks::<PIXELS>().0[group];
            for (input, row) in block.iter().enumerate() {
                let row = row.load(simd);
                for (sum, pixel) in sums.iter_mut().zip(pixels) {
                    *sum = row.mul_add(f32x16::splat(simd, pixel.0[input]), *sum);
                }
            }
        }
        for (result, sum) in results.iter_mut().zip(sums) {
            result.store(sum);
        }
    }
}
