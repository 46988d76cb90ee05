//! Pairing each input with the names of its outputs.

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};

use lumat::{Error, FileFormat, Result};
use lumat_core::ensure;

use crate::batch::folder::{self, Found};
use crate::batch::names_a_folder;
use crate::console::io_error;
use crate::picture;

pub(super) struct Job {
    pub(super) input: PathBuf,
    pub(super) destination: Option<Destination>,
    /// Why the job cannot be done, if that is known already.
    pub(super) error: Option<Error>,
}

pub(super) struct Destination {
    /// The file for the pipeline's image.
    pub(super) path: PathBuf,
    /// What the names of the files for other results start with.
    stem: PathBuf,
}

impl Destination {
    pub(super) fn of_file(path: &Path) -> Self {
        Self { path: path.into(), stem: path.with_extension("") }
    }

    /// `out.png` has `out.NAME.EXTENSION` beside it.
    pub(super) fn beside(&self, name: &str, extension: &OsStr) -> PathBuf {
        self.stem.with_added_extension(name).with_added_extension(extension)
    }

    /// The place for `name` in `folder`. With a namesake, as `a.jpg` is for `a.png`, new names
    /// include the old extension.
    fn in_folder(
        folder: &Path,
        name: &Path,
        format: Option<FileFormat>,
        has_namesake: bool,
    ) -> Self {
        let same_name = folder.join(name);
        let stem = if has_namesake { same_name.clone() } else { same_name.with_extension("") };
        let new_format = format.filter(|&format| FileFormat::from_path(name).ok() != Some(format));
        let path = new_format.map_or(same_name, |it| stem.with_added_extension(it.extension()));
        Self { path, stem }
    }
}

pub(super) fn plan(
    input: &Path,
    output: Option<&Path>,
    format: Option<FileFormat>,
) -> Result<Vec<Job>> {
    let name = if picture::is_sample(input) {
        Path::new("sample.png")
    } else if input.metadata().map_err(|error| io_error(input.display(), &error))?.is_dir() {
        return plan_folder(input, output, format);
    } else {
        input.file_name().map_or(input, Path::new)
    };
    let destination = output.map(|output| single_destination(name, output, format)).transpose()?;
    Ok(vec![Job { input: input.into(), destination, error: None }])
}

fn single_destination(
    name: &Path,
    output: &Path,
    format: Option<FileFormat>,
) -> Result<Destination> {
    let destination = if names_a_folder(output) {
        Destination::in_folder(output, name, format, false)
    } else {
        Destination::of_file(output)
    };
    let named = FileFormat::from_path(&destination.path)?;
    ensure!(
        format.is_none_or(|format| format == named),
        "{} is a {named} file, and --format names another format; leave --format out",
        output.display()
    );
    Ok(destination)
}

fn plan_folder(
    input: &Path,
    output: Option<&Path>,
    format: Option<FileFormat>,
) -> Result<Vec<Job>> {
    let found = folder::pictures(input, output.map(|it| (it, "is the output folder")).as_slice());
    ensure!(!found.is_empty(), "{} holds no pictures", input.display());
    if let Some(output) = output {
        ensure!(
            output.is_dir() || !(output.exists() || FileFormat::from_path(output).is_ok()),
            "the input is a folder, so -o takes a folder, not the file {}; --format picks the format",
            output.display()
        );
        fs::create_dir_all(output).map_err(|error| io_error(output.display(), &error))?;
    }
    let namesakes = folder::have_namesakes(&found);
    let job = |(Found { relative, error }, has_namesake)| {
        let destination =
            output.map(|it| Destination::in_folder(it, &relative, format, has_namesake));
        Job { input: input.join(relative), destination, error }
    };
    Ok(found.into_iter().zip(namesakes).map(job).collect())
}
