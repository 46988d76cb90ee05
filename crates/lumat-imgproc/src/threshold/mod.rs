//! Thresholds at a fixed level.

#[cfg(test)]
mod tests;

use lumat_core::engine::{Chain, Code, Stage};
use lumat_core::gpu::Source;
use lumat_core::operation::{ChainOperation, Declaration};
use lumat_core::{
    Operand, Result, Sample, SampleType, chain_operation, choices, cpu, cuda_source, ensure,
};

use crate::elementwise::{native, stored, with_type};

pub(crate) const DECLARATIONS: &[Declaration] = &[Threshold::DECLARATION];
static SOURCE: Source = cuda_source!("threshold.cu");

choices! {
    /// What [`threshold()`] makes of the samples above its value, and of the rest.
    pub enum ThresholdMode {
        /// `max` above, 0 elsewhere.
        Binary = "binary",
        /// 0 above, `max` elsewhere.
        BinaryInverse = "binary_inverse",
        /// The value above, unchanged elsewhere.
        Truncate = "truncate",
        /// Unchanged above, 0 elsewhere.
        ToZero = "to_zero",
        /// 0 above, unchanged elsewhere.
        ToZeroInverse = "to_zero_inverse",
    }
}

chain_operation! {
    /// Compares every sample, alpha included, with a value. The result has the same format.
    ///
    /// Equal to OpenCV's `threshold`, except that NaN always counts as not above the value.
    pub fn threshold(image), threshold_into, threshold_in_place;
    samples [
        "gray u8: value=200",
        "rgb u8: value=-1 mode=to_zero",
        "gray i16: value=-70.5 max=9 mode=binary_inverse",
        "2 f32: value=0.3 mode=truncate",
        "gray i32: mode=to_zero_inverse",
    ];
    pub struct Threshold {
        /// The level that samples must exceed. Unset, it is half of the type's full scale.
        value: Option<f64> = None,
        /// What the binary modes write. Unset, it is full scale: 255 for u8, and 1 for floats.
        max: Option<f64> = None,
        /// What becomes of the samples above the value, and of the rest.
        mode: ThresholdMode = ThresholdMode::Binary,
    }
}

impl ChainOperation for Threshold {
    fn extend<'a>(&self, chain: &mut Chain<'a>, _: &[Operand<'a>]) -> Result<()> {
        let sample = chain.format().sample();
        let value = self.value.unwrap_or(sample.full_scale() / 2.0);
        ensure!(!value.is_nan(), "value is NaN; give a number");
        let limit = if sample.is_float() { value } else { value.floor() };
        let max = stored(self.max.unwrap_or(sample.full_scale()), sample);
        let (above, rest) = match self.mode {
            ThresholdMode::Binary => (Some(max), Some(0.0)),
            ThresholdMode::BinaryInverse => (Some(0.0), Some(max)),
            ThresholdMode::Truncate => (Some(stored(limit, sample)), None),
            ThresholdMode::ToZero => (None, Some(0.0)),
            ThresholdMode::ToZeroInverse => (Some(0.0), None),
        };
        let work = native(sample);
        chain.convert(work)?;
        chain.push(Split { sample: work, limit, above, rest }, chain.format(), &[])?;
        chain.convert(sample)
    }
}

/// Replaces the samples above `limit` and the rest, or keeps them where there is `None`.
struct Split {
    sample: SampleType,
    limit: f64,
    above: Option<f64>,
    rest: Option<f64>,
}

impl Split {
    fn row<T: Sample>(&self, input: &[u8], output: &mut [u8]) {
        let limit = T::from_f64(self.limit);
        let all_are_above = !T::TYPE.is_float() && self.limit < limit.to_f64();
        let sides = [self.above, if all_are_above { self.above } else { self.rest }];
        let [keeps_above, keeps_rest] = sides.map(|side| side.is_none());
        let [above, rest] = sides.map(|side| T::from_f64(side.unwrap_or_default()));
        cpu::map(input, output, move |value: T| {
            let above = if keeps_above { value } else { above };
            let rest = if keeps_rest { value } else { rest };
            if value > limit { above } else { rest }
        });
    }
}

impl Stage for Split {
    fn cuda<'a>(&'a self, code: &mut Code<'a>) -> Result<()> {
        let keeps = [self.above, self.rest].map(|side| side.is_none().into());
        code.functor(&SOURCE, "Threshold", &keeps);
        let field = if self.sample.is_float() { self.sample } else { SampleType::I32 };
        for value in [Some(self.limit), self.above, self.rest] {
            code.sample(field, value.unwrap_or_default());
        }
        Ok(())
    }

    fn run_row(&self, input: &[u8], _: &[&[u8]], output: &mut [u8]) {
        with_type!(self.sample, T => self.row::<T>(input, output));
    }
}
