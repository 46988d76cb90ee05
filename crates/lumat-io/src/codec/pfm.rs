//! Portable float maps: f32 gray or RGB, bottom row first.

use lumat_core::{ImageView, Result, SampleType, Size, unreadable};

use super::netpbm_text::Words;
use super::{Decoded, Sink, picture_format, write_samples};
use crate::input::{Limits, Source, io_error};
use crate::pixels::{ByteOrder, bytes, bytes_mut};

pub(super) fn decode(source: &mut dyn Source, limits: Limits) -> Result<Decoded> {
    let mut words = Words::new(source);
    let channels = match words.word()? {
        "Pf" => 1,
        "PF" => 3,
        other => return Err(unreadable!("damaged PFM file: it starts with {other:?}")),
    };
    let size = Size::new(words.number("width")?, words.number("height")?);
    // The sign gives the byte order. The magnitude names a unit, and is not applied.
    let scale: f64 = words.number("scale")?;
    let order = if scale < 0.0 { ByteOrder::Little } else { ByteOrder::Big };

    let mut image = limits.allocate_raw(size, picture_format(channels, SampleType::F32)?)?;
    let row_bytes = image.row_bytes();
    let samples = bytes_mut(&mut image)?;
    words.raster(samples, limits)?;
    order.convert(samples, size_of::<f32>());
    let mut rows = samples.chunks_exact_mut(row_bytes);
    while let (Some(top), Some(bottom)) = (rows.next(), rows.next_back()) {
        top.swap_with_slice(bottom);
    }
    Ok(image.into())
}

pub(super) fn encode(sink: &mut dyn Sink, image: ImageView<'_>) -> Result<()> {
    let kind = if image.channels() == 1 { "Pf" } else { "PF" };
    write!(sink, "{kind}\n{} {}\n-1.0\n", image.width(), image.height()).map_err(io_error)?;
    (bytes(image)?.rchunks_exact(image.row_bytes()))
        .try_for_each(|row| write_samples(sink, row, size_of::<f32>(), ByteOrder::Little))
}
