//! The model that both subtractors keep, and the choice of back end.

use std::cell::RefCell;

use bytemuck::{Pod, Zeroable};
use lumat_core::engine::Chain;
use lumat_core::gpu::Source;
use lumat_core::kernel::{BuiltIn, Constant, on_device};
use lumat_core::operation::ChainOperation;
use lumat_core::{
    Argument, Color, Image, ImageView, ImageViewMut, Launch, PixelFormat, Result, SampleType, Size,
    Target, arguments, cuda_source, ensure, fill, invalid,
};
use lumat_imgproc::ConvertColor;

use super::cpu;
use crate::checks::within;

static SOURCE: Source = cuda_source!("mixture.cu");
// SAFETY: the kernel begins with the wait.
static UPDATE: BuiltIn = unsafe { BuiltIn::starting_early(&SOURCE, "update_mixture") };
static PICTURE: BuiltIn = BuiltIn::new(&SOURCE, "picture_of_mixture");

pub(super) const MAX_MODES: u32 = 8;
pub(super) const FOREGROUND: u32 = 255;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    Mog,
    Mog2,
}

/// As in mixture.cu.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Rules {
    pub(super) modes: u32,
    pub(super) rate: f32,
    pub(super) ratio: f32,
    pub(super) threshold: f32,
    pub(super) fit_threshold: f32,
    pub(super) first_variance: f32,
    pub(super) min_variance: f32,
    pub(super) max_variance: f32,
    pub(super) complexity: f32,
    pub(super) shadow_threshold: f32,
    /// [`FOREGROUND`] if shadows are not sought.
    pub(super) shadow_value: u32,
}

pub(super) struct Mixture {
    kind: Kind,
    rules: Rules,
    history: u32,
    rate: Option<f64>,
    model: Option<Model>,
}

struct Model {
    /// A row of floats for each row of the frames, which each back end arranges in its own way.
    state: Image,
    size: Size,
    format: PixelFormat,
    frames: u64,
}

/// The channels that count.
pub(super) fn colors_of(format: PixelFormat) -> usize {
    if format.channels() < 3 { 1 } else { 3 }
}

impl Kind {
    /// The floats of a Gaussian besides its weight, padded for wide loads.
    fn shape_floats(self, colors: usize) -> usize {
        if self == Self::Mog2 { colors + 1 } else { 2 * colors + 2 }
    }
}

impl Mixture {
    pub(super) fn new(kind: Kind, rules: Rules, history: u32, rate: Option<f64>) -> Result<Self> {
        within("history", history, 1..=u32::MAX)?;
        let mut mixture = Self { kind, rules, history, rate: None, model: None };
        mixture.set_rate(rate).map(|()| mixture)
    }

    pub(super) fn set_rate(&mut self, rate: Option<f64>) -> Result<()> {
        self.rate = checked_rate("learning_rate", rate)?;
        Ok(())
    }

    pub(super) fn reset(&mut self) {
        self.model = None;
    }

    pub(super) fn apply(&mut self, frame: ImageView<'_>, rate: Option<f64>) -> Result<Image> {
        let rate = checked_rate("rate", rate)?.or(self.rate);
        self.chain(frame, rate)?.finish()
    }

    pub(super) fn apply_into(&mut self, frame: ImageView<'_>, target: Target<'_>) -> Result<()> {
        self.chain(frame, self.rate)?.write(target)
    }

    fn chain<'a>(&'a mut self, frame: ImageView<'a>, rate: Option<f64>) -> Result<Chain<'a>> {
        let mut chain = Chain::new(frame);
        if frame.color().is_subsampled() || frame.color().is_bayer() {
            ConvertColor::default().to(Color::Rgb).extend(&mut chain, &[])?;
        }
        let (size, format) = (frame.size(), chain.format());
        ensure!(
            format.channels() != 2 || format.color().has_alpha(),
            "frames are gray or have three colours, and this one is {format}"
        );
        if let Some(model) = &self.model {
            ensure!(
                (model.size, model.format, model.state.device()) == (size, format, frame.device()),
                "the frame is {}, and those before were {} {} on {}; make them alike, or start anew",
                *frame,
                model.size,
                model.format,
                model.state.device()
            );
        }
        if format.sample() != SampleType::U8 {
            chain.convert(SampleType::F32)?;
        }
        let this = RefCell::new(self);
        chain.transform(size, PixelFormat::GRAY8, move |frame, mask| {
            this.borrow_mut().update(frame, format, rate, mask)
        })?;
        Ok(chain)
    }

    fn update(
        &mut self,
        frame: ImageView<'_>,
        format: PixelFormat,
        rate: Option<f64>,
        mask: ImageViewMut<'_>,
    ) -> Result<()> {
        let (kind, size) = (self.kind, frame.size());
        self.model.take_if(|_| rate == Some(1.0));
        let model = match &mut self.model {
            Some(model) => model,
            none => {
                let floats = self.rules.modes as usize * (kind.shape_floats(colors_of(format)) + 1);
                let padded = size.width.next_multiple_of(32);
                let row = padded * floats + padded / 4;
                let numbers = PixelFormat::new(Color::None, SampleType::F32);
                let mut state = Image::empty_beside(frame, (row, size.height), numbers)?;
                fill(&mut state, 0)?;
                none.insert(Model { state, size, format, frames: 0 })
            }
        };
        model.frames += 1;
        let seen = if kind == Kind::Mog2 { 2 * model.frames } else { model.frames };
        let falling = 1.0 / seen.min(self.history.into()) as f64;
        let rate = rate.filter(|_| model.frames > 1).unwrap_or(falling) as f32;
        // What the last frame wrote last is then still in a GPU's cache.
        let (rules, goes_up) = (Rules { rate, ..self.rules }, model.frames % 2 == 0);
        on_device(
            frame.device(),
            &mut (&mut model.state, mask),
            |(state, mask)| {
                let rules_bytes = Argument::bytes(bytemuck::bytes_of(&rules));
                let arguments = arguments![frame, &mut **state, rules_bytes, goes_up, mask];
                let constants = constants(frame.format(), kind, rules);
                // SAFETY: the state has the floats that the kernel's `Cell` reaches for each pixel.
                unsafe { UPDATE.launch(&constants, &Launch::default(), &arguments) }
            },
            |(state, mask)| cpu::update(kind, rules, frame, state, mask.view_mut()),
        )
    }

    pub(super) fn picture(&self) -> Result<Image> {
        let model = self.model.as_ref().ok_or_else(|| invalid!("there has been no frame"))?;
        let color = match (model.format.color(), colors_of(model.format)) {
            (_, 1) => Color::Gray,
            (Color::Bgra, _) => Color::Bgr,
            (Color::Rgba | Color::None, _) => Color::Rgb,
            (color, _) => color,
        };
        let (kind, rules, state) = (self.kind, self.rules, &model.state);
        let format = model.format.with_color(color).with_sample(SampleType::F32);
        let mut means = Image::empty_beside(state, model.size, format)?;
        on_device(
            state.device(),
            &mut means,
            |means| {
                let arguments = arguments![state, rules.ratio, means];
                // SAFETY: as in `update`.
                unsafe {
                    PICTURE.launch(&constants(format, kind, rules), &Launch::default(), &arguments)
                }
            },
            |means| cpu::picture(kind, rules, state, means),
        )?;
        let mut chain = Chain::owning(means);
        chain.convert(model.format.sample())?;
        chain.finish()
    }
}

/// OpenCV asks for the falling rate with a negative one.
fn checked_rate(name: &str, rate: Option<f64>) -> Result<Option<f64>> {
    rate.into_iter().try_for_each(|rate| within(name, rate, -1.0..=1.0))?;
    Ok(rate.filter(|&rate| rate >= 0.0))
}

fn constants(format: PixelFormat, kind: Kind, rules: Rules) -> [Constant; 3] {
    [format.into(), (kind == Kind::Mog2).into(), (rules.modes as i32).into()]
}
