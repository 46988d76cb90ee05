//! Makes a test of each Rust snippet in the manual.

use std::error::Error;
use std::path::{Path, PathBuf};
use std::{env, fs};

fn main() -> Result<(), Box<dyn Error>> {
    let mut pages = vec![PathBuf::from("../../README.md")];
    for entry in fs::read_dir("../../docs")? {
        pages.push(entry?.path());
    }
    println!("cargo::rerun-if-changed=../../README.md\ncargo::rerun-if-changed=../../docs");
    let mut tests = String::new();
    for page in pages.iter().filter(|it| it.extension().is_some_and(|it| it == "md")) {
        let name = page.file_stem().unwrap_or_default().to_string_lossy().to_lowercase();
        let text = fs::read_to_string(page)?;
        let snippets = text.split("```rust\n").skip(1).filter_map(|it| it.split("```").next());
        // One that starts like a file is a copy of one, which the Python tests compare.
        for (number, snippet) in (1..).zip(snippets).filter(|it| !it.1.starts_with("//!")) {
            let (name, needs_gpu) = (name.replace('-', "_"), snippet.contains("Device::CUDA"));
            tests += &format!(
                "#[test]\nfn {name}_{number}() {{ run({needs_gpu}, || {{\n{snippet}Ok(()) }}) }}\n"
            );
        }
    }
    Ok(fs::write(Path::new(&env::var("OUT_DIR")?).join("snippets.rs"), tests)?)
}
