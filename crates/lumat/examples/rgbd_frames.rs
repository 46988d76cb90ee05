//! A depth camera's raw buffers to RGB, aligned depth and points, on the GPU if there is one.
//!
//! `cargo run --release --example rgbd_frames`

use lumat::{
    Color, ConvertColor, Device, ImageView, PixelFormat, Rect, Result, RgbdProcessor,
    RgbdProcessorOptions, SampleType, Size,
};

const SIZE: Size = Size::new(640, 360);
const DEPTH: PixelFormat = PixelFormat::new(Color::Gray, SampleType::U16);
const YUYV: PixelFormat = PixelFormat::new(Color::Yuyv, SampleType::U8);

/// Stands in for a camera's driver.
fn capture() -> Result<(Vec<u16>, Vec<u8>)> {
    let (depth, color) = lumat::sample_rgbd_frames(SIZE)?;
    let color = lumat::color(&color, &ConvertColor::default().to(Color::Yuyv))?;
    Ok((depth.to_vec()?, color.to_vec()?))
}

fn main() -> Result<()> {
    let device = if Device::Cuda(0).check().is_ok() { Device::Cuda(0) } else { Device::Cpu };
    // For a real camera, see `read_rgbd_calibration` and `RgbdCalibration::new`.
    let calibration = lumat::sample_rgbd_calibration(SIZE)?;
    let options = RgbdProcessorOptions::default().max_distance(8.0).temporal(true);
    let mut processor = RgbdProcessor::new(&calibration, device, &options)?;

    for _ in 0..3 {
        let (depth, color) = capture()?;
        let depth = ImageView::from_slice(SIZE, DEPTH, &depth, None)?;
        let frame =
            processor.process(depth, Some(ImageView::from_slice(SIZE, YUYV, &color, None)?))?;
        if let Some(points) = frame.points {
            let center = points.crop(Rect::new(SIZE.width / 2, SIZE.height / 2, 1, 1))?;
            println!("the centre is at {:?} m, on {device}", center.to_vec::<f32>()?);
        }
    }
    Ok(())
}
