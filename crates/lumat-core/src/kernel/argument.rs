//! What a kernel can be given.

use std::fmt;

use bytemuck::Pod;

use crate::gpu::{Table, Work, Zeros};
use crate::{Image, ImageView, ImageViewMut, Result, Scalars, Tensor};

/// One argument of a [`Kernel`](super::Kernel). [`arguments!`](crate::arguments) makes a list.
///
/// | From | For a parameter that is |
/// |---|---|
/// | `&image`, a view, `&scalars`, `&tensor` | a const pointer, `lumat::Image<const P>`, `PtrStep` or `PtrStepSz` |
/// | `&mut image`, a mutable view, `&mut tensor` | any of those, const or not |
/// | `None::<ImageView>` | any of those, which becomes null |
/// | a number or a `bool` | a number of any type that holds it |
/// | [`bytes`](Self::bytes) | a struct or a vector |
pub struct Argument<'a>(pub(super) Given<'a>);

#[derive(Clone, Copy)]
pub(super) enum Given<'a> {
    Read(ImageView<'a>),
    Write(ImageView<'a>),
    Null,
    Integer(i128),
    Pitch(usize),
    Float(f64),
    Bytes(&'a [u8]),
    Memory(&'a dyn Memory),
}

/// The library's own device memory, which is not an image.
pub(super) trait Memory {
    /// Declares the memory, and gives its address.
    fn declare<'a>(&'a self, work: &mut Work<'a>) -> Result<u64>;
}

impl<T: Pod> Memory for Table<T> {
    fn declare<'a>(&'a self, work: &mut Work<'a>) -> Result<u64> {
        self.address(work)
    }
}

impl Memory for Zeros {
    fn declare<'a>(&'a self, work: &mut Work<'a>) -> Result<u64> {
        self.address(work)
    }
}

impl<'a> Argument<'a> {
    /// A struct or a vector such as `float3`, as it lies in memory. Only its size is checked.
    pub fn bytes(bytes: &'a [u8]) -> Self {
        Self(Given::Bytes(bytes))
    }

    /// A number that tells the kernel an image's pitch, in bytes, samples or pixels. This is needed
    /// only where the parameter's name has none of `step`, `pitch` and `stride` in it.
    pub fn pitch(pitch: usize) -> Self {
        Self(Given::Pitch(pitch))
    }

    pub(super) fn image(&self) -> Option<ImageView<'a>> {
        match self.0 {
            Given::Read(image) | Given::Write(image) => Some(image),
            _ => None,
        }
    }
}

/// An array of [`Argument`]s: `arguments![&source, &mut target, width, 0.5]`.
#[macro_export]
macro_rules! arguments {
    ($($argument:expr),* $(,)?) => { [$($crate::Argument::from($argument)),*] };
}

macro_rules! conversions {
    ($($($type:ty),+ => |$value:ident| $given:expr;)*) => {$($(
        impl<'a> From<$type> for Argument<'a> {
            fn from($value: $type) -> Self {
                Self($given)
            }
        }
    )+)*};
}

conversions! {
    ImageView<'a> => |view| Given::Read(view);
    Option<ImageView<'a>> => |view| view.map_or(Given::Null, Given::Read);
    &'a Image, &'a Scalars, &'a Tensor => |owner| Given::Read(owner.view());
    ImageViewMut<'a> => |view| Given::Write(view.view);
    &'a mut Image, &'a mut ImageViewMut<'_>, &'a mut Tensor => |owner| Given::Write(owner.view());
    bool, u8, i8, u16, i16, u32, i32, u64, i64, usize, isize => |value| Given::Integer(value as i128);
    f32 => |value| Given::Float(value.into());
    f64 => |value| Given::Float(value);
}

#[doc(hidden)]
impl<'a, T: Pod> From<&'a Table<T>> for Argument<'a> {
    fn from(table: &'a Table<T>) -> Self {
        Self(Given::Memory(table))
    }
}

#[doc(hidden)]
impl<'a> From<&'a Zeros> for Argument<'a> {
    fn from(zeros: &'a Zeros) -> Self {
        Self(Given::Memory(zeros))
    }
}

impl fmt::Debug for Argument<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Argument").field("image", &self.image()).finish_non_exhaustive()
    }
}
