//! A depth camera beside a colour camera.

mod align;
mod calibration;
mod processor;
#[cfg(test)]
mod testing;

pub use align::Aligner;
pub use calibration::RgbdCalibration;
use lumat_core::operation::Declaration;
pub use processor::{AlignTo, PointsOf, RgbdFrame, RgbdProcessor, RgbdProcessorOptions};

pub(crate) const DECLARATIONS: &[Declaration] = &[];
