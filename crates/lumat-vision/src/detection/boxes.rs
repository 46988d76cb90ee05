//! Records of boxes.

use lumat_core::{Records, Result, ensure};

use crate::common::Columns;

pub(super) const NAMES: [&str; 6] = ["x", "y", "width", "height", "score", "class"];
/// Boxes are compared pair by pair.
pub(super) const MAX_BOXES: usize = 1 << 16;

/// Where each of [`NAMES`] lies. The first `needed` must be there, and others are -1 if they are not.
pub(super) fn columns_of(boxes: &Records, needed: usize) -> Result<Columns<6>> {
    ensure!(
        boxes.views().0.height() <= MAX_BOXES || boxes.count()? <= MAX_BOXES,
        "there are {} boxes, and {MAX_BOXES} are the most; drop the weakest first",
        boxes.count()?
    );
    if boxes.names().is_empty() {
        let given = boxes.find_columns(&NAMES[..boxes.columns().clamp(needed, NAMES.len())])?.len();
        return Ok(Columns(std::array::from_fn(|at| if at < given { at as i32 } else { -1 })));
    }
    boxes.find_columns(&NAMES[..needed])?;
    Ok(Columns(NAMES.map(|name| boxes.find_columns(&[name]).map_or(-1, |at| at[0] as i32))))
}

/// The most boxes that there can be.
pub(super) fn capacity_of(boxes: &Records) -> usize {
    boxes.views().0.height().min(MAX_BOXES)
}
