//! Whether a calibration was made for the pictures at hand.

use lumat_core::{Result, Size, ensure};

use super::calibration::{Rectification, StereoCalibration};
use crate::Camera;

/// Whether `middle` is that of a picture of another scale than `size`: off the same way on both axes.
fn is_of_another_scale(middle: [f64; 2], size: Size) -> bool {
    const MOST: f64 = 1.15;
    let [across, down] = [(middle[0], size.width), (middle[1], size.height)]
        .map(|(place, side)| (2.0 * place + 1.0) / side as f64);
    across.min(down) > MOST || across.max(down) < 1.0 / MOST
}

pub(super) fn check_size(
    calibration: &StereoCalibration,
    size: Size,
    rectified: Option<Size>,
) -> Result<()> {
    let remedy = |is_double: bool| match is_double {
        true => "if a frame holds both views side by side, split it first",
        false => "use pictures of the calibrated size, or a calibration for these",
    };
    if let Some(stated) = calibration.size() {
        let other =
            rectified.filter(|&it| it != stated).map(|it| format!(" ({it} once rectified)"));
        ensure!(
            stated == size,
            "the calibration is for an image size of {stated}{}, and the pictures are {size}; {}",
            other.unwrap_or_default(),
            remedy((size.width / 2, size.height) == (stated.width, stated.height))
        );
        return Ok(());
    }
    // Many files state no size, but a principal point lies near the middle of its picture.
    let [left, right] = calibration.cameras.map(|camera| camera.center);
    let [x, y] = [0, 1].map(|axis| (left[axis] + right[axis]) / 2.0);
    let fits_across = (x + 0.5 - size.width as f64 / 2.0).abs() <= 0.15 * size.width as f64;
    let fits_down = (y + 0.5 - size.height as f64 / 2.0).abs() <= 0.25 * size.height as f64;
    ensure!(
        fits_across && fits_down && !is_of_another_scale([x, y], size),
        "the calibration seems to be for another image size: its principal point ({x:.0}, {y:.0}) \
         suggests about {:.0}x{:.0}, and the pictures are {size}; {}. If it is right, state its \
         size, in a file as `image_width` and `image_height`",
        2.0 * x,
        2.0 * y,
        remedy(fits_down && x < size.width as f64 / 3.0)
    );
    Ok(())
}

/// Refuses projections that were made for another size of output, which OpenCV's files do not state.
pub(super) fn check_framing(real: [Camera; 2], own: Rectification, size: Size) -> Result<()> {
    let middle = [size.width, size.height].map(|side| (side as f64 - 1.0) / 2.0);
    let [left, right] = [0, 1].map(|side| {
        own.cameras[side].project(own.rotations[side].turn(real[side].unproject(middle, 1.0)))
    });
    let [x, y] = [0, 1].map(|axis| (left[axis] + right[axis]) / 2.0);
    let output = own.cameras[0].size.unwrap_or(size);
    ensure!(
        !is_of_another_scale([x, y], output),
        "the calibration's P1 and P2 frame a rectified size of about {:.0}x{:.0}, not {output}; set \
         `alpha` to 0 to have them computed for these pictures",
        2.0 * x + 1.0,
        2.0 * y + 1.0
    );
    Ok(())
}
