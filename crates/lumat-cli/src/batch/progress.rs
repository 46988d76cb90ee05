//! A bar or lines of progress, the errors of single jobs, and the summary.

use std::fmt::Arguments;
use std::path::PathBuf;
use std::time::Instant;

use indicatif::{ProgressBar, ProgressStyle};
use lumat::{Error, ErrorKind, Result};

use crate::console;

const BAR: &str = "{wide_bar} {pos}/{len} {msg}, {eta} left";
/// Where there is no terminal for a bar, a line is printed this often.
pub(crate) const SECONDS_PER_LINE: u64 = 5;

pub(crate) struct Progress {
    total: usize,
    /// What is counted, as "pictures".
    noun: &'static str,
    is_folder: bool,
    bar: ProgressBar,
    started: Instant,
    last_line: Instant,
    done: usize,
    failed: usize,
    /// The error that ends the command.
    error: Option<Error>,
}

impl Progress {
    pub(crate) fn new(total: usize, noun: &'static str, is_folder: bool) -> Self {
        let style = ProgressStyle::with_template(BAR).expect("the template is valid");
        let has_bar = is_folder && !console::is_quiet();
        let bar = if has_bar { ProgressBar::new(total as u64) } else { ProgressBar::hidden() };
        Self {
            total,
            noun,
            is_folder,
            bar: bar.with_style(style).with_message(noun),
            started: Instant::now(),
            last_line: Instant::now(),
            done: 0,
            failed: 0,
            error: None,
        }
    }

    pub(crate) fn done(&self) -> usize {
        self.done
    }

    /// Prints a line of results. If that fails, so will the command.
    pub(crate) fn print(&mut self, line: Arguments<'_>) {
        if let Err(error) = self.bar.suspend(|| console::print(line)) {
            self.error = Some(error);
        }
    }

    pub(crate) fn note(&self, line: Arguments<'_>) {
        self.bar.suspend(|| console::note(line));
    }

    /// [`note`](Self::note), for other threads.
    pub(crate) fn notes(&self) -> impl Fn(String) + Sync + use<> {
        let bar = self.bar.clone();
        move |line| bar.suspend(|| console::note(line))
    }

    /// Names the files of a single job. A folder's would be too many.
    pub(crate) fn wrote(&self, paths: &[PathBuf]) {
        for path in paths.iter().filter(|_| !self.is_folder) {
            console::note(format_args!("wrote {}", path.display()));
        }
    }

    /// Counts a job. Gives whether more are worth starting, which jobs that write no files are only
    /// while somebody reads their results.
    pub(crate) fn advance(&mut self, error: Option<Error>, writes_files: bool) -> bool {
        self.done += 1;
        self.bar.inc(1);
        if self.is_folder
            && self.bar.is_hidden()
            && self.last_line.elapsed().as_secs() >= SECONDS_PER_LINE
        {
            console::note(format_args!("{}/{} {}", self.done, self.total, self.noun));
            self.last_line = Instant::now();
        }

        let mut is_hopeless = false;
        if let Some(error) = error {
            self.failed += 1;
            is_hopeless = matches!(error.kind(), ErrorKind::Fatal | ErrorKind::Compile);
            match self.is_folder {
                true => self.bar.suspend(|| console::error(&error)),
                false => self.error = Some(error),
            }
        }
        let is_wanted = writes_files || !(console::is_closed() || self.error.is_some());
        is_wanted && !is_hopeless
    }

    /// Prints the list that `--json` asks for, and sums up.
    pub(crate) fn finish(self, json: Option<Vec<serde_json::Value>>) -> Result<()> {
        let Self { total, noun, done, failed, .. } = self;
        self.bar.finish_and_clear();
        json.map_or(Ok(()), console::print_json)?;
        self.error.map_or(Ok(()), Err)?;
        if failed > 0 {
            let left = if done < total {
                format!(", and {} were not tried", total - done)
            } else {
                String::new()
            };
            return Err(Error::new(
                ErrorKind::Io,
                format!("{failed} of {total} {noun} failed{left}"),
            ));
        }
        if self.is_folder {
            let seconds = self.started.elapsed().as_secs_f64();
            console::note(format_args!("{done}/{total} {noun} in {seconds:.2} s"));
        }
        Ok(())
    }
}
