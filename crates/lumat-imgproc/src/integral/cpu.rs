//! Strips of rows in parallel, each of which carries the sums of its columns down, and scans them
//! across for each row.
//!
//! A first pass finds the columns' sums above each strip. It adds in the same order, so floats do
//! not depend on the number of threads.

use std::ops::{Add, Mul};
use std::sync::Mutex;

use bytemuck::{Pod, cast_slice};
use fearless_simd::prelude::*;
use fearless_simd::{i32x4, i32x8};
use lumat_core::SampleType::{F16, F32, I8, I16, I32, U8, U16};
use lumat_core::cpu::{for_each_strip, prefetch_after, rows_per_strip};
use lumat_core::{ImageView, ImageViewMut, Result, Sample, f16, with_simd};
use lumat_cuda::lock;

use crate::statistics::reduction::cpu::{ByteRows, byte_rows, vectorized_for};

/// The samples of a row that go through both steps together: whole pixels, and whole vectors.
const PIECE: usize = 1536;
/// The samples of a row that one job of the first pass takes.
const SLICE: usize = 256;

trait Sum: Pod + Default + Send + Sync + Add<Output = Self> + Mul<Output = Self> {}
impl Sum for i32 {}
impl Sum for i64 {}
impl Sum for f64 {}

/// Adds samples, or if the flag is set their squares, to their columns.
type AddRow<S> = fn(&[u8], bool, &mut [S]);
/// Writes the running sums of columns, going on from one sum for each channel.
type ScanRow<S, R> = fn(&[S], &mut [S], &mut [R]);

pub(super) fn integrate(
    image: ImageView<'_>,
    squared: bool,
    target: ImageViewMut<'_>,
) -> Result<()> {
    let job = Job { image, squared };
    let floats: AddRow<f64> = match image.sample() {
        sample if !sample.is_float() => return job.of_integers(target),
        F16 => add_row::<f16, _>,
        F32 => add_row::<f32, _>,
        _ => add_row::<f64, _>,
    };
    match target.sample() {
        F32 => job.run(target, floats, |sums, at, row| scan(sums, at, row, |it| it as f32)),
        _ => job.run(target, floats, |sums, at, row| scan(sums, at, row, |it| it)),
    }
}

#[derive(Clone, Copy)]
struct Job<'a> {
    image: ImageView<'a>,
    squared: bool,
}

impl Job<'_> {
    fn of_integers(self, target: ImageViewMut<'_>) -> Result<()> {
        match target.sample() {
            I32 => self.run(target, self.adder(), scan_words),
            F32 => self.run(target, self.adder(), |sums: &[i64], at, row| {
                scan(sums, at, row, |it| it as f64 as f32);
            }),
            _ => self.run(target, self.adder(), |sums: &[i64], at, row| {
                scan(sums, at, row, |it| it as f64);
            }),
        }
    }

    fn adder<S: Sum + From<u8> + From<i8> + From<u16> + From<i16> + From<i32>>(self) -> AddRow<S> {
        match self.image.sample() {
            U8 => add_row::<u8, S>,
            I8 => add_row::<i8, S>,
            U16 => add_row::<u16, S>,
            I16 => add_row::<i16, S>,
            _ => add_row::<i32, S>,
        }
    }

    fn run<S: Sum, R: Sample>(
        self,
        target: ImageViewMut<'_>,
        add: AddRow<S>,
        scan: ScanRow<S, R>,
    ) -> Result<()> {
        let (rows, channels) = (byte_rows(self.image)?, self.image.channels());
        let step = rows_per_strip(self.image.height(), target.row_bytes());
        let mut results = target.rows_mut::<R>()?;
        results.next().into_iter().for_each(|row| row.fill(R::default()));
        let strips: Vec<_> = results.strips(step).map(Mutex::new).collect();
        let slices = self.carries(&*rows, step, add);
        let piece_bytes = PIECE * self.image.sample().bytes();
        for_each_strip(strips.len(), usize::MAX, &|range| {
            for strip in range {
                let of_slices =
                    slices.iter().map(|it| it.chunks(it.len() / strips.len()).nth(strip));
                let mut columns = of_slices.flatten().collect::<Vec<_>>().concat();
                for (y, result) in (strip * step..).zip(&mut *lock(&strips[strip])) {
                    let (zeros, result) = result.split_at_mut(channels);
                    zeros.fill(R::default());
                    let mut left = [S::default(); 4];
                    let pieces = columns.chunks_mut(PIECE).zip(result.chunks_mut(PIECE));
                    for (samples, (columns, result)) in rows.row(y).chunks(piece_bytes).zip(pieces)
                    {
                        add(samples, self.squared, columns);
                        scan(columns, &mut left[..channels], result);
                    }
                }
            }
        });
        Ok(())
    }

    /// For each slice of the columns, their sums above each strip of `step` rows.
    fn carries<S: Sum>(self, rows: &dyn ByteRows, step: usize, add: AddRow<S>) -> Vec<Vec<S>> {
        let (height, bytes) = (self.image.height(), self.image.sample().bytes());
        let samples = self.image.row_bytes() / bytes;
        let slices: Vec<_> = (0..samples.div_ceil(SLICE)).map(|_| Mutex::default()).collect();
        let last_top = (height - 1) / step * step;
        for_each_strip(slices.len(), SLICE * bytes * last_top, &|range| {
            let start = range.start * SLICE;
            let mut columns = vec![S::default(); samples.min(range.end * SLICE) - start];
            for top in (0..height).step_by(step) {
                for y in top.saturating_sub(step)..top {
                    add(&rows.row(y)[start * bytes..], self.squared, &mut columns);
                }
                for (slice, columns) in slices[range.clone()].iter().zip(columns.chunks(SLICE)) {
                    Vec::extend_from_slice(&mut lock(slice), columns);
                }
            }
        });
        slices.iter().map(|slice| std::mem::take(&mut *lock(slice))).collect()
    }
}

fn add_row<T: Sample + Into<S>, S: Sum>(samples: &[u8], squared: bool, columns: &mut [S]) {
    #[inline(always)]
    fn add<T: Sample + Into<S>, S: Sum>(samples: &[T], squared: bool, columns: &mut [S]) {
        for (column, &sample) in columns.iter_mut().zip(samples) {
            let value: S = sample.into();
            *column = *column + if squared { value * value } else { value };
        }
    }
    vectorized_for::<T, _>(
        #[inline(always)]
        || add::<T, S>(cast_slice(samples), squared, columns),
    );
}

fn scan<S: Sum, R: Pod>(columns: &[S], left: &mut [S], result: &mut [R], convert: impl Fn(S) -> R) {
    fn pixels<const C: usize, S: Sum, R: Pod>(
        columns: &[S],
        left: &mut [S],
        result: &mut [R],
        convert: impl Fn(S) -> R,
    ) {
        let mut sums: [S; C] = std::array::from_fn(|c| left[c]);
        for (column, pixel) in columns.as_chunks::<C>().0.iter().zip(result.as_chunks_mut::<C>().0)
        {
            prefetch_after(cast_slice(pixel));
            for c in 0..C {
                sums[c] = sums[c] + column[c];
                pixel[c] = convert(sums[c]);
            }
        }
        left.copy_from_slice(&sums);
    }
    match left.len() {
        1 => pixels::<1, S, R>(columns, left, result, convert),
        2 => pixels::<2, S, R>(columns, left, result, convert),
        3 => pixels::<3, S, R>(columns, left, result, convert),
        _ => pixels::<4, S, R>(columns, left, result, convert),
    }
}

/// [`scan`] for i32, with SIMD for the channel counts that the compiler leaves to single lanes.
fn scan_words(columns: &[i32], left: &mut [i32], result: &mut [i32]) {
    let done = match left.len() {
        1 => with_simd!(simd => scan_singles(simd, columns, left[0], result)),
        3 => with_simd!(simd => scan_triples(simd, columns, left, result)),
        _ => 0,
    };
    if done > 0 {
        left.copy_from_slice(&result[done - left.len()..done]);
    }
    scan(&columns[done..], left, &mut result[done..], |it| it);
}

/// Gives how many samples it has done.
#[inline(always)]
fn scan_singles<S: Simd>(simd: S, columns: &[i32], left: i32, result: &mut [i32]) -> usize {
    let (columns, mut before) = (columns.as_chunks().0, i32x8::splat(simd, left));
    for (&column, result) in columns.iter().zip(result.as_chunks_mut().0) {
        prefetch_after(cast_slice(result));
        let mut sums = i32x8::load_array(simd, column);
        sums += sums.shift_elements_right::<1>(0);
        sums += sums.shift_elements_right::<2>(0);
        sums += sums.shift_elements_right::<4>(0);
        *result = (sums + before).to_array();
        before += i32x8::splat(simd, sums[7]);
    }
    8 * columns.len()
}

/// Likewise. A vector takes one pixel and a spare lane, which the next pixel overwrites.
#[inline(always)]
fn scan_triples<S: Simd>(simd: S, columns: &[i32], left: &[i32], result: &mut [i32]) -> usize {
    let mut sums = i32x4::load_array(simd, [left[0], left[1], left[2], 0]);
    let done = (columns.len() - 1) / 12 * 12;
    for start in (0..done).step_by(12) {
        let (columns, result) = (&columns[start..][..13], &mut result[start..][..13]);
        prefetch_after(cast_slice(result));
        for at in [0, 3, 6, 9] {
            sums += i32x4::from_slice(simd, &columns[at..][..4]);
            result[at..][..4].copy_from_slice(&sums.to_array());
        }
    }
    done
}
