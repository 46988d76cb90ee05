//! The product of two complex images.

#[cfg(test)]
mod tests;

use lumat_core::engine::{Chain, Code, Stage};
use lumat_core::gpu::Source;
use lumat_core::operation::{ChainOperation, Declaration};
use lumat_core::{Operand, Result, SampleType, chain_operation, cpu, cuda_source, ensure};

use crate::elementwise::real::Real;
use crate::elementwise::{check_alike, input};

pub(crate) const DECLARATIONS: &[Declaration] = &[MultiplySpectra::DECLARATION];
static SOURCE: Source = cuda_source!("multiply_spectra.cu");

chain_operation! {
    /// Multiplies complex numbers (two channels) element by element, as convolution does to spectra.
    ///
    /// The result is f64 if the image is f64 or i32, and otherwise f32. It is the same on every
    /// device, and OpenCV's `mulSpectrums` within 2 units in the last place of the number's magnitude.
    pub fn multiply_spectra(image, other: Operand), multiply_spectra_into, multiply_spectra_in_place;
    samples ["2 f32: other=@same conjugate=true scale=0.3", "2 f64: other=0.5,-2"];
    pub struct MultiplySpectra {
        /// Whether to conjugate `other` first, which gives correlation.
        conjugate: bool = false,
        /// What the product is multiplied by.
        scale: f64 = 1.0,
    }
}

impl ChainOperation for MultiplySpectra {
    fn extend<'a>(&self, chain: &mut Chain<'a>, operands: &[Operand<'a>]) -> Result<()> {
        let format = chain.format();
        ensure!(format.channels() == 2, "the image is {format}; give two channels, as `dft` does");
        check_alike("other", operands[0], format)?;
        if let Operand::Constant(value) = operands[0] {
            ensure!(
                value.as_slice().len() == 2,
                "a complex constant is two numbers, as in other=1,0; use scale for a real factor"
            );
        }
        let sample = format.sample().exact_float();
        chain.convert(sample)?;
        let sign = if self.conjugate { -1.0 } else { 1.0 };
        let stage = ComplexProduct { sample, sign, scale: self.scale };
        chain.push(stage, chain.format(), &[input(operands[0], chain.format())?])
    }
}

struct ComplexProduct {
    sample: SampleType,
    /// Of the second factor's imaginary part.
    sign: f64,
    scale: f64,
}

impl ComplexProduct {
    fn row<F: Real>(&self, input: &[u8], other: &[u8], output: &mut [u8]) {
        let (sign, scale) = (F::of(self.sign), F::of(self.scale));
        cpu::zip(input, other, output, move |[a, b]: [F; 2], [c, d]: [F; 2]| {
            let d = d * sign;
            [(a * c - b * d) * scale, (a * d + b * c) * scale]
        });
    }
}

impl Stage for ComplexProduct {
    fn cuda<'a>(&'a self, code: &mut Code<'a>) -> Result<()> {
        code.functor(&SOURCE, "ComplexProduct", &[]);
        code.sample(self.sample, self.sign);
        code.sample(self.sample, self.scale);
        Ok(())
    }

    fn run_row(&self, input: &[u8], operands: &[&[u8]], output: &mut [u8]) {
        match self.sample {
            SampleType::F32 => self.row::<f32>(input, operands[0], output),
            _ => self.row::<f64>(input, operands[0], output),
        }
    }
}
