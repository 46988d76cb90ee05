//! The formats of disparity and depth.

use lumat_core::{Color, PixelFormat, Result, SampleType, ensure};

/// Disparity, or depth in metres, with NaN where there is no value.
pub(crate) const MAP: PixelFormat = PixelFormat::new(Color::Gray, SampleType::F32);
/// A depth camera's own counts, with 0 where there is no value.
pub(crate) const RAW_DEPTH: PixelFormat = PixelFormat::new(Color::Gray, SampleType::U16);

pub(crate) fn check_raw_depth(format: PixelFormat) -> Result<()> {
    ensure!(
        format.sample() != SampleType::U8,
        "the depth is {format}. If that is a picture of depth, its colours or 256 grays no longer hold \
         the distances: save the camera's own 16-bit frame, as PNG, TIFF, .npy or raw. If it is the \
         colour frame, swap the two"
    );
    let remedy = match format.sample() {
        _ if format.channels() > 1 => "`split` gives its channels",
        sample if sample.is_float() => {
            "the step `convert type=u16 scale=1000` turns metres into that"
        }
        _ => "the step `convert type=u16` keeps its counts",
    };
    ensure!(
        format.channels() == 1 && format.sample() == SampleType::U16,
        "raw depth is one channel of u16, not {format}; {remedy}"
    );
    Ok(())
}

/// The metres in one count of raw depth.
pub(crate) fn depth_unit(unit: f64) -> Result<f32> {
    ensure!(
        (1e-9..=1e9).contains(&unit),
        "the depth unit is the length of one count, such as 0.001 m, and cannot be {unit}"
    );
    Ok(unit as f32)
}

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
