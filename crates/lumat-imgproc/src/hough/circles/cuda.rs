//! List the points, vote for centres, measure each winner's radius, and keep those that lie apart.

use lumat_core::gpu::Source;
use lumat_core::kernel::BuiltIn;
use lumat_core::lists::{Candidates, over_list};
use lumat_core::{Argument, Image, Records, Result, arguments, cuda_source};

use super::{COLUMNS, Search};
use crate::hough::voting::{self, HEADER};

static SOURCE: Source = cuda_source!("hough_circles.cu", includes: [HEADER]);
// SAFETY: the kernel begins with the wait.
static VOTE: BuiltIn = unsafe { BuiltIn::starting_early(&SOURCE, "vote_for_centres") };
// SAFETY: likewise.
static POOL: BuiltIn = unsafe { BuiltIn::starting_early(&SOURCE, "pool_votes") };
// SAFETY: likewise.
static MEASURE: BuiltIn = unsafe { BuiltIn::starting_early(&SOURCE, "measure_circles") };
// SAFETY: likewise.
static WRITE: BuiltIn = unsafe { BuiltIn::starting_early(&SOURCE, "write_circles") };

const THREADS: usize = 256;

pub(super) fn find(search: &Search<'_>) -> Result<Records> {
    let Search { image, edges, cells: size, scale, spacing, count } = *search;
    let scale_bytes = || Argument::bytes(bytemuck::bytes_of(&scale));
    let points = voting::edges_on_cuda(edges)?;
    let (points, point_count) = points.parts();
    let mut cells = voting::cleared(edges, size)?;
    let launch = over_list(image.size().area(), THREADS);
    let arguments = arguments![points, point_count, image, scale_bytes(), &mut cells];
    // SAFETY: the kernel clamps what it reads, and checks each cell.
    unsafe { VOTE.launch(&[image.sample().into()], &launch, &arguments) }?;

    let mut sums = Image::empty_beside(edges, size, cells.format())?;
    let arguments = arguments![&cells, scale.threshold, &mut sums];
    // SAFETY: the two have one size, and the kernel checks each cell.
    unsafe { POOL.launch(&[], &voting::flat(size.area()), &arguments) }?;

    let (centres, most) = (voting::winners_on_cuda(&sums, 0)?, voting::most_winners(size));
    let mut circles = Candidates::beside(edges, most)?;
    let ((centres, centre_count), (keys, found)) = (centres.parts(), circles.parts_mut());
    let launch =
        over_list(most * THREADS, THREADS).shared_bytes(scale.bins as usize * size_of::<u32>());
    let arguments = arguments![
        centres,
        centre_count,
        points,
        point_count,
        edges,
        scale_bytes(),
        &mut cells,
        keys,
        found
    ];
    let count = count.min(most);
    // SAFETY: each centre, a different cell, gives at most one circle.
    unsafe {
        MEASURE.launch(&[(THREADS as i32).into()], &launch, &arguments)?;
        circles.spread(spacing, most)?;
        circles.records(&WRITE, COLUMNS, count, arguments![&cells, scale.cell])
    }
}
