//! Four launches: the ridges, two for their forest, and the edges.

use lumat_core::gpu::Source;
use lumat_core::kernel::BuiltIn;
use lumat_core::{ImageViewMut, Rect, Result, Size, arguments, cuda_source};

use super::{Gradients, Levels};
use crate::regions::cuda::{HEADER, flat, grow_forest};
use crate::regions::empty_planes;

static SOURCE: Source = cuda_source!("canny.cu", includes: [HEADER]);
// SAFETY: the kernel starts with the wait.
static FIND_RIDGES: BuiltIn = unsafe { BuiltIn::starting_early(&SOURCE, "find_ridges") };
// SAFETY: likewise.
static WRITE_EDGES: BuiltIn = unsafe { BuiltIn::starting_early(&SOURCE, "write_edges") };

// As in canny.cu.
const THREADS: usize = 256;
const RIDGE_TILE: Size = Size::new(240, 32);
const EDGES_PER_WARP: usize = 512;

pub(super) fn detect(
    gradients: Gradients<'_>,
    Levels { low, high, l2 }: Levels,
    target: &mut ImageViewMut<'_>,
) -> Result<()> {
    let (image, dy, size) = match gradients {
        Gradients::Sobel { image, size } => (image, None, size as i32),
        Gradients::Given { dx, dy } => (dx, Some(dy), 1),
    };
    let mut planes = empty_planes(image, 2)?;
    let (words, height) = (planes.width() / 2, image.height());
    let tiles = (32 * words).div_ceil(RIDGE_TILE.width) * height.div_ceil(RIDGE_TILE.height);
    let constants = [image.format().into(), size.into(), l2.into()];
    let arguments = arguments![image, dy, low, high, &mut planes];
    // SAFETY: the kernel reads within the images, which have one size, and fills their planes.
    unsafe { FIND_RIDGES.launch(&constants, &flat(tiles, THREADS), &arguments)? };

    let plane = |index| planes.crop(Rect::new(index * words, 0, words, height));
    let mut parents = grow_forest(plane(0)?, Some(plane(1)?), true)?;
    let warps = image.width().div_ceil(EDGES_PER_WARP) * height;
    let launch = flat(warps.div_ceil(THREADS / 32), THREADS);
    // SAFETY: the forest is that of the plane, which covers the target.
    unsafe { WRITE_EDGES.launch(&[], &launch, &arguments![plane(0)?, &mut parents, target]) }
}
