//! What GPU back ends are made of: source files, their compilation, and queued work.

mod rehearsal;
mod source;
mod table;
mod work;
mod zeros;

pub use lumat_cuda::LaunchShape;
pub use rehearsal::{rehearse, rehearsed_architecture};
pub(crate) use source::{BuildSettings, program, starting_early};
pub use source::{KernelDebug, Source, headers, is_portable, set_kernel_debug};
pub use table::Table;
pub(crate) use work::stream_for;
pub use work::{Work, driver_copy};
pub use zeros::Zeros;
