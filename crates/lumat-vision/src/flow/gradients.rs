//! A frame beside its central differences, with a margin of repeated pixels to interpolate in.

use fearless_simd::prelude::*;
use lumat_core::cpu::{Scratch, for_each_strip_of};
use lumat_core::gpu::Source;
use lumat_core::kernel::{BuiltIn, on_device};
use lumat_core::{
    ImageView, ImageViewMut, Launch, Result, Size, arguments, cuda_source, with_simd,
};

use super::planes::{HEADER, Planes, repeat_ends};
use crate::frames::Kept;
use crate::lanes::{Floats, load};

static SOURCE: Source = cuda_source!("flow_gradients.cu", includes: [HEADER]);
// SAFETY: the kernel begins with the wait.
static KERNEL: BuiltIn = unsafe { BuiltIn::starting_early(&SOURCE, "flow_gradients") };

/// As in flow.cuh.
pub(super) const MARGIN: usize = 1;
const MARGINS: usize = 3;

pub(super) fn planes_of(size: Size) -> Planes {
    Planes::of(Size::new(size.width + MARGINS, size.height + MARGINS))
}

/// Three planes: the frame, and its gradient across and down.
pub(super) fn gradients<'a>(
    frame: ImageView<'_>,
    finest: Size,
    memory: &'a mut Kept,
) -> Result<ImageViewMut<'a>> {
    let planes = planes_of(frame.size());
    let mut target = planes.room(3, planes_of(finest), memory, frame)?;
    let launch = Launch::default().covering(planes.size);
    on_device(
        frame.device(),
        &mut target,
        // SAFETY: the kernel clamps what it reads, and the target has the margins.
        |target| unsafe { KERNEL.launch(&[], &launch, &arguments![frame, target]) },
        |target| on_cpu(frame, planes, target.view_mut()),
    )?;
    Ok(target)
}

fn on_cpu(frame: ImageView<'_>, planes: Planes, target: ImageViewMut<'_>) -> Result<()> {
    let (source, Size { width, height }) = (frame.rows::<f32>()?, frame.size());
    for_each_strip_of(target.rows_mut::<f32>()?, 16 * width, &|first, rows| {
        let (mut scratch, length) = (Scratch::default(), planes.stride + 2);
        let lines = scratch.values::<f32>(3 * length);
        for (y, row) in (first..).zip(rows) {
            for (step, line) in lines.chunks_mut(length).enumerate() {
                let from = &source[(y + step).saturating_sub(MARGIN + 1).min(height - 1)];
                line[MARGIN + 1..][..width].copy_from_slice(from);
                repeat_ends(line, MARGIN + 1, width);
            }
            with_simd!(simd => for x in planes.groups() {
                let half = Floats::splat(simd, 0.5);
                let across = (load(simd, lines, length + x + 2) - load(simd, lines, length + x)) * half;
                let down = (load(simd, lines, 2 * length + x + 1) - load(simd, lines, x + 1)) * half;
                planes.store([load(simd, lines, length + x + 1), across, down], row, x);
            });
        }
    });
    Ok(())
}
