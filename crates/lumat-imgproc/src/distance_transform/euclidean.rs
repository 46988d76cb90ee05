//! Euclidean distances on the CPU: first the height of each pixel, which is the distance within its
//! column, then along each row the lower envelope of the columns' parabolas.

use std::sync::OnceLock;

use lumat_core::cpu::{for_each_strip_of, rows_per_strip, vectorized};
use lumat_core::{ImageView, ImageViewMut, Result, RowsMut};

use crate::regions::bits::{MaskRows, mask_rows};

const FAR: f32 = f32::INFINITY;

/// For each column, the heights of a strip's first and last rows among the strip's own zeros.
struct StripEnds {
    top: Vec<f32>,
    bottom: Vec<f32>,
}

pub(super) fn measure(mask: ImageView<'_>, target: &mut ImageViewMut<'_>) -> Result<()> {
    let (width, height, mask) = (mask.width(), mask.height(), mask_rows(mask)?);
    let row_cost = 32 * width;
    let step = rows_per_strip(height, row_cost);
    let ends: Vec<_> = (0..height.div_ceil(step)).map(|_| OnceLock::new()).collect();
    for_each_strip_of(target.view_mut().rows_mut()?, row_cost, &|top, rows| {
        ends[top / step].get_or_init(|| look_down(&mask, top, rows));
    });

    // The heights of the rows just outside each strip, among the zeros on their side.
    let ends: Vec<_> = ends.into_iter().filter_map(OnceLock::into_inner).collect();
    let beyond = |far: &Vec<f32>, near: &[f32]| -> Vec<f32> {
        far.iter().zip(near).map(|(far, &near)| lesser(far + step as f32, near)).collect()
    };
    let (mut above, mut below) = (vec![vec![FAR; width]], vec![vec![FAR; width]]);
    for index in 0..ends.len() - 1 {
        above.push(beyond(&above[index], &ends[index].bottom));
        below.push(beyond(&below[index], &ends[ends.len() - 1 - index].top));
    }
    below.reverse();

    for_each_strip_of(target.view_mut().rows_mut()?, row_cost, &|top, rows| {
        let (mut up, below) = (above[top / step].clone(), &below[top / step]);
        let mut envelope = Vec::new();
        for (rows_left, row) in (1..=rows.len()).rev().zip(rows) {
            vectorized(
                #[inline(always)]
                || {
                    for ((height, up), below) in row.iter_mut().zip(&mut up).zip(below) {
                        *up = if *height == 0.0 { 0.0 } else { *up + 1.0 };
                        *height = lesser(lesser(*height, *up), below + rows_left as f32);
                    }
                },
            );
            solve_row(row, &mut envelope);
        }
    });
    Ok(())
}

/// Unlike `f32::min` this is one instruction. No distance is NaN.
#[inline(always)]
pub(super) fn lesser(a: f32, b: f32) -> f32 {
    if a < b { a } else { b }
}

/// Gives each pixel of a strip its distance to the nearest zero at or below it in the strip.
fn look_down(mask: &MaskRows<'_>, top: usize, mut rows: RowsMut<'_, f32>) -> StripEnds {
    let (count, mut bytes) = (rows.len(), Vec::new());
    let mut ends = StripEnds { top: vec![FAR; rows[0].len()], bottom: vec![FAR; rows[0].len()] };
    for index in (0..count).rev() {
        let pixels = rows[index].iter_mut().zip(mask(top + index, &mut bytes));
        let columns = ends.top.iter_mut().zip(&mut ends.bottom);
        let from_bottom = (count - 1 - index) as f32;
        vectorized(
            #[inline(always)]
            || {
                for ((height, &byte), (down, bottom)) in pixels.zip(columns) {
                    *down = if byte == 0 { 0.0 } else { *down + 1.0 };
                    *bottom = lesser(*bottom, if byte == 0 { from_bottom } else { FAR });
                    *height = *down;
                }
            },
        );
    }
    ends
}

/// The squared distance from a pixel at `x` to a column's zero is `x² - 2 x column + offset`.
#[derive(Clone, Copy)]
struct Parabola {
    column: i64,
    offset: i64,
}

/// Replaces heights with distances.
fn solve_row(row: &mut [f32], envelope: &mut Vec<Parabola>) {
    // Nothing beyond a zero is nearer than it, so each stretch between zeros is solved alone.
    let mut start = 0;
    while let Some(zeros) = row[start..].iter().position(|&height| height != 0.0) {
        let first = (start + zeros).saturating_sub(1);
        start = first + gather(&row[first..], envelope);
        if envelope.is_empty() {
            return;
        }
        let mut lowest = 0;
        for (x, squared) in (0i64..).zip(&mut row[first..start]) {
            let value = |parabola: &Parabola| parabola.offset - 2 * x * parabola.column;
            while envelope
                .get(lowest + 1)
                .is_some_and(|next| value(next) < value(&envelope[lowest]))
            {
                lowest += 1;
            }
            *squared = (x * x + value(&envelope[lowest])) as f32;
        }
    }
    vectorized(
        #[inline(always)]
        || row.iter_mut().for_each(|squared| *squared = squared.sqrt()),
    );
}

/// Keeps the parabolas that are the lowest somewhere, up to the first zero after the first column.
/// Gives how many columns that was.
#[inline(always)]
fn gather(heights: &[f32], envelope: &mut Vec<Parabola>) -> usize {
    envelope.clear();
    for (column, &height) in (0i64..).zip(heights) {
        if height == FAR {
            continue;
        }
        // The sum's low bits are the integer, which is quicker than a saturating cast.
        let height = i64::from((height + 8_388_608.0).to_bits() & 0x7f_ffff);
        let offset = column * column + height * height;
        // They are the lower convex hull of the points (column, offset).
        while let [.., a, b] = envelope[..]
            && (offset - b.offset) * (b.column - a.column)
                <= (b.offset - a.offset) * (column - b.column)
        {
            envelope.pop();
        }
        envelope.push(Parabola { column, offset });
        if height == 0 && column > 0 {
            return column as usize + 1;
        }
    }
    heights.len()
}
