//! Paths down columns and diagonals, whose excesses are stored.
//!
//! Diagonals wrap round the frame, so every line is as long as a column. A row of the volume holds
//! a bundle of neighbouring lines: for each y, each line's sum of its two directions.

use fearless_simd::Simd;
use lumat_core::cpu::{Scratch, for_each_strip_of};
use lumat_core::{Rows, RowsMut, with_simd};

use super::costs::Costs;
use super::path::{Excess, Path};
use super::{AHEAD, BUNDLE, prefetch_moved};

/// How x changes with y, for each axis.
const SLOPES: [isize; 3] = [0, 1, -1];

/// The x where `line` crosses row `y`, or with the opposite slope, the line through that x.
#[inline(always)]
fn crossing(line: usize, y: usize, slope: isize, width: usize) -> usize {
    if slope == 0 {
        return line;
    }
    let period = width.next_multiple_of(BUNDLE) as i32;
    (line as i32 + slope as i32 * y as i32).rem_euclid(period) as usize
}

pub(super) fn walk<T: Excess>(costs: &Costs<'_>, volume: RowsMut<'_, T>) {
    let bundles = costs.size.width.div_ceil(BUNDLE);
    let cells = costs.size.height * BUNDLE * costs.span;
    for_each_strip_of(volume, 8 * cells, &|first, rows| {
        let (mut paths, mut memory) = ([(); BUNDLE].map(|()| Path::new(costs)), Scratch::default());
        for (index, sums) in (first..).zip(rows) {
            let (line, slope) = (index % bundles * BUNDLE, SLOPES[index / bundles]);
            let matches = memory.bytes(cells);
            with_simd!(simd => walk_bundle(simd, costs, line, slope, &mut paths, matches, sums));
        }
    });
}

#[inline(always)]
fn walk_bundle<S: Simd, T: Excess>(
    simd: S,
    costs: &Costs<'_>,
    first_line: usize,
    slope: isize,
    paths: &mut [Path<T>; BUNDLE],
    matches: &mut [u8],
    sums: &mut [T],
) {
    let (width, height, span) = (costs.size.width, costs.size.height, costs.span);
    let x_of = |line, y| crossing(first_line + line, y, slope, width);
    let cells = BUNDLE * span;
    let rows = matches.chunks_exact_mut(cells).zip(sums.chunks_exact_mut(cells));
    for (y, (matches, sums)) in rows.enumerate() {
        let (row, ahead) = (costs.row(y), (y + AHEAD).min(height - 1));
        costs.row(ahead).prefetch(x_of(0, ahead));
        prefetch_moved(sums, AHEAD as isize);
        for (line, path) in paths.iter_mut().enumerate() {
            let (x, own) = (x_of(line, y), line * span..(line + 1) * span);
            if x < width {
                let (matches, sums) = (&mut matches[own.clone()], &mut sums[own]);
                row.fill(simd, x, matches);
                path.step::<S, false>(simd, matches, costs.p2(x, y, [slope, 1]), sums);
            }
        }
    }
    let rows = matches.chunks_exact(cells).zip(sums.chunks_exact_mut(cells));
    for (y, (matches, sums)) in rows.enumerate().rev() {
        prefetch_moved(matches, -(AHEAD as isize));
        prefetch_moved(sums, -(AHEAD as isize));
        for (line, path) in paths.iter_mut().enumerate() {
            let (x, own) = (x_of(line, y), line * span..(line + 1) * span);
            if x < width {
                let p2 = costs.p2(x, y, [-slope, -1]);
                path.step::<S, true>(simd, &matches[own.clone()], p2, &mut sums[own]);
            }
        }
    }
}

/// A volume that has been filled.
pub(super) struct Volume<'a, T> {
    pub(super) rows: Rows<'a, T>,
    pub(super) width: usize,
    pub(super) span: usize,
}

impl<T> Volume<'_, T> {
    /// The sums of pixel (`x`, `y`) along `axis`.
    #[inline(always)]
    pub(super) fn sums(&self, axis: usize, x: usize, y: usize) -> &[T] {
        let line = crossing(x, y, -SLOPES[axis], self.width);
        let bundle = &self.rows[axis * self.width.div_ceil(BUNDLE) + line / BUNDLE];
        &bundle[(y * BUNDLE + line % BUNDLE) * self.span..][..self.span]
    }
}
