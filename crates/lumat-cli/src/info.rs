//! `lumat info`: what was found, and what to install for the rest.

use std::path::Path;

use lumat::{Device, Result};
use lumat_core::cpu;
use lumat_cuda::{cache_folder, cublas, cufft, driver_version, npp, nvdec, nvjpeg, nvrtc};

use crate::console;

pub(crate) fn main() -> Result<()> {
    let line = |subject: &str, text: &str| console::print(format_args!("{subject:8}{text}"));
    line("lumat", env!("CARGO_PKG_VERSION"))?;
    line("cpu", &format!("{} threads, {}", cpu::threads(), cpu::level_name()))?;

    let driver = driver_version().map(|(major, minor)| format!("for CUDA {major}.{minor}"));
    let has_driver = driver.is_ok();
    line("driver", &or_missing(driver))?;
    line("nvrtc", &or_missing(nvrtc::compiler().map(|it| library(it.version, &it.path))))?;
    for (name, found) in [
        ("npp", npp::npp().map(|it| library(it.version, &it.path))),
        ("cufft", cufft::cufft().map(|it| library(it.version, &it.path))),
        ("cublas", cublas::cublas().map(|it| library(it.version, &it.path))),
        ("nvjpeg", nvjpeg::nvjpeg().map(|it| library(it.version, &it.path))),
        ("nvdec", nvdec::check().map(|()| "found".into())),
    ] {
        line(name, &found.unwrap_or_else(|error| format!("missing, and optional: {error}")))?;
    }

    let ffmpeg = lumat_io::ffmpeg_version().map(String::from);
    line(
        "ffmpeg",
        &ffmpeg.unwrap_or_else(|error| format!("missing, and only for video: {error}")),
    )?;

    match Device::gpus() {
        Ok(gpus) => gpus.into_iter().try_for_each(|gpu| line(&gpu.to_string(), &describe(gpu)))?,
        Err(error) if has_driver => line("gpus", &format!("none: {error}"))?,
        Err(_) => line("gpus", "none without a driver")?,
    }
    line("cache", &cache_folder().map_or("off".into(), |folder| folder.display().to_string()))?;
    line("auto", &Device::auto().to_string())
}

fn or_missing(found: lumat_cuda::Result<String>) -> String {
    found.unwrap_or_else(|error| format!("missing: {error}"))
}

fn library((major, minor): (u32, u32), path: &Path) -> String {
    format!("{major}.{minor}, {}", path.display())
}

fn describe(gpu: Device) -> String {
    let facts = gpu.info().map(|info| {
        let ((major, minor), mebibytes) = (info.capability, info.total_memory >> 20);
        let shared = if info.integrated { " shared with the host" } else { "" };
        let (name, count) = (info.name, info.multiprocessors);
        format!("{name}, sm_{major}{minor}, {count} multiprocessors, {mebibytes} MiB{shared}")
    });
    match (facts, gpu.check()) {
        (Ok(facts), Ok(())) => facts,
        (Ok(facts), Err(error)) => format!("{facts}; unusable: {error}"),
        (Err(error), _) => format!("unusable: {error}"),
    }
}
