//! Launching a kernel that starts with `count_tile`.

use lumat_core::gpu::{Source, Zeros};
use lumat_core::kernel::{BuiltIn, Constant};
use lumat_core::{
    Argument, Color, Image, ImageView, Launch, PixelFormat, Result, SampleType, arguments,
    cuda_source, fill,
};
use smallvec::SmallVec;

use super::count::Tiling;

pub(super) static COUNT: Source = cuda_source!("count.cuh");

/// `COUNT_THREADS` in `count.cuh`.
const THREADS: usize = 1024;
const BYTES_PER_THREAD: usize = 64;
/// Each block adds all its bins to the tally, so there are no more than fill a large GPU once.
const MAX_BLOCKS: usize = 128;
/// Up to here, clearing the tally needs no launch.
const SMALL_TALLY_BYTES: usize = 8 << 10;

/// Runs `kernel<Pixel, constant>(image, mask, tiling, tallies, rest...)`.
///
/// # Safety
/// The kernel counts `bins` bins for each channel, and stays within the images of `rest`.
pub(super) unsafe fn count<const MORE: usize>(
    kernel: &BuiltIn,
    constant: Constant,
    image: ImageView<'_>,
    mask: Option<ImageView<'_>>,
    tiling: Tiling,
    bins: usize,
    rest: [Argument<'_>; MORE],
) -> Result<()> {
    let (tile, tiles) = (tiling.tile, tiling.tiles);
    let row_bytes = (tile.width * image.format().pixel_bytes()).next_multiple_of(16);
    let wanted = (row_bytes * tile.height).div_ceil(THREADS * BYTES_PER_THREAD);
    let blocks = wanted.min(MAX_BLOCKS.div_ceil(tiles.area()));
    let shape = [tile.width, tile.height, tiles.width, tiles.height, blocks].map(|it| it as i32);

    let words = image.channels() * bins + 1;
    let (small, mut large);
    let tallies = if 4 * words * tiles.area() <= SMALL_TALLY_BYTES {
        small = Zeros::new(4 * words * tiles.area(), image.device())?;
        Argument::from(&small)
    } else {
        let format = PixelFormat::new(Color::None, SampleType::I32);
        large = Image::empty_beside(image, (words, tiles.area()), format)?;
        fill(&mut large, 0)?;
        Argument::from(&mut large)
    };
    let first = arguments![image, mask, Argument::bytes(bytemuck::bytes_of(&shape)), tallies];
    let arguments: SmallVec<[_; 8]> = first.into_iter().chain(rest).collect();
    let launch = Launch::default().grid([blocks * tiles.area(), 1, 1]).block([THREADS, 1, 1]);
    // SAFETY: each tile has a cleared tally, and the rest is the caller's contract.
    unsafe { kernel.launch(&[image.format().into(), constant], &launch, &arguments) }
}
