//! A few numbers that an operation found.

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

    /// The numbers in row `y` of the image, without a copy.
    #[doc(hidden)]
    pub fn row(&self, y: usize) -> Result<Self> {
        let layout = self.layout.cropped(Rect::new(0, y, self.layout.width(), 1))?;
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
