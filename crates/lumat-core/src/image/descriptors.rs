//! What tells features apart.

use crate::{Color, Device, Image, ImageView, PixelFormat, Rect, Result, SampleType, Size};

const COUNT: PixelFormat = PixelFormat::new(Color::None, SampleType::I32);

/// A row of samples for each feature, in the order of their [`Records`](crate::Records). The rows and
/// their count stay on their device, so that nobody waits for them until they are read.
#[derive(Debug)]
pub struct Descriptors {
    rows: Image,
    found: Box<Image>,
}

impl Descriptors {
    /// Room for `capacity` rows of `length` samples, at least one, beside `input`. Both
    /// [parts](Self::parts_mut) are unspecified.
    #[doc(hidden)]
    pub fn empty_beside(
        input: ImageView<'_>,
        length: usize,
        sample: SampleType,
        capacity: usize,
    ) -> Result<Self> {
        let format = PixelFormat::new(Color::None, sample);
        Ok(Self {
            rows: Image::empty_beside(input, Size::new(length, capacity.max(1)), format)?,
            found: Image::empty_beside(input, Size::new(1, 1), COUNT)?.into(),
        })
    }

    /// The packed rows, and one i32: how many are in use.
    #[doc(hidden)]
    pub fn parts_mut(&mut self) -> (&mut Image, &mut Image) {
        (&mut self.rows, &mut self.found)
    }

    /// For kernels: an image with a row for each descriptor that there is room for, and an i32 image of
    /// one pixel. The rows in use are the smaller of that pixel and the first image's height.
    pub fn views(&self) -> (ImageView<'_>, ImageView<'_>) {
        (self.rows.view(), self.found.view())
    }

    /// The samples in a row.
    pub fn length(&self) -> usize {
        self.rows.width()
    }

    /// Their type.
    pub fn sample(&self) -> SampleType {
        self.rows.sample()
    }

    /// Where they lie.
    pub fn device(&self) -> Device {
        self.rows.device()
    }

    /// A copy on `device`.
    pub fn to(&self, device: Device) -> Result<Self> {
        Ok(Self { rows: self.rows.to(device)?, found: self.found.to(device)?.into() })
    }

    /// Waits for the number of rows.
    pub fn count(&self) -> Result<usize> {
        Ok((self.found.to_vec::<i32>()?[0].max(0) as usize).min(self.rows.height()))
    }

    /// Waits for the number of rows, and gives them where they lie, unless there are none.
    pub fn image(&self) -> Result<Option<ImageView<'_>>> {
        let count = self.count()?;
        (count > 0).then(|| self.rows.crop(Rect::new(0, 0, self.length(), count))).transpose()
    }
}
