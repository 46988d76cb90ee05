//! The one error type.

use std::fmt;

/// The result of anything that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What kind of thing went wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// An image, option or call that cannot work as given.
    InvalidArgument,
    /// A driver, library or GPU is missing or too old.
    Unavailable,
    /// An allocation failed. The process can carry on.
    OutOfMemory,
    /// CUDA source did not compile.
    Compile,
    /// A call into one of NVIDIA's libraries failed.
    Cuda,
    /// A kernel faulted. The GPU is unusable until the process restarts.
    Fatal,
    /// A file could not be read or written.
    Io,
    /// A file is damaged, too large, or of an unknown format.
    Decode,
}

/// A failure. Its message names the operation, the value and the remedy.
#[derive(Clone, Debug)]
pub struct Error {
    kind: ErrorKind,
    message: String,
}

impl Error {
    /// An error with the given message.
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into() }
    }

    /// What kind of thing went wrong.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// Puts the operation or file that failed in front of the message.
    #[cold]
    #[must_use]
    pub fn context(self, subject: impl fmt::Display) -> Self {
        Self::new(self.kind, format!("{subject}: {}", self.message))
    }
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.message)
    }
}

impl std::error::Error for Error {}

#[doc(hidden)]
impl From<lumat_cuda::Error> for Error {
    #[cold]
    fn from(error: lumat_cuda::Error) -> Self {
        use lumat_cuda::Error::*;
        let kind = match error {
            Unavailable(_) => ErrorKind::Unavailable,
            OutOfMemory { .. } => ErrorKind::OutOfMemory,
            Compile(_) => ErrorKind::Compile,
            Fatal(_) => ErrorKind::Fatal,
            Misuse(_) => ErrorKind::InvalidArgument,
            Call { .. } => ErrorKind::Cuda,
        };
        Self::new(kind, error.to_string())
    }
}

/// An [`ErrorKind::InvalidArgument`] error with a formatted message.
#[macro_export]
macro_rules! invalid {
    ($($message:tt)+) => {
        $crate::Error::new($crate::ErrorKind::InvalidArgument, format!($($message)+))
    };
}

/// An [`ErrorKind::Decode`] error with a formatted message.
#[macro_export]
macro_rules! unreadable {
    ($($message:tt)+) => {
        $crate::Error::new($crate::ErrorKind::Decode, format!($($message)+))
    };
}

/// Returns [`invalid!`] unless the condition holds.
#[macro_export]
macro_rules! ensure {
    ($condition:expr, $($message:tt)+) => {
        let holds: bool = $condition;
        if !holds {
            return Err($crate::invalid!($($message)+));
        }
    };
}
