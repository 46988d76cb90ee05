//! Reading a detector's file as text.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use lumat_core::{Error, ErrorKind, Result};

const MAX_BYTES: u64 = 32 << 20;

/// An [`ErrorKind::Decode`] error with a formatted message.
macro_rules! damaged {
    ($($message:tt)+) => {
        lumat_core::Error::new(lumat_core::ErrorKind::Decode, format!($($message)+))
    };
}
pub(super) use damaged;

/// What `parse` makes of the file. Errors name it.
pub(super) fn read<T>(path: &Path, parse: impl FnOnce(&str) -> Result<T>) -> Result<T> {
    let mut bytes = Vec::new();
    let outcome =
        match File::open(path).and_then(|it| it.take(MAX_BYTES + 1).read_to_end(&mut bytes)) {
            Err(error) => Err(Error::new(ErrorKind::Io, error.to_string())),
            Ok(length) if length as u64 > MAX_BYTES => {
                Err(damaged!("a model has at most {} MiB", MAX_BYTES >> 20))
            }
            Ok(_) => parse(&encoding_rs::UTF_8.decode(&bytes).0),
        };
    outcome.map_err(|error| error.context(path.display()))
}

pub(super) fn number(word: &str) -> Result<f64> {
    let finite = word.parse().ok().filter(|it: &f64| (*it as f32).is_finite());
    finite.ok_or_else(|| {
        damaged!("`{}` is not a finite number", word.escape_debug().take(40).collect::<String>())
    })
}
