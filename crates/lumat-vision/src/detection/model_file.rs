//! Reading a detector's file as text.

use std::path::Path;

use lumat_core::{Result, files, unreadable};

const MAX_MEBIBYTES: u64 = 32;

/// What `parse` makes of the file. Errors name it.
pub(super) fn read<T>(path: &Path, parse: impl FnOnce(&str) -> Result<T>) -> Result<T> {
    (files::read_whole(path, MAX_MEBIBYTES, "a model"))
        .and_then(|bytes| parse(&encoding_rs::UTF_8.decode(&bytes).0))
        .map_err(|error| error.context(path.display()))
}

pub(super) fn number(word: &str) -> Result<f64> {
    let finite = word.parse().ok().filter(|it: &f64| (*it as f32).is_finite());
    finite.ok_or_else(|| {
        unreadable!("`{}` is not a finite number", word.escape_debug().take(40).collect::<String>())
    })
}
