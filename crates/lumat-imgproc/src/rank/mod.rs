//! What `median` and the morphological filters share. They only compare samples, so they work on
//! integers of the same order, which gives the same bits on every device.

mod keys;
mod rows;
#[cfg(test)]
pub(crate) mod testing;

pub(crate) use keys::{Key, Keys, LINE, Nan, with_key};
use lumat_core::engine::{Bordered, Code, Margins};
use lumat_core::gpu::{Source, WARP};
use lumat_core::{PixelFormat, Result, Size, cuda_source};
pub(crate) use rows::{InputRows, fill_margins};

pub(crate) static SOURCE: Source = cuda_source!("rank.cuh");
/// The rows of a small window's tile. Taller ones share more rows, but fewer warps then fit.
pub(crate) const TILE_ROWS: usize = 8;

/// The pixels of a row that a lane stores at once. They fill whole words.
pub(crate) fn run_length(format: PixelFormat) -> usize {
    match format.pixel_bytes() {
        1 => 8,
        3 => 4,
        bytes => 1 << (16 / bytes).ilog2(),
    }
}

/// Gives the fields and memory of `WordColumns`.
pub(crate) fn word_columns(
    code: &mut Code<'_>,
    input: &Bordered,
    margins: Margins,
) -> Result<Size> {
    let tile = Size::new(WARP * run_length(input.format()), TILE_ROWS);
    input.field(code);
    code.shared_bytes(margins.patch_bytes(tile, input.format()))?;
    Ok(tile)
}
