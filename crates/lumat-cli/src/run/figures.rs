//! The results that are printed, as lines or as JSON.

use lumat::{Records, Result};
use serde_json::{Value, json};

pub(super) enum Figures {
    Scalars(Vec<f64>),
    Records { names: Vec<String>, rows: Vec<Vec<f64>>, omitted: usize },
}

impl Figures {
    pub(super) fn of(records: &Records) -> Result<Self> {
        let (names, omitted) = (records.names().to_vec(), records.omitted()?);
        Ok(Self::Records { names, rows: records.read()?, omitted })
    }

    /// What follows the result's name, on a line each.
    pub(super) fn lines(&self) -> Vec<String> {
        let spaced = |words: &mut dyn Iterator<Item = String>| words.collect::<Vec<_>>().join(" ");
        match self {
            Self::Scalars(numbers) => vec![spaced(&mut numbers.iter().map(f64::to_string))],
            Self::Records { rows, .. } if rows.is_empty() => vec!["none".into()],
            Self::Records { names, rows, .. } => (rows.iter())
                .map(|row| {
                    spaced(&mut names.iter().zip(row).map(|(name, it)| format!("{name}={it}")))
                })
                .collect(),
        }
    }

    pub(super) fn omitted(&self) -> usize {
        if let Self::Records { omitted, .. } = self { *omitted } else { 0 }
    }

    pub(super) fn to_json(&self) -> Value {
        match self {
            Self::Scalars(numbers) => json!(numbers),
            Self::Records { names, rows, .. } => (rows.iter())
                .map(|row| Value::from_iter(names.iter().zip(row.iter().map(whole_if_it_is))))
                .collect(),
        }
    }
}

/// Scripts index and count with these, which `12.0` would not allow.
fn whole_if_it_is(&number: &f64) -> Value {
    if number as i64 as f64 == number { json!(number as i64) } else { json!(number) }
}
