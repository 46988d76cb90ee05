//! Farnebäck's flow, from quadratics fitted round each pixel.

mod expansion;

use lumat_core::{ImageView, ImageViewMut, Result, Size, options, plain_operation};
use lumat_imgproc::Gaussian;

use self::expansion::Expansion;
use super::coarse_to_fine::{
    CoarseToFine, Level, Method, OPERANDS, OUTPUTS, dense_flow, level_sizes,
};
use super::least_squares::{LeastSquares, Model};
use crate::checks::within;
use crate::frames::Kept;

const SHORTEST_SIDE: usize = 32;

options! {
    /// The options of [`FlowFarneback`].
    pub struct FlowFarnebackOptions {
        /// The most reductions of the frames, up to 32. None has a side under 32.
        levels: u32 = 5,
        /// What each reduction multiplies the sides by, from 0.1 to 0.95.
        scale: f64 = 0.5,
        /// The side of the window that moves as one, from 3 to 63. An even one grows by 1.
        window: u32 = 13,
        /// The iterations at each level, up to 1000.
        iterations: u32 = 10,
        /// How far the pixels reach that a quadratic is fitted to, from 1 to 15.
        poly_n: u32 = 5,
        /// The standard deviation of their weights.
        poly_sigma: f64 = 1.1,
        /// Whether the window has Gaussian weights, for which it should be larger.
        gaussian: bool = false,
    }
}

plain_operation! {
    "flow_farneback": FlowFarnebackOptions => |options| FlowFarneback::new(&options), {
        operands: OPERANDS,
        outputs: OUTPUTS,
        remembers_frames: true,
        keeps_buffers: true,
        samples: &["gray u8: second=@same initial=@2.f32 iterations=2"],
    }
    /// Finds how far each pixel has moved in `second`, by Farnebäck's method: two channels of f32,
    /// pixels to the right and pixels down.
    ///
    /// Without `second`, it gives the flow from the frame before to this one, and 0 for the first.
    /// `initial` is a flow to start from, where it is known. Colour is turned to gray. Floats run from 0
    /// to 1 and integers over their type's range, so stretch 10 or 12 bits first. A side has at
    /// most 2²⁰ pixels. Every device gives the same bits for finite samples.
    ///
    /// The options and defaults are those of OpenCV's `cuda::FarnebackOpticalFlow`. The flow is close
    /// to that of `calcOpticalFlowFarneback`, except where a pixel leaves the frame: there it follows
    /// its neighbours.
    pub struct FlowFarneback {
        options: FlowFarnebackOptions,
        flow: CoarseToFine,
    }
}

impl FlowFarneback {
    /// Checks the options. Memory is taken by the first frames, and kept while frames are alike.
    pub fn new(options: &FlowFarnebackOptions) -> Result<Self> {
        let &FlowFarnebackOptions { levels, scale, window, iterations, .. } = options;
        within("levels", levels, 0..=32)?;
        within("scale", scale, 0.1..=0.95)?;
        let method = Farneback {
            levels,
            scale,
            expansion: Expansion::new(options.poly_n, options.poly_sigma)?,
            solver: LeastSquares::new(Model::Quadratics, window, options.gaussian, iterations)?,
            quadratics: Default::default(),
        };
        Ok(Self { options: options.clone(), flow: CoarseToFine::new(method) })
    }
}

dense_flow!(FlowFarneback, "flow_farneback");

struct Farneback {
    levels: u32,
    scale: f64,
    expansion: Expansion,
    solver: LeastSquares,
    quadratics: [Kept; 2],
}

impl Method for Farneback {
    /// OpenCV blurs the whole frame for each level. Blurring the level before by the variance that it
    /// lacks comes to much the same.
    fn levels(&self, size: Size) -> Vec<Level> {
        const OF_FIRST_BLUR: f64 = 0.5;
        const OF_RESIZE: f64 = 0.25;
        const NEGLIGIBLE: f64 = 0.05;
        // The variance is in pixels of the frame, as is the step between those of a level.
        let (mut variance, mut step) = (OF_FIRST_BLUR, 1.0);
        let mut sizes = level_sizes(size, self.scale, self.levels, SHORTEST_SIDE).into_iter();
        let first =
            sizes.next().map(|size| Level { size, blur: Some(Gaussian::default().size(3)) });
        let reduced = sizes.map(|size| {
            let sigma = (step / self.scale - 1.0) / 2.0;
            let lacking = (sigma * sigma + OF_RESIZE - variance) / (step * step) - OF_RESIZE;
            variance += (lacking.max(0.0) + OF_RESIZE) * step * step;
            step /= self.scale;
            Level {
                size,
                blur: (lacking > NEGLIGIBLE).then(|| Gaussian::default().sigma(lacking.sqrt())),
            }
        });
        first.into_iter().chain(reduced).collect()
    }

    fn refine(
        &mut self,
        frames: [ImageView<'_>; 2],
        flow: ImageViewMut<'_>,
        finest: Size,
    ) -> Result<()> {
        let [of_first, of_second] = &mut self.quadratics;
        let first = self.expansion.of(frames[0], finest, of_first)?;
        let second = self.expansion.of(frames[1], finest, of_second)?;
        self.solver.refine([first.view(), second.view()], flow, finest)
    }
}
