//! Bands of rows in parallel, merged in order.

use std::sync::OnceLock;

use lumat_core::{Image, ImageView, Result, Sample, SampleType, cpu, f16};

use super::pieces::{PIECE, add_bytes, add_floats, add_shorts, add_words};
use super::totals::Totals;

/// Bands do not depend on the number of threads, so neither does the order of a float sum.
const BAND_BYTES: usize = 256 << 10;

/// A function that adds a piece of a row to each channel's totals.
enum Add<T, S> {
    /// It applies the mask itself.
    Masking(fn(&[T], Option<&[u8]>, &mut [S])),
    /// It is given the pixels under the mask.
    All(fn(&[T], &mut [S])),
}

pub(super) fn measure(
    image: ImageView<'_>,
    mask: Option<ImageView<'_>>,
    result: &mut Image,
) -> Result<()> {
    let found = match image.sample() {
        SampleType::U8 => totals(image, mask, Add::Masking(add_bytes)),
        SampleType::I8 => totals(image, mask, Add::All(add_shorts::<i8>)),
        SampleType::U16 => totals(image, mask, Add::All(add_shorts::<u16>)),
        SampleType::I16 => totals(image, mask, Add::All(add_shorts::<i16>)),
        SampleType::I32 => totals(image, mask, Add::All(add_words::<i32>)),
        SampleType::F16 => totals(image, mask, Add::All(add_floats::<f16>)),
        SampleType::F32 => totals(image, mask, Add::All(add_floats::<f32>)),
        _ => totals(image, mask, Add::All(add_floats::<f64>)),
    }?;
    for (index, row) in result.rows_mut::<f64>()?.enumerate() {
        row.iter_mut().zip(found).for_each(|(number, of_channel)| *number = of_channel[index]);
    }
    Ok(())
}

/// Each channel's mean and deviation.
fn totals<T: Sample, S: Totals>(
    image: ImageView<'_>,
    mask: Option<ImageView<'_>>,
    add: Add<T, S>,
) -> Result<[[f64; 2]; 4]> {
    let (rows, mask) = (image.rows::<T>()?, mask.map(ImageView::rows::<u8>).transpose()?);
    let (height, channels) = (image.height(), image.channels());
    let band_rows = BAND_BYTES.div_ceil(image.row_bytes());
    let bands = vec![OnceLock::new(); height.div_ceil(band_rows)];
    cpu::for_each_strip(bands.len(), BAND_BYTES, &|strip| {
        let mut kept = Vec::new();
        for band in strip {
            let mut found = [S::default(); 4];
            let totals = &mut found[..channels];
            for y in band * band_rows..height.min((band + 1) * band_rows) {
                let mut masks = mask.iter().flat_map(|mask| mask[y].chunks(PIECE));
                for samples in rows[y].chunks(PIECE * channels) {
                    match (&add, masks.next()) {
                        (Add::Masking(add), mask) => add(samples, mask, totals),
                        (Add::All(add), None) => add(samples, totals),
                        (Add::All(add), Some(mask)) => add(keep(samples, mask, &mut kept), totals),
                    }
                }
            }
            bands[band].get_or_init(|| found);
        }
    });
    let mut whole = [S::default(); 4];
    for band in bands.iter().filter_map(OnceLock::get) {
        whole.iter_mut().zip(band).for_each(|(whole, &band)| whole.merge(band));
    }
    Ok(whole.map(S::finish))
}

/// The pixels under the mask, gathered in `kept`.
fn keep<'a, T: Sample>(samples: &[T], mask: &[u8], kept: &'a mut Vec<T>) -> &'a [T] {
    fn gather<T: Copy, const CHANNELS: usize>(samples: &[T], mask: &[u8], kept: &mut [T]) -> usize {
        let (kept, mut count) = (kept.as_chunks_mut::<CHANNELS>().0, 0);
        for (&pixel, &set) in samples.as_chunks().0.iter().zip(mask) {
            // A pixel that is left out is written over, which spares a branch that noise would defeat.
            kept[count] = pixel;
            count += usize::from(set != 0);
        }
        count * CHANNELS
    }
    kept.resize(samples.len(), T::default());
    let gather = [gather::<T, 1>, gather::<T, 2>, gather::<T, 3>, gather::<T, 4>];
    let length = gather[samples.len() / mask.len() - 1](samples, mask, kept);
    &kept[..length]
}
