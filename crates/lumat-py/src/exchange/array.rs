//! An array as the exchange protocols describe it, and which arrays are images.

use lumat::{Color, Image, Layout, PixelFormat, RawPlane, SampleType, Size, Stream, TensorShape};
use pyo3::prelude::*;
use smallvec::{SmallVec, smallvec};

use crate::error::{OrRaise, raise};
use crate::ordering::ANY_LIBRARY;
use crate::pixels::Pixels;

pub(crate) type Dimensions = SmallVec<[i64; 4]>;

#[derive(Clone)]
pub(crate) struct Array {
    pub(crate) address: u64,
    pub(crate) shape: Dimensions,
    /// In bytes.
    pub(crate) strides: Dimensions,
    pub(crate) sample: SampleType,
    /// Booleans are read as u8.
    pub(crate) is_bool: bool,
    pub(crate) is_swapped: bool,
    pub(crate) is_read_only: bool,
}

/// An array seen as rows of pixels.
#[derive(Clone, Copy)]
pub(crate) struct Plane {
    pub(crate) size: Size,
    pub(crate) format: PixelFormat,
    pub(crate) raw: RawPlane,
}

pub(super) fn packed_strides(shape: &[i64], sample: SampleType) -> Dimensions {
    let after = |axis: usize| {
        shape[axis + 1..]
            .iter()
            .fold(sample.bytes() as i64, |bytes, &side| bytes.saturating_mul(side))
    };
    (0..shape.len()).map(after).collect()
}

impl Array {
    fn at(image: &Layout, shape: Dimensions, strides: Dimensions, is_read_only: bool) -> Self {
        Self {
            address: image.address(),
            shape,
            strides,
            sample: image.sample(),
            is_bool: false,
            is_swapped: false,
            is_read_only,
        }
    }

    /// Height x width, and channels if there are several. 4:2:0 video has OpenCV's shape, with the
    /// chroma as more rows, unless its planes lie apart.
    pub(crate) fn of_image(pixels: &Pixels) -> Option<Self> {
        let (planes, Size { width, mut height }) = (pixels.raw_planes(), pixels.size());
        if let [luma, chroma @ ..] = planes
            && !chroma.is_empty()
        {
            let (mut end, halves) = (luma.address + (luma.pitch * height) as u64, chroma.len());
            for plane in chroma {
                if plane.address != end || plane.pitch * halves != luma.pitch {
                    return None;
                }
                end += (plane.pitch * height / 2) as u64;
            }
            if width % 2 == 1
                || height % 2 == 1
                || (pixels.color() == Color::I420 && luma.pitch != width)
            {
                return None;
            }
            height += height / 2;
        }
        let (pixel_bytes, channels) = (pixels.format().pixel_bytes(), pixels.channels());
        let axes = if channels == 1 { 2 } else { 3 };
        let shape = [height, pixels.row_bytes() / pixel_bytes, channels];
        let strides = [pixels.pitch(), pixel_bytes, pixels.sample().bytes()];
        let [shape, strides] =
            [shape, strides].map(|all| all[..axes].iter().map(|&it| it as i64).collect());
        Some(Self::at(pixels, shape, strides, pixels.is_read_only))
    }

    pub(crate) fn of_tensor(planes: &Pixels, shape: TensorShape) -> Self {
        let shape: Dimensions = [shape.batch, shape.channels, shape.height, shape.width]
            .iter()
            .map(|&it| it as i64)
            .collect();
        let strides = packed_strides(&shape, planes.sample());
        Self::at(planes, shape, strides, planes.is_read_only)
    }

    pub(super) fn has_image_shape(&self) -> bool {
        matches!(self.shape[..], [_] | [_, _] | [_, _, 1..=4])
    }

    /// The array as an image, or `None` if its samples do not lie as an image's do.
    pub(crate) fn plane(&self) -> PyResult<Option<Plane>> {
        let ([height, width, channels], strides) = match (&self.shape[..], &self.strides[..]) {
            (&[width], &[pixel]) => ([1, width, 1], [0, pixel, 0]),
            (&[height, width], &[row, pixel]) => ([height, width, 1], [row, pixel, 0]),
            (&[height, width, channels @ 1..=4], &[row, pixel, sample]) => {
                ([height, width, channels], [row, pixel, sample])
            }
            (shape, _) => raise!(
                PyValueError,
                "an image has the shape (height, width) or (height, width, 1 to 4 channels), not {shape:?}"
            ),
        };
        if height <= 0 || width <= 0 {
            raise!(
                PyValueError,
                "an image needs at least one pixel, and an array of {:?} has none",
                self.shape
            );
        }
        let unit = self.sample.bytes() as i64;
        let row_bytes = width.saturating_mul(channels * unit);
        let pitch = if height == 1 { row_bytes } else { strides[0] };
        let is_viewable = (channels == 1 || strides[2] == unit)
            && (width == 1 || strides[1] == channels * unit)
            && pitch >= row_bytes
            && (pitch | self.address as i64) % unit == 0
            && !self.is_swapped;
        Ok(is_viewable.then_some(Plane {
            size: Size::new(width as usize, height as usize),
            format: PixelFormat::from_channels(channels as usize, self.sample).or_raise()?,
            raw: RawPlane { address: self.address, pitch: pitch as usize },
        }))
    }

    /// A packed array of any shape as one channel, whose rows are its last axis.
    pub(crate) fn stacked(&self) -> PyResult<Option<Plane>> {
        let packed = packed_strides(&self.shape, self.sample);
        if (0..packed.len()).any(|axis| self.shape[axis] > 1 && self.strides[axis] != packed[axis])
        {
            return Ok(None);
        }
        let (&width, outer) = self.shape.split_last().unwrap_or((&1, &[]));
        let shape: Dimensions =
            smallvec![outer.iter().fold(1i64, |rows, &side| rows.saturating_mul(side)), width];
        Self { strides: packed_strides(&shape, self.sample), shape, ..*self }.plane()
    }
}

/// Another library's array, with what keeps it alive and in order.
pub(crate) struct Foreign {
    pub(crate) array: Array,
    /// The array is ready at the end of this stream.
    pub(crate) stream: Stream,
    /// The libraries whose current stream later calls follow. Unless the array's own library is
    /// known, they follow `stream` too.
    pub(crate) libraries: u8,
    /// Whether NumPy had to be asked to make an array of the object.
    pub(crate) is_converted: bool,
    pub(crate) owner: Box<dyn Send + Sync>,
}

impl Foreign {
    /// Refuses a copy of `object`, in which writes would be lost.
    pub(crate) fn check_shared(&self, object: &Bound<'_, PyAny>) -> PyResult<()> {
        // While this copy lives, a second one must lie elsewhere.
        if self.is_converted && super::describe(object)?.array.address != self.array.address {
            raise!(
                PyValueError,
                "this {} gives only copies of its values; give an array in its place",
                object.get_type().name()?
            );
        }
        Ok(())
    }

    pub(crate) fn wrap(self, plane: Plane) -> PyResult<Pixels> {
        self.wrap_planes(plane.size, plane.format, &[plane.raw])
    }

    /// `planes` lie in memory that the owner keeps alive.
    pub(crate) fn wrap_planes(
        self,
        size: Size,
        format: PixelFormat,
        planes: &[RawPlane],
    ) -> PyResult<Pixels> {
        let Self { array, stream, libraries, owner, .. } = self;
        // SAFETY: the protocols promise that the memory is as described while its owner lives, and
        // `ordering` keeps our work in order with the library's.
        let image = unsafe { Image::from_raw(size, format, planes, &stream, owner) };
        let mut pixels = Pixels::new(image.or_raise()?);
        pixels.is_read_only = array.is_read_only;
        pixels.peers.add(libraries);
        if matches!(libraries, 0 | ANY_LIBRARY) && stream.device() != lumat::Device::Cpu {
            pixels.peers.stream.get_or_init(|| stream);
        }
        Ok(pixels)
    }
}
