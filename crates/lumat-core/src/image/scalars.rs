//! A few numbers that an operation found.

use std::ops::Range;
use std::sync::Arc;

use crate::{Image, ImageView, Layout, Rect, Result, SampleType, ensure};

/// Numbers that stay on their device, so that nobody waits for them until they are read.
#[derive(Debug)]
pub struct Scalars {
    /// An operation's results may share one allocation.
    image: Arc<Image>,
    layout: Layout,
}

impl Scalars {
    /// Takes the samples of an f64 image.
    #[doc(hidden)]
    pub fn from_image(image: Image) -> Result<Self> {
        ensure!(image.sample() == SampleType::F64, "scalars are f64, not {}", image.sample());
        Ok(Self { layout: *image, image: Arc::new(image) })
    }

    /// Some of the numbers in the image's first row, without a copy.
    #[doc(hidden)]
    pub fn part(&self, numbers: Range<usize>) -> Result<Self> {
        let layout = self.layout.cropped(Rect::new(numbers.start, 0, numbers.len(), 1))?;
        Ok(Self { image: self.image.clone(), layout })
    }

    /// The numbers as an f64 image, for kernels to use where they lie.
    pub fn view(&self) -> ImageView<'_> {
        ImageView { layout: self.layout, ..self.image.view() }
    }

    /// Waits for the numbers and reads them.
    pub fn read(&self) -> Result<Vec<f64>> {
        self.view().to_vec()
    }
}
