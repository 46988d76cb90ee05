//! Opening the files that users name.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use crate::{Error, ErrorKind, Result, unreadable};

fn failed(error: io::Error) -> Error {
    Error::new(ErrorKind::Io, error.to_string())
}

/// A file with its length. A pipe is refused before it can keep the caller waiting.
pub fn open(path: &Path) -> Result<(File, u64)> {
    let metadata = path.metadata().map_err(failed)?;
    if !metadata.is_file() {
        return Err(Error::new(ErrorKind::Io, "not a file, but a folder, pipe or device"));
    }
    Ok((File::open(path).map_err(failed)?, metadata.len()))
}

/// All of a file that holds `what`, such as "a model". One over `most_mebibytes` is not read.
pub fn read_whole(path: &Path, most_mebibytes: u64, what: &str) -> Result<Vec<u8>> {
    let (file, length) = open(path)?;
    if length > most_mebibytes << 20 {
        return Err(unreadable!("it is over {most_mebibytes} MiB, and so too large for {what}"));
    }
    let mut bytes = Vec::with_capacity(length as usize);
    file.take(length).read_to_end(&mut bytes).map_err(failed)?;
    Ok(bytes)
}
