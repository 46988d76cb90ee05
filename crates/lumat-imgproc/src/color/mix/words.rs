//! [`Mix`] for u16 on the CPU. Samples are centred on zero, as the multiply-add is signed.

use fearless_simd::prelude::*;
use fearless_simd::{i32x8, u8x16, u8x32, u32x8};
use lumat_core::{byte_pattern, with_simd};

use super::super::windows::map_windows;
use super::lanes::{Row, ZERO, saturate_words, shuffle};
use super::{Mix, Rows};

const CENTRE: i32 = 1 << 15;

pub(super) fn run(mix: &Mix, rows: Rows<i32>, input: &[u8], output: &mut [u8]) {
    with_simd!(simd => run_with(simd, mix, rows, input, output));
}

#[inline(always)]
fn run_with<S: Simd>(simd: S, mix: &Mix, rows: Rows<i32>, input: &[u8], output: &mut [u8]) {
    let first = row(simd, rows[0], mix.shifts[0]);
    let reader =
        if mix.input.color().has_alpha() { Reader::of::<8>(simd) } else { Reader::of::<6>(simd) };
    if mix.output.channels() == 1 {
        return map_windows::<64, 16>(
            input,
            output,
            (8 * reader.pixel_bytes, 16),
            #[inline(always)]
            |input, output| {
                let (low, high) = first.weigh(reader.read(input)).bitcast::<u32x8<S>>().split();
                low.saturating_narrow(high).to_bytes().store_array(output);
            },
        );
    }
    let (second, third) = (row(simd, rows[1], mix.shifts[1]), row(simd, rows[2], mix.shifts[2]));
    let (reader, luma_replaces_green) = (Reader::of::<6>(simd), mix.luma_replaces_green);
    map_windows::<64, 56>(
        input,
        output,
        (48, 48),
        #[inline(always)]
        |input, output| {
            let mut pairs = reader.read(input);
            let luma = first.weigh(pairs);
            if luma_replaces_green {
                pairs[0] = (pairs[0] & 0xffff) | ((luma ^ CENTRE) << 16);
            }
            let (second, third) = (second.weigh(pairs), third.weigh(pairs));
            write(saturate_words(simd, luma, second), saturate_words(simd, third, third), output);
        },
    );
}

#[inline(always)]
fn row<S: Simd>(simd: S, [first, second, third, offset]: [i32; 4], shift: u32) -> Row<S> {
    let offset = offset.wrapping_add(CENTRE.wrapping_mul(first + second + third));
    Row::new(simd, [first, second, third, 0], offset, shift)
}

struct Reader<S: Simd> {
    simd: S,
    pixel_bytes: usize,
    /// For two pixels: their leading pairs and then their third channels, and the other way round.
    places: [u8x32<S>; 2],
}

impl<S: Simd> Reader<S> {
    #[inline(always)]
    fn of<const BYTES: usize>(simd: S) -> Self {
        let places = [
            byte_pattern!(simd, |place| place / 4 % 2 * BYTES + place / 8 * 4 + place % 4),
            byte_pattern!(simd, |place| place / 4 % 2 * BYTES + (1 - place / 8) * 4 + place % 4),
        ];
        Self { simd, pixel_bytes: BYTES, places }
    }

    /// For each of eight pixels, its first two channels; then its third, and a spare number.
    #[inline(always)]
    fn read(&self, pixels: &[u8; 64]) -> [i32x8<S>; 2] {
        let (former, latter) = (self.read_two(pixels, 0), self.read_two(pixels, 1));
        let is_former = i32x8::load_array(self.simd, [1, 1, 0, 0, 1, 1, 0, 0]).simd_eq(1);
        [is_former.select(former, latter), former.slide_within_blocks::<2>(latter)]
    }

    /// The former or the latter two of each four pixels.
    #[inline(always)]
    fn read_two(&self, pixels: &[u8; 64], which: usize) -> i32x8<S> {
        let low = u8x16::from_slice(self.simd, &pixels[2 * which * self.pixel_bytes..][..16]);
        let high =
            u8x16::from_slice(self.simd, &pixels[(2 * which + 4) * self.pixel_bytes..][..16]);
        shuffle(low.combine(high), self.places[which]).bitcast::<i32x8<S>>()
            ^ (CENTRE | CENTRE << 16)
    }
}

/// Interleaves eight pixels, whose first two channels share a vector.
#[inline(always)]
fn write<S: Simd>(leading: u8x32<S>, third: u8x32<S>, output: &mut [u8; 56]) {
    const fn from(byte: usize, sources: [usize; 6]) -> usize {
        byte / 6 * 2 + sources[byte % 6]
    }
    const LEADING: [usize; 6] = [0, 1, 8, 9, ZERO, ZERO];
    const THIRD: [usize; 6] = [ZERO, ZERO, ZERO, ZERO, 0, 1];
    let simd = leading.simd;
    let starts = shuffle(leading, byte_pattern!(simd, |place| from(place, LEADING)))
        | shuffle(third, byte_pattern!(simd, |place| from(place, THIRD)));
    let ends = shuffle(leading, byte_pattern!(simd, |place| from(16 + place % 8, LEADING)))
        | shuffle(third, byte_pattern!(simd, |place| from(16 + place % 8, THIRD)));
    let (starts, ends) = (starts.split(), ends.split());
    starts.0.store_slice(&mut output[..16]);
    ends.0.store_slice(&mut output[16..32]);
    starts.1.store_slice(&mut output[24..40]);
    ends.1.store_slice(&mut output[40..]);
}
