//! What a writer is asked for.

use lumat_core::{YuvMatrix, choices, options};

use crate::video::USUAL_FPS;
use crate::{VideoCodec, VideoInfo, VideoTransfer};

choices! {
    /// What compresses frames.
    pub enum VideoEncoder {
        /// NVENC for frames on a GPU that has it, and else software.
        Auto = "auto",
        /// The CPU.
        Software = "software",
        /// The GPU's video engine, for H.264, HEVC and AV1.
        Nvenc = "nvenc",
    }
}

options! {
    /// The options of a [`VideoWriter`](crate::VideoWriter).
    pub struct VideoWriteOptions {
        /// Frames a second.
        fps: f64 = USUAL_FPS,
        /// By default VP9 for .webm, MJPEG for .avi, and else H.264.
        codec: Option<VideoCodec> = None,
        /// From 1 to 100. The default is 60, which for H.264 is a rate factor of 20.
        quality: Option<u32> = None,
        /// Bits a second, in place of a quality.
        bitrate: Option<f64> = None,
        /// What compresses.
        encoder: VideoEncoder = VideoEncoder::Auto,
        /// The matrix that colour is converted and tagged with. The primaries are tagged to match.
        matrix: YuvMatrix = YuvMatrix::Bt709,
        /// The transfer function that the frames have.
        transfer: VideoTransfer = VideoTransfer::Sdr,
    }
}

impl VideoWriteOptions {
    /// The defaults, with the rate and the colour space of another video.
    pub fn like(info: &VideoInfo) -> Self {
        let options = Self::default().fps(info.fps).transfer(info.transfer);
        if info.matrix == YuvMatrix::Bt2020 { options.matrix(info.matrix) } else { options }
    }
}
