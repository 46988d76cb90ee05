//! The flags, which include those of waifu2x-converter-cpp in both its spellings.

use std::path::PathBuf;

use clap::ArgAction::Set;
use clap::builder::{BoolishValueParser, TypedValueParser};
use clap::value_parser;
use lumat::{
    FileFormat, PngCompression, UpscaleAlpha, UpscaleMode, UpscaleOptions, UpscalePrecision,
    WriteOptions,
};

use crate::batch::{Limits, parse_format};
use crate::device::DeviceOption;
use crate::video::VideoFlags;

const DEFAULT_JPEG_QUALITY: u32 = 90;
const FILES: &str = "Files";
const INHERITED: &str = "Further flags of waifu2x-converter-cpp";

fn usual() -> UpscaleOptions {
    UpscaleOptions::default()
}

/// A flag that takes 0 or 1, and alone means 1.
fn switch(flag: clap::Arg) -> clap::Arg {
    let flag = flag.action(Set).value_name("0|1").num_args(0..=1).default_missing_value("1");
    flag.value_parser(BoolishValueParser::new()).hide_possible_values(true)
}

/// Lets `--noise_level` stand for `--noise-level`, and so on.
fn with_old_spellings(flag: clap::Arg) -> clap::Arg {
    let is_switch = ["tta", "recursive_directory", "generate_subdir", "auto_naming"]
        .contains(&flag.get_id().as_str());
    let old = flag.get_long().filter(|name| name.contains('-')).map(|name| name.replace('-', "_"));
    if is_switch { switch(flag) } else { flag }.aliases(old)
}

fn any_jobs(flag: clap::Arg) -> clap::Arg {
    let at_most_255 = |count: u32| u8::try_from(count).unwrap_or(u8::MAX);
    flag.short('j').value_parser(value_parser!(u32).map(at_most_255))
}

#[derive(clap::Args)]
#[command(
    version,
    display_name = "lumat",
    args_override_self = true,
    allow_negative_numbers = true
)]
#[command(mut_args = with_old_spellings, mut_arg("jobs", any_jobs))]
#[command(group = clap::ArgGroup::new("source").required(true))]
#[command(override_usage = "lumat upscale [OPTIONS] <INPUT> [-o <OUTPUT>]")]
pub(crate) struct Arguments {
    /// A picture, a folder of pictures, a video, or @sample.
    #[arg(value_name = "INPUT", group = "source")]
    pub(super) path: Option<PathBuf>,
    /// A file, whose extension picks the format, or a folder [default: beside each input]
    #[arg(short, long, alias = "output_file")]
    pub(super) output: Option<PathBuf>,
    /// One network's file: waifu2x's .json, ncnn's .param or .bin, or .safetensors.
    #[arg(long, value_name = "FILE", conflicts_with = "model_dir")]
    model: Option<PathBuf>,
    /// A folder of models [default: ./models, ./models_rgb, and then the official upconv_7, which is
    /// downloaded once]
    #[arg(long, value_name = "DIR")]
    model_dir: Option<PathBuf>,
    /// noise, scale or noise-scale.
    #[arg(short, long, default_value = "noise-scale")]
    mode: UpscaleMode,
    /// How strongly to denoise, from 0 to 3.
    #[arg(long, value_name = "LEVEL", default_value_t = usual().noise_level, value_parser = clap::value_parser!(u32).range(0..=3))]
    noise_level: u32,
    /// The result's size over the input's, up to 1024.
    #[arg(long, value_name = "RATIO", default_value_t = usual().scale_ratio)]
    scale_ratio: f64,
    /// Average all eight turns and mirrorings, which takes eight times as long.
    #[arg(short, long)]
    tta: Option<bool>,
    /// How alpha is enlarged: bicubic, lanczos or model. `white` puts the picture on white, as a
    /// format without alpha also does.
    #[arg(long, default_value_t = usual().alpha)]
    alpha: UpscaleAlpha,
    /// What a GPU keeps between layers: fp16, fp32, or auto, which is fp16 for 8-bit pictures.
    #[arg(long, default_value_t = usual().precision)]
    precision: UpscalePrecision,
    /// The most working memory, apart from the pictures [default: 256 on the CPU; on a GPU half of
    /// what is free, up to 4096]
    #[arg(long, value_name = "MIB", value_parser = parse_mebibytes)]
    memory: Option<u32>,
    /// The longest side of a tile, with its halo of 7 pixels. 0 leaves it to --memory.
    #[arg(long, value_name = "PIXELS", default_value_t = 0)]
    block_size: u32,
    #[command(flatten)]
    pub(super) device: DeviceOption,
    #[command(flatten)]
    pub(super) limits: Limits,
    /// Print a JSON list with each input's output, memory and error.
    #[arg(long)]
    pub(super) json: bool,

    /// The format, where the output's name does not give it.
    #[arg(short = 'f', long, alias = "format", value_name = "EXTENSION", default_value = "png")]
    #[arg(value_parser = parse_extension, help_heading = FILES)]
    pub(super) output_format: String,
    /// Up to 100 [default: 90 for JPEG, 60 for video]. WebP is always lossless.
    #[arg(short = 'q', long, alias = "quality", value_name = "QUALITY", help_heading = FILES)]
    #[arg(value_parser = value_parser!(i32).range(-1..=101))]
    pub(super) image_quality: Option<i32>,
    /// How hard PNG is compressed, from 0 to 9. From 3 on it is many times slower.
    #[arg(short = 'c', long, value_name = "LEVEL", default_value_t = 1, help_heading = FILES)]
    #[arg(value_parser = value_parser!(u8).range(0..=9))]
    png_compression: u8,
    /// Leave out the inputs whose output is there and whole.
    #[arg(short = 'z', long, help_heading = FILES)]
    pub(super) resume: bool,
    /// Go into the folders below [default: 1, and with -i 0]
    #[arg(short, long, help_heading = FILES)]
    pub(super) recursive_directory: Option<bool>,
    /// Mirror those folders in the output [default: 1, and with -i 0]
    #[arg(short, long, help_heading = FILES)]
    pub(super) generate_subdir: Option<bool>,
    /// Add the settings to names, as in a_[L1][x2.00].png [default: 1]
    #[arg(short, long, help_heading = FILES)]
    pub(super) auto_naming: Option<bool>,

    /// The input, with that program's defaults for -r and -g.
    #[arg(short, long, group = "source", help_heading = INHERITED)]
    pub(super) input: Option<PathBuf>,
    /// Likewise, with its first release's names, as a(scale)(x2.000000).png
    #[arg(long = "input_file", value_name = "INPUT", group = "source", help_heading = INHERITED)]
    pub(super) input_file: Option<PathBuf>,
    /// The device, by its number in --list-processor. -1 is automatic.
    #[arg(short, long, value_name = "NUMBER", conflicts_with = "device", help_heading = INHERITED)]
    #[arg(value_parser = value_parser!(i32).range(-1..))]
    pub(super) processor: Option<i32>,
    /// Use the CPU.
    #[arg(long, conflicts_with = "device", help_heading = INHERITED)]
    pub(super) disable_gpu: bool,
    /// Changes nothing: Lumat has CUDA and the CPU.
    #[arg(long = "force-OpenCL", alias = "force-opencl", help_heading = INHERITED)]
    pub(super) force_opencl: bool,
    /// 0 and 1 print errors alone, and 4 adds each tile.
    #[arg(short = 'v', long, value_name = "LEVEL", default_value_t = 3, help_heading = INHERITED)]
    #[arg(value_parser = value_parser!(u8).range(0..=4))]
    pub(super) log_level: u8,
    /// Print errors alone.
    #[arg(short, long, help_heading = INHERITED)]
    pub(super) silent: bool,
    /// List the devices.
    #[arg(short, long, group = "source", help_heading = INHERITED)]
    pub(super) list_processor: bool,
    /// List the formats.
    #[arg(long, alias = "list-opencv-formats", group = "source", help_heading = INHERITED)]
    pub(super) list_supported_formats: bool,
    #[command(flatten)]
    pub(super) video: VideoFlags,
}

/// As typed, so that `jpeg` stays that.
fn parse_extension(text: &str) -> lumat::Result<String> {
    parse_format(text).map(|_| text.trim_start_matches('.').to_lowercase())
}

fn parse_mebibytes(text: &str) -> Result<u32, &'static str> {
    let text = text.to_lowercase();
    let (number, unit) = text.split_at(text.find(char::is_alphabetic).unwrap_or(text.len()));
    let factor = match unit {
        "" | "m" | "mb" | "mib" => Some(1),
        "g" | "gb" | "gib" => Some(1024),
        _ => None,
    };
    let amount = number.trim().parse::<u32>().ok().zip(factor);
    amount
        .and_then(|(number, factor)| number.checked_mul(factor))
        .ok_or("write it as 256, 256M or 2G")
}

impl Arguments {
    /// For files of `format`.
    pub(super) fn options(&self, format: FileFormat) -> UpscaleOptions {
        let mut options = (usual().mode(self.mode).noise_level(self.noise_level))
            .scale_ratio(self.scale_ratio)
            .tta(self.tta == Some(true))
            .alpha(if format.holds_alpha() { self.alpha } else { UpscaleAlpha::White })
            .precision(self.precision);
        (options.model, options.model_dir) = (self.model.clone(), self.model_dir.clone());
        options.memory = self.memory;
        options.block_size = Some(self.block_size).filter(|&side| side > 0);
        options
    }

    pub(super) fn quality(&self) -> Option<u32> {
        Some(u32::try_from(self.image_quality?).ok()?.clamp(1, 100))
    }

    pub(super) fn write_options(&self) -> WriteOptions {
        let compression = match self.png_compression {
            0 => PngCompression::None,
            1..=2 => PngCompression::Fast,
            3..=7 => PngCompression::Balanced,
            _ => PngCompression::Best,
        };
        (WriteOptions::default().png_compression(compression))
            .jpeg_quality(self.quality().unwrap_or(DEFAULT_JPEG_QUALITY))
    }
}
