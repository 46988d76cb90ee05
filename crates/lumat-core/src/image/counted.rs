//! Rows whose count is known only on their device.

use crate::{Color, Device, Image, ImageView, PixelFormat, Rect, Result, SampleType, Size};

pub(super) const COUNT: PixelFormat = PixelFormat::new(Color::None, SampleType::I32);

#[derive(Debug)]
pub(super) struct Counted {
    pub(super) rows: Image,
    /// How many were found, which may be more than `rows` has room for.
    pub(super) found: Box<Image>,
}

impl Counted {
    /// An image has at least one row, so there is room for one even if `room` has none.
    pub(super) fn empty_beside(
        input: ImageView<'_>,
        room: Size,
        sample: SampleType,
    ) -> Result<Self> {
        let format = PixelFormat::new(Color::None, sample);
        Ok(Self {
            rows: Image::empty_beside(input, Size::new(room.width, room.height.max(1)), format)?,
            found: Image::empty_beside(input, Size::new(1, 1), COUNT)?.into(),
        })
    }

    pub(super) fn to(&self, device: Device) -> Result<Self> {
        Ok(Self { rows: self.rows.to(device)?, found: self.found.to(device)?.into() })
    }

    pub(super) fn found(&self) -> Result<usize> {
        Ok(self.found.to_vec::<i32>()?[0].max(0) as usize)
    }

    pub(super) fn count(&self) -> Result<usize> {
        Ok(self.found()?.min(self.rows.height()))
    }

    /// The rows in use, unless there are none.
    pub(super) fn used(&self) -> Result<Option<ImageView<'_>>> {
        let count = self.count()?;
        (count > 0).then(|| self.rows.crop(Rect::new(0, 0, self.rows.width(), count))).transpose()
    }
}
