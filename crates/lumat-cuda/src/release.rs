//! Clean-up that has to wait: for GPU work to end, or for a callback to return.
//!
//! Later calls poll the list. Clean-up runs foreign destructors, so never under a lock of ours.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use crate::event::Event;
use crate::{callback, driver, lock};

struct Pending {
    events: Vec<Arc<Event>>,
    clean_up: Box<dyn FnOnce() + Send>,
}

static PENDING: Mutex<Vec<Pending>> = Mutex::new(Vec::new());
/// Lets the usual poll skip the lock.
static ANY_PENDING: AtomicBool = AtomicBool::new(false);

/// Runs `clean_up` in a later poll, once all of `events` are done.
pub(crate) fn after(events: Vec<Arc<Event>>, clean_up: Box<dyn FnOnce() + Send>) {
    let mut pending = lock(&PENDING);
    pending.push(Pending { events, clean_up });
    ANY_PENDING.store(true, Ordering::Relaxed);
}

/// Runs `clean_up` now if CUDA may be called, later if in a callback, and never in a fork.
pub(crate) fn outside_callback(clean_up: impl FnOnce() + Send + 'static) {
    if driver::is_forked() {
        std::mem::forget(clean_up);
    } else if callback::is_running() {
        after(Vec::new(), Box::new(clean_up));
    } else {
        clean_up();
    }
}

/// Runs the clean-up whose time has come.
pub(crate) fn poll() {
    if !ANY_PENDING.load(Ordering::Relaxed) || driver::driver().is_err() {
        return;
    }
    // The list is taken out, because a callback may want the lock while the driver is busy.
    let taken = {
        let mut pending = lock(&PENDING);
        ANY_PENDING.store(false, Ordering::Relaxed);
        std::mem::take(&mut *pending)
    };
    for Pending { events, clean_up } in taken {
        // After a fatal error no work runs any more, so a failed query counts as done.
        if events.iter().all(|event| event.is_done().unwrap_or(true)) {
            clean_up();
        } else {
            after(events, clean_up);
        }
    }
}
