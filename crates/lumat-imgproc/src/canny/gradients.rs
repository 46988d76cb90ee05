//! Rows of gradients on the CPU. canny.cu has the same formulas, in the same order.

use std::ops::{Add, Mul, Sub};

use lumat_core::cpu::{RowRing, vectorized};
use lumat_core::{Rows, Sample};

/// The tangents of 22.5 and 67.5 degrees, in units of 2⁻¹⁵.
const SHALLOW: u32 = 13573;
const STEEP: u32 = SHALLOW + (2 << 15);

// Where a gradient points. A heading is as wide as a magnitude, so that the two share lanes.
pub(super) const ACROSS: u32 = 0;
pub(super) const DOWN: u32 = 1;
pub(super) const RISING: u32 = 2;
const FALLING: u32 = 3;

/// A type that gradients are held in.
pub(super) trait Gradient: Sample + Default {
    /// The samples that they are made from.
    type Pixel: Sample + Into<Self>;
    /// What a filter sums in.
    type Sum: Copy
        + From<Self>
        + From<u8>
        + Add<Output = Self::Sum>
        + Sub<Output = Self::Sum>
        + Mul<Output = Self::Sum>;

    /// Integers are divided by 16 if `scales`, with halves rounded to even.
    fn from_sum(sum: Self::Sum, scales: bool) -> Self;
    /// As [`Levels`](super::Levels) holds it.
    fn magnitude(dx: Self, dy: Self, l2: bool) -> u32;
    /// Whether it points across, whether down, and whether along the rising diagonal.
    fn heading(dx: Self, dy: Self) -> [bool; 3];
}

impl Gradient for i16 {
    type Pixel = u8;
    type Sum = i32;

    #[inline(always)]
    fn from_sum(sum: i32, scales: bool) -> Self {
        (if scales { (sum + 7 + (sum >> 4 & 1)) >> 4 } else { sum }) as Self
    }

    #[inline(always)]
    fn magnitude(dx: Self, dy: Self, l2: bool) -> u32 {
        let (x, y) = (u32::from(dx.unsigned_abs()), u32::from(dy.unsigned_abs()));
        if l2 { x * x + y * y } else { x + y }
    }

    #[inline(always)]
    fn heading(dx: Self, dy: Self) -> [bool; 3] {
        let (x, y) = (u32::from(dx.unsigned_abs()), u32::from(dy.unsigned_abs()) << 15);
        [y < x * SHALLOW, y > x * STEEP, (dx ^ dy) < 0]
    }
}

impl Gradient for f32 {
    type Pixel = f32;
    type Sum = f32;

    #[inline(always)]
    fn from_sum(sum: f32, _: bool) -> Self {
        sum
    }

    #[inline(always)]
    fn magnitude(dx: Self, dy: Self, l2: bool) -> u32 {
        let magnitude = if l2 { dx * dx + dy * dy } else { dx.abs() + dy.abs() };
        if magnitude.is_nan() { 0 } else { magnitude.to_bits() }
    }

    #[inline(always)]
    fn heading(dx: Self, dy: Self) -> [bool; 3] {
        let (x, y, tangent) = (dx.abs(), dy.abs(), |units: u32| units as f32 / 32768.0);
        [y < x * tangent(SHALLOW), y > x * tangent(STEEP), (dx < 0.0) != (dy < 0.0)]
    }
}

/// Applies Sobel's smoothing weights to one set of rows, and its slope's weights to another. Each
/// set has the middle row at index 3.
type Filter<G> = fn([&[G]; 7], [&[G]; 7], bool, &mut [G], &mut [G]);

fn filter<G: Gradient, const SIZE: usize>(
    to_smooth: [&[G]; 7],
    to_slope: [&[G]; 7],
    is_last: bool,
    smooths: &mut [G],
    slopes: &mut [G],
) {
    #[inline(always)]
    fn row<G: Gradient, const SIZE: usize>(
        to_smooth: [&[G]; 7],
        to_slope: [&[G]; 7],
        scales: bool,
        smooths: &mut [G],
        slopes: &mut [G],
    ) {
        let (count, weight) = (smooths.len(), |weight: u8| G::Sum::from(weight));
        let [a, b, c, d, e, f, g] = to_smooth;
        let (a, b, c, d) = (&a[..count], &b[..count], &c[..count], &d[..count]);
        let (e, f, g) = (&e[..count], &f[..count], &g[..count]);
        for x in 0..count {
            let pair = |before: &[G], after: &[G]| G::Sum::from(after[x]) + G::Sum::from(before[x]);
            let (middle, near) = (G::Sum::from(d[x]), pair(c, e));
            let sum = match SIZE {
                3 => middle * weight(2) + near,
                5 => middle * weight(6) + near * weight(4) + pair(b, f),
                _ => middle * weight(20) + near * weight(15) + pair(b, f) * weight(6) + pair(a, g),
            };
            smooths[x] = G::from_sum(sum, scales);
        }
        let ([a, b, c, _, e, f, g], slopes) = (to_slope, &mut slopes[..count]);
        let (a, b, c) = (&a[..count], &b[..count], &c[..count]);
        let (e, f, g) = (&e[..count], &f[..count], &g[..count]);
        for x in 0..count {
            let pair = |before: &[G], after: &[G]| G::Sum::from(after[x]) - G::Sum::from(before[x]);
            let sum = match SIZE {
                3 => pair(c, e),
                5 => pair(c, e) * weight(2) + pair(b, f),
                _ => pair(c, e) * weight(5) + pair(b, f) * weight(4) + pair(a, g),
            };
            slopes[x] = G::from_sum(sum, scales);
        }
    }
    vectorized(
        #[inline(always)]
        || row::<G, SIZE>(to_smooth, to_slope, is_last && SIZE == 7, smooths, slopes),
    );
}

/// Sobel's gradients for rows that are asked for one after another.
pub(super) struct SobelRows<'a, G: Gradient> {
    image: Rows<'a, G::Pixel>,
    channels: usize,
    radius: isize,
    filter: Filter<G>,
    /// The first row that has not been filtered along x into the two rings.
    next: isize,
    smooths: RowRing,
    slopes: RowRing,
    padded: Vec<G>,
    dx: Vec<G>,
    dy: Vec<G>,
}

impl<'a, G: Gradient> SobelRows<'a, G> {
    pub(super) fn new(image: Rows<'a, G::Pixel>, channels: usize, size: usize) -> Self {
        let samples = image[0].len();
        let ring = || RowRing::new(size, samples * size_of::<G>());
        Self {
            image,
            channels,
            radius: size as isize / 2,
            filter: [filter::<G, 3>, filter::<G, 5>, filter::<G, 7>][size / 2 - 1],
            next: isize::MIN,
            smooths: ring(),
            slopes: ring(),
            padded: vec![G::default(); samples + 6 * channels],
            dx: vec![G::default(); samples],
            dy: vec![G::default(); samples],
        }
    }

    pub(super) fn row(&mut self, y: usize) -> (&[G], &[G]) {
        let y = y as isize;
        for row in self.next.max(y - self.radius)..=y + self.radius {
            self.filter_along_x(row);
        }
        self.next = y + self.radius + 1;
        let [slopes, smooths] = [&self.slopes, &self.smooths]
            .map(|ring| std::array::from_fn(|tap| ring.row(y + tap as isize - 3)));
        (self.filter)(slopes, smooths, true, &mut self.dx, &mut self.dy);
        (&self.dx, &self.dy)
    }

    fn filter_along_x(&mut self, y: isize) {
        let pixels = &self.image[y.clamp(0, self.image.len() as isize - 1) as usize];
        let (channels, samples, padded) = (self.channels, pixels.len(), &mut self.padded[..]);
        for (wide, &sample) in padded[3 * channels..].iter_mut().zip(pixels) {
            *wide = sample.into();
        }
        for index in 0..3 * channels {
            padded[index] = pixels[index % channels].into();
            padded[3 * channels + samples + index] =
                pixels[samples - channels + index % channels].into();
        }
        let taps = std::array::from_fn(|tap| &padded[tap * channels..]);
        let smooths = &mut self.smooths.row_mut(y)[..samples];
        (self.filter)(taps, taps, false, smooths, self.slopes.row_mut(y));
    }
}

/// Gives the magnitude and the heading of each pixel's steepest channel.
pub(super) type Measure<G> = fn(&[G], &[G], &mut [u32], &mut [u32]);

pub(super) fn measure_for<G: Gradient>(channels: usize, l2: bool) -> Measure<G> {
    let forms: [[Measure<G>; 2]; 4] = [
        [measure::<G, 1, false>, measure::<G, 1, true>],
        [measure::<G, 2, false>, measure::<G, 2, true>],
        [measure::<G, 3, false>, measure::<G, 3, true>],
        [measure::<G, 4, false>, measure::<G, 4, true>],
    ];
    forms[channels - 1][usize::from(l2)]
}

fn measure<G: Gradient, const CHANNELS: usize, const L2: bool>(
    dx: &[G],
    dy: &[G],
    magnitudes: &mut [u32],
    headings: &mut [u32],
) {
    let pixels = dx.as_chunks::<CHANNELS>().0.iter().zip(dy.as_chunks::<CHANNELS>().0);
    vectorized(
        #[inline(always)]
        || {
            for ((dx, dy), (magnitude, heading)) in pixels.zip(magnitudes.iter_mut().zip(headings))
            {
                let mut best = (G::magnitude(dx[0], dy[0], L2), dx[0], dy[0]);
                for c in 1..CHANNELS {
                    let own = (G::magnitude(dx[c], dy[c], L2), dx[c], dy[c]);
                    best = if own.0 > best.0 { own } else { best };
                }
                let [across, down, rising] = G::heading(best.1, best.2);
                *magnitude = best.0;
                let slanted = if rising { RISING } else { FALLING };
                let steep = if down { DOWN } else { slanted };
                *heading = if across { ACROSS } else { steep };
            }
        },
    );
}
