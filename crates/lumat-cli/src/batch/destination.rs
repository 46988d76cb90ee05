//! An output that is one file, or a folder with a file for each input.

use std::path::{Path, PathBuf};

use lumat::{FileFormat, Result};
use lumat_core::ensure;

use super::{names_a_folder, parse_format};

pub(crate) struct Destination {
    pub(crate) path: PathBuf,
    /// The format of its files, if that is one that Lumat writes.
    pub(crate) extension: Option<&'static str>,
    is_folder: bool,
}

impl Destination {
    /// The usual extension of a picture's format, or of a cloud's.
    pub(crate) fn parse_extension(text: &str) -> Result<&'static str> {
        match text.trim_start_matches('.').eq_ignore_ascii_case("ply") {
            true => Ok("ply"),
            false => parse_format(text).map(FileFormat::extension),
        }
    }

    /// A folder's files have the `usual` format, unless `--format` gave one. With `is_batch`, the
    /// input is a folder.
    pub(crate) fn new(
        path: &Path,
        format: Option<&'static str>,
        usual: &'static str,
        is_batch: bool,
    ) -> Result<Self> {
        let named = path.extension().and_then(|it| Self::parse_extension(it.to_str()?).ok());
        let is_folder = names_a_folder(path) || (is_batch && named.is_none() && !path.exists());
        let shown = path.display();
        ensure!(
            is_folder || !is_batch,
            "the input has many pictures, so each output is a folder, not the file {shown}; --format picks \
             the format"
        );
        ensure!(
            is_folder || format.is_none() || format == named,
            "--format names another format than {shown}; leave --format out"
        );
        let extension = if is_folder { format.or(Some(usual)) } else { named };
        Ok(Self { path: path.into(), extension, is_folder })
    }

    /// Refuses a format that does not hold `what`.
    pub(crate) fn check(&self, what: &str, extensions: &[&str]) -> Result<()> {
        ensure!(
            self.extension.is_some_and(|it| extensions.contains(&it)),
            "{}: the {what} is written as one of .{}",
            self.path.display(),
            extensions.join(", .")
        );
        Ok(())
    }

    /// The file for an input whose outputs are called `stem`.
    pub(crate) fn file(&self, stem: &Path) -> PathBuf {
        match self.extension.filter(|_| self.is_folder) {
            Some(extension) => self.path.join(stem).with_added_extension(extension),
            None => self.path.clone(),
        }
    }
}
