//! Operations in a row, written as text and fused where they can be.

mod plan;
#[cfg(test)]
mod tests;
mod text;

use std::cell::OnceCell;
use std::fmt;
use std::str::FromStr;

use lumat_core::engine::Chain;
use lumat_core::operation::{Step, Value, required_image};
use lumat_core::{Error, Image, ImageView, Operand, Records, Result, Target, invalid};
use lumat_cuda::nvtx;

use self::plan::{Action, Plan, PlannedStep, Source, at_step};
use crate::catalogue::{Entry, canonical};

/// The NVTX range of the kernel that the last fused steps make.
const LAST_PASS: &str = "fused steps";

/// Operations in a row, such as `resize size=3840x2160 | gray | threshold value=200`.
///
/// A step is an operation's name and its options as `name=value`; `|` separates steps. Empty text
/// copies. Names may have any letter case, and line breaks count as spaces. Put a value that has
/// spaces or `|` between `"` or `'`, and double that quote to have it in the value. A matrix in
/// brackets needs no quotes.
///
/// One image is carried from step to step: a step's first image output, or its input if it has
/// none. Every other output becomes a [result](Self::result) with its port's name, or `name_2` and
/// so on if that is taken. An operand is numbers, or `@name` for an earlier result, a
/// [bound](Self::bind) image, or, as `@input`, the image that the pipeline is run on. Using scalars
/// as an operand waits for them. `@name` as a step goes on from that image.
///
/// Neighbouring per-pixel steps and one filter, warp or resize become one kernel on a GPU, and one
/// trip through the cache on the CPU. The pixels are those of the steps run one by one.
pub struct Pipeline {
    plan: Plan,
    bound: Vec<Option<Image>>,
    /// Cells, because a chain borrows earlier results while later ones arrive.
    results: Vec<OnceCell<Value>>,
    /// For each result, its scalars as a record, once a step has asked for that.
    rows: Vec<OnceCell<Records>>,
}

impl Pipeline {
    /// The longest text that is accepted.
    const MAX_TEXT_BYTES: usize = 64 << 10;
    /// The most steps that are accepted.
    const MAX_STEPS: usize = 256;

    /// Reads a pipeline of at most 65,536 bytes and 256 steps, and refuses steps that run the user's
    /// own CUDA.
    pub fn parse(text: &str) -> Result<Self> {
        Self::build(text, false)
    }

    /// Like [`parse`](Self::parse), and allows steps that run the user's own CUDA.
    ///
    /// # Safety
    /// On every image that the pipeline is run on, that code reads only its inputs and writes only
    /// its output.
    pub unsafe fn parse_with_user_code(text: &str) -> Result<Self> {
        Self::build(text, true)
    }

    fn build(text: &str, allows_user_code: bool) -> Result<Self> {
        let plan = Plan::new(text::parse(text)?, allows_user_code)?;
        let bound = plan.input_names.iter().map(|_| None).collect();
        let results = plan.results.iter().map(|_| OnceCell::new()).collect();
        let rows = plan.results.iter().map(|_| OnceCell::new()).collect();
        Ok(Self { plan, bound, results, rows })
    }

    /// The operation of each step that has one.
    pub fn steps(&self) -> impl Iterator<Item = Entry> {
        let entry =
            |action: &Action| if let Action::Run(step) = action { Some(step.entry) } else { None };
        self.plan.actions.iter().filter_map(entry)
    }

    /// Whether a step remembers earlier frames, which must then be run in order.
    pub fn needs_frames_in_order(&self) -> bool {
        self.steps().any(Entry::remembers_frames)
    }

    /// The names that must still be [bound](Self::bind) before a run, without their `@`.
    pub fn missing_inputs(&self) -> impl Iterator<Item = &str> {
        let inputs = self.plan.input_names.iter().zip(&self.bound);
        inputs.filter(|(_, image)| image.is_none()).map(|(name, _)| name.as_str())
    }

    /// Makes `image` the pipeline's `@name`, and gives back the image that was. It must be on the
    /// device of the images that are run.
    pub fn bind(&mut self, name: &str, image: Image) -> Result<Option<Image>> {
        let name = without_mark(name);
        let index = self.plan.input_names.iter().position(|known| *known == name).ok_or_else(
            || match self.plan.input_names.as_slice() {
                [] => invalid!("the pipeline has no input @{name}, nor any other"),
                names => invalid!("the pipeline has no input @{name}, only @{}", names.join(", @")),
            },
        )?;
        Ok(self.bound[index].replace(image))
    }

    /// Runs the steps on `image`, where it lives, and gives the carried image.
    pub fn run<'a>(&mut self, image: impl Into<ImageView<'a>>) -> Result<Image> {
        let (chain, _range) = (self.chain(image.into())?, nvtx::range(LAST_PASS));
        chain.finish().map_err(|error| error.context("pipeline"))
    }

    /// [`run`](Self::run), written to `target`.
    pub fn run_into<'a>(
        &'a mut self,
        image: impl Into<ImageView<'a>>,
        target: impl Into<Target<'a>>,
    ) -> Result<()> {
        let (chain, _range) = (self.chain(image.into())?, nvtx::range(LAST_PASS));
        chain.write(target.into()).map_err(|error| error.context("pipeline"))
    }

    /// A result of the latest run.
    pub fn result(&self, name: &str) -> Option<&Value> {
        self.results[self.plan.result_index(&without_mark(name))?].get()
    }

    /// Takes all results of the latest run, with their names, in the order of their steps.
    pub fn take_results(&mut self) -> Vec<(String, Value)> {
        let named = self.plan.results.iter().zip(&mut self.results);
        named.filter_map(|((name, _), cell)| Some((name.clone(), cell.take()?))).collect()
    }

    /// Runs all but the last fused steps. For Lumat's own front ends.
    #[doc(hidden)]
    pub fn chain<'a>(&'a mut self, input: ImageView<'a>) -> Result<Chain<'a>> {
        self.results.iter_mut().for_each(|cell| drop(cell.take()));
        self.rows.iter_mut().for_each(|cell| drop(cell.take()));
        let Plan { actions, lists, input_names, results: names, .. } = &mut self.plan;
        let (bound, results, rows, lists) = (&self.bound, &self.results, &self.rows, &*lists);
        let operand = |source: &Source| match *source {
            Source::Constant(value) => Ok(Operand::Constant(value)),
            Source::List(index) => Ok(Operand::Records(&lists[index])),
            Source::Input => Ok(Operand::Image(input)),
            Source::Bound(index) => bound[index].as_ref().map(Operand::from).ok_or_else(|| {
                invalid!(
                    "@{} is no earlier result, and no image is bound to it",
                    input_names[index]
                )
            }),
            Source::Result(index) | Source::Row(index) => match results[index].get() {
                Some(Value::Scalars(scalars)) if matches!(source, Source::Row(_)) => {
                    let numbers = scalars.read()?;
                    let row = Records::new(numbers.len(), &numbers)?;
                    Ok(rows[index].get_or_init(|| row).into())
                }
                Some(Value::Image(image)) => Ok(image.into()),
                Some(Value::Records(records)) => Ok(records.into()),
                Some(Value::Descriptors(descriptors)) => Ok(descriptors.into()),
                Some(Value::Scalars(scalars)) => {
                    scalars.read()?.as_slice().try_into().map(Operand::Constant)
                }
                _ => Err(invalid!("its step gave no @{} for this image", names[index].0)),
            },
        };
        let mut chain = Chain::new(input);
        for (index, action) in actions.iter_mut().enumerate() {
            let step = match action {
                Action::Run(step) => step,
                Action::Take(source) => {
                    let image = operand(source).and_then(|it| required_image("it", Some(&it)));
                    chain = Chain::new(image.map_err(|error| at_step(index, error))?);
                    continue;
                }
            };
            let _range = nvtx::range(step.entry.name());
            let operands = step.operands.iter().map(operand).collect::<Result<Vec<_>>>();
            (operands.map_err(|error| error.context(step.entry.name())))
                .and_then(|operands| advance(step, &mut chain, &operands, results))
                .map_err(|error| at_step(index, error))?;
        }
        Ok(chain)
    }
}

/// Adds a step to the chain, or runs the chain and then the step.
fn advance<'a>(
    step: &mut PlannedStep,
    chain: &mut Chain<'a>,
    operands: &[Operand<'a>],
    results: &[OnceCell<Value>],
) -> Result<()> {
    let name_it = |error: Error| error.context(step.entry.name());
    let values = match &mut step.step {
        Step::Chained(operation) => return operation.extend(chain, operands).map_err(name_it),
        Step::Plain(operation) => operation.run(chain.view().map_err(name_it)?, operands)?,
    };
    for (value, place) in values.into_iter().zip(&step.outputs) {
        match (value, *place) {
            (value, Some(index)) => drop(results[index].set(value)),
            (Value::Image(image), None) => *chain = Chain::owning(image),
            (value, None) => return Err(name_it(invalid!("it gave {value:?} for an image"))),
        }
    }
    Ok(())
}

fn without_mark(name: &str) -> String {
    canonical(name.strip_prefix('@').unwrap_or(name))
}

impl FromStr for Pipeline {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        Self::parse(text)
    }
}

/// Text that parses to the same pipeline.
impl fmt::Display for Pipeline {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let steps: Vec<_> = self.plan.calls.iter().map(ToString::to_string).collect();
        let spaced = steps.join(" | ");
        let fits = spaced.len() <= Self::MAX_TEXT_BYTES;
        formatter.write_str(&if fits { spaced } else { steps.join("|") })
    }
}

impl fmt::Debug for Pipeline {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "Pipeline({self})")
    }
}
