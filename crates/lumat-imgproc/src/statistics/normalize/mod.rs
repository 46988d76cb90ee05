//! Scaling an image to a range or a norm that it is measured for.

#[cfg(test)]
mod tests;

use bytemuck::pod_read_unaligned;
use lumat_core::SampleType::{F32, F64, U8};
use lumat_core::engine::{Chain, Code, Input, Stage};
use lumat_core::gpu::Source;
use lumat_core::operation::{ChainOperation, optional_image};
use lumat_core::{
    Operand, Result, Sample, SampleType, chain_operation, choices, cpu, cuda_source, ensure,
};

use super::min_max;
use super::reduction::Measured;
use super::reduction::cpu::fill_left_out;
use super::sums::{Ending, NormKind};

static SOURCE: Source = cuda_source!("stretch.cu");

/// Up to this span, twice the factor for the shortest range, 2⁻⁵², fits an f32.
const MAX_F32_SPAN: f64 = (1u128 << 74) as f64;

choices! {
    /// What [`normalize()`] measures.
    pub enum NormalizeKind {
        /// The smallest and the largest sample.
        MinMax = "min_max",
        /// The sum of the absolute values.
        L1 = "l1",
        /// The root of the sum of the squares.
        L2 = "l2",
        /// The largest absolute value.
        Inf = "inf",
    }
}

chain_operation! {
    /// Scales the samples so that they span `low` to `high`, or so that their norm is `high`.
    ///
    /// All channels are measured together, as by `min_max` or `norm`, and nothing is read back from
    /// the GPU. With a mask only the pixels under it are measured, and the others become 0. If the
    /// range or the norm is at most 2⁻⁵², every sample becomes `low`; if it is not finite, `low` or
    /// NaN. The result has the image's channels and colour, and unless `type` is set its sample
    /// type, so a norm of integers needs `type=f32` or a large `high`.
    ///
    /// Within 1 level of OpenCV's `normalize`, or for floats 10⁻⁶ of the largest result; but a `low`
    /// above `high` inverts the image, where OpenCV exchanges them. Devices are equal, except after
    /// summing floats, where those bounds hold.
    pub fn normalize(image, mask: OptionalImage), normalize_into;
    samples [
        "rgb u8: kind=min_max",
        "gray f32: kind=min_max type=u8 low=10 high=200 mask=@gray.u8",
        "gray u8: kind=l1 type=f64",
    ];
    pub struct Normalize {
        /// What is measured.
        kind: NormalizeKind = NormalizeKind::MinMax,
        /// What the smallest sample becomes, for `min_max`.
        low: f64 = 0.0,
        /// What the largest sample or the norm becomes. Unset, it is 1; for `min_max` to an integer
        /// type, it is that type's largest value.
        high: Option<f64> = None,
        /// The result's sample type. Unset, it is the input's.
        r#type: Option<SampleType> = None,
    }
}

impl ChainOperation for Normalize {
    fn extend<'a>(&self, chain: &mut Chain<'a>, operands: &[Operand<'a>]) -> Result<()> {
        let (sample, mask) = (chain.format().sample(), optional_image("mask", operands.first())?);
        let (result, low) = (self.r#type.unwrap_or(sample), self.low);
        let norm = match self.kind {
            NormalizeKind::MinMax => None,
            NormalizeKind::L1 => Some(NormKind::L1),
            NormalizeKind::L2 => Some(NormKind::L2),
            NormalizeKind::Inf => Some(NormKind::Inf),
        };
        let high = self.high.unwrap_or(if norm.is_some() { 1.0 } else { result.full_scale() });
        ensure!((high - low).is_finite(), "low={low} and high={high} must be finite");
        ensure!(norm.is_none() || low == 0.0, "`low` is for kind=min_max; a norm has only `high`");
        let input = Measured::new(chain.view()?, mask)?;
        let figures = match norm {
            None => min_max::figures(input, Some(high - low))?,
            Some(norm) => norm.figures(input, Ending::Stretch(high))?,
        };
        let is_wide = sample.exact_float() == F64
            || result.exact_float() == F64
            || (high - low).abs() > MAX_F32_SPAN;
        let native = |sample| match sample {
            _ if is_wide => F64,
            U8 => U8,
            _ => F32,
        };
        let (from, to) = (native(sample), native(result));
        chain.convert(from)?;
        chain.push_with_table(
            Stretch { from, to, low },
            chain.format().with_sample(to),
            figures,
        )?;
        chain.convert(result)?;
        mask.map_or(Ok(()), |mask| chain.push(ZeroOutside, chain.format(), &[Input::image(mask)]))
    }
}

/// Its table holds what to subtract, and what to multiply by.
struct Stretch {
    from: SampleType,
    to: SampleType,
    low: f64,
}

impl Stage for Stretch {
    fn cuda<'a>(&'a self, code: &mut Code<'a>) -> Result<()> {
        code.functor(&SOURCE, "StretchByFigures", &[]);
        code.sample(self.from.exact_float(), self.low);
        Ok(())
    }

    fn run_row(&self, input: &[u8], operands: &[&[u8]], output: &mut [u8]) {
        fn row<From: Sample, To: Sample>(input: &[u8], figures: [f64; 3], output: &mut [u8]) {
            let [origin, scale, low] = figures.map(|figure| figure as f32);
            cpu::map(input, output, move |it: From| {
                To::from_f32((it.to_f32() * 0.5 - origin) * scale + low)
            });
        }
        let ([origin, scale], low) = (pod_read_unaligned::<[f64; 2]>(operands[0]), self.low);
        // The difference of two halves cannot overflow.
        let (origin, scale) = (origin * 0.5, scale * 2.0);
        let figures = [origin, scale, low];
        match (self.from, self.to) {
            (U8, U8) => row::<u8, u8>(input, figures, output),
            (U8, _) => row::<u8, f32>(input, figures, output),
            (F32, U8) => row::<f32, u8>(input, figures, output),
            (F32, _) => row::<f32, f32>(input, figures, output),
            _ => cpu::map(input, output, move |it: f64| (it * 0.5 - origin) * scale + low),
        }
    }
}

struct ZeroOutside;

impl Stage for ZeroOutside {
    fn cuda<'a>(&'a self, code: &mut Code<'a>) -> Result<()> {
        code.functor(&SOURCE, "ZeroOutsideMask", &[]);
        Ok(())
    }

    fn run_row(&self, input: &[u8], operands: &[&[u8]], output: &mut [u8]) {
        fill_left_out(input, operands[0], &[0; 32], output);
    }
}
