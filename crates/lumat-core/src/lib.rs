//! Images, devices, streams, kernels and the pixel engine.
//!
//! The items at the root are the users' vocabulary; the modules serve operation crates. This crate
//! is unstable: depend on `lumat`.

pub mod cpu;
pub mod engine;
mod error;
pub mod files;
pub mod gpu;
mod image;
mod interop;
pub mod kernel;
pub mod lists;
pub mod npp;
pub mod operation;
mod runtime;
pub mod testing;

pub use engine::Border;
pub use error::{Error, ErrorKind, Result};
pub use gpu::{KernelDebug, set_kernel_debug};
pub use image::sharing;
pub use image::{
    Color, Descriptors, Image, ImageView, ImageViewMut, Layout, Matrix, PerChannel, PixelFormat,
    Point, RawPlane, Records, Rect, Rows, RowsMut, Sample, SampleType, Scalars, Size, Target,
    Tensor, TensorShape, WindowSize, YuvMatrix, YuvRange, copy_into, f16, fill,
};
pub use interop::interop;
pub use kernel::{Argument, Kernel, Launch};
pub use operation::Operand;
pub use runtime::{Device, DeviceInfo, Event, Pool, PoolStatistics, Stream};
