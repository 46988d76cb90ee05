//! The threads that all parallel work runs on.
//!
//! They are not rayon's global pool, which cannot be started again in a forked child.

use std::sync::OnceLock;

use lumat_cuda::PerProcess;
use rayon::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

/// Our pool, unless the caller is a worker of some pool, which then serves, or threads cannot start.
fn pool() -> Option<&'static ThreadPool> {
    static POOL: PerProcess<OnceLock<Option<ThreadPool>>> = PerProcess::new(OnceLock::new);
    if is_worker() {
        return None;
    }
    let start = || ThreadPoolBuilder::new().thread_name(|index| format!("lumat-{index}")).build();
    POOL.get_or_init(|| start().ok()).as_ref()
}

fn is_worker() -> bool {
    rayon::current_thread_index().is_some()
}

/// The threads that CPU operations use: all cores, or `RAYON_NUM_THREADS`.
pub fn threads() -> usize {
    match pool() {
        Some(pool) => pool.current_num_threads(),
        None if is_worker() => rayon::current_num_threads(),
        None => 1,
    }
}

/// Calls `job` with each of `0..count`, in parallel.
pub(super) fn for_each_job(count: usize, job: &(dyn Fn(usize) + Sync)) {
    let share_out = || (0..count).into_par_iter().with_max_len(1).for_each(job);
    match pool() {
        Some(pool) => pool.install(share_out),
        None if is_worker() => share_out(),
        None => (0..count).for_each(job),
    }
}

#[cfg(all(test, unix))]
mod tests {
    use std::sync::{Barrier, Mutex, mpsc};

    use super::*;
    use crate::testing::{passes_in_child, passes_in_fork};

    /// Returns only if three jobs run at the same time.
    fn meet() {
        let barrier = Barrier::new(3);
        for_each_job(3, &|_| _ = barrier.wait());
    }

    #[test]
    fn children_and_grandchildren_work_in_parallel() {
        passes_in_child(&[("RAYON_NUM_THREADS", "3")], || {
            meet();
            passes_in_fork(|| {
                meet();
                passes_in_fork(meet);
                meet();
            });
            meet();
        });
    }

    #[test]
    fn a_lock_that_another_thread_holds_is_free_in_a_child() {
        static VALUE: PerProcess<Mutex<i32>> = PerProcess::new(Mutex::default);
        passes_in_child(&[], || {
            let ((locked, is_locked), (forked, has_forked)) = (mpsc::channel(), mpsc::channel());
            let holder = std::thread::spawn(move || {
                let mut value = VALUE.lock().unwrap();
                locked.send(()).unwrap();
                *value = has_forked.recv().unwrap();
            });
            is_locked.recv().unwrap();
            passes_in_fork(|| assert_eq!(*VALUE.lock().unwrap(), 0));
            forked.send(7).unwrap();
            holder.join().unwrap();
            assert_eq!(*VALUE.lock().unwrap(), 7);
        });
    }

    #[test]
    fn work_stays_in_the_callers_pool() {
        let theirs = ThreadPoolBuilder::new().num_threads(5).build().unwrap();
        theirs.install(|| {
            assert_eq!(threads(), 5);
            for_each_job(20, &|_| assert!(theirs.current_thread_index().is_some()));
        });
    }
}
