//! Inputs that go together: two files, or the pictures of two folders.

use std::collections::HashMap;
use std::path::Path;

use lumat::Result;
use lumat_core::{ensure, invalid};

use super::folder::{self, Found, stem_of};
use crate::console::{self, io_error};
use crate::picture;

/// Whether `inputs` are folders. Either all are, or none is.
pub(crate) fn are_folders(inputs: impl IntoIterator<Item: AsRef<Path>>) -> Result<bool> {
    let (mut folder, mut other) = (None, None);
    for input in inputs {
        let path = input.as_ref();
        let is_folder = !picture::is_sample(path)
            && path.metadata().map_err(|it| io_error(path.display(), &it))?.is_dir();
        if is_folder { &mut folder } else { &mut other }.get_or_insert(path.display().to_string());
    }
    match (&folder, other) {
        (Some(folder), Some(other)) => Err(invalid!(
            "{folder} is a folder, and {other} is not; give only files, or only folders"
        )),
        _ => Ok(folder.is_some()),
    }
}

/// The last number in a picture's name.
fn frame_number(found: &Found) -> Option<u128> {
    let stem = found.relative.file_stem()?.to_str()?;
    stem.rsplit(|letter: char| !letter.is_ascii_digit()).find_map(|digits| digits.parse().ok())
}

/// The last number in each picture's name, if all are times: with a fraction, or of ten digits or more.
fn times(found: &[Found]) -> Option<Vec<f64>> {
    let time = |found: &Found| {
        let stem = found.relative.file_stem()?.to_str()?;
        let words = stem.rsplit(|letter: char| !letter.is_ascii_digit() && letter != '.');
        let number = words.map(|it| it.trim_matches('.')).find(|it| !it.is_empty())?;
        number.parse().ok().filter(|&it| it >= 1e9 || number.contains('.'))
    };
    found.iter().map(time).collect()
}

/// For each of `lefts`, the nearest of `others`, unless that is over half a frame's period away.
fn nearest_in_time(lefts: &[f64], others: &[f64]) -> Option<Vec<Option<usize>>> {
    let mut sorted = Vec::from_iter(others.iter().copied().zip(0..));
    sorted.sort_by(|a, b| a.0.total_cmp(&b.0));
    let mut periods = Vec::from_iter(sorted.windows(2).map(|pair| pair[1].0 - pair[0].0));
    periods.sort_by(f64::total_cmp);
    let reach = periods.get(periods.len().saturating_sub(1) / 2)? / 2.0;
    let nearest = |&time: &f64| {
        let after = sorted.partition_point(|other| other.0 < time);
        let around = sorted[after.saturating_sub(1)..].iter().take(2);
        let gaps = around.map(|&(other, index)| ((other - time).abs(), index));
        gaps.min_by(|a, b| a.0.total_cmp(&b.0)).filter(|it| it.0 <= reach).map(|it| it.1)
    };
    // Where none is near, the two have their own clocks.
    Some(Vec::from_iter(lefts.iter().map(nearest)))
        .filter(|found| found.iter().any(Option::is_some))
}

/// For each of `lefts`, which of `others` goes with it: the one of its name or, if the folders have
/// no name in common, the nearest by the times in their names, or else the one at its place in the order.
pub(crate) fn partners(
    left_top: &Path,
    lefts: &[Found],
    other_top: &Path,
    others: &[Found],
) -> Result<Vec<Option<usize>>> {
    let (mut by_name, mut by_stem) = (HashMap::new(), HashMap::<_, Vec<_>>::new());
    for (index, other) in others.iter().enumerate() {
        by_name.insert(&other.relative, index);
        by_stem.entry(stem_of(&other.relative)).or_default().push(index);
    }
    let partner = |(left, has_namesake): (&Found, bool)| {
        let alike =
            by_stem.get(&stem_of(&left.relative)).filter(|it| it.len() == 1 && !has_namesake);
        by_name.get(&left.relative).copied().or(alike.map(|it| it[0]))
    };
    if lefts.iter().any(|left| by_stem.contains_key(&stem_of(&left.relative))) {
        return Ok(lefts.iter().zip(folder::have_namesakes(lefts)).map(partner).collect());
    }
    let (left_top, other_top) = (left_top.display(), other_top.display());
    let names = format!("{left_top} and {other_top} have no name in common");
    let timed = times(lefts).zip(times(others));
    if let Some(found) = timed.and_then(|(lefts, others)| nearest_in_time(&lefts, &others)) {
        console::note(format_args!("{names}, so they are paired by the times in their names"));
        return Ok(found);
    }
    ensure!(
        lefts.len() == others.len(),
        "{names}, and hold {} and {} pictures; give partners one name, or make the counts equal",
        lefts.len(),
        others.len()
    );
    // Numbers that agree at first and then part mean that a frame was dropped.
    let agree = |(left, other): &(&Found, &Found)| frame_number(left) == frame_number(other);
    let shares_numbers =
        lefts.iter().zip(others).any(|it| frame_number(it.0).is_some() && agree(&it));
    if let Some((left, other)) = lefts.iter().zip(others).find(|it| shares_numbers && !agree(it)) {
        let (left, other) = (left.relative.display(), other.relative.display());
        return Err(invalid!(
            "{names}, and in order {left} would go with {other}; give partners one name"
        ));
    }
    let (left, other) = (lefts[0].relative.display(), others[0].relative.display());
    console::note(format_args!("{names}, so they are paired in order, {left} with {other} first"));
    Ok((0..lefts.len()).map(Some).collect())
}
