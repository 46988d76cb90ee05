//! Circles by the gradient method: edges vote for centres, and then each centre for a radius.

mod cpu;
mod cuda;
#[cfg(test)]
mod tests;

use lumat_core::kernel::on_device;
use lumat_core::lists::Spacing;
use lumat_core::operation::{Operation, Port, PortKind, Value};
use lumat_core::{ImageView, Operand, Records, Result, Size, ensure, options, plain_operation};

use crate::Canny;

const COLUMNS: &[&str; 4] = &["x", "y", "radius", "votes"];
/// A centre's distances are counted in half cells, in 48 KiB of shared memory.
const MAX_RADII: u32 = 5000;

options! {
    /// The options of [`hough_circles()`].
    pub struct HoughCircles {
        /// A centre, and then its radius, each need more votes than this. OpenCV's `param2`.
        threshold: u32 = 30,
        /// The high threshold of `canny`, whose low one is half of it. OpenCV's `param1`.
        canny: f64 = 100.0,
        /// The least distance between centres, in pixels.
        distance: f64 = 20.0,
        /// The least radius.
        min_radius: u32 = 0,
        /// The greatest radius, at most 5000 above the least. Unset, the image's shorter side.
        max_radius: Option<u32> = None,
        /// The step between centres, from 1 to 1000 pixels. OpenCV's `dp`.
        cell: f64 = 1.0,
        /// The most circles to give. The rest are counted as omitted.
        count: u32 = 4096,
    }
}

plain_operation! {
    "hough_circles": HoughCircles => Ok, {
        outputs: &[Port::new("circles", PortKind::Records)],
        samples: &[
            "gray u8: threshold=5 distance=3 count=30",
            "gray f32: threshold=9 canny=1 min_radius=2 max_radius=5 cell=1.5 distance=0",
        ],
    }
    /// Finds circles in an image of one channel, as rows of `x`, `y`, `radius` and `votes`. Those
    /// with the most votes come first.
    ///
    /// Edge pixels vote for centres along their gradients, so blur a noisy image first. A centre
    /// takes the radius whose ring, one cell wide, is the fullest, and the edge pixels in that ring
    /// are its votes. This is the method of OpenCV's `HoughCircles` with `HOUGH_GRADIENT`: clear
    /// circles agree with it within 3 pixels, and doubtful ones differ. At the default `cell`, a
    /// clean disc with a radius from 10 to 100 is found within 1 pixel. Every device gives the same
    /// list.
    ///
    /// Each likely centre looks at every edge pixel within `max_radius`. On a busy image, time so
    /// grows with the square of the area unless that is set, and steeply as the threshold falls.
    /// Sides are at most 2²⁰.
    pub fn hough_circles<'a>(
        image: impl Into<ImageView<'a>>,
        options: &HoughCircles,
    ) -> Result<Records> {
        find(image.into(), options).map_err(|error| error.context("hough_circles"))
    }
}

impl Operation for HoughCircles {
    fn run(&mut self, image: ImageView<'_>, _: &[Operand<'_>]) -> Result<Vec<Value>> {
        Ok(vec![Value::Records(hough_circles(image, self)?)])
    }
}

/// `CircleScale` in the kernels.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
struct Scale {
    /// The pixels in a cell, and its reciprocal.
    cell: f32,
    per_pixel: f32,
    min_radius: i32,
    max_radius: i32,
    /// Distances are counted in so many half cells, from half a cell below the least radius.
    bins: u32,
    threshold: u32,
}

struct Search<'a> {
    image: ImageView<'a>,
    edges: ImageView<'a>,
    /// Cell (0, 0) is centred on the first pixel.
    cells: Size,
    scale: Scale,
    spacing: Spacing,
    count: usize,
}

fn find(image: ImageView<'_>, options: &HoughCircles) -> Result<Records> {
    let HoughCircles { threshold, canny, distance, min_radius, max_radius, cell, count } = *options;
    ensure!(
        image.channels() == 1 && !image.color().is_subsampled(),
        "the image must have one channel, and is {}; convert it first (`gray`)",
        image.format()
    );
    super::check_size_and_count(image, count)?;
    ensure!(canny > 0.0 && canny.is_finite(), "`canny` must be finite and above 0, and is {canny}");
    ensure!((1.0..=1000.0).contains(&cell), "`cell` must be from 1 to 1000, and is {cell}");
    let Size { width, height } = image.size();
    let radii = min_radius..=min_radius.saturating_add(MAX_RADII);
    let max_radius =
        max_radius.unwrap_or((width.min(height) as u32).clamp(min_radius, *radii.end()));
    ensure!(
        radii.contains(&max_radius) && max_radius as usize <= super::MAX_SIDE,
        "`max_radius` must be 0 to {MAX_RADII} above `min_radius` and at most {}, and they are \
         {max_radius} and {min_radius}",
        super::MAX_SIDE
    );
    let [across, down] =
        [width, height].map(|side| ((side - 1) as f64 / cell).round() as usize + 1);
    let cells = Size::new(across, down);
    let spacing = Spacing::new(cells, distance / cell)?;
    let scale = Scale {
        cell: cell as f32,
        per_pixel: (1.0 / cell) as f32,
        min_radius: min_radius as i32,
        max_radius: max_radius as i32,
        bins: (2.0 * f64::from(max_radius - min_radius) / cell) as u32 + 2,
        threshold,
    };
    let edges = crate::canny(image, &Canny::default().low(canny / 2.0).high(canny))?;
    let search =
        Search { image, edges: edges.view(), cells, scale, spacing, count: count as usize };
    on_device(image.device(), &mut (), |_| cuda::find(&search), |_| cpu::find(&search))
}
