//! The steps of `yuv.cu`, a row at a time. Channels are set apart first, so that the sums vectorise.

use lumat_core::cpu::{for_each_part, for_each_strip_of, rows_per_strip, vectorized};
use lumat_core::{Image, ImageView, Result, Sample};

use super::{Mixing, Planes};

pub(super) trait Level: Sample + Into<f32> {
    fn of(value: i32) -> Self;
}

impl Level for u8 {
    fn of(value: i32) -> Self {
        value as u8
    }
}

impl Level for u16 {
    fn of(value: i32) -> Self {
        value as u16
    }
}

type Channels = [Vec<f32>; 3];

#[inline(always)]
fn mix<T: Level>(mixing: &Mixing, row: usize, [a, b, c]: &Channels, output: &mut [T]) {
    let ([of_a, of_b, of_c, offset], highest) = (mixing.rows[row], mixing.highest);
    for (((output, a), b), c) in output.iter_mut().zip(a).zip(b).zip(c) {
        let value = (of_a * a + of_b * b + of_c * c + offset).max(0.0).min(highest);
        // SAFETY: the value lies between 0 and 65535.
        *output = T::of(unsafe { value.to_int_unchecked() });
    }
}

pub(super) fn to_rgb<T: Level>(planes: Planes<'_>, mixing: &Mixing, rgb: &mut Image) -> Result<()> {
    let ([across, down], step, width) = (planes.shifts(), planes.step, rgb.width());
    let [luma, u, v] = planes.views.map(ImageView::rows::<T>);
    let (luma, chroma) = (luma?, [(u?, 0), (v?, step - 1)]);
    for_each_strip_of(rgb.rows_mut::<T>()?, 16 * width, &|first, rows| {
        let mut yuv: Channels = std::array::from_fn(|_| vec![0.0; width]);
        let [mut red, mut green, mut blue] = std::array::from_fn(|_| vec![T::of(0); width]);
        vectorized(
            #[inline(always)]
            || {
                for (y, row) in (first..).zip(rows) {
                    yuv[0].iter_mut().zip(&luma[y]).for_each(|(to, &from)| *to = from.into());
                    if y == first || y >> down != (y - 1) >> down {
                        for (to, (plane, offset)) in yuv[1..].iter_mut().zip(&chroma) {
                            let from = &plane[y >> down][*offset..];
                            (0..width).for_each(|x| to[x] = from[(x >> across) * step].into());
                        }
                    }
                    for (channel, output) in
                        [&mut red, &mut green, &mut blue].into_iter().enumerate()
                    {
                        mix(mixing, channel, &yuv, output);
                    }
                    let pixels = red.iter().zip(&green).zip(&blue);
                    for (pixel, ((&r, &g), &b)) in row.as_chunks_mut().0.iter_mut().zip(pixels) {
                        *pixel = [r, g, b];
                    }
                }
            },
        );
    });
    Ok(())
}

pub(super) fn of_rgb<T: Level>(
    rgb: ImageView<'_>,
    mixing: &Mixing,
    [luma, u, v]: &mut [Image; 3],
) -> Result<()> {
    let (source, columns, rows) = (rgb.rows::<T>()?, u.width(), u.height());
    let (width, last_row, step) =
        (rgb.width(), rgb.height() - 1, rows_per_strip(rows, 64 * columns));
    let chroma = u.rows_mut::<T>()?.strips(step).zip(v.rows_mut::<T>()?.strips(step));
    let strips = luma.rows_mut::<T>()?.strips(2 * step).zip(chroma);
    for_each_part(rows.div_ceil(step), strips, &|index, (mut luma, (u, v))| {
        let mut pixels: Channels = std::array::from_fn(|_| vec![0.0; 2 * columns]);
        let mut sums: Channels = std::array::from_fn(|_| vec![0.0; columns]);
        vectorized(
            #[inline(always)]
            || {
                for (row, (u, v)) in (index * step..).zip(u.zip(v)) {
                    sums.iter_mut().for_each(|it| it.fill(0.0));
                    for y in [2 * row, 2 * row + 1] {
                        let [red, green, blue] = &mut pixels;
                        let apart = red.iter_mut().zip(green).zip(blue);
                        for (((r, g), b), pixel) in apart.zip(source[y.min(last_row)].as_chunks().0)
                        {
                            let &[from_r, from_g, from_b]: &[T; 3] = pixel;
                            (*r, *g, *b) = (from_r.into(), from_g.into(), from_b.into());
                        }
                        for (sums, channel) in sums.iter_mut().zip(&mut pixels) {
                            let edge = channel[width - 1];
                            channel[width..].fill(edge);
                            for (sum, [left, right]) in sums.iter_mut().zip(channel.as_chunks().0) {
                                *sum += left + right;
                            }
                        }
                        mix(mixing, 0, &pixels, luma.next().unwrap_or_default());
                    }
                    mix(mixing, 1, &sums, u);
                    mix(mixing, 2, &sums, v);
                }
            },
        );
    });
    Ok(())
}
