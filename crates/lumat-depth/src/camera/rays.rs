//! The ray of every pixel, so that no frame has to undo a lens.

use bytemuck::{Pod, Zeroable};
use fearless_simd::f32x16;
use fearless_simd::prelude::*;
use lumat_core::Size;
use lumat_core::cpu::for_each_part;
use lumat_core::gpu::Table;

use super::{Camera, Distortion};
use crate::lanes::LANES;

/// The x and y at which each ray of a grid of pixels meets z = 1, or NaN where there is no ray.
///
/// All x come first, then all y. A pinhole needs only one x for each column and one y for each row.
pub(crate) struct Rays {
    pub(crate) table: Table<f32>,
    pub(crate) steps: RaySteps,
    size: Size,
}

/// Where a pixel's numbers lie in the table. Its twin is in `camera.cuh`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct RaySteps {
    /// From a row to the next, or 0 for a pinhole.
    pitch: u32,
    first_y: u32,
}

impl Rays {
    /// The most pixels along a side.
    pub(crate) const MAX_SIDE: usize = 16384;

    pub(crate) fn of_centers(camera: &Camera, size: Size) -> Self {
        Self::new(camera, size, 0.0)
    }

    /// The top left corner of each pixel, and of one more row and column.
    pub(crate) fn of_corners(camera: &Camera, size: Size) -> Self {
        Self::new(camera, Size::new(size.width + 1, size.height + 1), -0.5)
    }

    fn new(camera: &Camera, size: Size, offset: f64) -> Self {
        // A vector may be read from any column.
        let pitch = size.width.next_multiple_of(LANES) + LANES;
        if camera.distortion == Distortion::None && camera.skew == 0.0 {
            // In f32 throughout, which gives librealsense's bits.
            let along = |axis: usize, count: usize| {
                let (center, focal) = (camera.center[axis] as f32, camera.focal[axis] as f32);
                (0..count).map(move |at| (at as f32 + offset as f32 - center) / focal)
            };
            let table = Table::new(along(0, pitch).chain(along(1, size.height)).collect());
            return Self { table, steps: RaySteps { pitch: 0, first_y: pitch as u32 }, size };
        }
        let mut values = vec![f32::NAN; 2 * pitch * size.height];
        let (xs, ys) = values.split_at_mut(pitch * size.height);
        let rows = xs.chunks_mut(pitch).zip(ys.chunks_mut(pitch));
        for_each_part(size.height, rows, &|row, (xs, ys)| {
            for column in 0..size.width {
                let [x, y, _] = camera.unproject([column, row].map(|it| it as f64 + offset), 1.0);
                (xs[column], ys[column]) = (x as f32, y as f32);
            }
        });
        let steps = RaySteps { pitch: pitch as u32, first_y: (pitch * size.height) as u32 };
        Self { table: Table::new(values), steps, size }
    }

    pub(crate) fn size(&self) -> Size {
        self.size
    }

    #[inline(always)]
    pub(crate) fn row(&self, y: usize) -> RayRow<'_> {
        let (xs, ys) = self.table.split_at(self.steps.first_y as usize);
        match self.steps.pitch as usize {
            0 => RayRow { xs, ys: Downs::Same(ys[y]) },
            pitch => RayRow { xs: &xs[y * pitch..], ys: Downs::Each(&ys[y * pitch..]) },
        }
    }
}

#[derive(Clone, Copy)]
pub(crate) struct RayRow<'a> {
    pub(crate) xs: &'a [f32],
    pub(crate) ys: Downs<'a>,
}

#[derive(Clone, Copy)]
pub(crate) enum Downs<'a> {
    Same(f32),
    Each(&'a [f32]),
}

impl RayRow<'_> {
    /// The rays from column `x` on.
    #[inline(always)]
    pub(crate) fn group<S: Simd>(self, simd: S, x: usize) -> [f32x16<S>; 2] {
        let downs = match self.ys {
            Downs::Same(y) => f32x16::splat(simd, y),
            Downs::Each(ys) => f32x16::from_slice(simd, &ys[x..x + LANES]),
        };
        [f32x16::from_slice(simd, &self.xs[x..x + LANES]), downs]
    }
}
