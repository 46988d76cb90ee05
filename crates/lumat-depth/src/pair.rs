//! The two views that a matcher compares.

use lumat_core::{Image, ImageView, Result, SampleType, ensure};
use lumat_imgproc::{Gray, gray};

/// Two views of one size, device and sample type, with one channel each.
pub(crate) struct GrayPair<'a> {
    given: [ImageView<'a>; 2],
    converted: [Option<Image>; 2],
}

impl<'a> GrayPair<'a> {
    /// Checks the views, whose samples are u8 or u16, and converts those in colour.
    pub(crate) fn new(left: ImageView<'a>, right: ImageView<'a>) -> Result<Self> {
        ensure!(
            (left.size(), left.sample(), left.device())
                == (right.size(), right.sample(), right.device()),
            "the views must have one size, sample type and device; the left is {}, and the right {}",
            *left,
            *right
        );
        ensure!(
            matches!(left.sample(), SampleType::U8 | SampleType::U16),
            "the views must be u8 or u16, not {}; convert them, as with `convert type=u16 scale=65535`",
            left.sample()
        );
        let convert = |view: ImageView<'_>| {
            let is_gray =
                view.channels() == 1 && !view.color().is_subsampled() && !view.color().is_bayer();
            (!is_gray).then(|| gray(view, &Gray::default())).transpose()
        };
        Ok(Self { given: [left, right], converted: [convert(left)?, convert(right)?] })
    }

    /// The left view, and the right.
    pub(crate) fn views(&self) -> [ImageView<'_>; 2] {
        [0, 1].map(|side| self.converted[side].as_ref().map_or(self.given[side], Image::view))
    }
}
