//! Each thread takes some directions, and has every point vote in their rows.

use std::array::from_fn;
use std::ops::Range;

use lumat_core::cpu::{for_each_strip, vectorized};
use lumat_core::{Records, Result, Size, lists};

use super::{COLUMNS, Search};
use crate::hough::directions::Direction;
use crate::hough::voting::{Cells, EdgePoints, nearest, vote};

/// The points whose bins are computed at once.
const BATCH: usize = 256;

pub(super) fn find(search: &Search<'_>) -> Result<Records> {
    let (points, size) = (EdgePoints::of(search.edges)?, search.cells());
    let cells = Cells::zeros(size);
    for_each_strip(size.height, 8 * points.xs.len(), &|rows| {
        let grouped = rows.end - rows.len() % 4;
        (rows.start..grouped)
            .step_by(4)
            .for_each(|row| vote_in::<4>(search, &points, &cells, row..row + 4));
        (grouped..rows.end).for_each(|row| vote_in::<1>(search, &points, &cells, row..row + 1));
    });
    lists::records(search.edges, cells.winners(search.threshold), COLUMNS, search.count, |key| {
        let (votes, place) = lists::key_parts(key);
        let (bin, row) = (!place as usize % size.width, !place as usize / size.width);
        let rho = f64::from((bin as f32 - search.reach as f32) * search.rho);
        let direction = &search.directions[row];
        let [[x1, y1], [x2, y2]] = ends(direction, rho, search.edges.size());
        [rho, direction.theta, votes.into(), x1, y1, x2, y2]
    })
}

/// Neighbouring points often vote for one cell, and wait for each other. Rows in turn hide that.
fn vote_in<const ROWS: usize>(
    search: &Search<'_>,
    points: &EdgePoints,
    cells: &Cells,
    rows: Range<usize>,
) {
    let (directions, cells) = (&search.directions[rows.clone()], cells.rows(rows));
    let middles: [_; ROWS] = from_fn(|row| (row * search.cells().width + search.reach) as i32);
    let mut places = [[0u32; BATCH]; ROWS];
    for (xs, ys) in points.xs.chunks(BATCH).zip(points.ys.chunks(BATCH)) {
        for ((places, direction), middle) in places.iter_mut().zip(directions).zip(middles) {
            place_votes(xs, ys, direction, middle, places);
        }
        for point in 0..xs.len().min(BATCH) {
            places.iter().for_each(|places| vote(&cells[places[point] as usize]));
        }
    }
}

fn place_votes(xs: &[f32], ys: &[f32], direction: &Direction, middle: i32, places: &mut [u32]) {
    let Direction { per_x, per_y, .. } = *direction;
    vectorized(
        #[inline(always)]
        move || {
            for ((place, x), y) in places.iter_mut().zip(xs).zip(ys) {
                *place = (middle + nearest(x * per_x + y * per_y)) as u32;
            }
        },
    );
}

/// Where a line leaves the image, or if it just misses that, the nearest corner.
fn ends(direction: &Direction, rho: f64, size: Size) -> [[f64; 2]; 2] {
    let (normal, last) =
        ([direction.cos, direction.sin], [size.width, size.height].map(|side| (side - 1) as f64));
    let along = usize::from(direction.is_steep != 0);
    let across = 1 - along;
    [0.0, last[along]].map(|end| {
        let free = (rho - end * normal[along]) / normal[across];
        let mut point = [end; 2];
        point[across] = free.clamp(0.0, last[across]);
        if point[across] != free && normal[along] != 0.0 {
            let back = (rho - point[across] * normal[across]) / normal[along];
            point[along] = back.clamp(0.0, last[along]);
        }
        point
    })
}
