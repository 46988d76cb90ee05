//! Canny's edge detector.

mod cpu;
mod cuda;
mod gradients;
#[cfg(test)]
mod tests;

use lumat_core::engine::Chain;
use lumat_core::kernel::on_device;
use lumat_core::operation::{ChainOperation, Declaration, required_image};
use lumat_core::{
    ImageView, ImageViewMut, Operand, PixelFormat, Result, SampleType, chain_operation, ensure,
};

use crate::regions;

pub(crate) const DECLARATIONS: &[Declaration] =
    &[Canny::DECLARATION, CannyFromGradients::DECLARATION];

chain_operation! {
    /// Finds edges with Canny's method. The result is gray u8: 255 on an edge, and 0 elsewhere.
    ///
    /// An edge is a ridge of the Sobel gradient's magnitude that stays above `low` and somewhere
    /// passes `high`. It is followed to its end, however long. Of several channels, alpha included,
    /// each pixel takes the one with the steepest gradient. The image is not blurred first, and its
    /// border is repeated. The thresholds are in the image's own units: for floats from 0 to 1,
    /// divide the usual ones by 255.
    ///
    /// For u8 it is equal to OpenCV's `Canny`. Other types are computed in f32, with the same result
    /// on every device; a gradient that is NaN counts as none. The limit is 2³² pixels, with the
    /// width rounded up to a multiple of 64.
    pub fn canny(image), canny_into;
    samples [
        "gray u8: low=300 high=900",
        "rgb u8: low=40000 high=90000 aperture=7 l2=true",
        "2 f32: low=10 high=25 aperture=5",
    ];
    pub struct Canny {
        /// The magnitude that every pixel of an edge exceeds.
        low: f64 = 50.0,
        /// The magnitude that some pixel of each edge exceeds. If it is the lesser, the two swap.
        high: f64 = 150.0,
        /// The side of the Sobel filter: 3, 5 or 7. A step of one level gives a magnitude of 4, 48
        /// or 640.
        aperture: u32 = 3,
        /// Whether the magnitude is √(dx² + dy²), instead of |dx| + |dy|.
        l2: bool = false,
    }
}

chain_operation! {
    /// Like `canny`, from gradients that are given: the image is the one along x, and `dy`, of the
    /// same size and format, the one along y.
    ///
    /// For i16 it is equal to the second form of OpenCV's `Canny`. Other types are computed in f32.
    pub fn canny_from_gradients(image, dy: Image), canny_from_gradients_into;
    samples ["gray i16: dy=@same low=20000 high=60000", "rgb f32: dy=@same low=0.8 high=1.3 l2=true"];
    pub struct CannyFromGradients {
        /// The magnitude that every pixel of an edge exceeds.
        low: f64 = 50.0,
        /// The magnitude that some pixel of each edge exceeds. If it is the lesser, the two swap.
        high: f64 = 150.0,
        /// Whether the magnitude is √(dx² + dy²), instead of |dx| + |dy|.
        l2: bool = false,
    }
}

impl ChainOperation for Canny {
    fn extend<'a>(&self, chain: &mut Chain<'a>, _: &[Operand<'a>]) -> Result<()> {
        let size = self.aperture as usize;
        ensure!(matches!(size, 3 | 5 | 7), "aperture is {size}; it must be 3, 5 or 7");
        regions::check_size(chain.size())?;
        let is_float = chain.format().sample() != SampleType::U8;
        // As in OpenCV, the largest filter's sums are rounded to sixteenths, to fit in 16 bits.
        let unit = if size == 7 && !is_float { 16.0 } else { 1.0 };
        let levels = Levels::new([self.low / unit, self.high / unit], self.l2, is_float)?;
        if is_float {
            chain.convert(SampleType::F32)?;
        }
        chain.transform(chain.size(), PixelFormat::GRAY8, move |image, target| {
            detect(Gradients::Sobel { image, size }, levels, target)
        })
    }
}

impl ChainOperation for CannyFromGradients {
    fn extend<'a>(&self, chain: &mut Chain<'a>, operands: &[Operand<'a>]) -> Result<()> {
        let (dy, format) = (required_image("dy", operands.first())?, chain.format());
        ensure!(
            (dy.size(), dy.device()) == (chain.size(), chain.device())
                && (dy.sample(), dy.channels()) == (format.sample(), format.channels())
                && !dy.color().is_subsampled(),
            "dy must be like the gradient along x, {} {format} on {}, and is {}",
            chain.size(),
            chain.device(),
            *dy
        );
        regions::check_size(chain.size())?;
        let is_float = format.sample() != SampleType::I16;
        let levels = Levels::new([self.low, self.high], self.l2, is_float)?;
        let sample = if is_float { SampleType::F32 } else { SampleType::I16 };
        chain.convert(sample)?;
        chain.transform(chain.size(), PixelFormat::GRAY8, move |dx, target| {
            let mut dy = Chain::new(dy);
            dy.convert(sample)?;
            detect(Gradients::Given { dx, dy: dy.view()? }, levels, target)
        })
    }
}

/// Where the gradients come from.
#[derive(Clone, Copy)]
enum Gradients<'a> {
    /// An image of u8 or f32.
    Sobel { image: ImageView<'a>, size: usize },
    /// Two of i16 or f32.
    Given { dx: ImageView<'a>, dy: ImageView<'a> },
}

impl<'a> Gradients<'a> {
    fn first_image(self) -> ImageView<'a> {
        let (Self::Sobel { image, .. } | Self::Given { dx: image, .. }) = self;
        image
    }
}

/// The thresholds, as magnitudes are held: squared for `l2`, and for floats as their bits, which
/// are in the same order.
#[derive(Clone, Copy)]
struct Levels {
    low: u32,
    high: u32,
    l2: bool,
}

impl Levels {
    fn new(thresholds: [f64; 2], l2: bool, is_float: bool) -> Result<Self> {
        ensure!(!thresholds.iter().any(|it| it.is_nan()), "low or high is NaN; give a number");
        let [first, second] = thresholds.map(|threshold| {
            // A ridge is above its neighbour, and so above zero in any case.
            let level = if threshold > 0.0 { threshold } else { 0.0 };
            match (is_float, l2) {
                (true, true) => ((level * level) as f32).to_bits(),
                (true, false) => (level as f32).to_bits(),
                (false, true) => level.min(i16::MAX.into()).powi(2) as u32,
                (false, false) => level as u32,
            }
        });
        Ok(Self { low: first.min(second), high: first.max(second), l2 })
    }
}

/// Marks the ridges above each threshold in two bit planes, and keeps those regions of the first
/// that hold a pixel of the second.
fn detect(gradients: Gradients<'_>, levels: Levels, mut target: ImageViewMut<'_>) -> Result<()> {
    on_device(
        target.device(),
        &mut target,
        |target| cuda::detect(gradients, levels, target),
        |target| cpu::detect(gradients, levels, target.view_mut()),
    )
}
