//! The sums of each window's columns, and then of its width, in f64.
//!
//! Integers slide down: the row that leaves the window is subtracted. Floats are added afresh, so
//! that one large sample leaves no trace behind it.

use std::ops::Range;

use bytemuck::{cast_slice, cast_slice_mut};
use lumat_core::SampleType::{F32, I16, U8, U16};
use lumat_core::cpu::{Scratch, vectorized};
use lumat_core::engine::{Margins, RowSink, RowSource};
use lumat_core::{Sample, Size};

use super::Deviation;
use crate::statistics::reduction::cpu::vectorized_for;

/// The samples of a row whose windows are summed together, within the cache.
const PIECE: usize = 512;

pub(super) fn run_strip(
    filter: &Deviation,
    rows: Range<usize>,
    source: &mut RowSource,
    sink: &mut RowSink,
) {
    let (format, Size { width, height }) = (filter.input.format(), filter.window);
    let (margins, channels) = (Margins::of(filter.window), format.channels());
    let add: fn(&[u8], f64, &mut [f64], &mut [f64]) = match format.sample() {
        U8 => add_row::<u8>,
        U16 => add_row::<u16>,
        I16 => add_row::<i16>,
        F32 => add_row::<f32>,
        _ => add_row::<f64>,
    };
    let length = (filter.input.size().width + width - 1) * channels;
    let [mut padded, mut values, mut squares, mut spans] = <[Scratch; 4]>::default();
    let padded = padded.bytes(length * format.sample().bytes());
    let (values, squares) = (values.values::<f64>(length), squares.values::<f64>(length));
    let reach = (width - 1) * channels;
    let spans = spans.values::<f64>(2 * (PIECE + reach).next_multiple_of(8));
    let mut windows = [[0.0; PIECE]; 2];
    for y in rows.clone() {
        let slides = y > rows.start && !format.sample().is_float();
        if !slides {
            values.fill(0.0);
            squares.fill(0.0);
        }
        let mut take = |row: isize, sign| {
            filter.input.read_row(
                source,
                y as isize - margins.top as isize + row,
                margins.left,
                padded,
            );
            add(padded, sign, values, squares);
        };
        if slides {
            take(-1, -1.0);
        }
        (if slides { height - 1 } else { 0 }..height).for_each(|row| take(row as isize, 1.0));
        sink.row(y, |row| {
            for (index, result) in cast_slice_mut::<u8, f32>(row).chunks_mut(PIECE).enumerate() {
                for (columns, sums) in [&values, &squares].into_iter().zip(&mut windows) {
                    let columns = &columns[index * PIECE..][..result.len() + reach];
                    sum_across(columns, width, channels, spans, &mut sums[..result.len()]);
                }
                finish(filter, &windows, result);
            }
        });
    }
}

fn add_row<T: Sample>(row: &[u8], sign: f64, values: &mut [f64], squares: &mut [f64]) {
    #[inline(always)]
    fn add<T: Sample>(row: &[T], sign: f64, values: &mut [f64], squares: &mut [f64]) {
        for ((value, square), sample) in values.iter_mut().zip(squares).zip(row) {
            let signed = sample.to_f64() * sign;
            *value += signed;
            *square += signed * sample.to_f64();
        }
    }
    vectorized_for::<T, _>(
        #[inline(always)]
        || add::<T>(cast_slice(row), sign, values, squares),
    );
}

/// Sums each `width` pixels of `columns`. Spans of 2, 4, 8 and so on are each made from the one
/// before, in turn in the halves of `spare`, and a window takes one for each bit of its width.
fn sum_across(columns: &[f64], width: usize, channels: usize, spare: &mut [f64], sums: &mut [f64]) {
    let (mut spans, mut next) = spare.split_at_mut(spare.len() / 2);
    let (mut length, mut taken) = (columns.len(), 0);
    for bit in 0..=width.ilog2() {
        let (current, span) = (if bit == 0 { columns } else { &spans[..length] }, channels << bit);
        if width >> bit & 1 == 1 {
            match taken {
                0 => sums.copy_from_slice(&current[..sums.len()]),
                _ => add_to(sums, &current[taken..]),
            }
            taken += span;
        }
        if bit < width.ilog2() {
            length -= span;
            let (first, second) = (cast_slice(current), cast_slice(&current[span..]));
            lumat_core::cpu::zip(first, second, cast_slice_mut(next), |a: f64, b: f64| a + b);
            (spans, next) = (next, spans);
        }
    }
}

fn add_to(sums: &mut [f64], more: &[f64]) {
    vectorized(
        #[inline(always)]
        || sums.iter_mut().zip(more).for_each(|(sum, more)| *sum += more),
    );
}

fn finish(filter: &Deviation, [values, squares]: &[[f64; PIECE]; 2], result: &mut [f32]) {
    let (area, inverse) = (filter.window.area() as f64, filter.inverse_area());
    let spread = move |value: f64, square: f64| match area * square - value * value {
        ..0.0 => 0.0,
        spread => spread,
    };
    let (values, squares, result) =
        (cast_slice(values), cast_slice(squares), cast_slice_mut(result));
    if filter.input.format().sample().is_float() {
        let deviation =
            move |value, square| (spread(value, square).sqrt() * f64::from(inverse)) as f32;
        lumat_core::cpu::zip(values, squares, result, deviation);
    } else {
        let deviation = move |value, square| (spread(value, square) as f32).sqrt() * inverse;
        lumat_core::cpu::zip(values, squares, result, deviation);
    }
}
