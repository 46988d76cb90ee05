//! Structuring elements.

use lumat_core::engine::Margins;
use lumat_core::{Matrix, Point, Result, Size, WindowSize, choices, ensure};

/// For a rectangle, that of all iterations together.
pub(super) const MAX_RECTANGLE_SIDE: usize = 8191;
const MAX_SIDE: usize = 511;

choices! {
    /// A structuring element that fills a size, as OpenCV's `getStructuringElement` draws it.
    pub enum ElementShape {
        /// Every pixel.
        Rect = "rect",
        /// The anchor's row and column.
        Cross = "cross",
        /// The ellipse that touches the sides.
        Ellipse = "ellipse",
        /// The pixels within half the height of the middle, counted in steps across and down.
        Diamond = "diamond",
    }
}

/// Neighbouring pixels in a row of an element.
#[derive(Clone, Copy)]
pub(super) struct Run {
    pub(super) x: usize,
    pub(super) y: usize,
    pub(super) length: usize,
}

#[derive(Clone)]
pub(super) struct Element {
    pub(super) margins: Margins,
    /// In reading order, unless the element fills its margins.
    pub(super) runs: Option<Vec<Run>>,
}

/// The size of the window that has `margins`.
pub(super) fn window(margins: Margins) -> Size {
    Size::new(margins.left + 1 + margins.right, margins.top + 1 + margins.bottom)
}

impl Element {
    pub(super) fn of_shape(shape: ElementShape, size: Size, anchor: Option<Point>) -> Result<Self> {
        let is_full = shape == ElementShape::Rect;
        let margins = margins(size, anchor, is_full)?;
        if is_full {
            return Ok(Self { margins, runs: None });
        }
        let (middle, radius) = (size.width / 2, size.height / 2);
        let run = |y: usize| {
            let distance = y.abs_diff(radius);
            let reach = match shape {
                ElementShape::Cross if y == margins.top => size.width,
                ElementShape::Cross => return Run { x: margins.left, y, length: 1 },
                ElementShape::Ellipse => {
                    let squared = (radius * radius - distance * distance) as f64;
                    let share = squared * (1.0 / (radius * radius).max(1) as f64);
                    (middle as f64 * share.sqrt()).round_ties_even() as usize
                }
                _ => radius - distance,
            };
            let x = middle.saturating_sub(reach);
            Run { x, y, length: size.width.min(middle + reach + 1) - x }
        };
        Ok(Self::of_runs(margins, (0..size.height).map(run).collect()))
    }

    /// The places of `matrix` whose numbers are `wanted`, if there are any.
    pub(super) fn of_matrix(
        matrix: &Matrix,
        anchor: Option<Point>,
        wanted: fn(f64) -> bool,
    ) -> Result<Option<Self>> {
        let numbers = matrix.as_slice();
        ensure!(!numbers.iter().any(|it| it.is_nan()), "the element holds NaN; use 0 and 1");
        let size = Size::new(matrix.columns(), matrix.rows());
        let margins = margins(size, anchor, numbers.iter().all(|&number| wanted(number)))?;
        let mut runs = Vec::new();
        for (y, row) in numbers.chunks(size.width).enumerate() {
            let mut x = 0;
            for alike in row.chunk_by(|&a, &b| wanted(a) == wanted(b)) {
                runs.extend(wanted(alike[0]).then_some(Run { x, y, length: alike.len() }));
                x += alike.len();
            }
        }
        Ok((!runs.is_empty()).then(|| Self::of_runs(margins, runs)))
    }

    fn of_runs(margins: Margins, runs: Vec<Run>) -> Self {
        let is_full = runs.iter().map(|run| run.length).sum::<usize>() == window(margins).area();
        Self { margins, runs: (!is_full).then_some(runs) }
    }
}

fn margins(size: Size, anchor: Option<Point>, is_full: bool) -> Result<Margins> {
    let most = if is_full { MAX_RECTANGLE_SIDE } else { MAX_SIDE };
    ensure!(
        [size.width, size.height].iter().all(|side| (1..=most).contains(side)),
        "the element's size is {}; its sides must be from 1 to {MAX_SIDE}, or to \
         {MAX_RECTANGLE_SIDE} for a rectangle",
        WindowSize(size)
    );
    Margins::anchored(size, anchor)
}

/// A place in a row whose every pixel has become the extreme of `length` pixels from there on.
#[derive(Clone, Copy)]
pub(super) struct Lookup {
    pub(super) x: usize,
    /// The rank of that length among those kept.
    pub(super) level: usize,
}

/// The lengths, one bit each, that rows are to be kept at: at most `most` powers of two.
pub(super) fn kept_lengths(runs: &[Run], most: usize) -> usize {
    let useful = runs.iter().fold(0usize, |bits, run| bits | 1 << run.length.ilog2());
    let lengths: Vec<_> =
        (0..usize::BITS).map(|bit| useful & 1 << bit).filter(|&it| it > 0).collect();
    let count = most.min(lengths.len());
    (0..count).map(|index| lengths[index * lengths.len() / count]).sum()
}

impl Run {
    /// What covers the run, from the `kept` lengths.
    pub(super) fn lookups(self, kept: usize) -> impl Iterator<Item = Lookup> {
        let fitting = kept & ((2 << self.length.ilog2()) - 1);
        let (length, level) = (1 << fitting.ilog2(), fitting.count_ones() as usize - 1);
        let starts = (0..self.length).step_by(length);
        starts.map(move |x| Lookup { x: self.x + x.min(self.length - length), level })
    }
}
