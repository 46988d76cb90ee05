//! What the commands that work through folders share.

mod destination;
pub(crate) mod folder;
pub(crate) mod listing;
mod outputs;
mod partners;
mod progress;
mod threads;

use std::path::{self, Path};

pub(crate) use destination::Destination;
use lumat::{FileFormat, ReadOptions, Result};
pub(crate) use outputs::Outputs;
pub(crate) use partners::{are_folders, partners};
pub(crate) use progress::{Progress, SECONDS_PER_LINE};
pub(crate) use threads::run_in_order;

/// More pictures at once than this cost memory and gain little.
const MOST_DEFAULT_JOBS: usize = 16;

// The options that bound memory.
#[derive(clap::Args)]
pub(crate) struct Limits {
    /// Refuse a picture with more pixels than this.
    #[arg(long, value_name = "COUNT", default_value_t = ReadOptions::default().max_pixels)]
    max_pixels: u64,
    /// How many inputs are in memory at once [default: one for each core, from 2 to 16]
    #[arg(long, value_name = "COUNT", value_parser = clap::value_parser!(u8).range(1..))]
    jobs: Option<u8>,
}

impl Limits {
    pub(crate) fn read_options(&self) -> ReadOptions {
        ReadOptions::default().max_pixels(self.max_pixels)
    }

    pub(crate) fn threads(&self) -> usize {
        let jobs = self.jobs.filter(|&jobs| jobs > 0);
        jobs.map_or(lumat_core::cpu::threads().clamp(2, MOST_DEFAULT_JOBS), usize::from)
    }
}

/// Whether an output is a folder, or is spelt as one.
pub(crate) fn names_a_folder(output: &Path) -> bool {
    output.is_dir() || output.to_string_lossy().ends_with(path::is_separator)
}

pub(crate) fn parse_format(text: &str) -> Result<FileFormat> {
    let extension = text.trim_start_matches('.');
    FileFormat::from_path(format!("picture.{extension}")).or_else(|_| extension.parse())
}
