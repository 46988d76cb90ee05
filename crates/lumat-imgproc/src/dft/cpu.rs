//! Rows and columns in turn, through a transposed copy.

use bytemuck::cast_slice_mut;
use lumat_core::cpu::for_each_strip_of;
use lumat_core::{Image, ImageView, ImageViewMut, PixelFormat, Rect, Result, Rows, RowsMut};
use lumat_cuda::cufft::Kind;
use num_complex::Complex;

use super::Transform;
use super::lines::{Columns, Float, Line, Plans};

/// Transforming a number takes about as long as moving this many bytes.
pub(crate) const NUMBER_COST: usize = 32;

pub(super) fn run<F: Float>(
    transform: Transform,
    image: ImageView<'_>,
    mut target: ImageViewMut<'_>,
) -> Result<()> {
    let shape = transform.shape;
    if shape.rows_alone {
        return rows::<F>(transform, Source::Rows(&image.rows()?), target);
    }
    let columns = if shape.kind == Kind::Complex { shape.width } else { shape.width / 2 + 1 };
    let mut turned =
        Image::empty_beside(image, (shape.height, columns), PixelFormat::pairs(F::TYPE))?;
    if shape.kind != Kind::FromReal {
        down_columns::<F>(&image.rows()?, turned.rows_mut()?, transform.inverse);
        return rows::<F>(transform, Source::Turned(&turned.rows()?), target);
    }
    let halves = target.view_mut().crop(Rect::new(0, 0, columns, shape.height))?;
    let plain = Transform { inverse: false, scale: 1.0, ..transform };
    rows::<F>(plain, Source::Rows(&image.rows()?), halves)?;
    down_columns::<F>(&target.view().rows()?, turned.rows_mut()?, false);
    turn_back::<F>(transform, &turned.rows()?, target.rows_mut()?);
    Ok(())
}

/// Transforms the first columns of `source` into the rows of `turned`.
fn down_columns<F: Float>(source: &Rows<'_, F>, turned: RowsMut<'_, F>, inverse: bool) {
    let line = Line::<F>::new(source.len(), inverse);
    for_each_strip_of(turned, source.len() * NUMBER_COST, &|first, strip| {
        let (mut columns, mut scratch) = (Columns::starting_at(first, source), Vec::new());
        strip.for_each(|row| line.run(columns.advance(), cast_slice_mut(row), &mut scratch));
    });
}

/// Where the rows that are to be transformed lie.
#[derive(Clone, Copy)]
enum Source<'a, F> {
    Rows(&'a Rows<'a, F>),
    /// In the columns of this.
    Turned(&'a Rows<'a, F>),
}

/// Transforms a row, which it may spoil, into another.
type RowTransform<'a, F> = dyn Fn(&mut [F], &mut [F], &mut Vec<Complex<F>>) + Sync + 'a;

fn rows<F: Float>(
    transform: Transform,
    source: Source<'_, F>,
    target: ImageViewMut<'_>,
) -> Result<()> {
    let (width, scale) = (transform.shape.width, F::of(transform.scale));
    let of_row = row_transform::<F>(transform);
    for_each_strip_of(target.rows_mut::<F>()?, width * NUMBER_COST, &|first, strip| {
        let mut scratch = Vec::new();
        let mut finish = |input: &mut [F], output: &mut [F]| {
            of_row(input, output, &mut scratch);
            if transform.scale != 1.0 {
                output.iter_mut().for_each(|value| *value = *value * scale);
            }
        };
        match source {
            Source::Rows(rows) => {
                let mut copy = rows[0].to_vec();
                for (y, output) in (first..).zip(strip) {
                    copy.copy_from_slice(&rows[y]);
                    finish(&mut copy, output);
                }
            }
            Source::Turned(turned) => {
                let mut columns = Columns::starting_at(first, turned);
                strip.for_each(|output| finish(cast_slice_mut(columns.advance()), output));
            }
        }
    });
    Ok(())
}

fn row_transform<'a, F: Float>(transform: Transform) -> Box<RowTransform<'a, F>> {
    const FITS: &str = "the lengths are the plan's, and real bins are real";
    let Transform { inverse, shape, .. } = transform;
    let (width, half, zero) = (shape.width, shape.width / 2 + 1, F::of(0.0));
    match shape.kind {
        Kind::Complex => {
            let line = Line::<F>::new(width, inverse);
            Box::new(move |input, output, scratch| {
                line.run(cast_slice_mut(input), cast_slice_mut(output), scratch);
            })
        }
        Kind::FromReal => {
            let plan = Plans::<F>::with(width, |plans| plans.real.plan_fft_forward(width));
            Box::new(move |input, output, scratch| {
                scratch.resize(plan.get_scratch_len(), Complex::new(zero, zero));
                let (left, right) = cast_slice_mut(output).split_at_mut(half);
                plan.process_with_scratch(input, left, scratch).expect(FITS);
                if inverse {
                    conjugate::<F>(left);
                }
                right.iter_mut().rev().zip(&left[1..]).for_each(|(to, from)| *to = from.conj());
            })
        }
        Kind::ToReal => {
            let plan = Plans::<F>::with(width, |plans| plans.real.plan_fft_inverse(width));
            Box::new(move |input, output, scratch| {
                scratch.resize(plan.get_scratch_len(), Complex::new(zero, zero));
                let bins: &mut [Complex<F>] = &mut cast_slice_mut(input)[..half];
                if !inverse {
                    conjugate::<F>(bins);
                }
                bins[0].im = zero;
                if width % 2 == 0 {
                    bins[width / 2].im = zero;
                }
                plan.process_with_scratch(bins, output, scratch).expect(FITS);
            })
        }
    }
}

fn conjugate<F: Float>(numbers: &mut [Complex<F>]) {
    numbers.iter_mut().for_each(|number| number.im = -number.im);
}

/// Writes the forward half spectrum in `turned` to `target`, as `transform` wants it.
fn turn_back<F: Float>(transform: Transform, turned: &Rows<'_, F>, target: RowsMut<'_, F>) {
    let (scale, half, height) = (F::of(transform.scale), turned.len(), target.len());
    let imaginary_scale = if transform.inverse { -scale } else { scale };
    let scaled = |it: &Complex<F>| Complex::new(it.re * scale, it.im * imaginary_scale);
    for_each_strip_of(target, half * NUMBER_COST, &|first, mut strip| {
        let (mut columns, count) = (Columns::starting_at(first, turned), strip.len());
        for y in 0..count {
            let row = cast_slice_mut(&mut strip[y]).iter_mut();
            row.zip(columns.advance()).for_each(|(to, from)| *to = scaled(from));
        }
        if strip[0].len() == 2 * half {
            return;
        }
        // Row y mirrors row `height - y`, but row 0 mirrors itself.
        let mut columns = Columns::starting_at((height + 1 - first - count) % height, turned);
        for y in (0..count).rev() {
            if first + y == 0 {
                columns = Columns::starting_at(0, turned);
            }
            let right = cast_slice_mut(&mut strip[y])[half..].iter_mut().rev();
            right.zip(&columns.advance()[1..]).for_each(|(to, from)| *to = scaled(from).conj());
        }
    });
}
