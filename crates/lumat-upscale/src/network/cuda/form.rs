//! Which kernels a GPU runs.

use lumat_core::gpu::{is_portable, rehearsed_architecture};
use lumat_core::{Device, Result, SampleType};
use lumat_cuda::nvrtc;

/// The driver keeps this much of a multiprocessor's shared memory for each block.
const RESERVED_SHARED_BYTES: usize = 1024;

/// A family of kernels, named after the first GPUs that have its instructions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Form {
    Float,
    Turing,
    Ampere,
    Hopper,
}

impl Form {
    /// What lies between its layers.
    pub(crate) fn sample(self) -> SampleType {
        if self == Self::Float { SampleType::F32 } else { SampleType::F16 }
    }
}

/// What the launches depend on.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Gpu {
    /// Its quickest form.
    pub(crate) form: Form,
    multiprocessors: usize,
    shared_bytes: usize,
}

impl Gpu {
    /// The GPU that `device` is, or that it stands for in a rehearsal.
    pub(crate) fn of(device: Device) -> Result<Option<Self>> {
        let (architecture, multiprocessors, shared_bytes) = match (device, rehearsed_architecture())
        {
            (Device::Cpu, None) => return Ok(None),
            (Device::Cpu, Some(architecture)) => (architecture, 1, 0),
            _ => {
                let info = device.info()?;
                let (major, minor) = info.capability;
                (10 * major + minor, info.multiprocessors as usize, info.shared_memory_per_block)
            }
        };
        let form = match architecture {
            ..75 => Form::Float,
            _ if architecture < 80 || is_portable() => Form::Turing,
            90 if nvrtc::compiler()?.version.0 >= 12 => Form::Hopper,
            _ => Form::Ampere,
        };
        Ok(Some(Self { form, multiprocessors, shared_bytes }))
    }

    /// How many blocks run at once, if the registers allow `most` on a multiprocessor.
    pub(super) fn resident_blocks(self, most: usize, shared_bytes: usize) -> usize {
        let fit =
            (self.shared_bytes + RESERVED_SHARED_BYTES) / (shared_bytes + RESERVED_SHARED_BYTES);
        self.multiprocessors * fit.clamp(1, most)
    }
}
