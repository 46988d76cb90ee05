//! Thresholds at a level that follows the image.

use lumat_core::SampleType::{F32, I32, U8};
use lumat_core::engine::{Chain, Code, Input, Stage};
use lumat_core::gpu::Source;
use lumat_core::operation::ChainOperation;
use lumat_core::{
    Border, ImageView, Operand, PerChannel, Result, Sample, SampleType, WindowSize,
    chain_operation, choices, cpu, cuda_source, ensure,
};

use super::engine::{BoxSum, Correlation, Outside, Weights, filterable};
use super::gaussian::{bell, check_odd};

static SOURCE: Source = cuda_source!("adaptive_threshold.cu");

choices! {
    /// How [`adaptive_threshold()`] weighs a window.
    pub enum AdaptiveMethod {
        /// All pixels alike.
        Mean = "mean",
        /// By a Gaussian, whose sigma follows from the size.
        Gaussian = "gaussian",
    }
}

chain_operation! {
    /// Gives `max` where a sample is above the mean of its window less `offset`, and 0 elsewhere.
    /// The result has the same format.
    ///
    /// As OpenCV's `adaptiveThreshold`, for any type and channels; integer means are rounded first.
    /// It is equal to that, except where a mean lies within 1e-4 of a half. Integers give the same
    /// result on both devices. A side is at most 1023, or 4095 for `gaussian`.
    pub fn adaptive_threshold(image), adaptive_threshold_into;
    samples ["gray u8: size=7 offset=-3.5", "2 i16: size=3 method=gaussian inverse=true max=9"];
    pub struct AdaptiveThreshold {
        /// The window, with odd sides.
        size: WindowSize = 11.into(),
        /// How far below the mean the level lies. OpenCV calls it `C`. For integers it is rounded
        /// up, or down with `inverse`.
        offset: f64 = 0.0,
        /// How the window is weighed.
        method: AdaptiveMethod = AdaptiveMethod::Mean,
        /// Give 0 above the level, and `max` elsewhere.
        inverse: bool = false,
        /// What is written. Unset, it is full scale: 255 for u8, and 1 for floats.
        max: Option<f64> = None,
        /// What lies beyond the edges.
        border: Border = Border::Replicate,
        /// The value of a `constant` border.
        border_value: PerChannel = 0.into(),
    }
}

impl ChainOperation for AdaptiveThreshold {
    fn extend<'a>(&self, chain: &mut Chain<'a>, _: &[Operand<'a>]) -> Result<()> {
        filterable(chain)?;
        check_odd(self.size.0)?;
        ensure!(!self.offset.is_nan(), "offset is NaN; give a number");
        // The input is read twice, by the filter and by the stage, so it has to be an image.
        let options = self.clone();
        chain.transform(chain.size(), chain.format(), move |image, target| {
            options.chain(image)?.write(target.into())
        })
    }
}

impl AdaptiveThreshold {
    fn chain<'a>(&self, image: ImageView<'a>) -> Result<Chain<'a>> {
        let (mut chain, sample) = (Chain::new(image), image.sample());
        let (window, outside) = (self.size.0, Outside(self.border, self.border_value));
        match self.method {
            AdaptiveMethod::Mean => {
                BoxSum { window, anchor: None, normalize: true, outside, output: None }
                    .extend(&mut chain)
            }
            AdaptiveMethod::Gaussian => {
                let (row, column) = (bell(window.width, 0.0), bell(window.height, 0.0));
                Correlation::new(Weights::Separable { row, column }, outside).extend(&mut chain)
            }
        }?;
        let work = if sample == U8 { U8 } else { F32 };
        let max = self.max.unwrap_or(sample.full_scale());
        let max = if work == U8 { u8::from_f64(max).into() } else { max };
        let [above, rest] = if self.inverse { [0.0, max] } else { [max, 0.0] };
        let limit = match (sample.is_float(), self.inverse) {
            (true, _) => -self.offset,
            (false, false) => -self.offset.ceil(),
            (false, true) => -self.offset.floor(),
        };
        chain.convert(work)?;
        let stage = AboveLocalMean { work, limit, above, rest };
        chain.push(stage, chain.format(), &[Input::converted(image, work)])?;
        chain.convert(sample)?;
        Ok(chain)
    }
}

/// Gives `above` where the operand exceeds the input by more than `limit`.
struct AboveLocalMean {
    work: SampleType,
    limit: f64,
    above: f64,
    rest: f64,
}

impl Stage for AboveLocalMean {
    fn cuda<'a>(&'a self, code: &mut Code<'a>) -> Result<()> {
        code.functor(&SOURCE, "AboveLocalMean", &[]);
        for value in [self.limit, self.above, self.rest] {
            code.sample(if self.work == U8 { I32 } else { F32 }, value);
        }
        Ok(())
    }

    fn run_row(&self, means: &[u8], operands: &[&[u8]], output: &mut [u8]) {
        if self.work == U8 {
            let (limit, above, rest) = (self.limit as i16, self.above as u8, self.rest as u8);
            cpu::zip(means, operands[0], output, move |mean: u8, value: u8| {
                if i16::from(value) - i16::from(mean) > limit { above } else { rest }
            });
        } else {
            let [limit, above, rest] = [self.limit, self.above, self.rest].map(|it| it as f32);
            cpu::zip(
                means,
                operands[0],
                output,
                move |mean: f32, value: f32| {
                    if value - mean > limit { above } else { rest }
                },
            );
        }
    }
}
