//! Dense optical flow, and what is made from it.

mod coarse_to_fine;
mod farneback;
mod gradients;
mod interpolate;
mod kitti;
mod least_squares;
mod lucas_kanade;
mod picture;
mod planes;
#[cfg(test)]
mod tests;
mod tvl1;

pub use farneback::{FlowFarneback, FlowFarnebackOptions};
pub use interpolate::{InterpolateFrames, interpolate_frames, interpolate_frames_into};
pub use kitti::{
    FlowFromKitti, FlowToKitti, flow_from_kitti, flow_from_kitti_into, flow_to_kitti,
    flow_to_kitti_into,
};
pub use lucas_kanade::{FlowDenseLk, FlowDenseLkOptions};
use lumat_core::operation::Declaration;
use lumat_core::{PixelFormat, Result, SampleType, ensure};
pub use picture::{ColorFlow, color_flow, color_flow_into};
pub use tvl1::{FlowTvl1, FlowTvl1Options};

pub(crate) const DECLARATIONS: &[Declaration] = &[
    FlowFarnebackOptions::DECLARATION,
    FlowDenseLkOptions::DECLARATION,
    FlowTvl1Options::DECLARATION,
    ColorFlow::DECLARATION,
    FlowToKitti::DECLARATION,
    FlowFromKitti::DECLARATION,
    InterpolateFrames::DECLARATION,
];

/// Pixels to the right, and pixels down.
const FLOW: PixelFormat = PixelFormat::pairs(SampleType::F32);
/// Middlebury's files mark an unknown flow by a part past this.
const LONGEST: f32 = 1e9;

fn check_flow(format: PixelFormat) -> Result<()> {
    let remedy = match format.channels() {
        2 => "`convert type=f32` converts it",
        _ => "`flow_from_kitti` converts KITTI's pictures",
    };
    ensure!(
        (format.channels(), format.sample()) == (2, SampleType::F32),
        "flow is two channels of f32, not {format}; {remedy}"
    );
    Ok(())
}

#[inline(always)]
fn is_known([u, v]: [f32; 2]) -> bool {
    (u.abs() <= LONGEST) & (v.abs() <= LONGEST)
}
