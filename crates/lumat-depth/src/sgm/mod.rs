//! Semi-global matching: census codes, paths, winners and checks, then the filters for disparity.

mod cpu;
mod cuda;
mod options;
#[cfg(test)]
mod tests;

use std::cell::RefCell;
use std::fmt;

use lumat_core::engine::Chain;
use lumat_core::gpu::launches_on;
use lumat_core::operation::{
    ChainOperation, Declaration, Operation, Port, PortKind, Value, required_image,
};
use lumat_core::{
    Device, Error, ErrorKind, Image, ImageView, ImageViewMut, Operand, Result, Scalars, Size,
    Target, ensure, plain_operation,
};
use lumat_imgproc::{MinMax, min_max};

use self::options::MAX_SIDE;
pub use self::options::{Census, StereoSgmOptions};
use crate::FillDisparity;
use crate::maps::MAP;
use crate::pair::GrayPair;

pub(crate) const DECLARATIONS: &[Declaration] = &[StereoSgmOptions::DECLARATION];
const NAME: &str = "stereo_sgm";

plain_operation! {
    "stereo_sgm": StereoSgmOptions => |options| StereoSgm::new(&options), {
        operands: &[Port::new("right", PortKind::Image)],
        outputs: &[Port::new("image", PortKind::Image), Port::optional("confidence", PortKind::Image)],
        keeps_buffers: true,
        samples: &[
            "rgb u8: right=@same speckle_size=3",
            "gray u16: right=@same disparities=40 min_disparity=-7 paths=8 census=plain p2=1536 \
             speckle_size=0 confidence=true",
        ],
    }
    /// Finds the disparity of each pixel of the left view of a rectified pair, by semi-global
    /// matching of census codes.
    ///
    /// The views are u8 or u16, in gray or colour, with sides of up to 32768. The result is gray f32
    /// in pixels, where x on the left is x - disparity on the right, and NaN where nothing was
    /// found. Confidence is 1 - the winner's cost / its best rival's, from 0 to 1, and 0 for pixels
    /// that are missing or filled. Every device gives the same bits, and so do views whose samples
    /// were scaled or raised alike.
    ///
    /// With `p2_edge=0 speckle_size=0` the stages are those of libSGM and of OpenCV's
    /// `cuda::StereoSGM`. Unlike there, black pixels and the frame's edges are matched as all others.
    /// The matcher keeps its memory from one pair to the next.
    pub struct StereoSgm {
        options: StereoSgmOptions,
        /// Jobs of a chain only borrow it.
        memory: RefCell<Memory>,
    }
}

/// What the back ends work in, for views of one size on one device. A rehearsal has both.
#[derive(Default)]
struct Memory {
    made_for: Option<(Size, Device)>,
    cuda: Option<cuda::Memory>,
    cpu: Option<cpu::Memory>,
}

impl StereoSgm {
    /// Checks the options. Memory is taken when the first pair comes.
    pub fn new(options: &StereoSgmOptions) -> Result<Self> {
        options.check()?;
        Ok(Self { options: options.clone(), memory: RefCell::default() })
    }

    /// The disparity of `left`.
    pub fn compute<'a>(
        &mut self,
        left: impl Into<ImageView<'a>>,
        right: impl Into<ImageView<'a>>,
    ) -> Result<Image> {
        self.allocating(left.into(), right.into(), None)
    }

    /// [`compute`](Self::compute), written to `target`.
    pub fn compute_into<'a>(
        &mut self,
        left: impl Into<ImageView<'a>>,
        right: impl Into<ImageView<'a>>,
        target: impl Into<Target<'a>>,
    ) -> Result<()> {
        let (left, right, target) = (left.into(), right.into(), target.into());
        named(GrayPair::new(left, right).and_then(|pair| self.chain(&pair, None)?.write(target)))
    }

    /// The disparity of `left`, and the confidence in each of its pixels.
    pub fn compute_with_confidence<'a>(
        &mut self,
        left: impl Into<ImageView<'a>>,
        right: impl Into<ImageView<'a>>,
    ) -> Result<(Image, Image)> {
        let (left, right) = (left.into(), right.into());
        let mut confidence = named(Image::empty_beside(left, left.size(), MAP))?;
        Ok((self.allocating(left, right, Some(confidence.view_mut()))?, confidence))
    }

    /// The bytes that the matcher keeps for views of `size` on `device`.
    pub fn memory(&self, size: impl Into<Size>, device: Device) -> usize {
        let Size { width, height } = size.into();
        let size = Size::new(width.min(MAX_SIDE), height.min(MAX_SIDE));
        match device {
            Device::Cpu => cpu::Memory::bytes(&self.options, size),
            _ => cuda::Layout::new(&self.options, size).bytes(),
        }
    }

    fn allocating(
        &mut self,
        left: ImageView<'_>,
        right: ImageView<'_>,
        confidence: Option<ImageViewMut<'_>>,
    ) -> Result<Image> {
        named(GrayPair::new(left, right).and_then(|pair| self.chain(&pair, confidence)?.finish()))
    }

    /// All stages, of which the last has yet to run.
    fn chain<'a>(
        &'a self,
        pair: &'a GrayPair<'_>,
        confidence: Option<ImageViewMut<'_>>,
    ) -> Result<Chain<'a>> {
        let (options, views, rates) = (&self.options, pair.views(), confidence.is_some());
        self.prepare(views[0])?;
        let mut chain = Chain::new(views[0]);
        chain.transform(views[0].size(), MAP, move |_, mut disparity| {
            let Memory { cuda, cpu, .. } = &mut *self.memory.borrow_mut();
            if let Some(memory) = cuda {
                cuda::find(options, memory, views, rates, &mut disparity)?;
            }
            cpu.as_mut().map_or(Ok(()), |memory| cpu::find(options, memory, views, disparity))
        })?;
        options.speckles().extend(&mut chain, &[])?;
        if let Some(mut confidence) = confidence {
            let disparity = chain.view()?;
            let Memory { cuda, cpu, .. } = &*self.memory.borrow();
            if let Some(memory) = cuda {
                cuda::rate(memory, disparity, confidence.view_mut())?;
            }
            cpu.as_ref().map_or(Ok(()), |memory| cpu::rate(memory, disparity, confidence))?;
        }
        if options.fill {
            FillDisparity::default().extend(&mut chain, &[])?;
        }
        Ok(chain)
    }

    fn prepare(&self, left: ImageView<'_>) -> Result<()> {
        let (size, device, memory) = (left.size(), left.device(), &mut *self.memory.borrow_mut());
        ensure!(
            size.width.max(size.height) <= MAX_SIDE,
            "{size} is too large: a side is at most {MAX_SIDE} pixels; match it in parts"
        );
        if memory.made_for == Some((size, device)) {
            return Ok(());
        }
        // The old memory goes first, so that the two need not fit at once.
        *memory = Memory::default();
        let explain = |error: Error| match error.kind() {
            ErrorKind::OutOfMemory => error.context(format!(
                "{size} with {} disparities and {} paths needs {} MiB on {device}; fewer \
                 disparities, 4 paths or smaller views need less",
                self.options.disparities,
                self.options.paths,
                self.memory(size, device).div_ceil(1 << 20)
            )),
            _ => error,
        };
        let is_cpu = device == Device::Cpu;
        let launches = launches_on(device);
        let cuda = launches.then(|| cuda::Memory::new(&self.options, left)).transpose();
        let cpu = is_cpu.then(|| cpu::Memory::new(&self.options, size)).transpose();
        let (cuda, cpu) = (cuda.map_err(explain)?, cpu.map_err(explain)?);
        *memory = Memory { made_for: Some((size, device)), cuda, cpu };
        Ok(())
    }
}

fn named<T>(result: Result<T>) -> Result<T> {
    result.map_err(|error| error.context(NAME))
}

/// The darkest and the brightest sample of `left`, if P2 depends on them.
fn brightness_range(
    options: &StereoSgmOptions,
    left: ImageView<'_>,
) -> Result<Option<[Scalars; 2]>> {
    let measure = || min_max(left, &MinMax::default()).map(|found| [found.min, found.max]);
    (options.p2_edge > 0).then(measure).transpose()
}

impl Operation for StereoSgm {
    fn run(&mut self, left: ImageView<'_>, operands: &[Operand<'_>]) -> Result<Vec<Value>> {
        let right = named(required_image("right", operands.first()))?;
        if !self.options.confidence {
            return Ok(vec![Value::Image(self.compute(left, right)?)]);
        }
        let (disparity, confidence) = self.compute_with_confidence(left, right)?;
        Ok(vec![Value::Image(disparity), Value::Image(confidence)])
    }
}

impl fmt::Debug for StereoSgm {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("StereoSgm").field("options", &self.options).finish_non_exhaustive()
    }
}
