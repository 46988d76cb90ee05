//! The launches of semi-global matching. `sgm.cuh` explains the method.

mod memory;

use bytemuck::{Pod, Zeroable, bytes_of};
use lumat_core::gpu::{Source, WARP};
use lumat_core::kernel::{BuiltIn, Constant};
use lumat_core::{
    Argument, ImageView, ImageViewMut, Launch, Result, Scalars, arguments, cuda_source,
};

pub(super) use self::memory::{Layout, Memory};
use super::{Census, StereoSgmOptions, brightness_range};

static SHARED: Source = cuda_source!("sgm.cuh");
static HALVES: Source = cuda_source!("sgm_halves.cuh", includes: [SHARED]);
static PATH: Source = cuda_source!("sgm_path.cuh", includes: [HALVES]);
static COLUMNS: Source = cuda_source!("sgm_columns.cuh", includes: [PATH]);
static ROWS: Source = cuda_source!("sgm_rows.cuh", includes: [PATH]);
static WINNERS: Source = cuda_source!("sgm_winners.cuh", includes: [PATH]);
static CODES: Source = cuda_source!("sgm_census.cu", includes: [SHARED]);
static WALKS: Source = cuda_source!("sgm_walks.cu", includes: [COLUMNS, ROWS, WINNERS]);
static CHECKS: Source = cuda_source!("sgm_check.cu", includes: [SHARED]);

// SAFETY: the kernel waits before it touches global memory.
static CENSUS: BuiltIn = unsafe { BuiltIn::starting_early(&CODES, "lumat::sgm::census") };
// SAFETY: likewise.
static FIRST_HALVES: BuiltIn =
    unsafe { BuiltIn::starting_early(&WALKS, "lumat::sgm::first_halves") };
// SAFETY: likewise.
static COLUMN_PAIRS: BuiltIn =
    unsafe { BuiltIn::starting_early(&WALKS, "lumat::sgm::column_pairs") };
// SAFETY: likewise.
static ROW_PAIRS: BuiltIn = unsafe { BuiltIn::starting_early(&WALKS, "lumat::sgm::row_pairs") };
// SAFETY: likewise.
static CHECK: BuiltIn = unsafe { BuiltIn::starting_early(&CHECKS, "lumat::sgm::check") };
// SAFETY: likewise.
static RATE: BuiltIn = unsafe { BuiltIn::starting_early(&CHECKS, "lumat::sgm::rate") };

/// The side of a tile of `census`, and the threads of its block.
const CENSUS_TILE: usize = 32;
const CENSUS_BLOCK: [usize; 3] = [WARP, 8, 1];

/// What the code of the walks depends on. Counts of disparities share it in steps of 128.
#[derive(Clone, Copy)]
struct Variant {
    registers: usize,
    is_padded: bool,
    paths: usize,
    is_long: bool,
    is_wide: bool,
    chunk: usize,
    row_chunk: usize,
}

impl Variant {
    fn of(options: &StereoSgmOptions) -> Self {
        let count = options.disparities as usize;
        let registers = if count <= 2 * WARP { 1 } else { 2 * count.div_ceil(4 * WARP) };
        // A chunk's costs and sums stay in registers, so wider ranges take shorter chunks.
        let (chunk, row_chunk) = match registers {
            ..=2 => (8, 8),
            3..=4 => (8, 4),
            5..=8 => (4, 4),
            _ => (2, 4),
        };
        Self {
            registers,
            is_padded: count != 2 * registers * WARP,
            paths: options.paths as usize,
            is_long: options.census == Census::Plain,
            is_wide: options.is_wide(),
            chunk,
            row_chunk,
        }
    }

    fn constants(self) -> [Constant; 7] {
        let number = |value: usize| Constant::from(value as i32);
        [
            number(self.registers),
            self.is_padded.into(),
            number(self.paths),
            self.is_long.into(),
            self.is_wide.into(),
            number(self.chunk),
            number(self.row_chunk),
        ]
    }

    fn volumes(self) -> usize {
        self.paths / 2 - 1
    }
}

/// As in `sgm_winners.cuh`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Judging {
    uniqueness: f32,
    is_subpixel: i32,
    rates_confidence: i32,
}

/// Fills `disparity`, which has the size of the views, as `memory` was made for.
pub(super) fn find(
    options: &StereoSgmOptions,
    memory: &mut Memory,
    [left, right]: [ImageView<'_>; 2],
    rates_confidence: bool,
    disparity: &mut ImageViewMut<'_>,
) -> Result<()> {
    let Memory { layout, features, codes, left_winners, right_keys, volumes, checkpoints } = memory;
    let (variant, size) = (layout.variant, left.size());
    let geometry = || Argument::bytes(bytes_of(&layout.geometry));
    let range = brightness_range(options, left)?;
    let [darkest, brightest] =
        [0, 1].map(|end| range.as_ref().map(|ends| Scalars::view(&ends[end])));
    let judging = Judging {
        uniqueness: options.uniqueness as f32,
        is_subpixel: options.subpixel.into(),
        rates_confidence: rates_confidence.into(),
    };

    let tiles = [size.width.div_ceil(CENSUS_TILE), size.height.div_ceil(CENSUS_TILE), 2];
    let flat = |blocks, warps| Launch::default().grid([blocks, 1, 1]).block([warps * WARP, 1, 1]);
    let (walk, warps) = (variant.constants(), variant.chunk);
    let columns = 2 * variant.volumes() * (size.width + warps - 1).div_ceil(warps);
    let rows = 2 * size.height.div_ceil(warps);
    // SAFETY: the planes have the margins that the kernels reach into, as `Layout` explains, and
    // the views and the result have the size in the geometry.
    unsafe {
        CENSUS.launch(
            &[left.sample().into(), walk[2], walk[3], walk[4]],
            &Launch::default().grid(tiles).block(CENSUS_BLOCK),
            &arguments![
                geometry(),
                left,
                right,
                options.p2,
                options.p2_edge,
                darkest,
                brightest,
                &mut *features,
                &mut *codes,
                &mut *right_keys
            ],
        )?;
        let (features, codes) = (features.view(), codes.view());
        FIRST_HALVES.launch(
            &walk,
            &flat(rows + columns, warps),
            &arguments![geometry(), features, codes, &mut *volumes, &mut *checkpoints],
        )?;
        COLUMN_PAIRS.launch(
            &walk,
            &flat(columns, warps),
            &arguments![geometry(), features, codes, &mut *volumes],
        )?;
        ROW_PAIRS.launch(
            &walk,
            &flat(2 * size.height, 2),
            &arguments![
                geometry(),
                Argument::bytes(bytes_of(&judging)),
                features,
                codes,
                &*volumes,
                &*checkpoints,
                &mut *left_winners,
                &mut *right_keys
            ],
        )?;
        CHECK.launch(
            &[left.sample().into()],
            &Launch::default(),
            &arguments![
                geometry(),
                &*left_winners,
                &*right_keys,
                options.left_right,
                left,
                options.unsupported(),
                disparity
            ],
        )
    }
}

/// Fills `confidence` from the winners that [`find`] rated, with 0 where `disparity` is missing.
pub(super) fn rate(
    memory: &Memory,
    disparity: ImageView<'_>,
    confidence: ImageViewMut<'_>,
) -> Result<()> {
    let geometry = Argument::bytes(bytes_of(&memory.layout.geometry));
    let arguments = arguments![geometry, &memory.left_winners, disparity, confidence];
    // SAFETY: both images have the size in the geometry.
    unsafe { RATE.launch(&[], &Launch::default(), &arguments) }
}
