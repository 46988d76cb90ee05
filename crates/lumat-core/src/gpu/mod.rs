//! What GPU back ends are made of: source files, their compilation, and queued work.

mod rehearsal;
mod source;
mod table;
mod work;
mod zeros;

pub use lumat_cuda::LaunchShape;
pub use rehearsal::{launches_on, rehearse, rehearsed_architecture};
pub(crate) use source::{BuildSettings, headers, program, starting_early};
pub use source::{KernelDebug, Source, is_portable, set_kernel_debug};
pub use table::Table;
pub(crate) use work::stream_for;
pub use work::{Work, driver_copy};
pub use zeros::Zeros;

/// The threads of a warp.
pub const WARP: usize = 32;
