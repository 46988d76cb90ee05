//! What `lumat run` prints: progress, figures, errors and a summary.

use std::time::Instant;

use indicatif::{ProgressBar, ProgressStyle};
use lumat::{Device, Error, ErrorKind, Result};
use serde_json::json;

use super::jobs::Job;
use super::workers::Outcome;
use crate::console;

const BAR: &str = "{wide_bar} {pos}/{len} pictures, {eta} left";
/// Where there is no terminal for a bar, a line is printed this often.
const SECONDS_PER_LINE: u64 = 5;

pub(super) struct Report<'a> {
    jobs: &'a [Job],
    device: Device,
    is_folder: bool,
    /// The entries so far, with `--json`.
    json: Option<Vec<serde_json::Value>>,
    bar: ProgressBar,
    started: Instant,
    last_line: Instant,
    done: usize,
    failed: usize,
    /// The error that ends the command.
    error: Option<Error>,
}

impl<'a> Report<'a> {
    pub(super) fn new(jobs: &'a [Job], device: Device, is_folder: bool, json: bool) -> Self {
        let style = ProgressStyle::with_template(BAR).expect("the template is valid");
        let bar =
            if is_folder { ProgressBar::new(jobs.len() as u64) } else { ProgressBar::hidden() };
        Self {
            jobs,
            device,
            is_folder,
            json: json.then(Vec::new),
            bar: bar.with_style(style),
            started: Instant::now(),
            last_line: Instant::now(),
            done: 0,
            failed: 0,
            error: None,
        }
    }

    /// Reports the next job. Gives whether more are worth starting.
    pub(super) fn add(&mut self, outcome: Outcome) -> bool {
        let job = &self.jobs[self.done];
        if let Some(entries) = &mut self.json {
            entries.push(to_json(job, &outcome, self.device));
        } else if let Err(error) = self.print_results(job, &outcome) {
            self.error = Some(error);
        }
        for (name, figures) in outcome.figures.iter().filter(|(_, it)| it.omitted() > 0) {
            let (input, omitted) = (job.input.display(), figures.omitted());
            let remedy = "raise the step's limit to get them";
            self.bar.suspend(|| {
                console::note(format_args!(
                    "{input}: {omitted} more {name} were left out; {remedy}"
                ))
            });
        }
        self.done += 1;
        self.bar.inc(1);
        if self.is_folder
            && self.bar.is_hidden()
            && self.last_line.elapsed().as_secs() >= SECONDS_PER_LINE
        {
            console::note(format_args!("{}/{} pictures", self.done, self.jobs.len()));
            self.last_line = Instant::now();
        }

        let mut is_hopeless = false;
        if let Some(error) = outcome.error {
            self.failed += 1;
            is_hopeless = matches!(error.kind(), ErrorKind::Fatal | ErrorKind::Compile);
            match self.is_folder {
                true => self.bar.suspend(|| console::error(&error)),
                false => self.error = Some(error),
            }
        }
        let is_wanted =
            job.destination.is_some() || !(console::is_closed() || self.error.is_some());
        is_wanted && !is_hopeless
    }

    fn print_results(&self, job: &Job, outcome: &Outcome) -> Result<()> {
        let prefix =
            if self.is_folder { format!("{}: ", job.input.display()) } else { String::new() };
        for (name, figures) in &outcome.figures {
            let print = |line| console::print(format_args!("{prefix}{name} {line}"));
            self.bar.suspend(|| figures.lines().into_iter().try_for_each(print))?;
        }
        for path in outcome.written.iter().filter(|_| !self.is_folder) {
            console::note(format_args!("wrote {}", path.display()));
        }
        Ok(())
    }

    pub(super) fn finish(self) -> Result<()> {
        let Self { done, failed, .. } = self;
        self.bar.finish_and_clear();
        self.json.map_or(Ok(()), console::print_json)?;
        self.error.map_or(Ok(()), Err)?;
        let total = self.jobs.len();
        if failed > 0 {
            let left = if done < total {
                format!(", and {} were not tried", total - done)
            } else {
                String::new()
            };
            return Err(Error::new(
                ErrorKind::Io,
                format!("{failed} of {total} pictures failed{left}"),
            ));
        }
        if self.is_folder {
            let seconds = self.started.elapsed().as_secs_f64();
            console::note(format_args!("{done}/{total} pictures in {seconds:.2} s"));
        }
        Ok(())
    }
}

fn to_json(job: &Job, outcome: &Outcome, device: Device) -> serde_json::Value {
    let results = outcome.figures.iter().map(|(name, figures)| (name, figures.to_json()));
    let omitted = outcome.figures.iter().map(|(name, figures)| (name, figures.omitted()));
    json!({
        "input": job.input.to_string_lossy(),
        "device": device.to_string(),
        "outputs": outcome.written.iter().map(|path| path.to_string_lossy()).collect::<Vec<_>>(),
        "results": serde_json::Value::from_iter(results),
        "omitted": serde_json::Value::from_iter(omitted.filter(|&(_, count)| count > 0)),
        "error": outcome.error.as_ref().map(Error::to_string),
    })
}
