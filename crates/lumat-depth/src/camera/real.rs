//! The numbers that a lens's formula runs on: one f64, or a vector of f32.

use std::ops::{Add, Div, Mul, Sub};

use fearless_simd::f32x16;
use fearless_simd::prelude::*;

pub(crate) trait Real:
    Copy + Add<Output = Self> + Sub<Output = Self> + Mul<Output = Self> + Div<Output = Self>
{
    /// `value`, as the same kind of number.
    fn like(self, value: f64) -> Self;

    fn root(self) -> Self;

    /// Of a number that is not negative.
    fn arctangent(self) -> Self;

    /// `self / radius`, or `at_zero` on the axis.
    fn per_radius(self, radius: Self, at_zero: Self) -> Self;
}

impl Real for f64 {
    #[inline(always)]
    fn like(self, value: f64) -> Self {
        value
    }

    #[inline(always)]
    fn root(self) -> Self {
        self.sqrt()
    }

    #[inline(always)]
    fn arctangent(self) -> Self {
        self.atan()
    }

    #[inline(always)]
    fn per_radius(self, radius: Self, at_zero: Self) -> Self {
        if radius > 0.0 { self / radius } else { at_zero }
    }
}

/// The series of atan(x) / x in x², highest power first: Abramowitz and Stegun, 4.4.49.
const ARCTANGENT: [f64; 9] = [
    0.002_866_225_7,
    -0.016_165_736_7,
    0.042_909_613_8,
    -0.075_289_640_0,
    0.106_562_639_3,
    -0.142_088_994_4,
    0.199_935_508_5,
    -0.333_331_452_8,
    1.0,
];

impl<S: Simd> Real for f32x16<S> {
    #[inline(always)]
    fn like(self, value: f64) -> Self {
        Self::splat(self.simd, value as f32)
    }

    #[inline(always)]
    fn root(self) -> Self {
        self.sqrt()
    }

    /// A polynomial, since the libraries' functions round differently on each device.
    #[inline(always)]
    fn arctangent(self) -> Self {
        let is_steep = self.simd_gt(1.0);
        let slope = is_steep.select(self.like(1.0) / self, self);
        let mut sum = self.like(ARCTANGENT[0]);
        for &term in &ARCTANGENT[1..] {
            sum = sum * (slope * slope) + self.like(term);
        }
        is_steep.select(self.like(std::f64::consts::FRAC_PI_2) - sum * slope, sum * slope)
    }

    #[inline(always)]
    fn per_radius(self, radius: Self, at_zero: Self) -> Self {
        radius.simd_gt(0.0).select(self / radius, at_zero)
    }
}
