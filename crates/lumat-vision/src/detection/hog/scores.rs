//! The model's score at every window.
//!
//! Each column of a window's blocks is summed by itself, in four interleaved parts, on every device.

use fearless_simd::Simd;
use fearless_simd::prelude::*;
use lumat_core::cpu::set_bits;
use lumat_core::gpu::Source;
use lumat_core::kernel::BuiltIn;
use lumat_core::lists::{Candidates, gather, key};
use lumat_core::{Result, Rows, Size, arguments, cuda_source, with_simd};

use super::blocks::{Blocks, CELL, FEATURES};
use super::model::Model;
use crate::common::{HEADER, ordered};
use crate::detection::scans::Scan;
use crate::lanes::{Floats, LANES, load};
use crate::launches::over_tiles;

pub(super) static SOURCE: Source = cuda_source!("hog_windows.cu", includes: [HEADER]);
// SAFETY: the kernel begins with the wait.
static KERNEL: BuiltIn = unsafe { BuiltIn::starting_early(&SOURCE, "score_windows") };

/// The windows of a scan that start on these blocks.
pub(super) struct Grid<'a> {
    pub(super) blocks: Blocks<'a>,
    pub(super) model: &'a Model,
    pub(super) scan: &'a Scan,
    /// The pixels from the scan's first window to the first block.
    pub(super) phase: [usize; 2],
    pub(super) threshold: f32,
}

impl Grid<'_> {
    /// The blocks at which a window fits.
    fn starts(&self) -> Size {
        let (grid, window) = (self.blocks.grid, self.model.blocks());
        Size::new(grid.width + 1 - window.width, grid.height + 1 - window.height)
    }

    pub(super) fn on_gpu(&self, hits: &mut Candidates) -> Result<()> {
        let (&Self { blocks, model, scan, phase: [left, top], threshold }, (keys, found)) =
            (self, hits.parts_mut());
        let (Size { width, height }, starts) = (model.blocks(), self.starts());
        let arguments = arguments![
            blocks.image,
            &model.weights,
            model.bias,
            width,
            height,
            starts.width,
            left,
            top,
            scan.step,
            scan.first,
            scan.windows[0],
            threshold,
            keys,
            found
        ];
        // SAFETY: windows lie within the blocks, and each is appended at most once.
        unsafe { KERNEL.launch(&[], &over_tiles(starts, Size::new(32, 1)), &arguments) }
    }

    pub(super) fn on_cpu(&self) -> Result<Vec<u64>> {
        let (rows, starts, step) =
            (self.blocks.image.rows::<f32>()?, self.starts(), self.scan.step as usize);
        let index = |axis: usize, block: usize| {
            Some(self.phase[axis] + CELL * block)
                .filter(|it| it % step == 0)
                .map(|it| (it / step) as u32)
        };
        Ok(gather(starts.height, starts.width * self.model.weights.len() / 4, |strip, hits| {
            for (y, row) in strip.filter_map(|y| Some((y, index(1, y)?))) {
                with_simd!(simd => for x in (0..starts.width).step_by(LANES) {
                    let scores = self.scores(simd, &rows, x, y);
                    for lane in set_bits(scores.simd_ge(self.threshold).to_bitmask()) {
                        let column = index(0, x + lane).filter(|_| x + lane < starts.width);
                        let number = column.map(|it| self.scan.first + row * self.scan.windows[0] + it);
                        hits.extend(number.map(|it| key(ordered(scores[lane]), it)));
                    }
                });
            }
        }))
    }

    #[inline(always)]
    fn scores<S: Simd>(&self, simd: S, rows: &Rows<'_, f32>, x: usize, y: usize) -> Floats<S> {
        let (stride, mut score) = (self.blocks.stride(), Floats::splat(simd, self.model.bias));
        let blocks = self.model.weights.as_chunks::<FEATURES>().0;
        for (across, column) in blocks.chunks(self.model.blocks().height).enumerate() {
            let mut parts = [Floats::splat(simd, 0.0); 4];
            for (down, weights) in column.iter().enumerate() {
                for (runs, weights) in
                    rows[y + down].chunks_exact(4 * stride).zip(weights.as_chunks::<4>().0)
                {
                    for (at, (part, &weight)) in parts.iter_mut().zip(weights).enumerate() {
                        *part += load(simd, runs, at * stride + x + across) * weight;
                    }
                }
            }
            score += (parts[0] + parts[1]) + (parts[2] + parts[3]);
        }
        score
    }
}
