//! Telling why a pair would match badly.

use std::fmt;

use lumat_core::{Device, Image, ImageView, Result, options};

use super::median;
use super::sparse::{Match, Pyramids, Survey};
use crate::pair::GrayPair;

/// How many patches are searched for along their rows: one for so many pixels, within limits.
const PIXELS_PER_PATCH: usize = 800;
const PATCHES: (usize, usize) = (200, 400);
/// Unless this share is found, the number is divided and the search goes so many rows up and down.
const GOOD_SHARE: f32 = 0.15;
const WIDER_SEARCHES: [(usize, usize); 2] = [(1, 5), (2, 20)];
/// Unrelated views have up to this share of their clear patches in common.
const CHANCE_SHARE: f32 = 0.08;
/// Fewer matches than this show nothing.
const FEWEST_MATCHES: usize = 10;
/// With fewer clear patches than this, it is no surprise that none is found.
const FEWEST_CLEAR: usize = 50;
/// So many matches outside the range, and such a share of all, are more than mistakes.
const FEWEST_OUTSIDE: (usize, f32) = (5, 0.02);
/// A range is proposed in steps of this many disparities.
const RANGE_STEP: f32 = 16.0;
/// The matchers take no more disparities than this, so a longer range starts later instead.
const LONGEST_RANGE: f32 = 1024.0;

options! {
    /// The options of [`check_stereo_pair()`]: the range that the matcher will search.
    pub struct CheckStereoPair {
        /// How many disparities are searched.
        disparities: u32 = 128,
        /// The first of them.
        min_disparity: i32 = 0,
    }
}

/// What seems to be wrong with a pair. It displays as the cause, without a remedy.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum PairFault {
    /// Things are not in the same row of both views.
    #[non_exhaustive]
    Unrectified {
        /// The median vertical distance, in pixels.
        offset: f64,
    },
    /// Disparities are negative: the left view is the right one, or the cameras converge.
    #[non_exhaustive]
    Swapped {
        /// The start of a range that covers the pair as it is.
        min_disparity: i32,
        /// That range's length.
        disparities: u32,
    },
    /// Part of the scene is outside the range.
    #[non_exhaustive]
    OutOfRange {
        /// The lowest disparity that was seen.
        low: f64,
        /// The highest.
        high: f64,
        /// The start of a range that covers them, with a margin.
        min_disparity: i32,
        /// That range's length.
        disparities: u32,
    },
    /// The views have texture, and next to none of it is found in both.
    Unrelated,
}

impl fmt::Display for PairFault {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Unrectified { offset } => write!(
                formatter,
                "the pair looks unrectified: its views are {offset:.1} px apart vertically"
            ),
            Self::Swapped { .. } => {
                formatter.write_str("the views look swapped: their disparities are negative")
            }
            Self::OutOfRange { low, high, .. } => write!(
                formatter,
                "the disparity range looks too small: the scene reaches from {} to {}",
                low.round() as i64,
                high.round() as i64
            ),
            Self::Unrelated => formatter.write_str("the views seem to have little in common"),
        }
    }
}

/// Looks for a reason why a pair would match badly, by finding a few hundred patches of one view in
/// the other. It can miss a small object, and says nothing about flat or tiny pictures.
///
/// The views are what a matcher takes. The work is done on the host, so this waits for GPU images.
pub fn check_stereo_pair<'a>(
    left: impl Into<ImageView<'a>>,
    right: impl Into<ImageView<'a>>,
    options: &CheckStereoPair,
) -> Result<Option<PairFault>> {
    check(left.into(), right.into(), options).map_err(|error| error.context("check_stereo_pair"))
}

fn check<'a>(
    left: ImageView<'a>,
    right: ImageView<'a>,
    options: &CheckStereoPair,
) -> Result<Option<PairFault>> {
    let pair = GrayPair::new(left, right)?;
    let views = pair.views();
    let copies = match left.device() {
        Device::Cpu => None,
        _ => Some([views[0].to(Device::Cpu)?, views[1].to(Device::Cpu)?]),
    };
    let views = copies.as_ref().map_or(views, |it| it.each_ref().map(Image::view));
    let Some(pyramids) = Pyramids::new(views)? else { return Ok(None) };

    let patches = (left.size().area() / PIXELS_PER_PATCH).clamp(PATCHES.0, PATCHES.1);
    let share = |survey: &Survey| survey.matches.len() as f32 / survey.tried.max(1) as f32;
    let mut best = pyramids.survey(patches, 1)?;
    for (divisor, reach) in WIDER_SEARCHES {
        if share(&best) < GOOD_SHARE {
            let wider = pyramids.survey(patches / divisor, reach)?;
            best = if share(&wider) > share(&best) { wider } else { best };
        }
    }
    let Survey { mut matches, clear, .. } = best;
    if clear >= FEWEST_CLEAR && (matches.len() as f32) < CHANCE_SHARE * clear as f32 {
        return Ok(Some(PairFault::Unrelated));
    }
    if matches.len() < FEWEST_MATCHES {
        return Ok(None);
    }
    if let Some(fault) = vertical_fault(&matches).or_else(|| range_fault(&matches, options)) {
        return Ok(Some(fault));
    }
    // A scene that comes near the end of the range may reach past it with something thin.
    let (count, end) =
        (options.disparities as f32, options.min_disparity as f32 + options.disparities as f32);
    if matches.iter().any(|it| it.disparity > end - count / 3.0) {
        let more = pyramids.scan(end..end + count / 2.0)?;
        matches.extend(more);
    }
    Ok(range_fault(&matches, options))
}

fn vertical_fault(matches: &[Match]) -> Option<PairFault> {
    let off = matches.iter().filter(|it| !it.is_in_row()).count();
    let offset = median(&mut Vec::from_iter(matches.iter().map(|it| it.drop.abs())))?.into();
    (2 * off > matches.len()).then_some(PairFault::Unrectified { offset })
}

fn range_fault(matches: &[Match], options: &CheckStereoPair) -> Option<PairFault> {
    let in_row = || matches.iter().filter(|it| it.is_in_row());
    let mut seen: Vec<_> = in_row().map(|it| it.disparity).collect();
    if seen.len() < FEWEST_MATCHES {
        return None;
    }
    seen.sort_by(f32::total_cmp);
    let fewest = FEWEST_OUTSIDE.0.max((FEWEST_OUTSIDE.1 * seen.len() as f32) as usize);
    let first = options.min_disparity as f32;
    let last = first + options.disparities as f32 - 1.0;
    let is_below = in_row().filter(|it| it.disparity < first - it.doubt()).count() >= fewest;
    let is_above = in_row().filter(|it| it.disparity > last + it.doubt()).count() >= fewest;
    if !is_below && !is_above {
        return None;
    }

    // The extremes may be mistakes, and the nearest thing may lie between the patches.
    let (low, high) = (seen[1], seen[seen.len() - 2]);
    let margin = 2.0 + 0.15 * (high - low) + 0.05 * high.abs().max(low.abs());
    let end = if is_above { high + margin } else { last.min((high + margin).max(0.0)) };
    let lowest = ((low - margin) / RANGE_STEP).floor() * RANGE_STEP;
    let start = match is_below || end - first >= LONGEST_RANGE {
        true if low >= 0.0 => lowest.max(0.0),
        true => lowest,
        false => first,
    };
    let min_disparity = start as i32;
    let disparities = (((end + 1.0 - start) / RANGE_STEP).ceil() * RANGE_STEP) as u32;
    let is_negative = seen[seen.len() * 9 / 10] < 1.0 && seen[seen.len() / 2] < -1.0;
    Some(match is_below && is_negative && options.min_disparity >= 0 {
        true => PairFault::Swapped { min_disparity, disparities },
        false => {
            PairFault::OutOfRange { low: low.into(), high: high.into(), min_disparity, disparities }
        }
    })
}
