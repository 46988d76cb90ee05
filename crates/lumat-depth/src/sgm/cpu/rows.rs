//! Paths along rows. On its way back each pixel's totals are complete, and go to the winners.

use fearless_simd::Simd;
use lumat_core::cpu::{Scratch, for_each_strip_of};
use lumat_core::{RowsMut, with_simd};

use super::super::StereoSgmOptions;
use super::BUNDLE;
use super::columns::Volume;
use super::costs::Costs;
use super::path::{Excess, Path};
use super::winners::Winners;

/// How many pixels ahead the volume is fetched.
const AHEAD: usize = 4;

/// Fills `results`, each of whose rows is as [`Winners::write`] lays it out.
pub(super) fn walk<T: Excess>(
    options: &StereoSgmOptions,
    costs: &Costs<'_>,
    volume: &Volume<'_, T>,
    results: RowsMut<'_, u16>,
) {
    let cells = costs.size.width * BUNDLE * costs.span;
    for_each_strip_of(results, 4 * cells, &|first, rows| {
        let mut lines = [(); BUNDLE].map(|()| (Path::new(costs), Winners::new(options, costs)));
        let [mut matches, mut sums] = <[Scratch; 2]>::default();
        for (y, rows) in (first..).step_by(BUNDLE).zip(rows.strips(BUNDLE)) {
            let (lines, axes) = (&mut lines[..rows.len()], options.paths as usize / 2 - 1);
            let memory = (matches.bytes(cells), sums.values(cells));
            with_simd!(simd => walk_bundle(simd, costs, (volume, axes), y, lines, memory));
            lines.iter_mut().zip(rows).for_each(|((_, winners), row)| winners.write(row));
        }
    });
}

#[inline(always)]
fn walk_bundle<S: Simd, T: Excess>(
    simd: S,
    costs: &Costs<'_>,
    (volume, axes): (&Volume<'_, T>, usize),
    first_y: usize,
    lines: &mut [(Path<T>, Winners)],
    (matches, sums): (&mut [u8], &mut [T]),
) {
    let (width, span) = (costs.size.width, costs.span);
    for x in 0..width {
        for (line, (path, _)) in lines.iter_mut().enumerate() {
            let (y, at) = (first_y + line, (x * BUNDLE + line) * span);
            let matches = &mut matches[at..at + span];
            costs.fill(simd, x, y, matches);
            path.step::<S, false>(simd, matches, costs.p2(x, y, [1, 0]), &mut sums[at..]);
        }
    }
    for x in (0..width).rev() {
        for (line, (path, _)) in lines.iter_mut().enumerate() {
            let (y, at) = (first_y + line, (x * BUNDLE + line) * span);
            let p2 = costs.p2(x, y, [-1, 0]);
            path.step::<S, true>(simd, &matches[at..at + span], p2, &mut sums[at..]);
        }
        for (line, (_, winners)) in lines.iter_mut().enumerate() {
            let (y, at) = (first_y + line, (x * BUNDLE + line) * span);
            let (matches, along) = (&matches[at..at + span], &sums[at..at + span]);
            (0..axes).for_each(|axis| volume.prefetch(axis, x.saturating_sub(AHEAD), y));
            let down = volume.sums(0, x, y);
            if axes == 1 {
                winners.take(simd, x, matches, [along, down]);
            } else {
                winners.take(
                    simd,
                    x,
                    matches,
                    [along, down, volume.sums(1, x, y), volume.sums(2, x, y)],
                );
            }
        }
    }
}
