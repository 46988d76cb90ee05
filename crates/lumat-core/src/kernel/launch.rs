//! How many threads a kernel gets.

use super::argument::{Argument, Given};
use super::signature::Signature;
use crate::gpu::LaunchShape;
use crate::{Result, Size, ensure, invalid};

const MAX_GRID: [usize; 3] = [i32::MAX as usize, 65535, 65535];
const MAX_BLOCK: [usize; 3] = [1024, 1024, 64];
const DEFAULT_THREADS: usize = 256;
/// A warp takes neighbouring pixels of one row.
const DEFAULT_BLOCK_WIDTH: usize = 32;

/// The grid, block and shared memory of a launch.
///
/// By default there is one thread for each pixel of the last image that is written (or else of the
/// first image), in blocks of 32x8. A kernel that reads only `blockIdx.x` gets a flat grid instead,
/// with one thread for each element that its parameter points at, in blocks of 256.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Launch {
    extent: Option<Extent>,
    block: Option<[usize; 3]>,
    shared_bytes: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Extent {
    Blocks([usize; 3]),
    Threads(Size),
}

/// What a compiled kernel allows of one block.
#[derive(Clone, Copy)]
pub(super) struct Limits {
    pub(super) threads: usize,
    pub(super) shared_bytes: usize,
}

impl Launch {
    /// Sets the blocks along x, y and z.
    #[must_use]
    pub fn grid(self, blocks: [usize; 3]) -> Self {
        Self { extent: Some(Extent::Blocks(blocks)), ..self }
    }

    /// Makes the grid cover this many threads along x and y, in place of an image's size.
    #[must_use]
    pub fn covering(self, threads: impl Into<Size>) -> Self {
        Self { extent: Some(Extent::Threads(threads.into())), ..self }
    }

    /// Sets the threads of a block along x, y and z.
    #[must_use]
    pub fn block(self, threads: [usize; 3]) -> Self {
        Self { block: Some(threads), ..self }
    }

    /// Sets the bytes of `extern __shared__` memory that each block gets.
    #[must_use]
    pub fn shared_bytes(self, shared_bytes: usize) -> Self {
        Self { shared_bytes, ..self }
    }

    pub(super) fn shape(
        &self,
        signature: &Signature,
        arguments: &[Argument<'_>],
        limits: Limits,
    ) -> Result<LaunchShape> {
        let extent = self.extent.map_or_else(|| extent_of(signature, arguments), Ok)?;
        let block = self.block.unwrap_or_else(|| default_block(extent, signature, limits));
        ensure!(
            is_within(block, MAX_BLOCK) && block.iter().product::<usize>() <= limits.threads,
            "a block of {block:?} threads is not possible: this kernel allows 1 to {} in all, and \
             at most 64 along z",
            limits.threads
        );
        let grid = match extent {
            Extent::Blocks(grid) => grid,
            Extent::Threads(size) => {
                [size.width.div_ceil(block[0]), size.height.div_ceil(block[1]), 1]
            }
        };
        ensure!(
            is_within(grid, MAX_GRID),
            "a grid of {grid:?} blocks is not possible: each side is from 1 to {MAX_GRID:?}; use \
             larger blocks, or launch on parts of the image"
        );
        ensure!(
            self.shared_bytes <= limits.shared_bytes,
            "{} bytes of shared memory are too many: this kernel can have {} on this GPU",
            self.shared_bytes,
            limits.shared_bytes
        );
        let [grid, block] = [grid, block].map(|sides| sides.map(|side| side as u32));
        Ok(LaunchShape { grid, block, shared_bytes: self.shared_bytes as u32 })
    }
}

fn is_within(sides: [usize; 3], limits: [usize; 3]) -> bool {
    sides.iter().zip(limits).all(|(side, limit)| (1..=limit).contains(side))
}

fn extent_of(signature: &Signature, arguments: &[Argument<'_>]) -> Result<Extent> {
    let images = arguments.iter().zip(&signature.parameters).filter_map(|(argument, parameter)| {
        let is_written = matches!(argument.0, Given::Write(_)) && !parameter.is_const;
        Some((argument.image()?, parameter, is_written))
    });
    // An input is borrowed for writing if its pointer lacks const, and inputs come first.
    let (image, parameter, _) = (images.clone().rfind(|&(.., is_written)| is_written))
        .or_else(|| images.clone().next())
        .ok_or_else(|| invalid!("it needs at least one image"))?;
    Ok(Extent::Threads(signature.threads_for(parameter, &image)))
}

fn default_block(extent: Extent, signature: &Signature, limits: Limits) -> [usize; 3] {
    let threads = DEFAULT_THREADS.min(limits.threads);
    if signature.is_flat {
        return [threads, 1, 1];
    }
    let mut rows = (threads / DEFAULT_BLOCK_WIDTH).max(1);
    if let Extent::Threads(size) = extent {
        // Very tall images need taller blocks, to stay within the grid's limit.
        rows = rows.max(size.height.div_ceil(MAX_GRID[1]).next_power_of_two()).min(threads);
    }
    [threads / rows, rows, 1]
}
