//! Linear filters in f32. Both devices add the taps in one order: across and then down, or row
//! after row where the weights are not separable.

use std::ops::Range;

use bytemuck::{cast_slice, cast_slice_mut};
use lumat_core::SampleType::F32;
use lumat_core::cpu::{self, Scratch};
use lumat_core::engine::{Chain, Code, Margins, RowSink, RowSource, Sampler};
use lumat_core::gpu::Source;
use lumat_core::{Result, Size, cuda_source, with_simd};

use super::marching::{self, Marching};
use super::rows::{self, BLOCK, entering};
use super::{Correlation, Outside, Weights, by_axis, plans_for_gpu, window_of};

static LONG: Source = cuda_source!("linear_long.cu");

/// The most weights that a kernel unrolls, unless they are separable.
const MAX_UNROLLED: usize = 81;

/// Adds the filter to the chain, with a result of f32.
pub(super) fn extend(chain: &mut Chain<'_>, filter: &Correlation, margins: Margins) -> Result<()> {
    let (outside, size) = (filter.outside.stored(chain)?, filter.output_size(chain.size()));
    chain.convert(F32)?;
    let weights: Vec<_> = filter.weights.all().map(|weight| weight as f32).collect();
    let is_separable = matches!(filter.weights, Weights::Separable { .. });
    let last = [filter.scale as f32, filter.offset as f32];
    let in_two_passes = is_separable && !fits_registers(margins, true) && plans_for_gpu(chain);
    let mut push =
        |outside: Outside, margins, weights: &[f32], is_separable, [scale, offset]: [f32; 2]| {
            let shape = Marching { input: outside.of(chain)?, margins, step: filter.step() };
            let sampler =
                LinearFloats { shape, weights: weights.into(), is_separable, scale, offset };
            chain.sample(Box::new(sampler), size, chain.format())
        };
    if !in_two_passes {
        return push(outside, margins, &weights, is_separable, last);
    }
    let ([across, down], (row, column)) =
        (by_axis(margins), weights.split_at(window_of(margins).width));
    push(outside, across, row, false, [1.0, 0.0])?;
    let filtered =
        |value: f64| row.iter().fold(0.0, |sum, weight| sum + value as f32 * weight).into();
    push(outside.map(filtered)?, down, column, false, last)
}

fn fits_registers(margins: Margins, is_separable: bool) -> bool {
    let window = window_of(margins);
    window.width.max(window.height) <= marching::MAX_SIDE
        && (is_separable || window.area() <= MAX_UNROLLED)
}

struct LinearFloats {
    shape: Marching,
    /// Those across and then those down, or all, row after row.
    weights: Vec<f32>,
    is_separable: bool,
    scale: f32,
    offset: f32,
}

impl LinearFloats {
    fn unrolled(&self, code: &mut Code<'_>, channels: usize, tall: usize) -> Result<Size> {
        const MAX_SUMS: usize = 128;
        let longest = if channels == 1 { 4 } else { 2 };
        let run = if longest * channels * tall <= MAX_SUMS { longest } else { longest / 2 };
        let tile = self.shape.cuda(code, "LinearFloats", run, &[self.is_separable])?;
        self.weights.iter().for_each(|&weight| code.field(weight));
        Ok(tile)
    }

    fn by_rows(&self, code: &mut Code<'_>, channels: usize, window: Size) -> Result<Size> {
        const LONGEST: usize = 256;
        let Marching { input, margins, .. } = self.shape;
        let tile = Size::new(128, (4 / channels).max(1));
        let skipped = margins.left.next_multiple_of(16) - margins.left;
        let pitch = (skipped + window.width).next_multiple_of(8);
        let mut padded = vec![0.0; pitch * window.height];
        for (padded, row) in padded.chunks_mut(pitch).zip(self.weights.chunks(window.width)) {
            padded[skipped..][..row.len()].copy_from_slice(row);
        }
        code.functor(&LONG, "LinearRows", &[tile.height as i32, LONGEST as i32]);
        let stretch = Margins { right: pitch.min(LONGEST), ..Margins::default() };
        code.shared_bytes(stretch.patch_bytes(tile, input.format()))?;
        input.field(code);
        code.upload(&padded)?;
        code.field(
            [pitch, skipped, window.width, window.height, margins.left, margins.top]
                .map(|it| it as i32),
        );
        Ok(tile)
    }

    fn by_column(&self, code: &mut Code<'_>, channels: usize) -> Result<Size> {
        const ROWS: usize = 16;
        let run = (4 / channels).max(1);
        code.functor(&LONG, "LinearColumn", &[run as i32, ROWS as i32]);
        self.shape.input.field(code);
        code.upload(&[&[0.0; ROWS], &self.weights[..], &[0.0; ROWS + 4]].concat())?;
        code.field([self.weights.len() as i32, self.shape.margins.top as i32]);
        Ok(Size::new(32 * run, ROWS))
    }
}

impl Sampler for LinearFloats {
    fn cuda<'a>(&'a self, code: &mut Code<'a>) -> Result<Size> {
        let (window, channels) =
            (window_of(self.shape.margins), self.shape.input.format().channels());
        let tile = if fits_registers(self.shape.margins, self.is_separable) {
            self.unrolled(code, channels, window.height)
        } else if window.width == 1 {
            self.by_column(code, channels)
        } else {
            self.by_rows(code, channels, window)
        }?;
        code.field([self.scale, self.offset]);
        Ok(tile)
    }

    fn row_cost(&self) -> usize {
        let samples = self.shape.input.size().width * self.shape.input.format().channels();
        samples * (4 + self.weights.len())
    }

    fn run_strip(&self, _: usize, strip: Range<usize>, source: &mut RowSource, sink: &mut RowSink) {
        let Marching { input, margins, step } = self.shape;
        let (Size { width: wide, height: tall }, channels) =
            (window_of(margins), input.format().channels());
        let padded = (margins.left + input.size().width + margins.right) * channels;
        let samples = input.size().width.next_multiple_of(step) * channels;
        let blocks = samples.next_multiple_of(BLOCK);
        // A window that is taller than the image repeats its rows. Each is then kept once, and a
        // constant border's after them.
        let height = input.size().height;
        let repeats = tall > height;
        let place = |row: isize| match repeats {
            true => input.border().fold(row, height).unwrap_or(height) as isize,
            false => row,
        };
        // The ring holds rows that are filtered across already, where that can be done.
        let length = if self.is_separable { samples } else { padded + channels };
        let mut ring = rows::ring::<f32>(tall.min(height + 1), length);
        let [mut line, mut sums, mut full] = <[Scratch; 3]>::default();
        let (line, sums) =
            (line.values::<f32>(padded + channels + BLOCK), sums.values::<f32>(blocks));
        let (across, down) = self.weights.split_at(if self.is_separable { wide } else { 0 });
        let (scale, offset) = (self.scale, self.offset);
        let finish = |sums: &[f32], output: &mut [u8]| {
            cpu::map(cast_slice(sums), output, move |sum: f32| sum * scale + offset);
        };

        for y in strip.clone() {
            let entering = entering(&strip, y, step, margins.top, tall);
            let missing = match repeats {
                true if y == strip.start => 0..height as isize + 1,
                true => 0..0,
                false => entering.clone(),
            };
            for row in missing {
                let target = if self.is_separable { &mut *line } else { ring.row_mut(row) };
                input.read_row(source, row, margins.left, cast_slice_mut(&mut target[..padded]));
                if self.is_separable {
                    let taps = (0..).map(|tap| &line[tap * channels..]);
                    weigh(across, taps, &mut ring.row_mut(row)[..blocks]);
                }
            }
            let window = (entering.end - tall as isize..).map(|row| ring.row::<f32>(place(row)));
            let taps_in_row = down.len() / tall;
            let taps =
                window.flat_map(|row| (0..taps_in_row).map(move |tap| &row[tap * channels..]));
            weigh(down, taps, sums);
            if step == 1 {
                sink.row(y, |output| finish(sums, output));
            } else {
                let half = full.values::<f32>(samples / 2);
                rows::halve(cast_slice(&sums[..samples]), cast_slice_mut(half), 4 * channels);
                sink.row(y, |output| finish(half, output));
            }
        }
    }
}

fn weigh<'a>(weights: &[f32], rows: impl Iterator<Item = &'a [f32]>, sums: &mut [f32]) {
    fn taps(taps: &[(&[f32], f32)], sums: &mut [f32]) {
        with_simd!(_ => rows::weigh(taps, 0.0, sums, |sum, tap, weight| sum + tap * weight));
    }
    taps(&weights.iter().zip(rows).map(|(&weight, row)| (row, weight)).collect::<Vec<_>>(), sums);
}
