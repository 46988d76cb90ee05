//! The response on the CPU: pixels, products and their sums roll through the cache row by row.

use std::array::from_fn;
use std::ops::Range;

use bytemuck::cast_slice_mut;
use lumat_core::cpu::{self, RowRing, Scratch, vectorized};
use lumat_core::engine::{RowSink, RowSource};
use lumat_core::{SampleType, Size};

use super::response::{Gradient, Response};

/// The products xx, xy and yy of any row, extended by the border.
struct Products<'a> {
    response: &'a Response,
    /// Input rows as f32, with the gradient's margins, and which of them the ring holds.
    pixels: RowRing,
    held: Range<isize>,
    bytes: Scratch,
    /// The input smoothed, and derived, down its columns.
    columns: [Vec<f32>; 2],
    /// The products of each channel, if there are several.
    of_channels: [Vec<f32>; 3],
    /// With the block's margins.
    rows: [Vec<f32>; 3],
}

impl<'a> Products<'a> {
    fn new(response: &'a Response) -> Self {
        let (width, channels) = (response.input.size().width, response.input.format().channels());
        let margins = 2 * response.gradient.radius;
        let samples = (width + margins) * channels;
        Self {
            response,
            pixels: RowRing::new(margins + 1, samples * size_of::<f32>()),
            held: 0..0,
            bytes: Scratch::default(),
            columns: from_fn(|_| vec![0.0; samples]),
            of_channels: from_fn(|_| vec![0.0; if channels > 1 { width * channels } else { 0 }]),
            rows: from_fn(|_| vec![0.0; width + response.block - 1]),
        }
    }

    fn load(&mut self, wanted: Range<isize>, source: &mut RowSource) {
        let Response { input, gradient, .. } = self.response;
        for y in wanted.clone().filter(|y| !self.held.contains(y)) {
            let row = &mut self.pixels.row_mut::<f32>(y)[..self.columns[0].len()];
            if input.format().sample() == SampleType::U8 {
                let bytes = self.bytes.bytes(row.len());
                input.read_row(source, y, gradient.radius, bytes);
                cpu::map(bytes, cast_slice_mut(row), |byte: u8| f32::from(byte));
            } else {
                input.read_row(source, y, gradient.radius, cast_slice_mut(row));
            }
        }
        self.held = wanted;
    }

    fn compute(&mut self, y: isize, source: &mut RowSource) {
        let Response { input, gradient, block, colors, .. } = *self.response;
        let (Size { width, height }, border) = (input.size(), input.border());
        let Some(y) = border.fold(y, height) else {
            return self.rows.iter_mut().for_each(|row| row.fill(0.0));
        };
        let (radius, channels, left) =
            (gradient.radius as isize, input.format().channels(), block / 2);
        self.load(y as isize - radius..y as isize + radius + 1, source);
        let products = match channels {
            1 => self.rows.each_mut().map(|row| &mut row[left..][..width]),
            _ => self.of_channels.each_mut().map(|row| &mut row[..]),
        };
        let multiply = [multiply::<3>, multiply::<5>, multiply::<7>][gradient.radius - 1];
        multiply(gradient, &self.pixels, self.held.start, channels, &mut self.columns, products);
        for (row, of_channels) in self.rows.iter_mut().zip(&self.of_channels) {
            for (sum, pixel) in row[left..].iter_mut().zip(of_channels.chunks_exact(channels)) {
                *sum = pixel[1..colors].iter().fold(pixel[0], |sum, product| sum + product);
            }
            for at in (0..left).chain(left + width..row.len()) {
                let inside = border.fold(at as isize - left as isize, width);
                row[at] = inside.map_or(0.0, |x| row[left + x]);
            }
        }
    }
}

impl Gradient {
    #[inline(always)]
    fn smoothed<const SIDE: usize>(&self, line: impl Fn(usize) -> f32) -> f32 {
        let mut sum = self.smooth[0] * line(SIDE / 2);
        for at in 1..SIDE / 2 + 1 {
            sum += self.smooth[at] * (line(SIDE / 2 + at) + line(SIDE / 2 - at));
        }
        sum
    }

    #[inline(always)]
    fn derived<const SIDE: usize>(&self, line: impl Fn(usize) -> f32) -> f32 {
        let mut sum = self.derive[1] * (line(SIDE / 2 + 1) - line(SIDE / 2 - 1));
        for at in 2..SIDE / 2 + 1 {
            sum += self.derive[at] * (line(SIDE / 2 + at) - line(SIDE / 2 - at));
        }
        sum
    }
}

/// The products of each sample's gradients, from the rows of `pixels` that begin with `top`.
fn multiply<const SIDE: usize>(
    gradient: Gradient,
    pixels: &RowRing,
    top: isize,
    channels: usize,
    [means, slopes]: &mut [Vec<f32>; 2],
    [xx, xy, yy]: [&mut [f32]; 3],
) {
    #[inline(always)]
    fn down<const SIDE: usize>(
        gradient: Gradient,
        rows: [&[f32]; SIDE],
        means: &mut [f32],
        slopes: &mut [f32],
    ) {
        let count = means.len();
        let (rows, slopes) = (cut(rows, count), &mut slopes[..count]);
        for x in 0..count {
            means[x] = gradient.smoothed::<SIDE>(|row| rows[row][x]);
            slopes[x] = gradient.derived::<SIDE>(|row| rows[row][x]);
        }
    }
    #[inline(always)]
    fn across<const SIDE: usize>(
        gradient: Gradient,
        [means, slopes]: [[&[f32]; SIDE]; 2],
        xx: &mut [f32],
        xy: &mut [f32],
        yy: &mut [f32],
    ) {
        let count = xx.len();
        let (means, slopes) = (cut(means, count), cut(slopes, count));
        let (xy, yy) = (&mut xy[..count], &mut yy[..count]);
        for x in 0..count {
            let dx = gradient.derived::<SIDE>(|column| means[column][x]);
            let dy = gradient.smoothed::<SIDE>(|column| slopes[column][x]);
            (xx[x], xy[x], yy[x]) = (dx * dx, dx * dy, dy * dy);
        }
    }
    let rows = from_fn(|row| pixels.row(top + row as isize));
    vectorized(
        #[inline(always)]
        || down::<SIDE>(gradient, rows, means, slopes),
    );
    let columns = [means, slopes].map(|row| from_fn(|column| &row[column * channels..]));
    vectorized(
        #[inline(always)]
        || across::<SIDE>(gradient, columns, xx, xy, yy),
    );
}

/// Rows of one known length, so that indexing them needs no checks.
#[inline(always)]
fn cut<const COUNT: usize>(mut rows: [&[f32]; COUNT], length: usize) -> [&[f32]; COUNT] {
    for row in &mut rows {
        *row = &row[..length];
    }
    rows
}

/// Sums `count` rows in order, two or three in a pass.
fn add_up<'a>(count: usize, term: &dyn Fn(usize) -> &'a [f32], sums: &mut [f32]) {
    vectorized(
        #[inline(always)]
        || {
            let pairs = |first: usize| term(first).iter().zip(term(first + 1));
            let done = match count {
                1 => return sums.copy_from_slice(&term(0)[..sums.len()]),
                _ if count.is_multiple_of(2) => {
                    for (sum, (a, b)) in sums.iter_mut().zip(pairs(0)) {
                        *sum = a + b;
                    }
                    2
                }
                _ => {
                    for (sum, ((a, b), c)) in sums.iter_mut().zip(pairs(0).zip(term(2))) {
                        *sum = a + b + c;
                    }
                    3
                }
            };
            for first in (done..count).step_by(2) {
                for (sum, (a, b)) in sums.iter_mut().zip(pairs(first)) {
                    *sum = *sum + a + b;
                }
            }
        },
    );
}

fn respond(response: &Response, [xx, xy, yy]: &[Vec<f32>; 3], output: &mut [f32]) {
    let Response { scale, harris, .. } = *response;
    vectorized(
        #[inline(always)]
        move || {
            let sums =
                xx.iter().zip(xy).zip(yy).map(|((a, b), c)| (a * scale, b * scale, c * scale));
            if let Some(k) = harris {
                for (result, (a, b, c)) in output.iter_mut().zip(sums) {
                    *result = a * c - b * b - k * (a + c) * (a + c);
                }
            } else {
                for (result, (a, b, c)) in output.iter_mut().zip(sums) {
                    let half_difference = 0.5 * (a - c);
                    *result = 0.5 * (a + c) - (half_difference * half_difference + b * b).sqrt();
                }
            }
        },
    );
}

pub(super) fn run_strip(
    response: &Response,
    rows: Range<usize>,
    source: &mut RowSource,
    sink: &mut RowSink,
) {
    let (width, block) = (response.input.size().width, response.block);
    let mut products = Products::new(response);
    let mut across: [_; 3] = from_fn(|_| RowRing::new(block, width * size_of::<f32>()));
    let mut sums: [_; 3] = from_fn(|_| vec![0.0; width]);
    let mut next = rows.start as isize - (block / 2) as isize;
    for y in rows {
        let top = y as isize - (block / 2) as isize;
        while next < top + block as isize {
            products.compute(next, source);
            for (ring, row) in across.iter_mut().zip(&products.rows) {
                add_up(block, &|column| &row[column..], &mut ring.row_mut(next)[..width]);
            }
            next += 1;
        }
        for (ring, sums) in across.iter().zip(&mut sums) {
            add_up(block, &|row| ring.row(top + row as isize), sums);
        }
        sink.row(y, |row| respond(response, &sums, cast_slice_mut(row)));
    }
}
