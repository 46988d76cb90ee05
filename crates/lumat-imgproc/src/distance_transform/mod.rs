//! The distance from each pixel to the nearest zero.

mod cuda;
mod euclidean;
mod steps;
#[cfg(test)]
mod tests;

use lumat_core::engine::Chain;
use lumat_core::kernel::on_device;
use lumat_core::operation::{ChainOperation, Declaration};
use lumat_core::{
    Color, Operand, PixelFormat, Result, SampleType, chain_operation, choices, ensure,
};

use crate::regions::check_one_channel;

pub(crate) const DECLARATIONS: &[Declaration] = &[DistanceTransform::DECLARATION];

const DISTANCES: PixelFormat = PixelFormat::new(Color::Gray, SampleType::F32);
/// Up to here f32 counts steps exactly, and a squared distance times a width fits in 64 bits.
const MAX_SIDE: usize = 1 << 20;

choices! {
    /// How [`distance_transform()`] measures.
    pub enum DistanceMetric {
        /// √(dx² + dy²).
        Euclidean = "euclidean",
        /// |dx| + |dy|.
        L1 = "l1",
        /// The greater of |dx| and |dy|.
        Chessboard = "chessboard",
    }
}

chain_operation! {
    /// Gives each pixel of a mask, one channel of any type, its exact distance to the nearest pixel
    /// that is zero. The result is gray f32. If no pixel is zero, it is infinite everywhere.
    ///
    /// Every device gives the same bits, and far distances take about as long as near ones. A side
    /// is at most 2²⁰ pixels. Equal to OpenCV's `distanceTransform` with `DIST_L1` and `DIST_C`, and
    /// within 10⁻⁶ of its value with `DIST_L2` and `DIST_MASK_PRECISE`.
    pub fn distance_transform(image), distance_transform_into;
    samples ["gray u8", "gray i8: metric=l1", "gray u8: metric=chessboard"];
    pub struct DistanceTransform {
        /// How distance is measured.
        metric: DistanceMetric = DistanceMetric::Euclidean,
    }
}

impl ChainOperation for DistanceTransform {
    fn extend<'a>(&self, chain: &mut Chain<'a>, _: &[Operand<'a>]) -> Result<()> {
        let (size, metric) = (chain.size(), self.metric);
        check_one_channel(chain.format())?;
        ensure!(
            size.width.max(size.height) <= MAX_SIDE,
            "{size} is too large: a side is at most {MAX_SIDE} pixels; process it in parts"
        );
        chain.transform(size, DISTANCES, move |mask, mut target| {
            on_device(
                mask.device(),
                &mut target,
                |target| cuda::measure(mask, metric, target),
                |target| match metric {
                    DistanceMetric::Euclidean => euclidean::measure(mask, target),
                    _ => steps::measure(mask, metric == DistanceMetric::Chessboard, target),
                },
            )
        })
    }
}
