//! One pixel after another. For u8, a vector takes neighbouring columns of the window.

use std::ops::Range;

use bytemuck::{cast_slice, cast_slice_mut};
use fearless_simd::prelude::*;
use fearless_simd::{i16x16, i32x8, u8x32};
use lumat_core::engine::{RowSink, RowSource};
use lumat_core::{Rows, SampleType, with_simd};

use super::{MeanShiftOutput, Shift};

/// The pixels of a vector, which may start at a row's last pixel.
pub(super) const LANES: usize = 8;

/// Samples of any type, with 0 for channels that the image lacks.
type Pixel = [f32; 4];

/// The sums over the pixels of a window whose colour is near. Places count from its top left.
#[derive(Default)]
struct Sums {
    count: u32,
    places: [u32; 2],
    colors: [f64; 4],
}

pub(super) fn run_strip(
    shift: &Shift,
    rows: Range<usize>,
    source: &mut RowSource,
    sink: &mut RowSink,
) {
    let padded = source.whole::<u8>().expect("the sampler reads anywhere");
    let (channels, is_bytes) = (shift.format.channels(), shift.format.sample() == SampleType::U8);
    for y in rows {
        sink.row(y, |output| {
            for x in 0..shift.size.width {
                let (mut place, mut pixel) = ([x, y], Pixel::default());
                for (c, sample) in pixel[..channels].iter_mut().enumerate() {
                    *sample = match is_bytes {
                        true => padded[y][4 * x + c].into(),
                        false => cast_slice(&padded[y])[channels * x + c],
                    };
                }
                settle(shift, &padded, &mut place, &mut pixel);
                let samples = channels * x..channels * (x + 1);
                if shift.output == MeanShiftOutput::Position {
                    cast_slice_mut(output)[x] = place.map(|it| it as i32);
                } else if is_bytes {
                    output[samples].copy_from_slice(&pixel.map(|it| it as u8)[..channels]);
                } else {
                    cast_slice_mut(output)[samples].copy_from_slice(&pixel[..channels]);
                }
            }
        });
    }
}

fn settle(shift: &Shift, padded: &Rows<u8>, place: &mut [usize; 2], pixel: &mut Pixel) {
    let around = |centre: usize, length: usize| {
        centre.saturating_sub(shift.radius)..length.min(centre + shift.radius + 1)
    };
    for _ in 0..shift.iterations {
        let window = [around(place[0], shift.size.width), around(place[1], shift.size.height)];
        let sums = match (shift.format.sample(), shift.colors()) {
            (SampleType::U8, _) => {
                with_simd!(simd => of_bytes(simd, shift, padded, &window, pixel))
            }
            (_, 1) => of_floats::<1>(shift, padded, &window, pixel),
            (_, 2) => of_floats::<2>(shift, padded, &window, pixel),
            (_, 3) => of_floats::<3>(shift, padded, &window, pixel),
            _ => of_floats::<4>(shift, padded, &window, pixel),
        };
        if sums.count == 0 {
            return;
        }
        // A product with the reciprocal, which rounds some halves otherwise, as OpenCV's does.
        let (share, mut steps) = (1.0 / f64::from(sums.count), 0);
        for axis in 0..2 {
            let sum = window[axis].start * sums.count as usize + sums.places[axis] as usize;
            let next = rounded(sum as f64 * share) as usize;
            steps += next.abs_diff(std::mem::replace(&mut place[axis], next));
        }
        let mut change = steps as f64;
        for (sample, sum) in pixel[..shift.colors()].iter_mut().zip(sums.colors) {
            let mean = if shift.rounds_colors { rounded(sum * share) } else { sum * share } as f32;
            let gap = f64::from(mean - std::mem::replace(sample, mean));
            change += gap * gap;
        }
        if steps == 0 || change <= shift.epsilon {
            return;
        }
    }
}

/// Half to even, without the library call that this is on a baseline x86.
fn rounded(value: f64) -> f64 {
    const INTEGER_DOUBLE: f64 = (3u64 << 51) as f64;
    value + INTEGER_DOUBLE - INTEGER_DOUBLE
}

#[inline(always)]
fn of_bytes<S: Simd>(
    simd: S,
    shift: &Shift,
    padded: &Rows<u8>,
    [columns, rows]: &[Range<usize>; 2],
    centre: &Pixel,
) -> Sums {
    const EVEN_BYTES: i32 = 0x00ff_00ff;
    let colors = (u32::MAX >> (32 - 8 * shift.colors())) as i32;
    let own = i32::from_le_bytes(centre.map(|it| it as u8)) & colors;
    // Channels 0 and 2 lie in the halves of one lane, and 1 and 3 in those of another.
    let (even_mask, odd_mask) = (colors & EVEN_BYTES, (colors >> 8) & EVEN_BYTES);
    let own_even: i16x16<S> = i32x8::splat(simd, own & EVEN_BYTES).bitcast();
    let own_odd: i16x16<S> = i32x8::splat(simd, (own >> 8) & EVEN_BYTES).bitcast();
    let (zero, lanes) = (i32x8::splat(simd, 0), i32x8::from_fn(simd, |lane| lane as i32));
    let (mut counts, mut across, mut down, mut totals) = (zero, zero, zero, [zero; 4]);
    for left in columns.clone().step_by(LANES) {
        let places = lanes + (left - columns.start) as i32;
        let limits =
            places.simd_lt(columns.len() as i32).select(zero + shift.limit as i32, zero - 1);
        // Down one column, no sum passes 16 bits. A tally's low byte counts, and the rest adds rows.
        let (mut evens, mut odds, mut tallies, mut mark) = (zero, zero, zero, zero + 1);
        for y in rows.clone() {
            let words: i32x8<S> = u8x32::from_slice(simd, &padded[y][4 * left..][..32]).bitcast();
            let (even, odd) = (words & even_mask, (words >> 8) & odd_mask);
            let even_gaps = even.bitcast::<i16x16<S>>() - own_even;
            let odd_gaps = odd.bitcast::<i16x16<S>>() - own_odd;
            let squares =
                even_gaps.pairwise_dot_product(even_gaps) + odd_gaps.pairwise_dot_product(odd_gaps);
            let is_far = squares.simd_gt(limits);
            evens += is_far.select(zero, even);
            odds += is_far.select(zero, odd);
            tallies += is_far.select(zero, mark);
            mark += 1 << 8;
        }
        counts += tallies & 0xff;
        across += (tallies & 0xff) * places;
        down += tallies >> 8;
        for (total, halves) in totals.iter_mut().zip([evens, odds, evens >> 16, odds >> 16]) {
            *total += halves & 0xffff;
        }
    }
    let places = [across.reduce_sum() as u32, down.reduce_sum() as u32];
    let mut sums = Sums { count: counts.reduce_sum() as u32, places, ..Sums::default() };
    for (sum, total) in sums.colors.iter_mut().zip(totals) {
        *sum = total.reduce_sum().into();
    }
    sums
}

/// In the order of the GPU, whose sums round the same.
fn of_floats<const COLORS: usize>(
    shift: &Shift,
    padded: &Rows<u8>,
    [columns, rows]: &[Range<usize>; 2],
    centre: &Pixel,
) -> Sums {
    let (channels, mut sums) = (shift.format.channels(), Sums::default());
    for (down, y) in (0..).zip(rows.clone()) {
        let row = &cast_slice::<_, f32>(&padded[y])[channels * columns.start..];
        let mut colors = [0.0; COLORS];
        for (across, pixel) in (0..columns.len() as u32).zip(row.chunks_exact(channels)) {
            let gaps = pixel[..COLORS].iter().zip(centre).map(|(sample, own)| sample - own);
            let is_near = u32::from(gaps.map(|gap| gap * gap).sum::<f32>() <= shift.limit);
            sums.count += is_near;
            sums.places[0] += is_near * across;
            sums.places[1] += is_near * down;
            for (sum, sample) in colors.iter_mut().zip(pixel) {
                *sum += f32::from_bits(sample.to_bits() & is_near.wrapping_neg());
            }
        }
        sums.colors.iter_mut().zip(colors).for_each(|(sum, row)| *sum += f64::from(row));
    }
    sums
}
