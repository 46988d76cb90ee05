//! Compiling kernels where there is no GPU to run them.

use std::cell::Cell;

use crate::Device;

thread_local! {
    static ARCHITECTURE: Cell<Option<u32>> = const { Cell::new(None) };
}

/// Runs `body`, in which each operation on the CPU also compiles the kernels that a GPU of
/// `architecture` (90 for `sm_90`) would run for it.
pub fn rehearse<R>(architecture: u32, body: impl FnOnce() -> R) -> R {
    let outer = ARCHITECTURE.replace(Some(architecture));
    let result = body();
    ARCHITECTURE.set(outer);
    result
}

/// The architecture of the enclosing [`rehearse`].
pub fn rehearsed_architecture() -> Option<u32> {
    ARCHITECTURE.get()
}

/// Whether work on `device` needs kernels, to run them or to rehearse them.
pub fn launches_on(device: Device) -> bool {
    device != Device::Cpu || rehearsed_architecture().is_some()
}
