//! From candidates, found in any order, to a list in a defined one, without waiting for a GPU.
//!
//! A candidate is a [`key`]: a score above a place. The greater key is the better, and no two of a
//! list are equal. Kernels append theirs to [`Candidates`] with `lumat/lists.cuh`; the CPU has
//! [`gather`], [`best`] and [`spread`], which give the same lists.

mod cpu;
mod cuda;
#[cfg(test)]
mod tests;

pub use cpu::{best, for_each_flag, gather, records, spread};
pub use cuda::{Candidates, over_list};

use crate::{Result, Size, ensure};

/// The most candidates, and the most places.
const MAX_PLACES: usize = i32::MAX as usize;

/// `Key::of` in `lumat/lists.cuh`. The bits of a float that is not negative will do for a score.
#[inline]
pub fn key(score: u32, place: u32) -> u64 {
    u64::from(score) << 32 | u64::from(place)
}

/// The score and the place of a [`key`].
#[inline]
pub fn key_parts(key: u64) -> (u32, u32) {
    ((key >> 32) as u32, key as u32)
}

/// Checks that a key can tell the pixels of an image apart.
pub fn check_places(size: Size) -> Result<()> {
    ensure!(
        size.area() <= MAX_PLACES,
        "the image must have fewer than 2^31 pixels, and is {size}; search it in parts"
    );
    Ok(())
}

/// A least distance between the points of an image, whose places are `y * width + x`.
#[derive(Clone, Copy, Debug)]
pub struct Spacing {
    size: Size,
    /// The greatest squared distance that is too small.
    near: u64,
}

impl Spacing {
    /// A batch of discs then has fewer than 2³² rows.
    const MAX_DISTANCE: f64 = 1e6;

    /// Checks `distance`, in pixels, and the size.
    pub fn new(size: Size, distance: f64) -> Result<Self> {
        check_places(size)?;
        ensure!(
            (0.0..=Self::MAX_DISTANCE).contains(&distance),
            "`distance` must be from 0 to {}, and is {distance}",
            Self::MAX_DISTANCE
        );
        Ok(Self { size, near: ((distance * distance).ceil() as u64).saturating_sub(1) })
    }

    /// No more points than this can keep the distance.
    pub fn most_points(self) -> usize {
        // Any two pixels of such a square are too near.
        let side = (self.near / 2).isqrt() as usize + 1;
        self.size.width.div_ceil(side) * self.size.height.div_ceil(side)
    }

    /// Whether no two pixels are too near.
    fn allows_all(self) -> bool {
        self.near == 0
    }

    /// How far along an axis a point keeps others away.
    fn reach(self) -> usize {
        self.near.isqrt() as usize
    }
}
