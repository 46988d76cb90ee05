//! The host queues every batch that a warp may need. Those after its end return at once.

use lumat_core::gpu::Source;
use lumat_core::kernel::BuiltIn;
use lumat_core::{
    Argument, Color, ImageViewMut, Launch, PixelFormat, Result, SampleType, arguments, cuda_source,
};

use super::{Memory, Problem};
use crate::flow::planes::HEADER;
use crate::launches::resident_blocks;

static SOURCE: Source = cuda_source!("tvl1.cu", includes: [HEADER]);
// SAFETY: the kernel begins with the wait.
static START: BuiltIn = unsafe { BuiltIn::starting_early(&SOURCE, "start_level") };
// SAFETY: likewise.
static WARP: BuiltIn = unsafe { BuiltIn::starting_early(&SOURCE, "warp_frames") };
// SAFETY: likewise.
static MEDIAN: BuiltIn = unsafe { BuiltIn::starting_early(&SOURCE, "median_of_flow") };
// SAFETY: likewise.
static ITERATE: BuiltIn = unsafe { BuiltIn::starting_early(&SOURCE, "iterate_batch") };
// SAFETY: likewise.
static END: BuiltIn = unsafe { BuiltIn::starting_early(&SOURCE, "end_level") };

/// Room for tvl1.cu's `Progress`.
const PROGRESS_WORDS: usize = 3;

pub(super) fn solve(
    problem: &Problem<'_>,
    memory: &mut Memory,
    flow: &mut ImageViewMut<'_>,
) -> Result<()> {
    let &Problem { options, first, second, planes, ref steps, settled, .. } = problem;
    let mut linear = problem.room(3, &mut memory.linear)?;
    let mut flows = problem.room(2 * 2, &mut memory.flows)?;
    let mut duals = problem.room(2 * 4, &mut memory.duals)?;
    let words = PixelFormat::new(Color::None, SampleType::F64);
    let progress = memory.spare.fit(first, (PROGRESS_WORDS, 1), words)?;
    let (pixels, width) = (Launch::default().covering(planes.size), first.width());
    let (filtering, iterating) =
        (resident_blocks(first.device(), 4)?, resident_blocks(first.device(), 2)?);

    // SAFETY: each image has the planes that the kernels use, for this size, and they check places.
    unsafe {
        START.launch(
            &[],
            &pixels,
            &arguments![flow.view(), &mut flows, &mut duals, &mut *progress],
        )?;
        for _ in 0..options.warps {
            let arguments = arguments![first, second, flows.view(), &mut linear, &mut *progress];
            WARP.launch(&[], &pixels, &arguments)?;
            for _ in 0..options.outer_iterations {
                if options.median > 1 {
                    let arguments = arguments![&mut flows, width, &mut *progress];
                    MEDIAN.launch(&[(options.median as i32).into()], &filtering, &arguments)?;
                }
                for count in problem.batches() {
                    let steps = Argument::bytes(bytemuck::bytes_of(steps));
                    let arguments = arguments![
                        linear.view(),
                        &mut flows,
                        &mut duals,
                        width,
                        steps,
                        count,
                        settled,
                        &mut *progress
                    ];
                    ITERATE.launch(&[], &iterating, &arguments)?;
                }
            }
        }
        END.launch(&[], &pixels, &arguments![flows.view(), &*progress, flow])
    }
}
