//! The forest on a GPU, in two launches.

use lumat_core::gpu::Source;
use lumat_core::kernel::BuiltIn;
use lumat_core::{Image, ImageView, Launch, Result, Size, arguments, cuda_source};

use super::{WORDS, empty_planes};

/// What kernels that read masks or the forest include.
pub(crate) static HEADER: Source = cuda_source!("regions.cuh");
static SOURCE: Source = cuda_source!("regions.cu", includes: [HEADER]);
// SAFETY: the kernel starts with the wait.
static PACK: BuiltIn = unsafe { BuiltIn::starting_early(&SOURCE, "pack_mask") };
// SAFETY: likewise.
static JOIN_TILES: BuiltIn = unsafe { BuiltIn::starting_early(&SOURCE, "join_tiles") };
// SAFETY: likewise.
static JOIN_SEAMS: BuiltIn = unsafe { BuiltIn::starting_early(&SOURCE, "join_seams") };

// As in regions.cuh.
const WORD_RUNS: usize = 16;
const TILE: Size = Size::new(8, 32);
const SEAM_THREADS: usize = 320;

/// A flat grid of `blocks`, each of `threads`.
pub(crate) fn flat(blocks: usize, threads: usize) -> Launch {
    Launch::default().grid([blocks, 1, 1]).block([threads, 1, 1])
}

fn tiles(bits: Size) -> usize {
    bits.width.div_ceil(TILE.width) * bits.height.div_ceil(TILE.height)
}

/// A block for each tile of a plane of `bits`, with a thread for each word.
pub(crate) fn by_tiles(bits: Size) -> Launch {
    flat(tiles(bits), TILE.area())
}

/// A plane of the pixels of `image` that are not zero.
pub(crate) fn pack(image: ImageView<'_>) -> Result<Image> {
    let mut bits = empty_planes(image, 1)?;
    let launch = by_tiles(bits.size());
    // SAFETY: the kernel reads the image, and writes the plane that was made for it.
    unsafe { PACK.launch(&[image.sample().into()], &launch, &arguments![image, &mut bits])? };
    Ok(bits)
}

/// Like [`Forest::grow`](super::cpu::Forest::grow). Gives the memory of a `Forest` of regions.cuh.
pub(crate) fn grow_forest(
    bits: ImageView<'_>,
    seeds: Option<ImageView<'_>>,
    diagonal: bool,
) -> Result<Image> {
    let mut parents = Image::empty_beside(bits, (bits.size().area() + 1, WORD_RUNS), WORDS)?;
    let (constants, size) = ([diagonal.into()], bits.size());
    // SAFETY: the planes have one size, and there is a parent for each run that a word can hold.
    unsafe {
        JOIN_TILES.launch(&constants, &by_tiles(size), &arguments![bits, seeds, &mut parents])?;
        let launch = flat(tiles(size), SEAM_THREADS);
        JOIN_SEAMS.launch(&constants, &launch, &arguments![bits, &mut parents])?;
    }
    Ok(parents)
}
