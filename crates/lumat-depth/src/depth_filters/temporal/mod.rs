//! Smoothing depth over frames.

use std::fmt;

use lumat_core::engine::{Chain, Code, Input, Stage};
use lumat_core::gpu::Source;
use lumat_core::operation::{ChainOperation, Operation, Value, in_place, required_image};
use lumat_core::{
    Color, Image, ImageView, Operand, PixelFormat, Result, SampleType, Target, choices, cpu,
    cuda_source, ensure, options, plain_operation,
};

use super::{check_delta, weights};
use crate::maps::{RAW_DEPTH, check_raw_depth};

static SOURCE: Source = cuda_source!("temporal_filter.cu");
const NAME: &str = "temporal_filter";

/// A pixel's state has its last depth in the low 16 bits. The next 8 say which of the last frames
/// had one, the latest lowest, and then comes whether the depth is shown.
const STATE: PixelFormat = PixelFormat::new(Color::None, SampleType::I32);
const SHOWN: u32 = 1 << 24;

choices! {
    /// When a pixel without depth shows its last one. These are librealsense's modes 0 to 8.
    pub enum Persistence {
        /// Never.
        Off = "off",
        /// If it had depth in all of the last 8 frames.
        EightOfEight = "8_of_8",
        /// If it had depth in 2 of the last 3.
        TwoOfThree = "2_of_3",
        /// If it had depth in 2 of the last 4.
        TwoOfFour = "2_of_4",
        /// If it had depth in 2 of the last 8.
        TwoOfEight = "2_of_8",
        /// If it had depth in 1 of the last 2.
        OneOfTwo = "1_of_2",
        /// If it had depth in 1 of the last 5.
        OneOfFive = "1_of_5",
        /// If it had depth in 1 of the last 8.
        OneOfEight = "1_of_8",
        /// However old that is.
        Always = "always",
    }
}

impl Persistence {
    /// How many frames must have had depth, of how many.
    fn needs(self) -> [u32; 2] {
        match self {
            Self::Off => [1, 0],
            Self::EightOfEight => [8, 8],
            Self::TwoOfThree => [2, 3],
            Self::TwoOfFour => [2, 4],
            Self::TwoOfEight => [2, 8],
            Self::OneOfTwo => [1, 2],
            Self::OneOfFive => [1, 5],
            Self::OneOfEight => [1, 8],
            Self::Always => [0, 0],
        }
    }
}

options! {
    /// The options of [`TemporalFilter`].
    pub struct TemporalFilterOptions {
        /// The weight of each new frame, from 0 to 1. Less is smoother.
        alpha: f64 = 0.4,
        /// The change, in counts of raw depth, that is motion and starts the average anew.
        delta: u32 = 20,
        /// When a pixel without depth shows its last one.
        persistence: Persistence = Persistence::TwoOfFour,
    }
}

plain_operation! {
    "temporal_filter": TemporalFilterOptions => |options| TemporalFilter::new(&options), {
        remembers_frames: true,
        samples: &["gray u16: delta=20000"],
    }
    /// Averages raw depth over frames where it stays still, and bridges brief holes.
    ///
    /// Later frames have the first one's size and device. This is librealsense's `temporal_filter` on
    /// depth. Every device gives the same pixels.
    pub struct TemporalFilter {
        step: Remember,
        state: Option<Image>,
    }
}

impl TemporalFilter {
    /// A filter that has seen no frame.
    pub fn new(options: &TemporalFilterOptions) -> Result<Self> {
        let (delta, [needed, frames]) = (options.delta, options.persistence.needs());
        check_delta(delta)?;
        let window = (1 << frames) - 1;
        let step = Remember { weights: weights(options.alpha)?, delta, window, needed };
        Ok(Self { step, state: None })
    }

    /// Takes in a frame, and gives it filtered.
    pub fn apply<'a>(&mut self, depth: impl Into<ImageView<'a>>) -> Result<Image> {
        self.take_in(depth.into())?.finish().map_err(|error| error.context(NAME))
    }

    /// [`apply`](Self::apply), written to `target`.
    pub fn apply_into<'a>(
        &'a mut self,
        depth: impl Into<ImageView<'a>>,
        target: impl Into<Target<'a>>,
    ) -> Result<()> {
        self.take_in(depth.into())?.write(target.into()).map_err(|error| error.context(NAME))
    }

    /// Forgets all frames, so that the next may have any size.
    pub fn reset(&mut self) {
        self.state = None;
    }

    fn take_in(&mut self, depth: ImageView<'_>) -> Result<Chain<'_>> {
        check_raw_depth(depth.format()).map_err(|error| error.context(NAME))?;
        let (size, device) = (depth.size(), depth.device());
        let state = match &mut self.state {
            Some(state) => state,
            none => none.insert(Image::zeros(size, STATE, device)?),
        };
        ensure!(
            (state.size(), state.device()) == (size, device),
            "{NAME}: the frame is {size} on {device}, and those before were {} on {}; make them \
             alike, or reset the filter",
            state.size(),
            state.device()
        );
        in_place(NAME, &self.step, state.into(), &[depth.into()])?;
        let mut chain = Chain::new(state.view());
        chain.push(ShowDepth, RAW_DEPTH, &[])?;
        Ok(chain)
    }
}

impl Operation for TemporalFilter {
    fn run(&mut self, image: ImageView<'_>, _: &[Operand<'_>]) -> Result<Vec<Value>> {
        Ok(vec![Value::Image(self.apply(image)?)])
    }
}

impl fmt::Debug for TemporalFilter {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("TemporalFilter").finish_non_exhaustive()
    }
}

/// A stage on the state, with the frame as its operand.
#[derive(Clone, Copy)]
struct Remember {
    weights: [f32; 2],
    delta: u32,
    /// The frames of the history that count, and how many of them must have had depth.
    window: u32,
    needed: u32,
}

impl ChainOperation for Remember {
    fn extend<'a>(&self, chain: &mut Chain<'a>, operands: &[Operand<'a>]) -> Result<()> {
        chain.push(*self, STATE, &[Input::image(required_image("frame", operands.first())?)])
    }
}

impl Stage for Remember {
    fn cuda<'a>(&'a self, code: &mut Code<'a>) -> Result<()> {
        code.functor(&SOURCE, "Remember", &[]);
        code.field(self.weights);
        code.field([self.delta, self.window, self.needed]);
        Ok(())
    }

    fn run_row(&self, input: &[u8], operands: &[&[u8]], output: &mut [u8]) {
        let Self { weights: [alpha, keep], delta, window, needed } = *self;
        cpu::zip(input, operands[0], output, move |state: u32, depth: u16| {
            let (last, history, depth) = (state & 0xffff, state >> 16 & 0xff, u32::from(depth));
            let older = (history << 1 & 0xff) << 16;
            let mixed = alpha * depth as i32 as f32 + keep * last as i32 as f32;
            // SAFETY: both depths are below 2^16, and both weights lie from 0 to 1. A checked
            // conversion does not vectorise.
            let mixed = unsafe { mixed.to_int_unchecked::<i32>() } as u32;
            let is_still = (last > 0) & (last.abs_diff(depth) < delta);
            let seen = SHOWN | 1 << 16 | if is_still { older | mixed } else { depth };
            let persists = (history & window).count_ones() >= needed;
            if depth > 0 { seen } else { last | older | if persists { SHOWN } else { 0 } }
        });
    }
}

struct ShowDepth;

impl Stage for ShowDepth {
    fn cuda<'a>(&'a self, code: &mut Code<'a>) -> Result<()> {
        code.functor(&SOURCE, "ShowDepth", &[]);
        Ok(())
    }

    fn run_row(&self, input: &[u8], _: &[&[u8]], output: &mut [u8]) {
        cpu::map(input, output, |state: u32| if state >= SHOWN { state as u16 } else { 0 });
    }
}
