//! Runs claim pixels, direction by direction; then each segment is traced from its first pixel.

use std::sync::atomic::Ordering::Relaxed;

use lumat_core::cpu::for_each_strip;
use lumat_core::{Records, Result, Rows, lists};

use super::runs::find_ends;
use super::{COLUMNS, Search};
use crate::hough::directions::Direction;
use crate::hough::voting::Cells;

/// A claim is a run's votes, above its angle's number and the two low bits of its strip's.
const VOTE_SHIFT: u32 = 14;

/// At each step, the pixels at offsets 0 and 1 from a line.
#[derive(Clone, Copy)]
struct Strip<'a> {
    direction: &'a Direction,
    number: isize,
}

impl Strip<'_> {
    #[inline(always)]
    fn across(self, step: isize) -> isize {
        self.number + self.direction.shift(step)
    }

    #[inline(always)]
    fn point(self, step: isize, offset: isize) -> [isize; 2] {
        let across = self.across(step) + offset;
        if self.direction.is_steep != 0 { [across, step] } else { [step, across] }
    }
}

pub(super) fn find(search: &Search<'_>) -> Result<Records> {
    let size = search.edges.size();
    let (owners, frames) = (Cells::zeros(size), [search.turned.rows()?, search.edges.rows()?]);
    for_each_strip(search.directions.len(), size.area(), &|angles| {
        for (angle, direction) in angles.clone().zip(&search.directions[angles]) {
            let rows = &frames[direction.is_steep as usize];
            find_ends(rows, direction, search.threshold, search.gap, &mut |number, step| {
                claim(search, rows, &owners, angle as u32, Strip { direction, number }, step);
            });
        }
    });
    let keys = owners.judge_above(0, |x, y, _| {
        let (votes, [x1, y1, x2, y2]) = trace(search, &owners, x, y)?;
        let is_long = ((x2 - x1).pow(2) + (y2 - y1).pow(2)) as f64 >= search.length_squared;
        let place = y * size.width as isize + x;
        (votes > search.threshold && is_long).then(|| lists::key(votes, !place as u32))
    });
    lists::records(search.edges, keys, COLUMNS, search.count, |key| {
        let place = !lists::key_parts(key).1 as usize;
        let (x, y) = (place % size.width, place / size.width);
        let (_, ends) = trace(search, &owners, x as isize, y as isize).unwrap_or_default();
        ends.map(|coordinate| coordinate as f64)
    })
}

/// Measures the run that ends at or just before `last`, and makes its claim.
fn claim(
    search: &Search<'_>,
    rows: &Rows<'_, u8>,
    owners: &Cells,
    angle: u32,
    strip: Strip<'_>,
    last: isize,
) {
    // Which of the four pixels from offset -1 are edges, as bits.
    let edges_at = |step: isize| {
        let (row, first) = (&rows[step as usize], strip.across(step) - 1);
        let is_edge = |bit: isize| row.get((first + bit) as usize).is_some_and(|&pixel| pixel != 0);
        (0..4).fold(0u32, |bits, bit| bits | u32::from(is_edge(bit)) << bit)
    };
    let (mut votes, mut run, mut empty) = (0, last..last, 0);
    for step in (0..=last).rev() {
        let hits = (edges_at(step) & 0b0110).count_ones();
        if votes == 0 {
            run.end = step + 1;
        }
        votes += hits;
        (run.start, empty) = if hits == 0 { (run.start, empty + 1) } else { (step, 0) };
        if empty > search.gap {
            break;
        }
    }
    if votes <= search.threshold {
        return;
    }
    let claim =
        votes.min(u32::MAX >> VOTE_SHIFT) << VOTE_SHIFT | angle << 2 | strip.number as u32 & 3;
    for step in run {
        let mut edges = edges_at(step);
        while edges != 0 {
            let [x, y] = strip.point(step, edges.trailing_zeros() as isize - 1);
            if let Some(owner) = owners.cell(x, y).filter(|owner| owner.load(Relaxed) < claim) {
                owner.fetch_max(claim, Relaxed);
            }
            edges &= edges - 1;
        }
    }
}

/// The votes and the ends of the segment that a claimed pixel is the first of, if it is.
fn trace(search: &Search<'_>, owners: &Cells, x: isize, y: isize) -> Option<(u32, [isize; 4])> {
    let claim = owners.at(x, y);
    let direction = &search.directions[(claim % (1 << VOTE_SHIFT)) as usize >> 2];
    let (first, across, steps) = match direction.is_steep {
        0 => (x, y, search.edges.width()),
        _ => (y, x, search.edges.height()),
    };
    let number = across - direction.shift(first);
    let offset = (number - claim as isize) & 3;
    let strip = Strip { direction, number: number - offset };
    let claims_at =
        |step| [0, 1].map(|offset| strip.point(step, offset)).map(|[x, y]| owners.at(x, y));
    // Pixels that others have won still bridge gaps.
    let until_gap = || {
        let mut empty = 0;
        move |(_, claims): &(isize, [u32; 2])| {
            empty = if *claims == [0; 2] { empty + 1 } else { 0 };
            empty <= search.gap
        }
    };
    let mut before = (0..first).rev().map(|step| (step, claims_at(step))).take_while(until_gap());
    if offset > 1
        || (offset == 1 && claims_at(first)[0] == claim)
        || before.any(|(_, claims)| claims.contains(&claim))
    {
        return None;
    }
    // Where both pixels of an end are kept, one is of a crossing line. The nearest step that keeps
    // only one tells which.
    let (mut votes, mut last, mut offsets) = (0, first, None::<[_; 2]>);
    let steps = (first..steps as isize).map(|step| (step, claims_at(step)));
    for (step, claims) in steps.take_while(until_gap()) {
        let [left, right] = claims.map(|owner| owner == claim);
        votes += u32::from(left) + u32::from(right);
        if left | right {
            last = step;
        }
        if left != right {
            offsets = Some([offsets.map_or(right.into(), |[first, _]| first), right.into()]);
        }
    }
    let [first_offset, last_offset] = offsets.unwrap_or_default();
    let ([x1, y1], [x2, y2]) = (strip.point(first, first_offset), strip.point(last, last_offset));
    Some((votes, [x1, y1, x2, y2]))
}
