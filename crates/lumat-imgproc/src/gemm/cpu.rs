//! The `gemm` library, on one thread for each piece. A complex product is four real ones.

use std::ops::Range;

use gemm_common::Parallelism;
use lumat_core::cpu::{for_each_strip, for_each_strip_of, rows_per_strip, threads};
use lumat_core::{ImageViewMut, Rect, Result, RowsMut, Sample, SampleType};

use super::{Product, Term};
use crate::elementwise::real::Real;

/// This many multiplications take as long as moving a byte.
const PRODUCTS_PER_BYTE: usize = 8;
/// Pieces are whole vectors long.
const PIECE_UNIT: usize = 8;
/// For a single row or column the library adds all terms one after another, which loses digits. It
/// gets this many at a time, and f64 adds those sums up.
const MAX_TERMS_IN_TURN: usize = 128;

/// The part of the left factor, of the right one and of the result, and the sign.
const PARTS: [([usize; 3], f64); 4] =
    [([0, 0, 0], 1.0), ([1, 1, 0], -1.0), ([0, 1, 1], 1.0), ([1, 0, 1], 1.0)];

/// Takes the sides; the result with its strides, and whether to add to it; each factor with its
/// strides; what the result and the product are multiplied by; and which of the three to conjugate.
#[rustfmt::skip]
type Library<F> = unsafe fn(
    usize, usize, usize,
    *mut F, isize, isize, bool,
    *const F, isize, isize, *const F, isize, isize,
    F, F,
    bool, bool, bool, Parallelism,
);

pub(super) fn multiply(product: Product<'_>, target: ImageViewMut<'_>) -> Result<()> {
    match target.sample() {
        SampleType::F32 => multiply_with(gemm_f32::gemm::f32::get_gemm_fn(), product, target),
        _ => multiply_with(gemm_f64::gemm::f64::get_gemm_fn(), product, target),
    }
}

fn multiply_with<F: Real>(
    library: Library<F>,
    product: Product<'_>,
    target: ImageViewMut<'_>,
) -> Result<()> {
    let Product { alpha, factors: [left, right], inner, addend } = product;
    let (size, channels) = (target.size(), target.channels());
    let pitch = (target.pitch() / size_of::<F>()) as isize;
    let result = Strided::<F>::new(target.address() as usize, channels as isize, pitch);
    start_with::<F>(addend, channels, target.rows_mut()?)?;
    if alpha == 0.0 {
        return Ok(());
    }
    let (left, right) = (Strided::<F>::of(left)?, Strided::<F>::of(right)?);
    let (parts, longer) = (&PARTS[..channels * channels], size.width.max(size.height));
    // Each piece packs one factor anew, so there are no more pieces than threads.
    let cost = size.area().saturating_mul(inner * parts.len()) / PRODUCTS_PER_BYTE;
    let pieces = if rows_per_strip(longer, cost / longer) < longer { threads() } else { 1 };
    let step = longer.div_ceil(pieces).next_multiple_of(PIECE_UNIT);
    for_each_strip(longer.div_ceil(step), cost / pieces, &|pieces| {
        let (first, end) = (pieces.start * step, longer.min(pieces.end * step));
        let Rect { x, y, width, height } = match size.width > size.height {
            true => Rect::new(first, 0, end - first, size.height),
            false => Rect::new(0, first, size.width, end - first),
        };
        let add_to = |sums: &Strided<F>, terms: Range<usize>| {
            for &([of_left, of_right, of_result], sign) in parts {
                // SAFETY: the sides have been checked, the factors are borrowed for reading, and `sums`
                // has this piece's size and is no other thread's.
                unsafe {
                    // It works on columns, so it gets the transposes in reverse.
                    library(
                        width,
                        height,
                        terms.len(),
                        sums.at(0, 0, of_result),
                        sums.down,
                        sums.across,
                        true,
                        right.at(x, terms.start, of_right),
                        right.down,
                        right.across,
                        left.at(terms.start, y, of_left),
                        left.down,
                        left.across,
                        F::of(1.0),
                        F::of(sign * alpha),
                        false,
                        false,
                        false,
                        Parallelism::None,
                    );
                }
            }
        };
        if width.min(height) > 1 || inner <= MAX_TERMS_IN_TURN {
            return add_to(&result.starting_at(x, y), 0..inner);
        }
        let mut totals = vec![0.0; width * height * channels];
        let mut block = vec![F::of(0.0); totals.len()];
        for start in (0..inner).step_by(MAX_TERMS_IN_TURN) {
            block.fill(F::of(0.0));
            let address = block.as_mut_ptr().expose_provenance();
            let sums = Strided::new(address, channels as isize, (width * channels) as isize);
            add_to(&sums, start..inner.min(start + MAX_TERMS_IN_TURN));
            totals.iter_mut().zip(&block).for_each(|(total, sum)| *total += Sample::to_f64(*sum));
        }
        for (index, total) in totals.into_iter().enumerate() {
            let (number, part) = (index / channels, index % channels);
            // SAFETY: this lies in the thread's own piece of the result.
            let sum = unsafe { &mut *result.at(x + number % width, y + number / width, part) };
            *sum = F::of(Sample::to_f64(*sum) + total);
        }
    });
    Ok(())
}

/// Fills `result` with the scaled addend, or with zeros.
fn start_with<F: Real>(
    addend: Option<(f64, Term<'_>)>,
    channels: usize,
    result: RowsMut<'_, F>,
) -> Result<()> {
    let cost = size_of_val(&result[0]);
    let Some((beta, term)) = addend else {
        for_each_strip_of(result, cost, &|_, strip| strip.for_each(|row| row.fill(F::of(0.0))));
        return Ok(());
    };
    let (beta, addend) = (F::of(beta), term.image.rows::<F>()?);
    for_each_strip_of(result, 2 * cost, &|first, strip| {
        for (y, row) in (first..).zip(strip) {
            if term.transposed {
                for (number, from) in row.chunks_exact_mut(channels).zip(addend.clone()) {
                    number.copy_from_slice(&from[y * channels..][..channels]);
                }
            } else {
                row.copy_from_slice(&addend[y]);
            }
            row.iter_mut().for_each(|value| *value = beta * *value);
        }
    });
    Ok(())
}

/// Where the numbers of a matrix in host memory lie, with distances in samples.
struct Strided<F> {
    address: usize,
    across: isize,
    down: isize,
    sample: std::marker::PhantomData<F>,
}

impl<F: Real> Strided<F> {
    fn new(address: usize, across: isize, down: isize) -> Self {
        Self { address, across, down, sample: std::marker::PhantomData }
    }

    fn of(Term { image, transposed }: Term<'_>) -> Result<Self> {
        // This waits for copies in flight.
        image.rows::<F>()?;
        let (along, pitch) = (image.channels() as isize, (image.pitch() / size_of::<F>()) as isize);
        let (across, down) = if transposed { (pitch, along) } else { (along, pitch) };
        Ok(Self::new(image.address() as usize, across, down))
    }

    fn starting_at(&self, x: usize, y: usize) -> Self {
        Self::new(self.at(x, y, 0).expose_provenance(), self.across, self.down)
    }

    fn at(&self, x: usize, y: usize, part: usize) -> *mut F {
        let offset = x as isize * self.across + y as isize * self.down + part as isize;
        std::ptr::with_exposed_provenance_mut::<F>(self.address).wrapping_offset(offset)
    }
}
