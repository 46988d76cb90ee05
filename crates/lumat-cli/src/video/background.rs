//! Threads that write the files of frames. Each takes one at a time, so memory is bounded.

use std::sync::mpsc::{self, SyncSender};
use std::sync::{Arc, Mutex, OnceLock};
use std::thread::{self, JoinHandle};

use lumat::{Device, Error, Result, Stream};
use lumat_cuda::lock;

use crate::profile::Profile;

pub(crate) type Task = Box<dyn FnOnce() -> Result<()> + Send>;

pub(super) struct Background {
    queue: SyncSender<Task>,
    threads: Vec<JoinHandle<()>>,
    first_error: Arc<OnceLock<Error>>,
}

impl Background {
    pub(super) fn new(threads: usize, device: Device, profile: &Profile) -> Result<Self> {
        let (queue, tasks) = mpsc::sync_channel::<Task>(0);
        let (tasks, first_error) = (Arc::new(Mutex::new(tasks)), Arc::new(OnceLock::new()));
        let start = |_| {
            let (tasks, errors, profile) = (tasks.clone(), first_error.clone(), profile.clone());
            let stream = Stream::new(device)?;
            Ok(thread::spawn(move || {
                for task in std::iter::from_fn(|| lock(&tasks).recv().ok()) {
                    if let Err(error) = profile.stage("write", &stream, task) {
                        errors.get_or_init(|| error);
                    }
                }
            }))
        };
        Ok(Self { queue, threads: (0..threads).map(start).collect::<Result<_>>()?, first_error })
    }

    /// Fails if an earlier task has.
    pub(super) fn add(&self, task: Task) -> Result<()> {
        drop(self.queue.send(task));
        self.first_error.get().cloned().map_or(Ok(()), Err)
    }

    pub(super) fn finish(self) -> Result<()> {
        drop(self.queue);
        self.threads.into_iter().for_each(|thread| drop(thread.join()));
        self.first_error.get().cloned().map_or(Ok(()), Err)
    }
}
