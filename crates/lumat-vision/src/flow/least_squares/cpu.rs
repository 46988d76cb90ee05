//! The steps of least_squares.cu, a row at a time.

use fearless_simd::Simd;
use fearless_simd::prelude::*;
use lumat_core::cpu::{Scratch, for_each_strip_of};
use lumat_core::{ImageView, ImageViewMut, Result, Rows, Size, with_simd};

use super::{MAX_RADIUS, Model, TERMS, Window};
use crate::flow::gradients::{self, MARGIN};
use crate::flow::planes::{Planes, load_flow, repeat_ends, store_flow};
use crate::lanes::{Floats, LANES, columns, load, store};

const INERTIA: f32 = 0.25;
const EDGE_INERTIA: f32 = 1e-3;
const LEAST_DETERMINANT: f32 = 1e-3;
const ROUNDING: f32 = 3e-6;
/// The repeated pixels before a line of column sums.
const LEAD: usize = MAX_RADIUS + 1;

pub(super) struct Level<'a> {
    pub(super) model: Model,
    pub(super) window: Window,
    pub(super) planes: Planes,
    pub(super) frames: [Rows<'a, f32>; 2],
}

#[inline(always)]
fn trust<S: Simd>(place: Floats<S>, length: usize) -> Floats<S> {
    let (simd, mut trust) = (place.simd, Floats::splat(place.simd, 1.0));
    for distance in [place, Floats::splat(simd, (length - 1) as f32) - place] {
        let further =
            distance.simd_lt(5.0).select(Floats::splat(simd, 0.4472), Floats::splat(simd, 1.0));
        trust *= distance.simd_lt(2.0).select(Floats::splat(simd, 0.14), further);
    }
    trust
}

impl Level<'_> {
    pub(super) fn start(&self, flow: ImageView<'_>, terms: ImageViewMut<'_>) -> Result<()> {
        let flows = flow.rows::<f32>()?;
        for_each_strip_of(terms.rows_mut()?, 64 * flow.width(), &|first, rows| {
            (first..).zip(rows).for_each(|(y, row)| self.write_terms(&flows[y], y, row));
        });
        Ok(())
    }

    /// The last iteration's target is the flow, and any other's is the next terms.
    pub(super) fn iterate(
        &self,
        terms: ImageView<'_>,
        target: ImageViewMut<'_>,
        is_last: bool,
    ) -> Result<()> {
        let (terms, planes) = (terms.rows::<f32>()?, self.planes);
        for_each_strip_of(target.rows_mut()?, 128 * planes.size.width, &|first, rows| {
            let (mut scratch, length) = (Scratch::default(), planes.stride + 2 * LEAD);
            let floats = scratch.values(TERMS * length + 2 * planes.stride);
            let (lines, flow) = floats.split_at_mut(TERMS * length);
            for (y, row) in (first..).zip(rows) {
                let solved = if is_last { &mut *row } else { &mut *flow };
                with_simd!(simd => {
                    self.sum_columns(simd, &terms, y, lines);
                    self.solve(simd, lines, solved);
                });
                if !is_last {
                    self.write_terms(flow, y, row);
                }
            }
        });
        Ok(())
    }

    #[inline(always)]
    fn sum_columns<S: Simd>(&self, simd: S, terms: &Rows<'_, f32>, y: usize, lines: &mut [f32]) {
        let (&Self { planes, window, .. }, Size { width, height }) = (self, self.planes.size);
        for (term, line) in lines.chunks_mut(planes.stride + 2 * LEAD).enumerate() {
            let pairs = |y: usize| {
                terms[y][planes.start(term)..][..planes.stride].as_chunks::<{ 2 * LANES }>().0
            };
            let around = |distance: usize| {
                [y.saturating_sub(distance), (y + distance).min(height - 1)].map(pairs)
            };
            let mut rows = [around(0); MAX_RADIUS];
            (1..=window.radius)
                .zip(&mut rows)
                .for_each(|(distance, rows)| *rows = around(distance));
            for (index, middle) in pairs(y).iter().enumerate() {
                let mut low = load(simd, middle, 0) * window.weights[0];
                let mut high = load(simd, middle, LANES) * window.weights[0];
                for ([above, below], &weight) in rows.iter().zip(&window.weights[1..=window.radius])
                {
                    let (above, below) = (&above[index], &below[index]);
                    low += (load(simd, above, 0) + load(simd, below, 0)) * weight;
                    high += (load(simd, above, LANES) + load(simd, below, LANES)) * weight;
                }
                store(low, line, LEAD + 2 * LANES * index);
                store(high, line, LEAD + 2 * LANES * index + LANES);
            }
            repeat_ends(line, LEAD, width);
        }
    }

    #[inline(always)]
    fn solve<S: Simd>(&self, simd: S, lines: &[f32], flow: &mut [f32]) {
        let (Window { radius, weights }, length) = (&self.window, lines.len() / TERMS);
        let least = if self.model == Model::Quadratics { LEAST_DETERMINANT } else { 0.0 };
        for x in self.planes.groups() {
            let mut sums = [Floats::splat(simd, 0.0); TERMS];
            let mut runs = [&[0.0; 2 * LEAD + LANES]; TERMS];
            for term in 0..TERMS {
                runs[term] = lines[term * length + x..].first_chunk().expect("lines have margins");
                sums[term] = load(simd, runs[term], LEAD) * weights[0];
            }
            for (distance, &weight) in (1..LEAD).zip(&weights[1..=*radius]) {
                for (sum, run) in sums.iter_mut().zip(runs) {
                    let both = load(simd, run, LEAD - distance) + load(simd, run, LEAD + distance);
                    *sum += both * weight;
                }
            }
            let [xx, xy, yy, right_x, right_y] = sums;
            let scale = Floats::splat(simd, 1.0)
                / ((xx * yy - xy * xy).max((xx + yy) * (xx + yy) * ROUNDING) + least);
            let (u, v) = (yy * right_x - xy * right_y, xx * right_y - xy * right_x);
            store_flow([u * scale, v * scale], flow, x);
        }
    }

    fn write_terms(&self, flow: &[f32], y: usize, target: &mut [f32]) {
        with_simd!(simd => for x in self.planes.groups() {
            let flow = load_flow(simd, flow, x);
            let terms = match self.model {
                Model::Quadratics => self.terms_of_quadratics((x, y), flow),
                Model::Gradients => self.terms_of_gradients((x, y), flow),
            };
            self.planes.store(terms, target, x);
        });
    }

    /// The planes at the pixels and where they have moved to, and 1 for those that stay in the frame.
    #[inline(always)]
    fn both<S: Simd, const COUNT: usize>(
        &self,
        (planes, offset): (Planes, usize),
        (x, y): (usize, usize),
        [u, v]: [Floats<S>; 2],
    ) -> ([Floats<S>; COUNT], [Floats<S>; COUNT], Floats<S>) {
        let (simd, Size { width, height }) = (u.simd, self.planes.size);
        let (to_x, to_y, one) = (columns(simd, x) + u, v + y as f32, Floats::splat(simd, 1.0));
        let stays = to_x.simd_ge(0.0)
            & to_x.simd_lt((width - 1) as f32)
            & columns(simd, x).simd_lt(width as f32);
        let stays = stays & to_y.simd_ge(0.0) & to_y.simd_lt((height - 1) as f32);
        let (left, top) = (to_x.floor(), to_y.floor());
        let weights = [[one - (to_x - left), to_x - left], [one - (to_y - top), to_y - top]];
        let corner = [left + offset as f32, top + offset as f32];
        let here: [_; COUNT] = planes.load(simd, &self.frames[0][y + offset], x + offset);
        let mut there: [_; COUNT] = planes.sample(&self.frames[1], stays, corner, weights);
        for (there, here) in there.iter_mut().zip(&here) {
            *there = stays.select(*there, *here);
        }
        (here, there, stays.select(one, Floats::splat(simd, 0.0)))
    }

    #[inline(always)]
    fn terms_of_quadratics<S: Simd>(
        &self,
        (x, y): (usize, usize),
        [u, v]: [Floats<S>; 2],
    ) -> [Floats<S>; TERMS] {
        let (here, there, _) = self.both::<S, 5>((self.planes, 0), (x, y), [u, v]);
        let (simd, Size { width, height }) = (u.simd, self.planes.size);
        let half =
            trust(columns(simd, x), width) * trust(Floats::splat(simd, y as f32), height) * 0.5;
        let (xx, yy) = ((here[2] + there[2]) * half, (here[3] + there[3]) * half);
        let xy = (here[4] + there[4]) * half * 0.5;
        let dx = (here[0] - there[0]) * half + (xx * u + xy * v);
        let dy = (here[1] - there[1]) * half + (xy * u + yy * v);
        [xx * xx + xy * xy, (xx + yy) * xy, yy * yy + xy * xy, xx * dx + xy * dy, xy * dx + yy * dy]
    }

    #[inline(always)]
    fn terms_of_gradients<S: Simd>(
        &self,
        place: (usize, usize),
        [u, v]: [Floats<S>; 2],
    ) -> [Floats<S>; TERMS] {
        let planes = gradients::planes_of(self.planes.size);
        let (here, there, stays) = self.both::<S, 3>((planes, MARGIN), place, [u, v]);
        let (gx, gy) = ((here[1] + there[1]) * (stays * 0.5), (here[2] + there[2]) * (stays * 0.5));
        let change = here[0] - there[0] + (gx * u + gy * v);
        let hold = (gx * gx + gy * gy) * EDGE_INERTIA + INERTIA;
        [gx * gx + hold, gx * gy, gy * gy + hold, gx * change + u * hold, gy * change + v * hold]
    }
}
