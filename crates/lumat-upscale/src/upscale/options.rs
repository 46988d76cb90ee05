//! The options of upscaling, and their limits.

use std::path::PathBuf;

use lumat_core::{Result, Size, choices, ensure, options};
use lumat_imgproc::AxisWeights;

use crate::model::HALO;

const MAX_RATIO: f64 = 1024.0;
const MAX_NOISE_LEVEL: u32 = 3;
/// A halo on each side, and two pixels between.
const MIN_BLOCK: u32 = 2 * HALO as u32 + 2;

choices! {
    /// What the networks do.
    pub enum UpscaleMode {
        /// Remove the marks of JPEG compression, at the same size.
        Noise = "noise",
        /// Enlarge.
        Scale = "scale",
        /// Both.
        NoiseScale = "noise_scale",
    }
}

choices! {
    /// What becomes of alpha.
    pub enum UpscaleAlpha {
        /// It is enlarged with a cubic.
        Bicubic = "bicubic",
        /// It is enlarged with a windowed sinc.
        Lanczos = "lanczos",
        /// It goes through the scale model, which takes as long again.
        Model = "model",
        /// The picture is put on white, and loses its alpha.
        White = "white",
    }
}

choices! {
    /// What a GPU keeps between layers. Sums are always fp32, and so is everything on the CPU.
    pub enum UpscalePrecision {
        /// fp16 for 8-bit pictures where there are tensor cores, and otherwise fp32.
        Auto = "auto",
        /// fp16 on tensor cores, which GPUs have from compute capability 7.5 on.
        Fp16 = "fp16",
        /// fp32, on any GPU.
        Fp32 = "fp32",
    }
}

options! {
    /// The options of [`Upscale`](super::Upscale).
    pub struct UpscaleOptions {
        /// One network's file: waifu2x's `.json`, ncnn's `.param` or `.bin`, or `.safetensors`. It
        /// runs once for each doubling, or once to denoise, whatever `noise_level` is.
        model: Option<PathBuf> = None,
        /// A folder with files named like `noise1_model`, `scale2.0x_model` and
        /// `noise1_scale2.0x_model`. With neither this nor `model`: `./models`, `./models_rgb`, and
        /// then the official upconv_7 for artwork, which is downloaded once.
        model_dir: Option<PathBuf> = None,
        /// Whether to denoise, enlarge, or both.
        mode: UpscaleMode = UpscaleMode::NoiseScale,
        /// How strongly to denoise, from 0 to 3.
        noise_level: u32 = 1,
        /// The result's size over the input's, above 0 and up to 1024. Sides are rounded down.
        scale_ratio: f64 = 2.0,
        /// Whether to average the results for all eight turns and mirrorings of the picture.
        tta: bool = false,
        /// How alpha is enlarged, or `white` to put the picture on white.
        alpha: UpscaleAlpha = UpscaleAlpha::Bicubic,
        /// What a GPU keeps between layers. `auto` is fp16 for 8-bit pictures on tensor cores.
        precision: UpscalePrecision = UpscalePrecision::Auto,
        /// The most working memory in MiB, apart from the input and the result. By default it is 256
        /// on the CPU, and on a GPU half of what is free, up to 4096.
        memory: Option<u32> = None,
        /// The longest side of what a network takes at once, with its halo of 7 pixels. It is 16 or
        /// more. Like `memory`, it changes the time and never the result.
        block_size: Option<u32> = None,
    }
}

impl UpscaleOptions {
    pub(super) fn check(&self) -> Result<()> {
        let (noise_level, scale_ratio) = (self.noise_level, self.ratio());
        ensure!(
            self.model.is_none() || self.model_dir.is_none(),
            "give a model or a model folder, not both"
        );
        ensure!(
            noise_level <= MAX_NOISE_LEVEL,
            "the noise level is from 0 to {MAX_NOISE_LEVEL}, not {noise_level}"
        );
        ensure!(
            scale_ratio > 0.0 && scale_ratio <= MAX_RATIO,
            "the scale ratio is above 0 and at most {MAX_RATIO}, not {scale_ratio}"
        );
        ensure!(self.memory != Some(0), "the memory is at least 1 MiB");
        let block = self.block_size.unwrap_or(MIN_BLOCK);
        ensure!(
            block >= MIN_BLOCK,
            "the block size is at least {MIN_BLOCK}, not {block}, since it includes {HALO} pixels on each side"
        );
        Ok(())
    }

    pub(super) fn ratio(&self) -> f64 {
        if self.mode == UpscaleMode::Noise { 1.0 } else { self.scale_ratio }
    }

    pub(super) fn denoising(&self) -> Option<u32> {
        (self.mode != UpscaleMode::Scale).then_some(self.noise_level)
    }

    pub(super) fn result_size(&self, size: Size) -> Result<Size> {
        // 100 times 1.15 is just below 115 in binary.
        let scaled = |side: usize| ((side as f64 * self.ratio() + 1e-6) as usize).max(1);
        let result = Size::new(scaled(size.width), scaled(size.height));
        let longest = [size.width, size.height, result.width, result.height].into_iter().max();
        ensure!(
            longest <= Some(AxisWeights::MAX_COUNT),
            "{size} would become {result}, and a side is at most {} pixels",
            AxisWeights::MAX_COUNT
        );
        Ok(result)
    }
}
