//! The stereo pair that examples, the README and the benchmark use.

mod scene;
#[cfg(test)]
mod tests;

use std::sync::Mutex;

use lumat_core::cpu::for_each_strip;
use lumat_core::{Color, Device, Image, PixelFormat, Result, SampleType, Size, ensure};
use lumat_depth::{Camera, StereoCalibration};

use crate::samples::paint::hash;

/// The distance between the cameras, in metres.
const BASELINE: f32 = 0.125;
/// The focal length, in widths of the picture.
const FOCAL: f32 = 0.875;
/// The most that the horizon lies above the bottom edge, in widths. A taller picture shows more
/// wall and no nearer floor, so that disparities depend on the width alone.
const HORIZON: f32 = 0.28125;
/// The most that sensor-like noise moves a sample, in levels.
const GRAIN: f32 = 3.0;
/// About how many bytes could be moved in the time that a pixel takes.
const PIXEL_COST: usize = 512;

/// Renders a rectified pair of boxes and balls in a room: the left view, the right view, and the
/// true disparity of every pixel of the left, hidden from the right camera or not.
///
/// The views are 8-bit RGB host images, and the disparity is f32. It is positive and less than a
/// tenth of the width, so 64 disparities cover 640x360. Every machine renders the same pixels.
pub fn sample_stereo_pair(size: impl Into<Size>) -> Result<(Image, Image, Image)> {
    render(size.into()).map_err(|error| error.context("sample_stereo_pair"))
}

/// The calibration of [`sample_stereo_pair`]: two like pinhole cameras, 125 mm apart, with a hint of
/// how many disparities to search.
pub fn sample_stereo_calibration(size: impl Into<Size>) -> Result<StereoCalibration> {
    let size = size.into();
    ensure!(size.area() > 0, "sample_stereo_calibration: pictures of {size} have no pixels");
    let Lens { focal, center } = Lens::of(size);
    let camera = Camera::pinhole([focal.into(); 2], center.map(f64::from))?.with_size(size);
    let disparities = u32::try_from(size.width.div_ceil(160) * 16).unwrap_or(u32::MAX);
    Ok(StereoCalibration::rectified(camera, camera, BASELINE.into())?
        .with_disparities_hint(disparities))
}

/// What both cameras have in common, in pixels.
struct Lens {
    focal: f32,
    center: [f32; 2],
}

impl Lens {
    fn of(size: Size) -> Self {
        let (width, height) = (size.width as f32, size.height as f32);
        let horizon = (height / 2.0).max(height - HORIZON * width);
        Self { focal: FOCAL * width, center: [width / 2.0 - 0.5, horizon - 0.5] }
    }

    /// Paints a pixel of the left camera (0) or the right (1), and gives its disparity.
    fn expose(&self, camera: usize, column: usize, row: usize, samples: &mut [u8]) -> f32 {
        let across = (column as f32 - self.center[0]) / self.focal;
        let down = (row as f32 - self.center[1]) / self.focal;
        let (color, depth) = scene::look(camera as f32 * BASELINE, across, down, self.focal);
        for (channel, sample) in samples.iter_mut().enumerate() {
            let grain = hash((6 * column + 3 * camera + channel) as i32, row as i32) - 0.5;
            *sample = (color[channel] + 2.0 * GRAIN * grain + 0.5) as u8;
        }
        self.focal * BASELINE / depth
    }
}

fn render(size: Size) -> Result<(Image, Image, Image)> {
    let mut left = Image::empty(size, PixelFormat::RGB8, Device::Cpu)?;
    let mut right = Image::empty(size, PixelFormat::RGB8, Device::Cpu)?;
    let mut truth =
        Image::empty(size, PixelFormat::new(Color::Gray, SampleType::F32), Device::Cpu)?;
    let lens = Lens::of(size);
    let views = left.rows_mut::<u8>()?.zip(right.rows_mut::<u8>()?);
    let rows = Mutex::new(views.zip(truth.rows_mut::<f32>()?).enumerate());
    let next_row = |_| rows.lock().ok()?.next();
    for_each_strip(size.height, size.width * PIXEL_COST, &|strip| {
        for (row, ((left, right), truth)) in strip.filter_map(next_row) {
            for (column, disparity) in truth.iter_mut().enumerate() {
                *disparity = lens.expose(0, column, row, &mut left[3 * column..][..3]);
                lens.expose(1, column, row, &mut right[3 * column..][..3]);
            }
        }
    });
    Ok((left, right, truth))
}
