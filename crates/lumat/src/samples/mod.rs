//! Pictures that Lumat draws itself, so that examples and benchmarks need no files.

mod paint;
mod picture;
mod rgbd;
mod stereo;

pub use picture::sample_picture;
pub use rgbd::{sample_rgbd_calibration, sample_rgbd_frames};
pub use stereo::{sample_stereo_calibration, sample_stereo_pair};
