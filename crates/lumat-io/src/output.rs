//! Files that appear whole or not at all.

use std::fs;
use std::io::{self, BufWriter, Write};
use std::path::Path;

use lumat_core::{Result, ensure};

use crate::codec::Sink;
use crate::input::io_error;

/// Makes `bytes` the content of `path`. Errors name it.
pub fn replace_with_bytes(path: &Path, bytes: &[u8]) -> Result<()> {
    replace_file(path, &|sink| sink.write_all(bytes).map_err(io_error))
        .map_err(|error| error.context(path.display()))
}

/// Fills a hidden file beside `path`, and gives it that name once it is complete.
pub(crate) fn replace_file(path: &Path, fill: &dyn Fn(&mut dyn Sink) -> Result<()>) -> Result<()> {
    let temporary = hidden_beside(path, ".part")?;
    let mut sink = BufWriter::with_capacity(64 << 10, temporary.as_file());
    fill(&mut sink)?;
    sink.flush().map_err(io_error)?;
    drop(sink);
    temporary.persist(path).map(drop).map_err(|failure| io_error(failure.error))
}

/// An empty file that can take the place of `path`.
pub fn hidden_beside(path: &Path, suffix: &str) -> Result<tempfile::NamedTempFile> {
    let existing = fs::metadata(path).ok().filter(|it| !it.is_dir());
    ensure!(
        existing.as_ref().is_none_or(fs::Metadata::is_file),
        "it is a pipe or a device, not a file"
    );
    let permissions = existing.map(|metadata| metadata.permissions());
    // A rename would get past this protection.
    if permissions.as_ref().is_some_and(fs::Permissions::readonly) {
        return Err(io_error(io::Error::other("the file exists, and is read-only")));
    }
    let temporary = tempfile::Builder::new()
        .prefix(".lumat-")
        .suffix(suffix)
        .make_in(path.parent().unwrap_or(path), |name| fs::File::create_new(name))
        .map_err(|error| io_error(error).context("cannot create a file in its folder"))?;
    if let Some(permissions) = permissions {
        // Some file systems have no permissions to set.
        temporary.as_file().set_permissions(permissions).ok();
    }
    Ok(temporary)
}
