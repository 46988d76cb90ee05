//! State that a forked child must not inherit.
//!
//! A child has only the thread that forked. Any lock or half-done initialisation that another
//! thread held at that moment stays held for ever, and a pool has lost its workers.

use std::marker::PhantomData;
use std::ops::Deref;
use std::ptr;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicUsize};

static GENERATION: AtomicUsize = AtomicUsize::new(0);

/// A number that is higher in a child than in its parent, once [`watch`] has been called.
#[inline]
pub(crate) fn generation() -> usize {
    GENERATION.load(Relaxed)
}

/// Starts counting forks. Threads that race here add a hook each, which does no harm.
pub(crate) fn watch() {
    static IS_WATCHING: AtomicBool = AtomicBool::new(false);
    if IS_WATCHING.load(Acquire) {
        return;
    }
    #[cfg(unix)]
    {
        type Hook = Option<extern "C" fn()>;
        unsafe extern "C" {
            fn pthread_atfork(prepare: Hook, parent: Hook, child: Hook) -> i32;
        }
        extern "C" fn in_child() {
            GENERATION.fetch_add(1, Relaxed);
        }
        // SAFETY: the hook only adds to an atomic, which is allowed after a fork.
        unsafe { pthread_atfork(None, None, Some(in_child)) };
    }
    IS_WATCHING.store(true, Release);
}

struct Made<T> {
    generation: usize,
    value: T,
}

/// A `LazyLock` for statics that CPU operations use: it never waits, and a forked child makes its
/// own value. The parent's is left as it is, since it may be in any state.
pub struct PerProcess<T> {
    made: AtomicPtr<Made<T>>,
    make: fn() -> T,
    /// Threads share the value.
    shared: PhantomData<T>,
}

impl<T> PerProcess<T> {
    /// Threads that meet at the first use may each call `make`; one value is kept.
    pub const fn new(make: fn() -> T) -> Self {
        Self { made: AtomicPtr::new(ptr::null_mut()), make, shared: PhantomData }
    }

    #[cold]
    fn replace(&self, stale: *mut Made<T>) -> &T {
        watch();
        let new = Box::into_raw(Box::new(Made { generation: generation(), value: (self.make)() }));
        let kept = self.made.compare_exchange(stale, new, AcqRel, Acquire).map(|_| new);
        // SAFETY: a box that lost the race was never shared, and one that won is never freed.
        unsafe { &(*kept.inspect_err(|_| drop(Box::from_raw(new))).unwrap_or_else(|it| it)).value }
    }
}

impl<T> Deref for PerProcess<T> {
    type Target = T;

    #[inline]
    fn deref(&self) -> &T {
        let made = self.made.load(Acquire);
        // SAFETY: the pointer is null, or a box that is never freed.
        match unsafe { made.as_ref() } {
            Some(made) if made.generation == generation() => &made.value,
            _ => self.replace(made),
        }
    }
}
