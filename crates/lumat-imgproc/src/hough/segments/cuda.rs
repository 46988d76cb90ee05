//! Claim, trace, and sort.

use lumat_core::gpu::Source;
use lumat_core::kernel::BuiltIn;
use lumat_core::lists::Candidates;
use lumat_core::{Launch, Records, Result, arguments, cuda_source};

use super::{COLUMNS, Search};
use crate::hough::voting::{self, HEADER};

static SOURCE: Source = cuda_source!("hough_segments.cu", includes: [HEADER]);
// SAFETY: the kernel begins with the wait.
static CLAIM: BuiltIn = unsafe { BuiltIn::starting_early(&SOURCE, "claim_runs") };
// SAFETY: likewise.
static APPEND: BuiltIn = unsafe { BuiltIn::starting_early(&SOURCE, "append_segments") };
// SAFETY: likewise.
static WRITE: BuiltIn = unsafe { BuiltIn::starting_early(&SOURCE, "write_segments") };

const THREADS: usize = 128;

pub(super) fn find(search: &Search<'_>) -> Result<Records> {
    let Search { edges, turned, threshold, gap, length_squared, count, .. } = *search;
    let (size, table) = (edges.size(), &**search.directions);
    let mut owners = voting::cleared(edges, size)?;
    // The most strips are those of a diagonal.
    let grid = [(size.width + size.height).div_ceil(THREADS), table.len(), 1];
    let launch = Launch::default().grid(grid).block([THREADS, 1, 1]);
    let arguments = arguments![edges, turned, table, threshold, gap, &mut owners];
    // SAFETY: the kernel checks each place, and the table has an entry for each row of the grid.
    unsafe { CLAIM.launch(&[], &launch, &arguments) }?;

    let most = (size.area() / (threshold as usize + 1)).max(1);
    let (mut segments, count) = (Candidates::beside(edges, most)?, count.min(most));
    let (keys, found) = segments.parts_mut();
    let arguments = arguments![&owners, table, threshold, gap, length_squared, keys, found];
    // SAFETY: no pixel counts for two segments, so they fit, and begin at different places.
    unsafe {
        APPEND.launch(&[], &voting::flat(size.area()), &arguments)?;
        segments.sort(count)?;
        segments.records(&WRITE, COLUMNS, count, arguments![&owners, table, gap])
    }
}
