//! Scores for each tile of products, while it is in the cache. `match_template.cu` rounds alike.

use lumat_core::{ImageView, ImageViewMut, Rect, Result, Size, with_simd};

use super::MatchMethod;
use crate::correlation::Correlation;
use crate::correlation::cpu::{Reader, correlate, reader};

/// OpenCV's rules: a window is flat if its spread is within both of these, the second as a share of
/// its sum of squares; and a normed score up to the third is rounding, while a larger one is noise.
const FLAT_SPREAD: f64 = 0.5;
const FLAT_SHARE: f64 = 10.0 * f32::EPSILON as f64;
const MAX_OVERSHOOT: f32 = 1.125;

pub(super) fn score(
    image: ImageView<'_>,
    template: ImageView<'_>,
    method: MatchMethod,
    target: ImageViewMut<'_>,
) -> Result<()> {
    let scorer = Scorer {
        method,
        is_whole: !image.sample().is_float(),
        channels: image.channels(),
        size: template.size(),
        template: Figures::of(template)?,
        read: reader(image)?,
    };
    let correlation = Correlation::across_channels(image, template)?;
    correlate::<f64, f32>(&correlation, &|rect, products| scorer.tile(rect, products), target)
}

/// What is measured of the template.
#[derive(Clone, Copy)]
struct Figures {
    sums: [f64; 4],
    squares: f64,
    /// The sum of squared distances from each channel's mean.
    spread: f64,
}

impl Figures {
    /// Samples are measured from the first pixel, so that a flat template has no spread at all.
    fn of(template: ImageView<'_>) -> Result<Self> {
        let (read, channels) = (reader::<f64>(template)?, template.channels());
        let (mut first, mut row) = ([0.0; 4], vec![0.0; template.width() * channels]);
        read(0, 0, &mut first[..channels]);
        let (mut offsets, mut squares, mut squared_offsets) = ([0.0; 4], 0.0, 0.0);
        for y in 0..template.height() {
            read(0, y, &mut row);
            for (&value, channel) in row.iter().zip((0..channels).cycle()) {
                let offset = value - first[channel];
                offsets[channel] += offset;
                squares += value * value;
                squared_offsets += offset * offset;
            }
        }
        let count = template.size().area() as f64;
        let sums = std::array::from_fn(|channel| offsets[channel] + count * first[channel]);
        let spread = squared_offsets - offsets.iter().map(|it| it * it).sum::<f64>() / count;
        Ok(Self { sums, squares, spread })
    }
}

/// For each window of a row: the sum of its squares, the sum of the squares of its channels' sums,
/// and the sum of the products of those sums with the template's.
type Windows = [Vec<f64>; 3];

struct Scorer<'a> {
    method: MatchMethod,
    /// Whether products are whole numbers, which rounding gets back from spectra.
    is_whole: bool,
    channels: usize,
    size: Size,
    template: Figures,
    read: Reader<'a, f64>,
}

impl Scorer<'_> {
    fn tile(&self, rect: Rect, products: &mut [f64]) {
        let (x, samples) =
            (rect.x * self.channels, (rect.width + self.size.width - 1) * self.channels);
        let [mut entering, mut leaving, mut sums, mut squares] =
            [samples; 4].map(|it| vec![0.0; it]);
        let mut windows: Windows = [rect.width; 3].map(|width| vec![0.0; width]);
        let slide = [Self::slide::<1>, Self::slide::<2>, Self::slide::<3>, Self::slide::<4>];
        let mut rows_summed = 0;
        for (y, products) in products.chunks_exact_mut(rect.width).enumerate() {
            if self.method != MatchMethod::Ccorr {
                if y > 0 {
                    (self.read)(x, rect.y + y - 1, &mut leaving);
                }
                while rows_summed < y + self.size.height {
                    (self.read)(x, rect.y + rows_summed, &mut entering);
                    with_simd!(_ => move_down(&entering, &leaving, &mut sums, &mut squares));
                    rows_summed += 1;
                }
                slide[self.channels - 1](self, &sums, &squares, &mut windows);
            }
            with_simd!(_ => self.row(&windows, products));
        }
    }

    /// Adds up the sums of columns, for one window after another.
    fn slide<const CHANNELS: usize>(&self, sums: &[f64], squares: &[f64], windows: &mut Windows) {
        let columns = || {
            let squares = squares.as_chunks::<CHANNELS>().0.iter();
            sums.as_chunks::<CHANNELS>().0.iter().zip(squares.map(|it| total(|c| it[c], CHANNELS)))
        };
        let (mut window, mut window_squares) = ([0.0; CHANNELS], 0.0);
        for (sums, squares) in columns().take(self.size.width - 1) {
            window = std::array::from_fn(|c| window[c] + sums[c]);
            window_squares += squares;
        }
        let [all_squares, own_products, cross_products] = windows;
        let results = all_squares.iter_mut().zip(own_products).zip(cross_products);
        let ends = columns().skip(self.size.width - 1).zip(columns());
        let mut left = (&[0.0; CHANNELS], 0.0);
        for (((squares, own), cross), (entering, first)) in results.zip(ends) {
            window = std::array::from_fn(|c| window[c] + (entering.0[c] - left.0[c]));
            window_squares += entering.1 - left.1;
            *squares = window_squares;
            *own = total(|c| window[c] * window[c], CHANNELS);
            *cross = total(|c| window[c] * self.template.sums[c], CHANNELS);
            left = first;
        }
    }

    #[inline(always)]
    fn row(&self, [squares, own, cross]: &Windows, products: &mut [f64]) {
        let Self { method, template, .. } = *self;
        let count = self.size.area() as f64;
        let inverse = 1.0 / count;
        if self.is_whole {
            // Adding 0 clears the sign of a zero.
            products.iter_mut().for_each(|product| *product = product.round_ties_even() + 0.0);
        }
        if method.subtracts() {
            for (product, &squares) in products.iter_mut().zip(squares) {
                let distance = squares - 2.0 * *product + template.squares;
                *product = if distance < 0.0 { 0.0 } else { distance };
            }
        } else if method.centres() {
            for (product, &cross) in products.iter_mut().zip(cross) {
                *product = (count * *product - cross) * inverse;
            }
        }
        if !method.is_normed() {
            return;
        }
        let centres = method.centres();
        if centres && template.spread <= 0.0 {
            return products.fill(1.0);
        }
        let template_spread = if centres { template.spread } else { template.squares };
        let undefined = if method.subtracts() { 1.0 } else { 0.0 };
        for ((product, &squares), &own) in products.iter_mut().zip(squares).zip(own) {
            let spread = if centres { (count * squares - own) * inverse } else { squares };
            let is_flat =
                (spread <= 0.0) | (spread <= FLAT_SPREAD) & (spread <= FLAT_SHARE * squares);
            // The square of the score suits f32, whose root is several times faster.
            let magnitude = ((*product * *product / (spread * template_spread)) as f32).sqrt();
            let is_undefined = is_flat | (template_spread == 0.0) | (magnitude >= MAX_OVERSHOOT);
            let score = f64::from(if magnitude > 1.0 { 1.0 } else { magnitude }).copysign(*product);
            *product = if is_undefined { undefined } else { score };
        }
    }
}

#[inline(always)]
fn total(term: impl Fn(usize) -> f64, count: usize) -> f64 {
    (1..count).fold(term(0), |sum, index| sum + term(index))
}

/// Moves the sums of columns down by a row.
#[inline(always)]
fn move_down(entering: &[f64], leaving: &[f64], sums: &mut [f64], squares: &mut [f64]) {
    for (((sum, squares), &new), &old) in sums.iter_mut().zip(squares).zip(entering).zip(leaving) {
        *sum += new - old;
        *squares += new * new - old * old;
    }
}
