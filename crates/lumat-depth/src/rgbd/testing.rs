//! Cameras and scenes for the tests of alignment and of the processor.

use lumat_core::testing::Random;
use lumat_core::{Image, Size};

use crate::maps::RAW_DEPTH;
use crate::{Camera, Distortion, RgbdCalibration};

/// A camera whose focal length is `focal` widths.
pub(super) fn camera(size: (usize, usize), focal: f64, lens: Distortion) -> Camera {
    let (width, height) = (size.0 as f64, size.1 as f64);
    let matrix =
        [[focal * width, 0.0, 0.497 * width], [0.0, focal * width, 0.49 * height], [0.0, 0.0, 1.0]];
    Camera::new(&matrix.into(), lens).unwrap().with_size(size)
}

pub(super) fn joined(
    [depth, color]: [Camera; 2],
    rotation: [f64; 3],
    translation: [f64; 3],
) -> RgbdCalibration {
    RgbdCalibration::new(depth, color, &rotation.into(), &translation.into(), 0.001).unwrap()
}

/// The fields of view of a D435, whose depth camera sees more than its colour camera.
pub(super) fn like_a_d435(depth: (usize, usize), color: (usize, usize)) -> RgbdCalibration {
    let cameras = [camera(depth, 0.504, Distortion::None), camera(color, 0.718, Distortion::None)];
    joined(cameras, [0.001, 0.013, 0.01], [0.015, 0.0006, 0.0006])
}

pub(super) fn depth_of(size: Size, mut depth: impl FnMut(usize, usize) -> u16) -> Image {
    let pixels = (0..size.area()).map(|index| depth(index % size.width, index / size.width));
    Image::from_vec(size, RAW_DEPTH, pixels.collect()).unwrap()
}

/// A slope behind near blocks, with holes and the extremes of u16.
pub(super) fn clutter(size: Size, seed: u64) -> Image {
    let mut random = Random::new(seed);
    depth_of(size, |x, y| match random.below(40) {
        0 => random.pick(&[0, 0, 0, 1, 65535]),
        _ if (x / 13 + y / 7) % 5 == 0 => 300 + random.below(9) as u16,
        _ => (1500 + x + 2 * y) as u16,
    })
}
