//! Demosaicing row by row, in pairs of a green site and another.

use std::marker::PhantomData;
use std::ops::{Add, Mul, Range, Sub};

use bytemuck::{cast_slice, cast_slice_mut};
use fearless_simd::prelude::*;
use fearless_simd::{i16x16, i32x8, u8x32};
use lumat_core::cpu::{BLOCK, RowRing, store3};
use lumat_core::engine::{RowSink, RowSource};
use lumat_core::{SampleType, with_simd};

use super::{DemosaicMethod, Mosaic, RADIUS};

const SIDE: usize = 2 * RADIUS + 1;
/// The floats of a row that a block of pixels reads, and the bytes that a vector of integers does.
const SPAN: usize = BLOCK + 2 * RADIUS;
const VECTOR_SPAN: usize = BLOCK + 2 * SIDE;

/// What an output row is computed from.
struct Row<'a> {
    /// Each starts `RADIUS` before the image.
    window: [&'a [u8]; SIDE],
    starts_green: bool,
    /// Whether it has sites of the output's first channel, and not of the last.
    has_first: bool,
}

pub(super) fn run_strip(
    mosaic: &Mosaic,
    rows: Range<usize>,
    source: &mut RowSource,
    sink: &mut RowSink,
) {
    let (size, sample) = (mosaic.input.size(), mosaic.input.format().sample());
    let compute: fn(&Row, &mut [u8]) = match (sample, mosaic.method) {
        (SampleType::U8, DemosaicMethod::Bilinear) => of_bytes::<false>,
        (SampleType::U8, DemosaicMethod::Malvar) => of_bytes::<true>,
        (SampleType::U16, DemosaicMethod::Bilinear) => of_shorts::<false>,
        (SampleType::U16, DemosaicMethod::Malvar) => of_shorts::<true>,
        (_, DemosaicMethod::Bilinear) => of_floats::<false>,
        (_, DemosaicMethod::Malvar) => of_floats::<true>,
    };
    let (padded_bytes, pixel_bytes) =
        ((size.width + 2 * RADIUS) * sample.bytes(), 3 * sample.bytes());
    let (mut ring, mut unread) = (RowRing::new(SIDE, padded_bytes), isize::MIN);
    for y in rows {
        let centre = if mosaic.copies_rim { y.clamp(1, size.height - 2) } else { y };
        let top = centre as isize - RADIUS as isize;
        for y in top.max(unread)..top + SIDE as isize {
            mosaic.input.read_row(source, y, RADIUS, &mut ring.row_mut(y)[..padded_bytes]);
        }
        unread = top + SIDE as isize;
        let has_first = centre % 2 == mosaic.first[1];
        let row = Row {
            window: std::array::from_fn(|down| ring.row(top + down as isize)),
            starts_green: has_first == (mosaic.first[0] == 1),
            has_first,
        };
        sink.row(y, |output| {
            compute(&row, output);
            if mosaic.copies_rim {
                let last = output.len() - pixel_bytes;
                output.copy_within(pixel_bytes..2 * pixel_bytes, 0);
                output.copy_within(last - pixel_bytes..last, last);
            }
        });
    }
}

/// The samples of a window's rows, around one site or a vector of them.
trait Sites {
    type Value: Copy
        + Add<Output = Self::Value>
        + Sub<Output = Self::Value>
        + Mul<Output = Self::Value>;
    fn at(&self, x: isize, y: isize) -> Self::Value;
    fn number(&self, value: i16) -> Self::Value;
    /// The estimate that is `sum` over 2 to the power of `bits`.
    fn scaled(&self, sum: Self::Value, bits: u32, clips: bool) -> Self::Value;

    /// The colour that the row has beside green, green, and the third.
    #[inline(always)]
    fn estimate<const IS_MALVAR: bool>(&self, is_green: bool) -> [Self::Value; 3] {
        let (across, down) = (self.at(-1, 0) + self.at(1, 0), self.at(0, -1) + self.at(0, 1));
        let corners = (self.at(-1, -1) + self.at(-1, 1)) + (self.at(1, -1) + self.at(1, 1));
        let centre = self.at(0, 0);
        if !IS_MALVAR {
            return match is_green {
                true => [self.scaled(across, 1, false), centre, self.scaled(down, 1, false)],
                false => {
                    [centre, self.scaled(across + down, 2, false), self.scaled(corners, 2, false)]
                }
            };
        }
        let (far_across, far_down) =
            (self.at(-2, 0) + self.at(2, 0), self.at(0, -2) + self.at(0, 2));
        let (two, three, four) = (self.number(2), self.number(3), self.number(4));
        if is_green {
            let base = centre * self.number(5) - corners;
            let own = (base + across * four - far_across) * two + far_down;
            let third = (base + down * four - far_down) * two + far_across;
            return [self.scaled(own, 4, true), centre, self.scaled(third, 4, true)];
        }
        let slope = centre * four - (far_across + far_down);
        let green = self.scaled((across + down) * two + slope, 3, true);
        [centre, green, self.scaled(corners * four + slope * three, 4, true)]
    }
}

/// Every second site of a block of integers, from `start`, in lanes as wide as two samples.
struct Alternate<'a, S, V> {
    simd: S,
    window: [&'a [u8; VECTOR_SPAN]; SIDE],
    start: usize,
    lanes: PhantomData<V>,
}

/// A vector of such lanes.
trait Pairs<S: Simd>: SimdInt<S, ByteVector = u8x32<S>, Element: From<i16>> {
    const SAMPLE_BYTES: usize;
    const TOP: Self::Element;
    /// Stores three channels of pixels.
    fn interleave_into(simd: S, even: [Self; 3], odd: [Self; 3], block: &mut [u8; 3 * BLOCK]);
}

impl<S: Simd> Pairs<S> for i16x16<S> {
    const SAMPLE_BYTES: usize = 1;
    const TOP: i16 = 0xff;

    #[inline(always)]
    fn interleave_into(simd: S, even: [Self; 3], odd: [Self; 3], block: &mut [u8; 3 * BLOCK]) {
        let [a, b, c] = [even[0] | (odd[0] << 8), even[1] | (odd[1] << 8), even[2] | (odd[2] << 8)];
        store3(simd, [a.bitcast(), b.bitcast(), c.bitcast()], block);
    }
}

impl<S: Simd> Pairs<S> for i32x8<S> {
    const SAMPLE_BYTES: usize = 2;
    const TOP: i32 = 0xffff;

    /// Two pixels are three words. Each vector of words goes to its places modulo 8, and then a
    /// vector of output takes every third from each.
    #[inline(always)]
    fn interleave_into(simd: S, even: [Self; 3], odd: [Self; 3], block: &mut [u8; 3 * BLOCK]) {
        let mut words =
            [even[0] | (even[1] << 16), even[2] | (odd[0] << 16), odd[1] | (odd[2] << 16)];
        for (third, words) in words.iter_mut().enumerate() {
            let old = words.to_array();
            *words = Self::from_fn(simd, |place| old[3 * (place + 8 - third) % 8]);
        }
        for (index, output) in block.chunks_exact_mut(BLOCK).enumerate() {
            let phase = Self::from_fn(simd, |place| ((8 * index + place) % 3) as i32);
            let chosen =
                phase.simd_eq(0).select(words[0], phase.simd_eq(1).select(words[1], words[2]));
            chosen.to_bytes().store_slice(output);
        }
    }
}

impl<S: Simd, V: Pairs<S>> Sites for Alternate<'_, S, V> {
    type Value = V;

    #[inline(always)]
    fn at(&self, x: isize, y: isize) -> V {
        let row = self.window[RADIUS.wrapping_add_signed(y)];
        let start = (RADIUS + self.start).wrapping_add_signed(x) * V::SAMPLE_BYTES;
        V::from_bytes(u8x32::from_slice(self.simd, &row[start..][..BLOCK])) & V::TOP
    }

    #[inline(always)]
    fn number(&self, value: i16) -> V {
        V::splat(self.simd, value.into())
    }

    #[inline(always)]
    fn scaled(&self, sum: V, bits: u32, clips: bool) -> V {
        let mean = (sum + self.number(1 << (bits - 1))) >> bits;
        if clips { mean.clamp(self.number(0), V::splat(self.simd, V::TOP)) } else { mean }
    }
}

fn of_bytes<const IS_MALVAR: bool>(row: &Row, output: &mut [u8]) {
    with_simd!(simd => of_integers::<_, i16x16<_>, IS_MALVAR>(simd, row, output));
}

fn of_shorts<const IS_MALVAR: bool>(row: &Row, output: &mut [u8]) {
    with_simd!(simd => of_integers::<_, i32x8<_>, IS_MALVAR>(simd, row, output));
}

#[inline(always)]
fn of_integers<S: Simd, V: Pairs<S>, const IS_MALVAR: bool>(simd: S, row: &Row, output: &mut [u8]) {
    let mut last = [0; 3 * BLOCK];
    let (blocks, tail) = output.as_chunks_mut();
    for (index, block) in blocks.iter_mut().chain([&mut last]).enumerate() {
        let mut window = [&[0; VECTOR_SPAN]; SIDE];
        for (span, row) in window.iter_mut().zip(row.window) {
            *span = row[index * BLOCK..].first_chunk().expect("a ring's rows have slack");
        }
        let evens = Alternate::<S, V> { simd, window, start: 0, lanes: PhantomData };
        let odds = Alternate { start: 1, ..evens };
        let (mut even, mut odd) = match row.starts_green {
            true => (evens.estimate::<IS_MALVAR>(true), odds.estimate::<IS_MALVAR>(false)),
            false => (evens.estimate::<IS_MALVAR>(false), odds.estimate::<IS_MALVAR>(true)),
        };
        if !row.has_first {
            even.swap(0, 2);
            odd.swap(0, 2);
        }
        V::interleave_into(simd, even, odd, block);
    }
    tail.copy_from_slice(&last[..tail.len()]);
}

/// One site of floats.
struct FloatSite<'a> {
    window: [&'a [f32; SPAN]; SIDE],
    x: usize,
}

impl Sites for FloatSite<'_> {
    type Value = f32;

    #[inline(always)]
    fn at(&self, x: isize, y: isize) -> f32 {
        self.window[RADIUS.wrapping_add_signed(y)][(RADIUS + self.x).wrapping_add_signed(x)]
    }

    #[inline(always)]
    fn number(&self, value: i16) -> f32 {
        value.into()
    }

    #[inline(always)]
    fn scaled(&self, sum: f32, bits: u32, _: bool) -> f32 {
        sum * (1.0 / f32::from(1u8 << bits))
    }
}

/// Both estimates for every site and then a choice, which is what the compiler can vectorise.
fn of_floats<const IS_MALVAR: bool>(row: &Row, output: &mut [u8]) {
    #[inline(always)]
    fn blocks<const IS_MALVAR: bool>(row: &Row, output: &mut [f32]) {
        let mut last = [[0.0; 3]; BLOCK];
        let (blocks, tail) = output.as_chunks_mut::<3>().0.as_chunks_mut();
        for (index, block) in blocks.iter_mut().chain([&mut last]).enumerate() {
            let window = row.window.map(|row| {
                cast_slice(row)[index * BLOCK..].first_chunk().expect("a ring's rows have slack")
            });
            let mut planes = [[0.0; BLOCK]; 3];
            for x in 0..BLOCK {
                let site = FloatSite { window, x };
                let (green, other) =
                    (site.estimate::<IS_MALVAR>(true), site.estimate::<IS_MALVAR>(false));
                let is_green = (x % 2 == 0) == row.starts_green;
                for (c, plane) in planes.iter_mut().enumerate() {
                    plane[x] = if is_green { green[c] } else { other[c] };
                }
            }
            let [own, green, third] = &planes;
            let (first, last) = if row.has_first { (own, third) } else { (third, own) };
            for (x, pixel) in block.iter_mut().enumerate() {
                *pixel = [first[x], green[x], last[x]];
            }
        }
        tail.copy_from_slice(&last[..tail.len()]);
    }
    with_simd!(_ => blocks::<IS_MALVAR>(row, cast_slice_mut(output)));
}
