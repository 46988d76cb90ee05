//! Making sure that an output replaces neither an input nor another output.

use std::collections::{HashMap, HashSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use lumat::Result;
use lumat_core::ensure;
use lumat_cuda::lock;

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

pub(crate) struct Outputs {
    inputs: HashSet<Identity>,
    /// What each output is for, which is mostly an input.
    owners: Mutex<HashMap<PathBuf, PathBuf>>,
}

impl Outputs {
    /// `planned` has the outputs that are known already, each with its owner.
    pub(crate) fn new(inputs: &[&Path], planned: Vec<(PathBuf, PathBuf)>) -> Self {
        Self {
            inputs: inputs.iter().copied().filter_map(identity).collect(),
            // In reverse, so that the first owner of a name keeps it.
            owners: Mutex::new(planned.into_iter().rev().collect()),
        }
    }

    /// Checks that `path` may be written for `claimant`, and makes the folder for it.
    pub(crate) fn claim(&self, path: &Path, claimant: &Path) -> Result<()> {
        // First, because a path through a missing folder leads nowhere until that exists.
        let folder = path.parent().unwrap_or(path);
        fs::create_dir_all(folder).map_err(|error| io_error(folder.display(), &error))?;
        let real = Path::new(".").join(folder).canonicalize().ok();
        let real = real.zip(path.file_name()).map(|(folder, name)| folder.join(name));
        let shown = path.display();
        for name in [path.into()].into_iter().chain(real) {
            let owner = lock(&self.owners).entry(name).or_insert(claimant.into()).clone();
            ensure!(
                owner == claimant,
                "{}: {shown} is also the output for {}; rename one of them",
                claimant.display(),
                owner.display()
            );
        }
        self.check(path)
    }

    /// Checks only that `path` is no input, and remembers nothing.
    pub(crate) fn check(&self, path: &Path) -> Result<()> {
        ensure!(
            !identity(path).is_some_and(|file| self.inputs.contains(&file)),
            "{} is an input, and inputs are never overwritten; choose another output",
            path.display()
        );
        Ok(())
    }
}
