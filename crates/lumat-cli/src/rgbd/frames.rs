//! Finding each depth frame's colour frame.

use std::path::{Path, PathBuf};

use lumat::{Error, Result};
use lumat_core::{ensure, invalid};

use super::products::Order;
use crate::batch::folder::{self, Found};
use crate::batch::partners;
use crate::picture;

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
        let name = depth.file_stem().filter(|_| !picture::is_sample(depth));
        let stem = name.map_or("sample".into(), PathBuf::from);
        Self { depth: depth.into(), color: color.map(Path::to_owned), stem, error: None }
    }
}

/// The frames in the folders, and every picture there, paired or not.
pub(super) fn in_folders(
    depth_top: &Path,
    color_top: Option<&Path>,
    orders: &[Order],
) -> Result<(Vec<Frame>, Vec<PathBuf>)> {
    let inputs = [depth_top].into_iter().chain(color_top).map(|it| (it, "is another input"));
    let outputs = orders.iter().map(|order| (&*order.destination.path, "is an output folder"));
    let (skipped, mut all) = (Vec::from_iter(inputs.chain(outputs)), Vec::new());
    let mut list = |top: &Path, also| {
        let found = folder::pictures_and(also, top, &skipped);
        ensure!(!found.is_empty(), "{} holds no pictures", top.display());
        all.extend(found.iter().map(|it| top.join(&it.relative)));
        Ok(found)
    };
    let depths = list(depth_top, RAW_EXTENSIONS)?;
    let frame = |(found, has_namesake): (&Found, bool)| Frame {
        depth: depth_top.join(&found.relative),
        color: None,
        stem: if has_namesake { found.relative.clone() } else { found.relative.with_extension("") },
        error: found.error.clone(),
    };
    let mut frames: Vec<_> =
        depths.iter().zip(folder::have_namesakes(&depths)).map(frame).collect();

    if let Some(top) = color_top {
        ensure!(
            top.canonicalize().ok() != depth_top.canonicalize().ok(),
            "depth and colour are both the folder {}; give each a folder of its own",
            top.display()
        );
        let colors = list(top, &[])?;
        for (frame, partner) in frames.iter_mut().zip(partners(depth_top, &depths, top, &colors)?) {
            frame.color = partner.map(|index| top.join(&colors[index].relative));
            if partner.is_none() {
                let (depth, top) = (frame.depth.display(), top.display());
                frame.error.get_or_insert(invalid!("{depth}: {top} has no picture of that name"));
            }
        }
    }
    Ok((frames, all))
}
