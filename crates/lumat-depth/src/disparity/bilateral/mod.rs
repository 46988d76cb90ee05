//! Moving the edges of a map to those of its picture.

mod cpu;
#[cfg(test)]
mod tests;

use bytemuck::{Pod, Zeroable};
use lumat_core::engine::Chain;
use lumat_core::gpu::Source;
use lumat_core::kernel::{BuiltIn, on_device};
use lumat_core::operation::{ChainOperation, required_image};
use lumat_core::{
    Argument, ImageView, ImageViewMut, Launch, Operand, Result, SampleType, arguments,
    chain_operation, cuda_source, ensure,
};

use crate::maps::{MAP, check_disparity};

static SOURCE: Source = cuda_source!("disparity_bilateral.cu");
static VOTE: BuiltIn = BuiltIn::new(&SOURCE, "vote_at_edges");

const MAX_RADIUS: u32 = 32;
const MAX_ITERATIONS: u32 = 100;
/// As in disparity_bilateral.cu.
const TILE: usize = 16;

chain_operation! {
    /// Moves the edges of a disparity map to those of `guide`, the left view: a joint bilateral
    /// filter, in place of OpenCV's `cuda::DisparityBilateralFilter`.
    ///
    /// A pixel that differs by `edge` or more from one of its four neighbours takes the value, its own
    /// or one of theirs, with the least weighted sum of distances to those in its window. So no new
    /// value appears, and an edge moves at most one pixel in an iteration. NaN and infinities neither
    /// vote nor change. The guide is u8 or u16, in gray or colour, and its alpha is ignored.
    ///
    /// A weight is (1 - t / 16)¹⁶, which is about exp(-t), where t = c² / (2 `sigma_color`²) +
    /// r / (`radius` + 1), at most 12; c is the guide's largest difference in a channel, and r the
    /// distance. Each iteration reads only the one before, so every run and device gives the same
    /// bits. OpenCV's defaults for 128 disparities are `radius=3 iterations=1 edge=13 truncation=26`.
    pub fn disparity_bilateral(image, guide: Image), disparity_bilateral_into;
    samples [
        "gray f32: guide=@gray.u8 edge=0.5 truncation=0.4 sigma_color=80 iterations=2",
        "gray f32: guide=@rgb.u8 edge=0.3 radius=2 sigma_color=90 iterations=1",
        "gray f32: guide=@rgba.u16 edge=0 radius=1 sigma_color=30000 iterations=1",
    ];
    pub struct DisparityBilateral {
        /// How far the window reaches each way, from 1 to 32.
        radius: u32 = 7,
        /// How often the filter runs, from 1 to 100.
        iterations: u32 = 3,
        /// The step in disparity that makes an edge, in pixels.
        edge: f64 = 1.0,
        /// Distances between disparities count up to this many pixels.
        truncation: f64 = 4.0,
        /// The difference in the guide at which a weight falls to 0.6. Unset, it is 10 for u8, and as
        /// much of the full scale for u16.
        sigma_color: Option<f64> = None,
    }
}

/// One iteration. The kernel has the same struct.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Vote {
    radius: u32,
    /// The guide's channels without alpha.
    colors: u32,
    edge: f32,
    truncation: f32,
    /// What c² and r are multiplied by to give t / 16.
    color_scale: f32,
    space_scale: f32,
}

impl DisparityBilateral {
    fn vote(&self, guide: ImageView<'_>) -> Result<Vote> {
        let Self { radius, iterations, edge, truncation, .. } = *self;
        let sigma = self.sigma_color.unwrap_or(10.0 * guide.sample().full_scale() / 255.0);
        ensure!(
            (1..=MAX_RADIUS).contains(&radius),
            "radius is from 1 to {MAX_RADIUS}, not {radius}"
        );
        ensure!(
            (1..=MAX_ITERATIONS).contains(&iterations),
            "iterations is from 1 to {MAX_ITERATIONS}, not {iterations}"
        );
        ensure!(edge >= 0.0, "edge is 0 or more pixels, not {edge}");
        ensure!(truncation > 0.0, "truncation is more than 0 pixels, not {truncation}");
        ensure!(sigma > 0.0, "sigma_color is more than 0, not {sigma}");
        Ok(Vote {
            radius,
            colors: guide.format().color_channels() as u32,
            edge: edge as f32,
            // Both limits keep the sums finite.
            truncation: truncation.min(1e30) as f32,
            color_scale: (1.0 / (32.0 * sigma * sigma)).min(1.0) as f32,
            space_scale: 1.0 / (16 * (radius + 1)) as f32,
        })
    }
}

impl ChainOperation for DisparityBilateral {
    fn extend<'a>(&self, chain: &mut Chain<'a>, operands: &[Operand<'a>]) -> Result<()> {
        check_disparity(chain.format())?;
        let (guide, size) = (required_image("guide", operands.first())?, chain.size());
        ensure!(
            (guide.size(), guide.device()) == (size, chain.device()),
            "the guide must be {size} on {}, like the map, and is {}",
            chain.device(),
            *guide
        );
        ensure!(
            matches!(guide.sample(), SampleType::U8 | SampleType::U16)
                && !guide.color().is_subsampled()
                && !guide.color().is_bayer(),
            "the guide must be u8 or u16 with whole pixels, not {}; apply `color` or `convert` to it",
            guide.format()
        );
        let vote = self.vote(guide)?;
        (0..self.iterations).try_for_each(|_| {
            chain.transform(size, MAP, move |map, mut target| {
                on_device(
                    map.device(),
                    &mut target,
                    |target| cuda(map, guide, &vote, target),
                    |target| cpu::filter(map, guide, &vote, target),
                )
            })
        })
    }
}

fn cuda(
    map: ImageView<'_>,
    guide: ImageView<'_>,
    vote: &Vote,
    target: &mut ImageViewMut<'_>,
) -> Result<()> {
    let tiles = map.width().div_ceil(TILE) * map.height().div_ceil(TILE);
    let launch = Launch::default().block([TILE * TILE, 1, 1]).grid([tiles, 1, 1]);
    let arguments = arguments![map, guide, target, Argument::bytes(bytemuck::bytes_of(vote))];
    // SAFETY: the three images have one size, and the kernel checks each place against it.
    unsafe { VOTE.launch(&[guide.format().into()], &launch, &arguments) }
}
