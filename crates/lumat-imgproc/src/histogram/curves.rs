//! Tables that give each level of an image a new one. `curves.cu` has the same formulas.

use lumat_core::engine::Chain;
use lumat_core::gpu::Source;
use lumat_core::operation::ChainOperation;
use lumat_core::{
    Image, ImageView, Result, Sample, SampleType, cuda_source, ensure, with_sample_type,
};

use super::bins::lowest;
use super::count::{Counter, check_countable};
use super::launch::COUNT;
use crate::Convert;

pub(super) static SOURCE: Source = cuda_source!("curves.cu", includes: [COUNT]);

/// The values that a sample can have, numbered in their order. Floats get those of u16.
#[derive(Clone, Copy)]
pub(super) struct Levels {
    /// The type that is counted.
    pub(super) stored: SampleType,
    /// The type of the results: the same, or f32.
    pub(super) result: SampleType,
}

impl Levels {
    /// Rounds the chain's floats to levels.
    pub(super) fn of(chain: &mut Chain<'_>) -> Result<Self> {
        check_countable(chain.size(), chain.format())?;
        let sample = chain.format().sample();
        if !sample.is_float() {
            ensure!(sample.bytes() <= 2, "{sample} has too many levels; `convert` it to 16 bits");
            return Ok(Self { stored: sample, result: sample });
        }
        Convert::default().r#type(SampleType::U16).scale(65535.0).extend(chain, &[])?;
        Ok(Self { stored: SampleType::U16, result: SampleType::F32 })
    }

    pub(super) fn count(self) -> usize {
        1 << (8 * self.stored.bytes())
    }

    /// A level as a result.
    pub(super) fn value(self, level: usize) -> f64 {
        match self.result.is_float() {
            true => (level as f32 / (self.count() - 1) as f32).into(),
            false => level as f64 + lowest(self.stored),
        }
    }

    pub(super) fn rounded(self, level: f32) -> usize {
        u16::from_f32(level).min((self.count() - 1) as u16).into()
    }

    /// An empty table for the `lut` stage.
    pub(super) fn table(self, image: ImageView<'_>) -> Result<Image> {
        Image::empty_beside(image, (self.count(), 1), image.format().with_sample(self.result))
    }

    /// Calls `curve` with each channel of a host image and its counts. It gives a result for each
    /// level, which goes into `table`.
    pub(super) fn fill_table(
        self,
        image: ImageView<'_>,
        table: &mut Image,
        curve: &dyn Fn(usize, &[u32]) -> Vec<f64>,
    ) -> Result<()> {
        let (tally, channels) = (Counter::new(image, None, None)?.whole(), image.channels());
        let sign = -lowest(self.stored) as usize;
        for (channel, counts) in tally.chunks_exact(self.count()).enumerate() {
            let values = curve(channel, counts);
            with_sample_type!(self.result, T => {
                let entries = &mut table.rows_mut::<T>()?[0];
                for (level, value) in values.into_iter().enumerate() {
                    entries[(level ^ sign) * channels + channel] = T::from_f64(value);
                }
            });
        }
        Ok(())
    }
}
