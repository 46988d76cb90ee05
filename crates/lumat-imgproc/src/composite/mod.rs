//! Alpha compositing.

#[cfg(test)]
mod tests;

use lumat_core::engine::{Chain, Code, Stage};
use lumat_core::gpu::Source;
use lumat_core::operation::{ChainOperation, Declaration};
use lumat_core::{
    Operand, Result, Sample, SampleType, chain_operation, choices, cpu, cuda_source, ensure,
};

use crate::elementwise::real::{self, Real};
use crate::elementwise::{input, same_type};

pub(crate) const DECLARATIONS: &[Declaration] =
    &[AlphaComposite::DECLARATION, Premultiply::DECLARATION];
static SOURCE: Source = cuda_source!("composite.cu", includes: [real::SOURCE]);

choices! {
    /// Porter and Duff's operators, for [`alpha_composite()`].
    pub enum CompositeOperator {
        /// The image in front of the other.
        Over = "over",
        /// The image where the other is.
        In = "in",
        /// The image where the other is not.
        Out = "out",
        /// The image in front of the other, and only where that is.
        Atop = "atop",
        /// Each where the other is not.
        Xor = "xor",
        /// The sum of both.
        Plus = "plus",
    }
}

chain_operation! {
    /// Composites an image of four channels, alpha last, with another or with one colour.
    ///
    /// The result has the same format, and its colours are multiplied by its alpha: `over` gives
    /// `a * A + (1 - a) * b * B`, and the alpha `a + (1 - a) * b`. Over an opaque image, that is
    /// the finished picture. These are the formulas of NPP, and so of OpenCV's `cuda::alphaComp`,
    /// which has no CPU form to compare with. Integers are within 1 of the formula's value.
    pub fn alpha_composite(image, other: Operand), alpha_composite_into, alpha_composite_in_place;
    samples ["rgba u8: other=@same", "bgra f32: other=@same operator=xor premultiplied=true"];
    pub struct AlphaComposite {
        /// How the two are combined.
        operator: CompositeOperator = CompositeOperator::Over,
        /// Whether the inputs' colours are multiplied by their alpha already.
        premultiplied: bool = false,
    }
}

impl ChainOperation for AlphaComposite {
    fn extend<'a>(&self, chain: &mut Chain<'a>, operands: &[Operand<'a>]) -> Result<()> {
        let (format, sample) = (chain.format(), chain.format().sample());
        ensure!(format.channels() == 4, "{format} is not four channels; use `color to=rgba` first");
        same_type("other", operands[0], format)?;
        // An image's share is the first number, plus the second times the other image's alpha.
        let (none, all, inside, outside) = ([0.0, 0.0], [1.0, 0.0], [0.0, 1.0], [1.0, -1.0]);
        let ([base, slope], [other_base, other_slope]) = match self.operator {
            CompositeOperator::Over => (all, outside),
            CompositeOperator::In => (inside, none),
            CompositeOperator::Out => (outside, none),
            CompositeOperator::Atop => (inside, outside),
            CompositeOperator::Xor => (outside, outside),
            CompositeOperator::Plus => (all, all),
        };
        let fields = [1.0 / sample.full_scale(), base, slope, other_base, other_slope];
        let work = if sample == SampleType::U8 { sample } else { sample.exact_float() };
        chain.convert(work)?;
        let stage = PorterDuff { work, fields, premultiplied: self.premultiplied };
        chain.push(stage, chain.format(), &[input(operands[0], chain.format())?])?;
        chain.convert(sample)
    }
}

chain_operation! {
    /// Multiplies the colours of an image of four channels by its alpha, in the same format.
    ///
    /// For u8, equal to OpenCV's `COLOR_RGBA2mRGBA`.
    pub fn premultiply(image), premultiply_into, premultiply_in_place;
    samples ["rgba i32", "bgra u8"];
    pub struct Premultiply {}
}

impl ChainOperation for Premultiply {
    fn extend<'a>(&self, chain: &mut Chain<'a>, _: &[Operand<'a>]) -> Result<()> {
        let format = chain.format();
        if (format.sample(), format.channels()) == (SampleType::U8, 4) {
            return chain.push(PremultiplyBytes, format, &[]);
        }
        AlphaComposite::default().operator(CompositeOperator::Plus).extend(chain, &[0.into()])
    }
}

/// In integers, which round as the floats of [`PorterDuff`] do.
struct PremultiplyBytes;

impl Stage for PremultiplyBytes {
    fn cuda<'a>(&'a self, code: &mut Code<'a>) -> Result<()> {
        code.functor(&SOURCE, "PremultiplyBytes", &[]);
        Ok(())
    }

    fn run_row(&self, input: &[u8], _: &[&[u8]], output: &mut [u8]) {
        const EVEN: u32 = 0x00ff_00ff;
        // Two samples times alpha over 255, rounded, in the halves of one word.
        let scaled = |pair: u32, alpha: u32| {
            let products = (pair & EVEN) * alpha + 0x0080_0080;
            (products + (products >> 8 & EVEN)) >> 8 & EVEN
        };
        cpu::map(input, output, move |pixel: [u8; 4]| {
            let word = u32::from_le_bytes(pixel);
            let alpha = word >> 24;
            (scaled(word, alpha) | scaled(word >> 8 | 0x00ff_0000, alpha) << 8).to_le_bytes()
        });
    }
}

struct PorterDuff {
    work: SampleType,
    /// Those of the functor in `composite.cu`.
    fields: [f64; 5],
    premultiplied: bool,
}

impl PorterDuff {
    fn formula<F: Real>(&self) -> impl Fn([F; 4], [F; 4]) -> [F; 4] + Copy {
        let [unit, base, slope, other_base, other_slope] = self.fields.map(F::of);
        let premultiplied = self.premultiplied;
        #[inline(always)]
        move |a, b| {
            let (alpha, other_alpha) = (a[3] * unit, b[3] * unit);
            let (share, other_share) =
                (base + slope * other_alpha, other_base + other_slope * alpha);
            let weight = if premultiplied { share } else { share * alpha };
            let other_weight = if premultiplied { other_share } else { other_share * other_alpha };
            [
                a[0] * weight + b[0] * other_weight,
                a[1] * weight + b[1] * other_weight,
                a[2] * weight + b[2] * other_weight,
                a[3] * share + b[3] * other_share,
            ]
        }
    }
}

/// Takes a pixel apart as one word, so that each channel fills a vector without shuffles.
#[inline(always)]
fn unpack(pixel: [u8; 4]) -> [f32; 4] {
    let word = u32::from_le_bytes(pixel);
    let channel = |shift: u32| (word >> shift & 0xff) as f32;
    [channel(0), channel(8), channel(16), channel(24)]
}

#[inline(always)]
fn pack(pixel: [f32; 4]) -> [u8; 4] {
    let channel = |index: usize| u32::from(u8::from_f32(pixel[index])) << (8 * index);
    (channel(0) | channel(1) | channel(2) | channel(3)).to_le_bytes()
}

impl Stage for PorterDuff {
    fn cuda<'a>(&'a self, code: &mut Code<'a>) -> Result<()> {
        code.functor(&SOURCE, "PorterDuff", &[self.premultiplied.into()]);
        self.fields.iter().for_each(|&number| code.sample(self.work.exact_float(), number));
        Ok(())
    }

    fn run_row(&self, input: &[u8], operands: &[&[u8]], output: &mut [u8]) {
        match self.work {
            SampleType::U8 => {
                let formula = self.formula();
                cpu::zip(
                    input,
                    operands[0],
                    output,
                    #[inline(always)]
                    move |a, b| pack(formula(unpack(a), unpack(b))),
                )
            }
            SampleType::F32 => cpu::zip(input, operands[0], output, self.formula::<f32>()),
            _ => cpu::zip(input, operands[0], output, self.formula::<f64>()),
        }
    }
}
