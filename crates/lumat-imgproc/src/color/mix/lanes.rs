//! The vector steps that the integer forms of [`Mix`](super::Mix) share.
//!
//! Each half of a vector holds four pixels. Shuffles spread them into 16-bit pairs, pairwise
//! multiply-adds weigh those, and nothing ever crosses from one half to the other.

#[cfg(target_arch = "x86_64")]
use std::arch::x86_64::{
    __m256i, _mm256_packs_epi32, _mm256_packus_epi16, _mm256_packus_epi32, _mm256_shuffle_epi8,
};

use fearless_simd::prelude::*;
use fearless_simd::{i16x16, i32x4, i32x8, u8x16, u8x32, u16x8, u32x8};
use lumat_core::byte_pattern;

/// The place from which [`shuffle`] takes a zero.
pub(super) const ZERO: usize = 0x80;

/// One result: the weights of two pairs of 16-bit numbers, an offset and a shift.
#[derive(Clone, Copy)]
pub(super) struct Row<S: Simd> {
    weights: [i16x16<S>; 2],
    offset: i32x8<S>,
    shift: u32,
}

impl<S: Simd> Row<S> {
    #[inline(always)]
    pub(super) fn new(simd: S, [a, b, c, d]: [i32; 4], offset: i32, shift: u32) -> Self {
        let weights = [
            i32x8::splat(simd, a & 0xffff | b << 16).bitcast(),
            i32x8::splat(simd, c & 0xffff | d << 16).bitcast(),
        ];
        Self { weights, offset: i32x8::splat(simd, offset), shift }
    }

    #[inline(always)]
    pub(super) fn weigh(&self, [first, second]: [i32x8<S>; 2]) -> i32x8<S> {
        let sum = self.weights[0].pairwise_dot_product(first.bitcast::<i16x16<S>>())
            + self.weights[1].pairwise_dot_product(second.bitcast::<i16x16<S>>());
        (sum + self.offset) >> self.shift
    }

    /// For a row whose second pair weighs nothing.
    #[inline(always)]
    pub(super) fn weigh_first(&self, pair: i32x8<S>) -> i32x8<S> {
        (self.weights[0].pairwise_dot_product(pair.bitcast::<i16x16<S>>()) + self.offset)
            >> self.shift
    }
}

/// Turns three results for eight pixels into bytes, with or without opaque alpha.
pub(super) struct Interleaver<S: Simd> {
    /// The bytes of four pixels.
    pub(super) quad_bytes: usize,
    places: u8x32<S>,
}

impl<S: Simd> Interleaver<S> {
    #[inline(always)]
    pub(super) fn new(simd: S, has_alpha: bool) -> Self {
        if has_alpha {
            Self { quad_bytes: 16, places: byte_pattern!(simd, |place| place % 4 * 4 + place / 4) }
        } else {
            Self { quad_bytes: 12, places: byte_pattern!(simd, |place| place % 3 * 4 + place / 3) }
        }
    }

    /// Each vector starts with four pixels.
    #[inline(always)]
    pub(super) fn quads(&self, [a, b, c]: [i32x8<S>; 3]) -> (u8x16<S>, u8x16<S>) {
        let planar = saturate(a.simd, [a, b, c, i32x8::splat(a.simd, 255)]);
        planar.swizzle_dyn_within_blocks(self.places).split()
    }
}

/// Picks bytes within each half, and zeros for places from [`ZERO`] on.
#[inline(always)]
pub(super) fn shuffle<S: Simd>(bytes: u8x32<S>, places: u8x32<S>) -> u8x32<S> {
    #[cfg(target_arch = "x86_64")]
    if let Some(avx2) = bytes.simd.level().as_avx2() {
        fearless_simd::kernel!(
            #[inline(always)]
            fn shuffle(avx2: Avx2, bytes: __m256i, places: __m256i) -> __m256i {
                _mm256_shuffle_epi8(bytes, places)
            }
        );
        return shuffle(avx2, bytes.into(), places.into()).simd_into(bytes.simd);
    }
    let ((low, high), (low_places, high_places)) = (bytes.split(), places.split());
    low.swizzle_dyn_precise(low_places).combine(high.swizzle_dyn_precise(high_places))
}

/// Clamps to bytes. Each half of the result has that half of the four vectors, one after another.
#[inline(always)]
#[cfg_attr(not(target_arch = "x86_64"), expect(unused_variables))]
pub(super) fn saturate<S: Simd>(simd: S, [a, b, c, d]: [i32x8<S>; 4]) -> u8x32<S> {
    #[cfg(target_arch = "x86_64")]
    if let Some(avx2) = simd.level().as_avx2() {
        fearless_simd::kernel!(
            #[inline(always)]
            fn pack(avx2: Avx2, a: __m256i, b: __m256i, c: __m256i, d: __m256i) -> __m256i {
                _mm256_packus_epi16(_mm256_packs_epi32(a, b), _mm256_packs_epi32(c, d))
            }
        );
        return pack(avx2, a.into(), b.into(), c.into(), d.into()).simd_into(simd);
    }
    #[inline(always)]
    fn narrow<S: Simd>(first: i32x4<S>, second: i32x4<S>) -> u16x8<S> {
        first.saturating_narrow(second).max(0).bitcast()
    }
    let (a, b, c, d) = (a.split(), b.split(), c.split(), d.split());
    let low = narrow(a.0, b.0).saturating_narrow(narrow(c.0, d.0));
    low.combine(narrow(a.1, b.1).saturating_narrow(narrow(c.1, d.1)))
}

/// Clamps to u16. Each half of the result has that half of `a`, and then that of `b`.
#[inline(always)]
pub(super) fn saturate_words<S: Simd>(simd: S, a: i32x8<S>, b: i32x8<S>) -> u8x32<S> {
    #[cfg(target_arch = "x86_64")]
    if let Some(avx2) = simd.level().as_avx2() {
        fearless_simd::kernel!(
            #[inline(always)]
            fn pack(avx2: Avx2, a: __m256i, b: __m256i) -> __m256i {
                _mm256_packus_epi32(a, b)
            }
        );
        return pack(avx2, a.into(), b.into()).simd_into(simd);
    }
    let (a, b) = (a.max(0).bitcast::<u32x8<S>>().split(), b.max(0).bitcast::<u32x8<S>>().split());
    simd.combine_u16x8(a.0.saturating_narrow(b.0), a.1.saturating_narrow(b.1)).to_bytes()
}
