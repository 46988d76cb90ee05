//! Input for a network.

use std::fmt;

use crate::{
    Color, Device, Image, ImageView, PixelFormat, RawPlane, Result, Sample, SampleType, Size,
    Stream, ensure,
};

/// The dimensions of a [`Tensor`], outermost first.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TensorShape {
    /// Images.
    pub batch: usize,
    /// Planes of each image.
    pub channels: usize,
    /// Rows of each plane.
    pub height: usize,
    /// Samples in a row.
    pub width: usize,
}

impl TensorShape {
    /// All planes stacked into one image.
    pub(super) fn stacked(self, sample: SampleType) -> Result<(Size, PixelFormat)> {
        ensure!(
            matches!(sample, SampleType::F32 | SampleType::F16),
            "a tensor holds f32 or f16, not {sample}"
        );
        let rows = self.batch.saturating_mul(self.channels).saturating_mul(self.height);
        Ok((Size::new(self.width, rows), PixelFormat::new(Color::None, sample)))
    }
}

impl From<[usize; 4]> for TensorShape {
    fn from([batch, channels, height, width]: [usize; 4]) -> Self {
        Self { batch, channels, height, width }
    }
}

impl fmt::Display for TensorShape {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { batch, channels, height, width } = self;
        write!(formatter, "({batch}, {channels}, {height}, {width})")
    }
}

/// A packed batch of planar f32 or f16 images (N, C, H, W). It is only written and exported.
#[derive(Debug)]
pub struct Tensor {
    pub(super) shape: TensorShape,
    pub(crate) planes: Image,
}

impl Tensor {
    /// A tensor with unspecified values.
    pub fn empty(
        shape: impl Into<TensorShape>,
        sample: SampleType,
        device: Device,
    ) -> Result<Self> {
        let shape = shape.into();
        let (size, format) = shape.stacked(sample)?;
        Ok(Self { shape, planes: Image::empty(size, format, device)? })
    }

    /// See [`Image::empty_beside`].
    #[doc(hidden)]
    pub fn empty_beside(
        input: ImageView<'_>,
        shape: TensorShape,
        sample: SampleType,
    ) -> Result<Self> {
        let (size, format) = shape.stacked(sample)?;
        Ok(Self { shape, planes: Image::empty_beside(input, size, format)? })
    }

    /// Wraps another library's packed tensor, without a copy.
    ///
    /// # Safety
    /// As for [`Image::from_raw`].
    pub unsafe fn from_raw(
        shape: impl Into<TensorShape>,
        sample: SampleType,
        address: u64,
        stream: &Stream,
        owner: impl Send + Sync + 'static,
    ) -> Result<Self> {
        let shape = shape.into();
        let (size, format) = shape.stacked(sample)?;
        let plane = RawPlane { address, pitch: size.width.saturating_mul(sample.bytes()) };
        Ok(Self {
            shape,
            // SAFETY: the contract is the caller's.
            planes: unsafe { Image::from_raw(size, format, &[plane], stream, owner) }?,
        })
    }

    /// The dimensions.
    pub fn shape(&self) -> TensorShape {
        self.shape
    }

    /// f32 or f16.
    pub fn sample(&self) -> SampleType {
        self.planes.sample()
    }

    /// Where the values live.
    pub fn device(&self) -> Device {
        self.planes.device()
    }

    /// All planes, stacked into one image of one channel.
    pub fn view(&self) -> ImageView<'_> {
        self.planes.view()
    }

    /// Like [`view`](Self::view), for writing.
    pub fn view_mut(&mut self) -> crate::ImageViewMut<'_> {
        self.planes.view_mut()
    }

    /// A copy on `device`.
    pub fn to(&self, device: Device) -> Result<Self> {
        Ok(Self { shape: self.shape, planes: self.planes.to(device)? })
    }

    /// All values in order. From a GPU this waits and downloads.
    pub fn to_vec<T: Sample>(&self) -> Result<Vec<T>> {
        self.planes.to_vec()
    }
}
