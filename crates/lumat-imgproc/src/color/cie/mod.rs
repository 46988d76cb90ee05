//! Lab and Luv, from and to sRGB in u8 or f32. `LUV` chooses Luv.

mod gamma;

use std::array::from_fn;

use bytemuck::{Pod, Zeroable};
use gamma::Gamma;
use lumat_core::engine::{Chain, Code, Stage};
use lumat_core::gpu::Source;
use lumat_core::{Color, Result, SampleType, cpu, cuda_source};

use super::arithmetic::cube_root;
use super::matrices::Matrix;

static SOURCE: Source = cuda_source!("color_cie.cu");

/// The XYZ of D65.
const WHITE: [f64; 3] = [0.950456, 1.0, 1.088754];
/// Its u' and v', times 13.
const WHITE_U: f32 = 2.5719122;
const WHITE_V: f32 = 6.0884485;
/// Below this luminance, and this cube root of it, lightness is a straight line.
const KNEE: f32 = 0.008856;
const ROOT_KNEE: f32 = 0.206893;
const SLOPE: f32 = 7.787;
const BLACK: f32 = 16.0 / 116.0;

/// Converts RGB or BGR to `to`.
pub(super) fn from_rgb(chain: &mut Chain<'_>, to: Color) -> Result<()> {
    let (source, linear) = (chain.format(), chain.format().with_sample(SampleType::F32));
    let is_bytes = source.sample() == SampleType::U8;
    let (white, (scale, offset)) = (white(to), storage(to, is_bytes));
    let weights = Matrix::XYZ_OF_RGB.taking(source.color()).weights;
    let matrix = from_fn(|row| weights[row].map(|weight| (weight / white[row]) as f32));
    let constants = Constants { matrix, scale, offset, luv_limits: [0.0; 3] };
    chain.push(if is_bytes { Gamma::LinearOfBytes } else { Gamma::LinearOfFloats }, linear, &[])?;
    let stage = Cie { constants, is_luv: to == Color::Luv, is_to_rgb: false };
    chain.push(stage, linear.with_color(to), &[])?;
    chain.convert(source.sample())
}

/// Converts Lab or Luv to `rgb`, which is RGB or BGR.
pub(super) fn to_rgb(chain: &mut Chain<'_>, rgb: Color) -> Result<()> {
    let (from, target) = (chain.format().color(), chain.format().with_color(rgb));
    let is_bytes = target.sample() == SampleType::U8;
    let (white, (scale, offset)) = (white(from), storage(from, is_bytes));
    let weights = Matrix::RGB_OF_XYZ.giving(rgb).weights;
    let matrix = weights.map(|row| from_fn(|column| (row[column] * white[column]) as f32));
    let luv_limits = if is_bytes { [0.25, 0.0, 2.0] } else { [1e9, f32::MIN, f32::MAX] };
    let constants = Constants { matrix, scale: scale.map(f32::recip), offset, luv_limits };
    chain.convert(SampleType::F32)?;
    let stage = Cie { constants, is_luv: from == Color::Luv, is_to_rgb: true };
    chain.push(stage, target.with_sample(SampleType::F32), &[])?;
    chain.push(if is_bytes { Gamma::BytesOfLinear } else { Gamma::FloatsOfLinear }, target, &[])
}

/// What XYZ is measured against.
fn white(color: Color) -> [f64; 3] {
    if color == Color::Lab { WHITE } else { [1.0; 3] }
}

/// The scale and then the offset that fit each channel into its samples.
fn storage(color: Color, is_bytes: bool) -> ([f32; 3], [f32; 3]) {
    const U: f32 = 255.0 / 354.0;
    const V: f32 = 255.0 / 262.0;
    match color {
        _ if !is_bytes => ([1.0; 3], [0.0; 3]),
        Color::Lab => ([2.55, 1.0, 1.0], [0.0, 128.0, 128.0]),
        _ => ([2.55, U, V], [0.0, 134.0 * U, 140.0 * V]),
    }
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Constants {
    /// Between linear RGB and XYZ.
    matrix: [[f32; 3]; 3],
    scale: [f32; 3],
    offset: [f32; 3],
    /// On the way from Luv, the largest size of 1 / (52 L v'), and the least and most of X and Z.
    /// u8 has OpenCV's limits, which only near-black and impossible colours feel.
    luv_limits: [f32; 3],
}

struct Cie {
    constants: Constants,
    is_luv: bool,
    is_to_rgb: bool,
}

impl Stage for Cie {
    fn cuda<'a>(&'a self, code: &mut Code<'a>) -> Result<()> {
        let name = if self.is_to_rgb { "ColorLinearOfCie" } else { "ColorCieOfLinear" };
        code.functor(&SOURCE, name, &[self.is_luv.into()]);
        code.field(self.constants);
        Ok(())
    }

    fn run_row(&self, input: &[u8], _: &[&[u8]], output: &mut [u8]) {
        let constants = self.constants;
        macro_rules! map {
            ($method:ident, $luv:literal) => {
                cpu::map(
                    input,
                    output,
                    #[inline(always)]
                    move |pixel| constants.$method::<$luv>(pixel),
                )
            };
        }
        match (self.is_to_rgb, self.is_luv) {
            (false, false) => map!(cie_of_linear, false),
            (false, true) => map!(cie_of_linear, true),
            (true, false) => map!(linear_of_cie, false),
            (true, true) => map!(linear_of_cie, true),
        }
    }
}

impl Constants {
    #[inline(always)]
    fn multiply(&self, [a, b, c]: [f32; 3]) -> [f32; 3] {
        let row = |row: [f32; 3]| row[0] * a + row[1] * b + row[2] * c;
        [row(self.matrix[0]), row(self.matrix[1]), row(self.matrix[2])]
    }

    #[inline(always)]
    fn cie_of_linear<const LUV: bool>(&self, pixel: [f32; 3]) -> [f32; 3] {
        let [x, y, z] = self.multiply(pixel);
        let root = compress(y);
        let lightness = (root - BLACK) * 116.0;
        let (second, third) = if LUV {
            let share = 13.0 / (x + 15.0 * y + 3.0 * z).max(1e-7);
            (lightness * (4.0 * x * share - WHITE_U), lightness * (9.0 * y * share - WHITE_V))
        } else {
            (500.0 * (compress(x) - root), 200.0 * (root - compress(z)))
        };
        let stored = |c: usize, value: f32| value * self.scale[c] + self.offset[c];
        [stored(0, lightness), stored(1, second), stored(2, third)]
    }

    #[inline(always)]
    fn linear_of_cie<const LUV: bool>(&self, stored: [f32; 3]) -> [f32; 3] {
        let channel = |c: usize| (stored[c] - self.offset[c]) * self.scale[c];
        let (lightness, second, third) = (channel(0), channel(1), channel(2));
        let root = lightness * (1.0 / 116.0) + BLACK;
        let y = expand(root);
        if !LUV {
            let (x, z) = (root + second * (1.0 / 500.0), root - third * (1.0 / 200.0));
            return self.multiply([expand(x), y, expand(z)]);
        }
        // Unlike `clamp`, this takes NaN to the lower end, as the kernel does.
        let hold = |value: f32, low: f32, high: f32| {
            let value = if value > low { value } else { low };
            if value < high { value } else { high }
        };
        let (u, v) = (second + lightness * WHITE_U, third + lightness * WHITE_V);
        // Holding the quotient keeps black, where v is 0, finite.
        let [steepest, least, most] = self.luv_limits;
        let share = hold(0.25 / v, -steepest, steepest);
        let (x, z) = (9.0 * y * u * share, y * ((156.0 * lightness - 3.0 * u) * share - 5.0));
        self.multiply([hold(x, least, most), y, hold(z, least, most)])
    }
}

#[inline(always)]
fn compress(value: f32) -> f32 {
    let root = cube_root(value);
    if value > KNEE { root } else { value * SLOPE + BLACK }
}

#[inline(always)]
fn expand(root: f32) -> f32 {
    if root > ROOT_KNEE { root * root * root } else { (root - BLACK) * (1.0 / SLOPE) }
}
