//! What tells features apart.

use super::counted::Counted;
use crate::{Device, Image, ImageView, Result, SampleType, Size};

/// A row of samples for each feature, in the order of their [`Records`](crate::Records). The rows and
/// their count stay on their device, so that nobody waits for them until they are read.
#[derive(Debug)]
pub struct Descriptors(Counted);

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
        Counted::empty_beside(input, Size::new(length, capacity), sample).map(Self)
    }

    /// The packed rows, and one i32: how many are in use.
    #[doc(hidden)]
    pub fn parts_mut(&mut self) -> (&mut Image, &mut Image) {
        (&mut self.0.rows, &mut self.0.found)
    }

    /// For kernels: an image with a row for each descriptor that there is room for, and an i32 image of
    /// one pixel. The rows in use are the smaller of that pixel and the first image's height.
    pub fn views(&self) -> (ImageView<'_>, ImageView<'_>) {
        (self.0.rows.view(), self.0.found.view())
    }

    /// The samples in a row.
    pub fn length(&self) -> usize {
        self.0.rows.width()
    }

    /// Their type.
    pub fn sample(&self) -> SampleType {
        self.0.rows.sample()
    }

    /// Where they lie.
    pub fn device(&self) -> Device {
        self.0.rows.device()
    }

    /// A copy on `device`.
    pub fn to(&self, device: Device) -> Result<Self> {
        self.0.to(device).map(Self)
    }

    /// Waits for the number of rows.
    pub fn count(&self) -> Result<usize> {
        self.0.count()
    }

    /// Waits for the number of rows, and gives them where they lie, unless there are none.
    pub fn image(&self) -> Result<Option<ImageView<'_>>> {
        self.0.used()
    }
}
