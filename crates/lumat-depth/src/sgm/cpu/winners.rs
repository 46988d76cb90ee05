//! The cheapest disparity of each left and each right pixel of a row. Of equal ones the least wins.

use std::ops::Range;

use fearless_simd::i16x32;
use fearless_simd::prelude::*;

use super::super::StereoSgmOptions;
use super::costs::Costs;
use super::path::Excess;

/// What stands for a left winner that is not unique. It sorts above all others.
pub(super) const AMBIGUOUS: u16 = u16::MAX;
pub(super) const FULL_CONFIDENCE: u16 = u16::MAX;
/// More than any total. It stands for disparities that do not compete.
const HIDDEN: i16 = i16::MAX;
const LANES: usize = 32;

pub(super) struct Winners {
    uniqueness: f32,
    is_subpixel: bool,
    disparities: usize,
    right_columns: Range<isize>,
    /// [`HIDDEN`] beyond the range, and 0 within it.
    padding: Vec<i16>,
    totals: Vec<i16>,
    /// In sixteenths.
    left: Vec<u16>,
    confidence: Vec<u16>,
    /// Mirrored, so that a left pixel's partners lie in order of disparity.
    right_totals: Vec<i16>,
    right: Vec<i16>,
}

impl Winners {
    pub(super) fn new(options: &StereoSgmOptions, costs: &Costs<'_>) -> Self {
        let (width, span) = (costs.size.width, costs.span);
        let mut padding = vec![0; costs.disparities];
        padding.resize(span, HIDDEN);
        Self {
            uniqueness: options.uniqueness as f32,
            is_subpixel: options.subpixel,
            disparities: costs.disparities,
            right_columns: options.right_columns(width),
            padding,
            totals: vec![0; span],
            left: vec![0; width],
            confidence: vec![0; width],
            right_totals: vec![HIDDEN; width + span],
            right: vec![0; width + span],
        }
    }

    /// Takes in pixel `x`, from its matching costs and the sums of each pair of paths. Pixels come
    /// from right to left.
    #[inline(always)]
    pub(super) fn take<S: Simd, T: Excess, const PAIRS: usize>(
        &mut self,
        simd: S,
        x: usize,
        matches: &[u8],
        pairs: [&[T]; PAIRS],
    ) {
        let (span, first) = (matches.len(), self.left.len() - 1 - x);
        let (totals, padding) = (&mut self.totals[..span], &self.padding[..span]);
        let right_totals = &mut self.right_totals[first..][..span];
        let right = &mut self.right[first..][..span];
        let (lanes, hidden) =
            (i16x32::from_fn(simd, |lane| lane as i16), i16x32::splat(simd, HIDDEN));

        let mut least = hidden;
        for at in (0..span / LANES).map(|block| block * LANES) {
            let mut total = u8::widened(simd, &matches[at..]) * (2 * PAIRS as i16);
            for sums in pairs {
                total += T::widened(simd, &sums[..span][at..]);
            }
            total |= load(simd, padding, at);
            total.store_slice(&mut totals[at..at + LANES]);
            least = least.min(total);
            let (known, winner) = (load(simd, right_totals, at), load(simd, right, at));
            known.min(total).store_slice(&mut right_totals[at..at + LANES]);
            total
                .simd_gt(known)
                .select(winner, lanes + at as i16)
                .store_slice(&mut right[at..at + LANES]);
        }
        let best = least.reduce_min();

        let mut places = hidden;
        for at in (0..span / LANES).map(|block| block * LANES) {
            places =
                places.min(load(simd, totals, at).simd_eq(best).select(lanes + at as i16, hidden));
        }
        let winner = places.reduce_min();

        let mut rivals = hidden;
        for at in (0..span / LANES).map(|block| block * LANES) {
            let is_far = (lanes + (at as i16 - winner)).abs().simd_gt(1);
            rivals = rivals.min(is_far.select(load(simd, totals, at), hidden));
        }
        self.judge(x, winner as usize, rivals.reduce_min());
    }

    #[inline(always)]
    fn judge(&mut self, x: usize, winner: usize, rival: i16) {
        let total = |disparity: usize| i32::from(self.totals[disparity]);
        let (best, is_alone, rival) = (total(winner), rival == HIDDEN, i32::from(rival));
        let mut sixteenths = 16 * winner as i32;
        if self.is_subpixel && winner > 0 && winner + 1 < self.disparities {
            let (below, above) = (total(winner - 1), total(winner + 1));
            let curvature = below + above - 2 * best;
            // The parabola's vertex, to the nearest sixteenth. It lies within 8 of them.
            sixteenths += (16 * (below - above) + 17 * curvature) / (2 * curvature) - 8;
        }
        let is_unique = is_alone || rival as f32 * self.uniqueness >= best as f32;
        self.left[x] = if is_unique { sixteenths as u16 } else { AMBIGUOUS };
        let lead = (rival - best) as u32 * u32::from(FULL_CONFIDENCE) / rival.max(1) as u32;
        self.confidence[x] = if is_alone { FULL_CONFIDENCE } else { lead as u16 };
    }

    /// Puts the left winners, their confidence and the right winners into the thirds of `row`, and
    /// makes ready for the next row.
    pub(super) fn write(&mut self, row: &mut [u16]) {
        let width = self.left.len();
        row[..width].copy_from_slice(&self.left);
        row[width..2 * width].copy_from_slice(&self.confidence);
        for (result, x) in row[2 * width..].iter_mut().zip(self.right_columns.clone()) {
            *result = self.right[(width as isize - 1 - x) as usize] as u16;
        }
        self.right_totals.fill(HIDDEN);
    }
}

#[inline(always)]
fn load<S: Simd>(simd: S, values: &[i16], at: usize) -> i16x32<S> {
    i16x32::from_slice(simd, &values[at..at + LANES])
}
