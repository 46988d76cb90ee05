//! RGB to HSV or HLS for u8, in OpenCV's fixed point.

use fearless_simd::prelude::*;
use fearless_simd::{f32x8, i16x16, i32x8, u8x32, u16x16};
use lumat_core::gpu::Table;
use lumat_cuda::PerProcess;

use super::super::arithmetic::round_small;

/// The fraction bits of the quotients. Equality with OpenCV depends on having its 12.
const BITS: u32 = 12;
/// Hue counts in steps of two degrees.
const CIRCLE: i16 = 180;
const SIXTH: f32 = ((CIRCLE as i32 / 6) << BITS) as f32;
const SATURATED: f32 = (255 << BITS) as f32;

/// Vectors divide faster than they look up, so only the GPU reads this.
pub(in crate::color) static QUOTIENTS: PerProcess<Table<i32>> = PerProcess::new(|| {
    let quotients =
        |dividend: f32| (0..256).map(move |by| round_small(dividend / by.max(1) as f32));
    Table::new(quotients(SATURATED).chain(quotients(SIXTH)).collect())
});

#[inline(always)]
pub(super) fn hue_of_bytes<S: Simd, const LIGHTNESS: bool>(
    [r, g, b]: [u8x32<S>; 3],
) -> [u8x32<S>; 3] {
    let (high, low) = (r.max(g).max(b), r.min(g).min(b));
    let (is_red, is_green, spread) = (high.simd_eq(r), high.simd_eq(g), high - low);
    let (ahead, behind) =
        (is_red.select(g, is_green.select(b, r)), is_red.select(b, is_green.select(r, g)));
    let sixths = |count| u8x32::splat(r.simd, count);
    let start = is_red.select(sixths(0), is_green.select(sixths(2), sixths(4)));
    // The smaller of high + low and 510 - high - low.
    let widest =
        if LIGHTNESS { high.saturating_add(low).min((!high).saturating_add(!low)) } else { high };
    let even = hue_and_saturation::<S, LIGHTNESS>([ahead, behind, start, spread, widest], 0);
    let odd = hue_and_saturation::<S, LIGHTNESS>([ahead, behind, start, spread, widest], 1);
    let (hue, saturation) = ((even.0 | odd.0 << 8).to_bytes(), (even.1 | odd.1 << 8).to_bytes());
    // Lightness is the mean, rounded up, without a carry out of the byte.
    if LIGHTNESS {
        [hue, (high | low) - ((high ^ low) >> 1), saturation]
    } else {
        [hue, saturation, high]
    }
}

/// For the even or the odd pixels, which widen where they lie and so need no shuffle.
#[inline(always)]
fn hue_and_saturation<S: Simd, const LIGHTNESS: bool>(
    [ahead, behind, start, spread, widest]: [u8x32<S>; 5],
    parity: u32,
) -> (i16x16<S>, i16x16<S>) {
    let spread = widen(spread, parity);
    let turn = widen(ahead, parity) - widen(behind, parity) + widen(start, parity) * spread;
    let hue = scale(turn, SIXTH, spread);
    // As in OpenCV, a hue just short of the full circle is 180 in HLS and 0 in HSV.
    let negative = if LIGHTNESS { turn } else { hue } >> 15;
    (hue + (negative & CIRCLE), scale(spread, SATURATED, widen(widest, parity)))
}

#[inline(always)]
fn widen<S: Simd>(bytes: u8x32<S>, parity: u32) -> i16x16<S> {
    let words = bytes.bitcast::<u16x16<S>>();
    if parity == 0 { words & 0xff } else { words >> 8 }.bitcast()
}

/// `numbers` times the rounded quotient, less [`BITS`]. Where a divisor is 0 so is the number.
#[inline(always)]
fn scale<S: Simd>(numbers: i16x16<S>, dividend: f32, divisors: i16x16<S>) -> i16x16<S> {
    let (numbers, divisors) = (numbers.bitcast::<i32x8<S>>(), divisors.bitcast::<i32x8<S>>());
    let even = product(numbers << 16 >> 16, dividend, divisors & 0xffff);
    let odd = product(numbers >> 16, dividend, divisors >> 16);
    ((even >> BITS) & 0xffff | (odd << (16 - BITS)) & !0xffff).bitcast()
}

#[inline(always)]
fn product<S: Simd>(numbers: i32x8<S>, dividend: f32, divisors: i32x8<S>) -> i32x8<S> {
    let quotients = f32x8::splat(numbers.simd, dividend) / divisors.to_float::<f32x8<S>>();
    numbers * quotients.round_ties_even().to_int::<i32x8<S>>() + (1 << (BITS - 1))
}
