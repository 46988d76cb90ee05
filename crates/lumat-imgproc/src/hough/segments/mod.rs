//! Straight lines with ends.
//!
//! In each direction the image is cut into *strips*, two pixels wide and one apart, so that most
//! of a thin line lies in one. A *run* is the edge pixels of a strip between two gaps. Each run with
//! enough votes claims its pixels and those beside them, and the best claim wins. A segment is what
//! a run keeps, so no pixel is in two segments, and nothing depends on the order of the work.

mod cpu;
mod cuda;
mod runs;
#[cfg(test)]
mod tests;

use std::f64::consts::PI;
use std::sync::Arc;

use lumat_core::kernel::on_device;
use lumat_core::operation::{Operation, Port, PortKind, Value};
use lumat_core::{ImageView, Operand, Records, Result, ensure, options, plain_operation};

use super::directions::Directions;

const COLUMNS: &[&str; 4] = &["x1", "y1", "x2", "y2"];
/// The CPU counts a gap in 16 bits.
const MAX_GAP: u32 = 65_000;

options! {
    /// The options of [`hough_segments()`].
    pub struct HoughSegments {
        /// A segment needs more edge pixels than this.
        threshold: u32 = 50,
        /// The least distance between its ends.
        length: f64 = 0.0,
        /// The most pixels that may be missing in a row, up to 65000.
        gap: u32 = 5,
        /// The step between angles, in radians.
        theta: f64 = PI / 180.0,
        /// The most segments to give. The rest are counted as omitted.
        count: u32 = 4096,
    }
}

plain_operation! {
    "hough_segments": HoughSegments => Ok, {
        outputs: &[Port::new("segments", PortKind::Records)],
        samples: &["gray u8: threshold=3 gap=0 length=2.5 theta=0.2 count=40"],
    }
    /// Finds straight stretches of edge pixels, as rows of `x1`, `y1`, `x2` and `y2`. Those with the
    /// most pixels come first.
    ///
    /// The image is one channel of u8, whose edges are not 0. This does the job of OpenCV's
    /// `HoughLinesP` without chance, and every device gives the same list. A segment is up to two
    /// pixels wide, and only its own pixels vote for it. None is in two segments: where they meet,
    /// or run within two pixels of each other, the stronger takes it. Both ends are edge pixels.
    ///
    /// A line that lies between two angles strays from them, and may come short or in pieces. Of
    /// lone lines up to `2 / theta` long (114 pixels by default), at the default `gap`, 98 in 100
    /// come whole with both ends within 2 pixels; the rest lose up to about a quarter of their
    /// length. For longer lines, or a `gap` near 0, lower `theta`. There are at most 4096 angles,
    /// and sides are at most 2²⁰.
    pub fn hough_segments<'a>(
        image: impl Into<ImageView<'a>>,
        options: &HoughSegments,
    ) -> Result<Records> {
        find(image.into(), options).map_err(|error| error.context("hough_segments"))
    }
}

impl Operation for HoughSegments {
    fn run(&mut self, image: ImageView<'_>, _: &[Operand<'_>]) -> Result<Vec<Value>> {
        Ok(vec![Value::Records(hough_segments(image, self)?)])
    }
}

struct Search<'a> {
    edges: ImageView<'a>,
    /// The edges transposed, so that lines which are not steep cross its rows too.
    turned: ImageView<'a>,
    directions: Arc<Directions>,
    threshold: u32,
    gap: u32,
    length_squared: f64,
    count: usize,
}

fn find(edges: ImageView<'_>, options: &HoughSegments) -> Result<Records> {
    let HoughSegments { threshold, length, gap, theta, count } = *options;
    super::check_edges(edges)?;
    super::check_size_and_count(edges, count)?;
    ensure!(length >= 0.0, "`length` must be 0 or more, and is {length}");
    ensure!(gap <= MAX_GAP, "`gap` must be at most {MAX_GAP}, and is {gap}");
    let directions = Directions::shared(0.0, PI, theta, 1.0)?;
    let turned = crate::transpose(edges, &Default::default())?;
    let (turned, length_squared, count) = (turned.view(), length * length, count as usize);
    let search = Search { edges, turned, directions, threshold, gap, length_squared, count };
    on_device(edges.device(), &mut (), |_| cuda::find(&search), |_| cpu::find(&search))
}
