//! What is done to a map of disparity once it has been found.

mod bilateral;
mod fill;
mod preview;
#[cfg(test)]
mod testing;
mod x16;

pub use bilateral::*;
pub use fill::*;
use lumat_core::operation::Declaration;
pub use preview::*;
pub use x16::*;

pub(crate) const DECLARATIONS: &[Declaration] = &[
    ColorDisparity::DECLARATION,
    DisparityBilateral::DECLARATION,
    DisparityFromX16::DECLARATION,
    DisparityToX16::DECLARATION,
    FillDisparity::DECLARATION,
];
