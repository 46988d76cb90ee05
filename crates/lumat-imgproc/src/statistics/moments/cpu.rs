//! Moments tile by tile. The powers of y are summed down each column in registers, which leaves the
//! powers of x one step for each column.

use std::array::from_fn;

use bytemuck::cast_slice;
use lumat_core::cpu::prefetch_after;
use lumat_core::{Result, Sample, with_sample_type};

use super::sums::{Number, PowerSums, index};
use crate::statistics::reduction::Measured;
use crate::statistics::reduction::cpu::{HostRows, Piece, fill_left_out, in_bands, vectorized_for};

/// About its own corner, the sums of such a tile of 16-bit samples are exact in f64.
const TILE_WIDTH: usize = 256;
const TILE_HEIGHT: usize = 64;
/// The columns that are summed side by side.
const LANES: usize = 16;

/// The sums of each column's samples times the powers of y.
type Columns = [[f64; 4 * TILE_WIDTH]; 4];

pub(super) fn figures<N: Number>(input: Measured<'_>, binary: bool) -> Result<Vec<f64>> {
    let (rows, size, channels) = (HostRows::of(input)?, input.image.size(), input.image.channels());
    let down: fn(&[u8], usize, bool, &mut Columns) =
        with_sample_type!(input.image.sample(), T => down::<T>);
    let bands = in_bands(input.image, TILE_HEIGHT, &|band, [tile, columns]| {
        let mut sums = [PowerSums::<N>::default(); 4];
        let columns = &mut columns.values::<Columns>(1)[0];
        for top in band.clone().step_by(TILE_HEIGHT) {
            for left in (0..size.width).step_by(TILE_WIDTH) {
                let width = TILE_WIDTH.min(size.width - left);
                let samples = width * channels;
                let stride = samples.next_multiple_of(LANES) * input.image.sample().bytes();
                let tile = tile.bytes(TILE_HEIGHT.min(band.end - top) * stride);
                for (y, row) in (top..).zip(tile.chunks_exact_mut(stride)) {
                    let Piece { samples, mask, .. } = rows.piece(left, y, width);
                    prefetch_after(samples);
                    match mask {
                        Some(mask) => {
                            fill_left_out(samples, mask, &[0; 32], &mut row[..samples.len()])
                        }
                        None => row[..samples.len()].copy_from_slice(samples),
                    }
                }
                down(tile, stride, binary, columns);
                for (c, sums) in sums[..channels].iter_mut().enumerate() {
                    let of_tile = across(columns, (c..samples).step_by(channels)).map(N::from_f64);
                    let [x, y] = [left, top].map(|place| N::from(place as i32));
                    *sums = sums.plus(PowerSums(of_tile).moved(x, y));
                }
            }
        }
        sums
    });
    let whole = bands.fold([PowerSums::default(); 4], |all, it| from_fn(|c| all[c].plus(it[c])));
    let each: Vec<_> = whole[..channels].iter().map(|sums| sums.finish(size)).collect();
    Ok((0..3).flat_map(|kind| each.iter().flat_map(move |it| &it[kind])).copied().collect())
}

fn down<T: Sample>(tile: &[u8], stride: usize, binary: bool, columns: &mut Columns) {
    let (tile, stride) = (cast_slice(tile), stride / size_of::<[T; LANES]>());
    vectorized_for::<T, _>(
        #[inline(always)]
        || match binary {
            true => sum_down(tile, stride, columns, |it: T| f64::from(it != T::default())),
            false => sum_down(tile, stride, columns, T::to_f64),
        },
    );
}

/// Sums of sums, taken from the last row up, weigh each sample by the binomial coefficients of its
/// row. That needs no multiplication, and the powers follow from them.
#[inline(always)]
fn sum_down<T: Sample>(
    tile: &[[T; LANES]],
    stride: usize,
    columns: &mut Columns,
    value: impl Fn(T) -> f64,
) {
    for group in 0..stride {
        let [mut zeroth, mut first, mut second, mut third] = [[0.0; LANES]; 4];
        for row in tile.chunks_exact(stride).rev() {
            let samples = row[group];
            for lane in 0..LANES {
                third[lane] += second[lane];
                second[lane] += first[lane];
                first[lane] += zeroth[lane];
                zeroth[lane] += value(samples[lane]);
            }
        }
        let squares = from_fn(|at| 2.0 * second[at] + first[at]);
        let cubes = from_fn(|at| 6.0 * (third[at] + second[at]) + first[at]);
        for (columns, sums) in columns.iter_mut().zip([zeroth, first, squares, cubes]) {
            columns.as_chunks_mut().0[group] = sums;
        }
    }
}

/// The sums of a tile, from those of the columns at `places`.
fn across(columns: &Columns, places: impl Iterator<Item = usize>) -> [f64; 10] {
    let (mut sums, mut x) = ([0.0; 10], 0.0);
    for at in places {
        for (p, power) in [1.0, x, x * x, x * x * x].into_iter().enumerate() {
            for q in 0..4 - p {
                sums[index(p, q)] += columns[q][at] * power;
            }
        }
        x += 1.0;
    }
    sums
}
