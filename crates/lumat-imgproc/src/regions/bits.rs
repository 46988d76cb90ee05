//! Rows of bits on the CPU.

use fearless_simd::prelude::*;
use fearless_simd::{mask8x64, u8x64};
use lumat_core::cpu::set_bits;
use lumat_core::{ImageView, Result, Sample, SampleType, with_sample_type, with_simd};

/// Sets the bits of the bytes that are above `level`, and clears the rest.
pub(crate) fn pack(bytes: &[u8], level: u8, words: &mut [u64]) {
    let (whole, rest) = bytes.as_chunks::<64>();
    with_simd!(simd => for (word, bytes) in words.iter_mut().zip(whole) {
        *word = u8x64::from_slice(simd, bytes).simd_gt(level).to_bitmask();
    });
    if let Some(last) = words.get_mut(whole.len()) {
        *last = rest.iter().rfold(0, |word, &byte| word << 1 | u64::from(byte > level));
    }
}

/// Writes 255 for each set bit, and 0 for the rest.
pub(crate) fn unpack(words: &[u64], bytes: &mut [u8]) {
    let (whole, rest) = bytes.as_chunks_mut::<64>();
    for (bit, byte) in rest.iter_mut().enumerate() {
        *byte = 255 * (words[whole.len()] >> bit & 1) as u8;
    }
    with_simd!(simd => for (&word, bytes) in words.iter().zip(whole) {
        let (set, clear) = (u8x64::splat(simd, 255), u8x64::splat(simd, 0));
        mask8x64::from_bitmask(simd, word).select(set, clear).store_slice(bytes);
    });
}

/// A function that gives row `y` as bytes that are zero where the pixels are. It may use the buffer.
pub(crate) type MaskRows<'a> = Box<dyn for<'b> Fn(usize, &'b mut Vec<u8>) -> &'b [u8] + Sync + 'a>;

/// The rows of `image`, one channel of any type.
pub(crate) fn mask_rows(image: ImageView<'_>) -> Result<MaskRows<'_>> {
    fn of<T: Sample + Default>(image: ImageView<'_>) -> Result<MaskRows<'_>> {
        let rows = image.rows::<T>()?;
        Ok(Box::new(move |y, bytes| {
            bytes.clear();
            if T::TYPE == SampleType::U8 {
                bytes.extend_from_slice(bytemuck::cast_slice(&rows[y]));
            } else {
                bytes.extend(rows[y].iter().map(|&sample| u8::from(sample != T::default())));
            }
            bytes
        }))
    }
    with_sample_type!(image.sample(), T => of::<T>(image))
}

/// Each word of a row, and the same moved one pixel to the right.
#[inline(always)]
pub(crate) fn with_left_neighbours(row: &[u64]) -> impl Iterator<Item = (u64, u64)> {
    let mut carry = 0;
    row.iter().map(move |&word| (word, word << 1 | std::mem::replace(&mut carry, word >> 63)))
}

/// How many of the bits up to and including `bit` are set.
#[inline(always)]
pub(crate) fn count_through(word: u64, bit: usize) -> u32 {
    (word << (63 - bit)).count_ones()
}

/// The first pixel of each run of a row, and the one after its last. `ends` is the buffer.
pub(crate) fn runs<'a>(row: &[u64], ends: &'a mut Vec<u32>) -> &'a [[u32; 2]] {
    ends.clear();
    for (index, (word, left)) in with_left_neighbours(row).enumerate() {
        ends.extend(set_bits(word ^ left).map(|bit| (64 * index + bit) as u32));
    }
    if ends.len() % 2 == 1 {
        ends.push(64 * row.len() as u32);
    }
    ends.as_chunks().0
}
