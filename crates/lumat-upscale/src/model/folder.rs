//! A folder of models, whose names say what each is for.

use std::path::{Path, PathBuf};
use std::{fmt, fs};

use lumat_core::{Error, ErrorKind, Result, invalid};

use super::files::{EXTENSIONS, extension_of};

const SCALE: &str = "scale2.0x";

/// What a model was trained for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    Noise(u32),
    Scale,
    NoiseScale(u32),
}

impl Role {
    /// From a name such as `noise1_scale2.0x_model.bin`, whatever stands in front.
    pub(crate) fn of(path: &Path) -> Option<Self> {
        let stem = path.file_stem()?.to_string_lossy().to_lowercase();
        let mut words = stem.strip_suffix("_model").unwrap_or(&stem).rsplit('_').peekable();
        let scales = words.next_if_eq(&SCALE).is_some();
        let level = words.next().and_then(|word| word.strip_prefix("noise")?.parse().ok());
        match scales {
            true => Some(level.map_or(Self::Scale, Self::NoiseScale)),
            false => level.map(Self::Noise),
        }
    }
}

/// The usual name of its file, without the extension.
impl fmt::Display for Role {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Noise(level) => write!(formatter, "noise{level}_model"),
            Self::Scale => write!(formatter, "{SCALE}_model"),
            Self::NoiseScale(level) => write!(formatter, "noise{level}_{SCALE}_model"),
        }
    }
}

pub(crate) struct Folder {
    /// In order of name, and among namesakes the quickest to read first.
    files: Vec<(Role, PathBuf)>,
}

impl Folder {
    pub(crate) fn read(path: &Path) -> Result<Self> {
        let entries = fs::read_dir(path).and_then(Iterator::collect::<std::io::Result<Vec<_>>>);
        let entries = entries.map_err(|error| {
            Error::new(ErrorKind::Io, format!("cannot read the model folder: {error}"))
                .context(path.display())
        })?;
        let rank = |path: &Path| EXTENSIONS.iter().position(|&known| known == extension_of(path));
        let paths = entries.iter().map(fs::DirEntry::path).filter(|path| rank(path).is_some());
        // macOS leaves hidden namesakes of files on other systems' disks.
        let is_hidden = |path: &PathBuf| {
            path.file_name().is_some_and(|name| name.as_encoded_bytes()[0] == b'.')
        };
        let mut files: Vec<_> = paths
            .filter(|path| !is_hidden(path))
            .filter_map(|path| Some((Role::of(&path)?, path)))
            .collect();
        files.sort_by_key(|(_, path)| (path.with_extension(""), rank(path)));
        files.dedup_by_key(|(_, path)| path.with_extension(""));
        Ok(Self { files })
    }

    pub(crate) fn has(&self, role: Role) -> bool {
        self.files.iter().any(|file| file.0 == role)
    }

    /// The one file for a role that the folder [has](Self::has).
    pub(crate) fn file(&self, role: Role) -> Result<PathBuf> {
        let mut paths = self.files.iter().filter(|file| file.0 == role).map(|file| &file.1);
        match (paths.next(), paths.next()) {
            (Some(first), Some(second)) => Err(invalid!(
                "both {} and {} could be the {role}; give one of them as the model",
                first.display(),
                second.display()
            )),
            (first, _) => first.cloned().ok_or_else(|| invalid!("there is no {role}")),
        }
    }

    /// For a message.
    pub(crate) fn listing(&self) -> String {
        let names: Vec<_> =
            self.files.iter().filter_map(|file| file.1.file_name()?.to_str()).collect();
        if names.is_empty() { "no models".into() } else { names.join(", ") }
    }
}
