//! Rows reduce as whole images do. Columns are carried down bands of rows, which are then merged.

use std::array::from_fn;
use std::ops::Range;

use bytemuck::cast_slice;
use lumat_core::cpu::Scratch;
use lumat_core::{ImageViewMut, PixelFormat, Result, Sample, SampleType, with_sample_type};

use super::ReduceMethod::{Max, Mean, Min, Sum};
use super::{ReduceMethod, ReduceTo};
use crate::statistics::reduction::Measured;
use crate::statistics::reduction::cpu::{HostRows, in_bands, masked, vectorized_for};
use crate::statistics::reduction::lanes::{higher, lower, maxima, minima};
use crate::statistics::sums::{self, Term};

/// Merging a band's columns costs as much as adding a few of its rows.
const BAND_ROWS: usize = 64;
/// The rows of 16-bit samples whose sum fits an i32.
const I32_ROWS: usize = 1 << 15;

/// Each line's value for each channel, and with a mask how many of its pixels count.
#[derive(Default)]
struct Lines {
    values: Vec<f64>,
    counts: Vec<u32>,
}

struct Reducer<'a> {
    rows: HostRows<'a>,
    width: usize,
    format: PixelFormat,
    method: ReduceMethod,
    /// The value that changes no result, and a pixel of it.
    neutral: f64,
    filler: Vec<u8>,
}

pub(super) fn reduce(
    input: Measured<'_>,
    to: ReduceTo,
    method: ReduceMethod,
    target: ImageViewMut<'_>,
) -> Result<()> {
    let (image, format) = (input.image, input.image.format());
    let neutral = match method {
        Sum | Mean => 0.0,
        Min => f64::INFINITY,
        Max => f64::NEG_INFINITY,
    };
    let filler = with_sample_type!(format.sample(), T => {
        cast_slice::<T, u8>(&[<T as Sample>::from_f64(neutral); 4]).to_vec()
    });
    let (rows, width) = (HostRows::of(input)?, image.width());
    let reducer = Reducer { rows, width, format, method, neutral, filler };
    let (lines, length) = match to {
        ReduceTo::Row => {
            let bands = in_bands(image, BAND_ROWS, &|band, it| reducer.columns(band, it));
            (bands.reduce(|all, band| reducer.merged(all, band)), image.height())
        }
        ReduceTo::Column => {
            let bands = in_bands(image, 1, &|band, scratch| reducer.rows(band, scratch));
            let joined = |mut all: Lines, band: Lines| {
                all.values.extend(band.values);
                all.counts.extend(band.counts);
                all
            };
            (bands.reduce(joined), width)
        }
    };
    let Lines { mut values, counts } = lines.unwrap_or_default();
    for (line, pixel) in values.chunks_exact_mut(format.channels()).enumerate() {
        match if input.mask.is_some() { counts[line].into() } else { length as f64 } {
            0.0 => pixel.fill(0.0),
            count if method == Mean => pixel.iter_mut().for_each(|sum| *sum /= count),
            _ => {}
        }
    }
    with_sample_type!(target.sample(), T => {
        let samples = target.rows_mut::<T>()?.flatten();
        samples.zip(values).for_each(|(sample, value)| *sample = <T as Sample>::from_f64(value));
    });
    Ok(())
}

impl Reducer<'_> {
    fn merge(&self, earlier: f64, later: f64) -> f64 {
        match self.method {
            Sum | Mean => earlier + later,
            Min => lower(earlier, later),
            Max => higher(earlier, later),
        }
    }

    fn merged(&self, mut all: Lines, band: Lines) -> Lines {
        all.values.iter_mut().zip(band.values).for_each(|(all, it)| *all = self.merge(*all, it));
        all.counts.iter_mut().zip(band.counts).for_each(|(all, it)| *all += it);
        all
    }

    fn rows(&self, band: Range<usize>, scratch: &mut [Scratch; 2]) -> Lines {
        let (sample, channels) = (self.format.sample(), self.format.channels());
        let extremes: fn(&[u8], usize) -> [f64; 4] = with_sample_type!(sample, T => if self.method == Min { minima::<T> } else { maxima::<T> });
        let mut lines = Lines::default();
        for y in band {
            let (mut values, mut count) = ([self.neutral; 4], 0);
            for piece in self.rows.pieces(y..y + 1) {
                let found = if matches!(self.method, Sum | Mean) {
                    sums::cpu::of_piece(piece, sample, channels, Term::Value, scratch)
                        .map(|total| total.to_f64())
                } else {
                    extremes(
                        masked(piece.samples, piece.mask, &self.filler, &mut scratch[0]),
                        channels,
                    )
                };
                values = from_fn(|c| self.merge(values[c], found[c]));
                let mask = piece.mask.unwrap_or_default();
                count += u32::from(mask.iter().map(|&set| u16::from(set != 0)).sum::<u16>());
            }
            lines.values.extend(&values[..channels]);
            lines.counts.push(count);
        }
        lines
    }

    fn columns(&self, band: Range<usize>, scratch: &mut [Scratch; 2]) -> Lines {
        let sample = self.format.sample();
        let is_narrow = band.len() <= I32_ROWS;
        match (self.method, sample) {
            (Min, _) => with_sample_type!(sample, T => self.carry::<T, T>(band, scratch, lower)),
            (Max, _) => with_sample_type!(sample, T => self.carry::<T, T>(band, scratch, higher)),
            (_, SampleType::U8) if is_narrow => self.carry(band, scratch, add_integer::<u8>),
            (_, SampleType::U16) if is_narrow => self.carry(band, scratch, add_integer::<u16>),
            (_, SampleType::I16) if is_narrow => self.carry(band, scratch, add_integer::<i16>),
            _ => with_sample_type!(sample, T => {
                self.carry(band, scratch, |sum: f64, sample: T| sum + Sample::to_f64(sample))
            }),
        }
    }

    /// Takes each row of `band` into a value of type `A` for each column.
    #[inline(always)]
    fn carry<T: Sample, A: Sample>(
        &self,
        band: Range<usize>,
        scratch: &mut [Scratch; 2],
        take: impl Fn(A, T) -> A,
    ) -> Lines {
        let [scratch, columns] = scratch;
        let columns = columns.values::<A>(self.width * self.format.channels());
        columns.fill(A::from_f64(self.neutral));
        let counts = self.walk(band, scratch, &mut |start, pixels| {
            vectorized_for::<T, _>(
                #[inline(always)]
                || take_row(&mut columns[start..], cast_slice(pixels), &take),
            );
        });
        Lines { values: columns.iter().map(|value| value.to_f64()).collect(), counts }
    }

    /// Gives `take` each masked piece after the number of its first sample, and counts the mask.
    fn walk(
        &self,
        band: Range<usize>,
        scratch: &mut Scratch,
        take: &mut dyn FnMut(usize, &[u8]),
    ) -> Vec<u32> {
        let mut counts = Vec::new();
        for piece in self.rows.pieces(band) {
            let pixels = masked(piece.samples, piece.mask, &self.filler, scratch);
            take(piece.x * self.format.channels(), pixels);
            if let Some(mask) = piece.mask {
                counts.resize(self.width, 0);
                let counts = counts[piece.x..].iter_mut().zip(mask);
                counts.for_each(|(count, &set)| *count += u32::from(set != 0));
            }
        }
        counts
    }
}

#[inline(always)]
fn add_integer<T: Into<i32>>(sum: i32, sample: T) -> i32 {
    sum.wrapping_add(sample.into())
}

#[inline(always)]
fn take_row<T: Sample, A: Sample>(columns: &mut [A], samples: &[T], take: impl Fn(A, T) -> A) {
    for (column, &sample) in columns.iter_mut().zip(samples) {
        *column = take(*column, sample);
    }
}
