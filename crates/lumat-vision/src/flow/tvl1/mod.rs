//! TV-L1 flow, by the dual method of Zach, Pock and Bischof.
//!
//! A *warp* makes the frames' difference linear in the flow. An iteration then moves the flow, and
//! after it the dual variables. Both back ends test for convergence after each batch of iterations.

mod cpu;
mod cuda;

use bytemuck::{Pod, Zeroable};
use lumat_core::kernel::on_device;
use lumat_core::{ImageView, ImageViewMut, Result, Size, options, plain_operation};

use super::coarse_to_fine::{
    CoarseToFine, Level, Method, OPERANDS, OUTPUTS, dense_flow, level_sizes,
};
use super::gradients::gradients;
use super::planes::Planes;
use crate::checks::{odd_within, within};
use crate::frames::Kept;

const SHORTEST_SIDE: usize = 16;
/// As in tvl1.cu.
const BATCH: u32 = 5;
/// Squared changes are summed as integers in these units, so that their order does not matter.
const CHANGE_UNITS: f32 = 16_777_216.0;

options! {
    /// The options of [`FlowTvl1`].
    pub struct FlowTvl1Options {
        /// How much the frames count against smoothness. OpenCV calls it lambda.
        data_weight: f64 = 0.15,
        /// How loosely the two halves of the problem are tied.
        theta: f64 = 0.3,
        /// The time step, up to 0.25.
        tau: f64 = 0.25,
        /// The most sizes, that of the frames included, up to 64. None has a side under 16.
        scales: u32 = 5,
        /// What each reduction multiplies the sides by, from 0.1 to 0.95.
        scale: f64 = 0.8,
        /// The warps at each size, up to 100.
        warps: u32 = 5,
        /// A warp ends when an iteration changes the flow by less, in root-mean-square pixels.
        epsilon: f64 = 0.01,
        /// The most rounds of a warp, up to 100. Each starts with the median filter.
        outer_iterations: u32 = 10,
        /// The iterations of a round, up to 1000.
        inner_iterations: u32 = 30,
        /// The side of the median filter: 3 or 5, or 1 for none.
        median: u32 = 5,
    }
}

plain_operation! {
    "flow_tvl1": FlowTvl1Options => |options| FlowTvl1::new(&options), {
        operands: OPERANDS,
        outputs: OUTPUTS,
        remembers_frames: true,
        keeps_buffers: true,
        samples: &["gray u8: second=@same scales=2 warps=2 outer_iterations=2 inner_iterations=7"],
    }
    /// Finds how far each pixel has moved, by TV-L1, which keeps the edges of motion sharp. Frames and
    /// flow are as for `flow_farneback`.
    ///
    /// The options and defaults are those of OpenCV's `optflow::DualTVL1OpticalFlow`, without its term
    /// for changing light. Convergence is tested after every fifth iteration. The defaults follow
    /// some ten pixels; for more, raise `scales` or lower `scale`.
    pub struct FlowTvl1 {
        options: FlowTvl1Options,
        flow: CoarseToFine,
    }
}

impl FlowTvl1 {
    /// Checks the options. Memory is taken by the first frames, and kept while frames are alike.
    pub fn new(options: &FlowTvl1Options) -> Result<Self> {
        within("data_weight", options.data_weight, 0.0..=1e3)?;
        within("theta", options.theta, 1e-3..=1e3)?;
        within("tau", options.tau, 0.0..=0.25)?;
        within("scales", options.scales, 1..=64)?;
        within("scale", options.scale, 0.1..=0.95)?;
        within("warps", options.warps, 1..=100)?;
        within("epsilon", options.epsilon, 0.0..=1.0)?;
        within("outer_iterations", options.outer_iterations, 1..=100)?;
        within("inner_iterations", options.inner_iterations, 1..=1000)?;
        odd_within("median", options.median, 1..=5)?;
        let method = Tvl1 {
            options: options.clone(),
            gradients: Kept::default(),
            memory: Memory::default(),
        };
        Ok(Self { options: options.clone(), flow: CoarseToFine::new(method) })
    }
}

dense_flow!(FlowTvl1, "flow_tvl1");

struct Tvl1 {
    options: FlowTvl1Options,
    gradients: Kept,
    memory: Memory,
}

#[derive(Default)]
struct Memory {
    /// The warped gradient across and down, and the frames' difference at no flow.
    linear: Kept,
    flows: Kept,
    duals: Kept,
    /// On a GPU its progress, and on the CPU what the median writes.
    spare: Kept,
}

/// As in tvl1.cu.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Steps {
    longest_pull: f32,
    theta: f32,
    dual_step: f32,
}

/// The work of one size.
struct Problem<'a> {
    options: &'a FlowTvl1Options,
    first: ImageView<'a>,
    /// With its gradients.
    second: ImageView<'a>,
    planes: Planes,
    finest: Planes,
    steps: Steps,
    /// A sum of changes below this ends a warp.
    settled: u64,
}

impl Problem<'_> {
    fn room<'a>(&self, count: usize, memory: &'a mut Kept) -> Result<ImageViewMut<'a>> {
        self.planes.room(count, self.finest, memory, self.first)
    }

    /// The iterations of each batch in a round.
    fn batches(&self) -> impl Iterator<Item = u32> {
        let all = self.options.inner_iterations;
        (0..all).step_by(BATCH as usize).map(move |done| BATCH.min(all - done))
    }
}

impl Method for Tvl1 {
    fn levels(&self, size: Size) -> Vec<Level> {
        let sizes = level_sizes(size, self.options.scale, self.options.scales - 1, SHORTEST_SIDE);
        sizes.into_iter().map(|size| Level { size, blur: None }).collect()
    }

    fn refine(
        &mut self,
        frames: [ImageView<'_>; 2],
        flow: ImageViewMut<'_>,
        finest: Size,
    ) -> Result<()> {
        let FlowTvl1Options { data_weight, theta, tau, epsilon, .. } = self.options;
        let (second, size) = (gradients(frames[1], finest, &mut self.gradients)?, flow.size());
        let problem = Problem {
            options: &self.options,
            first: frames[0],
            second: second.view(),
            planes: Planes::of(size),
            finest: Planes::of(finest),
            steps: Steps {
                longest_pull: (data_weight * theta) as f32,
                theta: theta as f32,
                dual_step: (tau / theta) as f32,
            },
            settled: (epsilon * epsilon * size.area() as f64 * f64::from(CHANGE_UNITS)) as u64,
        };
        on_device(
            flow.device(),
            &mut (&mut self.memory, flow),
            |(memory, flow)| cuda::solve(&problem, memory, flow),
            |(memory, flow)| cpu::solve(&problem, memory, flow),
        )
    }
}
