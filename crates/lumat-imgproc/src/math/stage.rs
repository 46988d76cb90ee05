//! The stage behind every function of one sample.

use lumat_core::engine::{Chain, Code, Stage};
use lumat_core::gpu::Source;
use lumat_core::{Result, SampleType, cpu, cuda_source};

use crate::elementwise::real::{self, Real};
use crate::elementwise::with_type;

static SOURCE: Source = cuda_source!("math.cu", includes: [real::SOURCE]);

/// In the order of the enum in `math.cu`.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub(super) enum Function {
    Square,
    Root,
    Exp,
    Log,
    Power,
    /// By repeated squaring, which is exact for integers and takes negative numbers.
    WholePower,
}

/// Adds the stages that apply `function`. Only powers have an `exponent`.
pub(super) fn extend(chain: &mut Chain<'_>, function: Function, exponent: f64) -> Result<()> {
    let sample = chain.format().sample();
    let is_cheap = sample == SampleType::U8 && function <= Function::Root;
    let work = if is_cheap { sample } else { sample.exact_float() };
    chain.convert(work)?;
    chain.push(MathFunction { function, exponent, work }, chain.format(), &[])?;
    chain.convert(sample)
}

struct MathFunction {
    function: Function,
    exponent: f64,
    work: SampleType,
}

impl MathFunction {
    fn count(&self) -> u32 {
        self.exponent.abs() as u32
    }

    fn float_row<F: Real>(&self, input: &[u8], output: &mut [u8]) {
        let exponent = F::of(self.exponent);
        match self.function {
            Function::Square => cpu::map(input, output, |x: F| x * x),
            Function::Root => cpu::map(input, output, F::sqrt),
            Function::Exp => cpu::map(
                input,
                output,
                #[inline(always)]
                |x: F| real::exp(x),
            ),
            Function::Log => cpu::map(
                input,
                output,
                #[inline(always)]
                |x: F| real::log(x),
            ),
            Function::Power => {
                // Two short loops overlap their steps better than a long one.
                cpu::map(
                    input,
                    output,
                    #[inline(always)]
                    move |x: F| real::log(x) * exponent,
                );
                let powers = bytemuck::cast_slice_mut::<u8, F>(output);
                cpu::vectorized(
                    #[inline(always)]
                    || {
                        for power in powers {
                            *power = real::exp(*power);
                        }
                    },
                );
            }
            Function::WholePower => {
                self.whole_power::<F>(bytemuck::cast_slice(input), bytemuck::cast_slice_mut(output))
            }
        }
    }

    /// Goes over the row once for each bit of the exponent.
    fn whole_power<F: Real>(&self, bases: &[F], powers: &mut [F]) {
        let (count, is_negative, one) = (self.count(), self.exponent < 0.0, F::of(1.0));
        let Some(top_bit) = count.checked_ilog2() else { return powers.fill(one) };
        powers.copy_from_slice(bases);
        cpu::vectorized(
            #[inline(always)]
            move || {
                for bit in (0..top_bit).rev() {
                    let is_set = count >> bit & 1 == 1;
                    for (power, &base) in powers.iter_mut().zip(bases) {
                        *power = *power * *power * if is_set { base } else { one };
                    }
                }
                if is_negative {
                    for power in powers {
                        *power = one / *power;
                    }
                }
            },
        );
    }
}

impl Stage for MathFunction {
    fn cuda<'a>(&'a self, code: &mut Code<'a>) -> Result<()> {
        code.functor(&SOURCE, "MathFunction", &[self.function as i32]);
        code.sample(self.work.exact_float(), self.exponent);
        code.field(self.count());
        Ok(())
    }

    fn run_row(&self, input: &[u8], _: &[&[u8]], output: &mut [u8]) {
        match (self.work, self.function) {
            (SampleType::U8, Function::Square) => {
                cpu::map(input, output, |x: u8| (u16::from(x) * u16::from(x)).min(255) as u8)
            }
            (SampleType::U8, _) => cpu::map(input, output, |x: u8| f32::of(x).sqrt().to::<u8>()),
            (work, _) => with_type!(work, F in [f32, f64] => self.float_row::<F>(input, output)),
        }
    }
}
