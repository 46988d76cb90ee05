//! From a depth pixel to the colour camera. `align.cu` takes the same steps, in the same order.

use bytemuck::cast;
use fearless_simd::prelude::*;
use fearless_simd::{f32x16, i32x16, mask32x16};
use lumat_core::Size;

use super::RgbdCalibration;
use crate::Camera;

/// A surface is seen this many times larger than usual only when it touches the colour camera. Such
/// pixels are dropped, since each could cover the whole picture.
const MAX_GROWTH: f64 = 16.0;
/// Rectangles between two corners overlap by a pixel, which closes gaps up to nearly that.
const MAX_SHEAR: f64 = 0.75;

pub(super) struct Projection {
    pub(super) camera: Camera,
    /// R beside t.
    pose: [[f32; 4]; 3],
    unit: f32,
    /// The square of the lens's reach.
    reach: f32,
    /// Of the colour camera.
    pub(super) size: [f32; 2],
    largest: [f32; 2],
    /// Whether the cameras are turned so far that two corners do not span a pixel.
    pub(super) needs_all_corners: bool,
}

/// Points as the colour camera sees them.
pub(super) struct Seen<S: Simd> {
    pub(super) pixel: [f32x16<S>; 2],
    pub(super) is_seen: mask32x16<S>,
}

impl Projection {
    pub(super) fn new(calibration: &RgbdCalibration) -> Self {
        let (from, to) = (calibration.depth().focal, calibration.color().focal);
        let (turn, shift) = (calibration.rotation.0, calibration.translation());
        let (camera, size) = (calibration.color(), calibration.color_size());
        let scale = |along: usize| to[along] / from[0].min(from[1]);
        Self {
            camera,
            pose: [0, 1, 2].map(|row| {
                [turn[row][0], turn[row][1], turn[row][2], shift[row]].map(|it| it as f32)
            }),
            unit: calibration.unit() as f32,
            reach: camera.distortion.reach().powi(2) as f32,
            size: [size.width as f32, size.height as f32],
            largest: [0, 1].map(|axis| (MAX_GROWTH * scale(axis) + 2.0) as f32),
            needs_all_corners: largest_shear(calibration) > MAX_SHEAR,
        }
    }

    /// The fields of a `Projection` in CUDA.
    pub(super) fn for_cuda(&self) -> [f32; 31] {
        let mut fields = [0.0; 31];
        fields[..13].copy_from_slice(&self.camera.for_cuda().map(|it| it as f32));
        fields[13..25].copy_from_slice(self.pose.as_flattened());
        let rest: [f32; 6] = cast([[self.unit, self.reach], self.size, self.largest]);
        fields[25..].copy_from_slice(&rest);
        fields
    }

    #[inline(always)]
    pub(super) fn see<S: Simd>(&self, [x, y]: [f32x16<S>; 2], depth: f32x16<S>) -> Seen<S> {
        let z = depth * self.unit;
        let point = [x * z, y * z, z];
        let ahead = row_times(self.pose[2], point);
        let [x, y] =
            [row_times(self.pose[0], point) / ahead, row_times(self.pose[1], point) / ahead];
        let is_seen = depth.simd_gt(0.0) & ahead.simd_gt(0.0) & (x * x + y * y).simd_le(self.reach);
        Seen { pixel: self.camera.pixel_of([x, y]), is_seen }
    }

    /// The first and last pixel from `low` to `high` along an axis, and whether there are any.
    #[inline(always)]
    pub(super) fn span<S: Simd>(
        &self,
        axis: usize,
        low: f32x16<S>,
        high: f32x16<S>,
    ) -> ([i32x16<S>; 2], mask32x16<S>) {
        let (first, last, size) = (low + 0.5, high + 0.5, self.size[axis]);
        // Rounding toward zero, as librealsense does, takes all above -1 to the first pixel.
        let is_any =
            (high - low).simd_le(self.largest[axis]) & last.simd_gt(-1.0) & first.simd_lt(size);
        ([first.max(0.0).to_int(), last.min(size - 1.0).to_int()], is_any)
    }
}

/// How many colour pixels a step along a row of depth moves down, or one down a column moves across,
/// at the worst of a grid of places that both cameras see.
fn largest_shear(calibration: &RgbdCalibration) -> f64 {
    const STEPS: usize = 8;
    let (depth, color, turn) = (calibration.depth(), calibration.color(), calibration.rotation);
    let grid = |size: Size| {
        let share = |step: usize, side: usize| (step * (side - 1)) as f64 / STEPS as f64;
        (0..=STEPS).flat_map(move |y| {
            (0..=STEPS).map(move |x| [share(x, size.width), share(y, size.height)])
        })
    };
    let holds = |size: Size, [x, y]: [f64; 2]| {
        (-1.0..=size.width as f64).contains(&x) && (-1.0..=size.height as f64).contains(&y)
    };
    let (depth_size, color_size) = (calibration.depth_size(), calibration.color_size());
    let seen = |pixel: [f64; 2]| color.project(turn.turn(depth.unproject(pixel, 1.0)));
    let back = |pixel: [f64; 2]| depth.project(turn.inverse().turn(color.unproject(pixel, 1.0)));
    // Both cameras' grids, since either may see only a small part of what the other does.
    let pixels = grid(depth_size).chain(grid(color_size).map(back));
    let shared = pixels.filter(|&it| holds(depth_size, it) && holds(color_size, seen(it)));
    shared.fold(0.0, |largest: f64, [x, y]| {
        let (here, right, below) = (seen([x, y]), seen([x + 1.0, y]), seen([x, y + 1.0]));
        largest.max((right[1] - here[1]).abs()).max((below[0] - here[0]).abs())
    })
}

#[inline(always)]
fn row_times<S: Simd>(row: [f32; 4], [x, y, z]: [f32x16<S>; 3]) -> f32x16<S> {
    x * row[0] + (y * row[1] + (z * row[2] + row[3]))
}
