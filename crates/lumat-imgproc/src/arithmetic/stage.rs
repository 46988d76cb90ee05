//! The stage behind every operation on two samples, and the choice of the types that it runs in.

use lumat_core::SampleType::{F32, F64, I16, U8, U16};
use lumat_core::engine::{Chain, Code, Stage};
use lumat_core::gpu::Source;
use lumat_core::{Operand, Result, SampleType, cpu, cuda_source, ensure};

use crate::elementwise::real::{self, Real};
use crate::elementwise::{check_alike, fits, input, map_numbers, same_type, with_type};

static SOURCE: Source = cuda_source!("arithmetic.cu", includes: [real::SOURCE]);

/// In the order of the enum in `arithmetic.cu`.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub(super) enum Formula {
    Sum,
    Difference,
    Distance,
    Least,
    Greatest,
    Product,
    Quotient,
    /// A quotient that is 0 where the divisor is.
    WholeQuotient,
    Weighted,
}

/// A formula with its numbers.
#[derive(Clone, Copy)]
pub(super) struct Calculation {
    pub(super) formula: Formula,
    pub(super) scale: f64,
    pub(super) other_scale: f64,
    pub(super) offset: f64,
    /// Whether the operand comes first.
    pub(super) reversed: bool,
}

impl Calculation {
    pub(super) const fn of(formula: Formula) -> Self {
        Self { formula, scale: 1.0, other_scale: 1.0, offset: 0.0, reversed: false }
    }

    /// Adds the stages of an operation whose images and result have one type.
    pub(super) fn extend_alike<'a>(self, chain: &mut Chain<'a>, other: Operand<'a>) -> Result<()> {
        same_type("other", other, chain.format())?;
        self.extend(chain, other, None)
    }

    /// Adds the stages that combine the chain with `other`, into samples of type `result`.
    pub(super) fn extend<'a>(
        mut self,
        chain: &mut Chain<'a>,
        mut other: Operand<'a>,
        result: Option<SampleType>,
    ) -> Result<()> {
        check_alike("other", other, chain.format())?;
        let sample = chain.format().sample();
        let other_sample = if let Operand::Image(view) = other { view.sample() } else { sample };
        ensure!(
            other_sample == sample || result.is_some(),
            "the image is {sample} and other is {other_sample}; choose the result's `type`"
        );
        let result = result.unwrap_or(sample);
        if self.formula == Formula::Quotient && !sample.is_float() && !other_sample.is_float() {
            self.formula = Formula::WholeQuotient;
        }
        let types = [sample, other_sample, result];
        let is_whole = matches!(sample, U8 | U16 | I16)
            && types == [sample; 3]
            && self.formula <= Formula::Greatest
            && self.stays_whole(&mut other, sample)?;
        let (work, seen) = match other {
            _ if is_whole => (sample, sample),
            Operand::Image(_) if types == [U8; 3] => (U8, U8),
            _ if types == [U8; 3] && !self.reversed => (U8, F32),
            _ if types.iter().any(|it| it.exact_float() == F64) => (F64, F64),
            _ => (F32, F32),
        };
        chain.convert(work)?;
        let other = input(other, chain.format().with_sample(seen))?;
        chain.push(Arithmetic { calculation: self, work, seen }, chain.format(), &[other])?;
        chain.convert(result)
    }

    /// Whether `other` can be read as integers of type `sample` without changing the result. To
    /// that end, adding a negative constant becomes subtracting, and the other way round.
    fn stays_whole(&mut self, other: &mut Operand<'_>, sample: SampleType) -> Result<bool> {
        let Operand::Constant(value) = *other else { return Ok(true) };
        let opposite = match self.formula {
            // Rounding and saturating keep the order of numbers, but would turn NaN into 0.
            Formula::Least | Formula::Greatest => {
                let keep = if self.formula == Formula::Least { f64::MAX } else { f64::MIN };
                *other = map_numbers(value, |it| if it.is_nan() { keep } else { it })?.into();
                return Ok(true);
            }
            _ if fits(value, sample) => return Ok(true),
            Formula::Sum => Formula::Difference,
            Formula::Difference if !self.reversed => Formula::Sum,
            _ => return Ok(false),
        };
        let negated = map_numbers(value, |number| -number)?;
        if fits(negated, sample) {
            (self.formula, *other) = (opposite, negated.into());
        }
        Ok(self.formula == opposite)
    }
}

struct Arithmetic {
    calculation: Calculation,
    /// The type of the input and of the result.
    work: SampleType,
    /// The type of the operand.
    seen: SampleType,
}

impl Stage for Arithmetic {
    fn cuda<'a>(&'a self, code: &mut Code<'a>) -> Result<()> {
        let Calculation { formula, scale, other_scale, offset, reversed } = self.calculation;
        code.functor(&SOURCE, "Arithmetic", &[formula as i32, reversed.into()]);
        for number in [scale, other_scale, offset] {
            code.sample(self.work.exact_float(), number);
        }
        Ok(())
    }

    fn run_row(&self, input: &[u8], operands: &[&[u8]], output: &mut [u8]) {
        let Calculation { formula, scale, other_scale, offset, reversed } = self.calculation;
        let (first, second) = if reversed { (operands[0], input) } else { (input, operands[0]) };
        macro_rules! in_integers {
            (|$a:ident, $b:ident| $value:expr) => {
                with_type!(self.work, T in [u8, u16, i16] => {
                    cpu::zip(first, second, output, |$a: T, $b: T| $value)
                })
            };
        }
        macro_rules! in_floats {
            (|$a:ident, $b:ident| $value:expr $(, $number:ident)*) => {
                match (self.work, self.seen) {
                    (U8, U8) => in_floats!(u8, u8, f32, |$a, $b| $value $(, $number)*),
                    (U8, _) => in_floats!(u8, f32, f32, |$a, $b| $value $(, $number)*),
                    (F32, _) => in_floats!(f32, f32, f32, |$a, $b| $value $(, $number)*),
                    _ => in_floats!(f64, f64, f64, |$a, $b| $value $(, $number)*),
                }
            };
            ($A:ty, $B:ty, $F:ty, |$a:ident, $b:ident| $value:expr $(, $number:ident)*) => {{
                $(let $number = <$F>::of($number);)*
                cpu::zip(first, second, output, move |$a: $A, $b: $B| {
                    let ($a, $b) = (<$F>::of($a), <$F>::of($b));
                    $value.to::<$A>()
                })
            }};
        }
        let is_whole = !self.seen.is_float();
        match formula {
            Formula::Sum if is_whole => in_integers!(|a, b| a.saturating_add(b)),
            Formula::Difference if is_whole => in_integers!(|a, b| a.saturating_sub(b)),
            Formula::Distance if is_whole => in_integers!(|a, b| a.max(b).saturating_sub(a.min(b))),
            Formula::Sum => in_floats!(|a, b| a + b),
            Formula::Difference => in_floats!(|a, b| a - b),
            Formula::Distance => in_floats!(|a, b| (a - b).abs()),
            Formula::Least => with_type!(self.work, T => {
                cpu::zip(first, second, output, |a: T, b: T| if b < a { b } else { a })
            }),
            Formula::Greatest => with_type!(self.work, T => {
                cpu::zip(first, second, output, |a: T, b: T| if a < b { b } else { a })
            }),
            Formula::Product if is_whole && scale == 1.0 => {
                let product = |a: u8, b: u8| (u16::from(a) * u16::from(b)).min(255) as u8;
                cpu::zip(first, second, output, product)
            }
            Formula::Product => in_floats!(|a, b| a * scale * b, scale),
            Formula::Quotient | Formula::WholeQuotient => {
                let is_guarded = formula == Formula::WholeQuotient;
                in_floats!(|a, b| if is_guarded & (b == 0.0) { 0.0 } else { a * scale / b }, scale)
            }
            Formula::Weighted => {
                in_floats!(
                    |a, b| a * scale + (b * other_scale + offset),
                    scale,
                    other_scale,
                    offset
                )
            }
        }
    }
}
