//! What a reader is asked for, and what it reports.

use std::time::Duration;

use lumat_core::{Color, Image, Size, YuvMatrix, YuvRange, choices, options};

use crate::video::USUAL_FPS;
use crate::{ReadOptions, VideoTransfer};

choices! {
    /// What turns compressed frames into pixels.
    pub enum VideoDecoder {
        /// NVDEC where the device and the video allow it, and else software.
        Auto = "auto",
        /// The CPU: ffmpeg, or for pictures the decoders of `imread`.
        Software = "software",
        /// The GPU's video engine, for H.264, HEVC, VP9 and AV1.
        Nvdec = "nvdec",
        /// nvJPEG, for JPEG pictures and MJPEG.
        Nvjpeg = "nvjpeg",
    }
}

choices! {
    /// What a camera is asked to send.
    pub enum CameraFormat {
        /// Raw 4:2:2, which the device converts.
        Yuyv = "yuyv",
        /// JPEG pictures, with which most cameras reach their highest sizes and rates.
        Mjpeg = "mjpeg",
    }
}

options! {
    /// The options of a [`VideoReader`](crate::VideoReader).
    pub struct VideoReadOptions {
        /// What frames are converted to. With `none`, 8-bit 4:2:0 and YUYV stay as they were decoded,
        /// for the next operation to convert on its way, and pictures stay as they are.
        color: Color = Color::Rgb,
        /// What decodes.
        decoder: VideoDecoder = VideoDecoder::Auto,
        /// The size that a camera is asked for.
        camera_size: Option<Size> = None,
        /// What a camera is asked to send. By default YUYV.
        camera_format: Option<CameraFormat> = None,
        /// The rate that a camera is asked for, or that pictures and raw streams are taken to have.
        fps: Option<f64> = None,
        /// Whether frames that are not read in time are dropped. By default they are from cameras and
        /// from streams other than HTTP. A live file plays at its own rate, as a camera would.
        live: Option<bool> = None,
        /// The seconds after which a silent camera or stream is an error.
        timeout: f64 = 10.0,
        /// Frames with more pixels are refused.
        max_pixels: u64 = ReadOptions::default().max_pixels,
    }
}

impl VideoReadOptions {
    pub(super) fn for_pictures(&self) -> ReadOptions {
        ReadOptions::default().max_pixels(self.max_pixels)
    }
}

/// A picture of a video.
#[derive(Debug)]
#[non_exhaustive]
pub struct VideoFrame {
    /// Its pixels, which are the caller's to keep.
    pub image: Image,
    /// When it is shown, from the start of its source.
    pub timestamp: Duration,
    /// Its number from 0. Frames that were skipped or dropped count.
    pub number: u64,
}

/// Facts about a video.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct VideoInfo {
    /// The size of the first frame, upright.
    pub size: Size,
    /// The usual number of frames a second.
    pub fps: f64,
    /// The codec as ffmpeg names it, such as `h264`, or `pictures`.
    pub codec: String,
    /// The length in frames. It is exact for MP4 and pictures, and else follows from the duration.
    pub frames: Option<u64>,
    /// The length, if the source has one.
    pub duration: Option<Duration>,
    /// Bits of a sample. Frames with more than 8 are u16, stretched over its whole range.
    pub bits: u32,
    /// The stream's matrix. BT.601 stands in for none, as in ffmpeg.
    pub matrix: YuvMatrix,
    /// The stream's range.
    pub range: YuvRange,
    /// The stream's transfer function.
    pub transfer: VideoTransfer,
    /// Whether the source has sound.
    pub has_audio: bool,
    /// Whether frames that are not read in time are dropped.
    pub is_live: bool,
    /// What decodes. It is never `auto`.
    pub decoder: VideoDecoder,
    /// Why `auto` did not take NVDEC on a GPU.
    pub why_not_nvdec: Option<String>,
}

impl VideoInfo {
    pub(super) fn new(codec: &str, decoder: VideoDecoder) -> Self {
        Self {
            size: Size::new(0, 0),
            fps: USUAL_FPS,
            codec: codec.into(),
            frames: None,
            duration: None,
            bits: 8,
            matrix: YuvMatrix::Bt601,
            range: YuvRange::Limited,
            transfer: VideoTransfer::Sdr,
            has_audio: false,
            is_live: false,
            decoder,
            why_not_nvdec: None,
        }
    }

    /// Takes the numbers of H.273. What they leave open stays as it was.
    pub(super) fn take_color(&mut self, [matrix, transfer, is_full_range]: [u8; 3]) {
        self.matrix = match matrix {
            1 => YuvMatrix::Bt709,
            5 | 6 => YuvMatrix::Bt601,
            9 | 10 => YuvMatrix::Bt2020,
            _ => self.matrix,
        };
        self.transfer = match transfer {
            16 => VideoTransfer::Pq,
            18 => VideoTransfer::Hlg,
            _ => self.transfer,
        };
        if is_full_range != 0 {
            self.range = YuvRange::Full;
        }
    }
}
