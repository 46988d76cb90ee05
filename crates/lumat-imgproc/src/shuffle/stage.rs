//! The stage that picks channels from up to four images.

use std::sync::OnceLock;

use bytemuck::{cast_slice, cast_slice_mut};
use lumat_core::cpu::fearless_simd::prelude::*;
use lumat_core::cpu::fearless_simd::u8x32;
use lumat_core::cpu::{self, BLOCK};
use lumat_core::engine::{Code, Stage};
use lumat_core::gpu::Source;
use lumat_core::{Result, cuda_source, with_simd};

static SOURCE: Source = cuda_source!("shuffle.cu");

/// The bytes of the widest vector.
const WIDEST: usize = 64;
/// An index for which a shuffle gives 0.
const NOTHING: u8 = 0xff;

pub(super) struct PickChannels {
    sample_bytes: usize,
    /// The bytes of a pixel of each input.
    input_bytes: [usize; 4],
    /// For each channel of the result, its number among the channels of all inputs.
    order: [i32; 4],
    channels: usize,
    /// Made on first use, which a GPU never comes to.
    patterns: OnceLock<Patterns>,
}

/// How the pixels that fit in a vector are shuffled.
struct Patterns {
    pixels: usize,
    /// For each input, where in it each byte of the result lies.
    indices: [[u8; WIDEST]; 4],
}

impl PickChannels {
    /// Takes the channel count of each input, and the channels to pick.
    pub(super) fn new(sample_bytes: usize, inputs: &[usize], order: &[i32]) -> Self {
        Self {
            sample_bytes,
            input_bytes: std::array::from_fn(|it| inputs.get(it).unwrap_or(&0) * sample_bytes),
            order: std::array::from_fn(|it| order.get(it).copied().unwrap_or_default()),
            channels: order.len(),
            patterns: Default::default(),
        }
    }

    fn output_bytes(&self) -> usize {
        self.channels * self.sample_bytes
    }

    /// The input that a channel of the result comes from, and the byte of a pixel where it starts.
    fn origin(&self, channel: usize) -> (usize, usize) {
        let (mut input, mut byte) = (0, self.order[channel] as usize * self.sample_bytes);
        while byte >= self.input_bytes[input] {
            byte -= self.input_bytes[input];
            input += 1;
        }
        (input, byte)
    }

    fn patterns(&self, vector_bytes: usize) -> &Patterns {
        self.patterns.get_or_init(|| {
            let size = self.output_bytes();
            let pixels = vector_bytes / self.input_bytes.into_iter().fold(size, usize::max);
            let mut indices = [[NOTHING; WIDEST]; 4];
            for (place, byte) in (0..size).cycle().take(pixels * size).enumerate() {
                let (input, start) = self.origin(byte / self.sample_bytes);
                let pixel_start = place / size * self.input_bytes[input];
                indices[input][place] = (pixel_start + start + byte % self.sample_bytes) as u8;
            }
            Patterns { pixels, indices }
        })
    }

    /// Shuffles whole vectors, whose stores overlap, while they lie within every row. Gives the
    /// number of pixels done.
    #[inline(always)]
    fn vectors<S: Simd, const INPUTS: usize>(
        &self,
        simd: S,
        rows: &[&[u8]],
        output: &mut [u8],
    ) -> usize {
        let (width, size) = (size_of::<S::u8s>(), self.output_bytes());
        let Patterns { pixels: step, indices } = self.patterns(width);
        let narrowest = self.input_bytes[..INPUTS].iter().copied().fold(size, usize::min);
        let (count, reach) = (output.len() / size, width.div_ceil(narrowest));
        let (rows, sizes, step) = (&rows[..INPUTS], self.input_bytes, *step);
        let mut patterns = [S::u8s::splat(simd, 0); INPUTS];
        for (pattern, indices) in patterns.iter_mut().zip(indices) {
            *pattern = S::u8s::from_slice(simd, &indices[..width]);
        }
        let mut x = 0;
        while step > 0 && x + reach <= count {
            let mut picked = S::u8s::splat(simd, 0);
            for input in 0..INPUTS {
                let bytes = S::u8s::from_slice(simd, &rows[input][x * sizes[input]..][..width]);
                picked |= bytes.swizzle_dyn_precise(patterns[input]);
            }
            picked.store_slice(&mut output[x * size..][..width]);
            x += step;
        }
        x
    }

    /// Copies the samples, of `N` bytes, of the pixels from `start` on.
    fn samples<const N: usize>(&self, start: usize, rows: &[&[u8]], output: &mut [u8]) {
        let size = self.output_bytes();
        for channel in 0..self.channels {
            let (input, byte) = self.origin(channel);
            let sources = rows[input].chunks_exact(self.input_bytes[input]).skip(start);
            for (pixel, source) in output[start * size..].chunks_exact_mut(size).zip(sources) {
                pixel[channel * N..][..N].copy_from_slice(&source[byte..][..N]);
            }
        }
    }
}

/// Joins three or four rows of single bytes, in whole blocks. Gives the number of pixels done.
#[inline(always)]
fn interleave_bytes<S: Simd>(simd: S, planes: &[&[u8]], output: &mut [u8]) -> usize {
    let done = planes[0].len() / BLOCK * BLOCK;
    macro_rules! blocks {
        ($store:path, $($plane:literal),+) => {
            for (index, pixels) in output.as_chunks_mut().0.iter_mut().enumerate() {
                let x = index * BLOCK;
                $store(simd, [$(u8x32::from_slice(simd, &planes[$plane][x..][..BLOCK])),+], pixels);
            }
        };
    }
    match planes.len() {
        3 => blocks!(cpu::store3, 0, 1, 2),
        _ => blocks!(cpu::store4, 0, 1, 2, 3),
    }
    done
}

/// Joins three rows of single 32-bit samples.
#[inline(always)]
fn interleave_words(first: &[u32], second: &[u32], third: &[u32], pixels: &mut [[u32; 3]]) {
    for (((pixel, &a), &b), &c) in pixels.iter_mut().zip(first).zip(second).zip(third) {
        *pixel = [a, b, c];
    }
}

impl Stage for PickChannels {
    fn cuda<'a>(&'a self, code: &mut Code<'a>) -> Result<()> {
        code.functor(&SOURCE, "PickChannels", &self.order[..self.channels]);
        Ok(())
    }

    fn run_row(&self, input: &[u8], operands: &[&[u8]], output: &mut [u8]) {
        let mut rows = [input; 4];
        rows[1..][..operands.len()].copy_from_slice(operands);
        let is_planar = self.input_bytes.iter().all(|&bytes| bytes <= self.sample_bytes);
        let done = match (self.sample_bytes, 1 + operands.len()) {
            (1, count @ 3..) if is_planar => {
                with_simd!(simd => interleave_bytes(simd, &rows[..count], output))
            }
            (4, 2) if is_planar => {
                return cpu::zip(input, rows[1], output, |a: u32, b: u32| [a, b]);
            }
            (4, 3) if is_planar => {
                let ([a, b, c, _], pixels) = (rows.map(cast_slice), cast_slice_mut(output));
                return with_simd!(_ => interleave_words(a, b, c, pixels));
            }
            // A shuffle would yield too few samples to pay.
            (4.., _) if self.channels == 1 => 0,
            (_, 1) => with_simd!(simd => self.vectors::<_, 1>(simd, &rows, output)),
            (_, 2) => with_simd!(simd => self.vectors::<_, 2>(simd, &rows, output)),
            (_, 3) => with_simd!(simd => self.vectors::<_, 3>(simd, &rows, output)),
            _ => with_simd!(simd => self.vectors::<_, 4>(simd, &rows, output)),
        };
        match self.sample_bytes {
            1 => self.samples::<1>(done, &rows, output),
            2 => self.samples::<2>(done, &rows, output),
            4 => self.samples::<4>(done, &rows, output),
            _ => self.samples::<8>(done, &rows, output),
        }
    }
}
