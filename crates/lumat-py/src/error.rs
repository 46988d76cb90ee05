//! Lumat's errors as Python's exceptions.

use lumat::ErrorKind;
use pyo3::exceptions::{PyMemoryError, PyOSError, PyRuntimeError, PyValueError};
use pyo3::{PyErr, PyResult, create_exception};

create_exception!(
    lumat,
    CudaError,
    PyRuntimeError,
    "A call into one of NVIDIA's libraries failed."
);
create_exception!(
    lumat,
    UnavailableError,
    CudaError,
    "A driver, library or GPU is missing or too old."
);
create_exception!(lumat, CompileError, CudaError, "CUDA source did not compile.");
create_exception!(
    lumat,
    FatalCudaError,
    CudaError,
    "A kernel faulted. The GPU is unusable until the process restarts."
);

pub(crate) fn exception(error: lumat::Error) -> PyErr {
    let message = error.to_string();
    match error.kind() {
        ErrorKind::InvalidArgument | ErrorKind::Decode => PyValueError::new_err(message),
        ErrorKind::OutOfMemory => PyMemoryError::new_err(message),
        ErrorKind::Io => PyOSError::new_err(message),
        ErrorKind::Unavailable => UnavailableError::new_err(message),
        ErrorKind::Compile => CompileError::new_err(message),
        ErrorKind::Fatal => FatalCudaError::new_err(message),
        _ => CudaError::new_err(message),
    }
}

pub(crate) trait OrRaise<T> {
    fn or_raise(self) -> PyResult<T>;
}

impl<T> OrRaise<T> for lumat::Result<T> {
    fn or_raise(self) -> PyResult<T> {
        self.map_err(exception)
    }
}

/// Returns an exception of the given type with a formatted message.
macro_rules! raise {
    ($type:ident, $($message:tt)+) => {
        return Err(pyo3::exceptions::$type::new_err(format!($($message)+)))
    };
}
pub(crate) use raise;
