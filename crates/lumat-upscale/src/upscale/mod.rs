//! Upscaling and denoising whole pictures.

mod options;
mod plan;
mod recipe;
#[cfg(test)]
mod tests;
mod tiling;
mod workspace;

use std::cell::RefCell;
use std::fmt;
use std::io::{self, Write};
use std::path::PathBuf;

use lumat_core::engine::Chain;
use lumat_core::operation::{Declaration, Operation, Value};
use lumat_core::{
    Device, ErrorKind, Image, ImageView, Operand, PixelFormat, Result, Size, Target,
    plain_operation,
};

pub use self::options::{UpscaleAlpha, UpscaleMode, UpscaleOptions, UpscalePrecision};
use self::plan::{Networks, Plan, Subject};
use self::recipe::Recipe;
use self::workspace::Workspace;
use crate::model::Model;
use crate::network::Kernels;

pub(crate) const DECLARATIONS: &[Declaration] = &[UpscaleOptions::DECLARATION];
const NAME: &str = "upscale";

/// Larger tiles gain nothing on the CPU.
const CPU_MEMORY: usize = 256 << 20;
/// Enough for a 4K result in one piece.
const GPU_MEMORY: usize = 4 << 30;
/// Where the GPU's memory is the host's, others need it too.
const INTEGRATED_MEMORY: usize = 512 << 20;
/// A default limit is halved down to here while the memory is not to be had.
const LEAST_MEMORY: usize = 32 << 20;

plain_operation! {
    "upscale": UpscaleOptions => |options| Upscale::new(&options), {
        keeps_buffers: true,
        samples: &[
            "rgba u8: mode=scale scale_ratio=0.7 model_dir=.",
            "gray_alpha u16: mode=scale scale_ratio=0.2 alpha=white model_dir=.",
        ],
    }
    /// Enlarges and denoises a picture with the waifu2x networks, vgg_7 and upconv_7.
    ///
    /// The picture is gray, RGB or BGR, with or without alpha, in u8, u16, or f32 from 0 to 1, and
    /// the result has the same format. Networks double it until it is large enough, and a bilinear
    /// shrink gives any other ratio. With a luma model, colour is enlarged with a cubic. Hidden colour
    /// under clear pixels has no effect.
    ///
    /// It works in tiles, whose size never changes the result. Devices differ by one 8-bit level at
    /// most in fp32, and two in fp16. It keeps its models and its memory from one picture to the next.
    pub struct Upscale {
        options: UpscaleOptions,
        recipe: Recipe,
        observer: Box<dyn Fn(UpscaleEvent<'_>) + Send>,
        /// Jobs of a chain only borrow it.
        state: RefCell<State>,
    }
}

/// Something that a user may want to hear of.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum UpscaleEvent<'a> {
    /// One of the usual folders is not used, for this reason.
    PassedOver(&'a str),
    /// A file of the official model is fetched from this address.
    Downloading(&'a str),
    /// Kernels are being compiled, since the disk cache lacks them.
    Compiling,
    /// Another tile of a picture is done, or on a GPU queued.
    #[non_exhaustive]
    Block {
        /// The tiles so far.
        done: usize,
        /// Those of the whole picture.
        total: usize,
    },
}

impl fmt::Display for UpscaleEvent<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::PassedOver(reason) => write!(formatter, "{reason}, so it is not used"),
            Self::Downloading(url) => write!(formatter, "downloading {url}"),
            Self::Compiling => {
                formatter.write_str("compiling the networks for this GPU, which later runs skip")
            }
            Self::Block { done, total } => write!(formatter, "block {done} of {total}"),
        }
    }
}

/// What upscaling a picture of some size and format takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct UpscalePlan {
    /// The result's size.
    pub size: Size,
    /// The result's format.
    pub format: PixelFormat,
    /// fp16 or fp32.
    pub precision: UpscalePrecision,
    /// How many tiles there are.
    pub blocks: usize,
    /// The most that the last network takes at once, with its halo.
    pub block_size: Size,
    /// The peak of working memory on the device in bytes, apart from the input and the result.
    pub memory: usize,
}

#[derive(Default)]
struct State {
    /// Where the networks and the kernels are.
    device: Option<Device>,
    networks: Networks,
    kernels: Kernels,
    work: Option<(Plan, Workspace)>,
}

impl Upscale {
    /// Checks the options and loads the models. All events but tiles are told on standard error.
    pub fn new(options: &UpscaleOptions) -> Result<Self> {
        Self::with_observer(options, |event| {
            if !matches!(event, UpscaleEvent::Block { .. }) {
                drop(writeln!(io::stderr(), "lumat: {event}"));
            }
        })
    }

    /// Like [`new`](Self::new), but tells `observer` and prints nothing.
    pub fn with_observer(
        options: &UpscaleOptions,
        observer: impl Fn(UpscaleEvent<'_>) + Send + 'static,
    ) -> Result<Self> {
        options.check()?;
        let recipe = Recipe::new(options, &observer)?;
        Ok(Self {
            options: options.clone(),
            recipe,
            observer: Box::new(observer),
            state: RefCell::default(),
        })
    }

    /// With seeded noise for weights, which takes as long as a trained model and needs no file.
    #[doc(hidden)]
    pub fn untrained(options: &UpscaleOptions, is_upconv: bool, colors: usize) -> Result<Self> {
        options.check()?;
        let recipe = Recipe::of_one(options, Model::untrained(is_upconv, colors, 1));
        Ok(Self {
            options: options.clone(),
            recipe,
            observer: Box::new(|_| {}),
            state: RefCell::default(),
        })
    }

    /// The multiplications and additions that the networks' definition takes for an opaque picture.
    #[doc(hidden)]
    pub fn operations(&self, size: Size) -> f64 {
        let passes = &self.recipe.passes;
        let of_pass = |(index, pass): (usize, &recipe::Pass)| {
            let side = recipe::factor_of(&passes[..index]) * pass.growth.zoom;
            (side * side) as f64 * self.recipe.models[pass.model].operations_per_pixel() as f64
        };
        size.area() as f64 * passes.iter().enumerate().map(of_pass).sum::<f64>()
    }

    /// The files that the models came from, the denoiser's first.
    #[doc(hidden)]
    pub fn model_files(&self) -> &[PathBuf] {
        &self.recipe.files
    }

    /// The enlarged or denoised picture.
    pub fn apply<'a>(&mut self, picture: impl Into<ImageView<'a>>) -> Result<Image> {
        named(self.chain(picture.into()).and_then(Chain::finish))
    }

    /// [`apply`](Self::apply), written to `target`.
    pub fn apply_into<'a>(
        &mut self,
        picture: impl Into<ImageView<'a>>,
        target: impl Into<Target<'a>>,
    ) -> Result<()> {
        let (picture, target) = (picture.into(), target.into());
        named(self.chain(picture).and_then(|chain| chain.write(target)))
    }

    /// Takes the memory and compiles the kernels for such pictures, which the first of them would
    /// otherwise do.
    pub fn prepare(
        &mut self,
        size: impl Into<Size>,
        format: PixelFormat,
        device: Device,
    ) -> Result<UpscalePlan> {
        let subject = Subject { size: size.into(), format, device };
        named(
            self.work(&mut self.state.borrow_mut(), subject)
                .map(|(_, workspace)| workspace.summary),
        )
    }

    fn chain<'a>(&'a self, picture: ImageView<'a>) -> Result<Chain<'a>> {
        let subject =
            Subject { size: picture.size(), format: picture.format(), device: picture.device() };
        let (size, format) = subject.result(&self.options)?;
        let mut chain = Chain::new(picture);
        chain.transform(size, format, move |picture, result| {
            // The working memory would otherwise draw the work to a stream of its own.
            picture.stream()?.scope(|| {
                let state = &mut *self.state.borrow_mut();
                let (plan, workspace) = self.work(state, subject)?;
                let total = workspace.summary.blocks;
                let progress = |done| (self.observer)(UpscaleEvent::Block { done, total });
                workspace.run(plan, picture, result.with_format(format)?, &progress)
            })
        })?;
        Ok(chain)
    }

    fn work<'s>(
        &self,
        state: &'s mut State,
        subject: Subject,
    ) -> Result<&'s mut (Plan, Workspace)> {
        if state.device != Some(subject.device) {
            *state = State { device: Some(subject.device), ..State::default() };
        }
        // Old memory goes first, so that the two need not fit at once.
        if let Some(work) = state.work.take().filter(|(plan, _)| plan.subject == subject) {
            return Ok(state.work.insert(work));
        }
        lumat_core::ensure!(subject.size.area() > 0, "the picture is empty");
        let gpu = subject.gpu(self.options.precision)?;
        let plan = Plan::new(&self.options, &self.recipe, subject, gpu, &mut state.networks)?;
        let workspace = self.allocate(&plan)?;
        state
            .kernels
            .prepare(&plan.runs(), subject.device, &|| (self.observer)(UpscaleEvent::Compiling))?;
        Ok(state.work.insert((plan, workspace)))
    }

    fn allocate(&self, plan: &Plan) -> Result<Workspace> {
        let within = |bytes| Workspace::new(plan, plan.tile_side(bytes, self.options.block_size)?);
        if let Some(mebibytes) = self.options.memory {
            return within((mebibytes as usize) << 20);
        }
        let mut bytes = match plan.subject.device {
            Device::Cpu => CPU_MEMORY,
            device if device.info()?.integrated => INTEGRATED_MEMORY,
            device => (device.free_memory()? / 2).clamp(LEAST_MEMORY, GPU_MEMORY),
        };
        loop {
            match within(bytes) {
                Err(error) if error.kind() == ErrorKind::OutOfMemory && bytes > LEAST_MEMORY => {
                    bytes /= 2
                }
                outcome => return outcome,
            }
        }
    }
}

fn named<T>(result: Result<T>) -> Result<T> {
    result.map_err(|error| error.context(NAME))
}

impl Operation for Upscale {
    fn run(&mut self, picture: ImageView<'_>, _: &[Operand<'_>]) -> Result<Vec<Value>> {
        Ok(vec![Value::Image(self.apply(picture)?)])
    }
}

impl fmt::Debug for Upscale {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Upscale").field("options", &self.options).finish_non_exhaustive()
    }
}
