//! Finding each depth frame's colour frame.

use std::path::{Path, PathBuf};

use lumat::{Error, Result};
use lumat_core::ensure;

use super::products::Order;
use crate::batch::folder::Found;
use crate::batch::listing::{Listing, lacks_partner, stem_of_file, with_stems};
use crate::batch::partners;

/// What headerless depth is called.
pub(super) const RAW_EXTENSIONS: &[&str] = &["raw"];

pub(super) struct Frame {
    pub(super) depth: PathBuf,
    pub(super) color: Option<PathBuf>,
    /// What its files in output folders are called, less their extension.
    pub(super) stem: PathBuf,
    /// Why it cannot be done, if that is known already.
    pub(super) error: Option<Error>,
}

impl Frame {
    pub(super) fn single(depth: &Path, color: Option<&Path>) -> Self {
        let stem = stem_of_file(depth);
        Self { depth: depth.into(), color: color.map(Path::to_owned), stem, error: None }
    }
}

/// The frames in the folders, and every picture there, paired or not.
pub(super) fn in_folders(
    depth_top: &Path,
    color_top: Option<&Path>,
    orders: &[Order],
) -> Result<(Vec<Frame>, Vec<PathBuf>)> {
    let inputs = [depth_top].into_iter().chain(color_top);
    let mut listing = Listing::new(inputs, orders.iter().map(|it| &*it.destination.path));
    let depths = listing.list(depth_top, RAW_EXTENSIONS)?;
    let frame = |(found, stem): (&Found, PathBuf)| Frame {
        depth: depth_top.join(&found.relative),
        color: None,
        stem,
        error: found.error.clone(),
    };
    let mut frames: Vec<_> = with_stems(&depths).map(frame).collect();

    if let Some(top) = color_top {
        ensure!(
            top.canonicalize().ok() != depth_top.canonicalize().ok(),
            "depth and colour are both the folder {}; give each a folder of its own",
            top.display()
        );
        let colors = listing.list(top, &[])?;
        for (frame, partner) in frames.iter_mut().zip(partners(depth_top, &depths, top, &colors)?) {
            frame.color = partner.map(|index| top.join(&colors[index].relative));
            if partner.is_none() {
                frame.error.get_or_insert_with(|| lacks_partner(&frame.depth, top));
            }
        }
    }
    Ok((frames, listing.all))
}
