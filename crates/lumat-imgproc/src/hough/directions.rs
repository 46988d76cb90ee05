//! The angles that lines are looked for at.

use std::f64::consts::PI;
use std::ops::Deref;
use std::sync::Arc;

use bytemuck::{Pod, Zeroable};
use lumat_core::gpu::Table;
use lumat_core::{Result, ensure};

use crate::recent::Recent;

/// A segment's claim on a pixel has 12 bits for its angle.
const MAX_ANGLES: usize = 1 << 12;
const MAX_CACHED: usize = 16;

/// Of the line `x * cos + y * sin = rho`. `hough.cuh` has its twin.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Direction {
    pub(super) theta: f64,
    pub(super) cos: f64,
    pub(super) sin: f64,
    /// The bins of rho that one pixel along each axis moves a line by.
    pub(super) per_x: f32,
    pub(super) per_y: f32,
    /// Whether the line runs more along y than along x.
    pub(super) is_steep: i32,
    /// How far it moves along the other axis in one step along that one, times 2³⁰.
    pub(super) slope: i32,
}

impl Direction {
    /// How far the line has moved sideways after `steps`.
    #[inline(always)]
    pub(super) fn shift(&self, steps: isize) -> isize {
        ((steps as i64 * i64::from(self.slope) + (1 << 29)) >> 30) as isize
    }
}

pub(super) struct Directions {
    table: Table<Direction>,
}

impl Deref for Directions {
    type Target = Table<Direction>;

    fn deref(&self) -> &Self::Target {
        &self.table
    }
}

impl Directions {
    /// From `first` to `last` in steps of `theta`, without a last one that repeats the first.
    pub(super) fn shared(first: f64, last: f64, theta: f64, rho: f32) -> Result<Arc<Self>> {
        static RECENT: Recent<([f32; 3], usize), Directions> = Recent::new(MAX_CACHED);
        ensure!(
            theta > 0.0 && theta <= PI,
            "`theta` is a step in radians, above 0 and at most pi, and is {theta}"
        );
        let step = f64::from(theta as f32);
        let turns = ((last - first) / step).floor();
        let count = turns + f64::from(turns == 0.0 || (PI - turns * step).abs() >= step / 2.0);
        ensure!(
            count <= MAX_ANGLES as f64,
            "there are more than {MAX_ANGLES} angles; raise `theta`"
        );
        let (steps, count) = ([first as f32, theta as f32, rho], count as usize);
        Ok(RECENT.get_or_make((steps, count), || Self::new(steps, count)))
    }

    fn new(steps: [f32; 3], count: usize) -> Self {
        let [first, step, rho] = steps;
        // Votes equal OpenCV's only if the angle drifts as it does there, summed in f32.
        let summed = std::iter::successors(Some(first), |angle| Some(angle + step));
        let direction = |(index, summed): (usize, f32)| {
            let theta = f64::from(first + index as f32 * step);
            let (sin, cos) = theta.sin_cos();
            let [per_x, per_y] = [f64::cos, f64::sin]
                .map(|part| (part(summed.into()) * f64::from(1.0 / rho)) as f32);
            let is_steep = cos.abs() >= sin.abs();
            let slope = if is_steep { -sin / cos } else { -cos / sin };
            let (is_steep, slope) = (is_steep.into(), (slope * f64::from(1 << 30)).round() as i32);
            Direction { theta, cos, sin, per_x, per_y, is_steep, slope }
        };
        Self { table: Table::new(summed.take(count).enumerate().map(direction).collect()) }
    }
}
