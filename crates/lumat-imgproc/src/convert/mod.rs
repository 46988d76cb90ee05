//! Changing the sample type, with a scale and an offset.

#[cfg(test)]
mod tests;

use lumat_core::SampleType::{F32, F64, U8, U16};
use lumat_core::engine::{Chain, Code, Stage};
use lumat_core::gpu::Source;
use lumat_core::operation::{ChainOperation, Declaration};
use lumat_core::{Operand, Result, Sample, SampleType, chain_operation, cpu, cuda_source};

pub(crate) const DECLARATIONS: &[Declaration] = &[Convert::DECLARATION];
static SOURCE: Source = cuda_source!("convert.cu");

chain_operation! {
    /// Gives `sample * scale + offset` in another sample type, with the same channels and colour.
    ///
    /// Nothing is scaled unless you ask: u8 to floats from 0 to 1 takes a scale of 1/255. Integers
    /// round half to even and saturate, and NaN becomes 0. Equal to OpenCV's `convertTo`; with both
    /// a scale and an offset, within 1 or a float's last place, as the product is rounded first.
    pub fn convert(image), convert_into, convert_in_place;
    samples [
        "rgb u8: type=f32 scale=0.00392",
        "gray f32: type=u8 scale=255",
        "gray u16: type=i8 scale=0.01 offset=-300",
        "2 i32: type=f16 scale=1e-5",
        "rgba i16: type=u8",
    ];
    pub struct Convert {
        /// The result's sample type. Unset, it is the input's.
        r#type: Option<SampleType> = None,
        /// What each sample is multiplied by.
        scale: f64 = 1.0,
        /// What is added after that.
        offset: f64 = 0.0,
    }
}

impl ChainOperation for Convert {
    fn extend<'a>(&self, chain: &mut Chain<'a>, _: &[Operand<'a>]) -> Result<()> {
        let sample = chain.format().sample();
        let result = self.r#type.unwrap_or(sample);
        if (self.scale, self.offset) != (1.0, 0.0) {
            let (from, to) = match (sample, result) {
                _ if sample.exact_float() == F64 || result == F64 => (F64, F64),
                (U8 | U16, U8) => (sample, U8),
                (U8 | U16, _) => (sample, F32),
                (_, U8) => (F32, U8),
                _ => (F32, F32),
            };
            chain.convert(from)?;
            let stage = ScaleOffset { from, to, scale: self.scale, offset: self.offset };
            chain.push(stage, chain.format().with_sample(to), &[])?;
        }
        chain.convert(result)
    }
}

struct ScaleOffset {
    from: SampleType,
    to: SampleType,
    scale: f64,
    offset: f64,
}

impl ScaleOffset {
    fn row<From: Sample, To: Sample>(&self, input: &[u8], output: &mut [u8]) {
        let (scale, offset) = (self.scale as f32, self.offset as f32);
        cpu::map(input, output, move |value: From| To::from_f32(value.to_f32() * scale + offset));
    }
}

impl Stage for ScaleOffset {
    fn cuda<'a>(&'a self, code: &mut Code<'a>) -> Result<()> {
        code.functor(&SOURCE, "ScaleOffset", &[]);
        code.sample(self.from.exact_float(), self.scale);
        code.sample(self.from.exact_float(), self.offset);
        Ok(())
    }

    fn run_row(&self, input: &[u8], _: &[&[u8]], output: &mut [u8]) {
        let Self { scale, offset, .. } = *self;
        match (self.from, self.to) {
            (U8, U8) => self.row::<u8, u8>(input, output),
            (U8, _) => self.row::<u8, f32>(input, output),
            (U16, U8) => self.row::<u16, u8>(input, output),
            (U16, _) => self.row::<u16, f32>(input, output),
            (F32, U8) => self.row::<f32, u8>(input, output),
            (F32, _) => self.row::<f32, f32>(input, output),
            _ => cpu::map(input, output, move |value: f64| value * scale + offset),
        }
    }
}
