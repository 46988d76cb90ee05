//! Images, their views, and the containers built on them.

mod copy;
mod counted;
mod descriptors;
mod format;
mod geometry;
mod host_block;
mod layout;
mod matrix;
mod owned;
mod per_channel;
mod records;
mod rows;
mod sample;
mod scalars;
pub mod sharing;
mod target;
mod tensor;
#[cfg(test)]
mod tests;
mod view;

pub use copy::{copy_into, fill};
pub use descriptors::Descriptors;
pub use format::{Color, PixelFormat, YuvMatrix, YuvRange};
pub use geometry::{Point, Rect, Size, WindowSize};
pub use layout::{Layout, RawPlane};
pub use matrix::Matrix;
pub use owned::Image;
pub use per_channel::PerChannel;
pub(crate) use per_channel::parse_number;
pub use records::Records;
pub use rows::{Rows, RowsMut};
pub use sample::{Sample, SampleType, f16};
pub use scalars::Scalars;
pub use target::Target;
pub use tensor::{Tensor, TensorShape};
pub use view::{ImageView, ImageViewMut};
