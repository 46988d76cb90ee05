//! HSV and HLS, for u8 and f32. `LIGHTNESS` chooses HLS.

mod bytes;
mod rows;

pub(super) use bytes::QUOTIENTS;
use bytes::hue_of_bytes;
use lumat_core::engine::{Chain, Code, Stage};
use lumat_core::gpu::Source;
use lumat_core::{Color, Result, Sample, SampleType, cuda_source, with_simd};
use rows::{map_byte_vectors, map_bytes, map_floats};

use super::arithmetic::clamp_to_unit;

static SOURCE: Source = cuda_source!("color_hue.cu");

/// Converts RGB or BGR to HSV or HLS, or back.
pub(super) fn push(chain: &mut Chain<'_>, to: Color) -> Result<()> {
    let format = chain.format();
    let (is_bytes, is_to_rgb) =
        (format.sample() == SampleType::U8, matches!(to, Color::Rgb | Color::Bgr));
    let is_bgr = [format.color(), to].contains(&Color::Bgr);
    if [format.color(), to].contains(&Color::Hls) {
        chain.push(Hue::<true> { is_bytes, is_to_rgb, is_bgr }, format.with_color(to), &[])
    } else {
        chain.push(Hue::<false> { is_bytes, is_to_rgb, is_bgr }, format.with_color(to), &[])
    }
}

struct Hue<const LIGHTNESS: bool> {
    is_bytes: bool,
    is_to_rgb: bool,
    is_bgr: bool,
}

impl<const LIGHTNESS: bool> Stage for Hue<LIGHTNESS> {
    fn cuda<'a>(&'a self, code: &mut Code<'a>) -> Result<()> {
        let constants = [LIGHTNESS.into(), self.is_bgr.into()];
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
        let (before, after) = ((self.is_bgr, false), (false, self.is_bgr));
        match (self.is_bytes, self.is_to_rgb) {
            (true, false) => with_simd!(simd => {
                map_byte_vectors(simd, input, output, before, hue_of_bytes::<_, LIGHTNESS>)
            }),
            (true, true) => map_bytes(input, output, after, rgb_of_hue::<u8, LIGHTNESS>),
            (false, false) => map_floats(input, output, before, hue_of_floats::<LIGHTNESS>),
            (false, true) => map_floats(input, output, after, rgb_of_hue::<f32, LIGHTNESS>),
        }
    }
}

#[inline(always)]
fn hue_of_floats<const LIGHTNESS: bool>([r, g, b]: [f32; 3]) -> [f32; 3] {
    // Comparisons, because `max` and `min` take three instructions for the sake of NaN.
    let (larger, smaller) = (|a, b| if a > b { a } else { b }, |a, b| if a < b { a } else { b });
    let (high, low): (f32, f32) = (larger(larger(r, g), b), smaller(smaller(r, g), b));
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
