//! Each thread takes some rows of cells and counts the votes that fall there; then some centres.

use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;

use lumat_core::cpu::{for_each_strip, vectorized};
use lumat_core::{ImageView, Records, Result, Sample, Size, lists, with_sample_type};

use super::{COLUMNS, Scale, Search};
use crate::hough::voting::{Cells, EdgePoints, nearest, vote};

pub(super) fn find(search: &Search<'_>) -> Result<Records> {
    let Search { image, cells: size, scale, .. } = *search;
    let points = EdgePoints::of(search.edges)?;
    let normals = with_sample_type!(image.sample(), T => normals::<T>(image, &points))?;
    let (cells, radii) = (Cells::zeros(size), (scale.max_radius - scale.min_radius + 1) as usize);
    let row_cost = 16 * radii * normals.len() / size.height;
    for_each_strip(size.height, row_cost, &|rows| vote_in(search, &points, &normals, &cells, rows));

    // The votes have been read, so each centre's cell can hold its radius.
    let centres = pooled(&cells, size, scale.threshold).winners(0);
    let cell_of = cells.rows(0..size.height);
    let centre = |place: u32| {
        [place as usize % size.width, place as usize / size.width].map(|at| at as f32 * scale.cell)
    };
    let keys = lists::gather(centres.len(), 64 * scale.max_radius as usize, |some, found| {
        let (mut counts, mut bins) = (vec![0; scale.bins as usize + 1], Vec::new());
        for &key in &centres[some] {
            let place = !lists::key_parts(key).1;
            count_distances(scale, &points, centre(place), &mut bins, &mut counts);
            if let Some((votes, radius)) = fullest_ring(scale, &counts[..scale.bins as usize]) {
                cell_of[place as usize].store(radius.to_bits(), Relaxed);
                found.push(lists::key(votes, place));
            }
        }
    });
    let kept = lists::spread(keys, search.spacing, usize::MAX);
    lists::records(image, kept, COLUMNS, search.count, |key| {
        let (votes, place) = lists::key_parts(key);
        let ([x, y], radius) =
            (centre(place), f32::from_bits(cell_of[place as usize].load(Relaxed)));
        [x.into(), y.into(), radius.into(), votes.into()]
    })
}

/// The direction of each point's Sobel gradient, which is 0 where it has none.
fn normals<T: Sample>(image: ImageView<'_>, points: &EdgePoints) -> Result<Vec<[f32; 2]>> {
    let (rows, Size { width, height }) = (image.rows::<T>()?, image.size());
    let around = |at: f32, length: usize| {
        let at = at as usize;
        [at.saturating_sub(1), at, (at + 1).min(length - 1)]
    };
    let normal = |(&x, &y): (&f32, &f32)| {
        let ([left, x, right], [above, y, below]) = (around(x, width), around(y, height));
        let at = |x: usize, y: usize| rows[y][x].to_f64() as f32;
        let column = |x| at(x, above) + at(x, below) + 2.0 * at(x, y);
        let row = |y| at(left, y) + at(right, y) + 2.0 * at(x, y);
        let (dx, dy) = (column(right) - column(left), row(below) - row(above));
        let length = (dx * dx + dy * dy).sqrt();
        if length > 0.0 && length <= f32::MAX { [dx / length, dy / length] } else { [0.0; 2] }
    };
    Ok(points.xs.iter().zip(&points.ys).map(normal).collect())
}

/// The rows of the image from `top` to `bottom`, and a little more, as far as it has them.
fn rows_between(points: &EdgePoints, top: f32, bottom: f32) -> Range<usize> {
    let [start, end] = [top - 1.0, bottom + 2.0].map(|y| (y as usize).min(points.starts.len() - 1));
    start..end
}

fn vote_in(
    search: &Search<'_>,
    points: &EdgePoints,
    normals: &[[f32; 2]],
    cells: &Cells,
    rows: Range<usize>,
) {
    let Scale { cell, per_pixel, min_radius, max_radius, .. } = search.scale;
    let (top, bottom, reach) = (rows.start as f32 - 1.0, rows.end as f32, max_radius as f32);
    let near = rows_between(points, top * cell - reach, bottom * cell + reach);
    let (width, height, first_row) =
        (search.cells.width as u32, rows.len() as u32, rows.start as i32);
    let (cells, mut places) =
        (cells.rows(rows), vec![0u32; (max_radius - min_radius) as usize + 16]);
    let near = points.starts[near.start]..points.starts[near.end];
    for (index, normal) in near.clone().zip(&normals[near]) {
        let [x, y] = [points.xs[index], points.ys[index]].map(|at| at * per_pixel);
        for step in [per_pixel, -per_pixel].into_iter().filter(|_| *normal != [0.0; 2]) {
            let [right, down] = normal.map(|part| part * step);
            // The radii that may land in these rows. For a level ray those are all or none.
            let [a, b] = [top - y, bottom - y].map(|distance| distance / down);
            let first = min_radius.max(a.min(b) as i32);
            let last = max_radius.min((a.max(b) + 1.0) as i32);
            if first > last {
                continue;
            }
            let count = (last - first + 1) as usize;
            let whole_vectors = &mut places[..count.next_multiple_of(16)];
            vectorized(
                #[inline(always)]
                move || {
                    for (index, place) in whole_vectors.iter_mut().enumerate() {
                        let radius = (first + index as i32) as f32;
                        let column = nearest(x + radius * right) as u32;
                        let row = (nearest(y + radius * down) - first_row) as u32;
                        let inside = row.wrapping_mul(width).wrapping_add(column);
                        *place = if (column < width) & (row < height) { inside } else { u32::MAX };
                    }
                },
            );
            places[..count].iter().filter_map(|&place| cells.get(place as usize)).for_each(vote);
        }
    }
}

/// The votes in the 3 x 3 cells around each, or 0 unless one of those is above `threshold`.
///
/// Sobel's directions are a little off between the axes and the diagonals, so a large circle's votes
/// peak in a rosette around its centre. Their sum peaks in the middle.
fn pooled(votes: &Cells, size: Size, threshold: u32) -> Cells {
    let sums = Cells::zeros(size);
    for_each_strip(size.height, 16 * size.width, &|rows| {
        // The sum and the most of each column's three cells, with an empty column at either end.
        let mut columns = vec![(0u32, 0u32); size.width + 2];
        for y in rows {
            columns.fill((0, 0));
            for row in y.saturating_sub(1)..size.height.min(y + 2) {
                for ((sum, most), cell) in columns[1..].iter_mut().zip(votes.rows(row..row + 1)) {
                    let own = cell.load(Relaxed);
                    (*sum, *most) = (sum.saturating_add(own), own.max(*most));
                }
            }
            for (cell, three) in sums.rows(y..y + 1).iter().zip(columns.windows(3)) {
                if three.iter().any(|&(_, most)| most > threshold) {
                    cell.store(three.iter().fold(0, |all, it| it.0.saturating_add(all)), Relaxed);
                }
            }
        }
    });
    sums
}

/// Counts the points by their distance from a centre. The last count is of those out of range.
fn count_distances(
    scale: Scale,
    points: &EdgePoints,
    [x, y]: [f32; 2],
    bins: &mut Vec<u32>,
    counts: &mut [u32],
) {
    let reach = scale.max_radius as f32 + scale.cell;
    counts.fill(0);
    for row in rows_between(points, y - reach, y + reach) {
        let xs = &points.xs[points.starts[row]..points.starts[row + 1]];
        let xs = &xs[xs.partition_point(|&at| at < x - reach)..];
        let (xs, down) = (&xs[..xs.partition_point(|&at| at <= x + reach)], row as f32 - y);
        bins.resize(bins.len().max(xs.len()), 0);
        let bins = &mut bins[..xs.len()];
        vectorized(
            #[inline(always)]
            || {
                for (bin, at) in bins.iter_mut().zip(xs) {
                    let beyond =
                        ((at - x) * (at - x) + down * down).sqrt() - scale.min_radius as f32;
                    *bin = (nearest(2.0 * scale.per_pixel * beyond + 0.5) as u32).min(scale.bins);
                }
            },
        );
        bins.iter().for_each(|&bin| counts[bin as usize] += 1);
    }
}

/// The votes and the radius of the ring that has the most votes for its size, if any has enough.
/// Ring n is bins n and n + 1.
fn fullest_ring(scale: Scale, counts: &[u32]) -> Option<(u32, f32)> {
    let radius = |ring: f32| scale.min_radius as f32 + 0.5 * scale.cell * ring;
    let rings = (0..).zip(counts.windows(2).map(|pair| pair[0] + pair[1]));
    let fullness = |(ring, votes): (u32, u32)| {
        lists::key((votes as f32 / radius(ring as f32).max(scale.cell)).to_bits(), ring)
    };
    let best = rings.filter(|&(_, votes)| votes > scale.threshold).map(fullness).max()?;
    let ring = lists::key_parts(best).1 as usize;
    // The radius is the mean over the ring and a bin on each side.
    let [inner, a, b, outer] =
        [ring.wrapping_sub(1), ring, ring + 1, ring + 2].map(|bin| *counts.get(bin).unwrap_or(&0));
    let moment = 1.5 * (outer as f32 - inner as f32) + 0.5 * (b as f32 - a as f32);
    let mean = radius(ring as f32 + moment / (inner + a + b + outer) as f32);
    Some((a + b, mean.clamp(scale.min_radius as f32, scale.max_radius as f32)))
}
