//! Telling what moves from what stays, with a mixture of Gaussians for each pixel.

mod cpu;
mod mixture;
#[cfg(test)]
mod tests;

use lumat_core::operation::{Declaration, Operation, Port, PortKind, Value};
use lumat_core::{Image, ImageView, Operand, Result, Target, invalid, options, plain_operation};

use self::mixture::{FOREGROUND, Kind, MAX_MODES, Mixture, Rules};
use crate::checks::{debug_as_options, within};

pub(crate) const DECLARATIONS: &[Declaration] =
    &[MogOptions::DECLARATION, Mog2Options::DECLARATION];

const OPERANDS: &[Port] = &[Port::optional("rate", PortKind::Operand)];
const OUTPUTS: &[Port] =
    &[Port::new("mask", PortKind::Image), Port::optional("background", PortKind::Image)];
/// Far past the squares of 16-bit samples, and far from overflow.
const LARGE: f64 = 1e15;

options! {
    /// The options of [`Mog2`].
    pub struct Mog2Options {
        /// The frames that the model spans, unless a learning rate is given.
        history: u32 = 500,
        /// The weight of each new frame: 0 learns nothing, and 1 starts anew. Unset, it falls from a
        /// half to 1 / `history`.
        learning_rate: Option<f64> = None,
        /// The squared distance, in variances, beyond which a pixel is foreground.
        threshold: f64 = 16.0,
        /// Whether to tell shadows from foreground.
        shadows: bool = true,
        /// What a shadow is in the mask.
        shadow_value: u32 = 127,
        /// The least share of the background's brightness that a shadow has.
        shadow_threshold: f64 = 0.5,
        /// The most Gaussians of a pixel, up to 8.
        mixtures: u32 = 5,
        /// The heaviest Gaussians are background until their weights pass this.
        background_ratio: f64 = 0.9,
        /// The squared distance, in variances, beyond which a pixel starts a Gaussian.
        fit_threshold: f64 = 9.0,
        /// The variance of a new Gaussian.
        variance: f64 = 15.0,
        /// The least variance.
        min_variance: f64 = 4.0,
        /// The greatest variance.
        max_variance: f64 = 75.0,
        /// How quickly unused Gaussians are dropped, up to 0.4.
        complexity: f64 = 0.05,
        /// Whether a pipeline's step or a Python call also gives the background's picture.
        background: bool = false,
    }
}

plain_operation! {
    "mog2": Mog2Options => |options| Mog2::new(&options), {
        operands: OPERANDS,
        outputs: OUTPUTS,
        remembers_frames: true,
        samples: &["rgb u8: background=true", "gray f32: rate=0.3 mixtures=2 variance=0.02"],
    }
    /// Subtracts the background by Zivkovic's adaptive mixture. The mask is gray u8: 0 for
    /// background, 127 for shadow and 255 for foreground.
    ///
    /// Frames are gray or in colour, and alpha is ignored. Variances are in the samples' own units.
    /// Later frames have the first one's size, format and device. `rate` is a learning rate for one
    /// frame. Every device gives the same mask, which is that of OpenCV's `BackgroundSubtractorMOG2`
    /// but for rounding. As there, the first frame is shadow, or foreground where it is black.
    pub struct Mog2 {
        options: Mog2Options,
        mixture: Mixture,
    }
}

impl Mog2 {
    /// A subtractor that has seen no frame.
    pub fn new(options: &Mog2Options) -> Result<Self> {
        let &Mog2Options { history, learning_rate, shadows, min_variance, .. } = options;
        within("threshold", options.threshold, 0.0..=LARGE)?;
        within("fit_threshold", options.fit_threshold, 0.0..=LARGE)?;
        within("variance", options.variance, 0.0..=LARGE)?;
        within("min_variance", min_variance, 0.0..=LARGE)?;
        within("max_variance", options.max_variance, min_variance..=LARGE)?;
        within("complexity", options.complexity, 0.0..=0.4)?;
        let rules = Rules {
            threshold: options.threshold as f32,
            fit_threshold: options.fit_threshold as f32,
            first_variance: options.variance as f32,
            min_variance: min_variance as f32,
            max_variance: options.max_variance as f32,
            complexity: options.complexity as f32,
            ..common_rules(
                options.mixtures,
                options.background_ratio,
                shadows.then_some((options.shadow_value, options.shadow_threshold)),
            )?
        };
        let mixture = Mixture::new(Kind::Mog2, rules, history, learning_rate)?;
        Ok(Self { options: options.clone(), mixture })
    }
}

options! {
    /// The options of [`Mog`].
    pub struct MogOptions {
        /// The frames that the model spans, unless a learning rate is given.
        history: u32 = 200,
        /// The weight of each new frame: 0 learns nothing, and 1 starts anew. Unset, it falls from 1
        /// to 1 / `history`.
        learning_rate: Option<f64> = None,
        /// The squared distance, in variances, beyond which a pixel does not fit a Gaussian.
        threshold: f64 = 6.25,
        /// Whether to tell shadows from foreground, as `mog2` does.
        shadows: bool = false,
        /// What a shadow is in the mask.
        shadow_value: u32 = 127,
        /// The least share of the background's brightness that a shadow has.
        shadow_threshold: f64 = 0.5,
        /// The most Gaussians of a pixel, up to 8.
        mixtures: u32 = 5,
        /// The first Gaussians are background until their weights pass this.
        background_ratio: f64 = 0.7,
        /// The least standard deviation of a channel.
        noise_sigma: f64 = 15.0,
        /// The variance of a new Gaussian's channels.
        variance: f64 = 900.0,
        /// Whether a pipeline's step or a Python call also gives the background's picture.
        background: bool = false,
    }
}

plain_operation! {
    "mog": MogOptions => |options| Mog::new(&options), {
        operands: OPERANDS,
        outputs: OUTPUTS,
        remembers_frames: true,
        samples: &["bgra u8: shadows=true background=true", "gray u16: rate=0 mixtures=3"],
    }
    /// Subtracts the background by the mixture of KaewTraKulPong and Bowden. The mask is gray u8: 0
    /// for background and 255 for foreground.
    ///
    /// It takes frames as `mog2` does, which is quicker and sees fainter objects. Every device gives
    /// the same mask, which is that of OpenCV's `bgsegm::BackgroundSubtractorMOG` but for rounding.
    pub struct Mog {
        options: MogOptions,
        mixture: Mixture,
    }
}

impl Mog {
    /// A subtractor that has seen no frame.
    pub fn new(options: &MogOptions) -> Result<Self> {
        let &MogOptions { history, learning_rate, shadows, noise_sigma, .. } = options;
        within("threshold", options.threshold, 0.0..=LARGE)?;
        within("noise_sigma", noise_sigma, 1e-6..=1e6)?;
        within("variance", options.variance, 1e-12..=LARGE)?;
        let rules = Rules {
            threshold: options.threshold as f32,
            first_variance: options.variance as f32,
            min_variance: (noise_sigma * noise_sigma) as f32,
            ..common_rules(
                options.mixtures,
                options.background_ratio,
                shadows.then_some((options.shadow_value, options.shadow_threshold)),
            )?
        };
        let mixture = Mixture::new(Kind::Mog, rules, history, learning_rate)?;
        Ok(Self { options: options.clone(), mixture })
    }
}

fn common_rules(modes: u32, ratio: f64, shadows: Option<(u32, f64)>) -> Result<Rules> {
    let (shadow_value, shadow_threshold) = shadows.unwrap_or((FOREGROUND, 0.0));
    within("mixtures", modes, 1..=MAX_MODES)?;
    within("background_ratio", ratio, 0.0..=1.0)?;
    within("shadow_value", shadow_value, 0..=FOREGROUND)?;
    within("shadow_threshold", shadow_threshold, 0.0..=1.0)?;
    let (ratio, shadow_threshold) = (ratio as f32, shadow_threshold as f32);
    Ok(Rules { modes, ratio, shadow_value, shadow_threshold, ..Rules::default() })
}

fn rate_of(operand: Option<&Operand<'_>>) -> Result<Option<f64>> {
    match operand {
        None => Ok(None),
        Some(Operand::Constant(rate)) if rate.as_slice().len() == 1 => Ok(Some(rate.as_slice()[0])),
        Some(_) => Err(invalid!("`rate` is one number")),
    }
}

macro_rules! subtractor {
    ($type:ident, $name:literal) => {
        impl $type {
            /// Learns from a frame, and gives its mask.
            pub fn apply<'a>(&mut self, frame: impl Into<ImageView<'a>>) -> Result<Image> {
                self.mixture.apply(frame.into(), None).map_err(|error| error.context($name))
            }

            /// [`apply`](Self::apply), written to `target`.
            pub fn apply_into<'a>(
                &mut self,
                frame: impl Into<ImageView<'a>>,
                target: impl Into<Target<'a>>,
            ) -> Result<()> {
                let written = self.mixture.apply_into(frame.into(), target.into());
                written.map_err(|error| error.context($name))
            }

            /// Changes the learning rate for the frames to come.
            pub fn set_learning_rate(&mut self, rate: Option<f64>) -> Result<()> {
                self.mixture.set_rate(rate).map_err(|error| error.context($name))?;
                self.options.learning_rate = rate;
                Ok(())
            }

            /// The mean of each pixel's background, like a frame without alpha.
            pub fn background(&self) -> Result<Image> {
                self.mixture.picture().map_err(|error| error.context($name))
            }

            /// Forgets all frames, so that the next may have any size.
            pub fn reset(&mut self) {
                self.mixture.reset();
            }
        }

        impl Operation for $type {
            fn run(
                &mut self,
                image: ImageView<'_>,
                operands: &[Operand<'_>],
            ) -> Result<Vec<Value>> {
                let mask = rate_of(operands.first()).and_then(|it| self.mixture.apply(image, it));
                let mask = mask.map_err(|error| error.context($name))?;
                let background = self.options.background.then(|| self.background()).transpose()?;
                Ok([mask].into_iter().chain(background).map(Value::Image).collect())
            }

            fn recall(&self, _: &str) -> Result<Value> {
                self.background().map(Value::Image)
            }
        }

        debug_as_options!($type);
    };
}

subtractor!(Mog, "mog");
subtractor!(Mog2, "mog2");
