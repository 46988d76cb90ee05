//! The steps between the levels of a Gaussian pyramid.

use std::ops::{Add, Mul, Range};

use bytemuck::{Pod, cast_slice, cast_slice_mut};
use lumat_core::SampleType::{F32, U8};
use lumat_core::cpu::{self, RowRing, Scratch};
use lumat_core::engine::{Bordered, Chain, Code, Margins, RowSink, RowSource, Sampler};
use lumat_core::gpu::Source;
use lumat_core::operation::ChainOperation;
use lumat_core::{
    Border, Operand, PerChannel, Result, SampleType, Size, chain_operation, cuda_source, with_simd,
};

use super::engine::{Correlation, Outside, Weights, filterable};
use super::gaussian::bell;

static SOURCE: Source = cuda_source!("pyr_up.cu");

chain_operation! {
    /// Blurs an image with a 5x5 Gaussian and keeps every other row and column, from the first.
    /// The format stays, and odd sides are halved upwards.
    ///
    /// Equal to OpenCV's `pyrDown` for u8 and i16; u16 is within 1 level, and f32 within 1e-6 of
    /// the largest sample. Both devices give the same bits.
    pub fn pyr_down(image), pyr_down_into;
    samples ["gray u8", "rgb u8: border=replicate", "gray i16"];
    pub struct PyrDown {
        /// What lies beyond the edges.
        border: Border = Border::Reflect101,
        /// The value of a `constant` border.
        border_value: PerChannel = 0.into(),
    }
}

impl ChainOperation for PyrDown {
    fn extend<'a>(&self, chain: &mut Chain<'a>, _: &[Operand<'a>]) -> Result<()> {
        let weights = Weights::Separable { row: bell(5, 0.0), column: bell(5, 0.0) };
        let filter = Correlation::new(weights, Outside(self.border, self.border_value));
        let offset = tie_breaker(chain.format().sample(), 256.0);
        Correlation { offset, rounds_up: true, halves: true, ..filter }.extend(chain)
    }
}

/// What makes halves round up, where integers are summed in f32 with weights of so many `parts`.
fn tie_breaker(sample: SampleType, parts: f64) -> f64 {
    if sample == U8 || sample.is_float() { 0.0 } else { 0.5 / parts }
}

chain_operation! {
    /// Doubles both sides of an image, filling in with the Gaussian of [`pyr_down()`]. The format
    /// stays.
    ///
    /// Equal to OpenCV's `pyrUp` for integers; f32 is within 1e-6 of the largest sample. Both
    /// devices give the same bits.
    pub fn pyr_up(image), pyr_up_into;
    samples ["rgb u8", "gray u16"];
    pub struct PyrUp {}
}

impl ChainOperation for PyrUp {
    fn extend<'a>(&self, chain: &mut Chain<'a>, _: &[Operand<'a>]) -> Result<()> {
        let (sample, Size { width, height }) = (filterable(chain)?, chain.size());
        chain.convert(if sample == U8 { U8 } else { F32 })?;
        let input = Bordered::new(chain, Border::Reflect101, 0.into())?;
        let sampler = PyramidUp { input, offset: tie_breaker(sample, 64.0) as f32 };
        chain.sample(Box::new(sampler), Size::new(2 * width, 2 * height), chain.format())?;
        chain.convert(sample)
    }
}

/// Doubles u8 or f32.
struct PyramidUp {
    input: Bordered,
    offset: f32,
}

impl Sampler for PyramidUp {
    fn cuda<'a>(&'a self, code: &mut Code<'a>) -> Result<Size> {
        const READ: Size = Size::new(64, 8);
        code.functor(&SOURCE, "PyramidUp", &[READ.height as i32]);
        code.shared_bytes(Margins::of(Size::new(3, 3)).patch_bytes(READ, self.input.format()))?;
        self.input.field(code);
        code.field(self.offset);
        Ok(Size::new(2 * READ.width, 2 * READ.height))
    }

    fn row_cost(&self) -> usize {
        self.input.size().width * self.input.format().pixel_bytes()
    }

    fn run_strip(&self, _: usize, strip: Range<usize>, source: &mut RowSource, sink: &mut RowSink) {
        let offset = self.offset;
        match self.input.format().sample() {
            U8 => self.strip::<u8, u16>(strip, source, sink, |sum| ((sum + 32) >> 6) as u8),
            _ => {
                self.strip::<f32, f32>(strip, source, sink, move |sum| sum * (1.0 / 64.0) + offset)
            }
        }
    }
}

trait Sum: Pod + From<u8> + Add<Output = Self> + Mul<Output = Self> {}
impl Sum for u16 {}
impl Sum for f32 {}

impl PyramidUp {
    fn strip<T: Pod, S: Sum + From<T>>(
        &self,
        strip: Range<usize>,
        source: &mut RowSource,
        sink: &mut RowSink,
        round: impl Fn(S) -> T + Copy,
    ) {
        let (Size { width, height }, channels) =
            (self.input.size(), self.input.format().channels());
        let samples = width * channels;
        let mut ring = RowRing::new(3, 2 * samples * size_of::<S>());
        let [mut line, mut own, mut between] = <[Scratch; 3]>::default();
        let line = line.values::<T>(samples + 2 * channels);
        let (own, between) = (own.values::<S>(samples), between.values::<S>(samples));
        let mut next = (strip.start / 2) as isize - 1;
        for y in strip {
            let middle = (y / 2) as isize;
            for row in next..middle + 2 {
                self.input.read_row(source, row.min(height as isize - 1), 1, cast_slice_mut(line));
                line.copy_within(samples..samples + channels, samples + channels);
                let taps = [0, 1, 2].map(|tap| &line[tap * channels..]);
                spread(taps, false, own, |sum| sum);
                spread(taps, true, between, |sum| sum);
                interleave(own, between, ring.row_mut(row), channels);
            }
            next = middle + 2;
            let taps = [-1, 0, 1].map(|tap| ring.row::<S>(middle + tap));
            sink.row(y, |output| {
                spread::<S, S, T>(taps, y % 2 == 1, cast_slice_mut(output), round)
            });
        }
    }
}

/// Finishes eight times the new samples at the middle taps, or those after them.
fn spread<T: Copy, S: Sum + From<T>, R>(
    taps: [&[T]; 3],
    is_between: bool,
    output: &mut [R],
    finish: impl Fn(S) -> R,
) {
    let [before, own, after] = taps.map(|row| &row[..output.len()]);
    let [four, six] = [4, 6].map(<S as From<u8>>::from);
    let widen = <S as From<T>>::from;
    cpu::vectorized(
        #[inline(always)]
        move || {
            for (((result, &before), &own), &after) in
                output.iter_mut().zip(before).zip(own).zip(after)
            {
                let [before, own, after] = [widen(before), widen(own), widen(after)];
                *result = finish(if is_between {
                    (own + after) * four
                } else {
                    before + after + own * six
                });
            }
        },
    );
}

/// Takes pixels from two rows in turn.
fn interleave<S: Pod>(first: &[S], second: &[S], output: &mut [S], channels: usize) {
    #[inline(always)]
    fn pixels<P: Pod, S: Pod>(first: &[S], second: &[S], output: &mut [S]) {
        let pairs = cast_slice_mut::<S, [P; 2]>(&mut output[..2 * first.len()]);
        for ((pair, &first), &second) in
            pairs.iter_mut().zip(cast_slice(first)).zip(cast_slice(second))
        {
            *pair = [first, second];
        }
    }
    match channels {
        1 => with_simd!(_ => pixels::<S, S>(first, second, output)),
        2 => pixels::<[S; 2], S>(first, second, output),
        3 => pixels::<[S; 3], S>(first, second, output),
        _ => pixels::<[S; 4], S>(first, second, output),
    }
}
