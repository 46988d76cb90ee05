//! Masks for tests, and a flood fill to compare the forest with.

use lumat_core::Size;
use lumat_core::testing::Random;

/// A mask in which each pixel is set with the chance `density`.
pub(crate) fn speckles(size: Size, density: f64, random: &mut Random) -> Vec<bool> {
    (0..size.area()).map(|_| random.unit() < density).collect()
}

/// One line that winds inwards from the top left, with `spacing` pixels from turn to turn.
pub(crate) fn spiral(size: Size, spacing: usize) -> Vec<bool> {
    let (mut mask, mut at) = (vec![false; size.area()], 0usize);
    let width = size.width as isize;
    for (leg, step) in [1, width, -1, -width].into_iter().cycle().enumerate() {
        let side = if leg % 2 == 0 { size.width } else { size.height };
        let length = (side - 1).saturating_sub(leg.saturating_sub(1) / 2 * spacing);
        if length < spacing {
            break;
        }
        for _ in 0..length {
            mask[at] = true;
            at = at.wrapping_add_signed(step);
        }
    }
    mask
}

/// The pixels of each region, with the regions in the order of their first pixels.
pub(crate) fn flood(mask: &[bool], size: Size, diagonal: bool) -> Vec<Vec<usize>> {
    let (mut unseen, mut regions) = (mask.to_vec(), Vec::new());
    for first in 0..mask.len() {
        let (mut waiting, mut region) = (vec![first], Vec::new());
        while let Some(at) = waiting.pop() {
            if !std::mem::take(&mut unseen[at]) {
                continue;
            }
            region.push(at);
            let (x, y) = (at % size.width, at / size.width);
            for row in y.saturating_sub(1)..size.height.min(y + 2) {
                let columns = x.saturating_sub(1)..size.width.min(x + 2);
                let touching = columns.filter(|&column| diagonal || column == x || row == y);
                waiting.extend(touching.map(|column| row * size.width + column));
            }
        }
        if !region.is_empty() {
            regions.push(region);
        }
    }
    regions
}
