//! Launching the kernels of `align.cu`.

use bytemuck::bytes_of;
use lumat_core::gpu::Source;
use lumat_core::kernel::BuiltIn;
use lumat_core::{
    Argument, Color, Image, ImageView, ImageViewMut, Launch, PixelFormat, Result, SampleType,
    arguments, cuda_source,
};

use super::projection::Projection;
use crate::camera::{CAMERA_SOURCE, Rays};

static SOURCE: Source = cuda_source!("align.cu", includes: [CAMERA_SOURCE]);
// SAFETY: each of the three waits for earlier kernels before its first load.
static SPLAT: BuiltIn = unsafe { BuiltIn::starting_early(&SOURCE, "splat_depth") };
// SAFETY: as above.
static RESOLVE: BuiltIn = unsafe { BuiltIn::starting_early(&SOURCE, "resolve_depth") };
// SAFETY: as above.
static LOCATE: BuiltIn = unsafe { BuiltIn::starting_early(&SOURCE, "locate_in_color") };

const BLOCK: [usize; 3] = [32, 8, 1];
/// The pixels that a thread of `resolve_depth` takes.
const RUN: usize = 4;

#[derive(Default)]
pub(super) struct Memory {
    /// All 0 between frames. Its rows hold whole runs.
    nearness: Option<Image>,
}

impl Memory {
    pub(super) fn splat(
        &mut self,
        projection: &Projection,
        corners: &Rays,
        depth: ImageView<'_>,
        target: &mut ImageViewMut<'_>,
    ) -> Result<()> {
        let (runs, height) = (target.width().div_ceil(RUN), target.height());
        // It is given back only once it is sure to be cleared again.
        let mut nearness = match self.nearness.take() {
            Some(kept) if kept.device() == depth.device() => kept,
            _ => {
                let format = PixelFormat::new(Color::None, SampleType::I32);
                Image::zeros((RUN * runs, height), format, depth.device())?
            }
        };
        let (fields, launch) = (projection.for_cuda(), Launch::default().block(BLOCK));
        let (steps, fields) = (bytes_of(&corners.steps), bytes_of(&fields));
        let (steps, fields) = (Argument::bytes(steps), Argument::bytes(fields));
        let constants = [projection.camera.lens_kind().into(), projection.needs_all_corners.into()];
        let arguments = arguments![depth, &corners.table, steps, fields, &mut nearness];
        // SAFETY: the rays are those of the depth's corners, and rectangles are cut to the colour
        // camera's size, which both other images have at least.
        unsafe {
            SPLAT.launch(&constants, &launch.covering(depth.size()), &arguments)?;
            RESOLVE.launch(
                &[],
                &launch.covering((runs, height)),
                &arguments![&mut nearness, target],
            )?;
        }
        self.nearness = Some(nearness);
        Ok(())
    }
}

pub(super) fn locate(
    projection: &Projection,
    centers: &Rays,
    depth: ImageView<'_>,
    nearest: Option<ImageView<'_>>,
    [width, height]: [f32; 2],
    target: &mut ImageViewMut<'_>,
) -> Result<()> {
    let fields = projection.for_cuda();
    let (steps, fields) = (bytes_of(&centers.steps), bytes_of(&fields));
    let (steps, fields) = (Argument::bytes(steps), Argument::bytes(fields));
    let arguments =
        arguments![depth, &centers.table, steps, fields, nearest, width, height, target];
    let constants = [projection.camera.lens_kind().into()];
    // SAFETY: the rays and the target have the depth's size, and `nearest` the colour camera's.
    unsafe { LOCATE.launch(&constants, &Launch::default().block(BLOCK), &arguments) }
}
