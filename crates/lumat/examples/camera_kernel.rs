//! Your own kernel on a camera, in a window. q quits.
//!
//! `cargo run --release --example camera_kernel -- /dev/video0`, or a video in its place.

use lumat::{Device, Image, Kernel, PixelFormat, Result, VideoReadOptions, VideoReader, arguments};

const SOURCE: &str = r#"
#include "lumat/image.cuh"

__global__ void posterize(lumat::Image<const uchar3> source, lumat::Image<uchar3> target) {
    const auto [x, y] = lumat::thread_position();
    if (!target.contains(x, y)) return;
    const uchar3 pixel = source.clamped(x, y);
    target.at(x, y) = make_uchar3(pixel.x / 64 * 85, pixel.y / 64 * 85, pixel.z / 64 * 85);
}
"#;

fn main() -> Result<()> {
    let (name, kernel) =
        (std::env::args().nth(1).unwrap_or("0".into()), Kernel::new(SOURCE, "posterize"));
    let camera = VideoReader::open(name, Device::CUDA, &VideoReadOptions::default().live(true))?;
    let mut result = Image::empty(camera.info().size, PixelFormat::RGB8, Device::CUDA)?;
    for frame in camera {
        // SAFETY: the kernel stays within both images.
        unsafe { kernel.launch(&arguments![&frame?.image, &mut result]) }?;
        lumat::imshow("posterized", &result)?;
        if lumat::wait_key(1)? == Some('q') {
            break;
        }
    }
    Ok(())
}
