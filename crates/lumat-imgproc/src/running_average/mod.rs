//! An exponential average over frames.

#[cfg(test)]
mod tests;

use std::fmt;

use lumat_core::SampleType::F32;
use lumat_core::engine::{Chain, Code, Input, Stage};
use lumat_core::gpu::Source;
use lumat_core::operation::{
    ChainOperation, Declaration, Operation, Port, PortKind, Value, check_mask, in_place,
    optional_image,
};
use lumat_core::{
    Image, ImageView, Operand, Result, SampleType, cpu, cuda_source, ensure, invalid, options,
    plain_operation,
};

pub(crate) const DECLARATIONS: &[Declaration] = &[RunningAverageOptions::DECLARATION];
static SOURCE: Source = cuda_source!("running_average.cu");
const NAME: &str = "running_average";

options! {
    /// The options of [`RunningAverage`].
    pub struct RunningAverageOptions {
        /// The weight of each new frame, from 0 to 1.
        alpha: f64 = 0.05,
        /// The sample type of the result, which is rounded but not scaled. Unset, it is the frame's.
        r#type: Option<SampleType> = None,
    }
}

plain_operation! {
    "running_average": RunningAverageOptions => |options| RunningAverage::new(&options), {
        operands: &[Port::optional("mask", PortKind::Image)],
        remembers_frames: true,
        samples: &["rgb u8: alpha=0.3", "gray f32: mask=@gray.u8", "2 i16: type=f32"],
    }
    /// Averages frames, as `average = average * (1 - alpha) + frame * alpha`.
    ///
    /// The average is kept in f32, on the frames' own scale, and starts as the first frame. Later
    /// frames have that one's size, channels and device, and change only the pixels under the mask,
    /// if there is one. Within a float's last place of OpenCV's `accumulateWeighted`.
    pub struct RunningAverage {
        options: RunningAverageOptions,
        /// The average, and the sample type of the latest frame.
        state: Option<(Image, SampleType)>,
    }
}

impl RunningAverage {
    /// An average that has seen no frame.
    pub fn new(options: &RunningAverageOptions) -> Result<Self> {
        let alpha = options.alpha;
        ensure!((0.0..=1.0).contains(&alpha), "alpha is a weight from 0 to 1, not {alpha}");
        Ok(Self { options: options.clone(), state: None })
    }

    /// Takes in a frame. After an error the average is as it was.
    pub fn update<'a>(&mut self, frame: impl Into<ImageView<'a>>) -> Result<()> {
        self.take_in(frame.into(), None)
    }

    /// Like [`update`](Self::update), where `mask`, one channel of u8, is not zero.
    pub fn update_masked<'a>(
        &mut self,
        frame: impl Into<ImageView<'a>>,
        mask: impl Into<ImageView<'a>>,
    ) -> Result<()> {
        self.take_in(frame.into(), Some(mask.into()))
    }

    /// The f32 average where it lies, once there has been a frame.
    pub fn average(&self) -> Option<ImageView<'_>> {
        self.state.as_ref().map(|(average, _)| average.view())
    }

    /// A copy of the average, in the sample type that the options ask for.
    pub fn result(&self) -> Result<Image> {
        let state = self.state.as_ref();
        let (average, sample) = state.ok_or_else(|| invalid!("{NAME}: there has been no frame"))?;
        converted(average.view(), self.options.r#type.unwrap_or(*sample))
    }

    /// Forgets all frames, so that the next may have any size.
    pub fn reset(&mut self) {
        self.state = None;
    }

    fn take_in(&mut self, frame: ImageView<'_>, mask: Option<ImageView<'_>>) -> Result<()> {
        check_mask(frame, mask).map_err(|error| error.context(NAME))?;
        let Some((average, sample)) = &mut self.state else {
            self.state = Some((converted(frame, F32)?, frame.sample()));
            return Ok(());
        };
        ensure!(
            (frame.size(), frame.format().with_sample(F32), frame.device())
                == (average.size(), average.format(), average.device()),
            "{NAME}: the frame is {}, and the average is {}; make the frames alike, or reset it",
            *frame,
            **average
        );
        let target = match mask {
            Some(mask) => average.masked(mask),
            None => average.into(),
        };
        let alpha = self.options.alpha as f32;
        in_place(NAME, &MoveAverage { keep: 1.0 - alpha, alpha }, target, &[frame.into()])?;
        *sample = frame.sample();
        Ok(())
    }
}

fn converted(image: ImageView<'_>, sample: SampleType) -> Result<Image> {
    let mut chain = Chain::new(image);
    chain.convert(sample).and_then(|()| chain.finish()).map_err(|error| error.context(NAME))
}

impl Operation for RunningAverage {
    fn run(&mut self, image: ImageView<'_>, operands: &[Operand<'_>]) -> Result<Vec<Value>> {
        let mask = optional_image("mask", operands.first()).map_err(|error| error.context(NAME))?;
        self.take_in(image, mask)?;
        Ok(vec![Value::Image(self.result()?)])
    }
}

/// A stage on the average, with the frame as its operand.
#[derive(Clone, Copy)]
struct MoveAverage {
    keep: f32,
    alpha: f32,
}

impl ChainOperation for MoveAverage {
    fn extend<'a>(&self, chain: &mut Chain<'a>, operands: &[Operand<'a>]) -> Result<()> {
        let frame = optional_image("frame", operands.first())?;
        chain.push(*self, chain.format(), frame.map(|it| Input::converted(it, F32)).as_slice())
    }
}

impl Stage for MoveAverage {
    fn cuda<'a>(&'a self, code: &mut Code<'a>) -> Result<()> {
        code.functor(&SOURCE, "MoveAverage", &[]);
        code.field([self.keep, self.alpha]);
        Ok(())
    }

    fn run_row(&self, input: &[u8], operands: &[&[u8]], output: &mut [u8]) {
        let Self { keep, alpha } = *self;
        cpu::zip(input, operands[0], output, move |old: f32, new: f32| old * keep + new * alpha);
    }
}

impl fmt::Debug for RunningAverage {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("RunningAverage")
            .field("options", &self.options)
            .field("average", &self.average())
            .finish()
    }
}
