//! A network on the CPU, in fp32. Each layer is shared out among the threads by rows.

mod product;
mod winograd;

use std::cell::RefCell;

use fearless_simd::f32x16;
use fearless_simd::prelude::*;
use lumat_core::cpu::{Scratch, for_each_part, for_each_strip_of};
use lumat_core::{
    Error, ErrorKind, ImageView, ImageViewMut, Result, Rows, Sample, SampleType, with_simd,
};

use self::product::{BATCH, Batch, Block, LANES, Lanes, blocks, multiply};
use self::winograd::Convolution;
use super::{Blend, Region};
use crate::model::{HALO, LEAK, Model};
use crate::picture::unit;

/// Regions start at even places, since a pixel's rounding depends on where in its 2x2 it lies.
pub(super) const GRAIN: usize = 2;
/// What each thread works in.
pub(super) const THREAD_BYTES: usize = winograd::SCRATCH_BYTES;

thread_local! {
    static SCRATCH: RefCell<Scratch> = RefCell::default();
}

pub(super) type Buffers = [Vec<Lanes>; 2];

/// They are not images, whose memory would be kept for reuse beyond the user's limit.
pub(super) fn buffers(bytes: [usize; 2]) -> Result<Buffers> {
    /// glibc would keep a smaller block for each thread that frees one. Unused pages cost nothing.
    const LEAST_RESERVED: usize = 33 << 20;
    let buffer = |bytes: usize| {
        let mut buffer = Vec::new();
        buffer.try_reserve_exact(bytes.max(LEAST_RESERVED) / size_of::<Lanes>()).map_err(|_| {
            Error::new(
                ErrorKind::OutOfMemory,
                format!("out of host memory: cannot allocate {bytes} bytes"),
            )
        })?;
        buffer.resize(bytes / size_of::<Lanes>(), Lanes([0.0; LANES]));
        Result::<_>::Ok(buffer)
    };
    Ok([buffer(bytes[0])?, buffer(bytes[1])?])
}

fn bias_lanes(bias: &[f32]) -> Vec<Lanes> {
    bias.as_chunks().0.iter().map(|&lanes| Lanes(lanes)).collect()
}

#[inline(always)]
fn leaky<S: Simd>(value: f32x16<S>) -> f32x16<S> {
    value.max(value * LEAK)
}

/// Calls `job` with the number and the memory of each of `count` parts of `buffer`.
fn for_each_row(
    buffer: &mut [Lanes],
    count: usize,
    length: usize,
    job: &(dyn Fn(usize, &mut Scratch, &mut [Lanes]) + Sync),
) {
    for_each_part(count, buffer.chunks_exact_mut(length), &|index, part| {
        SCRATCH.with_borrow_mut(|scratch| job(index, scratch, part));
    });
}

pub(super) struct Network {
    colors: usize,
    first: Vec<Block>,
    first_bias: Vec<Lanes>,
    middle: Vec<Convolution>,
    tail: Vec<Block>,
    /// The columns of the tail, in blocks.
    tail_panels: usize,
    last_bias: Vec<f32>,
    stride: usize,
    taps: usize,
    pixel_bytes: [usize; 2],
}

impl Network {
    pub(super) fn new(model: &Model) -> Self {
        Self {
            colors: model.colors(),
            first: blocks(&model.first().matrix()),
            first_bias: bias_lanes(&model.first().bias),
            middle: model.middle().iter().map(Convolution::new).collect(),
            tail: blocks(&model.tail()),
            tail_panels: model.tail_columns() / LANES,
            last_bias: model.last().bias.clone(),
            stride: model.stride(),
            taps: model.tail_taps(),
            pixel_bytes: super::pixel_bytes(model, SampleType::F32),
        }
    }

    pub(super) fn pixel_bytes(&self) -> [usize; 2] {
        self.pixel_bytes
    }

    pub(super) fn weight_bytes(&self) -> usize {
        let middle = self.middle.iter().map(|layer| layer.weights.len()).sum::<usize>();
        (self.first.len() + middle + self.tail.len()) * size_of::<Block>()
    }

    pub(super) fn run(
        &self,
        buffers: &mut Buffers,
        source: ImageView<'_>,
        region: Region,
        blend: Blend,
        target: ImageViewMut<'_>,
    ) -> Result<()> {
        let [mut input, mut output] = buffers.each_mut();
        let margin = 2 * HALO - 2;
        let (mut width, mut height) = (region.size.width + margin, region.size.height + margin);
        let levels = Levels {
            rows: source.byte_rows()?,
            sample: source.sample(),
            width: source.width(),
            region,
        };
        for_each_row(input, height, width * self.first_bias.len(), &|y, scratch, row| {
            let patch = [0, 1, 2].map(|dy| levels.row(y + dy, width + 2, self.colors));
            with_simd!(simd => self.first_row(simd, &patch, scratch, row));
        });
        for layer in &self.middle {
            let pitch = width * layer.depth;
            (width, height) = (width - 2, height - 2);
            for_each_row(
                output,
                height / 2,
                2 * width * layer.bias.len(),
                &|pair, scratch, rows| {
                    let from = &input[2 * pair * pitch..][..4 * pitch];
                    with_simd!(simd => layer.row_pair(simd, from, width, scratch, rows));
                },
            );
            (input, output) = (output, input);
        }
        let pitch = width * self.tail.len() / self.tail_panels;
        for_each_row(output, height, width * self.tail_panels, &|y, scratch, row| {
            let from = &input[y * pitch..][..pitch];
            with_simd!(simd => self.tail_row(simd, from, scratch, row));
        });
        self.last(bytemuck::cast_slice(output), width, region.skip, blend, target)
    }

    #[inline(always)]
    fn first_row<S: Simd>(
        &self,
        simd: S,
        patch: &[Vec<f32>; 3],
        scratch: &mut Scratch,
        row: &mut [Lanes],
    ) {
        let (panels, run) = (self.first_bias.len(), 3 * self.colors);
        let depth = self.first.len() / panels;
        let (sums, inputs) = scratch.values::<Batch>(1 + depth).split_at_mut(1);
        // The weights of the spare lanes are 0, but that would not undo a NaN left there.
        bytemuck::fill_zeroes(inputs);
        for (index, pixels) in row.chunks_mut(BATCH * panels).enumerate() {
            let count = pixels.len() / panels;
            for k in 0..3 * run {
                let levels = patch[k / run][index * BATCH * self.colors + k % run..].iter();
                for (pixel, &level) in inputs[k / LANES].iter_mut().zip(levels.step_by(self.colors))
                {
                    pixel.0[k % LANES] = level;
                }
            }
            for (panel, weights) in self.first.chunks_exact(depth).enumerate() {
                multiply(simd, inputs, weights, count, &mut sums[0]);
                let bias = self.first_bias[panel].load(simd);
                for (pixel, sum) in pixels.chunks_exact_mut(panels).zip(&sums[0]) {
                    pixel[panel].store(leaky(sum.load(simd) + bias));
                }
            }
        }
    }

    #[inline(always)]
    fn tail_row<S: Simd>(
        &self,
        simd: S,
        input: &[Lanes],
        scratch: &mut Scratch,
        row: &mut [Lanes],
    ) {
        let (panels, depth) = (self.tail_panels, self.tail.len() / self.tail_panels);
        let (sums, inputs) = scratch.values::<Batch>(1 + depth).split_at_mut(1);
        for (from, pixels) in input.chunks(BATCH * depth).zip(row.chunks_mut(BATCH * panels)) {
            for (index, pixel) in from.chunks_exact(depth).enumerate() {
                inputs.iter_mut().zip(pixel).for_each(|(batch, &lanes)| batch[index] = lanes);
            }
            for (panel, weights) in self.tail.chunks_exact(depth).enumerate() {
                multiply(simd, inputs, weights, from.len() / depth, &mut sums[0]);
                pixels
                    .chunks_exact_mut(panels)
                    .zip(&sums[0])
                    .for_each(|(pixel, &sum)| pixel[panel] = sum);
            }
        }
    }

    /// Adds up each pixel's products, as `conv_last.cu` explains.
    fn last(
        &self,
        products: &[f32],
        width: usize,
        [skip_x, skip_y]: [usize; 2],
        blend: Blend,
        target: ImageViewMut<'_>,
    ) -> Result<()> {
        let Self { colors, stride, taps, .. } = *self;
        let (columns, cell) = (self.tail_panels * LANES, stride * stride * colors);
        let offsets: Vec<_> = (0..taps * taps)
            .map(|tap| (tap / taps * width + tap % taps) * columns + tap * cell)
            .collect();
        let sums = |y: usize, length: usize| {
            let y = y + skip_y + stride - 1;
            (skip_x + stride - 1..).take(length / colors).flat_map(move |x| {
                let place = (y / stride * width + x / stride) * columns;
                let first = place + (y % stride * stride + x % stride) * colors;
                (0..colors).map(move |color| (first + color, color))
            })
        };
        let sum = |(first, color): (usize, usize)| {
            offsets.iter().fold(self.last_bias[color], |sum, offset| sum + products[first + offset])
        };
        let (is_float, cost) = (target.sample() == SampleType::F32, 4 * width * columns);
        for_each_strip_of(target.byte_rows_mut()?, cost, &|first, rows| {
            for (row, y) in rows.zip(first..) {
                if is_float {
                    let row: &mut [f32] = bytemuck::cast_slice_mut(row);
                    for (place, sample) in sums(y, row.len()).zip(row) {
                        *sample = if blend.adds { *sample } else { 0.0 } + blend.share * sum(place);
                    }
                } else {
                    sums(y, row.len())
                        .zip(row)
                        .for_each(|(place, sample)| *sample = u8::from_f32(255.0 * sum(place)));
                }
            }
        });
        Ok(())
    }
}

/// The source as the first layer sees it: enlarged, padded, and from 0 to 1.
struct Levels<'a> {
    rows: Rows<'a, u8>,
    sample: SampleType,
    width: usize,
    region: Region,
}

impl Levels<'_> {
    fn row(&self, y: usize, length: usize, colors: usize) -> Vec<f32> {
        let Region { corner, zoom, .. } = self.region;
        let place = |axis: usize, offset: usize, length: usize| {
            (offset.saturating_add_signed(corner[axis]) / zoom).min(length - 1)
        };
        let row = &self.rows[place(1, y, self.rows.len())];
        let samples = (0..length)
            .map(|x| place(0, x, self.width) * colors)
            .flat_map(|first| first..first + colors);
        if self.sample == SampleType::F32 {
            let row: &[f32] = bytemuck::cast_slice(row);
            samples.map(|index| unit(row[index])).collect()
        } else {
            samples.map(|index| f32::from(row[index]) / 255.0).collect()
        }
    }
}
