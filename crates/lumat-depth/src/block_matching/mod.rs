//! Block matching: each pixel takes the shift at which the block round it differs least.
//!
//! Both back ends search from the largest disparity down, so that a candidate's *index* is how far
//! its block lies to the right of the first one's.

mod cpu;
mod cuda;
mod search;
#[cfg(test)]
mod tests;

use std::cell::RefCell;
use std::fmt;

use lumat_core::engine::Chain;
use lumat_core::kernel::on_device;
use lumat_core::operation::{Declaration, Operation, Port, PortKind, Value, required_image};
use lumat_core::{
    Color, Device, Image, ImageView, Operand, PixelFormat, Result, SampleType, Size, Target, fill,
    options, plain_operation,
};

use self::search::Search;
use crate::maps::MAP;
use crate::pair::GrayPair;

pub(crate) const DECLARATIONS: &[Declaration] = &[StereoBmOptions::DECLARATION];
const NAME: &str = "stereo_bm";

options! {
    /// The options of [`StereoBm`].
    pub struct StereoBmOptions {
        /// How many disparities are searched: any count from 1 to 1024.
        disparities: u32 = 128,
        /// The smallest of them, which may be negative.
        min_disparity: i32 = 0,
        /// The block's side: odd, from 5 to 255.
        size: u32 = 21,
        /// Gradients are clipped to this magnitude, from 1 to 63.
        cap: u32 = 31,
        /// A block whose clipped gradients sum to less, in magnitude, gets no value.
        texture: u32 = 10,
        /// By how many per cent, up to 100, every cost but the best one's two neighbours must exceed
        /// the best. 0 checks nothing.
        uniqueness_ratio: u32 = 15,
        /// Whether the neighbouring costs refine a disparity to a fraction of a pixel.
        subpixel: bool = true,
    }
}

plain_operation! {
    "stereo_bm": StereoBmOptions => |options| StereoBm::new(&options), {
        operands: &[Port::new("right", PortKind::Image)],
        keeps_buffers: true,
        samples: &[
            "gray u8: right=@same disparities=9 size=5 uniqueness_ratio=2",
            "gray u16: right=@same disparities=130 min_disparity=-50 size=7 uniqueness_ratio=0",
            "rgb u8: right=@same disparities=20 size=15 uniqueness_ratio=0 subpixel=false",
        ],
    }
    /// Finds the left view's disparity in a rectified pair by matching blocks: f32 pixels, and NaN
    /// where there is none.
    ///
    /// The cost is the sum of absolute differences between the views' clipped horizontal Sobel
    /// gradients. Views are u8 or u16, and colour is turned to gray. `cap` is in the samples' own
    /// units, so most gradients of u16 reach it. A pixel has a value only if its block lies within
    /// both views at every disparity, which leaves a margin of half a block, and of the largest
    /// disparity more on the left. `stereo_sgm` is more accurate, and has no such margin.
    ///
    /// Every device gives the same bits. OpenCV's `StereoBM` on the CPU, with the same defaults but
    /// for the count, keeps the same pixels and is within its step of 1/16. It differs in the last
    /// row with values if the height is odd, and in the side margins unless `min_disparity` is 0.
    pub struct StereoBm {
        options: StereoBmOptions,
        gradients: Gradients,
    }
}

impl StereoBm {
    /// Checks the options. Memory is taken by the first pair, and kept while pairs are alike.
    pub fn new(options: &StereoBmOptions) -> Result<Self> {
        options.check().map_err(|error| error.context(NAME))?;
        Ok(Self { options: options.clone(), gradients: Gradients(None) })
    }

    /// The disparity of `left`: the same point lies that far to the left in `right`.
    pub fn compute<'a>(
        &mut self,
        left: impl Into<ImageView<'a>>,
        right: impl Into<ImageView<'a>>,
    ) -> Result<Image> {
        let pair = GrayPair::new(left.into(), right.into());
        pair.and_then(|pair| self.chain(&pair)?.finish()).map_err(|error| error.context(NAME))
    }

    /// [`compute`](Self::compute), written to `target`.
    pub fn compute_into<'a>(
        &mut self,
        left: impl Into<ImageView<'a>>,
        right: impl Into<ImageView<'a>>,
        target: impl Into<Target<'a>>,
    ) -> Result<()> {
        let (pair, target) = (GrayPair::new(left.into(), right.into()), target.into());
        let written = pair.and_then(|pair| self.chain(&pair)?.write(target));
        written.map_err(|error| error.context(NAME))
    }

    /// The bytes that the matcher keeps for gray views of `size` on `device`.
    pub fn memory(&self, size: impl Into<Size>, device: Device) -> usize {
        let size = size.into();
        let Some(search) = Search::new(&self.options, size) else { return 0 };
        let (Size { width, height }, sample) = match device {
            Device::Cpu => (size, cpu::GRADIENT),
            _ => (cuda::gradient_size(&search), cuda::GRADIENT),
        };
        width.saturating_mul(height).saturating_mul(2 * sample.bytes())
    }

    fn chain<'a>(&'a mut self, pair: &'a GrayPair<'_>) -> Result<Chain<'a>> {
        let [left, right] = pair.views();
        let search = Search::new(&self.options, left.size());
        let gradients = RefCell::new(&mut self.gradients);
        let mut chain = Chain::new(left);
        chain.transform(left.size(), MAP, move |left, target| {
            let Some(search) = &search else { return fill(target, f64::NAN) };
            on_device(
                left.device(),
                &mut (gradients.borrow_mut(), target),
                |(gradients, target)| cuda::find([left, right], search, gradients, target),
                |(gradients, target)| cpu::find([left, right], search, gradients, target),
            )
        })?;
        Ok(chain)
    }
}

impl Operation for StereoBm {
    fn run(&mut self, image: ImageView<'_>, operands: &[Operand<'_>]) -> Result<Vec<Value>> {
        let right = required_image("right", operands.first()).map_err(|it| it.context(NAME))?;
        Ok(vec![Value::Image(self.compute(image, right)?)])
    }
}

impl fmt::Debug for StereoBm {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("StereoBm").field("options", &self.options).finish_non_exhaustive()
    }
}

/// The memory for each view's gradients, in the form that the back end likes.
struct Gradients(Option<[Image; 2]>);

impl Gradients {
    fn fitted(
        &mut self,
        beside: ImageView<'_>,
        size: Size,
        sample: SampleType,
    ) -> Result<&mut [Image; 2]> {
        let wanted = (size, sample, beside.device());
        let kept = self.0.take().filter(|[it, _]| (it.size(), it.sample(), it.device()) == wanted);
        let new = || Image::empty_beside(beside, size, PixelFormat::new(Color::Gray, sample));
        let images = match kept {
            Some(images) => images,
            None => [new()?, new()?],
        };
        Ok(self.0.insert(images))
    }
}
