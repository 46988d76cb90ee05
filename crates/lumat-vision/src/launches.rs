//! Shapes of launches.

use lumat_core::{Device, Launch, Result, Size};

const THREADS: usize = 256;

pub(crate) fn blocks(count: usize, threads: usize) -> Launch {
    Launch::default().grid([count.max(1), 1, 1]).block([threads, 1, 1])
}

pub(crate) fn tiles(size: Size, tile: Size) -> Size {
    Size::new(size.width.div_ceil(tile.width), size.height.div_ceil(tile.height))
}

/// A block of 256 threads for each tile, as vision.cuh's `corner_of` counts them.
pub(crate) fn over_tiles(size: Size, tile: Size) -> Launch {
    blocks(tiles(size, tile).area(), THREADS)
}

/// So many blocks of 256 threads for each multiprocessor, for a kernel that loops over its work.
pub(crate) fn resident_blocks(device: Device, each: usize) -> Result<Launch> {
    let multiprocessors = if device == Device::Cpu { 1 } else { device.info()?.multiprocessors };
    Ok(blocks(each * multiprocessors as usize, THREADS))
}

/// The one block of a kernel that lists things in order, with vision.cuh's `place_in_list`.
pub(crate) fn listing_block() -> Launch {
    blocks(1, 1024)
}
