//! Lucas and Kanade's flow for every pixel.

use lumat_core::{ImageView, ImageViewMut, Result, Size, options, plain_operation};
use lumat_imgproc::Gaussian;

use super::coarse_to_fine::{
    CoarseToFine, Level, Method, OPERANDS, OUTPUTS, dense_flow, level_sizes,
};
use super::gradients::gradients;
use super::least_squares::{LeastSquares, Model};
use crate::checks::within;
use crate::frames::Kept;

options! {
    /// The options of [`FlowDenseLk`].
    pub struct FlowDenseLkOptions {
        /// The most halvings of the frames, up to 32. None is smaller than the window.
        levels: u32 = 3,
        /// The side of the window that moves as one, from 3 to 63. An even one grows by 1.
        window: u32 = 13,
        /// The iterations at each level, up to 1000.
        iterations: u32 = 10,
    }
}

plain_operation! {
    "flow_dense_lk": FlowDenseLkOptions => |options| FlowDenseLk::new(&options), {
        operands: OPERANDS,
        outputs: OUTPUTS,
        remembers_frames: true,
        keeps_buffers: true,
        samples: &["rgb u8: window=5 iterations=2"],
    }
    /// Finds how far each pixel has moved, by the pyramidal method of Lucas and Kanade. Frames and
    /// flow are as for `flow_farneback`.
    ///
    /// It stands in for OpenCV's `cuda::DensePyrLKOpticalFlow`. Windows share their sums, with each
    /// pixel taken at its own flow, so a large window costs little. A window without texture takes
    /// its neighbours' flow.
    pub struct FlowDenseLk {
        options: FlowDenseLkOptions,
        flow: CoarseToFine,
    }
}

impl FlowDenseLk {
    /// Checks the options. Memory is taken by the first frames, and kept while frames are alike.
    pub fn new(options: &FlowDenseLkOptions) -> Result<Self> {
        let &FlowDenseLkOptions { levels, window, iterations } = options;
        within("levels", levels, 0..=32)?;
        let solver = LeastSquares::new(Model::Gradients, window, false, iterations)?;
        let method = LucasKanade { levels, window, solver, gradients: Default::default() };
        Ok(Self { options: options.clone(), flow: CoarseToFine::new(method) })
    }
}

dense_flow!(FlowDenseLk, "flow_dense_lk");

struct LucasKanade {
    levels: u32,
    window: u32,
    solver: LeastSquares,
    gradients: [Kept; 2],
}

impl Method for LucasKanade {
    fn levels(&self, size: Size) -> Vec<Level> {
        let sizes = level_sizes(size, 0.5, self.levels, self.window as usize).into_iter();
        let blur = |index| (index > 0).then(|| Gaussian::default().size(5));
        sizes.enumerate().map(|(index, size)| Level { size, blur: blur(index) }).collect()
    }

    fn refine(
        &mut self,
        frames: [ImageView<'_>; 2],
        flow: ImageViewMut<'_>,
        finest: Size,
    ) -> Result<()> {
        let [of_first, of_second] = &mut self.gradients;
        let first = gradients(frames[0], finest, of_first)?;
        let second = gradients(frames[1], finest, of_second)?;
        self.solver.refine([first.view(), second.view()], flow, finest)
    }
}
