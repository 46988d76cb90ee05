//! Carrying and blending a pixel at a time, in parallel strips.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use lumat_core::cpu::{for_each_strip, for_each_strip_of};
use lumat_core::lists::{key, key_parts};
use lumat_core::{ImageView, ImageViewMut, Result, Rows, Size};

use super::Motion;
use crate::flow::is_known;

/// An image of floats.
struct Field<'a> {
    rows: Rows<'a, f32>,
    size: Size,
    channels: usize,
}

impl<'a> Field<'a> {
    fn new(image: ImageView<'a>) -> Result<Self> {
        Ok(Self { rows: image.rows()?, size: image.size(), channels: image.channels() })
    }

    fn pixel(&self, x: usize, y: usize) -> &[f32] {
        &self.rows[y][x * self.channels..][..self.channels]
    }

    fn flow(&self, x: usize, y: usize) -> [f32; 2] {
        let flow = [self.pixel(x, y)[0], self.pixel(x, y)[1]];
        if is_known(flow) { flow } else { [0.0; 2] }
    }

    fn last(&self) -> [f32; 2] {
        [self.size.width, self.size.height].map(|side| (side - 1) as f32)
    }

    fn holds(&self, x: f32, y: f32) -> bool {
        (0.0..=self.last()[0]).contains(&x) && (0.0..=self.last()[1]).contains(&y)
    }

    fn between_pixels(&self, x: f32, y: f32) -> [f32; 4] {
        let (x, y) = (x.clamp(0.0, self.last()[0]), y.clamp(0.0, self.last()[1]));
        let (left, top, Size { width, height }) = (x as usize, y as usize, self.size);
        let corner = |x: usize, y: usize| self.pixel(x.min(width - 1), y.min(height - 1));
        let lines = [top, top + 1].map(|row| (corner(left, row), corner(left + 1, row)));
        let mut pixel = [0.0; 4];
        for (c, sample) in pixel.iter_mut().enumerate().take(self.channels) {
            let [upper, lower] = lines.map(|(a, b)| a[c] + (b[c] - a[c]) * (x - left as f32));
            *sample = upper + (lower - upper) * (y - top as f32);
        }
        pixel
    }
}

/// For each pixel at `time`, the key of the best that lands there, or 0.
fn carry(from: &Field<'_>, to: &Field<'_>, flows: &Field<'_>, time: f32) -> Vec<AtomicU64> {
    let Size { width, height } = from.size;
    let keys = Vec::from_iter((0..width * height).map(|_| AtomicU64::new(0)));
    for_each_strip(height, 256 * width, &|strip| {
        for (x, y) in strip.flat_map(|y| (0..width).map(move |x| (x, y))) {
            let ([u, v], [from_x, from_y]) = (flows.flow(x, y), [x as f32, y as f32]);
            let [at_x, at_y] = [from_x + u * time, from_y + v * time].map(f32::round_ties_even);
            if from.holds(at_x, at_y) {
                let there = to.between_pixels(from_x + u, from_y + v);
                let error: f32 =
                    from.pixel(x, y).iter().zip(there).map(|(a, b)| (a - b).abs()).sum();
                let own = key(!error.min(1e30).to_bits(), (y * width + x) as u32);
                keys[at_y as usize * width + at_x as usize].fetch_max(own, Relaxed);
            }
        }
    });
    keys
}

pub(super) fn blend(motion: Motion<'_>, target: &mut ImageViewMut<'_>) -> Result<()> {
    let Motion { frames: [first, second], forward, backward, time } = motion;
    let (first, second, forward) = (Field::new(first)?, Field::new(second)?, Field::new(forward)?);
    let (backward, width) = (backward.map(Field::new).transpose()?, first.size.width);
    let ahead = carry(&first, &second, &forward, time);
    let behind = backward.as_ref().map(|flows| carry(&second, &first, flows, 1.0 - time));
    let pixel = |x: usize, y: usize, target: &mut [f32]| {
        let own = y * width + x;
        let (of_first, of_second) =
            (ahead[own].load(Relaxed), behind.as_ref().map(|it| it[own].load(Relaxed)));
        let (flows, winner, sign) = match backward.as_ref().zip(of_second) {
            Some((flows, key)) if key_parts(key).0 > key_parts(of_first).0 => (flows, key, -1.0),
            _ => (&forward, of_first, 1.0),
        };
        let place = if winner > 0 { key_parts(winner).1 as usize } else { own };
        let ([u, v], x, y) =
            (flows.flow(place % width, place / width).map(|it| it * sign), x as f32, y as f32);
        let (x0, y0, x1, y1) =
            (x - u * time, y - v * time, x + u * (1.0 - time), y + v * (1.0 - time));
        let first_shows = first.holds(x0, y0) && (of_second.is_none() || of_first > 0);
        let second_shows = first.holds(x1, y1) && of_second != Some(0);
        let both_count = first_shows == second_shows || time == 0.0 || time == 1.0;
        let share = if both_count { time } else { second_shows.into() };
        let (early, late) = (first.between_pixels(x0, y0), second.between_pixels(x1, y1));
        for (sample, (early, late)) in target.iter_mut().zip(early.into_iter().zip(late)) {
            *sample = early * (1.0 - share) + late * share;
        }
    };
    for_each_strip_of(target.view_mut().rows_mut()?, 256 * width, &|top, rows| {
        for (y, row) in (top..).zip(rows) {
            row.chunks_mut(first.channels).enumerate().for_each(|(x, target)| pixel(x, y, target));
        }
    });
    Ok(())
}
