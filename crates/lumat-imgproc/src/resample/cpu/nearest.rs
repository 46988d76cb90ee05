//! Picking pixels of any type out of a row.

use crate::resample::axis::Axis;

pub(super) fn across(axis: &Axis, pixel_bytes: usize, row: &[u8], output: &mut [u8]) {
    let records = axis.float.as_chunks::<2>().0;
    match pixel_bytes {
        1 => pick::<1>(records, row, output),
        2 => pick::<2>(records, row, output),
        3 => pick::<3>(records, row, output),
        4 => pick::<4>(records, row, output),
        12 => pick::<12>(records, row, output),
        size => {
            for (pixel, [x, _]) in output.chunks_exact_mut(size).zip(records) {
                pixel.copy_from_slice(&row[*x as usize * size..][..size]);
            }
        }
    }
}

fn pick<const SIZE: usize>(records: &[[i32; 2]], row: &[u8], output: &mut [u8]) {
    let pixels = row.as_chunks::<SIZE>().0;
    for (pixel, [x, _]) in output.as_chunks_mut::<SIZE>().0.iter_mut().zip(records) {
        *pixel = pixels[*x as usize];
    }
}
