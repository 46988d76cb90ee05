//! What is searched and where, and the rules that turn costs into a disparity.

use bytemuck::{Pod, Zeroable};
use lumat_core::{Rect, Result, Size, ensure};

use super::StereoBmOptions;

const MAX_DISPARITIES: u32 = 1024;
/// Up to here f32 holds a disparity to 1/8 pixel or better.
const MAX_MINIMUM: i32 = 1 << 20;

impl StereoBmOptions {
    pub(super) fn check(&self) -> Result<()> {
        let Self { disparities, min_disparity, size, cap, uniqueness_ratio, .. } = *self;
        ensure!(
            (1..=MAX_DISPARITIES).contains(&disparities),
            "disparities is from 1 to {MAX_DISPARITIES}, not {disparities}; for larger ones, raise \
             min_disparity or shrink the views"
        );
        ensure!(
            (-MAX_MINIMUM..=MAX_MINIMUM).contains(&min_disparity),
            "min_disparity is from -{MAX_MINIMUM} to {MAX_MINIMUM}, not {min_disparity}"
        );
        ensure!(
            (5..=255).contains(&size) && size % 2 == 1,
            "size is an odd number from 5 to 255, not {size}"
        );
        ensure!((1..=63).contains(&cap), "cap is from 1 to 63, not {cap}");
        ensure!(
            uniqueness_ratio <= 100,
            "uniqueness_ratio is from 0 to 100 per cent, not {uniqueness_ratio}"
        );
        Ok(())
    }
}

/// The options at one size of image. The kernels have the same struct.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Search {
    /// The pixels that can have a value. The first one's block starts in row 0.
    x: u32,
    pub(super) width: u32,
    pub(super) height: u32,
    pub(super) size: u32,
    pub(super) count: u32,
    largest: i32,
    pub(super) cap: u32,
    pub(super) texture: u32,
    uniqueness_ratio: u32,
    subpixel: u32,
}

impl Search {
    /// `None` if no block fits at every disparity.
    pub(super) fn new(options: &StereoBmOptions, image: Size) -> Option<Self> {
        let StereoBmOptions { disparities: count, min_disparity, size, .. } = *options;
        let largest = min_disparity + count as i32 - 1;
        let [before, after] = [largest, -min_disparity].map(|shift| shift.max(0) as u32);
        let within = |side: usize, margins: u32| {
            u32::try_from(side).ok()?.checked_sub(margins + size - 1).filter(|&rest| rest > 0)
        };
        Some(Self {
            x: before + size / 2,
            width: within(image.width, before + after)?,
            height: within(image.height, 0)?,
            size,
            count,
            largest,
            cap: options.cap,
            texture: options.texture,
            uniqueness_ratio: options.uniqueness_ratio,
            subpixel: options.subpixel.into(),
        })
    }

    /// The pixels that can have a value.
    pub(super) fn region(&self) -> Rect {
        let [x, y, width, height] =
            [self.x, self.size / 2, self.width, self.height].map(|it| it as usize);
        Rect::new(x, y, width, height)
    }

    /// The column where the first pixel's block starts in the left view, and its first candidate in
    /// the right.
    pub(super) fn starts(&self) -> [usize; 2] {
        [self.largest.max(0), (-self.largest).max(0)].map(|column| column as usize)
    }

    /// No cost is higher.
    pub(super) fn highest_cost(&self) -> u32 {
        2 * self.cap * self.size * self.size
    }

    /// A rival that costs this much or less makes the `best` cost ambiguous.
    #[inline(always)]
    pub(super) fn rival_limit(&self, best: u32) -> Option<u32> {
        (self.uniqueness_ratio > 0).then(|| best + best * self.uniqueness_ratio / 100)
    }

    /// The disparity of the best candidate, from its cost and those before and after it.
    #[inline(always)]
    pub(super) fn disparity(&self, index: usize, best: u32, sides: [Option<u32>; 2]) -> f32 {
        let whole = (self.largest - index as i32) as f32;
        let ([Some(before), Some(after)], 1) = (sides, self.subpixel) else { return whole };
        // Where two lines of opposite slope through the three costs meet. The first of equal costs
        // is the best, so the slope is not 0.
        whole + (after as i32 - before as i32) as f32 / (2 * (before.max(after) - best)) as f32
    }
}
