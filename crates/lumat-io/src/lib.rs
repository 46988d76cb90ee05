//! Image files (PNG, JPEG, TIFF, WebP, BMP, PNM, PFM and `.npy`), calibrations, and PLY clouds.
//!
//! This crate is unstable: depend on `lumat`.

mod calibration;
mod codec;
mod disparity;
mod file_format;
mod input;
mod orientation;
mod pixels;
mod ply;
mod read;
mod write;

pub use calibration::{
    CalibrationOptions, LengthUnit, RgbdCalibrationOptions, read_camera, read_rgbd_calibration,
    read_stereo_calibration,
};
pub use disparity::{read_disparity, write_disparity};
pub use file_format::FileFormat;
pub use ply::write_ply;
pub use read::{ReadOptions, imdecode, imread, imread_with, imread_with_profile};
pub use write::{PngCompression, WriteOptions, imencode, imwrite, imwrite_with, write_tensor};
