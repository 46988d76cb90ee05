//! Paths along rows. On its way back each pixel's totals are complete, and go to the winners.

use fearless_simd::Simd;
use lumat_core::cpu::{Scratch, for_each_strip_of};
use lumat_core::{RowsMut, with_simd};

use super::super::StereoSgmOptions;
use super::columns::Volume;
use super::costs::Costs;
use super::path::{Excess, Path};
use super::winners::Winners;
use super::{AHEAD, BUNDLE, prefetch_moved};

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
    let (span, cells) = (costs.span, BUNDLE * costs.span);
    let rows: [_; BUNDLE] =
        std::array::from_fn(|line| costs.row((first_y + line).min(costs.size.height - 1)));
    let columns = matches.chunks_exact_mut(cells).zip(sums.chunks_exact_mut(cells));
    for (x, (matches, sums)) in columns.enumerate() {
        for (line, ((path, _), row)) in lines.iter_mut().zip(&rows).enumerate() {
            let own = line * span..(line + 1) * span;
            let (matches, sums) = (&mut matches[own.clone()], &mut sums[own]);
            row.fill(simd, x, matches);
            path.step::<S, false>(simd, matches, costs.p2(x, first_y + line, [1, 0]), sums);
        }
    }
    let columns = matches.chunks_exact(cells).zip(sums.chunks_exact_mut(cells));
    for (x, (matches, sums)) in columns.enumerate().rev() {
        prefetch_moved(matches, -(AHEAD as isize));
        prefetch_moved(sums, -(AHEAD as isize));
        for (line, (path, _)) in lines.iter_mut().enumerate() {
            let (own, p2) = (line * span..(line + 1) * span, costs.p2(x, first_y + line, [-1, 0]));
            path.step::<S, true>(simd, &matches[own.clone()], p2, &mut sums[own]);
        }
        for (line, (_, winners)) in lines.iter_mut().enumerate() {
            let (y, own) = (first_y + line, line * span..(line + 1) * span);
            let (matches, along) = (&matches[own.clone()], &sums[own]);
            // The volume's bundles lie too far apart for the processor to foresee them.
            for axis in 0..axes {
                prefetch_moved(volume.sums(axis, x.saturating_sub(AHEAD), y), 0);
            }
            let down = volume.sums(0, x, y);
            if axes == 1 {
                winners.take(simd, x, matches, [along, down]);
            } else {
                let [first, second] = [volume.sums(1, x, y), volume.sums(2, x, y)];
                winners.take(simd, x, matches, [along, down, first, second]);
            }
        }
    }
}
