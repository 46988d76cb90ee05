//! The search, block by block. For each offset, running sums give the costs of all patches.

use std::ops::Range;

use bytemuck::{Pod, cast_slice, cast_slice_mut};
use fearless_simd::prelude::*;
use lumat_core::cpu::Scratch;
use lumat_core::engine::{RowSink, RowSource};
use lumat_core::{Rows, SampleType, with_simd};

use super::weights::MOST_COST;
use super::{MAX_PATCH, Search};

/// The columns whose costs are taken together: a block's, and those that its patches add.
const SPAN: usize = 256;
/// A block's sums stay in the second cache.
const BLOCK_ROWS: usize = 64;
/// Loops run over a multiple of this, and so have no tails.
const LANES: usize = 32;
const RING: usize = MAX_PATCH as usize + 1;
const INTEGER_FLOAT: f32 = (3 << 22) as f32;

/// What planes hold: i32 for an image of u8, or f32.
trait Number: Pod + Default {
    type Sample: Pod;
    fn add_square(sum: Self, own: Self, other: Self, scale: f32) -> Self;
    fn cost(squares: Self) -> u32;
    fn add_weight(total: Self, weight: u32) -> Self;
    fn add_sample(sum: Self, own: Self, other: Self, weight: u32) -> Self;
    fn mean(sum: Self, total: Self, own: Self) -> Self::Sample;
    /// A sample of a row of the padded copy.
    fn read(row: &[u8], x: usize, channel: usize, channels: usize) -> Self;
}

impl Number for i32 {
    type Sample = u8;

    #[inline(always)]
    fn add_square(sum: Self, own: Self, other: Self, _: f32) -> Self {
        // In 16 bits the multiplication is a cheaper instruction.
        let gap = i32::from((other - own) as i16);
        sum + gap * gap
    }

    #[inline(always)]
    fn cost(squares: Self) -> u32 {
        squares as u32
    }

    #[inline(always)]
    fn add_weight(total: Self, weight: u32) -> Self {
        total + weight as i32
    }

    #[inline(always)]
    fn add_sample(sum: Self, _: Self, other: Self, weight: u32) -> Self {
        sum + weight as i32 * other
    }

    fn mean(sum: Self, total: Self, _: Self) -> u8 {
        ((sum as u32 + total as u32 / 2) / total as u32) as u8
    }

    fn read(row: &[u8], x: usize, channel: usize, _: usize) -> Self {
        row[4 * x + channel].into()
    }
}

impl Number for f32 {
    type Sample = f32;

    #[inline(always)]
    fn add_square(sum: Self, own: Self, other: Self, scale: f32) -> Self {
        let gap = (other - own) * scale;
        sum + gap * gap
    }

    #[inline(always)]
    fn cost(squares: Self) -> u32 {
        let cost = if squares < MOST_COST { squares } else { MOST_COST };
        (cost + INTEGER_FLOAT).to_bits() - INTEGER_FLOAT.to_bits()
    }

    #[inline(always)]
    fn add_weight(total: Self, weight: u32) -> Self {
        total + f32::from_bits(weight)
    }

    #[inline(always)]
    fn add_sample(sum: Self, own: Self, other: Self, weight: u32) -> Self {
        sum + if weight == 0 { 0.0 } else { f32::from_bits(weight) * (other - own) }
    }

    fn mean(sum: Self, total: Self, own: Self) -> f32 {
        own + sum / total.max(1.0)
    }

    fn read(row: &[u8], x: usize, channel: usize, channels: usize) -> Self {
        cast_slice(row)[x * channels + channel]
    }
}

pub(super) fn run_strip(
    search: &Search,
    rows: Range<usize>,
    source: &mut RowSource,
    sink: &mut RowSink,
) {
    let padded = source.whole::<u8>().expect("the sampler reads anywhere");
    let row_bytes = search.width * search.format.pixel_bytes();
    let step = rows.len().div_ceil(rows.len().div_ceil(BLOCK_ROWS));
    let (mut output, mut memory) = (Scratch::default(), Scratch::default());
    for top in rows.clone().step_by(step) {
        let rows = top..rows.end.min(top + step);
        let output = output.bytes(rows.len() * row_bytes);
        match search.format.sample() {
            SampleType::U8 => blocks::<i32>(search, &padded, rows.clone(), &mut memory, output),
            _ => blocks::<f32>(search, &padded, rows.clone(), &mut memory, output),
        }
        for (y, row) in rows.zip(output.chunks(row_bytes)) {
            sink.row(y, |target| target.copy_from_slice(row));
        }
    }
}

/// A part of the padded copy, whose rows are each a plane of every channel.
struct Block<'a, T> {
    search: &'a Search,
    samples: &'a [T],
    channels: usize,
    stride: usize,
    /// The size of its output.
    width: usize,
    height: usize,
}

fn blocks<T: Number>(
    search: &Search,
    padded: &Rows<u8>,
    rows: Range<usize>,
    memory: &mut Scratch,
    output: &mut [u8],
) {
    let (channels, margins) = (search.format.channels(), search.patch - 1 + 2 * search.reach);
    let (height, stride) = (rows.len(), (SPAN + margins).next_multiple_of(LANES));
    let sample_count = (height + margins) * channels * stride;
    let memory = memory.values::<T>(sample_count + height * (channels + 1) * SPAN);
    let (samples, sums) = memory.split_at_mut(sample_count);
    let output = cast_slice_mut::<_, T::Sample>(output);
    for left in (0..search.width).step_by(SPAN - LANES) {
        let width = (SPAN - LANES).min(search.width - left);
        for (index, plane) in samples.chunks_mut(stride).enumerate() {
            let (row, channel) = (&padded[rows.start + index / channels], index % channels);
            for (x, sample) in (left..).zip(&mut plane[..width + margins]) {
                *sample = T::read(row, x, channel, channels);
            }
        }
        let block = Block { search, samples, channels, stride, width, height };
        sums.fill(T::default());
        for down in 0..=2 * search.reach {
            for across in 0..=2 * search.reach {
                with_simd!(simd => block.add_offset(simd, across, down, sums));
            }
        }
        let rows = output.chunks_mut(search.width * channels);
        for (y, (row, sums)) in rows.zip(sums.chunks((channels + 1) * SPAN)).enumerate() {
            for channel in 0..channels {
                let own = block.plane(margins / 2, margins / 2 + y, channel);
                for (x, &own) in own[..width].iter().enumerate() {
                    let (sum, total) = (sums[(channel + 1) * SPAN + x], sums[x]);
                    row[(left + x) * channels + channel] = T::mean(sum, total, own);
                }
            }
        }
    }
}

impl<T: Number> Block<'_, T> {
    #[inline(always)]
    fn plane(&self, x: usize, y: usize, channel: usize) -> &[T] {
        &self.samples[(y * self.channels + channel) * self.stride + x..]
    }

    /// Adds each pixel's neighbour at one offset, counted from the search window's top left. A row
    /// of `sums` is the total weights, and then a plane for each channel.
    #[inline(always)]
    fn add_offset<S: Simd>(&self, simd: S, across: usize, down: usize, sums: &mut [T]) {
        let Search { patch, reach, ref weights, .. } = *self.search;
        let [span, width] =
            [self.width + patch - 1, self.width].map(|it| it.next_multiple_of(LANES));
        let (mut ring, mut columns) = ([[0u32; SPAN]; RING], [0u32; SPAN + LANES]);
        let (mut squares, mut found) = ([T::default(); SPAN], [0; SPAN]);
        let (squares, found, scale) = (&mut squares[..span], &mut found[..width], weights.scale);
        for y in 0..self.height + patch - 1 {
            for channel in 0..self.channels {
                let own = self.plane(reach, reach + y, channel);
                let other = self.plane(across, down + y, channel);
                for ((sum, &own), &other) in squares.iter_mut().zip(own).zip(other) {
                    *sum = T::add_square(*sum, own, other, scale);
                }
            }
            for ((sum, column), oldest) in
                squares.iter_mut().zip(&mut columns).zip(&mut ring[y % patch])
            {
                let cost = T::cost(std::mem::take(sum));
                *column = *column - std::mem::replace(oldest, cost) + cost;
            }
            let Some(y) = (y + 1).checked_sub(patch) else { continue };
            if !find_weights(simd, self.search, &columns, found) {
                continue;
            }
            let mut sums = sums[y * (self.channels + 1) * SPAN..].chunks_exact_mut(SPAN);
            for (total, &weight) in sums.next().unwrap_or_default().iter_mut().zip(&*found) {
                *total = T::add_weight(*total, weight);
            }
            let (x, y) = (patch / 2, patch / 2 + y);
            for (channel, sums) in (0..self.channels).zip(sums) {
                let own = self.plane(reach + x, reach + y, channel);
                let other = self.plane(across + x, down + y, channel);
                for (((sum, &weight), &own), &other) in
                    sums.iter_mut().zip(&*found).zip(own).zip(other)
                {
                    *sum = T::add_sample(*sum, own, other, weight);
                }
            }
        }
    }
}

/// Finds the weights of a row from the costs of its patches' `columns`, and tells if any is not 0.
#[inline(always)]
fn find_weights<S: Simd>(simd: S, search: &Search, columns: &[u32], found: &mut [u32]) -> bool {
    let (table, lanes, mut has_any) = (&search.weights.table[..], S::u32s::LEN, false);
    let (last, shift) = (table.len() as u32 - 1, search.weights.shift);
    for (x, found) in (0..).step_by(2 * lanes).zip(found.chunks_exact_mut(2 * lanes)) {
        let mut costs = [S::u32s::splat(simd, 0); 2];
        for column in columns[x..][..2 * lanes + search.patch - 1].windows(2 * lanes) {
            costs[0] += S::u32s::from_slice(simd, &column[..lanes]);
            costs[1] += S::u32s::from_slice(simd, &column[lanes..]);
        }
        let indices = [(costs[0] >> shift).min(last), (costs[1] >> shift).min(last)];
        if indices[0].min(indices[1]).simd_eq(last).all_true() {
            found.fill(0);
            continue;
        }
        has_any = true;
        for (found, indices) in found.chunks_exact_mut(lanes).zip(indices) {
            for (weight, &index) in found.iter_mut().zip(indices.as_slice()) {
                // SAFETY: the index is at most `last`, and a table is never empty.
                *weight = unsafe { *table.get_unchecked(index as usize) };
            }
        }
    }
    has_any
}
