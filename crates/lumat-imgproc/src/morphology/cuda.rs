//! The choice of a GPU schedule, and its fields.

use lumat_core::engine::{Code, Margins};
use lumat_core::gpu::{Source, WARP};
use lumat_core::{Result, Size, cuda_source};

use super::element::{Lookup, Run, kept_lengths};
use super::filter::{Extreme, Pass, Step};
use crate::rank::{self, TILE_ROWS};

static SMALL: Source = cuda_source!("morphology_small.cu", includes: [rank::SOURCE]);
static COLUMN: Source = cuda_source!("morphology_column.cu", includes: [rank::SOURCE]);
static RUNS: Source = cuda_source!("morphology_runs.cu", includes: [rank::SOURCE]);

/// Up to this an element is compiled into its kernel.
pub(super) const MAX_SMALL_SIDE: usize = 15;
/// A row of four channels then fits a warp's shared memory.
pub(super) const MAX_ROW_LENGTH: usize = 1024;
/// Past this it pays to shorten a column with a pass of its own.
pub(super) const MAX_COLUMN_LENGTH: usize = 128;
/// The rows of a tile of `ExtremeOfColumn`, and the least length that it takes.
pub(super) const COLUMN_ROWS: usize = MAX_SMALL_SIDE + 1;
/// About how many samples of a row a tile of `ExtremeOfRow` has.
const ROW_TILE_SAMPLES: usize = 1024;
/// `DoubledRows::STRIDE`.
const STRIDE: usize = 4 * WARP;

/// Scattered elements are left out: they are too many, and share too little.
pub(super) fn is_small(step: &Step) -> bool {
    step.window.width.max(step.window.height) <= MAX_SMALL_SIDE
        && step.runs.as_ref().is_none_or(|runs| runs.len() <= MAX_SMALL_SIDE)
}

pub(super) fn describe(pass: &Pass, code: &mut Code<'_>) -> Result<Size> {
    let greater = i32::from(pass.extreme == Extreme::Greatest);
    match &pass.step.runs {
        _ if is_small(&pass.step) => small(pass, greater, code),
        Some(runs) => any_element(pass, runs, greater, code),
        None if pass.step.window.width > 1 => row(pass, greater, code),
        None => column(pass, greater, code),
    }
}

fn small(Pass { input, step, .. }: &Pass, greater: i32, code: &mut Code<'_>) -> Result<Size> {
    let Step { window, left, top, .. } = *step;
    let (right, bottom) = (window.width - 1 - left, window.height - 1 - top);
    let (margins, run) = (Margins { left, right, top, bottom }, rank::run_length(input.format()));
    let mut constants = vec![greater];
    let sides = [run, TILE_ROWS, window.width, left, top];
    constants.extend(sides.map(|side| side as i32));
    let bits = |length: usize| (1 << length) - 1;
    let first_mask = constants.len();
    let full = if step.runs.is_none() { bits(window.width) } else { 0 };
    constants.resize(first_mask + window.height, full);
    for run in step.runs.iter().flatten() {
        constants[first_mask + run.y] |= bits(run.length) << run.x;
    }
    code.functor(&SMALL, "ExtremeOfSmall", &constants);
    rank::word_columns(code, input, margins)
}

fn column(Pass { input, step, .. }: &Pass, greater: i32, code: &mut Code<'_>) -> Result<Size> {
    let run = rank::run_length(input.format());
    code.functor(&COLUMN, "ExtremeOfColumn", &[greater, run as i32, COLUMN_ROWS as i32]);
    input.field(code);
    code.field([step.window.height, step.top, step.stride].map(|number| number as i32));
    let tile = Size::new(WARP * run, COLUMN_ROWS);
    code.shared_bytes(tile.area() * input.format().pixel_bytes())?;
    Ok(tile)
}

/// How many rows share the words of `DoubledRows`.
fn layers(pass: &Pass) -> usize {
    if pass.input.format().sample().bytes() < 4 { 2 } else { 1 }
}

fn row(pass: &Pass, greater: i32, code: &mut Code<'_>) -> Result<Size> {
    let (format, length) = (pass.input.format(), pass.step.window.width);
    let run = rank::run_length(format);
    let pieces = (ROW_TILE_SAMPLES / (WARP * run * format.channels())).max(1);
    let width = pieces * WARP * run;
    code.functor(&RUNS, "ExtremeOfRow", &[greater, run as i32]);
    pass.input.field(code);
    code.field([length, pass.step.left, pieces].map(|number| number as i32));
    code.shared_bytes(4 * ((width + length) * format.channels() + STRIDE))?;
    Ok(Size::new(width, layers(pass)))
}

fn any_element(pass: &Pass, runs: &[Run], greater: i32, code: &mut Code<'_>) -> Result<Size> {
    let (Step { window, left, top, .. }, channels) = (&pass.step, pass.input.format().channels());
    // A lane's results must fit its registers.
    let (run, rows) = [(4, 16), (2, 16), (2, 12), (1, 16)][channels - 1];
    let pitch = ((WARP * run + window.width - 1) * channels).next_multiple_of(STRIDE);
    let kept = kept_lengths(runs, (Code::MAX_SHARED_BYTES / 4 - STRIDE) / pitch);
    let (mut lists, mut depths) = (Vec::new(), vec![0; window.height]);
    for run in runs {
        let offset = |lookup: Lookup| (lookup.level * pitch + lookup.x * channels) as u32;
        let mut offsets = run.lookups(kept).map(offset);
        while let Some(first) = offsets.next() {
            let place = depths[run.y] * window.height;
            lists.resize(lists.len().max(place + window.height), u32::MAX);
            lists[place + run.y] = first | offsets.next().unwrap_or(first) << 16;
            depths[run.y] += 1;
        }
    }
    code.functor(&RUNS, "ExtremeOfRuns", &[greater, run as i32, rows as i32]);
    pass.input.field(code);
    code.upload(&lists)?;
    let depth = lists.len() / window.height;
    code.field([depth, window.width, window.height, *left, *top, pitch, kept].map(|it| it as i32));
    let levels = kept.count_ones() as usize * pitch + STRIDE;
    code.shared_bytes(4 * levels.max(rows * WARP * run * channels))?;
    Ok(Size::new(WARP * run, rows * layers(pass)))
}
