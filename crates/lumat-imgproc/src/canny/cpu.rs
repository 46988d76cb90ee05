//! Strips of rows go from pixels to bits while they are in the cache; the rest works on runs.

use std::hint::select_unpredictable;

use lumat_core::cpu::{RowRing, for_each_strip_of, set_bits, vectorized};
use lumat_core::{Image, ImageViewMut, Result, RowsMut, SampleType};

use super::gradients::{ACROSS, DOWN, Gradient, RISING, SobelRows, measure_for};
use super::{Gradients, Levels};
use crate::regions::bits::{pack, unpack, with_left_neighbours};
use crate::regions::cpu::{Forest, SEED};
use crate::regions::empty_planes;

pub(super) fn detect(
    gradients: Gradients<'_>,
    levels: Levels,
    target: ImageViewMut<'_>,
) -> Result<()> {
    let image = gradients.first_image();
    let mut planes = empty_planes(image, 2)?;
    match image.sample() {
        SampleType::F32 => find_ridges::<f32>(gradients, levels, &mut planes)?,
        _ => find_ridges::<i16>(gradients, levels, &mut planes)?,
    }
    let forest = Forest::grow(&planes, image.width(), true)?;
    for_each_strip_of(target.rows_mut::<u8>()?, 4 * image.width(), &|top, rows| {
        let mut edges = vec![0; image.width().div_ceil(64)];
        for (y, row) in (top..).zip(rows) {
            keep_seeded(&forest, y, &mut edges);
            unpack(&edges, row);
        }
    });
    Ok(())
}

fn find_ridges<G: Gradient>(
    gradients: Gradients<'_>,
    levels: Levels,
    planes: &mut Image,
) -> Result<()> {
    let image = gradients.first_image();
    let (measure, planes) = (measure_for::<G>(image.channels(), levels.l2), planes.rows_mut()?);
    let strips = Strips { width: image.width(), height: image.height(), levels };
    let row_cost = 8 * image.row_bytes();
    match gradients {
        Gradients::Sobel { size, .. } => {
            let pixels = image.rows()?;
            for_each_strip_of(planes, row_cost, &|top, planes| {
                let mut sobel = SobelRows::<G>::new(pixels.clone(), image.channels(), size);
                strips.mark(top, planes, &mut |y, magnitudes, headings| {
                    let (dx, dy) = sobel.row(y);
                    measure(dx, dy, magnitudes, headings);
                });
            });
        }
        Gradients::Given { dx, dy } => {
            let (dx, dy) = (dx.rows()?, dy.rows()?);
            for_each_strip_of(planes, row_cost, &|top, planes| {
                strips.mark(top, planes, &mut |y, magnitudes, headings| {
                    measure(&dx[y], &dy[y], magnitudes, headings);
                });
            });
        }
    }
    Ok(())
}

/// Fills in the magnitudes and the headings of a row.
type MeasureRow<'a> = dyn FnMut(usize, &mut [u32], &mut [u32]) + 'a;

struct Strips {
    width: usize,
    height: usize,
    levels: Levels,
}

impl Strips {
    /// Fills both planes from row `top` on.
    fn mark(&self, top: usize, mut planes: RowsMut<'_, i32>, measure: &mut MeasureRow<'_>) {
        let (width, top) = (self.width, top as isize);
        // The magnitudes have a zero at either end.
        let (mut magnitudes, mut headings) =
            (RowRing::new(3, 4 * (width + 2)), RowRing::new(2, 4 * width));
        let mut grades = vec![0; width];
        for y in top - 1..=top + planes.len() as isize {
            let row = &mut magnitudes.row_mut(y)[1..=width];
            match (0..self.height as isize).contains(&y) {
                true => measure(y as usize, row, headings.row_mut(y)),
                false => row.fill(0),
            }
            if y <= top {
                continue;
            }
            let [above, level, below] = [y - 2, y - 1, y].map(|y| magnitudes.row(y));
            vectorized(
                #[inline(always)]
                || grade(above, level, below, headings.row(y - 1), self.levels, &mut grades),
            );
            let words = bytemuck::cast_slice_mut(&mut planes[(y - 1 - top) as usize]);
            let (ridges, seeds) = words.split_at_mut(width.div_ceil(64));
            pack(&grades, 0, ridges);
            pack(&grades, 1, seeds);
        }
    }
}

/// Gives each ridge the number of thresholds that it exceeds, and other pixels 0.
#[inline(always)]
fn grade(
    above: &[u32],
    level: &[u32],
    below: &[u32],
    headings: &[u32],
    Levels { low, high, .. }: Levels,
    grades: &mut [u8],
) {
    let count = grades.len();
    let headings = &headings[..count];
    let (above_left, up, above_right) =
        (&above[..count], &above[1..][..count], &above[2..][..count]);
    let (left, middle, right) = (&level[..count], &level[1..][..count], &level[2..][..count]);
    let (below_left, down, below_right) =
        (&below[..count], &below[1..][..count], &below[2..][..count]);
    for x in 0..count {
        let (own, heading) = (middle[x], headings[x]);
        // What it must exceed. Of two equal neighbours in a row or a column, the first is the ridge.
        let across = left[x].max(right[x].saturating_sub(1));
        let upright = up[x].max(down[x].saturating_sub(1));
        let rising = above_right[x].max(below_left[x]);
        let falling = above_left[x].max(below_right[x]);
        let mut rival = select_unpredictable(heading == RISING, rising, falling);
        rival = select_unpredictable(heading == DOWN, upright, rival);
        rival = select_unpredictable(heading == ACROSS, across, rival);
        let ridge = select_unpredictable(own > rival, own, 0);
        grades[x] = (u32::from(ridge > low) + u32::from(ridge > high)) as u8;
    }
}

/// Gives those runs of row `y` whose region holds a seed.
fn keep_seeded(forest: &Forest<'_>, y: usize, edges: &mut [u64]) {
    let (mut node, mut goes_on) = (forest.first_node(y), 0);
    for ((word, left), edges) in with_left_neighbours(forest.row(y)).zip(edges) {
        let mut starts = goes_on;
        for bit in set_bits(word & !left) {
            starts |= u64::from(forest.root(node) == SEED) << bit;
            node += 1;
        }
        // Adding a run's first bit carries through the run, and clears it.
        *edges = word & !word.wrapping_add(starts & word);
        goes_on = *edges >> 63;
    }
}
