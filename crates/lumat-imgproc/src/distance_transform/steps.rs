//! Distances that count steps, on the CPU: first within each row, then a sweep down and one up.

use lumat_core::cpu::{for_each_strip_of, rows_per_strip, vectorized};
use lumat_core::{ImageView, ImageViewMut, Result};

use super::euclidean::lesser;
use crate::regions::bits::{mask_rows, pack, runs};

const FAR: f32 = f32::INFINITY;
/// The pixels that a run is written in at a time.
const LANES: usize = 16;

/// With `diagonal`, a step may go to a corner too.
pub(super) fn measure(
    mask: ImageView<'_>,
    diagonal: bool,
    target: &mut ImageViewMut<'_>,
) -> Result<()> {
    let (width, height, mask) = (mask.width(), mask.height(), mask_rows(mask)?);
    let sweep = || Sweep { diagonal, previous: vec![FAR; width + 2] };
    for_each_strip_of(target.view_mut().rows_mut()?, 8 * width, &|top, rows| {
        let (mut bytes, mut words, mut ends) = (vec![], vec![0; width.div_ceil(64)], vec![]);
        let (mut within_row, mut down) = (vec![0.0; width + LANES], sweep());
        for (y, row) in (top..).zip(rows) {
            pack(mask(y, &mut bytes), 0, &mut words);
            let runs = runs(&words, &mut ends);
            vectorized(
                #[inline(always)]
                || measure_runs(runs, &mut within_row),
            );
            down.step(&mut within_row[..width]);
            row.copy_from_slice(&within_row[..width]);
        }
    });

    // Where two strips meet, the sweep goes on for as long as it finds shorter ways.
    let mut rows = target.view_mut().rows_mut::<f32>()?;
    let step = rows_per_strip(height, 8 * width);
    for top in (step..height).step_by(step) {
        let mut down = sweep();
        down.step(&mut rows[top - 1]);
        (top..height.min(top + step)).all(|y| down.step(&mut rows[y]));
    }
    for_each_strip_of(target.view_mut().rows_mut()?, 8 * width, &|_, mut rows| {
        let mut up = sweep();
        (0..rows.len()).rev().for_each(|y| _ = up.step(&mut rows[y]));
    });
    let mut rows = target.view_mut().rows_mut::<f32>()?;
    for top in (step..height).step_by(step).rev() {
        let mut up = sweep();
        up.step(&mut rows[top]);
        (top - step..top).rev().all(|y| up.step(&mut rows[y]));
    }
    Ok(())
}

/// Gives the distances within a row that has these runs. `row` has [`LANES`] to spare.
#[inline(always)]
fn measure_runs(runs: &[[u32; 2]], row: &mut [f32]) {
    let width = (row.len() - LANES) as u32;
    row.fill(0.0);
    for &[start, end] in runs {
        // Where the zeros at its two ends are.
        let before = if start == 0 { -FAR } else { start as f32 - 1.0 };
        let after = if end == width { FAR } else { end as f32 };
        let mut first = start;
        while first < end {
            // Past the run this writes zeros, which later runs replace.
            for (lane, distance) in row[first as usize..][..LANES].iter_mut().enumerate() {
                let x = first as f32 + lane as f32;
                let nearer = lesser(x - before, after - x);
                *distance = if nearer > 0.0 { nearer } else { 0.0 };
            }
            first += LANES as u32;
        }
    }
}

/// Carries distances from row to row.
struct Sweep {
    diagonal: bool,
    /// The row before, with an infinite distance at either end.
    previous: Vec<f32>,
}

impl Sweep {
    /// Shortens the distances of the next row by way of the one before. Tells whether any changed.
    fn step(&mut self, row: &mut [f32]) -> bool {
        let side = usize::from(self.diagonal);
        let [left, middle, right] = [1 - side, 1, 1 + side].map(|start| &self.previous[start..]);
        let has_changed = vectorized(
            #[inline(always)]
            || {
                let mut has_changed = false;
                for (((own, &left), &middle), &right) in
                    row.iter_mut().zip(left).zip(middle).zip(right)
                {
                    let by_step = lesser(lesser(left, right), middle) + 1.0;
                    has_changed |= by_step < *own;
                    *own = lesser(by_step, *own);
                }
                has_changed
            },
        );
        self.previous[1..=row.len()].copy_from_slice(row);
        has_changed
    }
}
