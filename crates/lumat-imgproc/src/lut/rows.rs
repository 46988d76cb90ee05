//! Rows through tables.

use bytemuck::Pod;
use lumat_core::cpu::fearless_simd::prelude::*;
use lumat_core::cpu::fearless_simd::u8x64;
use lumat_core::{PixelFormat, cpu, with_simd};

/// Replaces each byte by its entry among the 256 of `table`.
pub(crate) fn look_up_bytes(table: &[u8], input: &[u8], output: &mut [u8]) {
    with_simd!(simd => bytes(simd, table, input, output));
}

#[inline(always)]
fn bytes<S: Simd>(simd: S, table: &[u8], input: &[u8], output: &mut [u8]) {
    // AVX-512 and NEON look up 64 entries and more at once; shuffles of 16 lose to plain loads.
    if size_of::<S::u8s>() < 64 && !cfg!(target_arch = "aarch64") {
        return entries::<u8, u8, 1>(table, input, output);
    }
    let quarter = |index: usize| &table[64 * index..][..64];
    let (a, b) = (u8x64::from_slice(simd, quarter(0)), u8x64::from_slice(simd, quarter(1)));
    let (c, d) = (u8x64::from_slice(simd, quarter(2)), u8x64::from_slice(simd, quarter(3)));
    cpu::map_blocks(
        input,
        output,
        #[inline(always)]
        |input: &[u8; 64], output: &mut [u8; 64]| {
            let index = u8x64::from_slice(simd, input);
            let within_half = index & 127;
            let (low, high) =
                (a.concat_swizzle_dyn(b, within_half), c.concat_swizzle_dyn(d, within_half));
            index.simd_eq(within_half).select(low, high).store_slice(output);
        },
    );
}

/// The entries of a table for indices of type `I`, cut so that no index needs a check.
#[inline(always)]
fn checked<I, E: Pod>(table: &[u8]) -> &[E] {
    &bytemuck::cast_slice(table)[..1 << (8 * size_of::<I>())]
}

/// Replaces each index by a whole entry of `N` samples.
#[inline(never)]
fn entries<I: Pod + Into<usize>, T: Pod, const N: usize>(
    table: &[u8],
    input: &[u8],
    output: &mut [u8],
) {
    let table = checked::<I, [T; N]>(table);
    let results = bytemuck::cast_slice_mut::<u8, [T; N]>(output);
    for (result, &index) in results.iter_mut().zip(bytemuck::cast_slice::<u8, I>(input)) {
        *result = table[index.into()];
    }
}

/// Replaces each of the `N` channels of a pixel from that channel of the table.
fn channels<I: Pod + Into<usize>, T: Pod, const N: usize>(
    table: &[u8],
    input: &[u8],
    output: &mut [u8],
) {
    let table = checked::<I, [T; N]>(table);
    let results = bytemuck::cast_slice_mut::<u8, [T; N]>(output);
    for (result, pixel) in results.iter_mut().zip(bytemuck::cast_slice::<u8, [I; N]>(input)) {
        for channel in 0..N {
            result[channel] = table[pixel[channel].into()][channel];
        }
    }
}

/// A function of a table, a row of indices and a row of results.
pub(super) type Row = fn(&[u8], &[u8], &mut [u8]);

/// The row function for an image and a table of these formats.
pub(super) fn row(image: PixelFormat, table: PixelFormat) -> Row {
    fn of_types<I: Pod + Into<usize>, T: Pod>(image: usize, table: usize) -> Row {
        match (image, table) {
            (_, 1) => entries::<I, T, 1>,
            (1, 2) => entries::<I, T, 2>,
            (1, 3) => entries::<I, T, 3>,
            (1, _) => entries::<I, T, 4>,
            (_, 2) => channels::<I, T, 2>,
            (_, 3) => channels::<I, T, 3>,
            _ => channels::<I, T, 4>,
        }
    }
    fn of_index<I: Pod + Into<usize>>(image: PixelFormat, table: PixelFormat) -> Row {
        let of_size = match table.sample().bytes() {
            1 => of_types::<I, u8>,
            2 => of_types::<I, u16>,
            4 => of_types::<I, u32>,
            _ => of_types::<I, u64>,
        };
        of_size(image.channels(), table.channels())
    }
    match (image.sample().bytes(), table.pixel_bytes()) {
        (1, 1) => look_up_bytes,
        (1, _) => of_index::<u8>(image, table),
        _ => of_index::<u16>(image, table),
    }
}
