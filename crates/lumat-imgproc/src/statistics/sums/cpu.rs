//! Adding up a term of each sample. A piece is first turned into differences or magnitudes, and
//! what the mask leaves out into zeros, which add nothing to any term.

use std::array::from_fn;
use std::ops::Add;

use bytemuck::{cast_slice, cast_slice_mut};
use lumat_core::SampleType::{F16, F32, I8, I16, I32, U8, U16};
use lumat_core::cpu::{self, Scratch};
use lumat_core::{Result, Sample, SampleType, f16};

use super::Term;
use crate::statistics::mean_stddev::pieces::{add_bytes, add_shorts};
use crate::statistics::mean_stddev::totals::Sums;
use crate::statistics::reduction::cpu::{HostRows, Piece, in_bands, masked};
use crate::statistics::reduction::lanes::{fold_channels, maxima};
use crate::statistics::reduction::{Measured, by_halves};

/// One channel's total. Only one of the two parts is in use.
#[derive(Clone, Copy, Default)]
pub(in crate::statistics) struct Total {
    exact: i128,
    float: f64,
}

impl Total {
    fn exact(exact: impl Into<i128>) -> Self {
        Self { exact: exact.into(), float: 0.0 }
    }

    fn float(float: f64) -> Self {
        Self { exact: 0, float }
    }

    pub(in crate::statistics) fn merge(self, later: Self, term: Term) -> Self {
        if term != Term::Largest {
            return Self { exact: self.exact + later.exact, float: self.float + later.float };
        }
        let float = f64::from_bits(magnitude_bits(self.float).max(magnitude_bits(later.float)));
        Self { exact: self.exact.max(later.exact), float }
    }

    pub(in crate::statistics) fn to_f64(self) -> f64 {
        by_halves(self.exact) + self.float
    }
}

/// These sort as magnitudes do, with NaN on top.
fn magnitude_bits(value: f64) -> u64 {
    value.abs().to_bits()
}

pub(super) fn totals(input: Measured<'_>, term: Term) -> Result<[Total; 4]> {
    let (rows, format) = (HostRows::for_sums(input)?, input.image.format());
    let merge = |all: [Total; 4], later: [Total; 4]| from_fn(|c| all[c].merge(later[c], term));
    let bands = in_bands(input.image, 1, &|band, scratch| {
        let of_piece = |piece| of_piece(piece, format.sample(), format.channels(), term, scratch);
        rows.pieces(band).map(of_piece).fold(Default::default(), merge)
    });
    Ok(bands.fold(Default::default(), merge))
}

pub(in crate::statistics) fn of_piece(
    piece: Piece<'_>,
    sample: SampleType,
    channels: usize,
    term: Term,
    [first, second]: &mut [Scratch; 2],
) -> [Total; 4] {
    let (seen, pixels) = prepare(piece, sample, term, first);
    let pixels = masked(pixels, piece.mask, &[0; 32], second);
    match (seen, term) {
        (U8 | U16, Term::Square) => {
            let mut sums = [Sums::default(); 4];
            match seen {
                U8 => add_bytes(pixels, None, &mut sums[..channels]),
                _ => add_shorts::<u16>(cast_slice(pixels), &mut sums[..channels]),
            }
            sums.map(|sums| Total::exact(sums.squares as i128))
        }
        (U8, Term::Largest) => maxima::<u8>(pixels, channels).map(Total::float),
        (U16, Term::Largest) => maxima::<u16>(pixels, channels).map(Total::float),
        (U8, Term::Nonzero) => count::<u8>(pixels, channels),
        (U16, Term::Nonzero) => count::<u16>(pixels, channels),
        (F32, Term::Nonzero) => count::<f32>(pixels, channels),
        (_, Term::Nonzero) => count::<f64>(pixels, channels),
        (U8, _) => sum_integers::<u8>(pixels, channels),
        (I8, _) => sum_integers::<i8>(pixels, channels),
        (U16, _) => sum_integers::<u16>(pixels, channels),
        (I16, _) => sum_integers::<i16>(pixels, channels),
        (F32, Term::Largest) => {
            let bits = |sample: f32| sample.abs().to_bits() as i32;
            fold_channels::<48, _, _>(cast_slice(pixels), channels, 0, bits, i32::max)
                .map(|bits| Total::float(f32::from_bits(bits as u32).into()))
        }
        (F32, _) => sum_floats::<f32>(pixels, channels, term),
        (_, Term::Largest) => {
            fold_channels::<12, _, _>(cast_slice(pixels), channels, 0, magnitude_bits, u64::max)
                .map(|bits| Total::float(f64::from_bits(bits)))
        }
        _ if sample == I32 => {
            let term = |sample: f64| match (i128::from(sample as i64), term) {
                (value, Term::Value) => value,
                (value, Term::Square) => value * value,
                (value, _) => value.abs(),
            };
            fold_channels::<12, _, _>(cast_slice(pixels), channels, 0, term, i128::add)
                .map(Total::exact)
        }
        _ => sum_floats::<f64>(pixels, channels, term),
    }
}

/// The samples or their differences, and the type that they then have. Integers of up to 16 bits
/// lose their sign unless the term needs it, and the rare types widen.
fn prepare<'a>(
    piece: Piece<'a>,
    sample: SampleType,
    term: Term,
    scratch: &'a mut Scratch,
) -> (SampleType, &'a [u8]) {
    fn rare<T: Sample, R: Sample>(piece: Piece<'_>, output: &mut [u8], last: fn(f64) -> f64) {
        let others: &[T] = piece.others.map_or(&[], cast_slice);
        let pairs =
            cast_slice_mut::<u8, R>(output).iter_mut().zip(cast_slice::<u8, T>(piece.samples));
        for (at, (result, own)) in pairs.enumerate() {
            *result =
                R::from_f64(last(own.to_f64() - others.get(at).map_or(0.0, |it| it.to_f64())));
        }
    }
    let Piece { samples, others, .. } = piece;
    let seen = match sample {
        I8 if term != Term::Value => U8,
        I16 if term != Term::Value => U16,
        I32 | F16 => sample.exact_float(),
        _ => sample,
    };
    if seen == sample && others.is_none() {
        return (sample, samples);
    }
    let output = scratch.bytes(samples.len() / sample.bytes() * seen.bytes());
    match (sample, others) {
        (U8, Some(others)) => cpu::zip(samples, others, output, u8::abs_diff),
        (U16, Some(others)) => cpu::zip(samples, others, output, u16::abs_diff),
        (I16, Some(others)) => cpu::zip(samples, others, output, i16::abs_diff),
        (I16, None) => cpu::map(samples, output, i16::unsigned_abs),
        (F32, Some(others)) => cpu::zip(samples, others, output, |a: f32, b: f32| a - b),
        (I8, _) => rare::<i8, u8>(piece, output, f64::abs),
        (I32, _) => rare::<i32, f64>(piece, output, |it| it),
        (F16, _) => rare::<f16, f32>(piece, output, |it| it),
        _ => rare::<f64, f64>(piece, output, |it| it),
    }
    (seen, output)
}

fn count<T: Sample>(pixels: &[u8], channels: usize) -> [Total; 4] {
    let is_set = |sample: T| u16::from(sample != T::default());
    fold_channels::<96, _, _>(cast_slice(pixels), channels, 0, is_set, u16::wrapping_add)
        .map(Total::exact)
}

fn sum_integers<T: Sample + Into<i32>>(pixels: &[u8], channels: usize) -> [Total; 4] {
    fold_channels::<48, T, _>(cast_slice(pixels), channels, 0, T::into, i32::wrapping_add)
        .map(Total::exact)
}

fn sum_floats<T: Sample>(pixels: &[u8], channels: usize, term: Term) -> [Total; 4] {
    let samples: &[T] = cast_slice(pixels);
    let sums = if term == Term::Square {
        fold_channels::<24, T, _>(samples, channels, 0.0, |it| it.to_f64() * it.to_f64(), f64::add)
    } else {
        let kept_bits = u64::MAX >> u32::from(term == Term::Magnitude);
        let term = |sample: T| f64::from_bits(sample.to_f64().to_bits() & kept_bits);
        fold_channels::<24, T, _>(samples, channels, 0.0, term, f64::add)
    };
    sums.map(Total::float)
}
