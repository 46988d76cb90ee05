//! Kernels that are compiled at run time and launched on images: users' and the library's own.

mod argument;
mod binding;
mod built_in;
mod includes;
mod launch;
mod outline;
mod program;
mod signature;
#[cfg(test)]
mod tests;
mod tokens;

use std::fmt;
use std::path::Path;
use std::sync::{Arc, Mutex};

use lumat_cuda::{Function, Gpu, Module, lock};

pub use argument::Argument;
use binding::Values;
pub use built_in::{BuiltIn, Constant, on_device};
pub use launch::Launch;
use launch::Limits;
use program::{Recipe, Text};
pub use signature::{Element, Parameter, Passing, Signature};

use crate::gpu::{BuildSettings, Work, starting_early};
use crate::{Device, Error, Result, ensure, invalid};

/// A `__global__` function in CUDA C++, to launch on images.
///
/// It is compiled on its first launch on each GPU, and kept in the disk cache. Threads may share it.
///
/// ```text
/// let kernel = Kernel::new(SOURCE, "invert<float>");
/// unsafe { kernel.launch(&arguments![&source, &mut target, 0.5]) }?;
/// ```
pub struct Kernel {
    recipe: Recipe,
    /// See [`BuiltIn::starting_early`].
    starts_early: bool,
    loaded: Mutex<Vec<Arc<Loaded>>>,
}

struct Loaded {
    /// The GPU's number, and the settings.
    key: (usize, BuildSettings),
    function: Function,
    signature: Arc<Signature>,
}

impl Kernel {
    /// The kernel `name` of `source`. The name may leave out namespaces, and gives a template's
    /// arguments, as in `invert<float>`. Messages call the source `kernel.cu`.
    pub fn new(source: &str, name: &str) -> Self {
        Self::from_text("kernel.cu".into(), source, name)
    }

    /// Like [`new`](Self::new), from a file, which may include others beside it.
    pub fn from_file(path: impl AsRef<Path>, name: &str) -> Result<Self> {
        let path = path.as_ref();
        Ok(Self::from_text(path.display().to_string(), &includes::read(path)?, name))
    }

    fn from_text(file_name: String, source: &str, name: &str) -> Self {
        let source = source.trim_start_matches('\u{feff}').into();
        Self::of(Recipe::new(Text::User { file_name, source }, name.into()))
    }

    fn of(recipe: Recipe) -> Self {
        Self { recipe, starts_early: false, loaded: Mutex::default() }
    }

    /// Defines a macro for the source.
    #[must_use]
    pub fn define(mut self, name: &str, value: impl fmt::Display) -> Self {
        let line = format!("#define {name} {value}").replace(['\r', '\n'], " ");
        self.recipe.defines += &(line + "\n\n");
        Self::of(self.recipe)
    }

    /// Adds one of NVRTC's options, such as `--use_fast_math` or `-I/usr/local/cuda/include`.
    #[must_use]
    pub fn option(mut self, option: &str) -> Self {
        self.recipe.options.push(option.into());
        Self::of(self.recipe)
    }

    /// Compiles for a GPU of `architecture` (90 for `sm_90`) and gives the cubin. This needs NVRTC
    /// and no GPU, so it checks a kernel on any machine.
    pub fn compile(&self, architecture: u32) -> Result<Vec<u8>> {
        let compiled = self.recipe.compile(architecture, BuildSettings::current());
        Ok(compiled.map_err(|error| self.named(error))?.0.cubin().to_vec())
    }

    /// Queues the kernel with one thread for each pixel: see [`Launch`].
    ///
    /// It goes on the stream that an operation on its first image would use, in order with all other
    /// work on its images. The arguments are checked against the signature: see [`Argument`].
    ///
    /// # Safety
    /// The kernel stays within its images, and writes only those that are passed as mutable.
    pub unsafe fn launch(&self, arguments: &[Argument<'_>]) -> Result<()> {
        // SAFETY: the contract is the caller's.
        unsafe { self.launch_with(&Launch::default(), arguments) }
    }

    /// [`launch`](Self::launch) with a grid, a block or shared memory of one's own.
    ///
    /// # Safety
    /// As for [`launch`](Self::launch).
    pub unsafe fn launch_with(&self, launch: &Launch, arguments: &[Argument<'_>]) -> Result<()> {
        // SAFETY: the contract is the caller's.
        unsafe { self.queue(launch, arguments) }.map_err(|error| self.named(error))
    }

    /// # Safety
    /// As for [`launch`](Self::launch).
    unsafe fn queue(&self, launch: &Launch, arguments: &[Argument<'_>]) -> Result<()> {
        let first = arguments.iter().find_map(Argument::image);
        let first = first.ok_or_else(|| invalid!("it needs at least one image"))?;
        let loaded = self.load(gpu_of(first.device())?)?;
        let Loaded { function, signature, .. } = &*loaded;
        let mut values = Values::bind(signature, arguments)?;
        let (threads, shared_bytes) = (function.max_threads(), function.max_shared_bytes());
        let limits = Limits { threads: threads as usize, shared_bytes: shared_bytes as usize };
        let shape = launch.shape(signature, arguments, limits)?;
        let mut work = Work::begin(first)?;
        let addresses = values.declare(arguments, &mut work)?;
        // SAFETY: the values fit the signature, their memory is declared, and the caller vouches for
        // what the kernel does with it.
        Ok(unsafe { work.submission.launch(function, shape, &addresses) }?)
    }

    fn load(&self, gpu: &'static Gpu) -> Result<Arc<Loaded>> {
        let key = (gpu.ordinal(), BuildSettings::current());
        if let Some(loaded) = lock(&self.loaded).iter().find(|loaded| loaded.key == key) {
            return Ok(loaded.clone());
        }
        // Compiling takes long, so it is done outside the lock.
        let (compiled, signature) = self.recipe.compile(gpu.architecture(), key.1)?;
        let mut function = Module::load(gpu, &compiled)?.function(&compiled.lowered_names[0])?;
        if self.starts_early {
            // SAFETY: the kernel's author vouched for its wait.
            function = unsafe { starting_early(function) };
        }
        let loaded = Arc::new(Loaded { key, function, signature: Arc::new(signature) });
        lock(&self.loaded).push(loaded.clone());
        Ok(loaded)
    }

    fn named(&self, error: Error) -> Error {
        error.context(format_args!("kernel `{}`", self.recipe.name))
    }
}

impl fmt::Debug for Kernel {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "Kernel({})", self.recipe.name)
    }
}

fn gpu_of(device: Device) -> Result<&'static Gpu> {
    let gpu = device.gpu()?;
    gpu.ok_or_else(|| {
        invalid!("CUDA runs only on a GPU, and the image is on the cpu; use the cuda device")
    })
}

/// The one kernel in a file, for front ends that were given no name.
pub fn only_kernel_in(path: &Path) -> Result<Kernel> {
    let mut kernel = Kernel::from_file(path, "")?;
    let mut names: Vec<_> = kernel.recipe.outline().kernels.into_iter().map(|it| it.name).collect();
    names.dedup();
    ensure!(!names.is_empty(), "{} shows no __global__ function", path.display());
    ensure!(
        names.len() == 1,
        "{} has several kernels; give `name` one of: {}",
        path.display(),
        names.join(", ")
    );
    kernel.recipe.name = names.remove(0);
    Ok(kernel)
}

/// The signature of `kernel` on `device`, for front ends that choose the arguments. On the CPU this
/// is an error, unless kernels are being [rehearsed](crate::gpu::rehearse).
pub fn signature_of(kernel: &Kernel, device: Device) -> Result<Arc<Signature>> {
    let signature = match (device, crate::gpu::rehearsed_architecture()) {
        (Device::Cpu, Some(architecture)) => {
            let compiled = kernel.recipe.compile(architecture, BuildSettings::current());
            compiled.map(|(_, signature)| Arc::new(signature))
        }
        _ => gpu_of(device).and_then(|gpu| Ok(kernel.load(gpu)?.signature.clone())),
    };
    signature.map_err(|error| kernel.named(error))
}

/// Makes every check of a launch on host images, while kernels are being rehearsed.
pub fn rehearse_launch(kernel: &Kernel, launch: &Launch, arguments: &[Argument<'_>]) -> Result<()> {
    const ON_EVERY_GPU: Limits = Limits { threads: 1024, shared_bytes: 48 << 10 };
    let signature = signature_of(kernel, Device::Cpu)?;
    (Values::bind(&signature, arguments))
        .and_then(|_| launch.shape(&signature, arguments, ON_EVERY_GPU).map(drop))
        .map_err(|error| kernel.named(error))
}
