//! The options of semi-global matching, and their limits.

use std::ops::Range;

use lumat_core::{Result, choices, ensure, options};

use crate::RemoveSpeckles;

/// Up to here sixteenths of a disparity fit 16 bits, and a lane's share of them fits its registers.
const MAX_DISPARITIES: u32 = 1024;
/// Up to here the costs of eight paths add up to less than 15 bits.
const MAX_PENALTY: u32 = 3600;
/// Up to here the excesses of two opposite paths add up to a byte.
const MAX_NARROW_PENALTY: u32 = 127;
/// Up to here the place of a pixel fits 31 bits.
pub(super) const MAX_SIDE: usize = 32768;

choices! {
    /// Which pixels of a 9x7 window a census code compares.
    pub enum Census {
        /// Each with the one opposite: 31 bits.
        Symmetric = "symmetric",
        /// Each with the middle one, leaving out its row and column: 48 bits.
        Plain = "plain",
    }
}

impl Census {
    /// The cost of a match beyond the right view's edges. A third of the bits is more than a true
    /// match costs and less than a false one, so surfaces carry on to where one camera alone sees.
    pub(super) fn outside_cost(self) -> u8 {
        match self {
            Self::Symmetric => 10,
            Self::Plain => 16,
        }
    }
}

options! {
    /// The options of [`StereoSgm`](super::StereoSgm).
    pub struct StereoSgmOptions {
        /// How many disparities are tried, from 1 to 1024.
        disparities: u32 = 128,
        /// The least of them, which may be negative.
        min_disparity: i32 = 0,
        /// 4 paths, along rows and columns, or 8 with the diagonals.
        paths: u32 = 4,
        /// The comparisons that describe a pixel.
        census: Census = Census::Symmetric,
        /// The penalty where neighbours differ by one disparity, in bits of a census code.
        p1: u32 = 10,
        /// The penalty where they differ by more, from `p1` to 3600. Above 127 it takes twice the
        /// memory, and more time.
        p2: u32 = 120,
        /// The step of brightness across which `p2` falls halfway to `p1`, in 255ths of the left
        /// view's range. With 0 it is constant.
        p2_edge: u32 = 16,
        /// A pixel is missing if this share of the cost of a disparity more than one away is below
        /// the winner's. With 1, none is.
        uniqueness: f64 = 0.95,
        /// Whether to refine each disparity to sixteenths of a pixel.
        subpixel: bool = true,
        /// A pixel is missing if its partner's own disparity differs by more. Negative, none is.
        left_right: i32 = 1,
        /// Patches of up to this many pixels are removed, as by `remove_speckles`. With 0, none is.
        speckle_size: u32 = 100,
        /// The most that neighbours within a patch differ by, in pixels.
        speckle_range: f64 = 1.0,
        /// Whether to fill what is missing from the background, as `fill_disparity` does.
        fill: bool = false,
        /// Whether a pipeline's step or a Python call also gives the confidence.
        confidence: bool = false,
    }
}

impl StereoSgmOptions {
    pub(super) fn check(&self) -> Result<()> {
        let Self { disparities, min_disparity, paths, p1, p2, p2_edge, uniqueness, .. } = *self;
        ensure!(
            (1..=MAX_DISPARITIES).contains(&disparities),
            "disparities is from 1 to {MAX_DISPARITIES}, not {disparities}; for more, raise \
             min_disparity or shrink the views"
        );
        ensure!(
            min_disparity.unsigned_abs() as usize <= MAX_SIDE,
            "min_disparity is from -{MAX_SIDE} to {MAX_SIDE}, not {min_disparity}"
        );
        ensure!(matches!(paths, 4 | 8), "paths is 4 or 8, not {paths}");
        ensure!(
            p2 <= MAX_PENALTY,
            "p2 is at most {MAX_PENALTY}, not {p2}; penalties count bits of a census code, so those \
             of StereoSGBM are too large: start from p1=10 p2=120"
        );
        ensure!(p1 <= p2, "p1 ({p1}) must not be above p2 ({p2}), the penalty for a larger jump");
        ensure!(p2_edge <= 255, "p2_edge is from 0 to 255, not {p2_edge}");
        ensure!(
            (0.0..=1.0).contains(&uniqueness),
            "uniqueness is a share from 0 to 1, not {uniqueness}; OpenCV's ratio of 5 is 0.95"
        );
        self.speckles().check().map_err(|error| error.context("speckle_range"))
    }

    pub(super) fn speckles(&self) -> RemoveSpeckles {
        RemoveSpeckles::default().size(self.speckle_size).range(self.speckle_range)
    }

    /// Whether the excesses of paths need 16 bits.
    pub(super) fn is_wide(&self) -> bool {
        self.p2 > MAX_NARROW_PENALTY
    }

    /// The disparity, counted from the least, that paths arrive at with no texture to go by. Both
    /// edges of the frame draw them towards 0.
    pub(super) fn unsupported(&self) -> i32 {
        (-self.min_disparity).clamp(0, self.disparities as i32 - 1)
    }

    /// The right pixels that some left pixel meets, as their x plus the least disparity.
    pub(super) fn right_columns(&self, width: usize) -> Range<isize> {
        let (least, width) = (self.min_disparity as isize, width as isize);
        least.max(1 - self.disparities as isize)..width.min(width + least)
    }
}
