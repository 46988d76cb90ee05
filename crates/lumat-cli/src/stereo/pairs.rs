//! Finding each left view's right view and truth.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use lumat::{Error, Result};
use lumat_core::{ensure, invalid};

use super::products::Order;
use crate::batch::folder::{self, Found};
use crate::batch::partners;
use crate::console;
use crate::picture;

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
        let name = inputs.left.file_stem().filter(|_| !picture::is_sample(&inputs.left));
        Self { stem: name.map_or("sample".into(), PathBuf::from), inputs, error: None }
    }
}

/// The pairs in `folders`, and every picture there, paired or not.
pub(super) fn in_folders(folders: &Inputs, orders: &[Order]) -> Result<(Vec<Pair>, Vec<PathBuf>)> {
    let outputs = orders.iter().map(|order| (&*order.destination.path, "is an output folder"));
    let skipped: Vec<_> =
        folders.paths().map(|it| (it, "is another input")).chain(outputs).collect();
    let mut all = Vec::new();
    let mut list = |top: &Path| {
        let found = folder::pictures(top, &skipped);
        ensure!(!found.is_empty(), "{} holds no pictures", top.display());
        all.extend(found.iter().map(|it| top.join(&it.relative)));
        Ok(found)
    };
    let lefts = list(&folders.left)?;
    let pair = |(found, has_namesake): (&Found, bool)| Pair {
        inputs: Inputs { left: folders.left.join(&found.relative), right: None, truth: None },
        stem: if has_namesake { found.relative.clone() } else { found.relative.with_extension("") },
        error: found.error.clone(),
    };
    let mut pairs: Vec<_> = lefts.iter().zip(folder::have_namesakes(&lefts)).map(pair).collect();

    if let Some(top) = &folders.truth {
        let truths = list(top)?;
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
        let rights = list(top)?;
        let partners = partners(&folders.left, &lefts, top, &rights)?;
        let alone = |path: &Path, other: &Path| {
            invalid!("{}: {} has no picture of that name", path.display(), other.display())
        };
        for (pair, partner) in pairs.iter_mut().zip(&partners) {
            pair.inputs.right = partner.map(|index| top.join(&rights[index].relative));
            if partner.is_none() {
                pair.error.get_or_insert_with(|| alone(&pair.inputs.left, top));
            }
        }
        let taken: HashSet<_> = partners.into_iter().flatten().collect();
        for (_, found) in rights.into_iter().enumerate().filter(|it| !taken.contains(&it.0)) {
            let right = top.join(&found.relative);
            let error = found.error.or_else(|| Some(alone(&right, &folders.left)));
            let left = folders.left.join(&found.relative);
            let inputs = Inputs { left, right: Some(right), truth: None };
            pairs.push(Pair { inputs, stem: found.relative, error });
        }
    }
    Ok((pairs, all))
}
