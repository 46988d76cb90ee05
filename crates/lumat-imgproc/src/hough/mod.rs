//! Hough transforms: edge pixels vote for the lines, segments or circles that they may lie on.

mod circles;
mod directions;
mod lines;
mod segments;
#[cfg(test)]
mod testing;
mod voting;

pub use circles::{HoughCircles, hough_circles};
pub use lines::{HoughLines, hough_lines};
use lumat_core::lists::check_places;
use lumat_core::operation::Declaration;
use lumat_core::{ImageView, Result, SampleType, ensure};
pub use segments::{HoughSegments, hough_segments};

pub(crate) const DECLARATIONS: &[Declaration] =
    &[HoughLines::DECLARATION, HoughSegments::DECLARATION, HoughCircles::DECLARATION];

/// Coordinates, and sums of two, can then be rounded by [`voting::nearest`].
const MAX_SIDE: usize = 1 << 20;

fn check_size_and_count(image: ImageView<'_>, count: u32) -> Result<()> {
    ensure!(count > 0, "`count`, the most rows to give, must be at least 1");
    ensure!(
        image.width().max(image.height()) <= MAX_SIDE,
        "the image's sides must be at most {MAX_SIDE}, and it is {}; search it in parts",
        image.size()
    );
    check_places(image.size())
}

fn check_edges(edges: ImageView<'_>) -> Result<()> {
    ensure!(
        edges.sample() == SampleType::U8 && edges.channels() == 1 && !edges.color().is_subsampled(),
        "the edges must be one channel of u8, as `canny` gives, and are {}",
        edges.format()
    );
    Ok(())
}
