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
    /// [`HIDDEN`] at a span from its start and on both sides of that, and 0 elsewhere.
    near: Vec<i16>,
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
        let mut near = vec![0; 2 * span];
        near[span - 1..=span + 1].fill(HIDDEN);
        Self {
            uniqueness: options.uniqueness as f32,
            is_subpixel: options.subpixel,
            disparities: costs.disparities,
            right_columns: options.right_columns(width),
            padding,
            near,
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
        let (span, first) = (self.totals.len(), self.left.len() - 1 - x);
        let (totals, _) = self.totals.as_chunks_mut::<LANES>();
        let (count, hidden) = (totals.len(), i16x32::splat(simd, HIDDEN));
        let right_totals = &mut self.right_totals[first..].as_chunks_mut::<LANES>().0[..count];
        let right = &mut self.right[first..].as_chunks_mut::<LANES>().0[..count];
        let (padding, matches) = (blocks(&self.padding, count), blocks(matches, count));
        let pairs = pairs.map(
            #[inline(always)]
            |sums| blocks(sums, count),
        );

        let (mut least, mut disparities) = (hidden, i16x32::from_fn(simd, |lane| lane as i16));
        for block in 0..count {
            let mut total = u8::widened(simd, &matches[block]) * (2 * PAIRS as i16);
            for sums in pairs {
                total += T::widened(simd, &sums[block]);
            }
            total |= i16x32::from_slice(simd, &padding[block]);
            total.store_slice(&mut totals[block]);
            least = least.min(total);
            let known = i16x32::from_slice(simd, &right_totals[block]);
            let winner = i16x32::from_slice(simd, &right[block]);
            known.min(total).store_slice(&mut right_totals[block]);
            total.simd_gt(known).select(winner, disparities).store_slice(&mut right[block]);
            disparities += LANES as i16;
        }

        let (best, mut winner) = (least.reduce_min(), 0);
        for block in &*totals {
            let equal = i16x32::from_slice(simd, block).simd_eq(best).to_bitmask() as u32;
            winner += equal.trailing_zeros() as usize;
            if equal != 0 {
                break;
            }
        }

        let mut rivals = hidden;
        for (block, near) in totals.iter().zip(blocks(&self.near[span - winner..], count)) {
            rivals = rivals.min(i16x32::from_slice(simd, block) | i16x32::from_slice(simd, near));
        }
        self.judge(x, winner, rivals.reduce_min());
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
fn blocks<T>(values: &[T], count: usize) -> &[[T; LANES]] {
    &values.as_chunks().0[..count]
}
