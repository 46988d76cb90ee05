//! The steps of follow_points.cu. A window's rows lie end to end, so each step is one flat loop.

use fearless_simd::prelude::*;
use fearless_simd::{Simd, i16x32, i32x16};
use lumat_core::cpu::{for_each_part, rows_per_strip};
use lumat_core::{Records, Result, Rows, Size, with_simd};

use super::{COLUMNS, Follower, Limits, Places, Pyramid};
use crate::common::{host_records, reflected};

const WEIGHT_BITS: u32 = 14;
const SUM_SCALE: f32 = 1.0 / (1 << 20) as f32;
const PULL_SCALE: f32 = SUM_SCALE * 32.0 / (1 << WEIGHT_BITS) as f32;
const WORDS: usize = 32;

struct Frame<'a> {
    rows: Rows<'a, u8>,
    size: Size,
}

#[derive(Clone, Copy)]
struct Spot {
    corner: [isize; 2],
    weights: [i32; 4],
}

impl Spot {
    #[inline(always)]
    fn new([x, y]: [f32; 2], window: Size, frame: Size) -> Option<Self> {
        let corner = |place: f32, side: usize, length: usize| {
            Some(place - (side - 1) as f32 * 0.5)
                .filter(|it| (-(side as f32)..length as f32).contains(it))
        };
        let (x, y) =
            (corner(x, window.width, frame.width)?, corner(y, window.height, frame.height)?);
        let (right, down) = (x - x.floor(), y - y.floor());
        let fixed = |share: f32| (share * (1 << WEIGHT_BITS) as f32).round_ties_even() as i32;
        let (a, b) = (fixed((1.0 - right) * (1.0 - down)), fixed(right * (1.0 - down)));
        let c = fixed((1.0 - right) * down);
        let weights = [a, b, c, (1 << WEIGHT_BITS) - a - b - c];
        Some(Self { corner: [x.floor() as isize, y.floor() as isize], weights })
    }

    #[inline(always)]
    fn weighted(&self, sums: [i32; 4]) -> i64 {
        sums.into_iter()
            .zip(self.weights)
            .map(|(sum, weight)| i64::from(sum) * i64::from(weight))
            .sum()
    }
}

/// All have one pitch. `pixels` and `blended` start a row and a column before the window.
struct Patch {
    window: Size,
    pitch: usize,
    pixels: Vec<i16>,
    blended: Vec<i32>,
    gradients: [Vec<i16>; 2],
    /// All bits set within the window, and none in the padding.
    shape: Vec<i16>,
}

#[inline(always)]
fn words<S: Simd>(simd: S, values: &[i16], at: usize) -> i16x32<S> {
    i16x32::from_slice(simd, &values[at..at + WORDS])
}

impl Patch {
    fn new(window: Size) -> Self {
        let pitch = (window.width + 3).next_multiple_of(8);
        let length = (pitch * window.height).next_multiple_of(WORDS);
        let is_inside = |at: usize| at % pitch < window.width && at / pitch < window.height;
        let blended = (length + 2 * pitch + 2).next_multiple_of(WORDS);
        Self {
            window,
            pitch,
            pixels: vec![0; blended + pitch + 1],
            blended: vec![0; blended],
            gradients: [vec![0; length], vec![0; length]],
            shape: (0..length).map(|at| -i16::from(is_inside(at))).collect(),
        }
    }

    #[inline(always)]
    fn load(&mut self, frame: &Frame<'_>, spot: Spot) {
        let ([left, top], Size { width, height }) = (spot.corner.map(|it| it - 1), frame.size);
        let lines = self.pixels.chunks_exact_mut(self.pitch).take(self.window.height + 3);
        for (y, line) in (top..).zip(lines) {
            let row = &frame.rows[reflected(y, height)];
            match row.get(left as usize..).and_then(|rest| rest.get(..line.len())) {
                Some(run) => {
                    for (to, from) in
                        line.as_chunks_mut::<8>().0.iter_mut().zip(run.as_chunks::<8>().0)
                    {
                        *to = from.map(|pixel| i16::from(pixel) - 128);
                    }
                }
                None => (left..)
                    .zip(line)
                    .for_each(|(x, to)| *to = i16::from(row[reflected(x, width)]) - 128),
            }
        }
    }

    /// The pixels between their places, from `start` on.
    #[inline(always)]
    fn blends(pixels: &[i16], pitch: usize, spot: Spot, start: usize) -> impl Iterator<Item = i32> {
        let [a, b, c, d] = spot.weights;
        let line = |at: usize| pixels[start + at..].iter().zip(&pixels[start + at + 1..]);
        line(0).zip(line(pitch)).map(move |((&p, &q), (&r, &s))| {
            i32::from(p) * a + i32::from(q) * b + i32::from(r) * c + i32::from(s) * d
        })
    }

    #[inline(always)]
    fn differentiate<S: Simd>(&mut self, simd: S, frame: Size, spot: Spot) -> [f32; 3] {
        let Self { pitch, pixels, blended, gradients, shape, .. } = self;
        let (pitch, length) = (*pitch, shape.len());
        blended.iter_mut().zip(Self::blends(pixels, pitch, spot, 0)).for_each(|(to, it)| *to = it);
        for (gradient, (along, beside)) in gradients.iter_mut().zip([(1, pitch), (pitch, 1)]) {
            let run = |at: usize| &blended[at..at + length];
            let rise = |at: usize| run(at + along).iter().zip(run(at - along)).map(|(a, b)| a - b);
            let rises = rise(pitch + 1 - beside).zip(rise(pitch + 1 + beside)).zip(rise(pitch + 1));
            for ((to, shape), ((before, after), middle)) in
                gradient.iter_mut().zip(&*shape).zip(rises)
            {
                let sum = 3 * (before + after) + 10 * middle;
                *to = ((sum + (1 << (WEIGHT_BITS - 1))) >> WEIGHT_BITS) as i16 & shape;
            }
        }
        let holds = |x: usize, y: usize| {
            let [left, top] = spot.corner;
            x.wrapping_add_signed(left) < frame.width && y.wrapping_add_signed(top) < frame.height
        };
        if !holds(0, 0) || !holds(self.window.width, self.window.height) {
            // A pixel outside the frame adds no gradient to the blend.
            let is_cut = |x, y| !holds(x, y) || !holds(x + 1, y + 1);
            let places =
                (0..self.window.height).flat_map(|y| (0..self.window.width).map(move |x| (x, y)));
            for (x, y) in places.filter(|&(x, y)| is_cut(x, y)) {
                for (gradient, (along, beside)) in
                    gradients.iter_mut().zip([(1, pitch), (pitch, 1)])
                {
                    let rise = |at: usize| i32::from(pixels[at + along] - pixels[at - along]);
                    let scharr =
                        |at: usize| 3 * (rise(at - beside) + rise(at + beside)) + 10 * rise(at);
                    let taps = (0..4).filter(|k| holds(x + k % 2, y + k / 2));
                    let sum: i32 = taps
                        .map(|k| spot.weights[k] * scharr((y + 1 + k / 2) * pitch + x + 1 + k % 2))
                        .sum();
                    gradient[y * pitch + x] =
                        ((sum + (1 << (WEIGHT_BITS - 1))) >> WEIGHT_BITS) as i16;
                }
            }
        }
        let mut totals = [0i64; 3];
        // A lane holds 32 products.
        for (gx, gy) in gradients[0].chunks(16 * WORDS).zip(gradients[1].chunks(16 * WORDS)) {
            let mut sums = [i32x16::splat(simd, 0); 3];
            for at in (0..gx.len()).step_by(WORDS) {
                let (gx, gy) = (words(simd, gx, at), words(simd, gy, at));
                sums[0] += gx.pairwise_dot_product(gx);
                sums[1] += gx.pairwise_dot_product(gy);
                sums[2] += gy.pairwise_dot_product(gy);
            }
            for (total, sums) in totals.iter_mut().zip(sums) {
                *total += sums.to_array().into_iter().map(i64::from).sum::<i64>();
            }
        }
        totals.map(|total| total as f32 * SUM_SCALE)
    }

    #[inline(always)]
    fn correlate<S: Simd>(&self, simd: S) -> [[i32; 4]; 2] {
        let (mut sums, pitch) = ([[i32x16::splat(simd, 0); 4]; 2], self.pitch);
        for at in (0..self.shape.len()).step_by(WORDS) {
            let (gx, gy) =
                (words(simd, &self.gradients[0], at), words(simd, &self.gradients[1], at));
            for (k, shift) in [0, 1, pitch, pitch + 1].into_iter().enumerate() {
                let pixels = words(simd, &self.pixels, at + pitch + 1 + shift);
                sums[0][k] += pixels.pairwise_dot_product(gx);
                sums[1][k] += pixels.pairwise_dot_product(gy);
            }
        }
        let mut totals = [[0; 4]; 2];
        for (total, sums) in totals.as_flattened_mut().iter_mut().zip(sums.as_flattened()) {
            *total = sums.reduce_sum();
        }
        totals
    }

    #[inline(always)]
    fn error(&self, spot: Spot) -> f32 {
        let start = self.pitch + 1;
        let pairs = Self::blends(&self.pixels, self.pitch, spot, start).zip(&self.blended[start..]);
        let errors = pairs
            .zip(&self.shape)
            .map(|((a, b), &shape)| ((a - b).abs() >> (WEIGHT_BITS - 5)) & i32::from(shape));
        errors.sum::<i32>() as f32 / (32 * self.window.area()) as f32
    }

    /// Moves `to` to where the window round `from` lies. Gives the error if it is wanted and found.
    #[inline(always)]
    fn follow<S: Simd>(
        &mut self,
        simd: S,
        [first, second]: &[Frame<'_>; 2],
        (limits, is_finest): (Limits, bool),
        from: [f32; 2],
        to: &mut [f32; 2],
    ) -> Option<f32> {
        let (window, size) = (self.window, first.size);
        let spot = Spot::new(from, window, size)?;
        self.load(first, spot);
        let [xx, xy, yy] = self.differentiate(simd, size, spot);
        let determinant = xx * yy - xy * xy;
        let weakest =
            (xx + yy - ((xx - yy) * (xx - yy) + 4.0 * xy * xy).sqrt()) / (2 * window.area()) as f32;
        if weakest < limits.min_eigenvalue || determinant < f32::EPSILON {
            return None;
        }
        let mut sums = self.correlate(simd);
        let (own, inverse) = ([spot.weighted(sums[0]), spot.weighted(sums[1])], 1.0 / determinant);
        let (mut loaded, mut last) = (None, [f32::NAN; 2]);
        for _ in 0..limits.iterations {
            let spot = Spot::new(*to, window, size)?;
            if loaded.replace(spot.corner) != Some(spot.corner) {
                self.load(second, spot);
                sums = self.correlate(simd);
            }
            let [pull_x, pull_y] =
                [0, 1].map(|c| (spot.weighted(sums[c]) - own[c]) as f32 * PULL_SCALE);
            let (dx, dy) =
                ((xy * pull_y - yy * pull_x) * inverse, (xy * pull_x - xx * pull_y) * inverse);
            *to = [to[0] + dx, to[1] + dy];
            if dx * dx + dy * dy <= limits.squared_epsilon {
                break;
            }
            if (dx + last[0]).abs() < 0.01 && (dy + last[1]).abs() < 0.01 {
                *to = [to[0] - dx * 0.5, to[1] - dy * 0.5];
                break;
            }
            last = [dx, dy];
        }
        let spot = Spot::new(*to, window, size).filter(|_| is_finest)?;
        if loaded != Some(spot.corner) {
            self.load(second, spot);
        }
        Some(self.error(spot))
    }
}

pub(super) fn follow(
    follower: &Follower,
    pyramids: [&Pyramid; 2],
    points: &Places<'_>,
    guesses: &Places<'_>,
) -> Result<Records> {
    let level = |level: usize| {
        let (size, [first, second]) =
            (pyramids[0].level(level).size(), pyramids.map(|it| it.level(level).rows()));
        Ok([Frame { rows: first?, size }, Frame { rows: second?, size }])
    };
    let levels = (0..pyramids[0].0.len()).map(level).collect::<Result<Vec<_>>>()?;
    let [points, guesses] = [points, guesses].map(|it| it.columns.read(it.placed.records()));
    let (points, guesses) = (points?, guesses?);
    let mut results = vec![[0.0; COLUMNS.len()]; points.len()];
    let step = rows_per_strip(points.len(), 32 * follower.window.area() * levels.len());
    for_each_part(points.len().div_ceil(step), results.chunks_mut(step), &|part, results| {
        let mut patch = Patch::new(follower.window);
        for (index, result) in (part * step..).zip(results) {
            let at_level =
                |place: [f64; 2], level: usize| place.map(|it| it as f32 / (1 << level) as f32);
            let (mut to, mut error) = (at_level(guesses[index], levels.len() - 1), None);
            for (level, frames) in levels.iter().enumerate().rev() {
                let (from, rules) = (at_level(points[index], level), (follower.limits, level == 0));
                error = with_simd!(simd => patch.follow(simd, frames, rules, from, &mut to));
                to = to.map(|it| if level > 0 { it * 2.0 } else { it });
            }
            *result = [to[0], to[1], error.is_some().into(), error.unwrap_or(0.0)].map(f64::from);
        }
    });
    host_records(COLUMNS, results.as_flattened(), results.len())
}
