//! Finding the pictures in a folder and the folders below it.

use std::collections::{BTreeSet, HashMap, HashSet, VecDeque};
use std::path::{Path, PathBuf};
use std::{fs, io};

use lumat::{Error, FileFormat};
use lumat_io::names::name_order;

use crate::console::{self, io_error};

/// A picture, or a folder that could not be listed.
pub(crate) struct Found {
    /// The path from the top folder.
    pub(crate) relative: PathBuf,
    pub(crate) error: Option<Error>,
}

/// The pictures under `top` in order of name, apart from hidden ones and those under the
/// folders in `skipped`, each of which comes with the reason, as "is the output folder".
pub(crate) fn pictures(top: &Path, skipped: &[(&Path, &'static str)]) -> Vec<Found> {
    pictures_and(&[], top, skipped)
}

/// Likewise, and the files whose extension is one of `also`.
pub(crate) fn pictures_and(
    also: &'static [&'static str],
    top: &Path,
    skipped: &[(&Path, &'static str)],
) -> Vec<Found> {
    let real = |&(folder, reason): &(&Path, _)| Some((folder.canonicalize().ok()?, reason));
    let skipped = skipped.iter().filter_map(real).collect();
    find(Search { top: top.into(), skipped, also, descends: true, ..Search::default() })
}

/// The pictures of `top`, without those of the folders below.
pub(crate) fn pictures_at_top(top: &Path) -> Vec<Found> {
    find(Search { top: top.into(), ..Search::default() })
}

fn find(mut search: Search) -> Vec<Found> {
    search.folders.push_back(PathBuf::new());
    while let Some(folder) = search.folders.pop_front() {
        if let Err(error) = search.list(&folder) {
            let error = Some(io_error(search.top.join(&folder).display(), &error));
            search.found.push(Found { relative: folder, error });
        }
    }
    if let Some(example) = search.others.iter().min() {
        let (count, example) = (search.others.len(), example.display());
        let extensions = search.others.iter().filter_map(|it| it.extension());
        let kinds = BTreeSet::from_iter(extensions.map(|it| it.to_string_lossy().to_lowercase()));
        let kinds = String::from_iter(kinds.iter().take(10).map(|it| format!(" .{it}")));
        console::note(format_args!(
            "skipping {count} file(s) of kinds that are not read{kinds}, as {example}"
        ));
    }
    search.found.sort_by_cached_key(|found| (name_order(&found.relative), found.relative.clone()));
    search.found
}

pub(crate) fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    path.extension().is_some_and(|own| extensions.iter().any(|it| own.eq_ignore_ascii_case(it)))
}

/// A picture's path without its extension, and in lower case, which some file systems ignore.
pub(crate) fn stem_of(path: &Path) -> String {
    path.with_extension("").to_string_lossy().to_lowercase()
}

/// Whether each picture has a namesake, as `a.jpg` is for `a.png`.
pub(crate) fn have_namesakes(found: &[Found]) -> Vec<bool> {
    let mut counts = HashMap::<_, usize>::new();
    for found in found {
        *counts.entry(stem_of(&found.relative)).or_default() += 1;
    }
    found.iter().map(|found| counts[&stem_of(&found.relative)] > 1).collect()
}

#[derive(Default)]
struct Search {
    top: PathBuf,
    descends: bool,
    also: &'static [&'static str],
    skipped: HashMap<PathBuf, &'static str>,
    /// Links wait at the back, so that a folder with two names is read under its own.
    folders: VecDeque<PathBuf>,
    visited: HashSet<PathBuf>,
    found: Vec<Found>,
    others: Vec<PathBuf>,
}

impl Search {
    fn list(&mut self, folder: &Path) -> io::Result<()> {
        let path = self.top.join(folder);
        let real = path.canonicalize()?;
        if let Some(reason) = self.reason_to_skip(folder, &real)? {
            console::note(format_args!("skipping {}, which {reason}", path.display()));
            return Ok(());
        }
        self.visited.insert(real);
        let mut entries = fs::read_dir(&path)?.collect::<io::Result<Vec<_>>>()?;
        entries.retain(|entry| !entry.file_name().as_encoded_bytes().starts_with(b"."));
        entries.sort_by_key(fs::DirEntry::file_name);
        for entry in entries {
            let (relative, kind) = (folder.join(entry.file_name()), entry.file_type()?);
            if kind.is_dir() {
                self.folders.push_front(relative);
            } else if kind.is_symlink() && entry.path().is_dir() {
                self.folders.push_back(relative);
            } else if FileFormat::from_path(&relative).is_ok()
                || has_extension(&relative, self.also)
            {
                self.found.push(Found { relative, error: None });
            } else {
                self.others.push(entry.path());
            }
        }
        Ok(())
    }

    fn reason_to_skip(&self, folder: &Path, real: &Path) -> io::Result<Option<&'static str>> {
        let Some(parent) = folder.parent() else { return Ok(None) };
        let holds = |path: &Path| path.canonicalize().map(|path| path.starts_with(real));
        Ok(if !self.descends {
            Some("is a folder; -r 1 goes into those")
        } else if holds(&self.top)? || holds(&self.top.join(parent))? {
            Some("links to a folder that holds it")
        } else if self.visited.contains(real) {
            Some("has been read under another name")
        } else {
            self.skipped.get(real).copied()
        })
    }
}
