//! Four launches: patches within tiles, across their seams, their sizes, and the result.

use lumat_core::gpu::{Source, WARP};
use lumat_core::kernel::BuiltIn;
use lumat_core::{
    Color, Image, ImageView, ImageViewMut, Launch, PixelFormat, Result, SampleType, arguments,
    cuda_source,
};

use super::Limits;

static SOURCE: Source = cuda_source!("speckles.cu");
// SAFETY: the kernel starts with the wait.
static JOIN_TILES: BuiltIn = unsafe { BuiltIn::starting_early(&SOURCE, "join_tiles") };
// SAFETY: likewise.
static JOIN_SEAMS: BuiltIn = unsafe { BuiltIn::starting_early(&SOURCE, "join_seams") };
// SAFETY: likewise.
static COUNT_PATCHES: BuiltIn = unsafe { BuiltIn::starting_early(&SOURCE, "count_patches") };
// SAFETY: likewise.
static DROP_SMALL: BuiltIn = unsafe { BuiltIn::starting_early(&SOURCE, "drop_small") };

// As in speckles.cu.
const TILE_ROWS: usize = 16;

const WORDS: PixelFormat = PixelFormat::new(Color::None, SampleType::I32);

pub(super) fn remove(
    map: ImageView<'_>,
    Limits { size, range }: Limits,
    target: &mut ImageViewMut<'_>,
) -> Result<()> {
    let words = || Image::empty_beside(map, map.size(), WORDS);
    let (mut parents, mut counts, pixels) = (words()?, words()?, map.size().area());
    let (tiles, threads) =
        (map.width().div_ceil(WARP) * map.height().div_ceil(TILE_ROWS), WARP * TILE_ROWS);
    let flat = |blocks, threads| Launch::default().grid([blocks, 1, 1]).block([threads, 1, 1]);
    let (each_tile, each_pixel) = (flat(tiles, threads), flat(pixels.div_ceil(threads), threads));
    // SAFETY: all images have the map's size, and those of words are packed.
    unsafe {
        JOIN_TILES.launch(&[], &each_tile, &arguments![map, range, &mut parents, &mut counts])?;
        let seams = flat(tiles, 2 * WARP);
        JOIN_SEAMS.launch(&[], &seams, &arguments![map, range, size, &mut parents, &counts])?;
        COUNT_PATCHES.launch(&[], &each_pixel, &arguments![pixels, &mut parents, &mut counts])?;
        DROP_SMALL.launch(&[], &each_tile, &arguments![map, size, &parents, &counts, target])
    }
}
