//! The pipeline step that runs a user's own kernel.

mod names;
mod options;
mod step;
#[cfg(test)]
mod tests;
mod wiring;

use lumat_core::operation::Declaration;

pub(crate) const DECLARATIONS: &[Declaration] = &[options::KernelOptions::DECLARATION];
