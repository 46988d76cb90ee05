//! What `lumat stereo` prints: error rates, warnings, errors and progress.

use lumat::{Device, DisparityErrors, Error, Result};
use serde_json::{Value, json};

use super::pairs::Pair;
use super::workers::Outcome;
use crate::batch::Progress;

/// What is wrong with one pair of a folder is mostly wrong with all, so only a few are named.
const MOST_WARNED: usize = 3;
const RATES: [&str; 4] = ["bad_or_missing", "bad_among_given", "density", "mean_error"];

fn rates(errors: &DisparityErrors) -> [f64; 4] {
    [errors.bad_or_missing, errors.bad_among_given, errors.density, errors.mean_error]
}

fn to_line(rates: [f64; 4]) -> String {
    let [all, given, density, mean] = rates;
    format!(
        "bad or missing {all:.2} %, bad among given {given:.2} %, density {density:.2} %, \
         mean error {mean:.3} px"
    )
}

pub(super) struct Report<'a> {
    pub(super) pairs: &'a [Pair],
    pub(super) device: Device,
    pub(super) is_batch: bool,
    pub(super) writes_files: bool,
    /// The entries so far, with `--json`.
    pub(super) json: Option<Vec<Value>>,
    pub(super) progress: Progress,
    /// The rates of each pair that had truth.
    pub(super) scored: Vec<[f64; 4]>,
    /// How many pairs had warnings.
    pub(super) warned: usize,
}

impl Report<'_> {
    /// Reports the next pair. Gives whether more are worth starting.
    pub(super) fn add(&mut self, outcome: Outcome) -> bool {
        let pair = &self.pairs[self.progress.done()];
        let prefix =
            if self.is_batch { format!("{}: ", pair.inputs.left.display()) } else { String::new() };
        self.warned += usize::from(!outcome.warnings.is_empty());
        for warning in outcome.warnings.iter().filter(|_| self.warned <= MOST_WARNED) {
            self.progress.note(format_args!("warning: {prefix}{warning}"));
        }
        if let Some(entries) = &mut self.json {
            entries.push(to_json(pair, &outcome, self.device));
        } else {
            self.progress.wrote(&outcome.written);
            if let Some(rates) = outcome.errors.as_ref().map(rates) {
                self.progress.print(format_args!("{prefix}{}", to_line(rates)));
                self.scored.push(rates);
            }
        }
        self.progress.advance(outcome.error, self.writes_files)
    }

    pub(super) fn finish(mut self) -> Result<()> {
        if self.warned > MOST_WARNED {
            let more = self.warned - MOST_WARNED;
            self.progress.note(format_args!(
                "warning: {more} more pair(s) have warnings, which --json lists"
            ));
        }
        if self.scored.len() > 1 {
            let means = std::array::from_fn(|index| {
                let known = self.scored.iter().map(|it| it[index]).filter(|it| !it.is_nan());
                known.clone().sum::<f64>() / known.count() as f64
            });
            self.progress.print(format_args!(
                "mean of {} pairs: {}",
                self.scored.len(),
                to_line(means)
            ));
        }
        self.progress.finish(self.json)
    }
}

fn to_json(pair: &Pair, outcome: &Outcome, device: Device) -> Value {
    let results = outcome.errors.iter().flat_map(|errors| RATES.into_iter().zip(rates(errors)));
    json!({
        "left": pair.inputs.left.to_string_lossy(),
        "right": pair.inputs.right.as_ref().map(|path| path.to_string_lossy()),
        "truth": pair.inputs.truth.as_ref().map(|path| path.to_string_lossy()),
        "device": device.to_string(),
        "outputs": outcome.written.iter().map(|path| path.to_string_lossy()).collect::<Vec<_>>(),
        "results": Value::from_iter(results),
        "warnings": outcome.warnings,
        "error": outcome.error.as_ref().map(Error::to_string),
    })
}
