//! Separable filters of u8 with small whole weights. Their sums are exact, in any order.

use std::ops::Range;

use bytemuck::{Pod, cast_slice, cast_slice_mut};
use fearless_simd::prelude::*;
use fearless_simd::{i16x32, i32x16};
use lumat_core::SampleType::{F32, I16, U8};
use lumat_core::cpu::{self, Scratch};
use lumat_core::engine::{Chain, Code, Margins, RowSink, RowSource, Sampler};
use lumat_core::{Result, Sample, SampleType, Size, with_simd};
use smallvec::SmallVec;

use super::halves::{self, Finish};
use super::marching::{MAX_SIDE, Marching};
use super::rows::{self, BLOCK, entering};
use super::{Correlation, Weights};

type Taps<'a, T> = SmallVec<[(&'a [T], u16); MAX_SIDE + 1]>;

/// Adds the filter to the chain, with a result of u8, i16 or f32, if its weights allow.
pub(super) fn try_extend(
    chain: &mut Chain<'_>,
    filter: &Correlation,
    margins: Margins,
    output: SampleType,
) -> Result<bool> {
    let (Weights::Separable { row, column }, U8) = (&filter.weights, chain.format().sample())
    else {
        return Ok(false);
    };
    let Some(((row, row_bits), (column, column_bits))) = whole(row).zip(whole(column)) else {
        return Ok(false);
    };
    let is_signed = row.iter().chain(&column).any(|&weight| weight < 0);
    let fits = |weights: &[i32]| match is_signed {
        true => magnitude(weights) <= 128 && !weights.contains(&128),
        false => magnitude(weights) <= 257 && weights.iter().all(|&weight| weight < 256),
    };
    if !fits(&row) || !fits(&column) {
        return Ok(false);
    }
    let (shift, output) =
        (row_bits + column_bits, if matches!(output, U8 | I16) { output } else { F32 });
    let is_plain = (filter.scale, filter.offset) == (1.0, 0.0) && output != F32;
    let rounding = if is_plain && (shift == 0 || filter.rounds_up && output == U8) {
        Rounding::Shift(shift)
    } else {
        Rounding::Scale((filter.scale / f64::from(1 << shift)) as f32, filter.offset as f32)
    };
    let shape = Marching { input: filter.outside.of(chain)?, margins, step: filter.step() };
    let sampler = SeparableBytes { shape, row, column, is_signed, rounding, output };
    let (size, format) = (filter.output_size(chain.size()), chain.format().with_sample(output));
    chain.sample(Box::new(sampler), size, format).map(|()| true)
}

/// The weights times the least power of two that makes them whole, and its exponent.
fn whole(weights: &[f64]) -> Option<(Vec<i32>, u32)> {
    const MOST_BITS: u32 = 8;
    let exact = |&weight: &f64| {
        let scaled = weight * f64::from(1 << MOST_BITS);
        (weight.abs() < 256.0 && f64::from(scaled as i32) == scaled).then_some(scaled as i32)
    };
    (weights.len() <= MAX_SIDE).then_some(())?;
    let mut scaled = weights.iter().map(exact).collect::<Option<Vec<_>>>()?;
    let spare = scaled.iter().fold(1 << MOST_BITS, |bits, weight| bits | weight).trailing_zeros();
    scaled.iter_mut().for_each(|weight| *weight >>= spare);
    Some((scaled, MOST_BITS - spare))
}

fn magnitude(weights: &[i32]) -> i32 {
    weights.iter().map(|weight| weight.abs()).sum()
}

/// How a sum becomes a sample.
#[derive(Clone, Copy, PartialEq)]
enum Rounding {
    /// Drops so many bits, rounding halves up.
    Shift(u32),
    /// Multiplies and adds in f32.
    Scale(f32, f32),
}

struct SeparableBytes {
    shape: Marching,
    row: Vec<i32>,
    column: Vec<i32>,
    is_signed: bool,
    rounding: Rounding,
    output: SampleType,
}

impl Sampler for SeparableBytes {
    fn cuda<'a>(&'a self, code: &mut Code<'a>) -> Result<Size> {
        let run = match self.shape.input.format().channels() {
            1 if self.column.len() <= 9 && self.shape.step == 1 && self.output != F32 => 8,
            4 if self.column.len() > 9 => 2,
            _ => 4,
        };
        let (shift, scale, offset, scales) = match self.rounding {
            Rounding::Shift(shift) => (shift, 1.0, 0.0, false),
            Rounding::Scale(scale, offset) => (0, scale, offset, true),
        };
        let tile = self.shape.cuda(code, "SeparableBytes", run, &[self.is_signed, scales])?;
        for (weights, per_word) in [(&self.row, 4), (&self.column, 2)] {
            for zeros in 0..per_word {
                for word in 0..(weights.len() + per_word - 1).div_ceil(per_word) {
                    let place = |byte: usize| (word * per_word + byte).wrapping_sub(zeros);
                    let weight = |byte| weights.get(place(byte)).map_or(0, |&weight| weight as u8);
                    code.field(u32::from_le_bytes(std::array::from_fn(weight)));
                }
            }
        }
        code.field([1u32 << shift >> 1, shift]);
        code.field([scale, offset]);
        Ok(tile)
    }

    fn row_cost(&self) -> usize {
        let row_bytes = self.shape.input.size().width * self.shape.input.format().pixel_bytes();
        row_bytes * (self.row.len() + self.column.len()).div_ceil(4)
    }

    fn run_strip(&self, _: usize, strip: Range<usize>, source: &mut RowSource, sink: &mut RowSink) {
        let Marching { input, margins, step } = self.shape;
        let (channels, tall) = (input.format().channels(), self.column.len());
        // The first pixel inside lands on a cache line, where rows are copied faster.
        let lead = (margins.left * channels).wrapping_neg() % BLOCK;
        let padded = lead + (margins.left + input.size().width + margins.right) * channels;
        let samples = input.size().width.next_multiple_of(step) * channels;
        let mut ring = rows::ring::<u8>(tall, padded + 2 * BLOCK);
        let [mut columns, mut pairs, mut sums, mut full] = <[Scratch; 4]>::default();
        // The pass across reads whole blocks, and the taps of a pixel that halving drops.
        let columns = columns.values::<u16>(padded.next_multiple_of(BLOCK) + 2 * BLOCK);
        let (read, blocks) = (padded.next_multiple_of(BLOCK), samples.next_multiple_of(BLOCK));
        let most = 255 * magnitude(&self.row) * magnitude(&self.column);
        let is_narrow = most <= if self.is_signed { 0x7fff } else { 0xff00 };
        // Multiplying pairs takes signed numbers, so unsigned ones are lowered by half their range.
        let lowered = if is_narrow || self.is_signed { 0 } else { 0x8000 };
        let (direct, down, across) = (self.finish(most), nonzero(&self.column), nonzero(&self.row));

        for y in strip.clone() {
            let entering = entering(&strip, y, step, margins.top, tall);
            for row in entering.clone() {
                input.read_row(source, row, margins.left, &mut ring.row_mut(row)[lead..padded]);
            }
            let (top, mut taps) = (entering.end - tall as isize, Taps::new());
            taps.extend(down.iter().map(|&(at, weight)| (ring.row(top + at as isize), weight)));
            let ahead = input.address_of_row(source, entering.end);
            let mut finish = |output: &mut [u8]| {
                halves::down(&taps, lowered, &mut columns[..read], [ahead, output.as_ptr()]);
                let columns = &columns[lead..];
                if !is_narrow {
                    let sums = sums.values(blocks);
                    self.wide_across(columns, lowered, pairs.values(columns.len()), sums);
                    return self.round::<i32>(cast_slice(sums), output);
                }
                let mut taps = Taps::new();
                taps.extend(across.iter().map(|&(at, weight)| (&columns[at * channels..], weight)));
                if let Some(direct) = direct {
                    return halves::across(&taps, direct, output);
                }
                let sums = sums.values::<u16>(blocks);
                halves::across(&taps, Finish::Sum, cast_slice_mut(sums));
                match self.is_signed {
                    true => self.round::<i16>(cast_slice(sums), output),
                    false => self.round::<u16>(cast_slice(sums), output),
                }
            };
            if step == 1 {
                sink.row(y, finish);
            } else {
                let full = full.bytes(samples * self.output.bytes());
                finish(full);
                sink.row(y, |output| rows::halve(full, output, channels * self.output.bytes()));
            }
        }
    }
}

impl SeparableBytes {
    /// The rounding of 16-bit sums up to `most`, if the pass across can do it.
    fn finish(&self, most: i32) -> Option<Finish> {
        let divisor = most / 255;
        match (self.rounding, self.output, self.is_signed) {
            (Rounding::Shift(0), I16, _) if most <= 0x7fff => Some(Finish::Sum),
            (Rounding::Shift(bits), U8, false) if divisor <= 1 << bits && bits <= 8 => {
                Some(Finish::Shifted(bits))
            }
            // An odd divisor leaves no ties, so f32 rounds the same way.
            (Rounding::Scale(scale, 0.0), U8, false)
                if matches!(divisor, 3..=127)
                    && divisor % 2 == 1
                    && scale == (1.0 / f64::from(divisor)) as f32 =>
            {
                Some(Finish::Divided(divisor as u16))
            }
            _ => None,
        }
    }

    /// Filters across into 32 bits, taking two taps in each multiplication.
    fn wide_across(&self, columns: &[u16], lowered: u16, pairs: &mut [[u16; 2]], sums: &mut [i32]) {
        let channels = self.shape.input.format().channels();
        let (own, next) = (cast_slice(columns), cast_slice(&columns[channels..]));
        cpu::zip(own, next, cast_slice_mut(pairs), |a: u16, b: u16| {
            u32::from(a) | u32::from(b) << 16
        });
        let mut weights = [0; MAX_SIDE.div_ceil(2)];
        for (both, pair) in weights.iter_mut().zip(self.row.chunks(2)) {
            *both = pair[0] & 0xffff | pair.get(1).map_or(0, |second| second << 16);
        }
        let weights = &weights[..self.row.len().div_ceil(2)];
        let start = i32::from(lowered) * self.row.iter().sum::<i32>();
        with_simd!(simd => weigh_pairs(simd, cast_slice(pairs), 4 * channels, weights, start, sums));
    }

    fn round<Sum: Pod + Into<i32>>(&self, sums: &[u8], output: &mut [u8]) {
        let scaled = |sum: Sum, scale, offset| sum.into() as f32 * scale + offset;
        match (self.rounding, self.output) {
            (Rounding::Shift(shift), U8) => cpu::map(sums, output, move |sum: Sum| {
                ((sum.into() + (1 << shift >> 1)) >> shift).clamp(0, 255) as u8
            }),
            (Rounding::Shift(_), _) => cpu::map(sums, output, |sum: Sum| {
                sum.into().clamp(i16::MIN.into(), i16::MAX.into()) as i16
            }),
            (Rounding::Scale(by, plus), U8) => {
                cpu::map(sums, output, move |sum| u8::from_f32(scaled(sum, by, plus)));
            }
            (Rounding::Scale(by, plus), I16) => {
                cpu::map(sums, output, move |sum| i16::from_f32(scaled(sum, by, plus)));
            }
            (Rounding::Scale(by, plus), _) => {
                cpu::map(sums, output, move |sum| scaled(sum, by, plus))
            }
        }
    }
}

/// The places of the weights that are not 0, with those. Negative weights wrap around.
fn nonzero(weights: &[i32]) -> Vec<(usize, u16)> {
    weights.iter().map(|&weight| weight as u16).enumerate().filter(|tap| tap.1 != 0).collect()
}

#[inline(always)]
fn weigh_pairs<S: Simd>(
    simd: S,
    pairs: &[i16],
    stride: usize,
    weights: &[i32],
    start: i32,
    sums: &mut [i32],
) {
    for (index, block) in sums.as_chunks_mut::<BLOCK>().0.iter_mut().enumerate() {
        let mut totals = [i32x16::splat(simd, start); BLOCK / 16];
        for (tap, &weights) in weights.iter().enumerate() {
            let weights: i16x32<S> = i32x16::splat(simd, weights).bitcast();
            let taps = &pairs[2 * BLOCK * index + tap * stride..][..2 * BLOCK];
            for (part, total) in totals.iter_mut().enumerate() {
                let taps = i16x32::from_slice(simd, &taps[32 * part..][..32]);
                *total += taps.pairwise_dot_product(weights);
            }
        }
        for (part, total) in totals.into_iter().enumerate() {
            total.store_slice(&mut block[16 * part..][..16]);
        }
    }
}
