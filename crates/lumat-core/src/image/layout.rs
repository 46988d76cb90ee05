//! Where an image's pixels are. All address arithmetic for images is here.

use std::fmt;

use crate::{Color, Device, PixelFormat, Rect, Result, SampleType, Size, ensure, invalid};

/// Kernels count rows, and bytes in a row, in an `int`, with room to step past the end.
const MAX_SIDE: usize = 1 << 30;

/// The address and pitch of one plane.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct RawPlane {
    /// The first byte of the first row.
    pub address: u64,
    /// Bytes from one row to the next.
    pub pitch: usize,
}

/// The size, format, device and addresses of an image. Images and views dereference to it.
///
/// An image has at least one pixel, at most 2³⁰ rows, and at most 2³⁰ bytes in a row.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Layout {
    pub(crate) size: Size,
    pub(crate) format: PixelFormat,
    pub(crate) device: Device,
    pub(crate) planes: [RawPlane; 3],
}

impl Layout {
    /// Planes one after another from address 0, and the bytes that they take.
    pub(crate) fn packed(
        size: Size,
        format: PixelFormat,
        device: Device,
        pitch: Option<usize>,
    ) -> Result<(Self, usize)> {
        let mut layout = Self::unplaced(size, format, device)?;
        let mut bytes = 0usize;
        for index in 0..format.color().planes() {
            let (row_bytes, rows) = layout.extent(index);
            // I420's chroma planes have half the pitch; an odd width makes NV12's a byte longer.
            let pitch = match pitch {
                Some(pitch) if index == 0 => pitch,
                Some(pitch) if format.color() == Color::I420 => pitch.div_ceil(2),
                Some(pitch) => pitch.max(row_bytes),
                None => row_bytes,
            };
            layout.planes[index] = RawPlane { address: bytes as u64, pitch };
            layout.check_plane(index)?;
            bytes += pitch * rows;
        }
        Ok((layout, bytes))
    }

    /// Planes that someone else has placed.
    pub(crate) fn placed(
        size: Size,
        format: PixelFormat,
        device: Device,
        planes: &[RawPlane],
    ) -> Result<Self> {
        let mut layout = Self::unplaced(size, format, device)?;
        let (expected, given) = (format.color().planes(), planes.len());
        ensure!(given == expected, "{format} has {expected} plane(s), and {given} were given");
        for (index, plane) in planes.iter().enumerate() {
            ensure!(plane.address != 0, "the address of plane {index} is null");
            layout.planes[index] = *plane;
            layout.check_plane(index)?;
        }
        Ok(layout)
    }

    pub(crate) fn unplaced(size: Size, format: PixelFormat, device: Device) -> Result<Self> {
        ensure!(size.area() > 0, "an image needs at least one pixel, and {size} has none");
        ensure!(
            size.height <= MAX_SIDE && size.width <= MAX_SIDE / format.pixel_bytes(),
            "{size} {format} is too large: an image has at most 2^30 rows of at most 2^30 bytes"
        );
        ensure!(
            !format.color().is_subsampled() || format.sample() == SampleType::U8,
            "{} holds u8 samples, not {}",
            format.color(),
            format.sample()
        );
        Ok(Self { size, format, device, planes: Default::default() })
    }

    fn check_plane(&self, index: usize) -> Result<()> {
        let RawPlane { address, pitch } = self.planes[index];
        let (row_bytes, _) = self.extent(index);
        let sample = self.sample();
        ensure!(pitch >= row_bytes, "a pitch of {pitch} bytes is less than a row's {row_bytes}");
        ensure!(pitch <= i32::MAX as usize, "a pitch of {pitch} bytes is too large: below 2^31");
        ensure!(
            (address as usize | pitch).is_multiple_of(sample.bytes()),
            "address {address:#x} and pitch {pitch} must be multiples of {}, the size of {sample}",
            sample.bytes()
        );
        Ok(())
    }

    pub(crate) fn moved_to(mut self, base: u64) -> Self {
        let planes = self.color().planes();
        self.planes[..planes].iter_mut().for_each(|plane| plane.address += base);
        self
    }

    /// The width and height.
    pub fn size(&self) -> Size {
        self.size
    }

    /// Pixels in a row.
    pub fn width(&self) -> usize {
        self.size.width
    }

    /// Rows.
    pub fn height(&self) -> usize {
        self.size.height
    }

    /// The sample type, channel count and colour.
    pub fn format(&self) -> PixelFormat {
        self.format
    }

    /// The type of each sample.
    pub fn sample(&self) -> SampleType {
        self.format.sample()
    }

    /// Interleaved channels, in the first plane.
    pub fn channels(&self) -> usize {
        self.format.channels()
    }

    /// What the channels mean.
    pub fn color(&self) -> Color {
        self.format.color()
    }

    /// Where operations on this image run.
    pub fn device(&self) -> Device {
        self.device
    }

    /// The first pixel's address. Work that uses it must be ordered: see `interop`.
    pub fn address(&self) -> u64 {
        self.planes[0].address
    }

    /// Bytes from one row to the next, in the first plane.
    pub fn pitch(&self) -> usize {
        self.planes[0].pitch
    }

    /// The address and pitch of each plane.
    pub fn raw_planes(&self) -> &[RawPlane] {
        &self.planes[..self.color().planes()]
    }

    /// Bytes of pixels in a row of the first plane.
    pub fn row_bytes(&self) -> usize {
        self.extent(0).0
    }

    /// Bytes of pixels in all planes, without padding.
    pub fn byte_count(&self) -> usize {
        let extents = (0..self.color().planes()).map(|index| self.extent(index));
        extents.map(|(row_bytes, rows)| row_bytes * rows).sum()
    }

    /// Whether rows follow one another without a gap, in every plane.
    pub fn is_continuous(&self) -> bool {
        self.raw_planes().iter().enumerate().all(|(index, plane)| {
            let (row_bytes, rows) = self.extent(index);
            rows == 1 || plane.pitch == row_bytes
        })
    }

    /// The bytes in a row of a plane, and its rows.
    pub(crate) fn extent(&self, index: usize) -> (usize, usize) {
        let (size, channels) = self.plane_shape(index);
        (size.width * channels * self.sample().bytes(), size.height)
    }

    fn plane_shape(&self, index: usize) -> (Size, usize) {
        let Size { width, height } = self.size;
        let chroma = Size::new(width.div_ceil(2), height.div_ceil(2));
        match (self.color(), index) {
            (Color::Yuyv | Color::Uyvy, _) => (Size::new(width.next_multiple_of(2), height), 2),
            (_, 0) => (self.size, self.channels()),
            (Color::I420, _) => (chroma, 1),
            _ => (chroma, 2),
        }
    }

    /// One plane as an ordinary image.
    pub(crate) fn of_plane(&self, index: usize) -> Result<Self> {
        let planes = self.color().planes();
        ensure!(index < planes, "{} has {planes} plane(s), so none numbered {index}", self.format);
        if !self.color().is_subsampled() {
            return Ok(*self);
        }
        let (size, channels) = self.plane_shape(index);
        let format = PixelFormat::from_channels(channels, self.sample())?;
        let planes = [self.planes[index], RawPlane::default(), RawPlane::default()];
        Ok(Self { size, format, planes, ..*self })
    }

    pub(crate) fn cropped(&self, rect: Rect) -> Result<Self> {
        let Size { width, height } = self.size;
        ensure!(
            rect.lies_within(self.size),
            "the rectangle {rect} (x,y,width,height) is empty or leaves the {} image",
            self.size
        );
        let color = self.color();
        let keeps_pairs = |start: usize, length: usize, limit| {
            start.is_multiple_of(2) && (length.is_multiple_of(2) || start + length == limit)
        };
        ensure!(
            (!color.is_subsampled() || keeps_pairs(rect.x, rect.width, width))
                && (color.planes() == 1 || keeps_pairs(rect.y, rect.height, height)),
            "the rectangle {rect} splits the chroma pairs of {color}; use even numbers"
        );
        let format = self.format.with_color(color.seen_from(rect.x, rect.y));
        let mut cropped = Self { size: rect.size(), format, ..*self };
        for (index, plane) in cropped.planes[..color.planes()].iter_mut().enumerate() {
            let step = if index == 0 { 1 } else { 2 };
            let pixel_bytes = self.plane_shape(index).1 * self.sample().bytes();
            plane.address += (rect.y / step * plane.pitch + rect.x / step * pixel_bytes) as u64;
        }
        Ok(cropped)
    }

    pub(crate) fn reshaped(&self, size: Size, channels: usize) -> Result<Self> {
        ensure!(
            !self.color().is_subsampled(),
            "reshape a plane of {}, not the whole",
            self.color()
        );
        self.color().refuse_bayer()?;
        let format = if channels == self.channels() {
            self.format
        } else {
            PixelFormat::from_channels(channels, self.sample())?
        };
        let mut reshaped = Self::unplaced(size, format, self.device)?;
        ensure!(
            reshaped.byte_count() == self.byte_count(),
            "cannot reshape {self} to {size} with {channels} channel(s): the sample counts differ"
        );
        let keeps_rows = size.height == self.height();
        ensure!(
            keeps_rows || self.is_continuous(),
            "cannot change the height of {self}, whose rows have gaps; copy it first"
        );
        let pitch = if keeps_rows { self.pitch() } else { reshaped.row_bytes() };
        reshaped.planes[0] = RawPlane { address: self.address(), pitch };
        Ok(reshaped)
    }

    pub(crate) fn retagged(&self, format: PixelFormat) -> Result<Self> {
        if format.stores_like(self.format) {
            return Ok(Self { format, ..*self });
        }
        // Packed 4:2:2 arrives from other libraries as an image of two channels.
        let is_pairs =
            |format: PixelFormat| format.channels() == 2 && format.sample() == SampleType::U8;
        if is_pairs(format) && is_pairs(self.format) && self.width().is_multiple_of(2) {
            return Ok(Self { format, ..*self });
        }
        if format.color().planes() > 1 && self.format.stores_like(PixelFormat::GRAY8) {
            return self.unstacked(format);
        }
        Err(invalid!("{self} cannot be read as {format}, which is stored differently; convert it"))
    }

    /// 4:2:0 video from one channel that has the chroma as more rows, as OpenCV keeps it.
    fn unstacked(&self, format: PixelFormat) -> Result<Self> {
        let Size { width, height } = self.size;
        ensure!(
            width.is_multiple_of(2) && height.is_multiple_of(3),
            "{self} cannot be read as {format}, which has an even width, and two rows of luma for \
             each row of chroma below them"
        );
        ensure!(
            format.color() != Color::I420 || self.is_continuous(),
            "{self} cannot be read as {format}, because its rows have gaps; copy it first"
        );
        let pitch = (!self.is_continuous()).then(|| self.pitch());
        let (layout, _) =
            Self::packed(Size::new(width, height / 3 * 2), format, self.device, pitch)?;
        Ok(layout.moved_to(self.address()))
    }
}

impl fmt::Display for Layout {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{} {} on {}", self.size, self.format, self.device)
    }
}

impl fmt::Debug for Layout {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{self}, pitch {}", self.pitch())
    }
}
