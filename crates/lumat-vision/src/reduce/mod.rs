//! The linear resize that OpenCV's detectors use, `INTER_LINEAR_EXACT`: weights of 8 bits, and one
//! rounding. `resize` differs from it by a level in 1% of pixels, which is enough to change weak hits.

use lumat_core::cpu::{for_each_strip_of, vectorized};
use lumat_core::gpu::Source;
use lumat_core::kernel::{BuiltIn, on_device};
use lumat_core::{ImageView, ImageViewMut, Result, Size, arguments, cuda_source};

use crate::common::HEADER;
use crate::launches::over_tiles;

static SOURCE: Source = cuda_source!("reduce_image.cu", includes: [HEADER]);
// SAFETY: the kernel begins with the wait.
static KERNEL: BuiltIn = unsafe { BuiltIn::starting_early(&SOURCE, "reduce_image") };

/// As in reduce_image.cu.
const TILE: Size = Size::new(64, 16);
const ONE: u32 = 256;

/// Fills `target`, which is no larger, from an image of u8.
pub(crate) fn reduce(image: ImageView<'_>, mut target: ImageViewMut<'_>) -> Result<()> {
    let step = |from: usize, to: usize| 1.0 / (to as f64 / from as f64);
    let steps = [step(image.width(), target.width()), step(image.height(), target.height())];
    let launch = over_tiles(target.size(), TILE);
    on_device(
        image.device(),
        &mut target,
        // SAFETY: the kernel clamps what it reads, and checks what it writes.
        |target| unsafe {
            KERNEL.launch(
                &[image.format().into()],
                &launch,
                &arguments![image, steps[0], steps[1], target],
            )
        },
        |target| on_cpu(image, steps, target.view_mut()),
    )
}

/// The first of two pixels, and the weight of the second.
fn taps(index: usize, step: f64) -> (usize, u32) {
    let place = step * (index as f64 + 0.5) - 0.5;
    (place as usize, ((place - (place as usize) as f64) * f64::from(ONE)).round_ties_even() as u32)
}

fn on_cpu(image: ImageView<'_>, [across, down]: [f64; 2], target: ImageViewMut<'_>) -> Result<()> {
    let (source, channels, length) = (image.rows::<u8>()?, image.channels(), image.row_bytes());
    let columns = (0..target.width()).map(|x| taps(x, across));
    let (places, weights): (Vec<_>, Vec<_>) = columns
        .flat_map(|(x, weight)| (0..channels).map(move |c| ((x * channels + c) as u32, weight)))
        .unzip();
    for_each_strip_of(target.rows_mut::<u8>()?, 4 * length, &|first, rows| {
        let (mut line, mut pairs) = (vec![0u16; length + channels], vec![[0u16; 2]; places.len()]);
        for (y, row) in (first..).zip(rows) {
            let (top, weight) = taps(y, down);
            let (upper, lower) = (&source[top], &source[(top + 1).min(source.len() - 1)]);
            vectorized(
                #[inline(always)]
                || {
                    for (sum, (&upper, &lower)) in line.iter_mut().zip(upper.iter().zip(lower)) {
                        *sum = u16::from(upper) * (ONE - weight) as u16
                            + u16::from(lower) * weight as u16;
                    }
                    // A place on the last pixel gives the one after it no weight.
                    let gathered = pairs.iter_mut().zip(places.iter().map(|&at| at as usize));
                    match channels {
                        1 => {
                            gathered.for_each(|(pair, at)| pair.copy_from_slice(&line[at..at + 2]))
                        }
                        _ => {
                            gathered.for_each(|(pair, at)| *pair = [line[at], line[at + channels]])
                        }
                    }
                    for (pixel, (&[left, right], &weight)) in
                        row.iter_mut().zip(pairs.iter().zip(&weights))
                    {
                        let sum = u32::from(left) * (ONE - weight) + u32::from(right) * weight;
                        *pixel = ((sum + ONE * ONE / 2) / (ONE * ONE)) as u8;
                    }
                },
            );
        }
    });
    Ok(())
}
