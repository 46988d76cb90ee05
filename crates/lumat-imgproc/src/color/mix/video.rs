//! [`Mix`] from subsampled video to gray or RGB on the CPU, straight from its planes.

use fearless_simd::prelude::*;
use fearless_simd::{i32x8, u8x16, u8x32};
use lumat_core::cpu::{BLOCK, prefetch_after};
use lumat_core::{Color, byte_pattern, with_simd};

use super::super::matrices::VIDEO_BITS;
use super::lanes::{Interleaver, Row, ZERO, saturate, shuffle};
use super::{Mix, Rows};

/// Computes as many whole vectors of pixels as there are, and gives the number of pixels.
pub(super) fn run(
    mix: &Mix,
    rows: Rows<i32>,
    color: Color,
    planes: [&[u8]; 3],
    output: &mut [u8],
) -> usize {
    // A shift by a constant is the quicker instruction.
    if mix.shifts != [VIDEO_BITS; 3] {
        return 0;
    }
    // Red needs no U and blue no V, so each is one multiply-add.
    let chroma = match (rows[0], rows[2]) {
        _ if !mix.reads_chroma => {
            return with_simd!(simd => to_gray(simd, rows[0], color, planes[0], output));
        }
        ([_, 0, ..], [_, _, 0, _]) => 2,
        ([_, _, 0, _], [_, 0, ..]) => 1,
        _ => return 0,
    };
    if mix.output.color().has_alpha() {
        with_simd!(simd => to_rgb::<_, { 4 * BLOCK }>(simd, rows, chroma, color, planes, output))
    } else {
        with_simd!(simd => to_rgb::<_, { 3 * BLOCK }>(simd, rows, chroma, color, planes, output))
    }
}

#[inline(always)]
fn to_gray<S: Simd>(
    simd: S,
    [weight, _, _, offset]: [i32; 4],
    color: Color,
    plane: &[u8],
    output: &mut [u8],
) -> usize {
    let row = Row::new(simd, [weight, 0, 0, 0], offset, VIDEO_BITS);
    let quads = [
        byte_pattern!(simd, |place| place / 4 + [0, ZERO, ZERO, ZERO][place % 4]),
        byte_pattern!(simd, |place| place / 4 + [4, ZERO, ZERO, ZERO][place % 4]),
        byte_pattern!(simd, |place| place / 4 + [8, ZERO, ZERO, ZERO][place % 4]),
        byte_pattern!(simd, |place| place / 4 + [12, ZERO, ZERO, ZERO][place % 4]),
    ];
    let blocks = output.as_chunks_mut::<BLOCK>().0;
    for (index, block) in blocks.iter_mut().enumerate() {
        let luma = if color.planes() == 1 {
            let (left, right) = plane[2 * BLOCK * index..][..2 * BLOCK].split_at(BLOCK);
            let (even, odd) =
                u8x32::from_slice(simd, left).deinterleave(u8x32::from_slice(simd, right));
            if color == Color::Yuyv { even } else { odd }
        } else {
            u8x32::from_slice(simd, &plane[BLOCK * index..][..BLOCK])
        };
        let grays = [
            row.weigh_first(shuffle(luma, quads[0]).bitcast()),
            row.weigh_first(shuffle(luma, quads[1]).bitcast()),
            row.weigh_first(shuffle(luma, quads[2]).bitcast()),
            row.weigh_first(shuffle(luma, quads[3]).bitcast()),
        ];
        saturate(simd, grays).store_array(block);
    }
    BLOCK * blocks.len()
}

/// `chroma` is the channel, 1 or 2, that the first result needs; the third needs the other. A block
/// of output has `BYTES`.
#[inline(always)]
fn to_rgb<S: Simd, const BYTES: usize>(
    simd: S,
    [first, second, third]: Rows<i32>,
    chroma: usize,
    color: Color,
    planes: [&[u8]; 3],
    output: &mut [u8],
) -> usize {
    // Planes are woven into YUYV, or YVYU for NV21.
    let (luma, u, v) = match color {
        Color::Uyvy => (1, 0, 2),
        Color::Nv21 => (0, 3, 1),
        _ => (0, 1, 3),
    };
    let (other, places) = if chroma == 1 { (2, [u, v]) } else { (1, [v, u]) };
    let decoder = Decoder {
        places: [pairing(simd, luma, places[0]), pairing(simd, luma, places[1])],
        rows: [
            Row::new(simd, [first[0], first[chroma], 0, 0], first[3], VIDEO_BITS),
            Row::new(simd, [second[0], second[chroma], 0, second[other]], second[3], VIDEO_BITS),
            Row::new(simd, [third[0], third[other], 0, 0], third[3], VIDEO_BITS),
        ],
        interleaver: Interleaver::new(simd, BYTES == 4 * BLOCK),
    };
    let (blocks, plane_count) = (output.as_chunks_mut::<BYTES>().0, color.planes());
    let vectors = planes[0].as_chunks::<BLOCK>().0;
    for (index, block) in blocks.iter_mut().enumerate() {
        let (left, right) = if plane_count == 1 {
            prefetch_after(&vectors[2 * index]);
            let left = u8x32::load_array_ref(simd, &vectors[2 * index]);
            (left, u8x32::load_array_ref(simd, &vectors[2 * index + 1]))
        } else {
            let pairs = if plane_count == 2 {
                u8x32::load_array_ref(simd, &planes[1].as_chunks().0[index])
            } else {
                let u = u8x16::load_array_ref(simd, &planes[1].as_chunks().0[index]);
                let (low, high) =
                    u.interleave(u8x16::load_array_ref(simd, &planes[2].as_chunks().0[index]));
                low.combine(high)
            };
            u8x32::load_array_ref(simd, &vectors[index]).interleave(pairs)
        };
        prefetch_after(block);
        decoder.write(left, block);
        decoder.write(right, &mut block[BYTES / 2..]);
    }
    BLOCK * blocks.len()
}

/// The shuffles that pair luma with chroma, given their places among four bytes: for the former and
/// the latter four of the eight pixels in each half.
#[inline(always)]
fn pairing<S: Simd>(simd: S, luma: i32, chroma: i32) -> [u8x32<S>; 2] {
    let steps = byte_pattern!(simd, |place| [place / 2, ZERO, place / 8 * 4, ZERO][place % 4]);
    let former = steps + i32x8::splat(simd, luma | chroma << 16).to_bytes();
    [former, former + 8]
}

struct Decoder<S: Simd> {
    /// For the chroma of the first result, and for that of the third.
    places: [[u8x32<S>; 2]; 2],
    rows: [Row<S>; 3],
    interleaver: Interleaver<S>,
}

impl<S: Simd> Decoder<S> {
    /// Writes sixteen pixels, and perhaps four bytes more.
    #[inline(always)]
    fn write(&self, packed: u8x32<S>, output: &mut [u8]) {
        let ((first, third), (second, fourth)) = (self.quads(packed, 0), self.quads(packed, 1));
        let step = self.interleaver.quad_bytes;
        first.store_slice(&mut output[..16]);
        second.store_slice(&mut output[step..][..16]);
        third.store_slice(&mut output[2 * step..][..16]);
        match output[3 * step..].first_chunk_mut() {
            Some(window) => fourth.store_array(window),
            None => output[3 * step..][..step].copy_from_slice(&fourth.to_array()[..step]),
        }
    }

    #[inline(always)]
    fn quads(&self, packed: u8x32<S>, which: usize) -> (u8x16<S>, u8x16<S>) {
        let pairs = [
            shuffle(packed, self.places[0][which]).bitcast(),
            shuffle(packed, self.places[1][which]).bitcast(),
        ];
        let [first, second, third] = &self.rows;
        self.interleaver.quads([
            first.weigh_first(pairs[0]),
            second.weigh(pairs),
            third.weigh_first(pairs[1]),
        ])
    }
}
