//! Maps of disparity or depth: one channel of f32, with NaN where there is no value.

use lumat_core::{Color, PixelFormat, Result, SampleType, ensure};

pub(crate) const MAP: PixelFormat = PixelFormat::new(Color::Gray, SampleType::F32);

/// Refuses what is not disparity in pixels. Integers are mostly sixteenths, which would give a scene
/// 16 times too small.
pub(crate) fn check_disparity(format: PixelFormat) -> Result<()> {
    ensure!(
        format.channels() == 1 && format.sample() == SampleType::F32,
        "disparity is one channel of f32 in pixels, not {format}; `disparity_from_x16` converts the \
         i16 of OpenCV and libSGM, and `convert type=f32` whole pixels"
    );
    Ok(())
}
