//! [`Mix`] for u8 on the CPU.
//!
//! Each half of a vector holds four pixels. Two shuffles spread them into 16-bit pairs, two
//! pairwise multiply-adds weigh those, and nothing ever crosses from one half to the other.

#[cfg(target_arch = "x86_64")]
use std::arch::x86_64::{__m256i, _mm256_packs_epi32, _mm256_packus_epi16, _mm256_shuffle_epi8};

use fearless_simd::prelude::*;
use fearless_simd::{i16x16, i32x4, i32x8, u8x16, u8x32, u16x8};
use lumat_core::{byte_pattern, with_simd};

use super::super::windows::map_windows;
use super::{Mix, Rows};

/// The place from which [`shuffle`] takes a zero.
const ZERO: usize = 0x80;

pub(super) fn run(mix: &Mix, rows: Rows<i32>, input: &[u8], output: &mut [u8]) {
    let has_alpha = mix.input.color().has_alpha();
    if mix.output.channels() == 1 {
        with_simd!(simd => to_gray(simd, has_alpha, Row::new(simd, rows[0], mix.shifts[0]), input, output));
    } else {
        with_simd!(simd => to_color(simd, has_alpha, mix, rows, input, output));
    }
}

#[inline(always)]
fn to_gray<S: Simd>(simd: S, has_alpha: bool, row: Row<S>, input: &[u8], output: &mut [u8]) {
    let reader = Reader::new(simd, has_alpha);
    map_windows::<128, 32>(
        input,
        output,
        (8 * reader.quad_bytes, 32),
        #[inline(always)]
        |input, output| {
            let grays = [
                row.weigh(reader.read(input, 0, 4)),
                row.weigh(reader.read(input, 1, 5)),
                row.weigh(reader.read(input, 2, 6)),
                row.weigh(reader.read(input, 3, 7)),
            ];
            saturate(simd, grays).store_array(output);
        },
    );
}

#[inline(always)]
fn to_color<S: Simd>(
    simd: S,
    has_alpha: bool,
    mix: &Mix,
    rows: Rows<i32>,
    input: &[u8],
    output: &mut [u8],
) {
    let (reader, luma_replaces_green) = (Reader::new(simd, has_alpha), mix.luma_replaces_green);
    let first = Row::new(simd, rows[0], mix.shifts[0]);
    let second = Row::new(simd, rows[1], mix.shifts[1]);
    let third = Row::new(simd, rows[2], mix.shifts[2]);
    let opaque = i32x8::splat(simd, 255);
    let (quad_bytes, interleaving) = if mix.output.color().has_alpha() {
        (16, byte_pattern!(simd, |place| place % 4 * 4 + place / 4))
    } else {
        (12, byte_pattern!(simd, |place| place % 3 * 4 + place / 3))
    };
    map_windows::<32, 32>(
        input,
        output,
        (2 * reader.quad_bytes, 2 * quad_bytes),
        #[inline(always)]
        |input, output| {
            let mut pairs = reader.read(input, 0, 1);
            let luma = first.weigh(pairs);
            if luma_replaces_green {
                pairs[0] = (pairs[0] & 0xff) | (luma << 16);
            }
            let planar = saturate(simd, [luma, second.weigh(pairs), third.weigh(pairs), opaque]);
            let (low, high) = planar.swizzle_dyn_within_blocks(interleaving).split();
            low.store_slice(&mut output[..16]);
            high.store_slice(&mut output[quad_bytes..][..16]);
        },
    );
}

/// For each of eight pixels, its first two channels as 16-bit numbers; then its third, and zero.
type Pairs<S> = [i32x8<S>; 2];

struct Reader<S: Simd> {
    simd: S,
    /// The bytes of four pixels.
    quad_bytes: usize,
    places: [u8x32<S>; 2],
}

impl<S: Simd> Reader<S> {
    #[inline(always)]
    fn new(simd: S, has_alpha: bool) -> Self {
        if has_alpha { Self::of::<4>(simd) } else { Self::of::<3>(simd) }
    }

    #[inline(always)]
    fn of<const CHANNELS: usize>(simd: S) -> Self {
        let places = [
            byte_pattern!(simd, |place| place / 4 * CHANNELS + [0, ZERO, 1, ZERO][place % 4]),
            byte_pattern!(simd, |place| place / 4 * CHANNELS + [2, ZERO, ZERO, ZERO][place % 4]),
        ];
        Self { simd, quad_bytes: 4 * CHANNELS, places }
    }

    /// Reads two groups of four pixels, given by their numbers.
    #[inline(always)]
    fn read(&self, pixels: &[u8], low: usize, high: usize) -> Pairs<S> {
        let low = u8x16::from_slice(self.simd, &pixels[low * self.quad_bytes..][..16]);
        let high = u8x16::from_slice(self.simd, &pixels[high * self.quad_bytes..][..16]);
        let bytes = low.combine(high);
        [shuffle(bytes, self.places[0]).bitcast(), shuffle(bytes, self.places[1]).bitcast()]
    }
}

#[derive(Clone, Copy)]
struct Row<S: Simd> {
    weights: [i16x16<S>; 2],
    offset: i32x8<S>,
    shift: u32,
}

impl<S: Simd> Row<S> {
    #[inline(always)]
    fn new(simd: S, [first, second, third, offset]: [i32; 4], shift: u32) -> Self {
        let weights = [
            i32x8::splat(simd, first & 0xffff | second << 16).bitcast(),
            i32x8::splat(simd, third & 0xffff).bitcast(),
        ];
        Self { weights, offset: i32x8::splat(simd, offset), shift }
    }

    #[inline(always)]
    fn weigh(&self, pairs: Pairs<S>) -> i32x8<S> {
        let sum = self.weights[0].pairwise_dot_product(pairs[0].bitcast::<i16x16<S>>())
            + self.weights[1].pairwise_dot_product(pairs[1].bitcast::<i16x16<S>>());
        (sum + self.offset) >> self.shift
    }
}

/// Picks bytes within each half, and zeros for places from [`ZERO`] on.
#[inline(always)]
fn shuffle<S: Simd>(bytes: u8x32<S>, places: u8x32<S>) -> u8x32<S> {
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
fn saturate<S: Simd>(simd: S, [a, b, c, d]: [i32x8<S>; 4]) -> u8x32<S> {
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
