//! Mean shift filtering.

mod cpu;
#[cfg(test)]
mod tests;

use std::ops::Range;

use lumat_core::engine::{Bordered, Chain, Code, Margins, RowSink, RowSource, Sampler};
use lumat_core::gpu::Source;
use lumat_core::operation::{ChainOperation, Declaration};
use lumat_core::{
    Border, Operand, PixelFormat, Result, SampleType, Size, chain_operation, choices, cuda_source,
    ensure,
};

use crate::denoising::{self, pad, widen};

pub(crate) const DECLARATIONS: &[Declaration] = &[MeanShift::DECLARATION];
static SOURCE: Source = cuda_source!("mean_shift.cu", includes: [denoising::SOURCE]);

/// A byte counts the pixels of a window's side.
const MAX_RADIUS: u32 = 127;
const MAX_ITERATIONS: u32 = 100;
const TILE: Size = Size::new(32, 1);

choices! {
    /// What [`mean_shift()`] tells of the point where each pixel settles.
    pub enum MeanShiftOutput {
        /// Its colour, in the input's format.
        Color = "color",
        /// Its x and y, as two channels of i32.
        Position = "position",
    }
}

chain_operation! {
    /// Flattens texture into regions of one colour, by mean shift.
    ///
    /// Each pixel moves to the mean place and colour of those in a square around it whose colour is
    /// near its own, again and again. It stops when its place stays, or when its step in x and y plus
    /// its squared step in colour is at most `epsilon`. Places, and the colours of integers, are
    /// rounded at each step. Windows end at the image's edges. Alpha is left as it is. A pixel with a
    /// NaN or an infinity does not move, and no other pixel sees it.
    ///
    /// Takes any type but i32 and f64. The time grows with the square of `spatial_radius`. For RGB u8
    /// the result equals OpenCV's `pyrMeanShiftFiltering` with `maxLevel=0`; its CUDA version
    /// truncates where this rounds. All devices give the same result.
    pub fn mean_shift(image), mean_shift_into;
    samples [
        "rgb u8: spatial_radius=4 color_radius=120", "gray_alpha u8: spatial_radius=2 output=position",
        "rgba f32: spatial_radius=2 color_radius=0.5 epsilon=0",
        "gray i16: spatial_radius=3 color_radius=9000 iterations=2",
    ];
    pub struct MeanShift {
        /// How far the window reaches each way, from 1 to 127 pixels.
        spatial_radius: u32 = 10,
        /// The largest Euclidean distance of a near colour, in the image's own units.
        color_radius: f64 = 20.0,
        /// The most steps that a pixel takes, from 1 to 100.
        iterations: u32 = 5,
        /// The step that is small enough to be the last.
        epsilon: f64 = 1.0,
        /// Whether to give the colour or the position where each pixel settles.
        output: MeanShiftOutput = MeanShiftOutput::Color,
    }
}

impl ChainOperation for MeanShift {
    fn extend<'a>(&self, chain: &mut Chain<'a>, _: &[Operand<'a>]) -> Result<()> {
        let Self { spatial_radius: radius, color_radius, iterations, epsilon, output } = *self;
        ensure!(
            (1..=MAX_RADIUS).contains(&radius),
            "spatial_radius is {radius}; give 1 to {MAX_RADIUS}"
        );
        ensure!(color_radius >= 0.0, "color_radius is {color_radius}; give 0 or more");
        ensure!(
            (1..=MAX_ITERATIONS).contains(&iterations),
            "iterations is {iterations}; give 1 to {MAX_ITERATIONS}"
        );
        ensure!(epsilon >= 0.0, "epsilon is {epsilon}; give 0 or more");

        let stored = widen(chain)?;
        let (size, format, rounds_colors) = (chain.size(), chain.format(), !stored.is_float());
        let square = color_radius * color_radius;
        let limit =
            (if rounds_colors { square.round_ties_even() } else { square } as f32).min(f32::MAX);
        let input = Bordered::new(chain, Border::Constant, 0.into())?;
        pad(chain, input, Margins { right: cpu::LANES - 1, ..Margins::default() })?;
        let radius = radius as usize;
        let shift = Box::new(Shift {
            size,
            format,
            radius,
            iterations,
            epsilon,
            limit,
            rounds_colors,
            output,
        });
        if output == MeanShiftOutput::Position {
            return chain.sample(shift, size, PixelFormat::pairs(SampleType::I32));
        }
        chain.sample(shift, size, format)?;
        chain.convert(stored)
    }
}

/// The filter, on the padded copy of an image of `format`, which has u8 or f32.
struct Shift {
    size: Size,
    format: PixelFormat,
    radius: usize,
    iterations: u32,
    epsilon: f64,
    /// The largest squared distance of a near colour.
    limit: f32,
    rounds_colors: bool,
    output: MeanShiftOutput,
}

impl Shift {
    fn colors(&self) -> usize {
        self.format.color_channels()
    }
}

impl Sampler for Shift {
    fn cuda<'a>(&'a self, code: &mut Code<'a>) -> Result<Size> {
        code.functor(&SOURCE, "MeanShift", &[self.format.channels() as i32, self.colors() as i32]);
        code.field(self.epsilon);
        code.field(self.limit);
        code.field([self.radius as u32, self.iterations, self.rounds_colors.into()]);
        Ok(TILE)
    }

    fn row_cost(&self) -> usize {
        self.size.width * 8 * (2 * self.radius + 1).pow(2)
    }

    fn reads_anywhere(&self) -> bool {
        true
    }

    fn run_strip(&self, _: usize, rows: Range<usize>, source: &mut RowSource, sink: &mut RowSink) {
        cpu::run_strip(self, rows, source, sink);
    }
}
