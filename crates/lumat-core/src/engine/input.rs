//! What a chain reads.

use crate::{
    Image, ImageView, PerChannel, PixelFormat, Result, Sample, SampleType, with_sample_type,
};

/// One pixel as it lies in memory.
#[derive(Clone, Copy)]
pub(super) struct StoredPixel {
    words: [u64; 4],
    pub(super) format: PixelFormat,
}

impl StoredPixel {
    pub(super) fn new(value: PerChannel, format: PixelFormat) -> Result<Self> {
        let (values, mut words) = (value.for_channels(format.channels())?, [0; 4]);
        with_sample_type!(format.sample(), T => {
            let samples = bytemuck::cast_slice_mut::<u64, T>(&mut words);
            samples[..4].copy_from_slice(&values.map(T::from_f64));
        });
        Ok(Self { words, format })
    }

    pub(super) fn bytes(&self) -> &[u8] {
        &bytemuck::bytes_of(&self.words)[..self.format.pixel_bytes()]
    }
}

#[derive(Clone, Copy)]
pub(super) enum Pixels<'a> {
    Image(ImageView<'a>),
    Constant(StoredPixel),
}

impl<'a> Pixels<'a> {
    pub(super) fn image(&self) -> Option<ImageView<'a>> {
        match self {
            Self::Image(view) => Some(*view),
            Self::Constant(_) => None,
        }
    }

    /// The format that loading gives.
    pub(super) fn format(&self) -> PixelFormat {
        match self {
            Self::Image(view) => unpacked(view.format()),
            Self::Constant(pixel) => pixel.format,
        }
    }
}

/// The format in which stages see the pixels of `format`.
pub(super) fn unpacked(format: PixelFormat) -> PixelFormat {
    if format.color().is_subsampled() { format.with_color(crate::Color::Yuv444) } else { format }
}

/// A further input of a [`Stage`](super::Stage).
#[derive(Clone, Copy)]
pub struct Input<'a> {
    pub(super) pixels: Pixels<'a>,
    /// The format that the stage sees.
    pub(super) seen: PixelFormat,
}

impl<'a> Input<'a> {
    /// An image of the chain's size and device, with any format that is not subsampled.
    pub fn image(view: ImageView<'a>) -> Self {
        Self { pixels: Pixels::Image(view), seen: view.format() }
    }

    /// Like [`image`](Self::image), seen with samples of type `sample`. Unless the two types are
    /// the same, one of them is f32 or f64.
    pub fn converted(view: ImageView<'a>, sample: SampleType) -> Self {
        Self { pixels: Pixels::Image(view), seen: view.format().with_sample(sample) }
    }

    /// `value`, rounded and saturated to `format`, in every pixel.
    pub fn constant(value: PerChannel, format: PixelFormat) -> Result<Self> {
        Ok(Self { pixels: Pixels::Constant(StoredPixel::new(value, format)?), seen: format })
    }
}

/// An image that a stage or sampler reads anywhere: the caller's, or one made for it.
pub enum Held<'a> {
    /// The caller's.
    Borrowed(ImageView<'a>),
    /// It is kept until it has been read.
    Owned(Image),
}

impl Held<'_> {
    /// The pixels.
    pub fn view(&self) -> ImageView<'_> {
        match self {
            Self::Borrowed(view) => *view,
            Self::Owned(image) => image.view(),
        }
    }
}

impl<'a> From<ImageView<'a>> for Held<'a> {
    fn from(view: ImageView<'a>) -> Self {
        Self::Borrowed(view)
    }
}

impl From<Image> for Held<'_> {
    fn from(image: Image) -> Self {
        Self::Owned(image)
    }
}
