//! How the tensor-core layers divide their work. These were the quickest on an H100, within the
//! shared memory of each form's GPUs.

use lumat_core::gpu::WARP;
use lumat_core::kernel::Constant;

use super::Form;

/// The pixels across a tile.
pub(super) const TILE_WIDTH: usize = 16;
const LOADING_THREADS: usize = 128;

#[derive(Clone, Copy)]
pub(super) struct Tuning {
    is_wgmma: bool,
    inputs: usize,
    outputs: usize,
    tail: usize,
    /// The warps that compute, and the rows of a tile that each takes.
    warps: usize,
    rows: usize,
    /// The output channels of one pass over a tile.
    pub(super) columns: usize,
    /// The input channels of one stage, and how many stages are buffered.
    chunk: usize,
    stages: usize,
    /// Whether all weights stay in shared memory. Otherwise each stage brings its own.
    is_resident: bool,
    /// The blocks of a multiprocessor that the registers must allow.
    pub(super) blocks: usize,
}

impl Tuning {
    pub(super) fn new(form: Form, inputs: usize, outputs: usize, tail: usize) -> Self {
        let (warps, rows, columns, chunk, stages, is_resident, blocks) =
            match (form, inputs, outputs) {
                (Form::Hopper, 16, _) => (8, 4, 32, 16, 2, true, 1),
                (Form::Hopper, 32, 32) => (8, 4, 32, 32, 2, true, 1),
                (Form::Hopper, 32, _) => (12, 2, 64, 32, 2, true, 1),
                (Form::Hopper, 64, 64) => (8, 4, 64, 32, 3, true, 1),
                (Form::Hopper, 64, _) => (8, 2, 128, 32, 3, true, 1),
                (Form::Hopper, ..) => (8, 2, 128, 16, 4, false, 1),
                // At most 99 KiB.
                (Form::Ampere, 16, _) => (4, 4, 32, 16, 3, true, 3),
                (Form::Ampere, 32, 32) => (4, 4, 32, 32, 2, true, 3),
                (Form::Ampere, 32, _) => (4, 4, 64, 32, 2, true, 2),
                (Form::Ampere, 64, 64) => (4, 4, 64, 16, 2, true, 2),
                (Form::Ampere, 64, _) => (4, 2, 128, 16, 2, false, 2),
                (Form::Ampere, ..) => (8, 2, 128, 16, 2, false, 1),
                // At most 64 KiB.
                (_, 16, _) => (4, 4, 32, 16, 2, true, 2),
                (_, 32, 32) => (4, 4, 32, 32, 2, true, 2),
                (_, 32, _) => (4, 4, 64, 16, 2, true, 2),
                (_, _, 256) => (8, 2, 64, 16, 2, false, 1),
                _ => (4, 4, 64, 16, 2, false, 2),
            };
        let is_wgmma = form == Form::Hopper;
        Self {
            is_wgmma,
            inputs,
            outputs,
            tail,
            warps,
            rows,
            columns,
            chunk,
            stages,
            is_resident,
            blocks,
        }
    }

    pub(super) fn tile_height(self) -> usize {
        self.warps * self.rows
    }

    pub(super) fn threads(self) -> usize {
        WARP * self.warps + if self.is_wgmma { LOADING_THREADS } else { 0 }
    }

    /// As `Schedule` lays them out, which the kernels assert.
    pub(super) fn shared_bytes(self) -> usize {
        let patch_pixels = ((TILE_WIDTH + 2) * (self.tile_height() + 2)).next_multiple_of(8);
        let patches = self.stages * (2 * self.chunk * patch_pixels + 128);
        let weights = match self.is_resident {
            true => 9 * self.inputs * self.outputs,
            false => 9 * self.chunk * self.columns * self.stages,
        };
        let tail = if self.is_wgmma { self.outputs * self.tail } else { 0 };
        patches + 2 * (weights + tail) + 4 * self.outputs + 16 * self.stages
    }

    pub(super) fn constants(self) -> Vec<Constant> {
        let Self { inputs, outputs, tail, warps, rows, columns, chunk, stages, blocks, .. } = self;
        let mut constants =
            super::numbers(&[inputs, outputs, tail, warps, rows, columns, chunk, stages]);
        constants.push(self.is_resident.into());
        constants.extend(super::numbers(&[blocks, self.shared_bytes()]));
        constants
    }
}
