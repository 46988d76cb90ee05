//! Middlebury's flow: a tag, the size, and pairs of f32, all little-endian.

use lumat_core::{ImageView, PixelFormat, Result, SampleType, Size, unreadable};

use super::{Decoded, Sink};
use crate::input::{Limits, Source, io_error};
use crate::pixels::{ByteOrder, bytes_mut};

pub(super) const MAGIC: &[u8] = b"PIEH";
/// A part past this marks a flow as unknown, which in an image is NaN.
pub(crate) const LONGEST: f32 = 1e9;
const UNKNOWN: f32 = 1e10;

pub(crate) fn or_unknown(flow: [f32; 2], unknown: f32) -> [f32; 2] {
    if flow.iter().all(|part| part.abs() <= LONGEST) { flow } else { [unknown; 2] }
}

pub(super) fn decode(source: &mut dyn Source, limits: Limits) -> Result<Decoded> {
    let mut header = [[0; 4]; 3];
    source.read_exact(header.as_flattened_mut()).map_err(io_error)?;
    let [_, width, height] = header.map(i32::from_le_bytes);
    if width < 0 || height < 0 {
        return Err(unreadable!("damaged .flo file: its size is {width}x{height}"));
    }
    let size = Size::new(width as usize, height as usize);
    let mut image = limits.allocate_raw(size, PixelFormat::pairs(SampleType::F32))?;
    let samples = bytes_mut(&mut image)?;
    source.read_exact(samples).map_err(io_error)?;
    ByteOrder::Little.convert(samples, size_of::<f32>());
    for flow in bytemuck::cast_slice_mut(samples) {
        *flow = or_unknown(*flow, f32::NAN);
    }
    Ok(image.into())
}

pub(super) fn encode(sink: &mut dyn Sink, image: ImageView<'_>) -> Result<()> {
    let sides = [image.width(), image.height()].map(|side| (side as i32).to_le_bytes());
    sink.write_all(&[MAGIC, sides.as_flattened()].concat()).map_err(io_error)?;
    image.rows::<f32>()?.try_for_each(|row| {
        let parts = row.as_chunks().0.iter().flat_map(|&flow| or_unknown(flow, UNKNOWN));
        sink.write_all(&Vec::from_iter(parts.flat_map(f32::to_le_bytes))).map_err(io_error)
    })
}
