//! The step's options. They have no Rust users, who have `Kernel` itself.
#![allow(dead_code, reason = "the setters are not exported")]

use std::path::PathBuf;

use lumat_core::{Color, SampleType, Size, options};

options! {
    /// The options of the `kernel` step.
    pub struct KernelOptions {
        /// The CUDA source file. Required.
        file: Option<PathBuf> = None,
        /// The kernel, if the file has several or it is a template, as in `invert<float>`.
        name: Option<String> = None,
        /// The colour that the input is converted to. Unset, it stays.
        input: Option<Color> = None,
        /// The colour of what the kernel writes. Unset, it is that of what it reads.
        output: Option<Color> = None,
        /// The output's sample type. Unset, it is its parameter's, or else the input's.
        r#type: Option<SampleType> = None,
        /// The output's size. Unset, it is the input's.
        size: Option<Size> = None,
        /// The threads of a block, such as `16x16`. Unset, it is 32x8.
        block: Option<Size> = None,
        /// The bytes of `extern __shared__` memory of a block.
        shared: u32 = 0,
        /// Numbers for parameters by name, as in `gain=1.5,level=200`.
        values: Option<String> = None,
    }
}
