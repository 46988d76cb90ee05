//! The steps of tvl1.cu, each as a pass in parallel strips.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use fearless_simd::prelude::*;
use fearless_simd::{Simd, i32x16};
use lumat_core::cpu::for_each_strip_of;
use lumat_core::{ImageView, ImageViewMut, Result, Size, fill, with_simd};
use lumat_imgproc::{Median, median_into};

use super::{CHANGE_UNITS, Memory, Problem};
use crate::flow::gradients;
use crate::flow::planes::{load_flow, store_flow};
use crate::lanes::{Floats, columns, load, load_some};

const LARGEST_CHANGE: f32 = 7.0;
const LEAST_GRADIENT: f32 = f32::EPSILON;
const TINY: f32 = 1e-20;

pub(super) fn solve(
    problem: &Problem<'_>,
    memory: &mut Memory,
    flow: &mut ImageViewMut<'_>,
) -> Result<()> {
    let Problem { options, planes, .. } = *problem;
    let (mut linear, mut duals) =
        (problem.room(3, &mut memory.linear)?, problem.room(4, &mut memory.duals)?);
    let (mut flows, mut spare) =
        (problem.room(2, &mut memory.flows)?, problem.room(2, &mut memory.spare)?);
    fill(&mut duals, 0)?;
    let given = flow.view().rows::<f32>()?;
    problem.for_each_row(flows.view_mut(), &|y, row| {
        with_simd!(simd => for x in planes.groups() {
            planes.store(load_flow(simd, &given[y], x), row, x);
        });
    })?;
    for _ in 0..options.warps {
        problem.warp(flows.view(), linear.view_mut())?;
        'warp: for _ in 0..options.outer_iterations {
            if options.median > 1 {
                let median = Median::default().size(options.median as usize);
                for rect in [0, 1].map(|plane| planes.rect(plane)) {
                    median_into(flows.view().crop(rect)?, spare.view_mut().crop(rect)?, &median)?;
                }
                std::mem::swap(&mut flows, &mut spare);
            }
            for count in problem.batches() {
                let mut change = 0;
                for _ in 0..count {
                    change = problem.move_flow(linear.view(), duals.view(), flows.view_mut())?;
                    problem.move_duals(flows.view(), duals.view_mut())?;
                }
                if change < problem.settled {
                    break 'warp;
                }
            }
        }
    }
    let found = flows.view().rows::<f32>()?;
    problem.for_each_row(flow.view_mut(), &|y, row| {
        with_simd!(simd => for x in planes.groups() {
            store_flow(planes.load(simd, &found[y], x), row, x);
        });
    })
}

#[inline(always)]
fn cubic_weights<S: Simd>(t: Floats<S>) -> [Floats<S>; 4] {
    let rest = Floats::splat(t.simd, 1.0) - t;
    let bulge = t * rest * -0.75;
    [
        bulge * rest,
        (t * 1.25 - 2.25) * t * t + 1.0,
        (rest * 1.25 - 2.25) * rest * rest + 1.0,
        bulge * t,
    ]
}

impl Problem<'_> {
    fn for_each_row(
        &self,
        target: ImageViewMut<'_>,
        job: &(dyn Fn(usize, &mut [f32]) + Sync),
    ) -> Result<()> {
        for_each_strip_of(target.rows_mut()?, 40 * self.planes.size.width, &|first, rows| {
            (first..).zip(rows).for_each(|(y, row)| job(y, row));
        });
        Ok(())
    }

    fn warp(&self, flows: ImageView<'_>, linear: ImageViewMut<'_>) -> Result<()> {
        let (flows, first, second) =
            (flows.rows::<f32>()?, self.first.rows()?, self.second.rows()?);
        let (planes, Size { width, height }) = (self.planes, self.planes.size);
        let moved = gradients::planes_of(planes.size);
        self.for_each_row(linear, &|y, row| {
            with_simd!(simd => for x in planes.groups() {
                let [u, v] = planes.load(simd, &flows[y], x);
                let (to_x, to_y) = (columns(simd, x) + u, v + y as f32);
                let stays = to_x.simd_ge(0.0) & to_x.simd_le((width - 1) as f32);
                let stays = stays & to_y.simd_ge(0.0) & to_y.simd_le((height - 1) as f32);
                let stays = stays & columns(simd, x).simd_lt(width as f32);
                let (left, top) = (to_x.floor(), to_y.floor());
                let weights = [cubic_weights(to_x - left), cubic_weights(to_y - top)];
                let [there, gx, gy] = moved.sample(&second, stays, [left, top], weights);
                planes.store([gx, gy, there - (gx * u + gy * v) - load_some(simd, &first[y], x)], row, x);
            });
        })
    }

    /// Gives the sum of the squared changes.
    fn move_flow(
        &self,
        linear: ImageView<'_>,
        duals: ImageView<'_>,
        flows: ImageViewMut<'_>,
    ) -> Result<u64> {
        let (linear, duals, total) =
            (linear.rows::<f32>()?, duals.rows::<f32>()?, AtomicU64::new(0));
        let (&Self { planes, steps, .. }, nothing) = (self, vec![0.0; duals[0].len()]);
        self.for_each_row(flows, &|y, row| {
            let (linear, above, duals) = (&linear[y], if y > 0 { &duals[y - 1] } else { &nothing }, &duals[y]);
            let mut change = 0;
            with_simd!(simd => for x in planes.groups() {
                let zero = Floats::splat(simd, 0.0);
                let ([gx, gy, difference], [u, v]) = (planes.load(simd, linear, x), planes.load(simd, row, x));
                let square = gx * gx + gy * gy;
                let inverse = square.simd_gt(LEAST_GRADIENT).select(Floats::splat(simd, -1.0) / square, zero);
                let wanted = (difference + (gx * u + gy * v)) * inverse;
                let pull = wanted.max(-steps.longest_pull).min(steps.longest_pull);
                let mut moves = [gx, gy];
                for (c, moves) in moves.iter_mut().enumerate() {
                    let (across, down) = (planes.start(2 * c) + x, planes.start(2 * c + 1) + x);
                    let before = load(simd, duals, across - 1);
                    let before = columns(simd, x).simd_gt(0.0).select(before, zero);
                    let divergence = (load(simd, duals, across) - before) + (load(simd, duals, down) - load(simd, above, down));
                    *moves = pull * *moves + divergence * steps.theta;
                }
                let is_inside = columns(simd, x).simd_lt(planes.size.width as f32);
                planes.store([is_inside.select(u + moves[0], zero), is_inside.select(v + moves[1], zero)], row, x);
                let square = moves[0] * moves[0] + moves[1] * moves[1];
                let square = square.simd_lt(LARGEST_CHANGE).select(square, Floats::splat(simd, LARGEST_CHANGE));
                let units: i32x16<_> = is_inside.select(square * CHANGE_UNITS, zero).to_int();
                change += units.reduce_sum() as u64;
            });
            total.fetch_add(change, Relaxed);
        })?;
        Ok(total.into_inner())
    }

    fn move_duals(&self, flows: ImageView<'_>, duals: ImageViewMut<'_>) -> Result<()> {
        let (flows, &Self { planes, steps, .. }) = (flows.rows::<f32>()?, self);
        let Size { width, height } = planes.size;
        self.for_each_row(duals, &|y, row| {
            let (own, below) = (&flows[y], &flows[(y + 1).min(height - 1)]);
            with_simd!(simd => for x in planes.groups() {
                let has_next = columns(simd, x).simd_lt((width - 1) as f32);
                let mut duals: [_; 4] = planes.load(simd, row, x);
                for c in 0..2 {
                    let (at, zero) = (planes.start(c) + x, Floats::splat(simd, 0.0));
                    let here = load(simd, own, at);
                    let dx = has_next.select((load(simd, own, at + 1) - here) * steps.dual_step, zero);
                    let dy = (load(simd, below, at) - here) * steps.dual_step;
                    let shrink = Floats::splat(simd, 1.0) / ((dx * dx + dy * dy + TINY).sqrt() + 1.0);
                    duals[2 * c] = (duals[2 * c] + dx) * shrink;
                    duals[2 * c + 1] = (duals[2 * c + 1] + dy) * shrink;
                }
                planes.store(duals, row, x);
            });
        })
    }
}
