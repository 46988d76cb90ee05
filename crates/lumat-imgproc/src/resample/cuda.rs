//! The choice of a GPU schedule, and its fields.

use lumat_core::engine::Code;
use lumat_core::gpu::{Source, WARP};
use lumat_core::{Result, Size, cuda_source};

use super::axis::Axis;
use super::{Arithmetic, Mapping, Resampler};

pub(crate) static SHARED: Source = cuda_source!("resample.cuh");
static DIRECT: Source = cuda_source!("resample_direct.cu", includes: [SHARED]);
static MARCH: Source = cuda_source!("resample_march.cu", includes: [SHARED]);

/// Rows for which a lane has loads in flight at once. On an H100, 4 and 8 are slower.
const DIRECT_ROWS: usize = 2;
/// Pixels across that give a lane whole words to store.
const RUN: usize = 4;
/// Rows over which filling the window at the top of a tile is spread.
const MARCH_ROWS: usize = 16;

pub(super) fn describe<'a>(resampler: &'a Resampler, code: &mut Code<'a>) -> Result<Size> {
    let [low, high] = resampler.rounding.unwrap_or_default();
    let is_batch = resampler.items.len() > 1;
    let grows_down = resampler.fill.is_none() && resampler.items[0][1].scale < 1.0;
    if resampler.arithmetic == Arithmetic::Copy {
        code.functor(&DIRECT, "Nearest", &[RUN as i32]);
        tables(resampler, code)?;
        return Ok(Size::new(WARP * RUN, 1));
    }
    if resampler.is_linear() && !(grows_down && resampler.is_short()) {
        code.functor(&DIRECT, "Bilinear", &[DIRECT_ROWS as i32, is_batch.into()]);
        let lines = |mappings: &[Mapping; 2]| mappings.map(|mapping| mapping.line());
        if is_batch {
            code.upload(&resampler.items.iter().map(lines).collect::<Vec<_>>())?;
        } else {
            code.field(lines(&resampler.items[0]));
        }
        fill(resampler, code);
        return Ok(Size::new(WARP, DIRECT_ROWS));
    }
    if !resampler.is_short() {
        code.functor(&DIRECT, "LongWindows", &[is_batch.into(), low, high]);
        if is_batch {
            code.upload(&batch_tables(resampler))?;
        } else {
            tables(resampler, code)?;
        }
        fill(resampler, code);
        return Ok(Size::new(WARP, 1));
    }
    let (source, name, tile) = if grows_down {
        (&MARCH, "March", Size::new(WARP * RUN, MARCH_ROWS))
    } else {
        (&DIRECT, "ShortWindows", Size::new(WARP, DIRECT_ROWS))
    };
    let [across, down] = resampler.axes().each_ref().map(|axis| axis.taps as i32);
    code.functor(source, name, &[tile.height as i32, across, down, low, high]);
    tables(resampler, code)?;
    Ok(tile)
}

fn span(axis: &Axis) -> [i32; 3] {
    let Mapping { begin, count, .. } = axis.mapping;
    [axis.taps, begin, begin + count].map(|number| number as i32)
}

fn tables<'a>(resampler: &'a Resampler, code: &mut Code<'a>) -> Result<()> {
    for axis in resampler.axes() {
        let is_fixed = resampler.arithmetic == Arithmetic::Fixed;
        code.table(if is_fixed { axis.fixed() } else { &axis.float })?;
        let [taps, begin, end] = span(axis);
        code.field([taps, begin, end, 0]);
    }
    Ok(())
}

/// For each axis of each item the offset of its records and its span, then all the records.
fn batch_tables(resampler: &Resampler) -> Vec<i32> {
    const HEAD_WORDS: usize = 4;
    let mappings = resampler.items.as_flattened();
    let mut words = vec![0; HEAD_WORDS * mappings.len()];
    for (index, mapping) in mappings.iter().enumerate() {
        let head = HEAD_WORDS * index;
        // Frames of one size share their records.
        if index >= 2 && mappings[index - 2] == *mapping {
            words.copy_within(head - 2 * HEAD_WORDS..head - HEAD_WORDS, head);
            continue;
        }
        let axis = Axis::new(*mapping);
        words[head] = words.len() as i32;
        words[head + 1..head + HEAD_WORDS].copy_from_slice(&span(&axis));
        words.extend_from_slice(&axis.float);
    }
    words
}

fn fill(resampler: &Resampler, code: &mut Code<'_>) {
    for &value in &resampler.fill.unwrap_or_default()[..resampler.format.channels()] {
        code.sample(resampler.format.sample(), value);
    }
}
