//! Elementary functions without branches, so that rows of them vectorise.
//!
//! `real.cuh` rounds the same values in the same order, which gives both devices the same bits.
//! Each function reduces its argument to a small range, and sums a Taylor series there.

use std::f64::consts::{FRAC_1_SQRT_2, LOG2_E, SQRT_2, TAU};
use std::ops::{Add, Div, Mul, Neg, Sub};

use lumat_core::gpu::Source;
use lumat_core::{Sample, SampleType, cuda_source};

pub(crate) static SOURCE: Source = cuda_source!("real.cuh");

/// f32 or f64.
pub(crate) trait Real:
    Sample
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + Neg<Output = Self>
{
    const IS_DOUBLE: bool = matches!(Self::TYPE, SampleType::F64);

    /// Any sample or constant as this type.
    fn of(value: impl Sample) -> Self;
    /// Rounds and saturates to `T`.
    fn to<T: Sample>(self) -> T;
    fn abs(self) -> Self;
    fn sqrt(self) -> Self;
    /// The nearest whole number, for values that have a fraction's bits to spare.
    fn nearest(self) -> Self;
    /// 2 to the power of a whole number, within the normal range.
    fn power_of_two(self) -> Self;
    /// A positive number as a factor from √½ to √2, and a power of two's exponent.
    fn split(self) -> (Self, Self);
}

macro_rules! real {
    ($float:ident, $bits:ident, $widen:ident, $narrow:ident) => {
        const _: () = {
            const FRACTION_BITS: u32 = $float::MANTISSA_DIGITS - 1;
            /// Added to a number, this leaves its integer part in the low bits.
            const LARGE: $float = (3u64 << (FRACTION_BITS - 1)) as $float;

            impl Real for $float {
                #[inline(always)]
                fn of(value: impl Sample) -> Self {
                    value.$widen()
                }
                #[inline(always)]
                fn to<T: Sample>(self) -> T {
                    T::$narrow(self)
                }
                #[inline(always)]
                fn abs(self) -> Self {
                    self.abs()
                }
                #[inline(always)]
                fn sqrt(self) -> Self {
                    self.sqrt()
                }
                #[inline(always)]
                fn nearest(self) -> Self {
                    (self + LARGE) - LARGE
                }
                #[inline(always)]
                fn power_of_two(self) -> Self {
                    let exponent = (self + LARGE).to_bits() << FRACTION_BITS;
                    Self::from_bits(exponent.wrapping_add(Self::to_bits(1.0)))
                }
                #[inline(always)]
                fn split(self) -> (Self, Self) {
                    let is_tiny = self < Self::MIN_POSITIVE;
                    let normal =
                        if is_tiny { self * (1u64 << FRACTION_BITS) as Self } else { self };
                    let bits = normal.to_bits() as $bits;
                    let lowest = (FRAC_1_SQRT_2 as Self).to_bits() as $bits;
                    let exponent = bits.wrapping_sub(lowest) >> FRACTION_BITS;
                    let factor = Self::from_bits(bits.wrapping_sub(exponent << FRACTION_BITS) as _);
                    let raised = if is_tiny { FRACTION_BITS as Self } else { 0.0 };
                    (factor, exponent as i32 as Self - raised)
                }
            }
        };
    };
}

real!(f32, i32, to_f32, from_f32);
real!(f64, i64, to_f64, from_f64);

/// ln 2 and π/2 in two parts. The first has so few bits that its multiples are exact.
const LN_2_PARTS: [f64; 2] = [0.693359375, -2.1219444005469057e-4];
const QUARTER_TURN_PARTS: [f64; 2] = [1.5703125, 4.838267948966192e-4];

const INVERSE_FACTORIALS: [f64; 18] = {
    let (mut inverses, mut factorial, mut index) = ([1.0; 18], 1.0, 1);
    while index < inverses.len() {
        factorial *= index as f64;
        inverses[index] = 1.0 / factorial;
        index += 1;
    }
    inverses
};

/// The sum of `coefficient(n) * x^n`, with the number of terms that f32 or f64 needs.
#[inline(always)]
fn series<F: Real>(x: F, terms: [usize; 2], coefficient: impl Fn(usize) -> f64) -> F {
    let last = terms[usize::from(F::IS_DOUBLE)] - 1;
    let mut sum = F::of(coefficient(last));
    for step in 0..last {
        sum = sum * x + F::of(coefficient(last - 1 - step));
    }
    sum
}

#[inline(always)]
fn inverse_odd(index: usize) -> f64 {
    1.0 / (2 * index + 1) as f64
}

#[inline(always)]
pub(crate) fn exp<F: Real>(x: F) -> F {
    // Past this the result is infinite or 0.
    let limit = F::of(if F::IS_DOUBLE { 760.0 } else { 110.0 });
    let x = if x > limit { limit } else { x };
    let x = if x < -limit { -limit } else { x };
    let exponent = (x * F::of(LOG2_E)).nearest();
    let rest = x - exponent * F::of(LN_2_PARTS[0]) - exponent * F::of(LN_2_PARTS[1]);
    // Scaling in two steps reaches infinity and the subnormal numbers.
    let half = (exponent * F::of(0.5)).nearest();
    series(rest, [8, 14], |n| INVERSE_FACTORIALS[n])
        * half.power_of_two()
        * (exponent - half).power_of_two()
}

#[inline(always)]
pub(crate) fn log<F: Real>(x: F) -> F {
    let (zero, one, infinity) = (F::of(0.0), F::of(1.0), F::of(f64::INFINITY));
    let (factor, exponent) = x.split();
    let ratio = (factor - one) / (factor + one);
    let small = (ratio + ratio) * series(ratio * ratio, [5, 11], inverse_odd);
    let sum = exponent * F::of(LN_2_PARTS[0]) + (small + exponent * F::of(LN_2_PARTS[1]));
    let sum = if x < infinity { sum } else { x };
    let undefined = if x == zero { -infinity } else { F::of(f64::NAN) };
    if x > zero { sum } else { undefined }
}

/// `x` to a power other than 0. A negative `x` gives NaN.
#[inline(always)]
pub(crate) fn pow<F: Real>(x: F, exponent: F) -> F {
    exp(log(x) * exponent)
}

/// Degrees or radians.
#[derive(Clone, Copy)]
pub(crate) struct AngleUnit<F> {
    turn: F,
    per_radian: F,
    radians: F,
    inverse_quarter: F,
    quarter_parts: [F; 2],
}

impl<F: Real> AngleUnit<F> {
    pub(crate) fn new(degrees: bool) -> Self {
        let (turn, parts) = if degrees { (360.0, [90.0, 0.0]) } else { (TAU, QUARTER_TURN_PARTS) };
        Self {
            turn: F::of(turn),
            per_radian: F::of(turn / TAU),
            radians: F::of(TAU / turn),
            inverse_quarter: F::of(4.0 / turn),
            quarter_parts: parts.map(F::of),
        }
    }

    /// The angle of (`x`, `y`), from 0 to a full turn.
    #[inline(always)]
    pub(crate) fn angle(self, x: F, y: F) -> F {
        let (zero, one) = (F::of(0.0), F::of(1.0));
        let Self { turn, per_radian, .. } = self;
        // Choosing between a number and 0 is a mask, which is cheaper than a blend.
        let only_if = |condition: bool, value: F| if condition { value } else { zero };
        let (across, up) = (x.abs(), y.abs());
        let is_steep = up > across;
        let (small, large) =
            (if across < up { across } else { up }, if is_steep { up } else { across });
        // Halving keeps the sum finite.
        let scale = one - only_if(large > one, F::of(0.5));
        let (small, large) = (small * scale, large * scale);
        // Past 22.5 degrees, the angle is measured from the diagonal.
        let is_far = small > large * F::of(SQRT_2 - 1.0);
        let (rise, run) = (small - only_if(is_far, large), large + only_if(is_far, small));
        let slope = rise / (run + only_if(run == zero, one));
        let angle = slope * series(-(slope * slope), [9, 20], inverse_odd) * per_radian;
        let angle = only_if(is_far, turn * F::of(0.125)) + angle;
        let angle = (only_if(is_steep, turn * F::of(0.25)) - angle).abs();
        let angle = (only_if(x < zero, turn * F::of(0.5)) - angle).abs();
        (only_if(y < zero, turn) - angle).abs()
    }

    /// The cosine and the sine.
    #[inline(always)]
    pub(crate) fn direction(self, angle: F) -> [F; 2] {
        let one = F::of(1.0);
        let Self { radians, inverse_quarter, quarter_parts: [high, low], .. } = self;
        let quarters = (angle * inverse_quarter).nearest();
        let rest = (angle - quarters * high - quarters * low) * radians;
        // An angle too large to reduce has no direction left in its bits.
        let rest = if rest.abs() > one { rest * F::of(0.0) } else { rest };
        let cosine = series(-(rest * rest), [6, 9], |n| INVERSE_FACTORIALS[2 * n]);
        let sine = rest * series(-(rest * rest), [5, 9], |n| INVERSE_FACTORIALS[2 * n + 1]);
        let quarter = quarters - (quarters * F::of(0.25)).nearest() * F::of(4.0);
        let (x, y) = if quarter.abs() == one { (sine, cosine) } else { (cosine, sine) };
        let is_opposite = quarter.abs() > one;
        [
            if is_opposite | (quarter == one) { -x } else { x },
            if is_opposite | (quarter == -one) { -y } else { y },
        ]
    }
}
