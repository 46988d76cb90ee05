//! The steps of hog_blocks.cu, with a lane for each cell.
//!
//! A row is therefore kept as eight runs: the first pixel of every cell, the second, and so on.

use fearless_simd::Simd;
use fearless_simd::prelude::*;
use lumat_core::cpu::{RowRing, Scratch, for_each_strip_of};
use lumat_core::{ImageView, ImageViewMut, Result, Rows, Size, with_simd};

use super::{BINS, CELL, FEATURES, WEIGHTS};
use crate::common::{degrees, reflected};
use crate::lanes::{Floats, LANES, load, store};

const CLIP: f32 = 0.2;

/// The pixels along a block that have a share in `cell`.
const REACHES: [std::ops::Range<usize>; 2] = [0..12, 4..16];

struct Source<'a> {
    rows: Rows<'a, u8>,
    size: Size,
    channels: usize,
    origin: [isize; 2],
    levels: [f32; 256],
    /// The cells of a row, in whole vectors.
    cells: usize,
}

impl Source<'_> {
    /// With room for a cell before and after.
    fn run(&self) -> usize {
        self.cells + LANES
    }

    /// For each channel, the eight runs of row `y`, from the cell before the first.
    fn split(&self, y: isize, bytes: &mut [u8], target: &mut [f32]) {
        let (row, channels, left) = (
            &self.rows[reflected(self.origin[1] + y, self.size.height)],
            self.channels,
            self.origin[0] - CELL as isize,
        );
        let count = bytes.len() / channels;
        let [start, end] =
            [-left, self.size.width as isize - left].map(|it| it.clamp(0, count as isize) as usize);
        let first = start.wrapping_add_signed(left).min(self.size.width);
        bytes[start * channels..end * channels]
            .copy_from_slice(&row[first * channels..][..(end - start) * channels]);
        for at in (0..start).chain(end..count) {
            let from = reflected(left + at as isize, self.size.width) * channels;
            (0..channels).for_each(|c| bytes[at * channels + c] = row[from + c]);
        }
        for (index, run) in target.chunks_exact_mut(self.run()).take(CELL * channels).enumerate() {
            let at = index % CELL * channels + index / CELL;
            for (level, cell) in run.iter_mut().zip(bytes.chunks_exact(CELL * channels)) {
                *level = self.levels[usize::from(cell[at])];
            }
        }
    }

    /// For each of the eight, a run of magnitudes and one of places among the bins.
    #[inline(always)]
    fn gradients<S: Simd>(&self, simd: S, [above, own, below]: [&[f32]; 3], target: &mut [f32]) {
        let run = self.run();
        for (pixel, target) in target.chunks_exact_mut(2 * self.cells).take(CELL).enumerate() {
            let (magnitudes, places) = target.split_at_mut(self.cells);
            let at = |pixel: usize| pixel % CELL * run + pixel / CELL;
            let (before, middle, after) =
                (at(CELL + pixel - 1), at(CELL + pixel), at(CELL + pixel + 1));
            for x in (0..self.cells).step_by(LANES) {
                let [mut gx, mut gy, mut square] = [Floats::splat(simd, -1.0); 3];
                for first in (0..self.channels).map(|c| c * CELL * run + x) {
                    let dx = load(simd, own, first + after) - load(simd, own, first + before);
                    let dy = load(simd, below, first + middle) - load(simd, above, first + middle);
                    let is_steeper = (dx * dx + dy * dy).simd_gt(square);
                    (gx, gy) = (is_steeper.select(dx, gx), is_steeper.select(dy, gy));
                    square = square.max(dx * dx + dy * dy);
                }
                store(gx, magnitudes, x);
                store(gy, places, x);
            }
            for (magnitude, place) in magnitudes.iter_mut().zip(places) {
                let (gx, gy, bins) = (*magnitude, *place, BINS as f32);
                let bin = degrees(gx, gy) * 0.05 - 0.5;
                *place = if bin < 0.0 {
                    bin + bins
                } else if bin >= bins {
                    bin - bins
                } else {
                    bin
                };
                *magnitude = (gx * gx + gy * gy).sqrt();
            }
        }
    }

    /// For each cell down, bin and one of the eight, a run of sums over a block's rows.
    #[inline(always)]
    fn sum_columns<S: Simd>(&self, simd: S, rows: [&[f32]; 2 * CELL], columns: &mut [f32]) {
        let (zero, one, weights) = (Floats::splat(simd, 0.0), Floats::splat(simd, 1.0), &*WEIGHTS);
        for (pixel, x) in
            (0..CELL).flat_map(|it| (0..self.cells).step_by(LANES).map(move |x| (it, x)))
        {
            let mut bins = [[zero; BINS]; 2];
            // A weight of 0 changes no sum, and leaves the loop without branches.
            for (row, gradients) in rows.into_iter().enumerate() {
                let first = 2 * pixel * self.cells + x;
                let (magnitude, place) =
                    (load(simd, gradients, first), load(simd, gradients, first + self.cells));
                let [upper, lower] = &mut bins;
                for (bin, (upper, lower)) in upper.iter_mut().zip(lower).enumerate() {
                    let distance = if bin == 0 {
                        place.min(zero + BINS as f32 - place)
                    } else {
                        (place - bin as f32).abs()
                    };
                    let vote = (one - distance).max(zero) * magnitude;
                    *upper += vote * weights[0][row];
                    *lower += vote * weights[1][row];
                }
            }
            for (feature, sums) in bins.as_flattened().iter().enumerate() {
                store(*sums, columns, (feature * CELL + pixel) * self.run() + x);
            }
        }
    }

    #[inline(always)]
    fn finish<S: Simd>(&self, simd: S, columns: &[f32], across: usize, target: &mut [f32]) {
        let (zero, one, weights) = (Floats::splat(simd, 0.0), Floats::splat(simd, 1.0), &*WEIGHTS);
        for x in (0..across).step_by(LANES) {
            let (mut sums, mut whole, mut clipped) = ([zero; FEATURES], zero, zero);
            for (feature, sum) in sums.iter_mut().enumerate() {
                let (cell, first) = (feature / (2 * BINS), feature % (2 * BINS) * CELL);
                for at in REACHES[cell].clone() {
                    *sum += load(simd, columns, (first + at % CELL) * self.run() + x + at / CELL)
                        * weights[cell][at];
                }
                whole += *sum * *sum;
            }
            let scale = one / (whole.sqrt() + 3.6);
            for sum in &mut sums {
                *sum = (*sum * scale).min(CLIP);
                clipped += *sum * *sum;
            }
            let (scale, stride) = (one / (clipped.sqrt() + 1e-3), target.len() / FEATURES);
            for (feature, sum) in sums.iter().enumerate() {
                store(*sum * scale, target, feature * stride + x);
            }
        }
    }
}

pub(super) fn fill(
    image: ImageView<'_>,
    origin: [isize; 2],
    gamma: bool,
    grid: Size,
    target: ImageViewMut<'_>,
) -> Result<()> {
    let levels =
        std::array::from_fn(|level| if gamma { (level as f32).sqrt() } else { level as f32 });
    let (channels, cells) = (image.channels(), (grid.width + 1).next_multiple_of(LANES));
    let source =
        Source { rows: image.rows()?, size: image.size(), channels, origin, levels, cells };
    for_each_strip_of(target.rows_mut::<f32>()?, 128 * cells, &|first, rows| {
        let mut bytes = vec![0; (grid.width + 3) * CELL * channels];
        let mut pixels = RowRing::new(4, 4 * channels * CELL * source.run());
        let (mut gradients, mut scratch) =
            (RowRing::new(2 * CELL, 4 * 2 * CELL * cells), Scratch::default());
        let (columns, mut next) =
            (scratch.values(2 * BINS * CELL * source.run()), (first * CELL) as isize);
        (next - 1..=next).for_each(|y| source.split(y, &mut bytes, pixels.row_mut(y)));
        for (top, row) in (next..).step_by(CELL).zip(rows) {
            while next < top + 2 * CELL as isize {
                source.split(next + 1, &mut bytes, pixels.row_mut(next + 1));
                let lines = [next - 1, next, next + 1].map(|y| pixels.row(y));
                with_simd!(simd => source.gradients(simd, lines, gradients.row_mut(next)));
                next += 1;
            }
            let lines = std::array::from_fn(|y| gradients.row(top + y as isize));
            with_simd!(simd => {
                source.sum_columns(simd, lines, columns);
                source.finish(simd, columns, grid.width, row);
            });
        }
    });
    Ok(())
}
