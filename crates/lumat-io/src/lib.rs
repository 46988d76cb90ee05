//! Image files: PNG, JPEG, TIFF, WebP, BMP, PNM, PFM and `.npy`.
//!
//! This crate is unstable: depend on `lumat`.

mod codec;
mod disparity;
mod file_format;
mod input;
mod orientation;
mod pixels;
mod read;
mod write;

pub use disparity::{read_disparity, write_disparity};
pub use file_format::FileFormat;
pub use read::{ReadOptions, imdecode, imread, imread_with, imread_with_profile};
pub use write::{PngCompression, WriteOptions, imencode, imwrite, imwrite_with, write_tensor};
