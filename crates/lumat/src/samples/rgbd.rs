//! The RGB-D frames that examples and the benchmark use: the room of the sample stereo pair.

use lumat_core::{Color, Image, PixelFormat, Result, SampleType, Size};
use lumat_depth::RgbdCalibration;

use crate::{sample_stereo_calibration, sample_stereo_pair};

const UNIT: f64 = 0.001;

/// Renders boxes and balls in a room: raw depth in millimetres, and 8-bit RGB from a camera beside the
/// depth camera. Both are host images.
pub fn sample_rgbd_frames(size: impl Into<Size>) -> Result<(Image, Image)> {
    let size = size.into();
    let (rig, (_, color, disparity)) =
        (sample_stereo_calibration(size)?, sample_stereo_pair(size)?);
    let counts = (rig.left().focal_lengths()[0] * rig.baseline() / UNIT) as f32;
    let depths = disparity.to_vec::<f32>()?.into_iter().map(|it| (counts / it).round() as u16);
    let format = PixelFormat::new(Color::Gray, SampleType::U16);
    Ok((Image::from_vec(size, format, depths.collect())?, color))
}

/// The calibration of [`sample_rgbd_frames`]: two like pinhole cameras, 125 mm apart.
pub fn sample_rgbd_calibration(size: impl Into<Size>) -> Result<RgbdCalibration> {
    let rig = sample_stereo_calibration(size)?;
    RgbdCalibration::new(rig.left(), rig.right(), &rig.rotation(), &rig.translation().into(), UNIT)
}
