//! Guesses in parallel, and then the best one's refinement.

use lumat_core::cpu::vectorized;
use lumat_core::lists::{gather, key, key_parts};

const STEPS: usize = 12;
const UNKNOWNS: usize = 8;
/// What a match with no error is worth, beyond the 1 of any inlier.
const WORTH: f64 = 256.0;
/// Floats are summed as by the lanes of a warp, so that every device rounds alike.
const WARP: usize = 32;

/// x1, y1, x2 and y2.
type Match = [f64; 4];
type Homography = [f64; 9];

/// The squared error, the inverse of w, and the place that a match goes to.
#[inline(always)]
fn error(h: &Homography, &[x1, y1, x2, y2]: &Match) -> [f64; 4] {
    let scale = 1.0 / (h[6] * x1 + h[7] * y1 + h[8]);
    let (x, y) = ((h[0] * x1 + h[1] * y1 + h[2]) * scale, (h[3] * x1 + h[4] * y1 + h[5]) * scale);
    [(x - x2) * (x - x2) + (y - y2) * (y - y2), scale, x, y]
}

fn worth(homography: &Homography, matches: &[Match], reach: f64) -> u32 {
    let of_match = |it| {
        let square = error(homography, it)[0];
        if square <= reach { 1 + u64::from(((reach - square) * (WORTH / reach)) as u32) } else { 0 }
    };
    vectorized(
        #[inline(always)]
        || matches.iter().map(of_match).sum::<u64>(),
    )
    .try_into()
    .unwrap_or(u32::MAX)
}

/// The last step of SplitMix64.
fn scrambled(bits: u64) -> u64 {
    let bits = (bits ^ bits >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let bits = (bits ^ bits >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    bits ^ bits >> 31
}

/// The homography through four matches, unless three lie on a line or it folds them over.
///
/// Each of the first three goes to its own target, and is weighted so that the fourth does too.
fn guess(matches: &[Match], seed: u32, number: u32) -> Option<Homography> {
    let four = [0, 1, 2, 3].map(|k| {
        let drawn = ((scrambled(key(seed, 4 * number + k + 1)) >> 32) * matches.len() as u64) >> 32;
        matches[if matches.len() == 4 { k as usize } else { drawn as usize }]
    });
    let (mut homography, mut turn) = ([0.0; 9], 0.0);
    for k in 0..3 {
        let (own, a, b) = (four[k], four[(k + 1) % 3], four[(k + 2) % 3]);
        let side = [a[1] - b[1], b[0] - a[0], a[0] * b[1] - b[0] * a[1]];
        let areas = |to: Match| {
            [0, 2].map(|x| {
                (b[x] - a[x]) * (to[x + 1] - a[x + 1]) - (b[x + 1] - a[x + 1]) * (to[x] - a[x])
            })
        };
        let [before, after] = areas(four[3]);
        if k == 0 {
            turn = areas(own)[0] * areas(own)[1];
        }
        let weight = (before * after * turn > 0.0).then_some(after / before)?;
        for (at, number) in homography.iter_mut().enumerate() {
            *number += weight * [own[2], own[3], 1.0][at / 3] * side[at % 3];
        }
    }
    Some(homography.map(|number| number / homography[8]))
}

/// One Gauss-Newton step on the matches within `reach`.
fn stepped(mut homography: Homography, matches: &[Match], reach: f64) -> Homography {
    let mut lanes = [[[0.0; UNKNOWNS + 1]; UNKNOWNS]; WARP];
    for (index, it @ &[x1, y1, x2, y2]) in matches.iter().enumerate() {
        let [square, scale, x, y] = error(&homography, it);
        let (u, v) = (x1 * scale, y1 * scale);
        let across = [u, v, scale, 0.0, 0.0, 0.0, -x * u, -x * v, x2 - x];
        let down = [0.0, 0.0, 0.0, u, v, scale, -y * u, -y * v, y2 - y];
        for (i, sums) in lanes[index % WARP].iter_mut().enumerate().filter(|_| square <= reach) {
            (i..=UNKNOWNS).for_each(|j| sums[j] += across[i] * across[j] + down[i] * down[j]);
        }
    }
    for distance in [16, 8, 4, 2, 1] {
        let (low, high) = lanes.as_flattened_mut().split_at_mut(distance * UNKNOWNS);
        low.as_flattened_mut()
            .iter_mut()
            .zip(high.as_flattened())
            .for_each(|(sum, more)| *sum += more);
    }
    let mut sums = lanes[0];
    for (i, below) in (0..UNKNOWNS).flat_map(|i| (i + 1..UNKNOWNS).map(move |below| (i, below))) {
        let factor = sums[i][below] / sums[i][i];
        (below..=UNKNOWNS).for_each(|j| sums[below][j] -= factor * sums[i][j]);
    }
    for i in (0..UNKNOWNS).rev() {
        let step = sums[i][UNKNOWNS] / sums[i][i];
        sums[..i].iter_mut().for_each(|above| above[UNKNOWNS] -= above[i] * step);
        homography[i] += step;
    }
    homography
}

/// The homography, and its inliers' rows.
pub(super) fn find(
    matches: &[Match],
    reach: f64,
    seed: u32,
    guesses: u32,
) -> (Homography, Vec<f64>) {
    let guesses = if matches.len() < 4 { 0 } else { guesses as usize };
    let keys = gather(guesses, size_of_val(matches), |numbers, found| {
        let tried =
            |number| Some(key(worth(&guess(matches, seed, number)?, matches, reach), number));
        found.extend(numbers.filter_map(|number| tried(number as u32)).max());
    });
    let best = keys.into_iter().max().map(key_parts).filter(|&(worth, _)| worth > 0);
    let Some((mut homography, mut most)) =
        best.and_then(|(worth, number)| Some((guess(matches, seed, number)?, worth)))
    else {
        return ([f64::NAN; 9], Vec::new());
    };
    for _ in 0..STEPS {
        let next = stepped(homography, matches, reach);
        let next_worth = worth(&next, matches, reach);
        if next_worth >= most {
            homography = next;
        }
        if next_worth <= most {
            break;
        }
        most = next_worth;
    }
    let inliers = matches.iter().enumerate().filter(|(_, it)| error(&homography, it)[0] <= reach);
    (
        homography,
        inliers.flat_map(|(index, &[x1, y1, x2, y2])| [x1, y1, x2, y2, index as f64]).collect(),
    )
}
