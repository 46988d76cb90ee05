//! The negative of an image.

#[cfg(test)]
mod tests;

use lumat_core::engine::{Chain, Code, Stage};
use lumat_core::gpu::Source;
use lumat_core::operation::{ChainOperation, Declaration};
use lumat_core::{Operand, PixelFormat, Result, SampleType, chain_operation, cpu, cuda_source};

pub(crate) const DECLARATIONS: &[Declaration] = &[Invert::DECLARATION];
static SOURCE: Source = cuda_source!("invert.cu");

chain_operation! {
    /// Makes the negative of an image, in the same format.
    ///
    /// Integers are mirrored in their range, so u8 gives 255 - v, and floats give 1 - v. Alpha is
    /// left as it is.
    pub fn invert(image), invert_into, invert_in_place;
    samples ["gray u8", "rgba u8", "rgb i16", "gray_alpha f16", "rgb f64"];
    pub struct Invert {}
}

impl ChainOperation for Invert {
    fn extend<'a>(&self, chain: &mut Chain<'a>, _: &[Operand<'a>]) -> Result<()> {
        let sample = chain.format().sample();
        if sample == SampleType::F16 {
            chain.convert(SampleType::F32)?;
        }
        chain.push(Negative(chain.format()), chain.format(), &[])?;
        chain.convert(sample)
    }
}

struct Negative(PixelFormat);

impl Negative {
    fn colors(&self) -> usize {
        self.0.color_channels()
    }
}

impl Stage for Negative {
    fn cuda<'a>(&'a self, code: &mut Code<'a>) -> Result<()> {
        code.functor(&SOURCE, "Invert", &[self.colors() as i32]);
        Ok(())
    }

    fn run_row(&self, input: &[u8], _: &[&[u8]], output: &mut [u8]) {
        match self.0.sample() {
            SampleType::F32 => cpu::map(input, output, |value: f32| 1.0 - value),
            SampleType::F64 => cpu::map(input, output, |value: f64| 1.0 - value),
            _ => cpu::map(input, output, |byte: u8| !byte),
        }
        cpu::keep_alpha(self.0, input, output);
    }
}
