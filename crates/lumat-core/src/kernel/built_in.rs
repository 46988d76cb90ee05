//! The library's own kernels, for operations that are not chains.
//!
//! ```text
//! static SOURCE: Source = cuda_source!("blur.cu");
//! static BLUR: BuiltIn = BuiltIn::new(&SOURCE, "blur");
//!
//! let constants = [image.format().into(), radius.into()];
//! unsafe { BLUR.launch(&constants, &Launch::default(), &arguments![image, &mut result]) }
//! ```

use std::fmt;
use std::sync::Mutex;

use lumat_cuda::lock;

use super::program::{Recipe, Text};
use super::{Argument, Kernel, Launch, rehearse_launch, signature_of};
use crate::gpu::{Source, rehearsed_architecture};
use crate::{Device, PixelFormat, Result, SampleType};

/// A template argument of a [`BuiltIn`]. Each new list of them costs a compilation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Constant {
    /// `lumat::Pixel<T, C>`, from a [`PixelFormat`].
    Pixel(SampleType, usize),
    /// A type such as `lumat::u8`.
    Sample(SampleType),
    /// An `int`.
    Integer(i32),
    /// A `bool`.
    Flag(bool),
}

impl From<PixelFormat> for Constant {
    fn from(format: PixelFormat) -> Self {
        Self::Pixel(format.sample(), format.channels())
    }
}

impl From<SampleType> for Constant {
    fn from(sample: SampleType) -> Self {
        Self::Sample(sample)
    }
}

impl From<i32> for Constant {
    fn from(value: i32) -> Self {
        Self::Integer(value)
    }
}

impl From<bool> for Constant {
    fn from(flag: bool) -> Self {
        Self::Flag(flag)
    }
}

impl fmt::Display for Constant {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Pixel(sample, channels) => {
                write!(formatter, "lumat::Pixel<lumat::{sample}, {channels}>")
            }
            Self::Sample(sample) => write!(formatter, "lumat::{sample}"),
            Self::Integer(value) => write!(formatter, "{value}"),
            Self::Flag(flag) => write!(formatter, "{flag}"),
        }
    }
}

/// A kernel template of the library's, with the instances that have been used. Keep it in a
/// `static`. It compiles with `--fmad=false`, so that floats round as on the CPU.
pub struct BuiltIn {
    source: &'static Source,
    name: &'static str,
    starts_early: bool,
    is_for_one_architecture: bool,
    is_sized_for_each_gpu: bool,
    instances: Mutex<Vec<(Vec<Constant>, &'static Kernel)>>,
}

impl BuiltIn {
    /// The kernel `name` of `source`.
    pub const fn new(source: &'static Source, name: &'static str) -> Self {
        Self {
            source,
            name,
            starts_early: false,
            is_for_one_architecture: false,
            is_sized_for_each_gpu: false,
            instances: Mutex::new(Vec::new()),
        }
    }

    /// Like [`new`](Self::new), for a kernel that may start while the one before it is ending.
    ///
    /// # Safety
    /// Each thread calls `wait_for_earlier_kernels` before it touches global memory.
    pub const unsafe fn starting_early(source: &'static Source, name: &'static str) -> Self {
        let mut kernel = Self::new(source, name);
        kernel.starts_early = true;
        kernel
    }

    /// Allows instructions that later GPUs lack. The caller launches it only where they exist.
    #[must_use]
    pub const fn for_one_architecture(mut self) -> Self {
        self.is_for_one_architecture = true;
        self
    }

    /// Says that the caller fits its shared memory to the GPU, so that a rehearsal does not hold it
    /// to what every GPU has.
    #[must_use]
    pub const fn sized_for_each_gpu(mut self) -> Self {
        self.is_sized_for_each_gpu = true;
        self
    }

    /// Compiles and loads an instance ahead of its first launch. Threads can do several at once.
    pub fn prepare(&self, constants: &[Constant], device: Device) -> Result<()> {
        signature_of(self.instance(constants), device).map(drop)
    }

    /// Like [`Kernel::launch_with`], for the instance with these template arguments. On host images,
    /// as [`on_device`] passes them in a rehearsal, it is compiled and checked but not run.
    ///
    /// # Safety
    /// As for [`Kernel::launch`].
    pub unsafe fn launch(
        &self,
        constants: &[Constant],
        launch: &Launch,
        arguments: &[Argument<'_>],
    ) -> Result<()> {
        let kernel = self.instance(constants);
        match arguments.iter().find_map(Argument::image).map(|image| image.device()) {
            Some(Device::Cpu) if self.is_sized_for_each_gpu => {
                rehearse_launch(kernel, &launch.shared_bytes(0), arguments)
            }
            Some(Device::Cpu) => rehearse_launch(kernel, launch, arguments),
            // SAFETY: the contract is the caller's.
            _ => unsafe { kernel.queue(launch, arguments) },
        }
    }

    fn instance(&self, constants: &[Constant]) -> &'static Kernel {
        let mut instances = lock(&self.instances);
        if let Some((_, kernel)) = instances.iter().find(|(known, _)| known == constants) {
            return kernel;
        }
        let mut name = self.name.to_owned();
        if !constants.is_empty() {
            let constants: Vec<_> = constants.iter().map(Constant::to_string).collect();
            name += &format!("<{}>", constants.join(", "));
        }
        let kernel = Kernel::of(Recipe {
            options: vec!["--fmad=false".into()],
            is_for_one_architecture: self.is_for_one_architecture,
            ..Recipe::new(Text::BuiltIn(self.source), name)
        });
        let kernel = &*Box::leak(Box::new(Kernel { starts_early: self.starts_early, ..kernel }));
        instances.push((constants.to_vec(), kernel));
        kernel
    }
}

/// Calls the back end for `device`, with `output` for it to fill. In a
/// [rehearsal](crate::gpu::rehearse) the GPU's is called first, so that its kernels compile.
pub fn on_device<T: ?Sized, R>(
    device: Device,
    output: &mut T,
    cuda: impl FnOnce(&mut T) -> Result<R>,
    cpu: impl FnOnce(&mut T) -> Result<R>,
) -> Result<R> {
    if device != Device::Cpu {
        return cuda(output);
    }
    if rehearsed_architecture().is_some() {
        cuda(output)?;
    }
    cpu(output)
}
