//! librealsense's filters, on raw depth: one channel of u16, with 0 where there is none.

mod clip;
mod decimate;
mod fill;
mod preview;
mod spatial;
mod temporal;
#[cfg(test)]
mod tests;

pub use clip::{ClipDepth, clip_depth, clip_depth_in_place, clip_depth_into};
pub use decimate::{DecimateDepth, decimate_depth, decimate_depth_into};
pub use fill::{FillDepth, FillFrom, fill_depth, fill_depth_into};
use lumat_core::operation::Declaration;
use lumat_core::{Result, ensure};
pub use preview::{ColorDepth, DepthScheme, color_depth, color_depth_into};
pub use spatial::{SpatialFilter, spatial_filter, spatial_filter_into};
pub use temporal::{Persistence, TemporalFilter, TemporalFilterOptions};

pub(crate) const DECLARATIONS: &[Declaration] = &[
    DecimateDepth::DECLARATION,
    ClipDepth::DECLARATION,
    SpatialFilter::DECLARATION,
    TemporalFilterOptions::DECLARATION,
    FillDepth::DECLARATION,
    ColorDepth::DECLARATION,
];

/// The weights of a new value and of what came before it.
fn weights(alpha: f64) -> Result<[f32; 2]> {
    ensure!((0.0..=1.0).contains(&alpha), "alpha is a weight from 0 to 1, not {alpha}");
    Ok([alpha as f32, 1.0 - alpha as f32])
}

fn check_delta(delta: u32) -> Result<()> {
    ensure!((1..=65535).contains(&delta), "delta is 1 to 65535 counts of raw depth, not {delta}");
    Ok(())
}
