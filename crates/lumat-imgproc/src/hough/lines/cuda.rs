//! List the points, vote, and sort the winners.

use lumat_core::gpu::Source;
use lumat_core::kernel::BuiltIn;
use lumat_core::{Launch, Records, Result, Size, arguments, cuda_source};

use super::{COLUMNS, Search};
use crate::hough::voting::{self, HEADER};

static SOURCE: Source = cuda_source!("hough_lines.cu", includes: [HEADER]);
// SAFETY: the kernel waits before it uses global memory.
static VOTE: BuiltIn = unsafe { BuiltIn::starting_early(&SOURCE, "vote_for_lines") };
// SAFETY: likewise.
static WRITE: BuiltIn = unsafe { BuiltIn::starting_early(&SOURCE, "write_lines") };

/// What a block can have on every GPU.
const SHARED_BYTES: usize = 48 << 10;
const MAX_ROWS_PER_BLOCK: usize = 4;
/// Enough to fill the largest GPUs.
const BLOCKS: usize = 512;

pub(super) fn find(search: &Search<'_>) -> Result<Records> {
    let Search { edges, rho, reach, threshold, count, .. } = *search;
    let (Size { width, height }, cells, table) =
        (edges.size(), search.cells(), &**search.directions);
    let points = voting::edges_on_cuda(edges)?;
    let mut votes = voting::cleared(edges, cells)?;

    let row_bytes = reach * size_of::<u32>();
    let (is_shared, rows) = match SHARED_BYTES / row_bytes {
        0 => (false, 1),
        fitting => (true, 1 << fitting.min(MAX_ROWS_PER_BLOCK).ilog2()),
    };
    let groups = cells.height.div_ceil(rows);
    let launch = (Launch::default().grid([groups, (BLOCKS / groups).max(1), 1]).block([512, 1, 1]))
        .shared_bytes(if is_shared { rows * row_bytes } else { 0 });
    let (keys, found) = points.parts();
    let arguments = arguments![keys, found, table, width, height, &mut votes];
    // SAFETY: `reach` bounds every bin, and the table has an entry for each row.
    unsafe { VOTE.launch(&[(rows as i32).into(), is_shared.into()], &launch, &arguments) }?;

    let mut winners = voting::winners_on_cuda(&votes, threshold)?;
    let count = count.min(voting::most_winners(cells));
    // SAFETY: winners have different places, in rows that the table has.
    unsafe {
        winners.sort(count)?;
        winners.records(&WRITE, COLUMNS, count, arguments![table, cells.width, rho, width, height])
    }
}
