//! The manual's Rust snippets run, in a folder with the files that they name.

use std::sync::Once;
use std::{env, fs};

fn make_files() -> Result<(), Box<dyn std::error::Error>> {
    let kernels = include_str!("../../../docs/kernels.md");
    let invert = kernels.split("```cuda\n").nth(1).and_then(|it| it.split("```").next());
    // The folder is the same for every run, since nothing drops a static.
    let folder = env::temp_dir().join("lumat-manual");
    fs::create_dir_all(&folder)?;
    env::set_current_dir(folder)?;
    fs::write("invert.cu", invert.ok_or("the page has no kernel")?)?;
    if let Some(models) = lumat_core::testing::test_data("waifu2x") {
        fs::write(
            "upconv7.safetensors",
            fs::read(models.join("upconv7_art_scale2.0x.safetensors"))?,
        )?;
    }
    Ok(lumat::imwrite("photo.jpg", &lumat::sample_picture((160, 90))?)?)
}

fn run(needs_gpu: bool, snippet: fn() -> lumat::Result<()>) {
    static FILES: Once = Once::new();
    FILES.call_once(|| make_files().unwrap());
    let needs_model = std::thread::current().name().is_some_and(|it| it.contains("upscaling"));
    if (!needs_gpu || lumat_core::testing::gpu().is_some())
        && (!needs_model || lumat_core::testing::test_data("waifu2x").is_some())
    {
        snippet().unwrap();
    }
}

#[allow(unused_variables, reason = "a snippet ends with what it is about")]
mod snippets {
    use super::run;

    include!(concat!(env!("OUT_DIR"), "/snippets.rs"));
}
