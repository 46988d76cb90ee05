//! CUDA source files built into the library, and the settings that they are compiled with.

use std::path::Path;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicU8, Ordering::Relaxed};
use std::{env, fs};

use lumat_cuda::Function;
use lumat_cuda::nvrtc::Program;

/// A `.cu` or `.cuh` file. Declare one as a `static` with [`cuda_source!`](crate::cuda_source).
pub struct Source {
    /// The name to `#include` it by, which no other file may have.
    pub name: &'static str,
    /// Its contents.
    pub text: &'static str,
    /// The files that it includes, apart from the `lumat/` headers.
    pub includes: &'static [&'static Source],
}

impl PartialEq for Source {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

impl Eq for Source {}

impl std::hash::Hash for Source {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        self.name.hash(state);
    }
}

/// The [`Source`] for a file beside the calling one: `cuda_source!("a.cu", includes: [B])`.
#[macro_export]
macro_rules! cuda_source {
    ($file:literal $(, includes: [$($include:expr),*])?) => {
        $crate::gpu::Source { name: $file, text: include_str!($file), includes: &[$($(&$include),*)?] }
    };
}

macro_rules! headers {
    ($($name:literal),*) => {
        &[$(Source { name: $name, text: include_str!(concat!("../../include/", $name)), includes: &[] }),*]
    };
}

/// The headers that every kernel can include.
pub(crate) fn headers() -> &'static [Source] {
    headers![
        "lumat/pixel.cuh",
        "lumat/image.cuh",
        "lumat/reduce.cuh",
        "lumat/lists.cuh",
        "lumat/rows.cuh",
        "lumat/engine.cuh",
        "lumat/subsampled.cuh",
        "lumat/window.cuh"
    ]
}

impl Source {
    /// Adds this file and what it includes. A file of the same name in `LUMAT_KERNEL_DIR` stands in
    /// for the built-in text, so that tuning needs no rebuild.
    fn add_to(&self, files: &mut Vec<(String, String)>) {
        if files.iter().all(|(name, _)| name != self.name) {
            let edited = env::var_os("LUMAT_KERNEL_DIR")
                .and_then(|folder| fs::read_to_string(Path::new(&folder).join(self.name)).ok());
            files.push((self.name.into(), edited.unwrap_or_else(|| self.text.into())));
            self.includes.iter().for_each(|include| include.add_to(files));
        }
    }
}

crate::choices! {
    /// How much debugging information kernels are compiled with.
    pub enum KernelDebug {
        /// None.
        Off = "off",
        /// Line numbers, for profilers and compute-sanitizer, at full speed.
        Lines = "lines",
        /// Unoptimised code for cuda-gdb.
        Device = "device",
    }
}

static DEBUG: LazyLock<AtomicU8> = LazyLock::new(|| {
    let chosen = env::var("LUMAT_DEBUG").ok().and_then(|text| text.parse().ok());
    AtomicU8::new(chosen.unwrap_or(KernelDebug::Off) as u8)
});

/// Sets the debugging information of all kernels launched from now on, built-in and custom.
///
/// It starts as `LUMAT_DEBUG` says: `lines` or `device`.
pub fn set_kernel_debug(debug: KernelDebug) {
    DEBUG.store(debug as u8, Relaxed);
}

/// The settings that can change while the process runs, and so belong in a cache's key.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct BuildSettings {
    pub(crate) debug: KernelDebug,
}

impl BuildSettings {
    pub(crate) fn current() -> Self {
        Self { debug: KernelDebug::ALL[usize::from(DEBUG.load(Relaxed))] }
    }
}

/// Whether kernels leave out the instructions of newer GPUs, so that one GPU can test both forms.
pub fn is_portable() -> bool {
    static PORTABLE: LazyLock<bool> =
        LazyLock::new(|| env::var_os("LUMAT_PORTABLE").is_some_and(|value| value == "1"));
    *PORTABLE
}

/// Lets a kernel overlap its start with the end of the one before it, where the GPU can.
///
/// # Safety
/// Each thread calls `wait_for_earlier_kernels` before it touches global memory.
pub(crate) unsafe fn starting_early(function: Function) -> Function {
    // SAFETY: outside the portable form, that function is the wait which the driver asks for.
    if is_portable() { function } else { unsafe { function.starting_early() } }
}

/// A program that can include the headers and `includes`.
pub(crate) fn program(
    name: &str,
    source: String,
    includes: &[&Source],
    settings: BuildSettings,
) -> Program {
    let mut files = Vec::new();
    headers().iter().chain(includes.iter().copied()).for_each(|file| file.add_to(&mut files));
    let mut options = vec!["--std=c++17".to_owned(), "--device-as-default-execution-space".into()];
    match settings.debug {
        KernelDebug::Off => {}
        KernelDebug::Lines => options.push("--generate-line-info".into()),
        KernelDebug::Device => options.push("--device-debug".into()),
    }
    if is_portable() {
        options.push("-DLUMAT_PORTABLE".into());
    }
    Program { name: name.into(), source, headers: files, options, ..Program::default() }
}
