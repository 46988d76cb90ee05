//! The steps of orb.cu, with corners shared out among threads.

use fearless_simd::prelude::*;
use fearless_simd::{Simd, i32x16};
use lumat_core::cpu::{self, rows_per_strip};
use lumat_core::lists::{self, key, key_parts};
use lumat_core::{Descriptors, Records, Result, Rows, with_simd};

use super::pattern::PATTERN;
use super::{COLUMNS, DESCRIPTOR_BYTES, LEVEL_BITS, Level, REACH};
use crate::common::{degrees, from_ordered, ordered};
use crate::features::fast::cpu::{self as fast, Corner};
use crate::lanes::{Floats, LANES};

const PATCH_RADIUS: usize = 15;
const HALF_WIDTHS: [usize; 16] = [15, 15, 15, 15, 14, 14, 14, 13, 13, 12, 11, 10, 9, 8, 6, 3];
/// About what moving so many bytes costs.
const COST_OF_CORNER: usize = 4096;

/// For each row of the disc, 1 at its pixels.
const DISC: [[i16; 32]; 16] = {
    let (mut disc, mut at) = ([[0; 32]; 16], 0);
    while at < 16 * 32 {
        disc[at / 32][at % 32] = ((at % 32).abs_diff(PATCH_RADIUS) <= HALF_WIDTHS[at / 32]) as i16;
        at += 1;
    }
    disc
};

/// The pattern's four coordinates, each by itself.
const COORDINATES: [[f32; 256]; 4] = {
    let (mut coordinates, mut at) = ([[0.0; 256]; 4], 0);
    while at < 4 * 256 {
        coordinates[at % 4][at / 4] = PATTERN[at / 4][at % 4] as f32;
        at += 1;
    }
    coordinates
};

fn harris_response(image: &Rows<'_, u8>, x: usize, y: usize) -> f32 {
    const UNIT: f32 = 1.0 / (4 * 7 * 255) as f32;
    let line = |row: usize| -> [i32; 9] {
        std::array::from_fn(|at| image[y + row - 4][x + at - 4].into())
    };
    let (lines, [mut xx, mut xy, mut yy]): ([_; 9], _) = (std::array::from_fn(line), [0; 3]);
    for rows in lines.windows(3) {
        for at in 0..7 {
            let (across, down) = (
                |row: usize| rows[row][at + 2] - rows[row][at],
                |at: usize| rows[2][at] - rows[0][at],
            );
            let (gx, gy) =
                (across(0) + 2 * across(1) + across(2), down(at) + 2 * down(at + 1) + down(at + 2));
            (xx, xy, yy) = (xx + gx * gx, xy + gx * gy, yy + gy * gy);
        }
    }
    let (a, b, c) = (xx as f32, yy as f32, xy as f32);
    (a * b - c * c - 0.04 * (a + b) * (a + b)) * ((UNIT * UNIT) * (UNIT * UNIT))
}

#[inline(always)]
fn moments_at(image: &Rows<'_, u8>, x: usize, y: usize) -> [f32; 2] {
    // A column's sums fit 16 bits.
    let (mut sums, mut downs) = ([0i16; 32], [0i16; 32]);
    for (distance, inside) in DISC.iter().enumerate() {
        let run = |y: usize| &image[y][x - PATCH_RADIUS..][..32];
        let (above, below) = (run(y - distance), run(y + distance));
        for at in 0..32 {
            let (above, below) =
                (i16::from(above[at]) * inside[at], i16::from(below[at]) * inside[at]);
            sums[at] += if distance == 0 { above } else { above + below };
            downs[at] += (below - above) * distance as i16;
        }
    }
    let right: i32 =
        (-(PATCH_RADIUS as i32)..).zip(sums).map(|(at, sum)| at * i32::from(sum)).sum();
    [right as f32, downs.into_iter().map(i32::from).sum::<i32>() as f32]
}

#[inline(always)]
fn describe<S: Simd>(
    simd: S,
    blurred: &Rows<'_, u8>,
    (x, y): (usize, usize),
    [right, down]: [f32; 2],
) -> [u8; DESCRIPTOR_BYTES] {
    const SIDE: usize = 2 * REACH as usize + 1;
    let length = (right * right + down * down).sqrt();
    let (cosine, sine) = if length > 0.0 { (right / length, down / length) } else { (1.0, 0.0) };
    let mut patch = [[0u8; 64]; 64];
    for (row, line) in patch.iter_mut().enumerate().take(SIDE) {
        line[..SIDE].copy_from_slice(&blurred[y + row - SIDE / 2][x - SIDE / 2..][..SIDE]);
    }
    let (patch, mut descriptor) = (patch.as_flattened(), [0; DESCRIPTOR_BYTES]);
    for (group, bytes) in descriptor.as_chunks_mut().0.iter_mut().enumerate() {
        let mut pixels = [[0; LANES]; 2];
        for (pixels, [u, v]) in pixels.iter_mut().zip(COORDINATES.as_chunks().0) {
            let [u, v] = [
                Floats::from_slice(simd, &u[group * LANES..][..LANES]),
                Floats::from_slice(simd, &v[group * LANES..][..LANES]),
            ];
            let (across, down) = (
                (u * cosine - v * sine).round_ties_even(),
                (u * sine + v * cosine).round_ties_even(),
            );
            let places: i32x16<_> = (down * 64.0 + across + (REACH * 65) as f32).to_int();
            for (pixel, place) in pixels.iter_mut().zip(places.to_array()) {
                *pixel = patch[place as usize % (64 * 64)];
            }
        }
        let [first, second] = pixels.map(|pixels| fearless_simd::u8x16::load_array(simd, pixels));
        *bytes = (first.simd_lt(second).to_bitmask() as u16).to_le_bytes();
    }
    descriptor
}

fn map_in_parallel<T: Sync, R: Send + Clone>(items: &[T], job: impl Fn(&T) -> R + Sync) -> Vec<R> {
    let parts: Vec<_> = items.chunks(rows_per_strip(items.len(), COST_OF_CORNER)).collect();
    cpu::collect(parts.len(), &|part| Vec::from_iter(parts[part].iter().map(&job))).concat()
}

pub(super) fn find(
    levels: &[Level<'_>],
    by_harris: bool,
    (keypoints, descriptors): &mut (Records, Descriptors),
) -> Result<()> {
    let (mut rows, mut bytes) = (Vec::new(), Vec::new());
    for (index, level) in levels.iter().enumerate().filter(|(_, level)| level.share > 0) {
        let (image, blurred) = (level.search.image.rows::<u8>()?, level.blurred.rows::<u8>()?);
        let (mut corners, width, scale) =
            (fast::find(&level.search)?, level.blurred.width(), level.search.scale);
        if let Some(weaker) = corners.len().checked_sub(level.ranked(by_harris)) {
            let least = corners.select_nth_unstable_by_key(weaker, |it| it.strength).1.strength;
            corners.retain(|it| it.strength >= least);
        }
        let mut keys = map_in_parallel(&corners, |&Corner { x, y, strength }| {
            let response = if by_harris {
                harris_response(&image, x as usize, y as usize)
            } else {
                f32::from(strength - 1)
            };
            key(ordered(response) >> LEVEL_BITS, y * width as u32 + x)
        });
        let features = map_in_parallel(lists::best(&mut keys, level.share), |&key| {
            let (score, place) = key_parts(key);
            let (x, y) = (place as usize % width, place as usize / width);
            let ([right, down], descriptor) = with_simd!(simd => {
                let moments = moments_at(&image, x, y);
                (moments, describe(simd, &blurred, (x, y), moments))
            });
            let [x, y, size] = [x, y, 2 * PATCH_RADIUS + 1].map(|it| it as f32 * scale);
            let row: [_; COLUMNS.len()] =
                [x, y, size, degrees(right, down), from_ordered(score << LEVEL_BITS), index as f32];
            (row.map(f64::from), descriptor)
        });
        rows.extend(features.iter().flat_map(|(row, _)| row));
        bytes.extend(features.iter().map(|&(_, descriptor)| descriptor));
    }
    let (targets, count) = descriptors.parts_mut();
    count.rows_mut::<i32>()?[0][0] = bytes.len() as i32;
    targets.rows_mut::<u8>()?.zip(&bytes).for_each(|(target, bytes)| target.copy_from_slice(bytes));
    keypoints.set(&rows)
}
