//! The steps of group_boxes.cu.

use lumat_core::{Records, Result, Size};

use super::{COLUMNS, GroupBoxes};
use crate::common::{from_ordered, host_records, ordered};

/// Places are held within this, so that no sum overflows.
const FURTHEST: f64 = 16_777_216.0;

/// x, y, width and height.
type Sides = [i64; 4];

#[derive(Clone, Copy, Default)]
struct Group {
    sides: Sides,
    score: u32,
    count: u32,
}

fn are_alike(a: Sides, b: Sides, epsilon: f64) -> bool {
    let most = epsilon * (a[2].min(b[2]) + a[3].min(b[3])) as f64 * 0.5;
    let gaps = [a[0] - b[0], a[1] - b[1], a[0] + a[2] - b[0] - b[2], a[1] + a[3] - b[1] - b[3]];
    gaps.iter().all(|gap| gap.abs() as f64 <= most)
}

fn root_of(parents: &mut [usize], mut index: usize) -> usize {
    while parents[index] != index {
        parents[index] = parents[parents[index]];
        index = parents[index];
    }
    index
}

impl Group {
    fn hides(&self, other: &Self, epsilon: f64) -> bool {
        let holds = |at: usize| {
            let ((start, length), (inner, its_length)) =
                ((self.sides[at], self.sides[at + 2]), (other.sides[at], other.sides[at + 2]));
            let margin = (length as f64 * epsilon).round_ties_even() as i64;
            inner >= start - margin && inner + its_length <= start + length + margin
        };
        (self.count > other.count.max(3) || other.count < 3) && holds(0) && holds(1)
    }
}

pub(super) fn group(
    rows: &[[f64; 6]],
    options: &GroupBoxes,
    image: Option<Size>,
) -> Result<Records> {
    let GroupBoxes { neighbors, epsilon } = *options;
    let whole = |number: f64| if number >= -FURTHEST { number.min(FURTHEST).round_ties_even() } else { -FURTHEST } as i64;
    let boxes = Vec::from_iter(rows.iter().map(|row| [row[0], row[1], row[2], row[3]].map(whole)));
    let mut parents = Vec::from_iter(0..boxes.len());
    let mut from_left = if neighbors > 0 { parents.clone() } else { Vec::new() };
    from_left.sort_unstable_by_key(|&index| boxes[index][0]);
    for (rank, &index) in from_left.iter().enumerate() {
        let own @ [x, _, width, height] = boxes[index];
        let is_near = |&&other: &&usize| {
            (boxes[other][0] - x) as f64 <= epsilon * (width + height) as f64 * 0.5
        };
        for &other in from_left[rank + 1..].iter().take_while(is_near) {
            if are_alike(own, boxes[other], epsilon) {
                let (a, b) = (root_of(&mut parents, index), root_of(&mut parents, other));
                parents[a.max(b)] = a.min(b);
            }
        }
    }
    let mut groups = vec![Group::default(); boxes.len()];
    for (index, (sides, row)) in boxes.iter().zip(rows).enumerate() {
        let group = &mut groups[root_of(&mut parents, index)];
        group.sides.iter_mut().zip(sides).for_each(|(sum, side)| *sum += side);
        (group.score, group.count) = (group.score.max(ordered(row[4] as f32)), group.count + 1);
    }
    groups.retain(|group| group.count > neighbors);
    for Group { sides, count, .. } in &mut groups {
        *sides = sides.map(|sum| (sum as f64 / f64::from(*count)).round_ties_even() as i64);
    }
    let mut kept = Vec::new();
    for (index, group) in groups.iter().enumerate() {
        if neighbors > 0
            && groups.iter().enumerate().any(|(at, it)| at != index && it.hides(group, epsilon))
        {
            continue;
        }
        let mut sides = group.sides;
        for (at, length) in
            image.iter().flat_map(|it| [it.width as i64, it.height as i64]).enumerate()
        {
            let (start, end) =
                (sides[at].clamp(0, length), (sides[at] + sides[at + 2]).clamp(0, length));
            (sides[at], sides[at + 2]) = (start, end - start);
        }
        if image.is_none() || sides[2].min(sides[3]) > 0 {
            kept.extend(
                sides
                    .map(|it| it as f64)
                    .into_iter()
                    .chain([from_ordered(group.score).into(), group.count.into()]),
            );
        }
    }
    host_records(COLUMNS, &kept, kept.len() / COLUMNS.len())
}
