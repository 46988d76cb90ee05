//! Finding objects, and thinning out their boxes.

mod boxes;
mod cascade;
mod groups;
mod hog;
mod model_file;
mod scans;
mod suppression;
#[cfg(test)]
mod tests;

pub use cascade::{Cascade, CascadeOptions};
pub use groups::{GroupBoxes, group_boxes};
pub use hog::{Hog, HogDescriptor, HogOptions, hog_descriptor, hog_descriptor_into};
use lumat_core::operation::Declaration;
pub use suppression::{SuppressBoxes, suppress_boxes};

pub(crate) const DECLARATIONS: &[Declaration] = &[
    HogOptions::DECLARATION,
    HogDescriptor::DECLARATION,
    CascadeOptions::DECLARATION,
    GroupBoxes::DECLARATION,
    SuppressBoxes::DECLARATION,
];
