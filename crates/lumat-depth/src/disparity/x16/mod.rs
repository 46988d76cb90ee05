//! Disparity in sixteenths of a pixel, as OpenCV and libSGM store it.

#[cfg(test)]
mod tests;

use fearless_simd::prelude::*;
use fearless_simd::{f32x16, i16x16, i32x16};
use lumat_core::engine::{Chain, Code, Stage};
use lumat_core::gpu::Source;
use lumat_core::operation::ChainOperation;
use lumat_core::{Operand, Result, SampleType, chain_operation, cuda_source, ensure, with_simd};

use crate::lanes::map_groups;
use crate::maps::{MAP, check_disparity};

static SOURCE: Source = cuda_source!("disparity_x16.cu");

/// Both the minimum and the mark below it fit in an i16 up to here.
const MAX_MINIMUM: i32 = 2047;

chain_operation! {
    /// Turns disparity into the i16 sixteenths of a pixel that OpenCV and libSGM give.
    ///
    /// Values round half to even. A missing one becomes `(min_disparity - 1) * 16`, and so does one
    /// that the form cannot hold: at or below that mark, or above 32767 sixteenths.
    pub fn disparity_to_x16(image), disparity_to_x16_into;
    samples ["gray f32: min_disparity=1"];
    pub struct DisparityToX16 {
        /// The matcher's smallest disparity, from -2047 to 2047.
        min_disparity: i32 = 0,
    }
}

chain_operation! {
    /// Turns the i16 sixteenths of OpenCV and libSGM into f32 pixels.
    ///
    /// Samples at or below `(min_disparity - 1) * 16` are missing, and become NaN.
    pub fn disparity_from_x16(image), disparity_from_x16_into;
    samples ["gray i16: min_disparity=-64"];
    pub struct DisparityFromX16 {
        /// The matcher's smallest disparity, from -2047 to 2047.
        min_disparity: i32 = 0,
    }
}

fn missing_mark(min_disparity: i32) -> Result<f32> {
    ensure!(
        (-MAX_MINIMUM..=MAX_MINIMUM).contains(&min_disparity),
        "min_disparity={min_disparity} does not fit in 16-bit sixteenths, where it is from \
         -{MAX_MINIMUM} to {MAX_MINIMUM}; keep such a map in f32"
    );
    Ok(((min_disparity - 1) * 16) as f32)
}

impl ChainOperation for DisparityToX16 {
    fn extend<'a>(&self, chain: &mut Chain<'a>, _: &[Operand<'a>]) -> Result<()> {
        check_disparity(chain.format())?;
        let stage = ToSixteenths { missing: missing_mark(self.min_disparity)? };
        chain.push(stage, MAP.with_sample(SampleType::I16), &[])
    }
}

impl ChainOperation for DisparityFromX16 {
    fn extend<'a>(&self, chain: &mut Chain<'a>, _: &[Operand<'a>]) -> Result<()> {
        let format = chain.format();
        ensure!(
            format.channels() == 1 && format.sample() == SampleType::I16,
            "sixteenths are one channel of i16, not {format}; if they were stored as another type, \
             apply `convert type=i16` first"
        );
        chain.push(FromSixteenths { missing: missing_mark(self.min_disparity)? }, MAP, &[])
    }
}

struct ToSixteenths {
    missing: f32,
}

impl Stage for ToSixteenths {
    fn cuda<'a>(&'a self, code: &mut Code<'a>) -> Result<()> {
        code.functor(&SOURCE, "ToSixteenths", &[]);
        code.field(self.missing);
        Ok(())
    }

    fn run_row(&self, input: &[u8], _: &[&[u8]], output: &mut [u8]) {
        with_simd!(simd => map_groups(input, output, #[inline(always)] |pixels| {
            let steps = (f32x16::load_array_ref(simd, pixels) * 16.0).round_ties_even();
            let fits = steps.simd_gt(self.missing) & steps.simd_le(f32::from(i16::MAX));
            let kept: i32x16<_> = fits.select(steps, f32x16::splat(simd, self.missing)).to_int();
            let (low, high) = kept.split();
            low.saturating_narrow(high).to_array()
        }));
    }
}

struct FromSixteenths {
    missing: f32,
}

impl Stage for FromSixteenths {
    fn cuda<'a>(&'a self, code: &mut Code<'a>) -> Result<()> {
        code.functor(&SOURCE, "FromSixteenths", &[]);
        code.field(self.missing);
        Ok(())
    }

    fn run_row(&self, input: &[u8], _: &[&[u8]], output: &mut [u8]) {
        with_simd!(simd => map_groups(input, output, #[inline(always)] |steps| {
            let (low, high) = i16x16::load_array_ref(simd, steps).widen();
            let steps: f32x16<_> = low.combine(high).to_float();
            let is_present = steps.simd_gt(self.missing);
            is_present.select(steps * 0.0625, f32x16::splat(simd, f32::NAN)).to_array()
        }));
    }
}
