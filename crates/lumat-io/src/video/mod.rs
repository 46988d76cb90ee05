//! Video files, streams, cameras and sequences of pictures.

mod ffmpeg;
pub mod names;
mod read;
mod write;
mod yuv;

pub use ffmpeg::version as ffmpeg_version;
pub use read::{
    CameraFormat, PacketDecoder, VideoDecoder, VideoFrame, VideoInfo, VideoReadOptions, VideoReader,
};
pub use write::{VideoEncoder, VideoWriteOptions, VideoWriter};

/// The rate of what states none, as in ffmpeg.
const USUAL_FPS: f64 = 25.0;

lumat_core::choices! {
    /// A way of compressing video.
    pub enum VideoCodec {
        /// H.264, which plays everywhere.
        H264 = "h264",
        /// HEVC, also called H.265.
        Hevc = "hevc",
        /// VP9.
        Vp9 = "vp9",
        /// AV1.
        Av1 = "av1",
        /// A JPEG picture for each frame.
        Mjpeg = "mjpeg",
        /// FFV1, which is lossless.
        Ffv1 = "ffv1",
    }
}

lumat_core::choices! {
    /// How a video's samples relate to light. Lumat carries the tag, and converts nothing.
    pub enum VideoTransfer {
        /// Standard dynamic range.
        Sdr = "sdr",
        /// The perceptual quantiser of HDR10.
        Pq = "pq",
        /// Hybrid log-gamma.
        Hlg = "hlg",
    }
}

fn check_fps(fps: f64) -> lumat_core::Result<()> {
    lumat_core::ensure!((0.001..=10_000.0).contains(&fps), "fps is from 0.001 to 10000, not {fps}");
    Ok(())
}
