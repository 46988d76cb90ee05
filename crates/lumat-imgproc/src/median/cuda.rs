//! The choice of a GPU schedule, and its fields.

use lumat_core::engine::{Code, Margins};
use lumat_core::gpu::{Source, WARP};
use lumat_core::{Result, SampleType, Size, cuda_source};

use super::Filter;
use crate::rank::{self, TILE_ROWS};

static NETWORK: Source = cuda_source!("median_network.cu", includes: [rank::SOURCE]);
static HISTOGRAM: Source = cuda_source!("median_histogram.cu");

/// Those of the warp's `LaneHistogram`s.
const HISTOGRAM_BYTES: usize = 256 * 2 * WARP;
/// The size of `MedianSliding::Shared`.
const SLIDING_BYTES: usize = 2 * 256 * 4 + 264 * 2 + 4 * WARP;

pub(super) fn describe(filter: &Filter, code: &mut Code<'_>) -> Result<Size> {
    let (Filter { input, window }, format) = (filter, filter.input.format());
    let sides = [window.width as i32, window.height as i32];
    if filter.is_small() {
        let constants = [rank::run_length(format) as i32, TILE_ROWS as i32, sides[0], sides[1]];
        code.functor(&NETWORK, "MedianNetwork", &constants);
        return rank::word_columns(code, input, Margins::of(*window));
    }
    input.field(code);
    code.field(sides);
    if format.sample() != SampleType::U8 {
        code.functor(&HISTOGRAM, "MedianByBytes", &[]);
        code.shared_bytes(HISTOGRAM_BYTES)?;
        return Ok(Size::new(WARP, 1));
    }
    // Filling the first window is spread over a tile's rows, whose results wait in shared memory.
    let row_bytes = WARP * format.pixel_bytes();
    let room = (Code::MAX_SHARED_BYTES - HISTOGRAM_BYTES - SLIDING_BYTES) / row_bytes;
    let rows = window.height.clamp(32, 128).min(room);
    code.functor(&HISTOGRAM, "MedianSliding", &[]);
    code.field(rows as i32);
    code.shared_bytes(HISTOGRAM_BYTES + SLIDING_BYTES + rows * row_bytes)?;
    Ok(Size::new(WARP, rows))
}
