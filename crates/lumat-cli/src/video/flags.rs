//! The options for video, which `run`, `stereo` and `upscale` share.

use lumat::{
    CameraFormat, Color, ReadOptions, Size, VideoCodec, VideoDecoder, VideoEncoder, VideoInfo,
    VideoReadOptions, VideoWriteOptions,
};

#[derive(clap::Args)]
#[command(next_help_heading = "Video")]
pub(crate) struct VideoFlags {
    /// Show the result in a window, with its frame rate. q or Esc quits.
    #[arg(long)]
    pub(crate) show: bool,
    /// Stop after so many frames.
    #[arg(long, value_name = "COUNT", value_parser = clap::value_parser!(u64).range(1..))]
    pub(crate) frames: Option<u64>,
    /// auto, software, nvdec, or for JPEG and MJPEG nvjpeg. `auto` takes NVDEC where it can.
    #[arg(long, default_value = "auto")]
    pub(crate) decoder: VideoDecoder,
    /// The rate to ask a camera for, or that of pictures or a raw stream, as 30 or 30000/1001.
    #[arg(long, value_name = "RATE", value_parser = parse_rate)]
    fps: Option<f64>,
    /// The size to ask a camera for.
    #[arg(long, value_name = "WxH")]
    camera_size: Option<Size>,
    /// What to ask a camera for: yuyv or mjpeg [default: yuyv]
    #[arg(long, value_name = "FORMAT")]
    camera_format: Option<CameraFormat>,
    /// Drop the frames that there is no time for [default: for cameras, and streams but HTTP]
    #[arg(long, value_name = "no", num_args = 0..=1, require_equals = true)]
    #[arg(default_missing_value = "yes", hide_possible_values = true)]
    #[arg(value_parser = clap::builder::BoolishValueParser::new())]
    live: Option<bool>,
    /// How long a camera or stream may be silent.
    #[arg(long, value_name = "SECONDS", default_value_t = VideoReadOptions::default().timeout)]
    timeout: f64,
    /// h264, hevc, vp9, av1, mjpeg or the lossless ffv1 [default: by the extension, mostly h264]
    #[arg(long)]
    codec: Option<VideoCodec>,
    /// Bits a second in place of a quality, as 800k or 8M.
    #[arg(long, value_name = "RATE", value_parser = parse_bitrate)]
    bitrate: Option<f64>,
    /// auto, software or nvenc. `auto` takes NVENC where it can.
    #[arg(long, default_value = "auto")]
    encoder: VideoEncoder,
    /// Leave the input's sound out.
    #[arg(long)]
    pub(super) no_audio: bool,
}

fn parse_rate(text: &str) -> lumat::Result<f64> {
    lumat_core::operation::OptionValue::parse(text)
}

fn parse_bitrate(text: &str) -> Result<f64, &'static str> {
    let text = text.trim().to_lowercase();
    let units = [('k', 1e3), ('m', 1e6)].into_iter();
    let mut split = units.filter_map(|(unit, factor)| Some((text.strip_suffix(unit)?, factor)));
    let (number, factor) = split.next().unwrap_or((&text, 1.0));
    number.trim().parse::<f64>().map(|it| it * factor).map_err(|_| "write it as 800000, 800k or 8M")
}

impl VideoFlags {
    pub(super) fn read_options(&self, color: Color, limits: &ReadOptions) -> VideoReadOptions {
        let mut options = VideoReadOptions::default().color(color).decoder(self.decoder);
        (options.fps, options.live, options.timeout) = (self.fps, self.live, self.timeout);
        (options.camera_size, options.camera_format) = (self.camera_size, self.camera_format);
        options.max_pixels(limits.max_pixels)
    }

    pub(super) fn write_options(
        &self,
        input: &VideoInfo,
        quality: Option<u32>,
    ) -> VideoWriteOptions {
        let mut options = VideoWriteOptions::like(input).encoder(self.encoder);
        (options.codec, options.quality, options.bitrate) = (self.codec, quality, self.bitrate);
        options
    }
}
