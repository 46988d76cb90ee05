//! The standard deviation in a window around each pixel.

mod cpu;
#[cfg(test)]
mod tests;

use std::ops::Range;

use lumat_core::SampleType::{F16, F32, I8, I16, I32, U8};
use lumat_core::engine::{Border, Bordered, Chain, Code, RowSink, RowSource, Sampler};
use lumat_core::gpu::Source;
use lumat_core::operation::{ChainOperation, Declaration};
use lumat_core::{
    Operand, PerChannel, Result, Size, WindowSize, chain_operation, cuda_source, ensure,
};

use crate::elementwise::stored_pixel;

pub(crate) const DECLARATIONS: &[Declaration] = &[RectStddev::DECLARATION];
static SOURCE: Source = cuda_source!("rect_stddev.cu");

/// Up to this, a window's squares of u8 fit 32 bits, and a tile's columns a warp's shared memory.
const MAX_SIDE: usize = 255;
/// The pixels of a row that each lane of a warp computes.
const RUN: usize = 4;

chain_operation! {
    /// Gives the standard deviation of each channel in a window around each pixel, as f32.
    ///
    /// It does the job of OpenCV's `cuda::rectStdDev` straight from the image, with no integrals.
    /// The variance divides by the window's area. Integers of up to 16 bits are summed exactly, so
    /// devices are equal and a flat area gives 0. Other types are summed in f64, at a cost that
    /// grows with the window's sides; a NaN, an infinity or an f64 whose square overflows makes NaN
    /// of its own windows alone. Results are within 10⁻⁶ of the window's largest sample.
    pub fn rect_stddev(image), rect_stddev_into;
    samples [
        "gray u8",
        "rgb u8: size=2x7 border=constant border_value=9",
        "2 u16: size=141x4 border=wrap",
        "gray f32 ~1e-6: size=5 border=replicate",
    ];
    pub struct RectStddev {
        /// The window, with sides from 1 to 255. An even side has its pixel just past the middle.
        size: WindowSize = 3.into(),
        /// What lies beyond the edges.
        border: Border = Border::Reflect101,
        /// The pixel of a constant border.
        border_value: PerChannel = 0.0.into(),
    }
}

impl ChainOperation for RectStddev {
    fn extend<'a>(&self, chain: &mut Chain<'a>, _: &[Operand<'a>]) -> Result<()> {
        let window = self.size.0;
        ensure!(
            [window.width, window.height].iter().all(|side| (1..=MAX_SIDE).contains(side)),
            "size={window} must have sides from 1 to {MAX_SIDE}; for larger windows use `integral`"
        );
        let sample = chain.format().sample();
        match sample {
            I8 => chain.convert(I16)?,
            I32 | F16 => chain.convert(sample.exact_float())?,
            _ => {}
        }
        let input = Bordered::new(chain, self.border, stored_pixel(self.border_value, sample)?)?;
        let output = chain.format().with_sample(F32);
        chain.sample(Box::new(Deviation { input, window }), chain.size(), output)
    }
}

struct Deviation {
    input: Bordered,
    window: Size,
}

impl Deviation {
    fn inverse_area(&self) -> f32 {
        1.0 / self.window.area() as f32
    }
}

impl Sampler for Deviation {
    fn cuda<'a>(&'a self, code: &mut Code<'a>) -> Result<Size> {
        let (Size { width, height }, format) = (self.window, self.input.format());
        // Sliding down pays for starting a tile only if that is about as high as the window.
        let rows = if format.sample().is_float() { 4 } else { height.clamp(8, 32) };
        let tile = Size::new(32 * RUN, rows);
        let runs = (tile.width + width - 1).div_ceil(RUN);
        let sum_bytes = if format.sample() == U8 { 4 } else { 8 };
        code.functor(&SOURCE, "RectDeviation", &[]);
        self.input.field(code);
        code.field([width, height, tile.height, runs].map(|number| number as i32));
        code.field(self.inverse_area());
        code.shared_bytes(runs * RUN * format.channels() * 2 * sum_bytes)?;
        Ok(tile)
    }

    fn row_cost(&self) -> usize {
        32 * self.input.size().width * self.input.format().channels()
    }

    fn reads_anywhere(&self) -> bool {
        // It reads each row several times, and earlier stages would run as often.
        true
    }

    fn run_strip(&self, _: usize, rows: Range<usize>, source: &mut RowSource, sink: &mut RowSink) {
        cpu::run_strip(self, rows, source, sink);
    }
}
