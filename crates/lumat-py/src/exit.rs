//! Keeping daemon threads out of our code while the interpreter ends.
//!
//! Before 3.14, Python kills such a thread by unwinding it, which Rust's frames do not survive; and
//! the driver may be torn down under one. So at the exit, calls in progress are waited for, and any
//! later call from another thread sleeps for good, as it does in Python 3.14.

use std::cell::Cell;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::thread::{self, ThreadId};
use std::time::{Duration, Instant};

use lumat_cuda::PerProcess;
use pyo3::prelude::*;

/// A kernel that never ends must not keep the process alive.
const LONGEST_WAIT: Duration = Duration::from_secs(10);

static THREADS_INSIDE: PerProcess<AtomicUsize> = PerProcess::new(AtomicUsize::default);
static EXITING_THREAD: OnceLock<ThreadId> = OnceLock::new();

thread_local! {
    static DEPTH: Cell<usize> = const { Cell::new(0) };
}

/// Held round code that may lose the GIL: by releasing it, or by calling Python.
pub(crate) struct Inside(&'static AtomicUsize);

impl Inside {
    pub(crate) fn enter(py: Python<'_>) -> Self {
        let threads = &*THREADS_INSIDE;
        if DEPTH.replace(DEPTH.get() + 1) == 0 {
            if EXITING_THREAD.get().is_some_and(|&exiting| exiting != thread::current().id()) {
                py.detach(|| {
                    loop {
                        thread::park()
                    }
                })
            }
            threads.fetch_add(1, SeqCst);
        }
        Self(threads)
    }
}

impl Drop for Inside {
    fn drop(&mut self) {
        if DEPTH.replace(DEPTH.get() - 1) == 1 {
            self.0.fetch_sub(1, SeqCst);
        }
    }
}

/// Runs `work` without the GIL.
pub(crate) fn detached<R: Send>(py: Python<'_>, work: impl FnOnce() -> R + Send) -> R {
    let _inside = Inside::enter(py);
    py.detach(work)
}

#[pyfunction]
pub(crate) fn stop_other_threads(py: Python<'_>) {
    EXITING_THREAD.get_or_init(|| thread::current().id());
    let start = Instant::now();
    py.detach(|| {
        while THREADS_INSIDE.load(SeqCst) > 0 && start.elapsed() < LONGEST_WAIT {
            thread::sleep(Duration::from_millis(1));
        }
    });
}
