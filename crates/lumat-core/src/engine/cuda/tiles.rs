//! The host's side of `Tiles` in `lumat/engine.cuh`.

use crate::gpu::{LaunchShape, WARP};
use crate::{Result, Size, ensure};

/// `BLOCK_WARPS` in `lumat/rows.cuh`.
const BLOCK_WARPS: u32 = 8;
const BLOCK_SHARED_BYTES: u32 = 32 << 10;

#[repr(C)]
struct Divisor {
    value: u32,
    multiplier: u32,
    shift: u32,
}

impl Divisor {
    /// The reciprocal, rounded up to 33 bits, of which the top one is implied.
    fn new(value: u32) -> Self {
        let shift = value.next_power_of_two().trailing_zeros();
        let multiplier = (1u64 << (32 + shift)).div_ceil(value.into()) as u32;
        Self { value, multiplier, shift }
    }
}

#[repr(C)]
pub(super) struct Tiles {
    size: [u32; 2],
    tile: [u32; 2],
    across: Divisor,
    down: Divisor,
    count: u32,
}

impl Tiles {
    pub(super) fn new(size: Size, tile: Size, items: usize) -> Result<Self> {
        let (across, down) = (size.width.div_ceil(tile.width), size.height.div_ceil(tile.height));
        let count = (across * down).saturating_mul(items);
        ensure!(
            count <= i32::MAX as usize,
            "{items} image(s) of {size} are too much for one launch"
        );
        Ok(Self {
            size: [size.width as u32, size.height as u32],
            tile: [tile.width as u32, tile.height as u32],
            across: Divisor::new(across as u32),
            down: Divisor::new(down as u32),
            count: count as u32,
        })
    }

    /// Blocks have fewer warps where each needs much shared memory, so that several fit at once.
    pub(super) fn launch_shape(&self, warp_bytes: u32, most_bytes: u32) -> LaunchShape {
        let fitting = most_bytes.min(BLOCK_SHARED_BYTES) / warp_bytes.max(1);
        let warps = 1 << fitting.clamp(1, BLOCK_WARPS).ilog2();
        let (blocks, threads) = (self.count.div_ceil(warps), warps * WARP as u32);
        LaunchShape {
            grid: [blocks, 1, 1],
            block: [threads, 1, 1],
            shared_bytes: warps * warp_bytes,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reciprocals_divide_exactly() {
        const TOP: u32 = i32::MAX as u32;
        for value in [1, 2, 3, 7, 8, 641, 65535, 65537, 1 << 30, TOP] {
            let Divisor { multiplier, shift, .. } = Divisor::new(value);
            for number in
                [0, 1, value - 1, value, TOP / value * value - 1, TOP / value * value, TOP]
            {
                let high = ((u64::from(number) * u64::from(multiplier)) >> 32) as u32;
                assert_eq!((high + number) >> shift, number / value, "{number} / {value}");
            }
        }
    }
}
