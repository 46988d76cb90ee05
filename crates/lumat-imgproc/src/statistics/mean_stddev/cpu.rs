//! Bands of rows in parallel, merged in order.

use bytemuck::cast_slice;
use lumat_core::{Result, Sample, SampleType, f16};

use super::pieces::{add_bytes, add_floats, add_shorts, add_words};
use super::totals::Totals;
use crate::statistics::reduction::Measured;
use crate::statistics::reduction::cpu::{HostRows, in_bands};

/// A function that adds a piece of a row to each channel's totals.
enum Add<T, S> {
    /// It applies the mask itself.
    Masking(fn(&[T], Option<&[u8]>, &mut [S])),
    /// It is given the pixels under the mask.
    All(fn(&[T], &mut [S])),
}

/// The means, and then the deviations.
pub(super) fn measure(input: Measured<'_>) -> Result<Vec<f64>> {
    let found = match input.image.sample() {
        SampleType::U8 => totals(input, Add::Masking(add_bytes)),
        SampleType::I8 => totals(input, Add::All(add_shorts::<i8>)),
        SampleType::U16 => totals(input, Add::All(add_shorts::<u16>)),
        SampleType::I16 => totals(input, Add::All(add_shorts::<i16>)),
        SampleType::I32 => totals(input, Add::All(add_words::<i32>)),
        SampleType::F16 => totals(input, Add::All(add_floats::<f16>)),
        SampleType::F32 => totals(input, Add::All(add_floats::<f32>)),
        _ => totals(input, Add::All(add_floats::<f64>)),
    }?;
    let found = &found[..input.image.channels()];
    Ok((0..2).flat_map(|index| found.iter().map(move |of_channel| of_channel[index])).collect())
}

/// Each channel's mean and deviation.
fn totals<T: Sample, S: Totals>(input: Measured<'_>, add: Add<T, S>) -> Result<[[f64; 2]; 4]> {
    let rows = HostRows::for_sums(input)?;
    let bands = in_bands(input.image, 1, &|band, _| {
        let (mut found, mut kept) = ([S::default(); 4], Vec::new());
        let totals = &mut found[..input.image.channels()];
        for piece in rows.pieces(band) {
            let samples = cast_slice(piece.samples);
            match (&add, piece.mask) {
                (Add::Masking(add), mask) => add(samples, mask, totals),
                (Add::All(add), None) => add(samples, totals),
                (Add::All(add), Some(mask)) => add(keep(samples, mask, &mut kept), totals),
            }
        }
        found
    });
    let mut whole = [S::default(); 4];
    for band in bands {
        whole.iter_mut().zip(band).for_each(|(whole, band)| whole.merge(band));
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
