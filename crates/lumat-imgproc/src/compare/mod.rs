//! Comparisons that give masks.

#[cfg(test)]
mod tests;

use lumat_core::SampleType::U8;
use lumat_core::engine::{Chain, Code, Stage};
use lumat_core::gpu::Source;
use lumat_core::operation::{ChainOperation, Declaration};
use lumat_core::{
    Color, Operand, PixelFormat, Result, Sample, SampleType, chain_operation, choices, cpu,
    cuda_source, with_simd,
};

use crate::elementwise::{fits, input, map_numbers, native, same_type, stored, with_type};

pub(crate) const DECLARATIONS: &[Declaration] = &[Compare::DECLARATION, InRange::DECLARATION];
static SOURCE: Source = cuda_source!("compare.cu");

// `compare.cu` lists the relations in this order.
choices! {
    /// What [`compare()`] asks of a sample and the other one.
    pub enum Relation {
        /// `==`
        Equal = "equal",
        /// `!=`
        NotEqual = "not_equal",
        /// `>`
        Greater = "greater",
        /// `>=`
        GreaterEqual = "greater_equal",
        /// `<`
        Less = "less",
        /// `<=`
        LessEqual = "less_equal",
    }
}

chain_operation! {
    /// Compares each sample with that of an image or a constant: 255 where the relation holds, and
    /// 0 elsewhere.
    ///
    /// The result is u8 with the image's channels: gray for one, and otherwise without a colour. An
    /// integer is compared with a constant exactly, and a float with the nearest one of its type.
    /// NaN is unequal to everything. Equal to OpenCV's `compare`.
    pub fn compare(image, other: Operand), compare_into, compare_in_place;
    samples [
        "gray u8: other=@same relation=equal",
        "gray u8: other=@same relation=not_equal",
        "rgb u8: other=200.5 relation=greater",
        "gray i16: other=@same relation=greater_equal",
        "2 f32: other=0.3,0.6 relation=less",
        "gray i32: other=@same relation=less_equal",
    ];
    pub struct Compare {
        /// How the image's sample must relate to the other one.
        relation: Relation = Relation::Equal,
    }
}

impl ChainOperation for Compare {
    fn extend<'a>(&self, chain: &mut Chain<'a>, operands: &[Operand<'a>]) -> Result<()> {
        let (format, relation) = (chain.format(), self.relation);
        same_type("other", operands[0], format)?;
        // The whole number that splits the integers as the constant does.
        let whole = |number: f64| match relation {
            Relation::Greater | Relation::LessEqual => number.floor(),
            Relation::GreaterEqual | Relation::Less => number.ceil(),
            _ if number.fract() == 0.0 => number,
            _ => f64::NAN,
        };
        let mut other = operands[0];
        let work = prepare(&mut other, format.sample(), &whole)?;
        chain.convert(work)?;
        let color = if format.channels() == 1 { Color::Gray } else { Color::None };
        let (other, mask) = (input(other, chain.format())?, format.with_sample(U8));
        chain.push(CompareSamples { relation, work }, mask.with_color(color), &[other])
    }
}

/// Rounds a constant, with `whole` for an image of integers, and gives a type that holds both it
/// and the image's samples.
fn prepare(
    operand: &mut Operand<'_>,
    sample: SampleType,
    whole: &dyn Fn(f64) -> f64,
) -> Result<SampleType> {
    let Operand::Constant(value) = operand else { return Ok(native(sample)) };
    let round = |number| if sample.is_float() { stored(number, sample) } else { whole(number) };
    *value = map_numbers(*value, round)?;
    Ok(if fits(*value, sample) { native(sample) } else { sample.exact_float() })
}

#[inline(always)]
fn mask(holds: bool) -> u8 {
    if holds { 255 } else { 0 }
}

struct CompareSamples {
    relation: Relation,
    work: SampleType,
}

impl CompareSamples {
    fn row<T: Sample>(&self, image: &[u8], other: &[u8], output: &mut [u8]) {
        use Relation::*;
        let is_mirrored = matches!(self.relation, Less | LessEqual);
        let (first, second) = if is_mirrored { (other, image) } else { (image, other) };
        match self.relation {
            Equal | NotEqual => {
                let flip = mask(self.relation == NotEqual);
                cpu::zip(first, second, output, move |a: T, b: T| mask(a == b) ^ flip)
            }
            Greater | Less => cpu::zip(first, second, output, |a: T, b: T| mask(a > b)),
            GreaterEqual | LessEqual => cpu::zip(first, second, output, |a: T, b: T| mask(a >= b)),
        }
    }
}

impl Stage for CompareSamples {
    fn cuda<'a>(&'a self, code: &mut Code<'a>) -> Result<()> {
        code.functor(&SOURCE, "CompareSamples", &[self.relation as i32]);
        Ok(())
    }

    fn run_row(&self, input: &[u8], operands: &[&[u8]], output: &mut [u8]) {
        with_type!(self.work, T => self.row::<T>(input, operands[0], output));
    }
}

chain_operation! {
    /// Marks the pixels whose channels all lie from `low` to `high`, both included.
    ///
    /// The result is gray u8: 255 inside, and 0 elsewhere and at NaN. Each bound is an image or a
    /// constant; constants are rounded to the image's precision. Equal to OpenCV's `inRange`.
    pub fn in_range(image, low: Operand, high: Operand), in_range_into, in_range_in_place;
    samples ["hsv u8: low=20,50,-9 high=160,300,200", "gray f32: low=@same high=@same"];
    pub struct InRange {}
}

impl ChainOperation for InRange {
    fn extend<'a>(&self, chain: &mut Chain<'a>, operands: &[Operand<'a>]) -> Result<()> {
        let (format, sample) = (chain.format(), chain.format().sample());
        let (mut low, mut high) = (operands[0], operands[1]);
        same_type("low", low, format)?;
        same_type("high", high, format)?;
        // A bound that excludes nothing moves to the end of the type's range. NaN stays.
        let (lowest, highest) = (stored(f64::NEG_INFINITY, sample), stored(f64::INFINITY, sample));
        let for_low =
            prepare(&mut low, sample, &|it| it.round_ties_even().clamp(lowest, f64::INFINITY))?;
        let for_high = prepare(&mut high, sample, &|it| {
            it.round_ties_even().clamp(f64::NEG_INFINITY, highest)
        })?;
        chain.convert(if for_low == for_high { for_low } else { sample.exact_float() })?;
        let bounds = [input(low, chain.format())?, input(high, chain.format())?];
        chain.push(WithinBounds(chain.format()), PixelFormat::GRAY8, &bounds)
    }
}

struct WithinBounds(PixelFormat);

impl WithinBounds {
    /// The pixels whose samples are marked at a time, before their marks are joined.
    const GROUP: usize = 512;

    fn mark_samples<T: Sample>(rows: [&[u8]; 3], marks: &mut [u8]) {
        #[inline(always)]
        fn row<T: Sample>(values: &[T], lows: &[T], highs: &[T], marks: &mut [u8]) {
            for (((mark, value), low), high) in marks.iter_mut().zip(values).zip(lows).zip(highs) {
                *mark = mask((low <= value) & (value <= high));
            }
        }
        let [values, lows, highs] = rows.map(bytemuck::cast_slice::<u8, T>);
        with_simd!(_ => row(values, lows, highs, marks));
    }

    fn join_channels(&self, marks: &[u8], output: &mut [u8]) {
        use cpu::fearless_simd::prelude::*;
        match self.0.channels() {
            2 => cpu::map(marks, output, |all: [u8; 2]| mask(u16::from_ne_bytes(all) == !0)),
            3 => with_simd!(simd => cpu::map_blocks(
                marks,
                output,
                #[inline(always)]
                |marks, output: &mut [u8; cpu::BLOCK]| {
                    let [first, second, third] = cpu::load3(simd, marks);
                    (first & second & third).store_slice(output);
                },
            )),
            _ => cpu::map(marks, output, |all: [u8; 4]| mask(u32::from_ne_bytes(all) == !0)),
        }
    }
}

impl Stage for WithinBounds {
    fn cuda<'a>(&'a self, code: &mut Code<'a>) -> Result<()> {
        code.functor(&SOURCE, "WithinBounds", &[]);
        Ok(())
    }

    fn run_row(&self, input: &[u8], operands: &[&[u8]], output: &mut [u8]) {
        let mark_samples = with_type!(self.0.sample(), T => Self::mark_samples::<T>);
        let rows = [input, operands[0], operands[1]];
        if self.0.channels() == 1 {
            return mark_samples(rows, output);
        }
        let mut marks = [0; 4 * Self::GROUP];
        for (index, output) in output.chunks_mut(Self::GROUP).enumerate() {
            let start = index * Self::GROUP * self.0.pixel_bytes();
            let marks = &mut marks[..output.len() * self.0.channels()];
            mark_samples(rows.map(|row| &row[start..]), marks);
            self.join_channels(marks, output);
        }
    }
}
