//! Labels and figures, run by run.

use std::sync::Mutex;

use lumat_core::cpu::{for_each_strip, for_each_strip_of, vectorized};
use lumat_core::{Image, ImageView, Records, Result, Size};
use lumat_cuda::lock;

use super::ConnectedComponents;
use crate::regions::bits::{mask_rows, pack, runs};
use crate::regions::cpu::Forest;
use crate::regions::empty_planes;

pub(super) fn label(
    image: ImageView<'_>,
    options: &ConnectedComponents,
    labels: &mut Image,
    components: &mut Records,
) -> Result<()> {
    let (mask, mut bits) = (mask_rows(image)?, empty_planes(image, 1)?);
    for_each_strip_of(bits.rows_mut::<i32>()?, image.row_bytes(), &|top, rows| {
        let mut bytes = Vec::new();
        for (y, row) in (top..).zip(rows) {
            pack(mask(y, &mut bytes), 0, bytemuck::cast_slice_mut(row));
        }
    });
    let forest = Forest::grow(&bits, image.width(), options.connectivity == 8)?;
    let (mut numbers, mut count) = forest.number_regions();
    let (rows, found) = components.parts_mut();

    // Without a least area, only the components that are listed need to be measured.
    let measured = if options.min_area > 1 { count } else { count.min(rows.height()) };
    let mut totals = measure(&forest, image.size(), &numbers, measured);
    if options.min_area > 1 {
        let is_large = |totals: &Totals| totals.area >= options.min_area;
        let (mut renumbered, mut kept) = (vec![0], 0);
        renumbered.extend(totals.iter().map(|totals| {
            kept += u32::from(is_large(totals));
            if is_large(totals) { kept } else { 0 }
        }));
        numbers.iter_mut().for_each(|number| *number = renumbered[*number as usize]);
        totals.retain(is_large);
        count = totals.len();
    }
    for (index, (row, totals)) in rows.rows_mut::<f64>()?.zip(&totals).enumerate() {
        row.copy_from_slice(&totals.row(index + 1));
    }
    found.rows_mut::<i32>()?[0][0] = count as i32;

    for_each_strip_of(labels.rows_mut::<i32>()?, 4 * image.width(), &|top, rows| {
        let mut ends = Vec::new();
        for (y, row) in (top..).zip(rows) {
            let runs = runs(forest.row(y), &mut ends);
            vectorized(
                #[inline(always)]
                || paint(runs, &numbers[forest.first_node(y) as usize..], row),
            );
        }
    });
    Ok(())
}

/// Fills a row from left to right, so that each stretch may spill into those after it.
#[inline(always)]
fn paint(runs: &[[u32; 2]], labels: &[u32], row: &mut [i32]) {
    const SPILL: usize = 8;
    let mut x = 0;
    for (&[start, end], &label) in runs.iter().zip(labels) {
        for (end, value) in [(start as usize, 0), (end as usize, label as i32)] {
            match row.get_mut(x..x + SPILL) {
                Some(block) if end <= x + SPILL => block.fill(value),
                _ => row[x..end].fill(value),
            }
            x = end;
        }
    }
    row[x..].fill(0);
}

#[derive(Clone, Copy)]
struct Totals {
    sum_x: u64,
    sum_y: u64,
    area: u32,
    left: u32,
    top: u32,
    /// Past the last column and the last row.
    right: u32,
    bottom: u32,
}

impl Totals {
    const NONE: Self =
        Self { sum_x: 0, sum_y: 0, area: 0, left: u32::MAX, top: u32::MAX, right: 0, bottom: 0 };

    fn of_run([left, right]: [u32; 2], top: u32) -> Self {
        let area = right - left;
        let sum_x = u64::from(area) * u64::from(left + right - 1) / 2;
        let sum_y = u64::from(area) * u64::from(top);
        Self { sum_x, sum_y, area, left, top, right, bottom: top + 1 }
    }

    fn add(&mut self, other: Self) {
        *self = Self {
            sum_x: self.sum_x + other.sum_x,
            sum_y: self.sum_y + other.sum_y,
            area: self.area + other.area,
            left: self.left.min(other.left),
            top: self.top.min(other.top),
            right: self.right.max(other.right),
            bottom: self.bottom.max(other.bottom),
        };
    }

    fn row(&self, label: usize) -> [f64; 8] {
        let [x, y, right, bottom, area] =
            [self.left, self.top, self.right, self.bottom, self.area].map(f64::from);
        let (center_x, center_y) = (self.sum_x as f64 / area, self.sum_y as f64 / area);
        [label as f64, x, y, right - x, bottom - y, area, center_x, center_y]
    }
}

/// The totals of the first `count` regions.
fn measure(forest: &Forest<'_>, size: Size, numbers: &[u32], count: usize) -> Vec<Totals> {
    /// Each strip totals the regions that it met last by itself, and so seldom needs the lock.
    const SLOTS: usize = 1024;
    let all = Mutex::new(vec![Totals::NONE; count]);
    let hand_in = |parts: &mut Vec<(usize, Totals)>| {
        let mut all = lock(&all);
        for (number, part) in parts.drain(..).filter(|&(number, _)| number > 0) {
            all[number - 1].add(part);
        }
    };
    for_each_strip(size.height, size.width / 8 + 32 * numbers.len() / size.height, &|rows| {
        let mut slots = vec![(0, Totals::NONE); SLOTS.min(count + 1).next_power_of_two()];
        let (mut ends, mut evicted, last_slot) = (Vec::new(), Vec::new(), slots.len() - 1);
        for y in rows {
            let numbers = &numbers[forest.first_node(y) as usize..];
            for (&run, &number) in runs(forest.row(y), &mut ends).iter().zip(numbers) {
                let (number, part) = (number as usize, Totals::of_run(run, y as u32));
                let slot = &mut slots[number & last_slot];
                if slot.0 == number {
                    slot.1.add(part);
                } else if number <= count {
                    evicted.push(std::mem::replace(slot, (number, part)));
                }
            }
            if evicted.len() >= SLOTS {
                hand_in(&mut evicted);
            }
        }
        hand_in(&mut evicted);
        hand_in(&mut slots);
    });
    std::mem::take(&mut lock(&all))
}
