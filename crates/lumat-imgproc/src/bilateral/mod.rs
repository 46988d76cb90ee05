//! The bilateral filter.

mod cpu;
#[cfg(test)]
mod tests;

use std::ops::Range;

use lumat_core::engine::{Bordered, Chain, Code, Margins, RowSink, RowSource, Sampler};
use lumat_core::gpu::Source;
use lumat_core::operation::{ChainOperation, Declaration};
use lumat_core::{
    Border, Operand, PerChannel, Result, SampleType, Size, chain_operation, cuda_source, ensure,
};

use crate::denoising::{extended, on_bytes_or_floats};

pub(crate) const DECLARATIONS: &[Declaration] = &[Bilateral::DECLARATION];
static SOURCE: Source = cuda_source!("bilateral.cu");

const MAX_SIZE: u32 = 255;
/// What a warp computes. Taller tiles share the table of weights better, and fewer fit at once.
const TILE: Size = Size::new(32, 8);

chain_operation! {
    /// Smooths an image but keeps its edges, in the same format.
    ///
    /// Each pixel becomes a mean over a round window, in which a neighbour counts less the farther
    /// it is, and the more it differs: by the sum of the absolute differences of all channels.
    /// A pixel with a NaN or an infinity stays as it is, and no other pixel sees it.
    ///
    /// Takes any type but i32 and f64. The time grows with the square of `size`. Against OpenCV's
    /// `bilateralFilter`, u8 is within 1, and f32 within 1e-5 of the image's range. All devices give
    /// the same result.
    pub fn bilateral(image), bilateral_into;
    samples [
        "rgb u8", "gray u8: size=4 sigma_color=20 border=wrap",
        "rgba u8: size=3 sigma_color=300 border=constant border_value=9",
        "gray u16: size=7 sigma_color=9000 border=reflect",
        "rgba f32: size=23 sigma_color=0.5 border=replicate",
    ];
    pub struct Bilateral {
        /// The window's diameter, up to 255. As in OpenCV an even one counts as the next odd one, 1
        /// as 3, and 0 as three times `sigma_space`.
        size: u32 = 9,
        /// The standard deviation of the weight by difference, in the image's own units.
        sigma_color: f64 = 50.0,
        /// The standard deviation of the weight by distance, in pixels.
        sigma_space: f64 = 5.0,
        /// What lies beyond the edges.
        border: Border = Border::Reflect101,
        /// The pixel of a constant border.
        border_value: PerChannel = 0.into(),
    }
}

impl ChainOperation for Bilateral {
    fn extend<'a>(&self, chain: &mut Chain<'a>, _: &[Operand<'a>]) -> Result<()> {
        let color_scale = scale_of("sigma_color", self.sigma_color)?;
        let space_scale = scale_of("sigma_space", self.sigma_space)?;
        let radius = self.radius()?;
        on_bytes_or_floats(chain, |chain, stored| {
            let input = extended(chain, stored, self.border, self.border_value)?;
            let filter = Filter { input, radius, color_scale, space_scale };
            chain.sample(Box::new(filter), chain.size(), chain.format())
        })
    }
}

impl Bilateral {
    fn radius(&self) -> Result<usize> {
        ensure!(self.size <= MAX_SIZE, "size is {}; give at most {MAX_SIZE}", self.size);
        let radius = match self.size {
            0 => (1.5 * self.sigma_space).round_ties_even() as u32,
            size => size / 2,
        };
        ensure!(
            radius <= MAX_SIZE / 2,
            "a sigma_space of {} needs a window of more than {MAX_SIZE}; give a `size`",
            self.sigma_space
        );
        Ok(radius.max(1) as usize)
    }
}

/// The factor that makes 2 to the power of minus a square the Gaussian of `sigma`.
fn scale_of(name: &str, sigma: f64) -> Result<f32> {
    ensure!(sigma >= 0.0, "{name} is {sigma}; give 0 or more");
    Ok((((0.5 * std::f64::consts::LOG2_E).sqrt() / sigma.abs()) as f32).min(f32::MAX))
}

/// The filter on u8 or f32.
struct Filter {
    input: Bordered,
    radius: usize,
    color_scale: f32,
    space_scale: f32,
}

impl Sampler for Filter {
    fn cuda<'a>(&'a self, code: &mut Code<'a>) -> Result<Size> {
        let (format, side) = (self.input.format(), 2 * self.radius + 1);
        let weights = if format.sample() == SampleType::U8 { 256 * format.channels() } else { 0 };
        let table_bytes = (weights + side) * size_of::<f32>();
        let patch_bytes = Margins::of(Size::new(side, side)).patch_bytes(TILE, format);
        let has_patch = patch_bytes + table_bytes <= Code::MAX_SHARED_BYTES;
        let patch_bytes = if has_patch { patch_bytes } else { 0 };
        code.functor(&SOURCE, "Bilateral", &[has_patch.into()]);
        code.shared_bytes(patch_bytes + table_bytes)?;
        self.input.field(code);
        code.field([self.radius, TILE.height, patch_bytes].map(|it| it as i32));
        code.field([self.color_scale, self.space_scale]);
        Ok(TILE)
    }

    fn row_cost(&self) -> usize {
        self.input.size().width * 8 * self.radius * self.radius
    }

    fn run_strip(&self, _: usize, rows: Range<usize>, source: &mut RowSource, sink: &mut RowSink) {
        cpu::run_strip(self, rows, source, sink);
    }
}
