//! Threads that take jobs in turn, each with a stream of its own.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::mpsc;

use lumat::{Device, Result, Stream};

/// Calls `work` with each number below `jobs`, and gives `report` the outcomes in that order. Once
/// it says no, no more jobs are started.
pub(crate) fn run_in_order<T: Send>(
    jobs: usize,
    threads: usize,
    device: Device,
    work: &(dyn Fn(usize, Result<Stream>) -> T + Sync),
    report: &mut dyn FnMut(T) -> bool,
) {
    let next = &AtomicUsize::new(0);
    let (sender, receiver) = mpsc::channel();
    let take_jobs = move || {
        let stream = Stream::new(device);
        loop {
            let index = next.fetch_add(1, Relaxed);
            if index >= jobs {
                break;
            }
            drop(sender.send((index, work(index, stream.clone()))));
        }
    };
    std::thread::scope(|scope| {
        for take_jobs in std::iter::repeat_n(take_jobs, threads.min(jobs)) {
            scope.spawn(take_jobs);
        }
        let (mut early, mut reported) = (BTreeMap::new(), 0);
        for (index, outcome) in receiver {
            early.insert(index, outcome);
            while let Some(outcome) = early.remove(&reported) {
                reported += 1;
                if !report(outcome) {
                    next.store(jobs, Relaxed);
                }
            }
        }
    });
}
