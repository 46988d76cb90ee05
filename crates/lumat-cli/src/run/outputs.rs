//! Making sure that an output replaces neither an input nor another output.

use std::collections::{HashMap, HashSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use lumat::Result;
use lumat_core::ensure;
use lumat_cuda::lock;

use super::jobs::Job;
use crate::console::io_error;

/// What a file is, whichever name or link reaches it.
#[cfg(unix)]
type Identity = (u64, u64);
#[cfg(not(unix))]
type Identity = PathBuf;

#[cfg(unix)]
fn identity(path: &Path) -> Option<Identity> {
    use std::os::unix::fs::MetadataExt;
    path.metadata().ok().map(|metadata| (metadata.dev(), metadata.ino()))
}

#[cfg(not(unix))]
fn identity(path: &Path) -> Option<Identity> {
    path.canonicalize().ok()
}

pub(super) struct Outputs {
    inputs: HashSet<Identity>,
    /// The input that each output is for.
    owners: Mutex<HashMap<PathBuf, PathBuf>>,
}

impl Outputs {
    pub(super) fn new<'a>(jobs: &'a [Job], more_inputs: impl Iterator<Item = &'a Path>) -> Self {
        let inputs = jobs.iter().map(|job| job.input.as_path()).chain(more_inputs);
        let owner = |job: &Job| Some((job.destination.as_ref()?.path.clone(), job.input.clone()));
        Self {
            inputs: inputs.filter_map(identity).collect(),
            // In reverse, so that the first job with a name keeps it.
            owners: Mutex::new(jobs.iter().rev().filter_map(owner).collect()),
        }
    }

    /// Checks that `job` may write `path`, and makes the folder for it.
    pub(super) fn claim(&self, path: &Path, job: &Job) -> Result<()> {
        let owner = lock(&self.owners).entry(path.into()).or_insert(job.input.clone()).clone();
        let (shown, input) = (path.display(), job.input.display());
        ensure!(
            owner == job.input,
            "{input}: {shown} is also the output for {}; rename one of them",
            owner.display()
        );
        // First, because a path through a missing folder leads nowhere until that exists.
        if let Some(folder) = path.parent() {
            fs::create_dir_all(folder).map_err(|error| io_error(folder.display(), &error))?;
        }
        ensure!(
            !identity(path).is_some_and(|file| self.inputs.contains(&file)),
            "{shown} is an input, and inputs are never overwritten; choose another output"
        );
        Ok(())
    }
}
