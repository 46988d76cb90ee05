//! [`Mix`] for interleaved u8 on the CPU.

use fearless_simd::prelude::*;
use fearless_simd::{i32x8, u8x16, u8x32};
use lumat_core::{byte_pattern, with_simd};

use super::super::windows::map_windows;
use super::lanes::{Interleaver, Row, ZERO, saturate, shuffle};
use super::{Mix, Rows};

pub(super) fn run(mix: &Mix, rows: Rows<i32>, input: &[u8], output: &mut [u8]) {
    let has_alpha = mix.input.color().has_alpha();
    if mix.output.channels() == 1 {
        with_simd!(simd => to_gray(simd, has_alpha, row(simd, rows[0], mix.shifts[0]), input, output));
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
    let first = row(simd, rows[0], mix.shifts[0]);
    let second = row(simd, rows[1], mix.shifts[1]);
    let third = row(simd, rows[2], mix.shifts[2]);
    let interleaver = Interleaver::new(simd, mix.output.color().has_alpha());
    let quad_bytes = interleaver.quad_bytes;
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
            let (low, high) = interleaver.quads([luma, second.weigh(pairs), third.weigh(pairs)]);
            low.store_slice(&mut output[..16]);
            high.store_slice(&mut output[quad_bytes..][..16]);
        },
    );
}

#[inline(always)]
fn row<S: Simd>(simd: S, [first, second, third, offset]: [i32; 4], shift: u32) -> Row<S> {
    Row::new(simd, [first, second, third, 0], offset, shift)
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
