//! Interleaved pixels to one row for each channel.

use bytemuck::Pod;
use fearless_simd::prelude::*;

use crate::cpu::{BLOCK, load3, vectorized};
use crate::{SampleType, with_simd};

pub(super) fn split(pixels: &[u8], sample: SampleType, planes: &mut [&mut [u8]]) {
    match (sample.bytes(), planes) {
        (_, [only]) => only.copy_from_slice(pixels),
        (1, [first, second, third]) => {
            let blocks = pixels.as_chunks::<{ 3 * BLOCK }>().0;
            with_simd!(simd => for (index, block) in blocks.iter().enumerate() {
                let [a, b, c] = load3(simd, block);
                a.store_slice(&mut first[index * BLOCK..][..BLOCK]);
                b.store_slice(&mut second[index * BLOCK..][..BLOCK]);
                c.store_slice(&mut third[index * BLOCK..][..BLOCK]);
            });
            let done = blocks.len() * BLOCK;
            let mut tails = [first, second, third].map(|plane| &mut plane[done..]);
            split_as::<u8>(&pixels[3 * done..], &mut tails);
        }
        (1, planes) => split_as::<u8>(pixels, planes),
        (2, planes) => split_as::<u16>(pixels, planes),
        (4, planes) => split_as::<u32>(pixels, planes),
        (_, planes) => split_as::<u64>(pixels, planes),
    }
}

fn split_as<T: Pod>(pixels: &[u8], planes: &mut [&mut [u8]]) {
    #[inline(always)]
    fn all<T: Pod, const CHANNELS: usize>(samples: &[T], planes: &mut [&mut [u8]]) {
        let pixels = samples.as_chunks::<CHANNELS>().0;
        let mut planes = planes.iter_mut();
        let rows: [&mut [T]; CHANNELS] = std::array::from_fn(|_| {
            planes.next().map_or(Default::default(), |row| bytemuck::cast_slice_mut(row))
        });
        let mut rows = rows.map(|row| &mut row[..pixels.len()]);
        for (x, pixel) in pixels.iter().enumerate() {
            for (row, &sample) in rows.iter_mut().zip(pixel) {
                row[x] = sample;
            }
        }
    }
    let samples = bytemuck::cast_slice::<u8, T>(pixels);
    vectorized(
        #[inline(always)]
        || match planes.len() {
            2 => all::<T, 2>(samples, planes),
            3 => all::<T, 3>(samples, planes),
            _ => all::<T, 4>(samples, planes),
        },
    );
}
