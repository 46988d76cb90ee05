//! Image files (PNG, JPEG, TIFF, WebP, BMP, PNM, PFM, `.flo` and `.npy`), calibrations, PLY clouds,
//! video, cameras and windows.
//!
//! This crate is unstable: depend on `lumat`.

mod calibration;
mod codec;
mod disparity;
mod file_format;
mod flow;
mod input;
mod jpeg_decoder;
mod orientation;
mod output;
mod pixels;
mod ply;
mod read;
mod video;
mod viewable;
mod window;
mod write;

pub use calibration::{
    CalibrationOptions, LengthUnit, RgbdCalibrationOptions, read_camera, read_rgbd_calibration,
    read_stereo_calibration,
};
pub use disparity::{read_disparity, read_disparity_with, write_disparity};
pub use file_format::FileFormat;
pub use flow::{read_flow, read_flow_with, write_flow};
pub use jpeg_decoder::JpegDecoder;
pub use output::{hidden_beside, replace_with_bytes};
pub use ply::write_ply;
pub use read::{ReadOptions, imdecode, imread, imread_with, imread_with_profile};
pub use video::{
    CameraFormat, PacketDecoder, VideoCodec, VideoDecoder, VideoEncoder, VideoFrame, VideoInfo,
    VideoReadOptions, VideoReader, VideoTransfer, VideoWriteOptions, VideoWriter, ffmpeg_version,
    names,
};
pub use window::{
    check_display, destroy_all_windows, destroy_window, imshow, is_window_open, set_window_title,
    wait_key, wait_key_for, window_uses_opengl,
};
pub use write::{PngCompression, WriteOptions, imencode, imwrite, imwrite_with, write_tensor};
