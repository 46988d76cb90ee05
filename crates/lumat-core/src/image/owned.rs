//! The image that owns its pixels.

use std::fmt;
use std::ops::Deref;

use lumat_cuda::{Buffer, Gpu, Owner};

use super::host_block::HostBlock;
use super::view::Reach;
use crate::{
    Color, Device, ImageView, ImageViewMut, Layout, PerChannel, PixelFormat, RawPlane, Rect,
    Result, Rows, RowsMut, Sample, Size, Stream, Target, ensure, gpu,
};

pub(super) enum Memory {
    Host { _owner: Owner },
    Pinned(Buffer),
    Device(Buffer),
    Shared(std::sync::Arc<Image>),
}

impl Memory {
    pub(super) fn reach(&self) -> Reach<'_> {
        match self {
            Self::Host { .. } => Reach::Host,
            Self::Pinned(buffer) => Reach::Pinned(buffer),
            Self::Device(buffer) => Reach::Device(buffer),
            Self::Shared(image) => image.memory.reach(),
        }
    }
}

/// Pixels on a device. It may be dropped at any time, on any thread, even with work in flight.
///
/// Size, format and pitch come from [`Layout`], to which it dereferences.
pub struct Image {
    pub(super) layout: Layout,
    pub(super) memory: Memory,
}

impl Image {
    /// An image with packed rows and unspecified pixels.
    pub fn empty(size: impl Into<Size>, format: PixelFormat, device: Device) -> Result<Self> {
        Self::allocate(size.into(), format, device, None, None)
    }

    /// Like [`empty`](Self::empty), with `pitch` bytes from one row to the next.
    pub fn with_pitch(
        size: impl Into<Size>,
        format: PixelFormat,
        device: Device,
        pitch: usize,
    ) -> Result<Self> {
        Self::allocate(size.into(), format, device, Some(pitch), None)
    }

    /// An image of zeros.
    pub fn zeros(size: impl Into<Size>, format: PixelFormat, device: Device) -> Result<Self> {
        Self::full(size, format, device, 0.0)
    }

    /// An image with `value` in every pixel.
    pub fn full(
        size: impl Into<Size>,
        format: PixelFormat,
        device: Device,
        value: impl Into<PerChannel>,
    ) -> Result<Self> {
        let mut image = Self::empty(size, format, device)?;
        crate::fill(&mut image, value)?;
        Ok(image)
    }

    /// An image with unspecified pixels on the device of `input`, and on the stream that an
    /// operation on `input` would use.
    pub fn empty_beside<'a>(
        input: impl Into<ImageView<'a>>,
        size: impl Into<Size>,
        format: PixelFormat,
    ) -> Result<Self> {
        let input = input.into();
        Self::allocate(size.into(), format, input.device(), None, input.reach.buffer())
    }

    pub(crate) fn allocate(
        size: Size,
        format: PixelFormat,
        device: Device,
        pitch: Option<usize>,
        beside: Option<&Buffer>,
    ) -> Result<Self> {
        let (layout, bytes) = Layout::packed(size, format, device, pitch)?;
        let (address, memory) = match device.gpu()? {
            None => {
                let mut block = HostBlock::new(bytes)?;
                (block.address(), Memory::Host { _owner: Box::new(block) })
            }
            Some(gpu) => {
                let buffer = Buffer::on_device(bytes, &gpu::stream_for(gpu, beside)?)?;
                (buffer.address(), Memory::Device(buffer))
            }
        };
        Ok(Self { layout: layout.moved_to(address), memory })
    }

    /// A host image in page-locked memory, which copies to and from `device` at full speed and
    /// without waiting. Reading or writing it on the host waits for copies in flight.
    ///
    /// For [`Device::Cpu`] this is an ordinary image, so that one program serves both.
    pub fn pinned(size: impl Into<Size>, format: PixelFormat, device: Device) -> Result<Self> {
        let mut image = Self::mapped(size, format, device)?;
        image.layout.device = Device::Cpu;
        Ok(image)
    }

    /// An image of `device` that lives in pinned host memory, so both processors use it without a
    /// copy: see [`ImageView::on_host`]. This suits integrated GPUs; others reach it over the bus.
    pub fn mapped(size: impl Into<Size>, format: PixelFormat, device: Device) -> Result<Self> {
        let Some(gpu) = device.gpu()? else { return Self::empty(size, format, device) };
        let (layout, bytes) = Layout::packed(size.into(), format, device, None)?;
        let buffer = Buffer::pinned(bytes, gpu)?;
        Ok(Self { layout: layout.moved_to(buffer.address()), memory: Memory::Pinned(buffer) })
    }

    /// A host image that takes over packed `samples`, with planes one after another.
    pub fn from_vec<T: Sample>(
        size: impl Into<Size>,
        format: PixelFormat,
        mut samples: Vec<T>,
    ) -> Result<Self> {
        let layout = ImageViewMut::from_slice(size, format, &mut samples, None)?.view.layout;
        Ok(Self { layout, memory: Memory::Host { _owner: Box::new(samples) } })
    }

    /// Wraps another library's memory on the device of `stream`, without a copy.
    ///
    /// Our work waits for what is queued on `stream`. `owner` is dropped once the image has been
    /// dropped and all work on it has finished.
    ///
    /// # Safety
    /// The planes are initialised memory of that size that lives as long as `owner`. While the image
    /// lives, others write it only through `interop`, and do not read it while we write.
    pub unsafe fn from_raw(
        size: impl Into<Size>,
        format: PixelFormat,
        planes: &[RawPlane],
        stream: &Stream,
        owner: impl Send + Sync + 'static,
    ) -> Result<Self> {
        let layout = Layout::placed(size.into(), format, stream.device(), planes)?;
        let owner: Owner = Box::new(owner);
        let memory = match &stream.0 {
            None => Memory::Host { _owner: owner },
            Some(stream) => {
                // SAFETY: the contract is the caller's.
                Memory::Device(unsafe { Buffer::wrap(layout.address(), stream, owner) }?)
            }
        };
        Ok(Self { layout, memory })
    }

    /// Page-locks a host image where it lies, making it like a [`pinned`](Self::pinned) one. On
    /// failure the image is left as it was.
    pub fn pin(&mut self, device: Device) -> Result<()> {
        ensure!(self.device() == Device::Cpu, "pin: {} is not a host image", self.layout);
        match (device.gpu()?, &self.memory) {
            (Some(gpu), Memory::Host { .. }) => self.register(gpu),
            _ => Ok(()),
        }
    }

    fn register(&mut self, gpu: &'static Gpu) -> Result<()> {
        let mut end = self.address();
        for (index, plane) in self.raw_planes().iter().enumerate() {
            let (row_bytes, rows) = self.extent(index);
            ensure!(
                (end..=end + self.pitch() as u64).contains(&plane.address),
                "pin: the planes of {} do not follow one another; copy to a pinned image instead",
                self.layout
            );
            end = plane.address + (plane.pitch * (rows - 1) + row_bytes) as u64;
        }
        // The buffer gets the memory only once it is sure to exist.
        let slot = std::sync::Arc::new(std::sync::OnceLock::<Owner>::new());
        let bytes = (end - self.address()) as usize;
        // SAFETY: the range is this image's memory, whose owner goes into the slot just below.
        let buffer = unsafe { Buffer::pin(self.address(), bytes, gpu, Box::new(slot.clone())) }?;
        if let Memory::Host { _owner: owner } =
            std::mem::replace(&mut self.memory, Memory::Pinned(buffer))
        {
            slot.get_or_init(|| owner);
        }
        Ok(())
    }

    /// Borrows the image for reading.
    pub fn view(&self) -> ImageView<'_> {
        ImageView { layout: self.layout, reach: self.memory.reach() }
    }

    /// Borrows the image for writing.
    pub fn view_mut(&mut self) -> ImageViewMut<'_> {
        ImageViewMut::new(self.view())
    }

    /// See [`ImageView::crop`].
    pub fn crop(&self, rect: Rect) -> Result<ImageView<'_>> {
        self.view().crop(rect)
    }

    /// See [`ImageView::crop`].
    pub fn crop_mut(&mut self, rect: Rect) -> Result<ImageViewMut<'_>> {
        self.view_mut().crop(rect)
    }

    /// See [`ImageViewMut::masked`].
    pub fn masked<'a>(&'a mut self, mask: impl Into<ImageView<'a>>) -> Target<'a> {
        self.view_mut().masked(mask)
    }

    /// See [`ImageView::reshape`].
    pub fn reshape(&mut self, size: impl Into<Size>, channels: usize) -> Result<()> {
        self.layout = self.layout.reshaped(size.into(), channels)?;
        Ok(())
    }

    /// See [`ImageView::with_color`].
    pub fn set_color(&mut self, color: Color) -> Result<()> {
        self.set_format(self.format().with_color(color))
    }

    /// See [`ImageView::with_format`].
    pub fn set_format(&mut self, format: PixelFormat) -> Result<()> {
        self.layout = self.layout.retagged(format)?;
        Ok(())
    }

    /// See [`ImageView::to`].
    pub fn to(&self, device: Device) -> Result<Self> {
        self.view().to(device)
    }

    /// See [`ImageView::to_vec`].
    pub fn to_vec<T: Sample>(&self) -> Result<Vec<T>> {
        self.view().to_vec()
    }

    /// See [`ImageView::rows`].
    pub fn rows<T: Sample>(&self) -> Result<Rows<'_, T>> {
        self.view().rows()
    }

    /// See [`ImageViewMut::rows_mut`].
    pub fn rows_mut<T: Sample>(&mut self) -> Result<RowsMut<'_, T>> {
        self.view_mut().rows_mut()
    }
}

impl Deref for Image {
    type Target = Layout;

    fn deref(&self) -> &Layout {
        &self.layout
    }
}

impl fmt::Debug for Image {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "Image({:?})", self.layout)
    }
}
