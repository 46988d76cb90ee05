//! Where images live and operations run.

use std::fmt;
use std::str::FromStr;

use lumat_cuda::Gpu;

use crate::{Error, Result, invalid};

/// A processor and its memory. Written `cpu`, `cuda` or `cuda:1`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Device {
    /// The host.
    Cpu,
    /// The NVIDIA GPU with this number.
    Cuda(usize),
}

impl Device {
    /// The first GPU.
    pub const CUDA: Self = Self::Cuda(0);

    /// The GPUs that the driver shows. The error says what to install or check.
    pub fn gpus() -> Result<Vec<Self>> {
        Ok((0..Gpu::all()?.len()).map(Self::Cuda).collect())
    }

    /// The first GPU that works, or else the CPU.
    pub fn auto() -> Self {
        Self::auto_with_reason().0
    }

    /// [`auto`](Self::auto), and why, for telling the user.
    pub fn auto_with_reason() -> (Self, String) {
        let mut gpus = Self::gpus().unwrap_or_default().into_iter();
        let gpu = gpus.find(|gpu| gpu.check().is_ok()).unwrap_or(Self::CUDA);
        match gpu.check().and_then(|()| gpu.info()) {
            Ok(info) => (gpu, format!("{} is the first GPU that works", info.name)),
            Err(error) => {
                let text = error.to_string();
                let cause = text.split_once("; ").map_or(text.as_str(), |(cause, _)| cause);
                (Self::Cpu, format!("{cause}; see `lumat info`"))
            }
        }
    }

    /// Checks that operations can run here: for a GPU, that there is a driver and a fitting NVRTC.
    pub fn check(self) -> Result<()> {
        if let Some(gpu) = self.gpu()? {
            lumat_cuda::nvrtc::compiler()?.target_for(gpu.architecture())?;
        }
        Ok(())
    }

    /// Waits for all work on this device, on every stream.
    pub fn synchronize(self) -> Result<()> {
        Ok(self.gpu()?.map_or(Ok(()), Gpu::synchronize)?)
    }

    /// Facts about a GPU.
    pub fn info(self) -> Result<DeviceInfo> {
        let properties = self.require_gpu()?.properties();
        Ok(DeviceInfo {
            name: properties.name.clone(),
            capability: properties.capability,
            total_memory: properties.total_memory,
            multiprocessors: properties.multiprocessors,
            threads_per_block: properties.threads_per_block,
            shared_memory_per_block: properties.max_shared_memory_per_block,
            l2_cache: properties.l2_cache,
            integrated: properties.integrated,
        })
    }

    /// A GPU's free memory in bytes.
    pub fn free_memory(self) -> Result<usize> {
        Ok(self.require_gpu()?.free_memory()?)
    }

    pub(crate) fn gpu(self) -> Result<Option<&'static Gpu>> {
        match self {
            Self::Cpu => Ok(None),
            Self::Cuda(ordinal) => Ok(Some(Gpu::get(ordinal)?)),
        }
    }

    pub(crate) fn require_gpu(self) -> Result<&'static Gpu> {
        self.gpu()?.ok_or_else(|| invalid!("this needs a cuda device, and was given cpu"))
    }
}

impl fmt::Display for Device {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Cpu => formatter.pad("cpu"),
            Self::Cuda(ordinal) => formatter.pad(&format!("cuda:{ordinal}")),
        }
    }
}

impl FromStr for Device {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        match text.trim().to_ascii_lowercase().as_str() {
            "cpu" => Ok(Self::Cpu),
            "cuda" => Ok(Self::CUDA),
            other => (other.strip_prefix("cuda:").and_then(|ordinal| ordinal.parse().ok()))
                .map(Self::Cuda)
                .ok_or_else(|| invalid!("`{text}` is not a device; write cpu, cuda or cuda:N")),
        }
    }
}

/// Fixed facts about a GPU.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct DeviceInfo {
    /// The product name.
    pub name: String,
    /// Compute capability as (major, minor).
    pub capability: (u32, u32),
    /// Device memory in bytes.
    pub total_memory: usize,
    /// The number of multiprocessors.
    pub multiprocessors: u32,
    /// The most threads in a block.
    pub threads_per_block: u32,
    /// The most shared memory of a block, in bytes.
    pub shared_memory_per_block: usize,
    /// The L2 cache in bytes.
    pub l2_cache: usize,
    /// Whether the GPU shares the host's memory, as on a Jetson.
    pub integrated: bool,
}
