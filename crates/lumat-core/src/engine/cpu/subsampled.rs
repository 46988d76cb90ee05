//! Rows of subsampled video to Y, U, V pixels, and back. See `lumat/subsampled.cuh`.

use fearless_simd::prelude::*;
use fearless_simd::{u8x16, u8x32};

use crate::cpu::{BLOCK, load3, store3};
use crate::{Color, byte_pattern, with_simd};

/// The bytes that one [`BLOCK`] of pixels has in each plane.
fn block_bytes(color: Color) -> [usize; 3] {
    match color {
        Color::Yuyv | Color::Uyvy => [2 * BLOCK, 0, 0],
        Color::I420 => [BLOCK, BLOCK / 2, BLOCK / 2],
        _ => [BLOCK, BLOCK, 0],
    }
}

pub(super) fn unpack(color: Color, planes: [&[u8]; 3], pixels: &mut [u8]) {
    let (sizes, (blocks, tail)) = (block_bytes(color), pixels.as_chunks_mut());
    with_simd!(simd => unpack_blocks(simd, color, planes, blocks));
    if !tail.is_empty() {
        let (mut padded, mut block) = ([[0; 2 * BLOCK]; 3], [[0; 3 * BLOCK]]);
        for index in 0..color.planes() {
            let rest = &planes[index][blocks.len() * sizes[index]..];
            padded[index][..rest.len()].copy_from_slice(rest);
        }
        let padded = padded.each_ref().map(|plane| &plane[..]);
        with_simd!(simd => unpack_blocks(simd, color, padded, &mut block));
        tail.copy_from_slice(&block[0][..tail.len()]);
    }
}

#[inline(always)]
fn unpack_blocks<S: Simd>(
    simd: S,
    color: Color,
    planes: [&[u8]; 3],
    blocks: &mut [[u8; 3 * BLOCK]],
) {
    let [first, second, third] = planes;
    for (index, block) in blocks.iter_mut().enumerate() {
        let x = index * BLOCK;
        let (luma, pairs) = match color {
            Color::Yuyv | Color::Uyvy => {
                let left = u8x32::from_slice(simd, &first[2 * x..][..BLOCK]);
                let right = u8x32::from_slice(simd, &first[2 * x + BLOCK..][..BLOCK]);
                let (even, odd) = left.deinterleave(right);
                if color == Color::Yuyv { (even, odd) } else { (odd, even) }
            }
            Color::I420 => {
                let u = u8x16::from_slice(simd, &second[x / 2..][..BLOCK / 2]);
                let (low, high) =
                    u.interleave(u8x16::from_slice(simd, &third[x / 2..][..BLOCK / 2]));
                (u8x32::from_slice(simd, &first[x..][..BLOCK]), low.combine(high))
            }
            _ => (
                u8x32::from_slice(simd, &first[x..][..BLOCK]),
                u8x32::from_slice(simd, &second[x..][..BLOCK]),
            ),
        };
        let even = pairs.swizzle_dyn_within_blocks(byte_pattern!(simd, |place| place & !1));
        let odd = pairs.swizzle_dyn_within_blocks(byte_pattern!(simd, |place| place | 1));
        store3(
            simd,
            if color == Color::Nv21 { [luma, odd, even] } else { [luma, even, odd] },
            block,
        );
    }
}

/// Chroma planes that are empty are left out.
pub(super) fn pack(color: Color, pixels: &[u8], mut planes: [&mut [u8]; 3]) {
    let (sizes, (blocks, tail)) = (block_bytes(color), pixels.as_chunks());
    with_simd!(simd => pack_blocks(simd, color, blocks, &mut planes));
    if let Some(last) = tail.last_chunk::<3>() {
        // At an odd width the last pixel counts twice.
        let (mut block, mut padded) = ([[0; 3 * BLOCK]], [[0; 2 * BLOCK]; 3]);
        crate::cpu::repeat(last, &mut block[0]);
        block[0][..tail.len()].copy_from_slice(tail);
        let mut targets = padded.each_mut().map(|plane| &mut plane[..]);
        with_simd!(simd => pack_blocks(simd, color, &block, &mut targets));
        for index in 0..3 {
            let rest = planes[index].get_mut(blocks.len() * sizes[index]..).unwrap_or_default();
            rest.copy_from_slice(&padded[index][..rest.len()]);
        }
    }
}

#[inline(always)]
fn pack_blocks<S: Simd>(
    simd: S,
    color: Color,
    blocks: &[[u8; 3 * BLOCK]],
    planes: &mut [&mut [u8]; 3],
) {
    let [first, second, third] = planes;
    for (index, block) in blocks.iter().enumerate() {
        let (x, [luma, u, v]) = (index * BLOCK, load3(simd, block));
        let (lefts, rights) =
            if color == Color::Nv21 { v.deinterleave(u) } else { u.deinterleave(v) };
        let is_422 = matches!(color, Color::Yuyv | Color::Uyvy);
        // The mean, rounded up, without a carry out of the byte.
        let chroma = if is_422 { (lefts | rights) - ((lefts ^ rights) >> 1) } else { lefts };
        let (former, latter) = chroma.split();
        let (low, high) = former.interleave(latter);
        let pairs = low.combine(high);
        if is_422 {
            let (left, right) =
                if color == Color::Yuyv { luma.interleave(pairs) } else { pairs.interleave(luma) };
            left.store_slice(&mut first[2 * x..][..BLOCK]);
            right.store_slice(&mut first[2 * x + BLOCK..][..BLOCK]);
            continue;
        }
        luma.store_slice(&mut first[x..][..BLOCK]);
        if second.is_empty() {
            continue;
        }
        if color == Color::I420 {
            former.store_slice(&mut second[x / 2..][..BLOCK / 2]);
            latter.store_slice(&mut third[x / 2..][..BLOCK / 2]);
        } else {
            pairs.store_slice(&mut second[x..][..BLOCK]);
        }
    }
}
