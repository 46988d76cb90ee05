//! Dilation and erosion on the CPU, made of one step: the extreme of some rows.

use std::ops::Range;

use bytemuck::{cast_slice, cast_slice_mut};
use fearless_simd::Simd;
use lumat_core::cpu::{RowRing, Scratch};
use lumat_core::engine::{RowSink, RowSource};
use lumat_core::with_simd;
use smallvec::SmallVec;

use super::element::{Run, kept_lengths};
use super::filter::{Extreme, Pass, Step};
use crate::rank::{InputRows, Key, LINE, fill_margins, with_key};

/// Up to this, all rows of a window are read for each result.
pub(super) const MAX_DIRECT_ROWS: usize = 7;
/// The most results that share the middle of their windows.
const MAX_BLOCK_ROWS: usize = 128;
/// How much longer a pass along a row makes its windows.
const GROWTH: usize = 4;

type Sources<'a> = SmallVec<[&'a [u8]; 8]>;

/// Makes a row the extreme of the starts of the sources and, if told to keep it, of itself.
type Combine = fn(row: &mut [u8], keeps: bool, sources: &[&[u8]]);

fn combiner(pass: &Pass) -> Combine {
    with_key!(pass.input.format().sample(), T => match pass.extreme {
        Extreme::Least => combine::<T, false>,
        Extreme::Greatest => combine::<T, true>,
    })
}

fn combine<T: Key, const GREATER: bool>(row: &mut [u8], keeps: bool, sources: &[&[u8]]) {
    if row.len() >= 4 * LINE {
        return with_simd!(simd => combine_lines::<_, T, GREATER>(simd, row, keeps, sources));
    }
    if !keeps {
        row.copy_from_slice(&sources[0][..row.len()]);
    }
    for source in sources {
        let source: &[T] = cast_slice(&source[..row.len()]);
        for (own, &other) in cast_slice_mut::<_, T>(row).iter_mut().zip(source) {
            *own = if GREATER { other.max(*own) } else { other.min(*own) };
        }
    }
}

#[inline(always)]
fn combine_lines<S: Simd, T: Key, const GREATER: bool>(
    simd: S,
    row: &mut [u8],
    keeps: bool,
    sources: &[&[u8]],
) {
    const BLOCK: usize = 4 * LINE;
    let last = row.len() - BLOCK;
    for start in (0..row.len()).step_by(BLOCK) {
        // The last block overlaps the one before, to no harm.
        let block = start.min(last)..start.min(last) + BLOCK;
        let first = if keeps { &row[block.clone()] } else { &sources[0][block.clone()] };
        let mut lines = [T::load(simd, first); BLOCK / LINE];
        for (index, line) in lines.iter_mut().enumerate() {
            *line = T::load(simd, &first[index * LINE..]);
        }
        for source in &sources[usize::from(!keeps)..] {
            let source = &source[block.clone()];
            for (index, line) in lines.iter_mut().enumerate() {
                *line = T::extremes::<S, GREATER>(*line, T::load(simd, &source[index * LINE..]));
            }
        }
        let target = &mut row[block];
        for (index, &line) in lines.iter().enumerate() {
            T::store::<S>(line, &mut target[index * LINE..]);
        }
    }
}

/// The second half of a rectangle: the extreme along a row.
struct Across<'a> {
    pass: &'a Pass,
    combine: Combine,
    rows: [Scratch; 2],
}

impl Across<'_> {
    /// Gives `output` the result for the extreme of `sources`.
    fn run(&mut self, sources: &[&[u8]], output: &mut [u8]) {
        let Pass { input, step, .. } = self.pass;
        let (length, pixel_bytes) = (step.window.width, input.format().pixel_bytes());
        if length == 1 {
            return (self.combine)(output, false, sources);
        }
        let (left, width) = (step.left * pixel_bytes, input.size().width * pixel_bytes);
        let bytes = (output.len() + (length - 1) * pixel_bytes).max(left + width);
        // The row itself starts on a cache line.
        let skipped = left.next_multiple_of(LINE) - left;
        let [first, second] = &mut self.rows;
        let (mut row, mut spare) =
            (&mut first.bytes(skipped + bytes)[skipped..], second.bytes(bytes));
        (self.combine)(&mut row[left..][..width], false, sources);
        fill_margins(input, step.left, row);
        let mut covered = 1;
        loop {
            let wanted =
                if length <= MAX_DIRECT_ROWS * covered { length } else { GROWTH * covered };
            let starts = (0..wanted).step_by(covered).map(|x| x.min(wanted - covered));
            let shifted: Sources = starts.map(|x| &row[x * pixel_bytes..]).collect();
            if wanted == length {
                return (self.combine)(output, false, &shifted);
            }
            let needed = output.len() + (length - wanted) * pixel_bytes;
            (self.combine)(&mut spare[..needed], false, &shifted);
            drop(shifted);
            (row, spare, covered) = (spare, row, wanted);
        }
    }
}

pub(super) fn rectangle(
    pass: &Pass,
    rows: Range<usize>,
    source: &mut RowSource,
    sink: &mut RowSink,
) {
    let (combine, length) = (combiner(pass), pass.step.window.height);
    let top_of = |y: usize| y as isize - pass.step.top as isize;
    let mut input = InputRows::new(pass.input, source, top_of(rows.start), length);
    let mut across = Across { pass, combine, rows: Default::default() };
    if length <= MAX_DIRECT_ROWS {
        for y in rows {
            input.advance(source, top_of(y + length));
            let window: Sources = (y..y + length).map(|y| input.row(top_of(y))).collect();
            sink.row(y, |output| across.run(&window, output));
        }
        return;
    }
    // As in `morphology_column.cu`: the windows of a block have their middle in common.
    let row_bytes = pass.input.size().width * pass.input.format().pixel_bytes();
    let block = length.min(MAX_BLOCK_ROWS).min(rows.len());
    let mut memory = vec![Scratch::default(); block + 1];
    let mut upper: Vec<_> = memory.iter_mut().map(|row| row.bytes(row_bytes)).collect();
    let (lower, upper) = upper.split_first_mut().unwrap();
    for first in rows.clone().step_by(block) {
        let count = block.min(rows.end - first);
        let row = |index: usize| input.row(top_of(first + index));
        let middle: Vec<_> = (count - 1..length).map(row).collect();
        for (index, some) in middle.chunks(MAX_DIRECT_ROWS).enumerate() {
            combine(upper[count - 1], index > 0, some);
        }
        for index in (0..count - 1).rev() {
            let (above, below) = upper.split_at_mut(index + 1);
            combine(above[index], false, &[below[0], row(index)]);
        }
        for (index, upper) in upper[..count].iter().enumerate() {
            combine(lower, index > 0, &[row(length - 1 + index)]);
            sink.row(first + index, |output| across.run(&[upper, lower], output));
        }
    }
}

/// Each row of the input is doubled in length, and then joins every result whose window holds it.
pub(super) fn runs(
    pass: &Pass,
    runs: &[Run],
    rows: Range<usize>,
    source: &mut RowSource,
    sink: &mut RowSink,
) {
    let (Pass { input, step: Step { window, left, top, .. }, .. }, combine) =
        (pass, combiner(pass));
    let (kept, pixel_bytes) = (kept_lengths(runs, usize::MAX), input.format().pixel_bytes());
    let row_bytes = input.size().width * pixel_bytes;
    let padded_bytes = row_bytes + (window.width - 1) * pixel_bytes;
    // The powers of two that are kept, by their rank.
    let powers: Vec<_> =
        (0..=kept.ilog2() as usize).filter(|power| kept >> power & 1 == 1).collect();
    let mut memory = vec![Scratch::default(); kept.ilog2() as usize + 1];
    let mut doubled: Vec<_> = memory.iter_mut().map(|row| row.bytes(padded_bytes)).collect();
    let lines: Vec<(usize, Vec<_>)> = (runs.chunk_by(|a, b| a.y == b.y))
        .map(|runs| (runs[0].y, runs.iter().flat_map(|run| run.lookups(kept)).collect()))
        .collect();
    let (first, last) = (lines[0].0, lines[lines.len() - 1].0);
    let mut results = RowRing::new(window.height.min(rows.len()), row_bytes);
    for y in rows.start + first..rows.end + last {
        input.read_row(source, y as isize - *top as isize, *left, doubled[0]);
        for power in 1..doubled.len() {
            let (shorter, longer) = doubled.split_at_mut(power);
            let (half, count) =
                (&*shorter[power - 1], padded_bytes - ((1 << power) - 1) * pixel_bytes);
            combine(&mut longer[0][..count], false, &[half, &half[pixel_bytes << (power - 1)..]]);
        }
        for (line, lookups) in &lines {
            let Some(result) = y.checked_sub(*line).filter(|y| rows.contains(y)) else { continue };
            let mut sources: Sources =
                lookups.iter().map(|it| &doubled[powers[it.level]][it.x * pixel_bytes..]).collect();
            let partial = &mut results.row_mut(result as isize)[..row_bytes];
            if *line < last {
                combine(partial, *line > first, &sources);
            } else {
                sources.extend((last > first).then_some(&*partial));
                sink.row(result, |output| combine(output, false, &sources));
            }
        }
    }
}
