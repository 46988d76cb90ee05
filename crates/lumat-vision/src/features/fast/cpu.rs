//! Strengths of 64 pixels at once, in rolling rows.

use fearless_simd::prelude::*;
use fearless_simd::{Simd, u8x64};
use lumat_core::cpu::{self, RowRing, rows_per_strip, set_bits};
use lumat_core::{ImageView, Result, Size, with_simd};

use super::{RADIUS, Search};

const BYTES: usize = 64;
/// From the top, clockwise, and from the corner of the circle's square.
const CIRCLE: [[usize; 16]; 2] = [
    [3, 4, 5, 6, 6, 6, 5, 4, 3, 2, 1, 0, 0, 0, 1, 2],
    [0, 0, 1, 2, 3, 4, 5, 6, 6, 6, 5, 4, 3, 2, 1, 0],
];

#[derive(Clone, Copy)]
pub(in crate::features) struct Corner {
    pub(in crate::features) x: u32,
    pub(in crate::features) y: u32,
    pub(in crate::features) strength: u8,
}

#[inline(always)]
fn bytes<S: Simd>(simd: S, row: &[u8], at: usize) -> u8x64<S> {
    u8x64::from_slice(simd, &row[at..at + BYTES])
}

/// The greatest, over the arcs of nine, of an arc's least.
#[inline(always)]
fn best_arc<S: Simd>(circle: &[u8x64<S>; 16]) -> u8x64<S> {
    let (mut twos, mut fours) = ([circle[0]; 8], [circle[0]; 8]);
    for k in 0..8 {
        twos[k] = circle[2 * k + 1].min(circle[(2 * k + 2) % 16]);
    }
    for k in 0..8 {
        fours[k] = twos[k].min(twos[(k + 1) % 8]);
    }
    let mut best = u8x64::splat(circle[0].simd, 0);
    // Two arcs share eight pixels.
    for k in 0..8 {
        let ends = circle[2 * k].max(circle[(2 * k + 9) % 16]);
        best = best.max(fours[k].min(fours[(k + 2) % 8]).min(ends));
    }
    best
}

/// `lines` are the circle's rows, with slack. What is no corner gets 0.
#[inline(always)]
fn measure<S: Simd>(simd: S, lines: [&[u8]; 7], width: usize, threshold: u8, target: &mut [u8]) {
    for left in (0..width - 2 * RADIUS).step_by(BYTES) {
        let (own, zero) = (bytes(simd, lines[RADIUS], left + RADIUS), u8x64::splat(simd, 0));
        let mut circle = [own; 16];
        for (k, pixel) in circle.iter_mut().enumerate() {
            *pixel = bytes(simd, lines[CIRCLE[1][k]], left + CIRCLE[0][k]);
        }
        // Every arc holds one of each pair of opposites.
        let brighter = circle[0].max(circle[8]).min(circle[4].max(circle[12])).saturating_sub(own);
        let darker = own.saturating_sub(circle[0].min(circle[8]).max(circle[4].min(circle[12])));
        let mut strength = zero;
        if brighter.max(darker).simd_gt(threshold).any_true() {
            strength = best_arc(&circle).saturating_sub(own);
            for pixel in &mut circle {
                *pixel = !*pixel;
            }
            strength = strength.max(best_arc(&circle).saturating_sub(!own));
        }
        let strength = strength.simd_gt(threshold).select(strength, zero);
        strength.store_slice(&mut target[left + RADIUS..][..BYTES]);
    }
    target[width - RADIUS] = 0;
}

/// In the order of the pixels.
pub(in crate::features) fn find(search: &Search<'_>) -> Result<Vec<Corner>> {
    let &Search { image, threshold, suppression, edge, scale, .. } = search;
    let (Size { width, height }, rows) = (image.size(), image.rows::<u8>()?);
    if width.min(height) <= 2 * edge {
        return Ok(Vec::new());
    }
    let mask = search.mask.map(ImageView::rows::<u8>).transpose()?;
    let is_allowed = |x: usize, y: usize| {
        let scaled = |place: usize, length: usize| {
            ((place as f64 * f64::from(scale) + 0.5) as usize).min(length - 1)
        };
        mask.as_ref().is_none_or(|mask| mask[scaled(y, mask.len())][scaled(x, mask[0].len())] != 0)
    };
    let step = rows_per_strip(height - 2 * edge, 8 * width);
    let strips = cpu::collect((height - 2 * edge).div_ceil(step), &|strip| {
        let (first, mut found) = (edge + strip * step, Vec::new());
        let (mut pixels, mut strengths) = (RowRing::new(8, width), RowRing::new(4, width));
        let mut copied = (first - 1).saturating_sub(RADIUS);
        for below in first - 1..=(first + step).min(height - edge) {
            while copied <= (below + RADIUS).min(height - 1) {
                pixels.row_mut(copied as isize)[..width].copy_from_slice(&rows[copied]);
                copied += 1;
            }
            let target = strengths.row_mut::<u8>(below as isize);
            if (RADIUS..height - RADIUS).contains(&below) {
                let lines =
                    std::array::from_fn(|line| pixels.row((below + line - RADIUS) as isize));
                with_simd!(simd => measure(simd, lines, width, threshold, target));
            } else {
                target.fill(0);
            }
            if below <= first {
                continue;
            }
            let (y, lines) =
                (below - 1, [2, 1, 0].map(|up| strengths.row::<u8>(below as isize - up)));
            with_simd!(simd => for left in (edge..width - edge).step_by(BYTES) {
                // OpenCV compares responses, so a strength of 1 never stands out.
                let mut rival = u8x64::splat(simd, suppression.into());
                for k in (0..9).filter(|&k| suppression && k != 4) {
                    rival = rival.max(bytes(simd, lines[k / 3], left + k % 3 - 1));
                }
                let stands_out = bytes(simd, lines[1], left).simd_gt(rival).to_bitmask();
                for x in set_bits(stands_out).map(|lane| left + lane) {
                    if x < width - edge && is_allowed(x, y) {
                        found.push(Corner { x: x as u32, y: y as u32, strength: lines[1][x] });
                    }
                }
            });
        }
        found
    });
    Ok(strips.concat())
}
