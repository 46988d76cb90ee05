//! Loaded machine code, and launching it.

use std::ffi::{CString, c_void};
use std::sync::Arc;

use crate::driver::{Handle, HopperDriver, LaunchAttribute, LaunchConfig, call, hopper_driver};
use crate::{Error, Gpu, Result, Submission, release};

const MAX_THREADS_PER_BLOCK: i32 = 0;
const STATIC_SHARED_BYTES: i32 = 1;
const MAX_DYNAMIC_SHARED_BYTES: i32 = 8;
const PROGRAMMATIC_STREAM_SERIALIZATION: u32 = 6;

/// A cubin loaded on one GPU.
pub struct Module {
    gpu: &'static Gpu,
    handle: Handle,
}

impl Module {
    /// Loads what [`compile`](crate::nvrtc::compile) made for this GPU's architecture.
    pub fn load(gpu: &'static Gpu, compiled: &crate::nvrtc::Compiled) -> Result<Arc<Self>> {
        let context = gpu.enter()?;
        let mut handle = Handle::default();
        // SAFETY: the bytes are a whole cubin, from NVRTC or checked against their digest.
        unsafe { call!(context.driver, cuModuleLoadData(&mut handle, compiled.cubin().as_ptr())) }?;
        Ok(Arc::new(Self { gpu, handle }))
    }

    /// The kernel with this linker name.
    pub fn function(self: &Arc<Self>, symbol: &str) -> Result<Function> {
        let context = self.gpu.enter()?;
        let driver = context.driver;
        let symbol = CString::new(symbol)
            .map_err(|_| Error::Misuse("a kernel's name cannot hold a NUL byte".into()))?;
        let (mut handle, mut threads, mut static_shared) = (Handle::default(), 0, 0);
        // SAFETY: the module is loaded, and the pointers are valid.
        unsafe {
            call!(driver, cuModuleGetFunction(&mut handle, self.handle, symbol.as_ptr()))?;
            call!(driver, cuFuncGetAttribute(&mut threads, MAX_THREADS_PER_BLOCK, handle))?;
            call!(driver, cuFuncGetAttribute(&mut static_shared, STATIC_SHARED_BYTES, handle))?;
        }
        let shared = self.gpu.properties().max_shared_memory_per_block as i32 - static_shared;
        // SAFETY: the function is loaded. Raising the limit once spares launches a race to set it.
        unsafe { call!(driver, cuFuncSetAttribute(handle, MAX_DYNAMIC_SHARED_BYTES, shared)) }?;
        Ok(Function {
            module: self.clone(),
            handle,
            max_threads: threads as u32,
            max_shared_bytes: shared as u32,
            early_start: None,
        })
    }
}

impl Drop for Module {
    fn drop(&mut self) {
        let (gpu, handle) = (self.gpu, self.handle);
        release::outside_callback(move || {
            let Ok(context) = gpu.enter() else { return };
            // SAFETY: no function is left to launch, and queued launches end first.
            unsafe {
                (context.driver.cuCtxSynchronize)();
                (context.driver.cuModuleUnload)(handle);
            }
        });
    }
}

/// A kernel, ready to launch on one GPU.
#[derive(Clone)]
pub struct Function {
    module: Arc<Module>,
    handle: Handle,
    max_threads: u32,
    max_shared_bytes: u32,
    early_start: Option<&'static HopperDriver>,
}

impl Function {
    /// From sm_90 on, lets the kernel's blocks start while the kernel before it in the stream is
    /// still ending. That hides most of the gap between two kernels.
    ///
    /// # Safety
    /// On those GPUs each thread runs `griddepcontrol.wait` before it touches global memory.
    #[must_use]
    pub unsafe fn starting_early(self) -> Self {
        Self {
            early_start: hopper_driver().filter(|_| self.module.gpu.architecture() >= 90),
            ..self
        }
    }

    /// The most threads that a block of this kernel can have.
    pub fn max_threads(&self) -> u32 {
        self.max_threads
    }

    /// The most dynamic shared memory that a block of this kernel can have.
    pub fn max_shared_bytes(&self) -> u32 {
        self.max_shared_bytes
    }
}

/// How many threads a launch has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LaunchShape {
    /// Blocks along x, y and z.
    pub grid: [u32; 3],
    /// Threads of a block along x, y and z.
    pub block: [u32; 3],
    /// Dynamic shared memory of a block.
    pub shared_bytes: u32,
}

impl Submission<'_> {
    /// Queues a kernel.
    ///
    /// # Safety
    /// `function` is loaded on this stream's GPU, `arguments` point at one value for each of its
    /// parameters, and it touches only declared buffers, as declared and within their bounds.
    pub unsafe fn launch(
        &self,
        function: &Function,
        shape: LaunchShape,
        arguments: &[*const c_void],
    ) -> Result<()> {
        let LaunchShape { grid, block, shared_bytes } = shape;
        if let Some(driver) = function.early_start {
            let attribute = LaunchAttribute {
                id: PROGRAMMATIC_STREAM_SERIALIZATION,
                value: [1, 0, 0, 0, 0, 0, 0, 0],
            };
            let (stream, attributes) = (self.stream().handle(), &raw const attribute);
            let config =
                LaunchConfig { grid, block, shared_bytes, stream, attributes, attribute_count: 1 };
            // SAFETY: the contract is the caller's, and the configuration outlives the call.
            let status = unsafe {
                (driver.cuLaunchKernelEx)(
                    &config,
                    function.handle,
                    arguments.as_ptr(),
                    std::ptr::null(),
                )
            };
            return self.context.driver.check("cuLaunchKernelEx", status);
        }
        // SAFETY: the contract is the caller's.
        unsafe {
            call!(
                self.context.driver,
                cuLaunchKernel(
                    function.handle,
                    grid[0],
                    grid[1],
                    grid[2],
                    block[0],
                    block[1],
                    block[2],
                    shared_bytes,
                    self.stream().handle(),
                    arguments.as_ptr(),
                    std::ptr::null(),
                )
            )
        }
    }
}
