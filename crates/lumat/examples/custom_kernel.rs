//! Compiles a CUDA kernel at run time and launches it on an image, then checks it on the host.
//!
//! `cargo run --release --example custom_kernel`

use std::process::ExitCode;

use lumat::{Device, Image, Kernel, Result, arguments};

const SOURCE: &str = r#"
#include "lumat/image.cuh"

// Mirrors the samples above a level, like a print that saw the light too early.
__global__ void solarize(lumat::Image<const uchar3> source, lumat::Image<uchar3> target, uchar level) {
    const auto [x, y] = lumat::thread_position();
    if (!target.contains(x, y)) return;
    const auto mirrored = [&](uchar sample) { return sample > level ? 255 - sample : sample; };
    const uchar3 pixel = source.at(x, y);
    target.at(x, y) = make_uchar3(mirrored(pixel.x), mirrored(pixel.y), mirrored(pixel.z));
}
"#;
const LEVEL: u8 = 128;

fn run() -> Result<()> {
    let picture = lumat::sample_picture((1920, 1080))?;
    let source = picture.to(Device::CUDA)?;
    let mut target = Image::empty(source.size(), source.format(), Device::CUDA)?;

    let kernel = Kernel::new(SOURCE, "solarize");
    // SAFETY: the kernel stays within `target`, and `source` has the same size.
    unsafe { kernel.launch(&arguments![&source, &mut target, LEVEL]) }?;

    let mirrored = |sample: u8| if sample > LEVEL { 255 - sample } else { sample };
    assert!(target.to_vec::<u8>()?.into_iter().eq(picture.to_vec()?.into_iter().map(mirrored)));
    println!("solarized {}, with the same pixels as on the host", *target);

    // SAFETY: as above.
    let refused = unsafe { kernel.launch(&arguments![&source, &mut target, 300]) };
    println!("arguments are checked: {}", refused.expect_err("300 is no uchar"));
    Ok(())
}

fn main() -> ExitCode {
    let Err(error) = run() else { return ExitCode::SUCCESS };
    eprintln!("custom_kernel needs an NVIDIA GPU and NVRTC: {error}");
    ExitCode::FAILURE
}
