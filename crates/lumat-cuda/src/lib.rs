//! NVIDIA's libraries, loaded at run time. All of Lumat's FFI lives here; images do not.
//!
//! Nothing touches CUDA before the first call that needs it. This crate is unstable: depend on
//! `lumat`.

mod buffer;
mod cache;
mod callback;
mod copy;
pub mod cublas;
pub mod cufft;
mod driver;
mod error;
mod event;
mod fork;
pub mod gl;
mod gpu;
mod idle;
mod library;
mod module;
pub mod npp;
pub mod nvdec;
pub mod nvjpeg;
pub mod nvrtc;
pub mod nvtx;
mod ordering;
mod pages;
mod pinned;
mod pool;
mod release;
mod stream;

pub use buffer::{Buffer, Owner, ordinal_of};
pub use cache::{cache_folder, user_cache};
pub use copy::{Direction, RowCopy};
pub use driver::driver_version;
pub use error::{Error, Result};
pub use event::Timestamp;
pub use fork::PerProcess;
pub use gpu::{CurrentContext, Gpu, Properties};
pub use library::prefer_library_folders;
pub use module::{Function, LaunchShape, Module};
pub use ordering::{Access, Submission};
pub use pages::prefer_huge_pages;
pub use pool::{Pool, PoolStatistics};
pub use stream::Stream;

use std::sync::{Mutex, MutexGuard, PoisonError};

/// Locks a mutex whose contents stay valid even if a holder panicked, as all of Lumat's do.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
