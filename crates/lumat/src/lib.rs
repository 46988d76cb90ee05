//! GPU computer vision, with the same pixels on the CPU.
//!
//! An [`Image`] lives on a [`Device`], and an operation runs where its input lives. Call operations
//! one by one, or write a [`Pipeline`], which fuses them so that pixels cross memory once.
//!
//! ```
//! use lumat::{Device, Gray, Pipeline, Threshold};
//!
//! let device = Device::auto();
//! let picture = lumat::sample_picture((640, 360))?.to(device)?;
//!
//! let gray = lumat::gray(&picture, &Gray::default())?;
//! let mask = lumat::threshold(&gray, &Threshold::default().value(200))?;
//!
//! let fused = Pipeline::parse("gray | threshold value=200")?.run(&picture)?;
//! assert_eq!(fused.to_vec::<u8>()?, mask.to_vec::<u8>()?);
//! # Ok::<(), lumat::Error>(())
//! ```
//!
//! Each option has a setter, which takes anything that converts to its field's type, without the
//! `Option`. What these pages do not show is for Lumat's own crates, and may change in any release.
//! [`f16`](struct@f16) is that of `half` 2, and every [`Sample`] is a `Pod` of `bytemuck` 1.

pub mod catalogue;
#[cfg(test)]
mod catalogue_tests;
mod pipeline;
mod samples;
#[cfg(test)]
mod stress_tests;

pub use lumat_core::operation::Value;
pub use lumat_core::{
    Argument, Border, Color, Descriptors, Device, DeviceInfo, Error, ErrorKind, Event, Image,
    ImageView, ImageViewMut, Kernel, KernelDebug, Launch, Layout, Matrix, Operand, PerChannel,
    PixelFormat, Point, Pool, PoolStatistics, RawPlane, Records, Rect, Result, Rows, RowsMut,
    Sample, SampleType, Scalars, Size, Stream, Target, Tensor, TensorShape, WindowSize, YuvMatrix,
    YuvRange, arguments, copy_into, f16, fill, interop, npp, set_kernel_debug,
};
pub use lumat_depth::operations::*;
pub use lumat_imgproc::operations::*;
#[cfg(feature = "io")]
pub use lumat_io::{
    CalibrationOptions, FileFormat, LengthUnit, PngCompression, ReadOptions,
    RgbdCalibrationOptions, WriteOptions, imdecode, imencode, imread, imread_with,
    imread_with_profile, imwrite, imwrite_with, read_camera, read_rgbd_calibration,
    read_stereo_calibration, write_ply, write_tensor,
};
#[cfg(feature = "io")]
pub use lumat_io::{
    CameraFormat, JpegDecoder, PacketDecoder, VideoCodec, VideoDecoder, VideoEncoder, VideoFrame,
    VideoInfo, VideoReadOptions, VideoReader, VideoTransfer, VideoWriteOptions, VideoWriter,
    destroy_all_windows, destroy_window, imshow, is_window_open, read_disparity,
    read_disparity_with, read_flow, read_flow_with, set_window_title, wait_key, window_uses_opengl,
    write_disparity, write_flow,
};
pub use lumat_upscale::operations::*;
pub use lumat_vision::operations::*;
pub use pipeline::Pipeline;
pub use samples::*;

#[cfg(test)]
mod tests {
    use super::*;

    /// Users keep these in their own structs, and move those between threads.
    #[test]
    fn exported_types_can_be_printed_and_sent() {
        fn name<T: std::fmt::Debug + Send>() {}
        name::<(Image, ImageView, ImageViewMut, Target, Rows<u8>, RowsMut<u8>, Tensor, Scalars)>();
        name::<(Stream, Event, Pool, Kernel, Pipeline, RunningAverage, Value, Error)>();
        name::<(Aligner, DepthToPoints, TemporalFilter, RgbdProcessor, RgbdFrame<Image>)>();
        name::<(Descriptors, Mog, Mog2, FlowFarneback, FlowDenseLk, FlowTvl1, FlowSparseLk)>();
        name::<(TrackCorners, Fast, Orb, AlignPhoto, AlignedPhoto, Hog, Cascade)>();
        #[cfg(feature = "io")]
        name::<(VideoReader, VideoWriter, VideoFrame, PacketDecoder, JpegDecoder)>();
        let pipeline = Pipeline::parse("Gray|invert").unwrap();
        assert_eq!(format!("{pipeline:?}"), "Pipeline(gray | invert)");
    }
}
