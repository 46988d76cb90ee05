//! Colours and noise that are the same on every machine.

use std::array::from_fn;

pub(super) type Rgb = [f32; 3];

pub(super) fn mix(from: Rgb, to: Rgb, share: f32) -> Rgb {
    from_fn(|channel| from[channel] + (to[channel] - from[channel]) * share.clamp(0.0, 1.0))
}

/// A number from 0 to 1 for each point of a grid.
pub(super) fn hash(x: i32, y: i32) -> f32 {
    let seed = (x as u32).wrapping_mul(0x9e37_79b1) ^ (y as u32).wrapping_mul(0x85eb_ca77);
    let mixed = (seed ^ (seed >> 15)).wrapping_mul(0x2c1b_3c6d);
    ((mixed ^ (mixed >> 13)).wrapping_mul(0x297a_2d39) >> 8) as f32 / (1 << 24) as f32
}

/// [`hash`], blended smoothly between the points.
pub(super) fn noise(x: f32, y: f32) -> f32 {
    let [(column, right), (row, down)] = [x, y].map(|place| {
        let cell = (place as i32).wrapping_sub(i32::from(place < 0.0));
        let part = place - cell as f32;
        (cell, part * part * (3.0 - 2.0 * part))
    });
    let along = |row| hash(column, row) * (1.0 - right) + hash(column.wrapping_add(1), row) * right;
    along(row) * (1.0 - down) + along(row.wrapping_add(1)) * down
}

/// [`noise`] with ever finer and fainter detail.
pub(super) fn fractal(x: f32, y: f32, octaves: u32) -> f32 {
    let (mut sum, mut weight, mut scale) = (0.0, 1.0, 1.0);
    for _ in 0..octaves {
        weight /= 2.0;
        sum += weight * noise(x * scale, y * scale);
        scale *= 2.17;
    }
    sum / (1.0 - weight)
}
