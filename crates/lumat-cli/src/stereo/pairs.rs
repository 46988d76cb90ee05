//! Finding each left view's right view and truth.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use lumat::{CalibrationOptions, Error, Result, StereoCalibration};
use lumat_core::{ensure, invalid};

use super::flags::naming_flags;
use super::products::Order;
use crate::batch::folder::Found;
use crate::batch::listing::{Listing, lacks_partner, stem_of_file, with_stems};
use crate::batch::partners;
use crate::console;

const CALIBRATION_EXTENSIONS: [&str; 5] = ["txt", "yml", "yaml", "xml", "json"];

/// The inputs as they were typed, or those of one pair.
#[derive(Clone)]
pub(super) struct Inputs {
    pub(super) left: PathBuf,
    /// Without it, the left holds both views.
    pub(super) right: Option<PathBuf>,
    pub(super) truth: Option<PathBuf>,
}

impl Inputs {
    pub(super) fn paths(&self) -> impl Iterator<Item = &Path> {
        [Some(&self.left), self.right.as_ref(), self.truth.as_ref()]
            .into_iter()
            .flatten()
            .map(|it| &**it)
    }
}

pub(super) struct Pair {
    pub(super) inputs: Inputs,
    /// What its files in output folders are called, less their extension.
    pub(super) stem: PathBuf,
    /// Why it cannot be matched, if that is known already.
    pub(super) error: Option<Error>,
}

impl Pair {
    pub(super) fn single(inputs: Inputs) -> Self {
        Self { stem: stem_of_file(&inputs.left), inputs, error: None }
    }
}

/// The pairs in `folders`, and every picture there, paired or not.
pub(super) fn in_folders(folders: &Inputs, orders: &[Order]) -> Result<(Vec<Pair>, Vec<PathBuf>)> {
    let mut listing = Listing::new(folders.paths(), orders.iter().map(|it| &*it.destination.path));
    let lefts = listing.list(&folders.left, &[])?;
    let pair = |(found, stem): (&Found, PathBuf)| Pair {
        inputs: Inputs { left: folders.left.join(&found.relative), right: None, truth: None },
        stem,
        error: found.error.clone(),
    };
    let mut pairs: Vec<_> = with_stems(&lefts).map(pair).collect();

    if let Some(top) = &folders.truth {
        let truths = listing.list(top, &[])?;
        for (pair, partner) in pairs.iter_mut().zip(partners(&folders.left, &lefts, top, &truths)?)
        {
            pair.inputs.truth = partner.map(|index| top.join(&truths[index].relative));
        }
        let (without, top) =
            (pairs.iter().filter(|it| it.inputs.truth.is_none()).count(), top.display());
        if without > 0 {
            console::note(format_args!(
                "{without} of {} pairs have no truth in {top}",
                pairs.len()
            ));
        }
    }
    if let Some(top) = &folders.right {
        ensure!(
            top.canonicalize().ok() != folders.left.canonicalize().ok(),
            "both views are the folder {}; give each camera a folder, or name one folder of \
             side-by-side frames once",
            top.display()
        );
        let rights = listing.list(top, &[])?;
        let partners = partners(&folders.left, &lefts, top, &rights)?;
        for (pair, partner) in pairs.iter_mut().zip(&partners) {
            pair.inputs.right = partner.map(|index| top.join(&rights[index].relative));
            if partner.is_none() {
                pair.error.get_or_insert_with(|| lacks_partner(&pair.inputs.left, top));
            }
        }
        let taken: HashSet<_> = partners.into_iter().flatten().collect();
        for (_, found) in rights.into_iter().enumerate().filter(|it| !taken.contains(&it.0)) {
            let right = top.join(&found.relative);
            let error = found.error.or_else(|| Some(lacks_partner(&right, &folders.left)));
            let left = folders.left.join(&found.relative);
            let inputs = Inputs { left, right: Some(right), truth: None };
            pairs.push(Pair { inputs, stem: found.relative, error });
        }
    }
    Ok((pairs, listing.all))
}

/// The calibration in `top` that has a pair's name or, as in KITTI, the part of it before its last `_`.
pub(super) fn calibration_in(
    top: &Path,
    stem: &Path,
    options: &CalibrationOptions,
) -> Result<StereoCalibration> {
    let name = stem.to_string_lossy();
    let names = [Some(&*name), name.rsplit_once('_').map(|it| it.0)].into_iter().flatten();
    let file =
        |name| CALIBRATION_EXTENSIONS.map(|extension| top.join(format!("{name}.{extension}")));
    let found = names.flat_map(file).find(|path| path.is_file());
    let found = found.ok_or_else(|| invalid!("{} has no calibration for {name}", top.display()))?;
    lumat::read_stereo_calibration(&[found], options).map_err(|error| naming_flags(error, "calib"))
}
