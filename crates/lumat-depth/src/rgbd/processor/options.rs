//! What a processor does to each pair of frames.

use lumat_core::{Color, choices, options};

use crate::{FillFrom, MissingPoint, Persistence};

choices! {
    /// The camera whose view the results share.
    pub enum AlignTo {
        /// Depth moves to the colour camera's pixels.
        Color = "color",
        /// Colour moves to the depth camera's pixels.
        Depth = "depth",
    }
}

choices! {
    /// The depth that points are made from.
    pub enum PointsOf {
        /// The aligned depth, so that each point has the colour of its own pixel.
        Aligned = "aligned",
        /// The filtered depth ahead of alignment, in the depth camera's frame.
        Depth = "depth",
        /// There are no points.
        None = "none",
    }
}

options! {
    /// The options of [`RgbdProcessor`](super::RgbdProcessor). The filters run in the order in which
    /// they stand here, and all are off unless set.
    pub struct RgbdProcessorOptions {
        /// The camera whose view the results share.
        to: AlignTo = AlignTo::Color,
        /// What the colour frame is converted to.
        color: Color = Color::Rgb,
        /// The depth that points are made from.
        points: PointsOf = PointsOf::Aligned,
        /// What a pixel without depth gives as its point.
        missing: MissingPoint = MissingPoint::Nan,
        /// With `to=depth`, whether what the colour camera cannot see stays black.
        occlusion: bool = true,
        /// The factor of `decimate_depth`, 2 to 8. 1 is none.
        decimation: u32 = 1,
        /// The nearest distance to keep, in metres.
        min_distance: Option<f64> = None,
        /// The farthest distance to keep.
        max_distance: Option<f64> = None,
        /// Whether `spatial_filter` runs.
        spatial: bool = false,
        /// Its `alpha`.
        spatial_alpha: f64 = 0.5,
        /// Its `delta`.
        spatial_delta: u32 = 20,
        /// Its `iterations`.
        spatial_iterations: u32 = 2,
        /// Its `fill`.
        spatial_fill: u32 = 0,
        /// Whether `temporal_filter` runs.
        temporal: bool = false,
        /// Its `alpha`.
        temporal_alpha: f64 = 0.4,
        /// Its `delta`.
        temporal_delta: u32 = 20,
        /// Its `persistence`.
        temporal_persistence: Persistence = Persistence::TwoOfFour,
        /// The `source` of `fill_depth`, which runs if this is set.
        fill: Option<FillFrom> = None,
        /// Whether the results are brought to the host, and waited for.
        download: bool = false,
        /// Whether frames and results lie in memory that the host and the GPU share, so that nothing
        /// is uploaded or downloaded. Unset, they do on an integrated GPU, such as a Jetson's.
        mapped: Option<bool> = None,
    }
}
