//! Following points from frame to frame.

mod corners;
mod points;
#[cfg(test)]
mod tests;

pub use corners::{TrackCorners, TrackCornersOptions};
use lumat_core::operation::Declaration;
pub use points::{FlowSparseLk, FlowSparseLkOptions};

pub(crate) const DECLARATIONS: &[Declaration] =
    &[FlowSparseLkOptions::DECLARATION, TrackCornersOptions::DECLARATION];
