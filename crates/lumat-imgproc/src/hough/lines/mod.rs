//! Straight lines without ends.

mod cpu;
mod cuda;
#[cfg(test)]
mod tests;

use std::f64::consts::PI;
use std::sync::Arc;

use lumat_core::kernel::on_device;
use lumat_core::operation::{Operation, Port, PortKind, Value};
use lumat_core::{ImageView, Operand, Records, Result, Size, ensure, options, plain_operation};

use super::directions::Directions;

const COLUMNS: &[&str; 7] = &["rho", "theta", "votes", "x1", "y1", "x2", "y2"];
/// What [`nearest`](super::voting::nearest) can round, with room to spare.
const MAX_REACH: f64 = (1 << 21) as f64;
const MAX_CELLS: usize = 1 << 28;

options! {
    /// The options of [`hough_lines()`].
    pub struct HoughLines {
        /// A line needs more votes than this.
        threshold: u32 = 100,
        /// The step between distances, in pixels.
        rho: f64 = 1.0,
        /// The step between angles, in radians.
        theta: f64 = PI / 180.0,
        /// The first angle, from -pi to pi.
        min_theta: f64 = 0.0,
        /// The last angle, at most 2 pi after the first.
        max_theta: f64 = PI,
        /// The most lines to give. The rest are counted as omitted.
        count: u32 = 4096,
    }
}

plain_operation! {
    "hough_lines": HoughLines => Ok, {
        outputs: &[Port::new("lines", PortKind::Records)],
        samples: &["gray u8: threshold=9 count=300", "gray u8: threshold=2 rho=0.008 theta=0.3"],
    }
    /// Finds the lines `x * cos(theta) + y * sin(theta) = rho` that many edge pixels lie on, as rows
    /// of `rho`, `theta` and `votes`, then `x1`, `y1`, `x2` and `y2` where the line leaves the image.
    /// Those with the most votes come first.
    ///
    /// The image is one channel of u8, whose edges are not 0. Lines, votes and order are those of
    /// OpenCV's `HoughLines` on x86-64, on every device. There are at most 4096 angles, and 2²⁸
    /// pairs of an angle and a distance; sides are at most 2²⁰.
    pub fn hough_lines<'a>(image: impl Into<ImageView<'a>>, options: &HoughLines) -> Result<Records> {
        find(image.into(), options).map_err(|error| error.context("hough_lines"))
    }
}

impl Operation for HoughLines {
    fn run(&mut self, image: ImageView<'_>, _: &[Operand<'_>]) -> Result<Vec<Value>> {
        Ok(vec![Value::Records(hough_lines(image, self)?)])
    }
}

/// Votes are counted in a row of bins for each direction, with rho = 0 in its middle.
struct Search<'a> {
    edges: ImageView<'a>,
    directions: Arc<Directions>,
    rho: f32,
    /// The bins on each side of the middle one. The votes of one direction span no more.
    reach: usize,
    threshold: u32,
    count: usize,
}

impl Search<'_> {
    fn cells(&self) -> Size {
        Size::new(2 * self.reach + 1, self.directions.len())
    }
}

fn find(edges: ImageView<'_>, options: &HoughLines) -> Result<Records> {
    let HoughLines { threshold, rho, theta, min_theta, max_theta, count } = *options;
    super::check_edges(edges)?;
    super::check_size_and_count(edges, count)?;
    ensure!((1e-6..=1e6).contains(&rho), "`rho` must be from 1e-6 to 1e6 pixels, and is {rho}");
    ensure!(
        min_theta.abs() <= PI && (0.0..=2.0 * PI).contains(&(max_theta - min_theta)),
        "`min_theta` must be from -pi to pi and `max_theta` up to 2 pi above it, in radians, and \
         they are {min_theta} and {max_theta}"
    );
    let directions = Directions::shared(min_theta, max_theta, theta, rho as f32)?;
    // Rounding may add a bin or two at each end.
    let reach = ((edges.width() as f64).hypot(edges.height() as f64) / rho).ceil() + 4.0;
    let search = Search {
        edges,
        directions,
        rho: rho as f32,
        reach: reach as usize,
        threshold,
        count: count as usize,
    };
    ensure!(
        reach <= MAX_REACH && search.cells().area() <= MAX_CELLS,
        "{} distances at {} angles are too many; raise `rho` or `theta`",
        search.cells().width,
        search.cells().height
    );
    on_device(edges.device(), &mut (), |_| cuda::find(&search), |_| cpu::find(&search))
}
