use lumat_core::SampleType::{F32, F64, I8, I16, U8, U16};
use lumat_core::testing::{assert_refused, assert_same, count_passes, devices, noise, values};
use lumat_core::{Image, Rect};

use super::*;
use crate::elementwise::testing::{check, row};

#[test]
fn each_sample_takes_its_entry() {
    let shapes = [(1, 1), (3, 1), (2, 2), (3, 3), (4, 4), (1, 2), (1, 3), (1, 4)];
    for (index, entry) in [(U8, U8), (I8, F32), (U16, I16), (I16, F64)] {
        for (channels, columns) in shapes {
            let entries = 1 << (8 * index.bytes());
            let images = [
                noise((1031, 1), PixelFormat::from_channels(channels, index).unwrap(), 1),
                noise((16, entries / 16), PixelFormat::from_channels(columns, entry).unwrap(), 2),
            ];
            let [samples, table] = images.each_ref().map(values);
            let format = PixelFormat::from_channels(channels.max(columns), entry).unwrap();
            let mut expected = Vec::new();
            for pixel in samples.chunks(channels) {
                for channel in 0..format.channels() {
                    let place = pixel[channel % channels].rem_euclid(entries as f64) as usize;
                    expected.push(table[place * columns + channel % columns]);
                }
            }
            let call = |it: &[Image]| lut(&it[0], &it[1], &Lut::default());
            check(&format!("{index} to {format}"), &images, &call, (format, &expected), 0.0);
        }
    }
}

#[test]
fn tables_fuse_and_work_in_place() {
    let mirror = row(U8, &(0..=255).rev().map(f64::from).collect::<Vec<_>>());
    for device in devices() {
        let table = mirror.to(device).unwrap();
        let image = noise((129, 7), PixelFormat::RGB8, 1).to(device).unwrap();
        let mut chain = Chain::new(image.view());
        let passes = count_passes(|| {
            (0..3).for_each(|_| Lut::default().extend(&mut chain, &[(&table).into()]).unwrap());
            chain.flush().unwrap();
        });
        assert_eq!(passes, 1);
        let mut mirrored = chain.finish().unwrap();
        lut_in_place(&mut mirrored, &table, &Lut::default()).unwrap();
        assert_same(&mirrored, &image, "mirrored four times");
    }
}

#[test]
fn tables_that_do_not_fit_are_refused() {
    let (table, options) = (row(U8, &[0.0; 256]), Lut::default());
    assert_refused(lut(&row(U16, &[0.0]), &table, &options), "65536 pixels, not 256x1");
    assert_refused(lut(&row(F32, &[0.0]), &table, &options), "`convert` it");
    let [rgb, rgba] = [PixelFormat::RGB8, PixelFormat::RGBA8].map(|it| noise((16, 16), it, 1));
    assert_refused(lut(&rgb, &rgba, &options), "same number of channels");
    let wide = noise((17, 16), PixelFormat::GRAY8, 1);
    assert_refused(lut(&rgb, wide.crop(Rect::new(0, 0, 16, 16)).unwrap(), &options), "gaps");
    for &device in &devices()[1..] {
        assert_refused(lut(&rgb.to(device).unwrap(), &table, &options), "copy it there");
    }
}
