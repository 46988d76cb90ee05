//! Operations that are one formula of each sample, written once for both devices.
//!
//! The formula is Rust and CUDA at once: `+ - * /`, comparisons, numbers with a decimal point, and the
//! [`functions`]. It is computed in the narrowest float that holds the samples, with the same bits on
//! every device.

#[cfg(test)]
mod tests;

use std::sync::{Arc, OnceLock};

use lumat_core::engine::{Chain, Code, Stage};
use lumat_core::gpu::Source;
use lumat_core::{PixelFormat, Result, SampleType, cpu, cuda_source, ensure};

static SOURCE: Source = cuda_source!("formula.cu");

/// Declares an operation, as [`chain_operation!`](lumat_core::chain_operation) does, whose options
/// are numbers. The closure gets a sample and its type's full scale, and may name the options.
macro_rules! formula_operation {
    (
        $(#[doc = $doc:literal])+
        pub fn $name:ident(image), $into:ident, $in_place:ident;
        samples [$($call:literal),+ $(,)?];
        pub struct $options:ident { $($(#[doc = $about:literal])+ $option:ident = $default:expr,)* }
        |$sample:ident, $full:ident| $formula:expr
    ) => {
        pub(crate) const DECLARATIONS: &[lumat_core::operation::Declaration] = &[$options::DECLARATION];

        lumat_core::chain_operation! {
            $(#[doc = $doc])+
            pub fn $name(image), $into, $in_place;
            samples [$($call),+];
            pub struct $options { $($(#[doc = $about])+ $option: f64 = $default,)* }
        }

        impl lumat_core::operation::ChainOperation for $options {
            fn extend<'a>(
                &self,
                chain: &mut lumat_core::engine::Chain<'a>,
                _: &[lumat_core::Operand<'a>],
            ) -> lumat_core::Result<()> {
                static FORMULA: $crate::formula::Formula = $crate::formula::Formula {
                    names: &[stringify!($sample), stringify!($full), $(stringify!($option)),*],
                    text: stringify!($formula),
                    source: std::sync::OnceLock::new(),
                    rows: [
                        $crate::formula::formula_operation!(@row f32, $sample, [$full $($option)*], $formula),
                        $crate::formula::formula_operation!(@row f64, $sample, [$full $($option)*], $formula),
                    ],
                };
                FORMULA.extend(chain, &[$(self.$option),*])
            }
        }
    };
    (@row $float:ty, $sample:ident, [$($name:ident)+], $formula:expr) => {
        |input, output, values| {
            use $crate::formula::functions::*;
            let mut values = values.iter().map(|&value| value as $float);
            $(let $name = values.next().unwrap_or_default();)+
            lumat_core::cpu::map(input, output, move |$sample: $float| -> $float { $formula });
        }
    };
}
pub(crate) use formula_operation;

/// What a formula can call. Each has a twin in CUDA.
#[allow(dead_code, reason = "they are the formulas' language, whichever of them are in use")]
pub(crate) mod functions {
    use crate::elementwise::real::Real;

    #[inline(always)]
    pub(crate) fn select<F: Real>(condition: bool, chosen: F, otherwise: F) -> F {
        if condition { chosen } else { otherwise }
    }

    #[inline(always)]
    pub(crate) fn abs<F: Real>(x: F) -> F {
        x.abs()
    }

    #[inline(always)]
    pub(crate) fn sqrt<F: Real>(x: F) -> F {
        x.sqrt()
    }
}

/// Computes a row of floats, given the full scale and then each option.
type Row = fn(&[u8], &mut [u8], &[f64]);

pub(crate) struct Formula {
    /// Of the sample, the full scale, and each option.
    pub(crate) names: &'static [&'static str],
    pub(crate) text: &'static str,
    pub(crate) source: OnceLock<Arc<str>>,
    /// For f32 and for f64.
    pub(crate) rows: [Row; 2],
}

impl Formula {
    pub(crate) fn extend(&'static self, chain: &mut Chain<'_>, options: &[f64]) -> Result<()> {
        for (name, value) in self.names[2..].iter().zip(options) {
            ensure!(!value.is_nan(), "{name} is NaN; give a number");
        }
        let sample = chain.format().sample();
        let values = [&[sample.full_scale()], options].concat();
        chain.convert(sample.exact_float())?;
        let format = chain.format();
        chain.push(Applied { formula: self, values, format }, format, &[])?;
        chain.convert(sample)
    }

    fn source(&self) -> &Arc<str> {
        self.source.get_or_init(|| {
            let (parameters, text) = (self.names.join(", N "), self.text);
            // It is local, since two literals would not find it by their type.
            let choice = "const auto select = [](bool first, N a, N b) { return first ? a : b; };";
            let function = format!("static N of(N {parameters}) {{ {choice} return {text}; }}");
            format!("struct Formula {{ template <class N> {function} }};").into()
        })
    }
}

struct Applied {
    formula: &'static Formula,
    values: Vec<f64>,
    format: PixelFormat,
}

impl Stage for Applied {
    fn cuda<'a>(&'a self, code: &mut Code<'a>) -> Result<()> {
        let constants = [self.format.color_channels(), self.values.len()].map(|it| it as i32);
        code.functor(&SOURCE, "ApplyFormula", &constants);
        code.formula(self.formula.source());
        self.values.iter().for_each(|&value| code.sample(self.format.sample(), value));
        Ok(())
    }

    fn run_row(&self, input: &[u8], _: &[&[u8]], output: &mut [u8]) {
        let is_double = self.format.sample() == SampleType::F64;
        self.formula.rows[usize::from(is_double)](input, output, &self.values);
        cpu::keep_alpha(self.format, input, output);
    }
}
