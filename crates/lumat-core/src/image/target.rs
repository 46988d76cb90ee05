//! Where an operation's `_into` and `_in_place` forms write.

use crate::{Color, Device, Image, ImageView, ImageViewMut, PixelFormat, Result, Size, ensure};

/// An image to write: `&mut image`, a mutable view, or either one [masked](ImageViewMut::masked).
///
/// It must have the result's size, sample type and channels. A whole image takes on the result's
/// colour; a view or a masked image must have that colour already, or none.
#[derive(Debug)]
pub struct Target<'a> {
    pub(crate) view: ImageView<'a>,
    pub(crate) mask: Option<ImageView<'a>>,
    /// A whole image's own format.
    pub(super) tag: Option<&'a mut PixelFormat>,
}

impl Target<'_> {
    pub(crate) fn check(&self, size: Size, format: PixelFormat, device: Device) -> Result<()> {
        let target = &self.view.layout;
        ensure!(
            target.size == size && target.format.stores_like(format) && target.device == device,
            "the result is {size} {format} on {device}, and does not fit a target of {target}"
        );
        let untagged = |format: PixelFormat| format.color() == Color::None;
        ensure!(
            self.tag.is_some()
                || target.format == format
                || untagged(target.format)
                || untagged(format),
            "the result is {format}, and the target is part of a {} image; convert the colour first",
            target.format
        );
        Ok(())
    }

    /// Notes that the target now holds pixels of `format`.
    pub(crate) fn filled_with(self, format: PixelFormat) {
        if let Some(tag) = self.tag {
            *tag = format;
        }
    }
}

impl<'a> From<ImageViewMut<'a>> for Target<'a> {
    fn from(view: ImageViewMut<'a>) -> Self {
        Self { view: view.view, mask: None, tag: None }
    }
}

impl<'a> From<&'a mut ImageViewMut<'_>> for Target<'a> {
    fn from(view: &'a mut ImageViewMut<'_>) -> Self {
        view.view_mut().into()
    }
}

impl<'a> From<&'a mut Image> for Target<'a> {
    fn from(image: &'a mut Image) -> Self {
        let view = ImageView { layout: image.layout, reach: image.memory.reach() };
        Self { view, mask: None, tag: Some(&mut image.layout.format) }
    }
}
