//! Runs a fused pipeline on the sample picture, or on a file, and writes `mask.png`.
//!
//! `cargo run --release --example pipeline [FILE]`

use lumat::{Device, Pipeline, Value};

fn main() -> lumat::Result<()> {
    let device = Device::auto();
    let picture = match std::env::args_os().nth(1) {
        Some(file) => lumat::imread(file)?,
        None => lumat::sample_picture((1920, 1080))?,
    };

    // The first three steps are one kernel. The last one passes the mask on, and measures it.
    let mut pipeline =
        Pipeline::parse("resize size=3840x2160 | gray | threshold value=200 | mean_stddev")?;
    let mask = pipeline.run(&picture.to(device)?)?;
    lumat::imwrite("mask.png", &mask)?;

    if let Some(Value::Scalars(mean)) = pipeline.result("mean") {
        let percent = 100.0 * mean.read()?[0] / mask.sample().full_scale();
        println!("wrote mask.png on {device}: {percent:.1}% of the picture is bright");
    }
    Ok(())
}
