//! Standard output for results and standard error for the rest. Either may be a closed pipe, on
//! which `println!` would panic.

use std::fmt::Display;
use std::io::{self, Write};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use lumat::{Error, ErrorKind, Result};

static IS_CLOSED: AtomicBool = AtomicBool::new(false);
static IS_QUIET: AtomicBool = AtomicBool::new(false);

/// Prints a line of results. A reader that has left, as `head` does, is no failure.
pub(crate) fn print(line: impl Display) -> Result<()> {
    match writeln!(io::stdout(), "{line}") {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => IS_CLOSED.store(true, Relaxed),
        outcome => outcome.map_err(|error| io_error("standard output", &error))?,
    }
    Ok(())
}

pub(crate) fn print_json(value: impl Into<serde_json::Value>) -> Result<()> {
    print(format_args!("{:#}", value.into()))
}

/// Whether [`print`] has found that nobody reads the results.
pub(crate) fn is_closed() -> bool {
    IS_CLOSED.load(Relaxed)
}

/// Leaves out notes and progress, but never results or errors.
pub(crate) fn set_quiet(is_quiet: bool) {
    IS_QUIET.store(is_quiet, Relaxed);
}

pub(crate) fn is_quiet() -> bool {
    IS_QUIET.load(Relaxed)
}

pub(crate) fn note(line: impl Display) {
    if !is_quiet() {
        drop(writeln!(io::stderr(), "{line}"));
    }
}

pub(crate) fn error(error: &Error) {
    drop(writeln!(io::stderr(), "error: {error}"));
}

pub(crate) fn io_error(subject: impl Display, error: &io::Error) -> Error {
    Error::new(ErrorKind::Io, format!("{subject}: {error}"))
}

/// Prints a JSON list an entry at a time, since a stream may never end.
#[derive(Default)]
pub(crate) struct JsonList {
    has_entries: bool,
}

impl JsonList {
    pub(crate) fn add(&mut self, entry: &serde_json::Value) -> Result<()> {
        let mark = if std::mem::replace(&mut self.has_entries, true) { ',' } else { '[' };
        print(format_args!("{mark}{entry}"))
    }

    /// A failure is the last entry.
    pub(crate) fn finish(mut self, outcome: Result<()>) -> Result<()> {
        if let Err(error) = &outcome {
            self.add(&serde_json::json!({ "error": error.to_string() }))?;
        }
        outcome.and(print(if self.has_entries { "]" } else { "[]" }))
    }
}
