//! How frames are laid out for ffmpeg, and what it is told to do with them.

use std::ffi::OsString;

use lumat_core::SampleType::{U8, U16};
use lumat_core::{
    Color, Device, Image, ImageView, Result, SampleType, Size, YuvMatrix, YuvRange, ensure, invalid,
};

use super::{VideoEncoder, VideoWriteOptions};
use crate::VideoCodec::{self, Av1, Ffv1, H264, Hevc, Mjpeg, Vp9};
use crate::VideoTransfer;
use crate::video::check_fps;
use crate::video::ffmpeg::{Process, keeping_times, nut, words};
use crate::video::names::{self, WRITTEN};
use crate::video::yuv::{self, Encoding};
use crate::viewable::viewable;

const USUAL_QUALITY: u32 = 60;
/// A clock that can place frames of any timing has at least so many ticks a second.
const FEWEST_TICKS: u64 = 10_000;

/// The codec for a file with this extension. GIF has its own.
pub(super) fn codec_for(
    extension: &str,
    options: &VideoWriteOptions,
) -> Result<Option<VideoCodec>> {
    let VideoWriteOptions { fps, quality, bitrate, .. } = *options;
    check_fps(fps)?;
    ensure!(quality.is_none() || bitrate.is_none(), "give a quality or a bitrate, not both");
    let quality = quality.unwrap_or(USUAL_QUALITY);
    ensure!((1..=100).contains(&quality), "quality is from 1 to 100, not {quality}");
    let bitrate = bitrate.unwrap_or(1e6);
    ensure!(
        (1e3..=2e9).contains(&bitrate),
        "bitrate is from 1000 to 2e9 bits a second, not {bitrate}"
    );
    ensure!(
        WRITTEN.contains(&extension),
        "the extension names no video format that is written; use one of .{}",
        WRITTEN.join(", .")
    );
    let raw = names::raw_codec(extension);
    let held = match extension {
        "mp4" => &[H264, Hevc, Vp9, Av1, Mjpeg][..],
        "mov" => &[H264, Hevc, Mjpeg],
        "m4v" => &[H264],
        "ts" => &[H264, Hevc],
        "webm" => &[Vp9, Av1],
        "avi" => &[Mjpeg, H264, Ffv1],
        "mkv" | "nut" => VideoCodec::ALL,
        _ => raw.as_slice(),
    };
    if let Some(codec) = options.codec.filter(|codec| !held.contains(codec)) {
        return Err(invalid!("a .{extension} file does not take {codec}; .mkv takes every codec"));
    }
    Ok(options.codec.or(held.first().copied()))
}

/// The nearest fraction to a rate, with NTSC's 1001 as its largest denominator.
fn fraction(fps: f64) -> [u64; 2] {
    let over = |seconds: u64| [(fps * seconds as f64).round() as u64, seconds];
    let error = |[frames, seconds]: [u64; 2]| (frames as f64 / seconds as f64 - fps).abs();
    (1..=1001)
        .map(over)
        .fold(over(1), |best, it| if error(it) + 1e-9 < error(best) { it } else { best })
}

#[derive(Clone, Copy)]
enum Layout {
    Planes(Encoding),
    Whole(Color, SampleType),
}

pub(super) struct Plan {
    layout: Layout,
    pub(super) header: nut::Header,
    pub(super) ticks_per_frame: u64,
    /// As ffmpeg names it.
    pub(super) encoder: String,
    pub(super) arguments: Vec<OsString>,
}

impl Plan {
    pub(super) fn new(
        first: ImageView<'_>,
        extension: &str,
        options: &VideoWriteOptions,
    ) -> Result<Self> {
        let codec = codec_for(extension, options)?;
        let is_deep = first.sample() == U16 && !matches!(codec, Some(Mjpeg) | None);
        let (matrix, range) = match codec {
            Some(Mjpeg) => (YuvMatrix::Bt601, YuvRange::Full),
            _ => (options.matrix, YuvRange::Limited),
        };
        let encoding = Encoding { matrix, range, bits: if is_deep { 10 } else { 8 }, padding: 0 };
        let is_gray =
            first.channels() == 1 && !first.color().is_video() && !first.color().is_bayer();
        let (layout, tag) = match (codec, is_deep) {
            (Some(Ffv1), false) if is_gray => (Layout::Whole(Color::Gray, U8), b"Y800"),
            (Some(Ffv1), true) if is_gray => (Layout::Whole(Color::Gray, U16), b"Y1\0\x10"),
            (Some(Ffv1) | None, false) => (Layout::Whole(Color::Rgb, U8), b"RGB\x18"),
            (Some(Ffv1), true) => (Layout::Whole(Color::Rgb, U16), b"RGB0"),
            (_, false) => (Layout::Planes(encoding), b"I420"),
            (_, true) => (Layout::Planes(encoding), b"Y3\x0b\x0a"),
        };
        let unit = if matches!(codec, Some(H264 | Hevc | Av1)) { 2 } else { 1 };
        let size = (first.width().next_multiple_of(unit), first.height().next_multiple_of(unit));

        let rate @ [frames, seconds] = fraction(options.fps);
        // These containers have no times but those of their rate.
        let (time_base, ticks_per_frame) =
            if extension == "avi" || names::raw_codec(extension).is_some() {
                ([seconds, frames], 1)
            } else {
                let factor = FEWEST_TICKS.div_ceil(frames).next_power_of_two();
                ([1, frames * factor], seconds * factor)
            };
        let header =
            nut::Header { tag: *tag, size, time_base, rate: Some(rate), codec_data: vec![] };

        let (encoder, settings) =
            choose_encoder(codec, first.device(), size.into(), is_deep, options)?;
        let mut arguments = Vec::from(words!["-c:v", &encoder]);
        arguments.extend(settings.split_whitespace().map(OsString::from));
        arguments.extend(keeping_times(time_base)?);
        match (layout, codec) {
            (Layout::Planes(encoding), _) => arguments.extend(tags(encoding, options.transfer)),
            (_, None) => {
                // Players slow down what is quicker.
                let limit = if options.fps > 50.0 { "fps=50," } else { "" };
                arguments.extend(words!["-vf", format!("{limit}{PALETTE_FOR_EACH_FRAME}")]);
            }
            _ => {}
        }
        if codec == Some(Hevc) && matches!(extension, "mp4" | "mov") {
            // Apple's players take no other.
            arguments.extend(words!["-tag:v", "hvc1"]);
        }
        Ok(Self { layout, header, ticks_per_frame, encoder, arguments })
    }

    /// The images whose bytes make a frame, on the device of `image`.
    pub(super) fn convert(&self, image: ImageView<'_>) -> Result<Vec<Image>> {
        match self.layout {
            Layout::Whole(color, sample) => Ok(vec![viewable(image, color, sample)?.finish()?]),
            Layout::Planes(encoding) => {
                let mut rgb = viewable(image, Color::Rgb, encoding.sample())?;
                Ok(yuv::of_rgb(rgb.view()?, self.header.size.into(), encoding)?.into())
            }
        }
    }
}

/// One palette for all would need every frame in memory.
const PALETTE_FOR_EACH_FRAME: &str =
    "split[a][b];[a]palettegen=stats_mode=single[p];[b][p]paletteuse=new=1";

/// Old versions of ffmpeg take tags from its options, and new ones from the frames.
fn tags(encoding: Encoding, transfer: VideoTransfer) -> [OsString; 10] {
    let (matrix, primaries) = match encoding.matrix {
        YuvMatrix::Bt709 => ("bt709", "bt709"),
        YuvMatrix::Bt2020 => ("bt2020nc", "bt2020"),
        _ => ("bt470bg", "bt709"),
    };
    let transfer = match transfer {
        VideoTransfer::Sdr => "bt709",
        VideoTransfer::Pq => "smpte2084",
        VideoTransfer::Hlg => "arib-std-b67",
    };
    let range = if encoding.range == YuvRange::Full { "pc" } else { "tv" };
    let filter = format!(
        "setparams=range={range}:colorspace={matrix}:color_primaries={primaries}:color_trc={transfer}"
    );
    words![
        "-vf",
        filter,
        "-color_range",
        range,
        "-colorspace",
        matrix,
        "-color_primaries",
        primaries,
        "-color_trc",
        transfer,
    ]
}

/// The encoder's name and its settings.
fn choose_encoder(
    codec: Option<VideoCodec>,
    device: Device,
    size: Size,
    is_deep: bool,
    options: &VideoWriteOptions,
) -> Result<(String, String)> {
    let quality = options.quality.unwrap_or(USUAL_QUALITY);
    let level = |best: u32, worst: u32| best + ((worst - best) * (100 - quality) + 50) / 100;
    let or_bitrate =
        |by_quality: String| options.bitrate.map_or(by_quality, |it| format!("-b:v {it:.0}"));
    let gpu = match (options.encoder, device) {
        (VideoEncoder::Software, _) => None,
        (_, Device::Cuda(ordinal)) => Some(ordinal),
        (encoder, _) => (encoder == VideoEncoder::Nvenc).then_some(0),
    };
    let nvenc = |gpu: usize| {
        let codec = codec.filter(|it| matches!(it, H264 | Hevc | Av1));
        let name =
            format!("{}_nvenc", codec.ok_or_else(|| invalid!("it has only h264, hevc and av1"))?);
        let settings =
            format!("-gpu {gpu} {}", or_bitrate(format!("-rc vbr -cq {} -b:v 0", level(1, 49))));
        // Only a trial shows whether this ffmpeg, driver and GPU can do it at this size and depth.
        let pixels = if is_deep { "yuv420p10le" } else { "yuv420p" };
        let trial = format!(
            "-f lavfi -i color=size={size},format={pixels} -frames:v 1 -c:v {name} {settings} -f null -"
        );
        Process::run(&Vec::from_iter(trial.split(' ').map(OsString::from)))
            .map(|()| (name, settings))
    };
    match gpu.map(nvenc) {
        Some(Ok(chosen)) => return Ok(chosen),
        Some(Err(error)) if options.encoder == VideoEncoder::Nvenc => {
            return Err(error.context("nvenc"));
        }
        _ => {}
    }
    let factor = |best, worst| or_bitrate(format!("-crf {} -b:v 0", level(best, worst)));
    let (name, settings) = match codec {
        Some(H264) => ("libx264", factor(1, 49) + " -preset veryfast"),
        Some(Hevc) => ("libx265", factor(1, 51) + " -preset veryfast -x265-params log-level=error"),
        Some(Vp9) => ("libvpx-vp9", factor(1, 63) + " -cpu-used 4 -row-mt 1"),
        Some(Av1) => ("libaom-av1", factor(1, 63) + " -cpu-used 8 -row-mt 1"),
        Some(Mjpeg) => {
            ("mjpeg", or_bitrate(format!("-q:v {}", level(2, 12))) + " -strict unofficial")
        }
        Some(Ffv1) => ("ffv1", "-level 3".into()),
        None => ("gif", String::new()),
    };
    Ok((name.into(), settings))
}
