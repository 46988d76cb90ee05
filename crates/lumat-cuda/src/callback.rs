//! Host functions queued on a stream. CUDA must not be called while one runs.

use std::cell::Cell;
use std::ffi::c_void;
use std::panic::{AssertUnwindSafe, catch_unwind};

use crate::driver::call;
use crate::{Result, Stream};

pub(crate) type Function = Box<dyn FnOnce() + Send>;

thread_local! {
    static RUNNING: Cell<bool> = const { Cell::new(false) };
}

/// Whether this thread is inside a stream callback.
pub(crate) fn is_running() -> bool {
    RUNNING.get()
}

pub(crate) fn enqueue(stream: &Stream, function: Function) -> Result<()> {
    let context = stream.gpu().enter()?;
    let function = Box::into_raw(Box::new(function));
    // SAFETY: `run` takes the box back exactly once, or we do if nothing was queued.
    unsafe {
        call!(context.driver, cuLaunchHostFunc(stream.handle(), run, function.cast()))
            .inspect_err(|_| drop(Box::from_raw(function)))
    }
}

unsafe extern "C" fn run(function: *mut c_void) {
    // SAFETY: `enqueue` made the pointer from this box.
    let function = unsafe { Box::from_raw(function.cast::<Function>()) };
    RUNNING.set(true);
    // The panic hook has already reported a panic, and it must not unwind into the driver.
    drop(catch_unwind(AssertUnwindSafe(function)));
    RUNNING.set(false);
}
