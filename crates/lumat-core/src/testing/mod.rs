//! What the tests of every crate share. Failures panic, as assertions do.

mod compare;
mod process;
mod random;
mod window;

use std::io::Write;
use std::path::PathBuf;
use std::sync::LazyLock;

pub use compare::{assert_close, assert_refused, assert_same, image_of, values};
#[cfg(unix)]
pub use process::passes_in_fork;
pub use process::{in_child, passes_in_child};
pub use random::{Random, noise};
pub use window::Window;

use crate::Device;

/// Says that tests are left out. The test harness would hide what `eprintln!` prints.
pub fn print_skip(what: &str, reason: impl std::fmt::Display) {
    drop(writeln!(std::io::stderr(), "SKIPPED: {what}: {reason}"));
}

/// The first GPU. Without one this prints a skip, or fails if `LUMAT_REQUIRE_CUDA` is 1.
pub fn gpu() -> Option<Device> {
    static GPU: LazyLock<Option<Device>> = LazyLock::new(|| {
        let Err(error) = Device::CUDA.check() else { return Some(Device::CUDA) };
        let required = std::env::var_os("LUMAT_REQUIRE_CUDA").is_some_and(|value| value == "1");
        assert!(!required, "LUMAT_REQUIRE_CUDA=1, but: {error}");
        print_skip("tests on the GPU", error);
        None
    });
    *GPU
}

/// The CPU, and [`gpu`] if there is one.
pub fn devices() -> Vec<Device> {
    [Device::Cpu].into_iter().chain(gpu()).collect()
}

/// A file or folder under `LUMAT_TEST_DATA`. Without that variable this prints a skip.
pub fn test_data(path: &str) -> Option<PathBuf> {
    let folder = std::env::var_os("LUMAT_TEST_DATA").filter(|folder| !folder.is_empty());
    if folder.is_none() {
        print_skip(&format!("the test on {path}"), "LUMAT_TEST_DATA is not set");
    }
    Some(PathBuf::from(folder?).join(path))
}

/// Runs `body` so that its CPU operations compile their kernels for the architecture in
/// `LUMAT_TEST_ARCHITECTURE`, such as 90. Without that variable this prints a skip.
pub fn rehearsing(body: impl FnOnce()) {
    static ARCHITECTURE: LazyLock<Option<u32>> = LazyLock::new(|| {
        let chosen = std::env::var("LUMAT_TEST_ARCHITECTURE");
        let chosen = chosen
            .inspect_err(|_| print_skip("compiling kernels", "LUMAT_TEST_ARCHITECTURE is not set"));
        chosen.ok().map(|text| text.parse().unwrap())
    });
    if let Some(architecture) = *ARCHITECTURE {
        crate::gpu::rehearse(architecture, body);
    }
}

/// How many passes through memory, each one kernel on a GPU, the pixel engine makes in `body`.
pub fn count_passes(body: impl FnOnce()) -> usize {
    let before = crate::engine::PASSES.get();
    body();
    crate::engine::PASSES.get() - before
}
