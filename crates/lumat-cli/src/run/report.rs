//! What `lumat run` prints: progress, figures, errors and a summary.

use std::path::PathBuf;

use lumat::{Device, Error, Result};
use serde_json::json;

use super::figures::Figures;
use super::jobs::Job;
use super::workers::Outcome;
use crate::batch::Progress;

pub(super) struct Report<'a> {
    jobs: &'a [Job],
    device: Device,
    is_folder: bool,
    /// The entries so far, with `--json`.
    json: Option<Vec<serde_json::Value>>,
    progress: Progress,
}

impl<'a> Report<'a> {
    pub(super) fn new(jobs: &'a [Job], device: Device, is_folder: bool, json: bool) -> Self {
        let progress = Progress::new(jobs.len(), "pictures", is_folder);
        Self { jobs, device, is_folder, json: json.then(Vec::new), progress }
    }

    /// Reports the next job. Gives whether more are worth starting.
    pub(super) fn add(&mut self, outcome: Outcome) -> bool {
        let job = &self.jobs[self.progress.done()];
        if let Some(entries) = &mut self.json {
            let Outcome { written, figures, error, .. } = &outcome;
            let mut entry = to_json(&job.input.to_string_lossy(), self.device, written, figures);
            entry["error"] = json!(error.as_ref().map(Error::to_string));
            entries.push(entry);
        } else {
            self.print_results(job, &outcome);
        }
        for (name, figures) in outcome.figures.iter().filter(|(_, it)| it.omitted() > 0) {
            let (input, omitted) = (job.input.display(), figures.omitted());
            let remedy = "raise the step's `count` to get them";
            self.progress
                .note(format_args!("{input}: {omitted} more {name} were left out; {remedy}"));
        }
        self.progress.advance(outcome.error, job.destination.is_some())
    }

    fn print_results(&mut self, job: &Job, outcome: &Outcome) {
        let prefix =
            if self.is_folder { format!("{}: ", job.input.display()) } else { String::new() };
        for (name, figures) in &outcome.figures {
            for line in figures.lines() {
                self.progress.print(format_args!("{prefix}{name} {line}"));
            }
        }
        self.progress.wrote(&outcome.written);
    }

    pub(super) fn finish(self) -> Result<()> {
        self.progress.finish(self.json)
    }
}

pub(super) fn to_json(
    input: &str,
    device: Device,
    written: &[PathBuf],
    figures: &[(String, Figures)],
) -> serde_json::Value {
    let results = figures.iter().map(|(name, figures)| (name, figures.to_json()));
    let omitted = figures.iter().map(|(name, figures)| (name, figures.omitted()));
    json!({
        "input": input,
        "device": device.to_string(),
        "outputs": written.iter().map(|path| path.to_string_lossy()).collect::<Vec<_>>(),
        "results": serde_json::Value::from_iter(results),
        "omitted": serde_json::Value::from_iter(omitted.filter(|&(_, count)| count > 0)),
        "error": null,
    })
}
