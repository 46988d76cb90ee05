//! Features, their matches, and the motion that those agree on.

mod align;
mod fast;
mod homography;
mod matching;
mod orb;
#[cfg(test)]
mod tests;

pub use align::{AlignPhoto, AlignPhotoOptions, AlignedPhoto};
pub use fast::{Fast, FastOptions};
pub use homography::{FindHomography, find_homography};
use lumat_core::operation::Declaration;
pub use matching::{DescriptorNorm, MatchDescriptors, match_descriptors, match_features};
pub use orb::{Orb, OrbOptions};

pub(crate) const DECLARATIONS: &[Declaration] = &[
    FastOptions::DECLARATION,
    OrbOptions::DECLARATION,
    MatchDescriptors::DECLARATION,
    FindHomography::DECLARATION,
    AlignPhotoOptions::DECLARATION,
];
