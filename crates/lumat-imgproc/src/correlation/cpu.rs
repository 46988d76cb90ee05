//! Tiles that stay in the cache. They do not depend on the thread count, so neither do results.

use std::sync::Mutex;

use bytemuck::{cast_slice, cast_slice_mut};
use lumat_core::cpu::{self, Scratch, for_each_strip, for_each_strip_of};
use lumat_core::{
    Device, Image, ImageView, ImageViewMut, PixelFormat, Rect, Result, RowsMut, Sample, Size,
    with_sample_type, with_simd,
};
use lumat_cuda::lock;
use num_complex::Complex;

use super::{Correlation, fast_length};
use crate::dft::cpu::NUMBER_COST;
use crate::dft::lines::{Columns, Float, Line};

/// Spectra cost, for each sample of the image, about as much as taps of this many bytes.
const BREAK_EVEN_BYTES: usize = 512;
/// The samples that direct sums are made from at a time, plus the kernel's span.
const DIRECT_TILE: Size = Size::new(2048, 16);
/// The sums of f32 that stay in registers while the taps go by. Half as many of f64 do.
const LANES: usize = 64;
/// So many products of f32, added one after another, are within 1e-5.
const MAX_TAPS_IN_TURN: usize = 128;
/// Shorter transforms spend their time on overheads.
const MIN_TILE_SIDE: usize = 64;
/// With powers of two, these make the lengths that are fastest on the CPU.
const ODD_PARTS: [usize; 3] = [3, 5, 9];

/// Reads samples of any type as `F`.
pub(crate) type Reader<'a, F> = Box<dyn Fn(usize, usize, &mut [F]) + Sync + 'a>;

/// A function that fills a slice from (x, y) on, with zeros past the image. x counts samples.
pub(crate) fn reader<'a, F: Float>(image: ImageView<'a>) -> Result<Reader<'a, F>> {
    with_sample_type!(image.sample(), T => {
        let rows = image.rows::<T>()?;
        Ok(Box::new(move |x, y, values: &mut [F]| {
            let samples = if y < rows.len() { &rows[y][x..] } else { &[] };
            let (inside, outside) = values.split_at_mut(samples.len().min(values.len()));
            cpu::map(cast_slice(samples), cast_slice_mut(inside), |sample: T| F::of(sample));
            outside.fill(F::of(0.0));
        }) as Reader<'a, F>)
    })
}

/// Changes the packed sums of a rectangle of places into results.
pub(crate) type Finish<'a, F> = &'a (dyn Fn(Rect, &mut [F]) + Sync);

/// Fills `target` with the sums, computed in `F` and passed through `finish`.
pub(crate) fn correlate<F: Float, Stored: Sample>(
    correlation: &Correlation<'_>,
    finish: Finish<'_, F>,
    target: ImageViewMut<'_>,
) -> Result<()> {
    let (size, span) = (correlation.size(), correlation.span());
    let products = correlation.kernel.size().area() as f64
        * ((size.width * correlation.step).next_multiple_of(LANES) * size.height) as f64;
    let break_even = BREAK_EVEN_BYTES / size_of::<F>() * correlation.image.size().area();
    let is_direct = products <= break_even as f64;
    let samples = match is_direct {
        true => Size::new(DIRECT_TILE.width + span.width - 1, DIRECT_TILE.height + span.height - 1),
        false => Size::new(
            tile_side(correlation.image.width(), span.width),
            tile_side(correlation.image.height(), span.height),
        ),
    };
    let places = correlation.places_in(samples);
    let bands = target.rows_mut::<Stored>()?.strips(places.height).map(Mutex::new).collect();
    let tiles = Tiles { size, places, bands };
    let store = |rect: Rect, sums: &mut [F]| {
        finish(rect, sums);
        tiles.store(rect, sums);
    };
    let job =
        Job { correlation, read: reader(correlation.image)?, tiles: &tiles.all(), store: &store };
    if is_direct { job.directly() } else { job.through_spectra(samples) }
}

/// The length of transform that covers an axis of `length` in the least time.
fn tile_side(length: usize, span: usize) -> usize {
    let whole = fast_length(length, &ODD_PARTS);
    let first = fast_length(span.max(MIN_TILE_SIDE).min(length), &ODD_PARTS);
    let sides = std::iter::successors(Some(first), |&side| {
        (side < whole).then(|| fast_length(side + 1, &ODD_PARTS))
    });
    // One more tile's worth stands for the kernel's own transform.
    let cost = |&side: &usize| {
        let tiles = (length - span + 1).div_ceil(side - span + 1);
        (4 * tiles + 1) * side * (side.ilog2() as usize + 2)
    };
    sides.min_by_key(cost).unwrap_or(whole)
}

/// The result, cut into rectangles of `places` that threads fill in any order.
struct Tiles<'a, T> {
    size: Size,
    places: Size,
    bands: Vec<Mutex<RowsMut<'a, T>>>,
}

impl<T: Sample> Tiles<'_, T> {
    fn all(&self) -> Vec<Rect> {
        let Self { size, places, .. } = *self;
        let band = |y| {
            let height = places.height.min(size.height - y);
            let tile = move |x| Rect::new(x, y, places.width.min(size.width - x), height);
            (0..size.width).step_by(places.width).map(tile)
        };
        (0..size.height).step_by(places.height).flat_map(band).collect()
    }

    fn store<F: Float>(&self, rect: Rect, results: &[F]) {
        let mut band = lock(&self.bands[rect.y / self.places.height]);
        for (y, results) in results.chunks_exact(rect.width).enumerate() {
            let row = cast_slice_mut(&mut band[y][rect.x..]);
            cpu::map(cast_slice(results), row, |result: F| result.to::<T>());
        }
    }
}

struct Job<'a, F> {
    correlation: &'a Correlation<'a>,
    read: Reader<'a, F>,
    tiles: &'a [Rect],
    store: Finish<'a, F>,
}

impl<F: Float> Job<'_, F> {
    /// The kernel, packed and turned as it is laid on the image.
    fn taps(&self) -> Result<Vec<F>> {
        let kernel = self.correlation.kernel;
        let (read, mut taps) = (reader(kernel)?, vec![F::default(); kernel.size().area()]);
        taps.chunks_exact_mut(kernel.width()).enumerate().for_each(|(y, row)| read(0, y, row));
        if self.correlation.flipped {
            taps.reverse();
        }
        Ok(taps)
    }

    fn directly(&self) -> Result<()> {
        let (taps, span) = (self.taps()?, self.correlation.span());
        let Correlation { step, dilation, kernel, .. } = *self.correlation;
        let cost = self.tiles[0].size().area() * (taps.len() * step + NUMBER_COST);
        let length = (self.tiles[0].width * step).next_multiple_of(LANES);
        // Rows start on a cache line, where the loads for a row's first tap do not straddle two.
        let pitch = (length + span.width - 1).next_multiple_of(LANES / 4);
        let offset = |index| index / kernel.width() * pitch + index % kernel.width() * dilation;
        let taps: Vec<_> = (0..).map(offset).zip(taps).collect();
        for_each_strip(self.tiles.len(), cost, &|range| {
            let [mut patch, mut sums]: [Scratch; 2] = Default::default();
            for &rect in &self.tiles[range] {
                let patch = patch.values::<F>(pitch * (rect.height + span.height - 1));
                for (y, samples) in (rect.y..).zip(patch.chunks_exact_mut(pitch)) {
                    (self.read)(rect.x * step, y, samples);
                }
                let sums = sums.values::<F>(rect.size().area() + length);
                for y in 0..rect.height {
                    // A row's surplus is overwritten by the next.
                    let needed = (rect.width * step).next_multiple_of(LANES);
                    let (patch, row) = (&patch[y * pitch..], &mut sums[y * rect.width..][..needed]);
                    sum_in_halves(patch, &taps, row);
                    if step > 1 {
                        (1..rect.width).for_each(|x| row[x] = row[x * step]);
                    }
                }
                (self.store)(rect, &mut sums[..rect.size().area()]);
            }
        });
        Ok(())
    }

    /// The kernel is real, so two tiles go through as the two parts of one complex tile.
    fn through_spectra(&self, samples: Size) -> Result<()> {
        let transforms = Transforms::<F>::new(samples);
        let (spectrum, failure) = (self.kernel_spectrum(&transforms)?, Mutex::new(Ok(())));
        let cost = 4 * samples.area() * NUMBER_COST;
        for_each_strip(self.tiles.len().div_ceil(2), cost, &|pairs| {
            let tiles = &self.tiles[2 * pairs.start..self.tiles.len().min(2 * pairs.end)];
            if let Err(error) = self.run_pairs(tiles, &transforms, &spectrum) {
                *lock(&failure) = Err(error);
            }
        });
        lock(&failure).clone()
    }

    /// Transposed, and scaled for the way back.
    fn kernel_spectrum(&self, transforms: &Transforms<F>) -> Result<Image> {
        let (taps, width) = (self.taps()?, self.correlation.kernel.width());
        let (dilation, scale) = (self.correlation.dilation, 1.0 / transforms.size.area() as f64);
        let [mut tile, mut turned] = transforms.buffers()?;
        transforms.along_rows(&mut tile, &|y, [real, _]| {
            real.fill(F::of(0.0));
            let row = taps.chunks_exact(width).nth(y).unwrap_or_default();
            for (to, &tap) in real.iter_mut().step_by(dilation).zip(row) {
                *to = tap * F::of(scale);
            }
        })?;
        transforms.turning(&tile, turned.rows_mut()?, &|_, column, row, scratch| {
            transforms.down[0].run(column, row, scratch);
        })?;
        Ok(turned)
    }

    fn run_pairs(
        &self,
        tiles: &[Rect],
        transforms: &Transforms<F>,
        spectrum: &Image,
    ) -> Result<()> {
        let (step, spectrum) = (self.correlation.step, spectrum.rows::<F>()?);
        let ([mut tile, mut turned], mut sums) = (transforms.buffers()?, Vec::new());
        for pair in tiles.chunks(2) {
            transforms.along_rows(&mut tile, &|y, parts| {
                for (rect, part) in pair.iter().zip(parts) {
                    (self.read)(rect.x * step, rect.y + y, part);
                }
            })?;
            transforms.turning(&tile, turned.rows_mut()?, &|x, column, row, scratch| {
                transforms.down[0].run(column, row, scratch);
                with_simd!(_ => multiply_conjugate(row, cast_slice(&spectrum[x]), column));
                transforms.down[1].run(column, row, scratch);
            })?;
            // Lower rows wrap around, and the first tile of a pair is never the shorter.
            let valid = tile.crop_mut(Rect::new(0, 0, transforms.size.width, pair[0].height))?;
            transforms.turning(&turned, valid.rows_mut()?, &|_, column, row, scratch| {
                transforms.across[1].run(column, row, scratch);
            })?;
            for (part, &rect) in pair.iter().enumerate() {
                sums.clear();
                for row in tile.rows::<F>()?.take(rect.height) {
                    let numbers = row.as_chunks::<2>().0;
                    match (step, part) {
                        // Constant strides vectorise.
                        (1, 0) => sums.extend(numbers[..rect.width].iter().map(|it| it[0])),
                        (1, _) => sums.extend(numbers[..rect.width].iter().map(|it| it[1])),
                        _ => sums.extend((0..rect.width).map(|x| numbers[x * step][part])),
                    }
                }
                (self.store)(rect, &mut sums);
            }
        }
        Ok(())
    }
}

/// Rounding errors grow with the length of a sum, so a long one is made from its two halves.
fn sum_in_halves<F: Float>(patch: &[F], taps: &[(usize, F)], sums: &mut [F]) {
    if taps.len() <= MAX_TAPS_IN_TURN {
        return match size_of::<F>() {
            4 => with_simd!(_ => sum_products::<F, LANES>(patch, taps, sums)),
            _ => with_simd!(_ => sum_products::<F, { LANES / 2 }>(patch, taps, sums)),
        };
    }
    let ((first, second), mut rest) = (taps.split_at(taps.len() / 2), sums.to_vec());
    sum_in_halves(patch, first, sums);
    sum_in_halves(patch, second, &mut rest);
    sums.iter_mut().zip(rest).for_each(|(sum, rest)| *sum = *sum + rest);
}

/// Each tap comes with how far into `patch` its first sample lies.
#[inline(always)]
fn sum_products<F: Float, const LANES: usize>(patch: &[F], taps: &[(usize, F)], sums: &mut [F]) {
    for (index, sums) in sums.as_chunks_mut::<LANES>().0.iter_mut().enumerate() {
        let (patch, mut totals) = (&patch[index * LANES..], [F::of(0.0); LANES]);
        for &(offset, tap) in taps {
            let samples = &patch[offset..offset + LANES];
            for lane in 0..LANES {
                totals[lane] = totals[lane] + samples[lane] * tap;
            }
        }
        *sums = totals;
    }
}

#[inline(always)]
fn multiply_conjugate<F: Float>(a: &[Complex<F>], b: &[Complex<F>], products: &mut [Complex<F>]) {
    for ((product, a), b) in products.iter_mut().zip(a).zip(b) {
        *product = Complex::new(a.re * b.re + a.im * b.im, a.im * b.re - a.re * b.im);
    }
}

/// Gets a column's number, a copy of it, the row that it becomes, and scratch memory.
type ColumnJob<'a, F> =
    dyn Fn(usize, &mut [Complex<F>], &mut [Complex<F>], &mut Vec<Complex<F>>) + Sync + 'a;

/// The passes over a complex tile. Those over a large one run in parallel.
struct Transforms<F> {
    size: Size,
    /// Forward and back.
    across: [Line<F>; 2],
    down: [Line<F>; 2],
}

impl<F: Float> Transforms<F> {
    fn new(size: Size) -> Self {
        let both_ways = |length| [false, true].map(|inverse| Line::new(length, inverse));
        Self { size, across: both_ways(size.width), down: both_ways(size.height) }
    }

    /// A tile and its transpose.
    fn buffers(&self) -> Result<[Image; 2]> {
        let Size { width, height } = self.size;
        let empty =
            |size: (usize, usize)| Image::empty(size, PixelFormat::pairs(F::TYPE), Device::Cpu);
        Ok([empty((width, height))?, empty((height, width))?])
    }

    /// Fills `tile` with the transforms of the rows whose two parts, at first zero, `fill` gives.
    fn along_rows(
        &self,
        tile: &mut Image,
        fill: &(dyn Fn(usize, [&mut [F]; 2]) + Sync),
    ) -> Result<()> {
        let width = self.size.width;
        for_each_strip_of(tile.rows_mut::<F>()?, Self::line_cost(width), &|first, strip| {
            let [mut real, mut imaginary] = [width; 2].map(|length| vec![F::default(); length]);
            let (mut numbers, mut scratch) = (vec![Complex::default(); width], Vec::new());
            for (y, row) in (first..).zip(strip) {
                fill(y, [&mut real, &mut imaginary]);
                for ((number, &re), &im) in numbers.iter_mut().zip(&real).zip(&imaginary) {
                    *number = Complex::new(re, im);
                }
                self.across[0].run(&mut numbers, cast_slice_mut(row), &mut scratch);
            }
        });
        Ok(())
    }

    /// Has `job` make each row of `target` from that column of `source`.
    fn turning(
        &self,
        source: &Image,
        target: RowsMut<'_, F>,
        job: &ColumnJob<'_, F>,
    ) -> Result<()> {
        let source = source.rows::<F>()?;
        for_each_strip_of(target, Self::line_cost(source.len()), &|first, strip| {
            let (mut columns, mut scratch) = (Columns::starting_at(first, &source), Vec::new());
            for (x, row) in (first..).zip(strip) {
                job(x, columns.advance(), cast_slice_mut(row), &mut scratch);
            }
        });
        Ok(())
    }

    /// Low, so that a tile which fits in one core's cache stays there.
    fn line_cost(length: usize) -> usize {
        length * size_of::<F>()
    }
}
