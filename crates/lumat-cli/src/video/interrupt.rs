//! Ctrl-C as a request to stop after this frame, so that files are finished. A second one kills.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, LazyLock, Once};

use signal_hook::consts;
use signal_hook::flag;

/// What a shell reports for a command that Ctrl-C ended.
pub(crate) const STATUS: u8 = 130;

static IS_ASKED: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);

pub(super) fn watch() {
    static ONCE: Once = Once::new();
    ONCE.call_once(|| {
        for signal in [consts::SIGINT, consts::SIGTERM] {
            drop(flag::register_conditional_default(signal, IS_ASKED.clone()));
            drop(flag::register(signal, IS_ASKED.clone()));
        }
    });
}

pub(crate) fn is_asked() -> bool {
    IS_ASKED.load(Relaxed)
}
