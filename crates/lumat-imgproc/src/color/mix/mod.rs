//! The stage that applies a [`Matrix`] to each pixel.

mod bytes;
mod lanes;
mod video;
mod words;

use std::array::from_fn;
use std::ops::{Add, Mul};

use bytemuck::Pod;
use lumat_core::engine::{Chain, Code, Stage};
use lumat_core::gpu::Source;
use lumat_core::{Color, PixelFormat, Result, SampleType, cpu, cuda_source};

use super::matrices::Matrix;
use super::reorder::{reorder, without_alpha};

static SOURCE: Source = cuda_source!("color_mix.cu");

/// Takes three channels, and perhaps alpha, to `target`. Alpha is kept if both sides have it.
pub(super) fn mix(chain: &mut Chain<'_>, matrix: &Matrix, target: PixelFormat) -> Result<()> {
    let sample = target.sample();
    if sample == SampleType::U8 {
        return push(chain, matrix, target);
    }
    // The other types have a row function for each shape, so alpha beside three results is left
    // to a stage of its own.
    if target.channels() >= 3 {
        reorder(chain, without_alpha(chain.format().color()))?;
    }
    let computed = if sample == SampleType::U16 { sample } else { sample.exact_float() };
    chain.convert(computed)?;
    push(chain, matrix, target.with_color(without_alpha(target.color())).with_sample(computed))?;
    chain.convert(sample)?;
    reorder(chain, target.color())
}

fn push(chain: &mut Chain<'_>, matrix: &Matrix, output: PixelFormat) -> Result<()> {
    let (input, luma_replaces_green) = (chain.format(), matrix.luma_replaces_green);
    let (weights, shifts) = match output.sample() {
        SampleType::F32 => {
            (Weights::F32(real_rows(matrix).map(|row| row.map(|it| it as f32))), [0; 3])
        }
        SampleType::F64 => (Weights::F64(real_rows(matrix)), [0; 3]),
        _ => {
            let rows: [_; 3] = from_fn(|row| fixed_row(matrix, row));
            (Weights::Fixed(rows.map(|row| row.0)), rows.map(|row| row.1))
        }
    };
    let reads_chroma = matrix.weights.iter().any(|row| row[1..] != [0.0; 2]);
    let stage = Mix { input, output, weights, shifts, reads_chroma, luma_replaces_green };
    chain.push(stage, output, &[])
}

/// For each result, three weights and then an offset.
type Rows<T> = [[T; 4]; 3];

fn real_rows(matrix: &Matrix) -> Rows<f64> {
    from_fn(|row| with_offset(matrix.weights[row], matrix.input_zero, matrix.output_zero[row]))
}

fn with_offset(weights: [f64; 3], input_zero: [f64; 3], output_zero: f64) -> [f64; 4] {
    let at_zero: f64 = weights.iter().zip(input_zero).map(|(weight, zero)| weight * zero).sum();
    [weights[0], weights[1], weights[2], output_zero - at_zero]
}

/// A row that rounds half up, and its fraction bits: fewer than asked for if a weight would not fit
/// 16 bits.
fn fixed_row(matrix: &Matrix, row: usize) -> ([i32; 4], u32) {
    let (weights, mut bits) = (matrix.weights[row], matrix.bits);
    while weights.iter().any(|weight| weight.abs() * f64::from(1 << bits) > f64::from(i16::MAX)) {
        bits -= 1;
    }
    let one = f64::from(1 << bits);
    let weights = weights.map(|weight| (weight * one).round());
    let row = with_offset(weights, matrix.input_zero, (matrix.output_zero[row] + 0.5) * one);
    (row.map(|number| number as i32), bits)
}

enum Weights {
    Fixed(Rows<i32>),
    F32(Rows<f32>),
    F64(Rows<f64>),
}

struct Mix {
    input: PixelFormat,
    output: PixelFormat,
    weights: Weights,
    shifts: [u32; 3],
    /// If not, a kernel does not even load the second and third channels.
    reads_chroma: bool,
    luma_replaces_green: bool,
}

impl Stage for Mix {
    fn cuda<'a>(&'a self, code: &mut Code<'a>) -> Result<()> {
        let columns = if self.reads_chroma { 3 } else { 1 };
        code.functor(&SOURCE, "ColorMix", &[columns, self.luma_replaces_green.into()]);
        match self.weights {
            Weights::Fixed(rows) => code.field(rows),
            Weights::F32(rows) => code.field(rows),
            Weights::F64(rows) => code.field(rows),
        }
        code.field(self.shifts);
        Ok(())
    }

    fn run_row(&self, input: &[u8], _: &[&[u8]], output: &mut [u8]) {
        match self.weights {
            Weights::Fixed(rows) => match (self.input.sample(), self.output.color()) {
                (SampleType::U8, Color::GrayAlpha) => {
                    gray_and_alpha(input, output, fixed_point::<u8>(rows, self.shifts))
                }
                (_, Color::GrayAlpha) => {
                    gray_and_alpha(input, output, fixed_point::<u16>(rows, self.shifts))
                }
                (SampleType::U8, _) => bytes::run(self, rows, input, output),
                _ => words::run(self, rows, input, output),
            },
            Weights::F32(rows) => self.run_floats(input, output, floating_point(rows)),
            Weights::F64(rows) => self.run_floats(input, output, floating_point(rows)),
        }
    }

    fn run_subsampled(&self, color: Color, planes: [&[u8]; 3], output: &mut [u8]) -> usize {
        match self.weights {
            Weights::Fixed(rows) => video::run(self, rows, color, planes, output),
            _ => 0,
        }
    }
}

impl Mix {
    /// `weigh` gives one result, by its number, of a pixel's three colours.
    fn run_floats<T: Pod>(&self, input: &[u8], output: &mut [u8], weigh: impl Weigh<T>) {
        let luma_replaces_green = self.luma_replaces_green;
        match (self.input.channels(), self.output.channels()) {
            (3, 1) => cpu::map(input, output, move |pixel| weigh(0, pixel)),
            (4, 1) => cpu::map(input, output, move |[a, b, c, _]: [T; 4]| weigh(0, [a, b, c])),
            (4, _) => gray_and_alpha(input, output, weigh),
            _ => cpu::map(
                input,
                output,
                #[inline(always)]
                move |[a, b, c]: [T; 3]| {
                    let first = weigh(0, [a, b, c]);
                    let pixel = [a, if luma_replaces_green { first } else { b }, c];
                    [first, weigh(1, pixel), weigh(2, pixel)]
                },
            ),
        }
    }
}

trait Weigh<T>: Fn(usize, [T; 3]) -> T {}
impl<T, F: Fn(usize, [T; 3]) -> T> Weigh<T> for F {}

/// Too rare to be compiled for each instruction set.
fn gray_and_alpha<T: Pod>(input: &[u8], output: &mut [u8], weigh: impl Weigh<T>) {
    let results = bytemuck::cast_slice_mut::<_, [T; 2]>(output).iter_mut();
    for (result, &[a, b, c, alpha]) in results.zip(bytemuck::cast_slice::<_, [T; 4]>(input)) {
        *result = [weigh(0, [a, b, c]), alpha];
    }
}

fn fixed_point<T: lumat_core::Sample + Into<i32> + TryFrom<i32>>(
    rows: Rows<i32>,
    shifts: [u32; 3],
) -> impl Weigh<T> {
    move |row: usize, pixel: [T; 3]| {
        let term = |channel: usize| rows[row][channel].wrapping_mul(pixel[channel].into());
        let sum = rows[row][3].wrapping_add(term(2)).wrapping_add(term(1)).wrapping_add(term(0));
        T::try_from((sum >> shifts[row]).clamp(0, T::TYPE.full_scale() as i32)).unwrap_or_default()
    }
}

/// Sums in the order of the kernel.
fn floating_point<T: Copy + Add<Output = T> + Mul<Output = T>>(rows: Rows<T>) -> impl Weigh<T> {
    #[inline(always)]
    move |row: usize, pixel: [T; 3]| {
        let [first, second, third, offset] = rows[row];
        offset + third * pixel[2] + second * pixel[1] + first * pixel[0]
    }
}
