//! A few numbers that an operation found.

use crate::{Image, ImageView, Result, SampleType, ensure};

/// Numbers that stay on their device, so that nobody waits for them until they are read.
#[derive(Debug)]
pub struct Scalars(Image);

impl Scalars {
    /// Takes the samples of an f64 image.
    pub fn from_image(image: Image) -> Result<Self> {
        ensure!(image.sample() == SampleType::F64, "scalars are f64, not {}", image.sample());
        Ok(Self(image))
    }

    /// The numbers as an f64 image, for kernels to use where they lie.
    pub fn view(&self) -> ImageView<'_> {
        self.0.view()
    }

    /// Waits for the numbers and reads them.
    pub fn read(&self) -> Result<Vec<f64>> {
        self.0.to_vec()
    }
}
