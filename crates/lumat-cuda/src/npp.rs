//! NVIDIA's Performance Primitives, 11 to 13: any function, found by its name.

use std::ffi::c_void;
use std::path::PathBuf;
use std::sync::OnceLock;

use libloading::Library;

use crate::library::{self, Optional};
use crate::{Error, Result, Stream};

const LIBRARY: Optional = Optional {
    name: "NPP",
    variable: "LUMAT_NPP",
    package: "npp",
    file: "libnppc.so",
    file_versions: [13, 12, 11],
};
/// The libraries that depend on `libnppc`, by their names after `libnpp`, smallest first.
const PARTS: [&str; 10] = ["isu", "itc", "icc", "im", "s", "idei", "ial", "ig", "ist", "if"];

/// `NppStreamContext`, which every `_Ctx` function takes last, by value.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct StreamContext {
    stream: usize,
    device: i32,
    multiprocessors: u32,
    threads_per_multiprocessor: u32,
    threads_per_block: u32,
    shared_memory_per_block: usize,
    capability: [u32; 2],
    stream_flags: u32,
    /// Must be zero: reserved at first, and later the handle of a workspace.
    reserved: u32,
}

impl StreamContext {
    /// The context for work on `stream`.
    pub fn new(stream: &Stream) -> Result<Self> {
        let properties = stream.gpu().properties();
        Ok(Self {
            stream: stream.raw(),
            device: stream.gpu().ordinal() as i32,
            multiprocessors: properties.multiprocessors,
            threads_per_multiprocessor: properties.threads_per_multiprocessor,
            threads_per_block: properties.threads_per_block,
            shared_memory_per_block: properties.shared_memory_per_block,
            capability: properties.capability.into(),
            stream_flags: stream.flags()?,
            reserved: 0,
        })
    }
}

/// The NPP libraries in use. Each is opened when a search first reaches it.
pub struct Npp {
    /// The file of `libnppc`, or its bare name if the system's loader found it.
    pub path: PathBuf,
    /// The version as (major, minor).
    pub version: (u32, u32),
    core: &'static Library,
    parts: [OnceLock<Option<&'static Library>>; PARTS.len()],
}

/// Finds NPP: where `LUMAT_NPP` says, or else the newest that suits the driver.
pub fn npp() -> Result<&'static Npp> {
    static NPP: OnceLock<Result<Npp>> = OnceLock::new();
    NPP.get_or_init(|| LIBRARY.find(Npp::open)).as_ref().map_err(Error::clone)
}

impl Npp {
    fn open(path: PathBuf) -> Option<Self> {
        type GetVersion = unsafe extern "C" fn() -> *const [u32; 3];
        let core = library::open(&path)?;
        // SAFETY: the signature is the header's, and the result points at a static.
        let [major, minor, _] = unsafe { *core.get::<GetVersion>("nppGetLibVersion").ok()?() };
        Some(Self { path, version: (major, minor), core, parts: Default::default() })
    }

    /// The address of the function called `name`, which stays valid for the life of the process.
    pub fn function(&self, name: &str) -> Result<*const c_void> {
        let (major, minor) = self.version;
        let parts = PARTS.iter().zip(&self.parts).filter_map(|(part, opened)| {
            let path = self.path.with_file_name(format!("libnpp{part}.so.{major}"));
            *opened.get_or_init(|| library::open(&path))
        });
        // SAFETY: only the address is taken.
        let address = |library: &Library| Some(*unsafe { library.get(name) }.ok()?);
        let found = [self.core].into_iter().chain(parts).find_map(address);
        found.filter(|_| name.starts_with("npp")).ok_or_else(|| {
            Error::Unavailable(format!(
                "NPP {major}.{minor} has no function `{name}`; check the name against its headers \
                 (those that take a stream end in _Ctx)"
            ))
        })
    }
}

/// The name of an `NppStatus` that wrong arguments commonly give.
pub fn status_name(status: i32) -> Option<&'static str> {
    Some(match status {
        -3 => "NPP_NOT_IMPLEMENTED_ERROR",
        -4 => "NPP_NO_MEMORY_ERROR",
        -5 => "NPP_BAD_ARGUMENT_ERROR",
        -6 => "NPP_SIZE_ERROR",
        -7 => "NPP_RANGE_ERROR",
        -8 => "NPP_NULL_POINTER_ERROR",
        -14 => "NPP_STEP_ERROR",
        -22 => "NPP_INTERPOLATION_ERROR",
        -23 => "NPP_RESIZE_FACTOR_ERROR",
        -33 => "NPP_MASK_SIZE_ERROR",
        -34 => "NPP_ANCHOR_ERROR",
        -56 => "NPP_COEFFICIENT_ERROR",
        -57 => "NPP_RECTANGLE_ERROR",
        -108 => "NPP_NOT_EVEN_STEP_ERROR",
        -215 => "NPP_STREAM_CTX_ERROR",
        -1000 => "NPP_CUDA_KERNEL_EXECUTION_ERROR",
        -1002 => "NPP_ALIGNMENT_ERROR",
        -1020 => "NPP_WRONG_INTERSECTION_ROI_ERROR",
        -9999 => "NPP_NOT_SUPPORTED_MODE_ERROR",
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use std::mem::offset_of;

    use super::*;

    /// The figures are a C compiler's, for `nppdefs.h`.
    #[test]
    fn the_context_is_laid_out_as_in_the_header() {
        let offsets = [
            offset_of!(StreamContext, device),
            offset_of!(StreamContext, multiprocessors),
            offset_of!(StreamContext, threads_per_multiprocessor),
            offset_of!(StreamContext, threads_per_block),
            offset_of!(StreamContext, shared_memory_per_block),
            offset_of!(StreamContext, capability),
            offset_of!(StreamContext, stream_flags),
            offset_of!(StreamContext, reserved),
            size_of::<StreamContext>(),
        ];
        assert_eq!(offsets, [8, 12, 16, 20, 24, 32, 40, 44, 48]);
    }
}
