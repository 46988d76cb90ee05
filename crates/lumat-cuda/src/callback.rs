//! Host functions queued on a stream. CUDA must not be called while one runs.

use std::cell::Cell;
use std::ffi::c_void;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};

use crate::driver::call;
use crate::{Result, Stream};

pub(crate) type Function = Box<dyn FnOnce() + Send>;

static QUEUED: AtomicU64 = AtomicU64::new(0);

/// Where a callback stands in the GPUs' work.
#[derive(Clone, Copy)]
struct Place {
    /// The numbers of the GPU and of its stream.
    stream: (usize, usize),
    number: u64,
}

thread_local! {
    static RUNNING: Cell<Option<Place>> = const { Cell::new(None) };
}

/// Whether this thread is inside a stream callback.
pub(crate) fn is_running() -> bool {
    RUNNING.get().is_some()
}

/// The number that the next callback will get. Work that is queued by now comes before it.
pub(crate) fn next_number() -> u64 {
    QUEUED.load(SeqCst)
}

/// Whether this thread is inside a callback on `stream` that is numbered `number` or higher.
pub(crate) fn is_running_from(stream: &Stream, number: u64) -> bool {
    RUNNING.get().is_some_and(|place| place.stream == identity(stream) && place.number >= number)
}

fn identity(stream: &Stream) -> (usize, usize) {
    (stream.gpu().ordinal(), stream.raw())
}

pub(crate) fn enqueue(stream: &Stream, function: Function) -> Result<()> {
    let context = stream.gpu().enter()?;
    let place = Place { stream: identity(stream), number: QUEUED.fetch_add(1, SeqCst) };
    let function = Box::into_raw(Box::new((function, place)));
    // SAFETY: `run` takes the box back exactly once, or we do if nothing was queued.
    unsafe {
        call!(context.driver, cuLaunchHostFunc(stream.handle(), run, function.cast()))
            .inspect_err(|_| drop(Box::from_raw(function)))
    }
}

unsafe extern "C" fn run(function: *mut c_void) {
    // SAFETY: `enqueue` made the pointer from this box.
    let (function, place) = *unsafe { Box::from_raw(function.cast::<(Function, Place)>()) };
    RUNNING.set(Some(place));
    // The panic hook has already reported a panic, and it must not unwind into the driver.
    drop(catch_unwind(AssertUnwindSafe(function)));
    RUNNING.set(None);
}
