//! The flow that best fits the equations of a window's pixels.
//!
//! Each pixel gives five *terms* of the normal equations: xx, xy, yy, and the right side's x and y. An
//! iteration sums them over the window, solves, and at once makes that pixel's next terms.

mod cpu;

use lumat_core::gpu::Source;
use lumat_core::kernel::{BuiltIn, Constant, on_device};
use lumat_core::{Argument, ImageView, ImageViewMut, Launch, Result, Size, arguments, cuda_source};

use super::planes::{HEADER, Planes};
use crate::checks::within;
use crate::frames::Kept;
use crate::launches::over_tiles;

static SOURCE: Source = cuda_source!("least_squares.cu", includes: [HEADER]);
// SAFETY: the kernel begins with the wait.
static START: BuiltIn = unsafe { BuiltIn::starting_early(&SOURCE, "first_terms") };
// SAFETY: likewise.
static ITERATE: BuiltIn = unsafe { BuiltIn::starting_early(&SOURCE, "iterate") };

const TERMS: usize = 5;
const MAX_RADIUS: usize = 31;
const TILE: Size = Size::new(64, 16);

/// What the planes of each frame hold.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Model {
    Quadratics,
    Gradients,
}

#[derive(Clone, Copy)]
struct Window {
    radius: usize,
    /// By distance.
    weights: [f32; MAX_RADIUS + 1],
}

pub(super) struct LeastSquares {
    model: Model,
    window: Window,
    iterations: u32,
    terms: [Kept; 2],
}

impl LeastSquares {
    pub(super) fn new(model: Model, side: u32, is_gaussian: bool, iterations: u32) -> Result<Self> {
        within("window", side, 3..=2 * MAX_RADIUS as u32 + 1)?;
        within("iterations", iterations, 1..=1000)?;
        let radius = side as usize / 2;
        let sigma = if is_gaussian { 0.3 * radius as f64 } else { f64::INFINITY };
        let bell = |distance: usize| (-0.5 * (distance as f64 / sigma).powi(2)).exp();
        let total = 1.0 + 2.0 * (1..=radius).map(bell).sum::<f64>();
        let window =
            Window { radius, weights: std::array::from_fn(|it| (bell(it) / total) as f32) };
        Ok(Self { model, window, iterations, terms: Default::default() })
    }

    /// `frames` have the model's planes, for the size of `flow`.
    pub(super) fn refine(
        &mut self,
        frames: [ImageView<'_>; 2],
        flow: ImageViewMut<'_>,
        finest: Size,
    ) -> Result<()> {
        let (&Self { model, window, iterations, .. }, planes) = (&*self, Planes::of(flow.size()));
        let room = |kept| planes.room(TERMS, Planes::of(finest), kept, frames[0]);
        let [current, next] = self.terms.each_mut().map(room);
        let [first, second] = frames;
        let is_quadratic = Constant::from(model == Model::Quadratics);
        on_device(
            first.device(),
            &mut (current?, next?, flow),
            |(current, next, flow)| {
                let launch = Launch::default().covering(planes.size);
                let arguments = arguments![first, second, flow.view(), &mut *current];
                // SAFETY: all planes are those of the flow's size, and places are checked against it.
                unsafe { START.launch(&[is_quadratic], &launch, &arguments) }?;
                let constants = [is_quadratic, (window.radius as i32).into()];
                for left in (0..iterations).rev() {
                    let weights = Argument::bytes(bytemuck::bytes_of(&window.weights));
                    let arguments = arguments![
                        first,
                        second,
                        current.view(),
                        weights,
                        left == 0,
                        &mut *next,
                        &mut *flow
                    ];
                    // SAFETY: likewise.
                    unsafe {
                        ITERATE.launch(&constants, &over_tiles(planes.size, TILE), &arguments)
                    }?;
                    std::mem::swap(current, next);
                }
                Ok(())
            },
            |(current, next, flow)| {
                let frames = [first.rows()?, second.rows()?];
                let level = cpu::Level { model, window, planes, frames };
                level.start(flow.view(), current.view_mut())?;
                for _ in 1..iterations {
                    level.iterate(current.view(), next.view_mut(), false)?;
                    std::mem::swap(current, next);
                }
                level.iterate(current.view(), flow.view_mut(), true)
            },
        )
    }
}
