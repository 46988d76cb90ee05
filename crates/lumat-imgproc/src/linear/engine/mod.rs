//! The samplers behind the linear filters, and the choice among them.

mod bytes;
mod floats;
mod halves;
mod marching;
mod rows;
mod sums;

use lumat_core::SampleType::{F32, F64, I32};
use lumat_core::engine::{Bordered, Chain, Margins};
use lumat_core::gpu::launches_on;
use lumat_core::{Border, PerChannel, Point, Result, SampleType, Size, ensure};

use crate::elementwise::stored_pixel;

pub(super) use sums::BoxSum;

/// The most taps along an axis.
pub(super) const MAX_SIDE: usize = 4095;

/// What a window's pixels are multiplied by.
pub(super) enum Weights {
    /// The products of a row and a column.
    Separable { row: Vec<f64>, column: Vec<f64> },
    /// Any, row after row.
    Full { columns: usize, values: Vec<f64> },
}

impl Weights {
    fn size(&self) -> Size {
        match self {
            Self::Separable { row, column } => Size::new(row.len(), column.len()),
            Self::Full { columns, values } => Size::new(*columns, values.len() / columns),
        }
    }

    fn all(&self) -> impl Iterator<Item = f64> {
        let (first, second) = match self {
            Self::Separable { row, column } => (row, &column[..]),
            Self::Full { values, .. } => (values, &[][..]),
        };
        first.iter().chain(second).copied()
    }
}

/// A border with its value.
#[derive(Clone, Copy)]
pub(super) struct Outside(pub(super) Border, pub(super) PerChannel);

impl Outside {
    fn of(self, chain: &Chain<'_>) -> Result<Bordered> {
        Bordered::new(chain, self.0, self.1)
    }

    /// The same, with the value that the chain's pixels can hold, ahead of widening them.
    fn stored(self, chain: &Chain<'_>) -> Result<Self> {
        self.of(chain)?;
        Ok(Self(self.0, stored_pixel(self.1, chain.format().sample())?))
    }

    fn map(self, function: impl Fn(f64) -> f64) -> Result<Self> {
        let values: Vec<_> = self.1.as_slice().iter().map(|&value| function(value)).collect();
        Ok(Self(self.0, values[..].try_into()?))
    }
}

/// A weighted sum of each pixel's window, times `scale`, plus `offset`.
pub(super) struct Correlation {
    pub(super) weights: Weights,
    /// Where the pixel lies in its window, if not in the middle.
    pub(super) anchor: Option<Point>,
    pub(super) scale: f64,
    pub(super) offset: f64,
    pub(super) outside: Outside,
    /// The result's type, if not the input's.
    pub(super) output: Option<SampleType>,
    /// Whether halves round up where bytes give bytes, as in OpenCV's fixed point, and not to even.
    pub(super) rounds_up: bool,
    /// Whether only every other row and column is kept. That takes a small separable window.
    pub(super) halves: bool,
}

impl Correlation {
    pub(super) fn new(weights: Weights, outside: Outside) -> Self {
        let (anchor, output, rounds_up, halves) = (None, None, false, false);
        Self { weights, anchor, scale: 1.0, offset: 0.0, outside, output, rounds_up, halves }
    }

    pub(super) fn extend(&self, chain: &mut Chain<'_>) -> Result<()> {
        let sample = filterable(chain)?;
        let margins = margins(self.weights.size(), self.anchor, MAX_SIDE)?;
        for number in self.weights.all().chain([self.scale, self.offset]) {
            ensure!(
                (number as f32).is_finite(),
                "weights, scale and offset must be finite as f32, and {number:e} is not"
            );
        }
        let output = self.output.unwrap_or(sample);
        if !bytes::try_extend(chain, self, margins, output)? {
            floats::extend(chain, self, margins)?;
        }
        chain.convert(output)
    }

    fn step(&self) -> usize {
        1 + usize::from(self.halves)
    }

    fn output_size(&self, input: Size) -> Size {
        Size::new(input.width.div_ceil(self.step()), input.height.div_ceil(self.step()))
    }
}

/// The chain's sample type, unless f32 cannot hold it.
pub(super) fn filterable(chain: &Chain<'_>) -> Result<SampleType> {
    let sample = chain.format().sample();
    ensure!(
        !matches!(sample, I32 | F64),
        "linear filters compute in {F32}, which cannot hold {sample}; `convert type=f32` first"
    );
    Ok(sample)
}

/// Refuses a window with a side of 0, or of more than `most`.
pub(super) fn check_window(window: Size, most: usize) -> Result<()> {
    ensure!(
        [window.width, window.height].iter().all(|side| (1..=most).contains(side)),
        "the window is {window}; each side must be from 1 to {most}"
    );
    Ok(())
}

fn margins(window: Size, anchor: Option<Point>, most: usize) -> Result<Margins> {
    check_window(window, most)?;
    Margins::anchored(window, anchor)
}

fn window_of(margins: Margins) -> Size {
    Size::new(margins.left + 1 + margins.right, margins.top + 1 + margins.bottom)
}

/// The margins of a pass across, and of one down.
fn by_axis(margins: Margins) -> [Margins; 2] {
    [Margins { top: 0, bottom: 0, ..margins }, Margins { left: 0, right: 0, ..margins }]
}

/// Whether the passes must suit a GPU. The CPU takes a window of any size in one.
fn plans_for_gpu(chain: &Chain<'_>) -> bool {
    launches_on(chain.device())
}
