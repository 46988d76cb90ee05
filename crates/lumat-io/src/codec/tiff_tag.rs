//! Finds one number in the first directory of a TIFF structure, which an EXIF block is too.

use std::ops::Range;

use crate::pixels::ByteOrder;

pub(crate) const PHOTOMETRIC_INTERPRETATION: u64 = 262;
pub(crate) const ORIENTATION: u64 = 274;

/// A tag's value, and the bytes of the structure that spell it.
pub(crate) struct Found {
    pub(crate) value: u64,
    pub(crate) bytes: Range<usize>,
    pub(crate) order: ByteOrder,
}

pub(crate) fn find(tiff: &[u8], tag: u64) -> Option<Found> {
    let order = match tiff.get(..2)? {
        b"II" => ByteOrder::Little,
        b"MM" => ByteOrder::Big,
        _ => return None,
    };
    let number = |at: usize, bytes: usize| Some(order.number(tiff.get(at..)?.get(..bytes)?));
    let is_big_tiff = number(2, 2)? == 43;
    let (offset_bytes, count_bytes) = if is_big_tiff { (8, 8) } else { (4, 2) };
    let directory = number(offset_bytes, offset_bytes)? as usize;
    let entries = number(directory, count_bytes)? as usize;

    // An entry is a tag and a type of two bytes each, then a count and a value as wide as offsets.
    let starts = (directory + count_bytes..tiff.len()).step_by(4 + 2 * offset_bytes);
    let entry = starts.take(entries).find(|&entry| number(entry, 2) == Some(tag))?;
    let value_bytes = match number(entry + 2, 2)? {
        3 => 2,
        4 => 4,
        _ => return None,
    };
    let at = entry + 4 + offset_bytes;
    Some(Found { value: number(at, value_bytes)?, bytes: at..at + value_bytes, order })
}
