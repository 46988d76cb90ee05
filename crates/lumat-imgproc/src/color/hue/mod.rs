//! HSV and HLS, for u8 and f32. `LIGHTNESS` chooses HLS.

use std::sync::LazyLock;

use fearless_simd::prelude::*;
use fearless_simd::u8x32;
use lumat_core::cpu::{self, BLOCK, load3, map_blocks, store3};
use lumat_core::engine::{Chain, Code, Stage};
use lumat_core::gpu::{Source, Table};
use lumat_core::{Color, Result, Sample, SampleType, cuda_source, with_simd};

use super::arithmetic::{clamp_to_unit, round_small};

static SOURCE: Source = cuda_source!("color_hue.cu");

/// The fraction bits of the quotients. Equality with OpenCV depends on having its 12.
const BITS: u32 = 12;
/// The hue of u8 counts in steps of two degrees.
const CIRCLE: i32 = 180;

static QUOTIENTS: LazyLock<Table<i32>> = LazyLock::new(|| {
    let quotients = |dividend| (0..256).map(move |divisor| quotient(dividend, divisor));
    Table::new(quotients(255).chain(quotients(CIRCLE / 6)).collect())
});

/// Converts RGB to `to`, or HSV or HLS to RGB.
pub(super) fn push(chain: &mut Chain<'_>, to: Color) -> Result<()> {
    let format = chain.format();
    let (is_bytes, is_to_rgb) = (format.sample() == SampleType::U8, to == Color::Rgb);
    if [format.color(), to].contains(&Color::Hls) {
        chain.push(Hue::<true> { is_bytes, is_to_rgb }, format.with_color(to), &[])
    } else {
        chain.push(Hue::<false> { is_bytes, is_to_rgb }, format.with_color(to), &[])
    }
}

struct Hue<const LIGHTNESS: bool> {
    is_bytes: bool,
    is_to_rgb: bool,
}

impl<const LIGHTNESS: bool> Stage for Hue<LIGHTNESS> {
    fn cuda<'a>(&'a self, code: &mut Code<'a>) -> Result<()> {
        let constants = [LIGHTNESS.into()];
        if self.is_to_rgb {
            code.functor(&SOURCE, "ColorRgbOfHue", &constants);
        } else if self.is_bytes {
            code.functor(&SOURCE, "ColorHueOfBytes", &constants);
            code.table(&QUOTIENTS)?;
        } else {
            code.functor(&SOURCE, "ColorHueOfFloats", &constants);
        }
        Ok(())
    }

    fn run_row(&self, input: &[u8], _: &[&[u8]], output: &mut [u8]) {
        match (self.is_bytes, self.is_to_rgb) {
            (true, false) => map_bytes(input, output, hue_of_bytes::<LIGHTNESS>),
            (true, true) => map_bytes(input, output, rgb_of_hue::<u8, LIGHTNESS>),
            (false, false) => cpu::map(input, output, hue_of_floats::<LIGHTNESS>),
            (false, true) => cpu::map(input, output, rgb_of_hue::<f32, LIGHTNESS>),
        }
    }
}

/// Like [`cpu::map`], but splits the channels first, which the compiler does badly for bytes.
#[inline(always)]
fn map_bytes(input: &[u8], output: &mut [u8], function: impl Fn([u8; 3]) -> [u8; 3]) {
    with_simd!(simd => map_blocks(
        input,
        output,
        #[inline(always)]
        |input, output| {
            let [a, b, c] = load3(simd, input);
            let (mut a, mut b, mut c) = (a.to_array(), b.to_array(), c.to_array());
            for x in 0..BLOCK {
                [a[x], b[x], c[x]] = function([a[x], b[x], c[x]]);
            }
            let (a, b) = (u8x32::load_array(simd, a), u8x32::load_array(simd, b));
            store3(simd, [a, b, u8x32::load_array(simd, c)], output);
        },
    ));
}

/// In fixed point. Vectors divide faster than they look up, so only the GPU reads the table.
#[inline(always)]
fn quotient(dividend: i32, divisor: i32) -> i32 {
    round_small((dividend << BITS) as f32 / divisor.max(1) as f32)
}

#[inline(always)]
fn hue_of_bytes<const LIGHTNESS: bool>([r, g, b]: [u8; 3]) -> [u8; 3] {
    let (high, low) = (r.max(g).max(b), r.min(g).min(b));
    let (is_red, is_green) = (high == r, high == g);
    let (r, g, b) = (i32::from(r), i32::from(g), i32::from(b));
    let (spread, sum) = (i32::from(high - low), i32::from(high) + i32::from(low));
    let other_turn = if is_green { b - r + 2 * spread } else { r - g + 4 * spread };
    let turn = if is_red { g - b } else { other_turn };
    let rounded = |product: i32| product.wrapping_add(1 << (BITS - 1)) >> BITS;
    let hue = rounded(turn.wrapping_mul(quotient(CIRCLE / 6, spread)));
    let widest = if LIGHTNESS { sum.min(510 - sum) } else { high.into() };
    let saturation = rounded(spread.wrapping_mul(quotient(255, widest))) as u8;
    // As in OpenCV, a hue just short of the full circle is 180 in HLS and 0 in HSV.
    if LIGHTNESS {
        [if turn < 0 { hue + CIRCLE } else { hue } as u8, ((sum + 1) >> 1) as u8, saturation]
    } else {
        [if hue < 0 { hue + CIRCLE } else { hue } as u8, saturation, high]
    }
}

#[inline(always)]
fn hue_of_floats<const LIGHTNESS: bool>([r, g, b]: [f32; 3]) -> [f32; 3] {
    let (high, low) = (r.max(g).max(b), r.min(g).min(b));
    let spread = high - low;
    let other = if high == g { (b - r, 120.0) } else { (r - g, 240.0) };
    let (turn, start) = if high == r { (g - b, 0.0) } else { other };
    let angle = turn * (60.0 / if LIGHTNESS { spread } else { spread + f32::EPSILON }) + start;
    let hue = if angle < 0.0 { angle + 360.0 } else { angle };
    if LIGHTNESS {
        let sum = high + low;
        let saturation = spread / if sum < 1.0 { sum } else { 2.0 - high - low };
        let (hue, saturation) = if spread > f32::EPSILON { (hue, saturation) } else { (0.0, 0.0) };
        [hue, sum * 0.5, saturation]
    } else {
        [hue, spread / (high.abs() + f32::EPSILON), high]
    }
}

/// Each channel drops from the highest by a share of the spread. Over the six sectors of the circle
/// that share is a trapezoid, which needs no branch.
#[inline(always)]
fn rgb_of_hue<T: Sample, const LIGHTNESS: bool>(pixel: [T; 3]) -> [T; 3] {
    let (top, sixth) = if T::TYPE.is_float() { (1.0, 60.0) } else { (255.0, 30.0) };
    let mut sixths = pixel[0].to_f32() * (1.0 / sixth);
    if T::TYPE.is_float() {
        sixths -= 6.0 * (sixths * (1.0 / 6.0)).floor();
    } else {
        sixths -= if sixths < 6.0 { 0.0 } else { 6.0 };
    }
    let (level, saturation) = if LIGHTNESS { (pixel[1], pixel[2]) } else { (pixel[2], pixel[1]) };
    let (level, saturation) = (level.to_f32(), saturation.to_f32() * (1.0 / top));
    let spread = if LIGHTNESS { top - (level + level - top).abs() } else { level } * saturation;
    let high = if LIGHTNESS { level + 0.5 * spread } else { level };
    let channel = |drop: f32| T::from_f32(high - spread * clamp_to_unit(drop));
    [
        channel(2.0 - (sixths - 3.0).abs()),
        channel((sixths - 2.0).abs() - 1.0),
        channel((sixths - 4.0).abs() - 1.0),
    ]
}
