//! Runs NPP's median filter between two of Lumat's operations, with no wait in between, and checks
//! the result on the host.
//!
//! `cargo run --release --example npp_median`

use std::process::ExitCode;

use lumat::{Device, Gray, Image, PixelFormat, Result, Threshold, interop, npp};

const WINDOW: npp::Size = npp::Size { width: 3, height: 3 };
const CENTRE: npp::Point = npp::Point { x: 1, y: 1 };
/// Of `NppiBorderType`.
const BORDER_REPLICATE: i32 = 2;
const LEVEL: u8 = 128;

fn median(source: &Image) -> Result<Image> {
    let buffer_size = npp::Function::find("nppiFilterMedianBorderGetBufferSize_8u_C1R_Ctx")?;
    let filter = npp::Function::find("nppiFilterMedianBorder_8u_C1R_Ctx")?;
    let (size, device) = (npp::Size::of(source), source.device());

    let mut bytes = 0u32;
    let arguments = (size, WINDOW, &raw mut bytes, BORDER_REPLICATE);
    // SAFETY: these are the parameters in NPP's header, and it writes only `bytes`.
    unsafe { buffer_size.call(&source.view().stream()?, arguments) }?;
    let mut scratch = Image::empty((bytes.max(1) as usize, 1), PixelFormat::GRAY8, device)?;
    let mut target = Image::empty(source.size(), source.format(), device)?;

    let writes = [target.view_mut(), scratch.view_mut()];
    interop([source.view()], writes, |stream, [source], [target, scratch]| {
        let (from, from_step) = npp::pointer_and_step(&source);
        let (to, to_step) = npp::pointer_and_step(&target);
        let (origin, scratch) = (npp::Point::default(), scratch.address());
        let arguments = (
            from,
            from_step,
            size,
            origin,
            to,
            to_step,
            size,
            WINDOW,
            CENTRE,
            scratch,
            BORDER_REPLICATE,
        );
        // SAFETY: these are the parameters in NPP's header, and the images are declared above.
        unsafe { filter.call(stream, arguments) }
    })?;
    // The scratch image is dropped here, and freed once NPP has finished with it.
    Ok(target)
}

fn run() -> Result<()> {
    let picture = lumat::sample_picture((1280, 720))?.to(Device::CUDA)?;

    let gray = lumat::gray(&picture, &Gray::default())?;
    let smooth = median(&gray)?;
    let mask = lumat::threshold(&smooth, &Threshold::default().value(f64::from(LEVEL)))?;

    // A median is above the level where five of its nine samples are.
    let (gray, mask) = (gray.to(Device::Cpu)?, mask.to(Device::Cpu)?);
    let (samples, marks) = (gray.rows::<u8>()?, mask.rows::<u8>()?);
    for y in 1..gray.height() - 1 {
        for x in 1..gray.width() - 1 {
            let window = (y - 1..=y + 1).flat_map(|row| &samples[row][x - 1..=x + 1]);
            let above = window.filter(|&&sample| sample > LEVEL).count();
            assert_eq!(marks[y][x] == 255, above >= 5, "at ({x}, {y})");
        }
    }
    let (major, minor) = npp::version()?;
    println!(
        "gray, NPP {major}.{minor}'s median and threshold gave the expected {} mask",
        mask.size()
    );
    Ok(())
}

fn main() -> ExitCode {
    let Err(error) = run() else { return ExitCode::SUCCESS };
    eprintln!("npp_median needs an NVIDIA GPU, NVRTC and NPP: {error}");
    ExitCode::FAILURE
}
