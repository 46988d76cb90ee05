//! Dilation and erosion, as passes over the image.

use std::ops::Range;

use lumat_core::engine::{Bordered, Chain, Code, Margins, RowSink, RowSource, Sampler};
use lumat_core::{Border, Device, PerChannel, Result, Size, ensure};

use super::element::{Element, MAX_RECTANGLE_SIDE, Run, window};
use super::{cpu, cuda};
use crate::rank::{Keys, Nan};

/// Of elements other than rectangles, for which each is a pass.
const MAX_ITERATIONS: u32 = 4096;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Extreme {
    Least,
    Greatest,
}

/// An element, and how it is applied.
#[derive(Clone)]
pub(super) struct Filter {
    element: Element,
    passes: u32,
    border: Border,
    border_value: Option<PerChannel>,
}

impl Filter {
    /// Checks what it can for the image that `chain` gives.
    pub(super) fn new(
        chain: &Chain<'_>,
        mut element: Element,
        iterations: u32,
        (border, border_value): (Border, Option<PerChannel>),
    ) -> Result<Self> {
        let keys = Keys::of(chain.format().sample(), Nan::Lowest)?;
        keys.bordered(chain, border, border_value.unwrap_or(0.into()))?;
        if element.runs.is_some() {
            ensure!(
                iterations <= MAX_ITERATIONS,
                "iterations is {iterations}; an element that is no rectangle takes at most \
                 {MAX_ITERATIONS}"
            );
            return Ok(Self { element, passes: iterations, border, border_value });
        }
        // Every border has repeated itself within twice the image's side.
        let grown = |margin: usize, side: usize| {
            let margin = margin.saturating_mul(iterations as usize);
            margin.min((2 * side).max(cuda::MAX_SMALL_SIDE))
        };
        let (Margins { left, right, top, bottom }, size) = (element.margins, chain.size());
        let [left, right] = [left, right].map(|margin| grown(margin, size.width));
        let [top, bottom] = [top, bottom].map(|margin| grown(margin, size.height));
        element.margins = Margins { left, right, top, bottom };
        let whole = window(element.margins);
        ensure!(
            whole.width.max(whole.height) <= MAX_RECTANGLE_SIDE,
            "{iterations} iterations make a rectangle with a side above {MAX_RECTANGLE_SIDE}; use \
             fewer"
        );
        Ok(Self { element, passes: 1, border, border_value })
    }

    pub(super) fn extend(&self, chain: &mut Chain<'_>, extreme: Extreme) -> Result<()> {
        // The CPU does any rectangle in one pass.
        self.extend_as(chain, extreme, chain.device() != Device::Cpu)
    }

    pub(super) fn extend_as(
        &self,
        chain: &mut Chain<'_>,
        extreme: Extreme,
        splits: bool,
    ) -> Result<()> {
        let (nan, losing) = match extreme {
            Extreme::Least => (Nan::Highest, f64::INFINITY),
            Extreme::Greatest => (Nan::Lowest, f64::NEG_INFINITY),
        };
        let (keys, output) = (Keys::of(chain.format().sample(), nan)?, chain.size());
        keys.around(chain, |chain| {
            let mut add = |step: Step| {
                let input = match self.border_value {
                    Some(value) => keys.bordered(chain, self.border, value)?,
                    None => Bordered::new(chain, self.border, losing.into())?,
                };
                let size = step.output;
                chain.sample(Box::new(Pass { input, extreme, step }), size, chain.format())
            };
            let whole = Step {
                window: window(self.element.margins),
                left: self.element.margins.left,
                top: self.element.margins.top,
                runs: self.element.runs.clone(),
                output,
                stride: 1,
            };
            if splits && whole.runs.is_none() && !cuda::is_small(&whole) {
                return split(&whole).into_iter().try_for_each(add);
            }
            std::iter::repeat_n(whole, self.passes as usize).try_for_each(&mut add)
        })
    }
}

/// What one pass does. The window of a result starts `left` and `top` before its place.
#[derive(Clone)]
pub(super) struct Step {
    pub(super) window: Size,
    pub(super) left: usize,
    pub(super) top: usize,
    /// None for a rectangle, which alone may change the image's size.
    pub(super) runs: Option<Vec<Run>>,
    pub(super) output: Size,
    /// Each row of the input is known to be the extreme of so many.
    pub(super) stride: usize,
}

/// A large rectangle as rows and then columns. Where a side takes several passes, the first reads
/// all of the border and gives a larger image, and the others stay within that.
fn split(whole: &Step) -> Vec<Step> {
    let Size { width, height } = whole.output;
    let mut steps = Vec::new();
    let (mut left, mut reach) = (whole.left, whole.window.width - 1);
    for passes in (1..=reach.div_ceil(cuda::MAX_ROW_LENGTH - 1)).rev() {
        let window = Size::new(reach / passes + 1, 1);
        reach -= reach / passes;
        let output = Size::new(width + reach, height);
        steps.push(Step {
            window,
            left: std::mem::take(&mut left),
            top: 0,
            output,
            ..whole.clone()
        });
    }
    let column = |length| Step { window: Size::new(1, length), left: 0, ..whole.clone() };
    let (length, stride) = (whole.window.height, cuda::COLUMN_ROWS);
    if length > cuda::MAX_COLUMN_LENGTH {
        steps.push(Step { output: Size::new(width, height + length - stride), ..column(stride) });
        steps.push(Step { top: 0, stride, ..column(length - stride + 1) });
    } else if length > 1 {
        steps.push(column(length));
    }
    steps
}

pub(super) struct Pass {
    pub(super) input: Bordered,
    pub(super) extreme: Extreme,
    pub(super) step: Step,
}

impl Sampler for Pass {
    fn cuda<'a>(&'a self, code: &mut Code<'a>) -> Result<Size> {
        cuda::describe(self, code)
    }

    fn row_cost(&self) -> usize {
        let passes = self.step.runs.as_ref().map_or(2, Vec::len);
        passes * self.step.output.width * self.input.format().pixel_bytes()
    }

    fn reads_anywhere(&self) -> bool {
        self.step.runs.is_none() && self.step.window.height > cpu::MAX_DIRECT_ROWS
    }

    fn run_strip(&self, _: usize, rows: Range<usize>, source: &mut RowSource, sink: &mut RowSink) {
        match &self.step.runs {
            None => cpu::rectangle(self, rows, source, sink),
            Some(runs) => cpu::runs(self, runs, rows, source, sink),
        }
    }
}
