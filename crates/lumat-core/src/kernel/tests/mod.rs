mod checking;
mod compiling;
mod running;

use super::*;
use crate::testing::{assert_refused, print_skip};

const TUTORIAL: &str = include_str!("tutorial.cu");
const GPU_MAT: &str = include_str!("gpu_mat.cu");
const INVERT: &str = include_str!("invert.cu");

fn tutorial(name: &str) -> Kernel {
    Kernel::new(TUTORIAL, name).define("GAIN", 2)
}

/// Runs `body` as a rehearsal for an architecture that NVRTC knows, if there is an NVRTC.
fn with_compiler(body: impl FnOnce(u32)) {
    match lumat_cuda::nvrtc::compiler() {
        Ok(compiler) => {
            let architecture = if compiler.target_for(90).is_ok() { 90 } else { 61 };
            crate::gpu::rehearse(architecture, || body(architecture));
        }
        Err(error) => print_skip("a test that compiles a kernel", error),
    }
}
