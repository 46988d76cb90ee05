//! The pixels of a figure in each row, as two spans. `draw.cu` has the same formulas.
//!
//! A span is its first and last column, and is empty unless the first is at most the last. All
//! numbers are f64, so that no place, however far off, overflows.

use lumat_core::{Result, ensure};

type Span = [f64; 2];

const EMPTY: Span = [f64::INFINITY, f64::NEG_INFINITY];

#[derive(Clone, Copy)]
pub(super) enum Figure {
    Box,
    Line,
    Circle,
    Dot,
}

impl Figure {
    pub(super) fn columns(self) -> &'static [&'static str] {
        match self {
            Self::Box => &["x", "y", "width", "height"],
            Self::Line => &["x1", "y1", "x2", "y2"],
            Self::Circle => &["x", "y", "radius"],
            Self::Dot => &["x", "y"],
        }
    }
}

#[derive(Clone, Copy)]
pub(super) struct Pen {
    pub(super) figure: Figure,
    /// The thickness, or a dot's radius.
    pub(super) size: f64,
    pub(super) fills: bool,
}

impl Pen {
    pub(super) fn new(figure: Figure, thickness: u32, fills: bool) -> Result<Self> {
        ensure!(thickness > 0, "thickness is 1 or more");
        Ok(Self { figure, size: thickness.into(), fills })
    }

    pub(super) fn dot(radius: u32) -> Self {
        Self { figure: Figure::Dot, size: radius.into(), fills: true }
    }

    pub(super) fn shape(self, numbers: [f64; 4]) -> Option<Shape> {
        let [x, y, third, fourth] = numbers.map(f64::round_ties_even);
        let shape = match self.figure {
            Figure::Box if third < 1.0 || fourth < 1.0 => return None,
            Figure::Box => {
                Shape { pen: self, x, y, far_x: x + third - 1.0, far_y: y + fourth - 1.0 }
            }
            // Lines run from left to right, so that both directions give the same pixels.
            Figure::Line if third < x => {
                Shape { pen: self, x: third, y: fourth, far_x: x, far_y: y }
            }
            Figure::Circle if third < 0.0 => return None,
            Figure::Line | Figure::Circle => Shape { pen: self, x, y, far_x: third, far_y: fourth },
            Figure::Dot => {
                let pen = Self { figure: Figure::Circle, size: 1.0, fills: true };
                Shape { pen, x, y, far_x: self.size, far_y: self.size }
            }
        };
        numbers.iter().all(|number| number.is_finite()).then_some(shape)
    }
}

/// A figure in its place. A circle's far corner holds its radius.
pub(super) struct Shape {
    pen: Pen,
    x: f64,
    y: f64,
    far_x: f64,
    far_y: f64,
}

impl Shape {
    /// The rows outside of which it has no pixel.
    pub(super) fn rows(&self) -> Span {
        let reach = (self.pen.size / 2.0).floor();
        match self.pen.figure {
            Figure::Box => [self.y - reach, self.far_y + reach],
            Figure::Line => [self.y.min(self.far_y) - reach, self.y.max(self.far_y) + reach],
            _ => [self.y - self.far_x - reach, self.y + self.far_x + reach],
        }
    }

    pub(super) fn spans(&self, y: f64) -> [Span; 2] {
        match self.pen.figure {
            Figure::Box => self.of_box(y),
            Figure::Line if self.pen.size == 1.0 => [self.of_thin_line(y), EMPTY],
            Figure::Line => [self.of_thick_line(y), EMPTY],
            _ => self.of_circle(y),
        }
    }

    fn of_box(&self, y: f64) -> [Span; 2] {
        let (outward, inward) =
            ((self.pen.size / 2.0).floor(), ((self.pen.size - 1.0) / 2.0).floor());
        let (first, last) = (self.x - outward, self.far_x + outward);
        if self.pen.fills || y <= self.y + inward || y >= self.far_y - inward {
            return [[first, last], EMPTY];
        }
        [[first, self.x + inward], [self.far_x - inward, last]]
    }

    /// Bresenham's pixels: a half step rounds towards the left end.
    fn of_thin_line(&self, y: f64) -> Span {
        let (across, down) = (self.far_x - self.x, (self.far_y - self.y).abs());
        let row = (y - self.y).abs();
        if down == 0.0 {
            return [self.x, self.far_x];
        }
        if down > across {
            return [self.x + ((2.0 * across * row - down) / (2.0 * down)).ceil(); 2];
        }
        let last_of = |row: f64| ((2.0 * row + 1.0) * across / (2.0 * down)).floor();
        [self.x + (last_of(row - 1.0) + 1.0).max(0.0), self.x + last_of(row).min(across)]
    }

    /// The pixels within half the thickness. An even one is centred between pixels.
    fn of_thick_line(&self, y: f64) -> Span {
        let radius = self.pen.size / 2.0;
        let shift = if radius == radius.floor() { 0.5 } else { 0.0 };
        let (across, down, row) = (self.far_x - self.x, self.far_y - self.y, y + shift - self.y);
        let squared = across * across + down * down;
        let reach = radius * squared.sqrt();
        let beside = solve(down, row * across - reach, row * across + reach);
        let along = solve(across, -(row * down), squared - row * down);
        let band = [beside[0].max(along[0]), beside[1].min(along[1])];
        let mut span = if squared > 0.0 && band[0] <= band[1] { band } else { EMPTY };
        for (centre, rise) in [(0.0, row), (across, row - down)] {
            if rise.abs() <= radius {
                let half = (radius * radius - rise * rise).sqrt();
                span = [span[0].min(centre - half), span[1].max(centre + half)];
            }
        }
        [(self.x - shift + span[0]).ceil(), (self.x - shift + span[1]).floor()]
    }

    fn of_circle(&self, y: f64) -> [Span; 2] {
        let (radius, rise) = (self.far_x, (y - self.y).abs());
        let (outer, hole) = if self.pen.size == 1.0 {
            let outer = half_chord(radius, rise);
            (outer, half_chord(radius, rise + 1.0).min(outer - 1.0))
        } else {
            let reach = self.pen.size / 2.0;
            (half_chord(radius + reach, rise), half_chord(radius - reach, rise))
        };
        let hole = if self.pen.fills { -1.0 } else { hole };
        [[self.x - outer, self.x - hole - 1.0], [self.x + hole + 1.0, self.x + outer]]
    }
}

/// The x for which `slope * x` is from `low` to `high`.
fn solve(slope: f64, low: f64, high: f64) -> Span {
    if slope == 0.0 {
        return if low <= 0.0 && high >= 0.0 { [EMPTY[1], EMPTY[0]] } else { EMPTY };
    }
    if slope > 0.0 { [low / slope, high / slope] } else { [high / slope, low / slope] }
}

/// The last column of a disc, from its centre, or -1 where the row misses it.
fn half_chord(radius: f64, rise: f64) -> f64 {
    if rise <= radius { (radius * radius - rise * rise).sqrt().floor() } else { -1.0 }
}
