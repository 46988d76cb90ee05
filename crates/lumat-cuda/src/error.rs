//! What can go wrong between Lumat and NVIDIA's libraries.

/// The result of a call into NVIDIA's libraries.
pub type Result<T> = std::result::Result<T, Error>;

/// A failure, worded for the person who has to mend it.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    /// A library, driver or GPU is missing or too old. The text says what to install.
    #[error("{0}")]
    Unavailable(String),
    /// An allocation failed. The process can carry on.
    #[error("out of {memory} memory: cannot allocate {bytes} bytes ({detail})")]
    OutOfMemory {
        /// Which memory ran out.
        memory: &'static str,
        /// The size asked for.
        bytes: usize,
        /// What was left, or which limit was met.
        detail: String,
    },
    /// NVRTC refused a program. The text is its log.
    #[error("the CUDA source does not compile:\n{0}")]
    Compile(String),
    /// A kernel faulted, which ruins the context for the whole process.
    #[error(
        "a GPU kernel faulted ({0}), in this call or an earlier one; CUDA cannot recover, so \
         restart the process. To find the kernel, set LUMAT_DEBUG=lines and LUMAT_POOL=off and \
         run under compute-sanitizer"
    )]
    Fatal(String),
    /// The call is not allowed here and now.
    #[error("{0}")]
    Misuse(String),
    /// Any other failure of a library call.
    #[error("{call} failed: {description}")]
    Call {
        /// The library function.
        call: &'static str,
        /// Its status code.
        status: i32,
        /// The library's words for the status.
        description: String,
    },
}
