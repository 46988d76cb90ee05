//! Borrowed images. Because they are borrows, a source that overlaps a target does not compile.

use std::fmt;
use std::marker::PhantomData;
use std::ops::Deref;

use lumat_cuda::{Access, Buffer};

use crate::{
    Color, Device, Image, Layout, PixelFormat, Rect, Result, Rows, RowsMut, Sample, Size, Stream,
    Target, ensure, gpu, invalid,
};

/// Who can reach a view's memory, and the buffer that orders their work.
#[derive(Clone, Copy)]
pub(crate) enum Reach<'a> {
    Host,
    Pinned(&'a Buffer),
    Device(&'a Buffer),
}

impl<'a> Reach<'a> {
    pub(crate) fn buffer(self) -> Option<&'a Buffer> {
        match self {
            Self::Host => None,
            Self::Pinned(buffer) | Self::Device(buffer) => Some(buffer),
        }
    }
}

/// All or part of an image, borrowed for reading.
#[derive(Clone, Copy)]
pub struct ImageView<'a> {
    pub(crate) layout: Layout,
    pub(crate) reach: Reach<'a>,
}

impl<'a> ImageView<'a> {
    /// Views host `samples`, with `pitch` bytes from row to row (packed if `None`) and planes one
    /// after another. Calls finish with the slice before they return.
    pub fn from_slice<T: Sample>(
        size: impl Into<Size>,
        format: PixelFormat,
        samples: &'a [T],
        pitch: Option<usize>,
    ) -> Result<Self> {
        Self::over(size.into(), format, samples, pitch)
    }

    fn over<T: Sample>(
        size: Size,
        format: PixelFormat,
        samples: *const [T],
        pitch: Option<usize>,
    ) -> Result<Self> {
        ensure!(T::TYPE == format.sample(), "{format} cannot hold {} samples", T::TYPE);
        let (layout, bytes) = Layout::packed(size, format, Device::Cpu, pitch)?;
        // The last row needs no padding.
        let last = format.color().planes() - 1;
        let needed = (bytes - layout.planes[last].pitch + layout.extent(last).0) / size_of::<T>();
        let given = samples.len();
        ensure!(
            given == needed || (pitch.is_some() && given > needed),
            "{size} {format} takes {needed} samples, and {given} were given"
        );
        let address = samples.cast::<u8>().expose_provenance() as u64;
        Ok(Self { layout: layout.moved_to(address), reach: Reach::Host })
    }

    /// The pixels in `rect`. A rectangle that splits a chroma pair is refused.
    pub fn crop(self, rect: Rect) -> Result<Self> {
        Ok(Self { layout: self.layout.cropped(rect)?, ..self })
    }

    /// One plane as an ordinary image: for NV12, 0 is luma and 1 has two channels of chroma.
    pub fn plane(self, index: usize) -> Result<Self> {
        Ok(Self { layout: self.layout.of_plane(index)?, ..self })
    }

    /// The same samples in another shape. Changing the height needs rows without gaps.
    pub fn reshape(self, size: impl Into<Size>, channels: usize) -> Result<Self> {
        Ok(Self { layout: self.layout.reshaped(size.into(), channels)?, ..self })
    }

    /// The same samples under another colour tag. Nothing is converted.
    ///
    /// Video in OpenCV's shapes can be tagged too: two channels of u8 as YUYV or UYVY, and one with
    /// the chroma as its last third of rows as NV12, NV21 or I420.
    pub fn with_color(self, color: Color) -> Result<Self> {
        self.with_format(self.format().with_color(color))
    }

    /// The same samples under another colour, matrix or range. Nothing is converted.
    pub fn with_format(self, format: PixelFormat) -> Result<Self> {
        Ok(Self { layout: self.layout.retagged(format)?, ..self })
    }

    /// A [mapped](Image::mapped) image as a host image, so that operations on it run on the CPU.
    pub fn on_host(mut self) -> Result<Self> {
        self.check_on_host()?;
        self.layout.device = Device::Cpu;
        Ok(self)
    }

    /// Whether the pixels are in page-locked host memory.
    pub fn is_pinned(&self) -> bool {
        matches!(self.reach, Reach::Pinned(_))
    }

    /// The stream that an operation on this image would queue on now.
    pub fn stream(&self) -> Result<Stream> {
        let choose = |gpu| gpu::stream_for(gpu, self.reach.buffer());
        self.device().gpu()?.map(choose).transpose().map(Stream)
    }

    /// A packed copy on `device`. See [`copy_into`](crate::copy_into) for when this waits.
    pub fn to(self, device: Device) -> Result<Image> {
        let mut copy =
            Image::allocate(self.size(), self.format(), device, None, self.reach.buffer())?;
        crate::copy_into(self, &mut copy)?;
        Ok(copy)
    }

    /// All samples, packed, with planes one after another. From a GPU this waits and downloads.
    pub fn to_vec<T: Sample>(self) -> Result<Vec<T>> {
        self.check_sample::<T>()?;
        let mut samples = vec![T::default(); self.byte_count() / size_of::<T>()];
        crate::copy_into(
            self,
            ImageViewMut::from_slice(self.size(), self.format(), &mut samples, None)?,
        )?;
        Ok(samples)
    }

    /// The rows of a host or mapped image with one plane. Waits for GPU work that writes them.
    pub fn rows<T: Sample>(self) -> Result<Rows<'a, T>> {
        self.check_sample::<T>()?;
        self.open_rows(Access::Read)?;
        // SAFETY: the memory is the host's, of type `T`, borrowed for `'a`, and no work writes it.
        Ok(unsafe { Rows::new(&self.layout) })
    }

    /// Like [`rows`](Self::rows), as bytes whatever the type.
    #[doc(hidden)]
    pub fn byte_rows(self) -> Result<Rows<'a, u8>> {
        self.open_rows(Access::Read)?;
        // SAFETY: as in `rows`, and any sample can be read as bytes.
        Ok(unsafe { Rows::new(&self.layout) })
    }

    fn open_rows(&self, access: Access) -> Result<()> {
        ensure!(self.color().planes() == 1, "{} has several planes; take one", self.color());
        self.wait_on_host(access)
    }

    fn check_sample<T: Sample>(&self) -> Result<()> {
        ensure!(T::TYPE == self.sample(), "{} cannot be read as {}", self.layout, T::TYPE);
        Ok(())
    }

    fn check_on_host(&self) -> Result<()> {
        match self.reach {
            Reach::Device(_) => {
                Err(invalid!("the host cannot reach {}; copy it to the cpu first", self.layout))
            }
            _ => Ok(()),
        }
    }

    /// Makes sure that the host may access the pixels now.
    pub(crate) fn wait_on_host(&self, access: Access) -> Result<()> {
        self.check_on_host()?;
        Ok(self.reach.buffer().map_or(Ok(()), |buffer| buffer.wait_on_host(access))?)
    }
}

/// All or part of an image, borrowed for writing.
pub struct ImageViewMut<'a> {
    pub(crate) view: ImageView<'a>,
    exclusive: PhantomData<&'a mut ()>,
}

impl<'a> ImageViewMut<'a> {
    /// `view` must come from an exclusive borrow.
    pub(crate) fn new(view: ImageView<'a>) -> Self {
        Self { view, exclusive: PhantomData }
    }

    /// See [`ImageView::from_slice`].
    pub fn from_slice<T: Sample>(
        size: impl Into<Size>,
        format: PixelFormat,
        samples: &'a mut [T],
        pitch: Option<usize>,
    ) -> Result<Self> {
        ImageView::over(size.into(), format, &raw mut *samples, pitch).map(Self::new)
    }

    /// Borrows the pixels for reading.
    pub fn view(&self) -> ImageView<'_> {
        self.view
    }

    /// Borrows the pixels for writing, for a shorter time.
    pub fn view_mut(&mut self) -> ImageViewMut<'_> {
        ImageViewMut::new(self.view)
    }

    /// See [`ImageView::crop`].
    pub fn crop(self, rect: Rect) -> Result<Self> {
        self.view.crop(rect).map(Self::new)
    }

    /// See [`ImageView::plane`].
    pub fn plane(self, index: usize) -> Result<Self> {
        self.view.plane(index).map(Self::new)
    }

    /// See [`ImageView::reshape`].
    pub fn reshape(self, size: impl Into<Size>, channels: usize) -> Result<Self> {
        self.view.reshape(size, channels).map(Self::new)
    }

    /// See [`ImageView::with_color`].
    pub fn with_color(self, color: Color) -> Result<Self> {
        self.view.with_color(color).map(Self::new)
    }

    /// See [`ImageView::with_format`].
    pub fn with_format(self, format: PixelFormat) -> Result<Self> {
        self.view.with_format(format).map(Self::new)
    }

    /// See [`ImageView::on_host`].
    pub fn on_host(self) -> Result<Self> {
        self.view.on_host().map(Self::new)
    }

    /// A target that is written only where `mask`, one channel of u8, is not zero.
    pub fn masked(self, mask: impl Into<ImageView<'a>>) -> Target<'a> {
        Target { mask: Some(mask.into()), ..self.into() }
    }

    /// The rows of a host or mapped image with one plane. Waits for all GPU work on them.
    pub fn rows_mut<T: Sample>(self) -> Result<RowsMut<'a, T>> {
        self.view.check_sample::<T>()?;
        self.view.open_rows(Access::Write)?;
        // SAFETY: the memory is the host's, of type `T`, ours alone for `'a`, and out of use.
        Ok(unsafe { RowsMut::new(&self.view.layout) })
    }

    /// Like [`rows_mut`](Self::rows_mut), as bytes whatever the type.
    #[doc(hidden)]
    pub fn byte_rows_mut(self) -> Result<RowsMut<'a, u8>> {
        self.view.open_rows(Access::Write)?;
        // SAFETY: as in `rows_mut`, and any bytes make a sample.
        Ok(unsafe { RowsMut::new(&self.view.layout) })
    }
}

impl Deref for ImageView<'_> {
    type Target = Layout;

    fn deref(&self) -> &Layout {
        &self.layout
    }
}

impl Deref for ImageViewMut<'_> {
    type Target = Layout;

    fn deref(&self) -> &Layout {
        &self.view.layout
    }
}

impl fmt::Debug for ImageView<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "ImageView({:?})", self.layout)
    }
}

impl fmt::Debug for ImageViewMut<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "ImageViewMut({:?})", self.view.layout)
    }
}

impl<'a> From<&'a Image> for ImageView<'a> {
    fn from(image: &'a Image) -> Self {
        image.view()
    }
}

impl<'a> From<&ImageView<'a>> for ImageView<'a> {
    fn from(view: &ImageView<'a>) -> Self {
        *view
    }
}

impl<'a> From<&'a ImageViewMut<'_>> for ImageView<'a> {
    fn from(view: &'a ImageViewMut<'_>) -> Self {
        view.view()
    }
}

impl<'a> From<&'a mut Image> for ImageViewMut<'a> {
    fn from(image: &'a mut Image) -> Self {
        image.view_mut()
    }
}

impl<'a> From<&'a mut ImageViewMut<'_>> for ImageViewMut<'a> {
    fn from(view: &'a mut ImageViewMut<'_>) -> Self {
        view.view_mut()
    }
}
