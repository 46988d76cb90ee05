//! The frames that operations take, and the memory that they keep between them.

use lumat_core::engine::Chain;
use lumat_core::operation::ChainOperation;
use lumat_core::{
    Color, Device, Image, ImageView, PixelFormat, Records, Result, SampleType, Size, ensure,
};
use lumat_imgproc::Gray;

/// One channel that is no colour.
pub(crate) const fn numbers(sample: SampleType) -> PixelFormat {
    PixelFormat::new(Color::None, sample)
}

/// An image that is made once, and again only if another kind is wanted.
#[derive(Default)]
pub(crate) struct Kept(Option<Image>);

impl Kept {
    /// An image on the device of `beside`. If it had to be made, its pixels are unspecified.
    pub(crate) fn fit(
        &mut self,
        beside: ImageView<'_>,
        size: impl Into<Size>,
        format: PixelFormat,
    ) -> Result<&mut Image> {
        let size = size.into();
        self.0
            .take_if(|it| (it.size(), it.format(), it.device()) != (size, format, beside.device()));
        match &mut self.0 {
            Some(image) => Ok(image),
            none => Ok(none.insert(Image::empty_beside(beside, size, format)?)),
        }
    }

    /// The image of the latest [`fit`](Self::fit).
    pub(crate) fn view(&self) -> Option<ImageView<'_>> {
        self.0.as_ref().map(Image::view)
    }

    /// `frame` if it has one channel, and else its gray, kept here.
    pub(crate) fn gray_of<'a>(&'a mut self, frame: ImageView<'a>) -> Result<ImageView<'a>> {
        if is_gray(frame) { Ok(frame) } else { self.store_gray(frame) }
    }

    /// Like [`gray_of`](Self::gray_of), but always a copy.
    pub(crate) fn store_gray(&mut self, frame: ImageView<'_>) -> Result<ImageView<'_>> {
        let format = PixelFormat::new(Color::Gray, frame.sample());
        let copy = self.fit(frame, frame.size(), format)?;
        gray_chain(frame)?.write(copy.view_mut().into())?;
        Ok(copy.view())
    }
}

pub(crate) fn gray_chain(frame: ImageView<'_>) -> Result<Chain<'_>> {
    if is_gray(frame) {
        return frame.with_color(Color::Gray).map(Chain::new);
    }
    let mut chain = Chain::new(frame);
    Gray::default().extend(&mut chain, &[]).map(|()| chain)
}

fn is_gray(frame: ImageView<'_>) -> bool {
    frame.channels() == 1 && !frame.color().is_subsampled() && !frame.color().is_bayer()
}

pub(crate) fn check_bytes(frame: PixelFormat) -> Result<()> {
    ensure!(
        frame.sample() == SampleType::U8,
        "the image must be u8, not {}; convert it, as with `convert type=u8 scale=255/{}`",
        frame.sample(),
        frame.sample().full_scale()
    );
    Ok(())
}

/// Checks that two frames can be compared.
pub(crate) fn check_pair(first: ImageView<'_>, second: ImageView<'_>) -> Result<()> {
    ensure!(
        (first.size(), first.sample(), first.device())
            == (second.size(), second.sample(), second.device()),
        "the frames must have one size, sample type and device; the first is {}, and the second {}",
        *first,
        *second
    );
    Ok(())
}

/// Records where an operation needs them. Those on the host are uploaded.
pub(crate) struct Placed<'a> {
    given: &'a Records,
    uploaded: Option<Records>,
}

impl<'a> Placed<'a> {
    pub(crate) fn new(given: &'a Records, device: Device) -> Result<Self> {
        ensure!(
            [Device::Cpu, device].contains(&given.device()),
            "the records are on {}, and the image on {device}; copy one of them",
            given.device()
        );
        Ok(Self {
            given,
            uploaded: (given.device() != device).then(|| given.to(device)).transpose()?,
        })
    }

    pub(crate) fn records(&self) -> &Records {
        self.uploaded.as_ref().unwrap_or(self.given)
    }
}
