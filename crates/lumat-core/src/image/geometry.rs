//! Sizes, points and rectangles, in pixels.

use std::fmt;
use std::str::FromStr;

use super::parse_number;
use crate::{Error, Result, invalid};

/// A width and a height. Written `1920x1080`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Size {
    /// Pixels in a row.
    pub width: usize,
    /// Rows.
    pub height: usize,
}

impl Size {
    /// A size of `width` by `height`.
    pub const fn new(width: usize, height: usize) -> Self {
        Self { width, height }
    }

    /// The number of pixels, saturating.
    pub const fn area(self) -> usize {
        self.width.saturating_mul(self.height)
    }
}

impl From<(usize, usize)> for Size {
    fn from((width, height): (usize, usize)) -> Self {
        Self { width, height }
    }
}

impl fmt::Display for Size {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}x{}", self.width, self.height)
    }
}

impl FromStr for Size {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let [width, height] = numbers(text, &['x', 'X', '×', ','])
            .ok_or_else(|| invalid!("`{text}` is not a size; write WIDTHxHEIGHT, as 1920x1080"))?;
        Ok(Self { width, height })
    }
}

/// The size of a filter's window. Written `5`, or `5x3` where it is not square.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct WindowSize(pub Size);

impl From<usize> for WindowSize {
    fn from(side: usize) -> Self {
        Self(Size::new(side, side))
    }
}

impl From<(usize, usize)> for WindowSize {
    fn from(sides: (usize, usize)) -> Self {
        Self(sides.into())
    }
}

impl fmt::Display for WindowSize {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            Size { width, height } if width == height => write!(formatter, "{width}"),
            size => write!(formatter, "{size}"),
        }
    }
}

impl FromStr for WindowSize {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        (text.trim().parse::<usize>().map(Self::from).or_else(|_| text.parse().map(Self)))
            .map_err(|_| invalid!("`{text}` is not a window's size; write it as 5, or as 5x3"))
    }
}

/// A place, where the centres of pixels are whole numbers. Written `x,y`.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Point {
    /// To the right.
    pub x: f64,
    /// Downwards.
    pub y: f64,
}

impl Point {
    /// The point (`x`, `y`).
    pub const fn new(x: f64, y: f64) -> Self {
        Self { x, y }
    }
}

impl<T: Into<f64>> From<(T, T)> for Point {
    fn from((x, y): (T, T)) -> Self {
        Self::new(x.into(), y.into())
    }
}

impl fmt::Display for Point {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{},{}", self.x, self.y)
    }
}

impl FromStr for Point {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        (text.split_once(',').and_then(|(x, y)| parse_number(x).zip(parse_number(y))))
            .map(Self::from)
            .ok_or_else(|| invalid!("`{text}` is not a point; write X,Y, as 320,240"))
    }
}

/// A rectangle of pixels. Written `x,y,width,height`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Rect {
    /// The left column.
    pub x: usize,
    /// The top row.
    pub y: usize,
    /// Columns.
    pub width: usize,
    /// Rows.
    pub height: usize,
}

impl Rect {
    /// A rectangle whose top left pixel is (`x`, `y`).
    pub const fn new(x: usize, y: usize, width: usize, height: usize) -> Self {
        Self { x, y, width, height }
    }

    /// Its width and height.
    pub const fn size(self) -> Size {
        Size::new(self.width, self.height)
    }

    /// Whether it has pixels, and all of them lie in an image of `size`.
    #[doc(hidden)]
    pub fn lies_within(self, size: Size) -> bool {
        let fits = |start: usize, length: usize, limit| {
            length > 0 && start.checked_add(length).is_some_and(|end| end <= limit)
        };
        fits(self.x, self.width, size.width) && fits(self.y, self.height, size.height)
    }
}

impl From<Size> for Rect {
    fn from(size: Size) -> Self {
        Self::new(0, 0, size.width, size.height)
    }
}

impl fmt::Display for Rect {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{},{},{},{}", self.x, self.y, self.width, self.height)
    }
}

impl FromStr for Rect {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let [x, y, width, height] = numbers(text, &[','])
            .ok_or_else(|| invalid!("`{text}` is not a rectangle; write X,Y,WIDTH,HEIGHT"))?;
        Ok(Self { x, y, width, height })
    }
}

fn numbers<const COUNT: usize>(text: &str, separators: &[char]) -> Option<[usize; COUNT]> {
    let numbers = text.split(separators).map(|number| number.trim().parse().ok());
    numbers.collect::<Option<Vec<_>>>()?.try_into().ok()
}
