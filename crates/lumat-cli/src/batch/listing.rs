//! The pictures of input folders that go together.

use std::path::{Path, PathBuf};

use lumat::{Error, Result};
use lumat_core::{ensure, invalid};

use super::folder::{self, Found};
use crate::picture;

pub(crate) struct Listing<'a> {
    /// The folders that are not gone into, each with the reason.
    skipped: Vec<(&'a Path, &'static str)>,
    /// Every picture so far, paired or not.
    pub(crate) all: Vec<PathBuf>,
}

impl<'a> Listing<'a> {
    pub(crate) fn new(
        inputs: impl Iterator<Item = &'a Path>,
        outputs: impl Iterator<Item = &'a Path>,
    ) -> Self {
        let inputs = inputs.map(|it| (it, "is another input"));
        let skipped = inputs.chain(outputs.map(|it| (it, "is an output folder"))).collect();
        Self { skipped, all: Vec::new() }
    }

    /// The pictures under `top`, and the files with one of the extensions `also`.
    pub(crate) fn list(&mut self, top: &Path, also: &'static [&'static str]) -> Result<Vec<Found>> {
        let found = folder::pictures_and(also, top, &self.skipped);
        ensure!(!found.is_empty(), "{} holds no pictures", top.display());
        self.all.extend(found.iter().map(|it| top.join(&it.relative)));
        Ok(found)
    }
}

/// Each picture with what its files in output folders are called, less their extension.
pub(crate) fn with_stems(found: &[Found]) -> impl Iterator<Item = (&Found, PathBuf)> {
    found.iter().zip(folder::have_namesakes(found)).map(|(found, has_namesake)| {
        let name = &found.relative;
        (found, if has_namesake { name.clone() } else { name.with_extension("") })
    })
}

/// Likewise, for an input that is one file.
pub(crate) fn stem_of_file(path: &Path) -> PathBuf {
    path.file_stem().filter(|_| !picture::is_sample(path)).map_or("sample".into(), PathBuf::from)
}

pub(crate) fn lacks_partner(path: &Path, other_top: &Path) -> Error {
    invalid!("{}: {} has no picture of that name or time", path.display(), other_top.display())
}
