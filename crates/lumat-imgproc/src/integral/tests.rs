use lumat_core::SampleType::{F16, I8, I16, U8, U16};
use lumat_core::testing::{
    Random, Window, assert_close, devices, gpu, image_of, noise, passes_in_child, values,
};
use lumat_core::{Device, Image, PixelFormat, Rect};

use super::*;

/// Each result is the one above it plus the sum of its row so far.
fn reference(image: &Image, options: &Integral, result: SampleType) -> Image {
    let (Size { width, height }, channels, samples) =
        (image.size(), image.channels(), values(image));
    let stride = (width + 1) * channels;
    let mut sums = vec![0.0; stride * (height + 1)];
    for (y, row) in samples.chunks(width * channels).enumerate() {
        let mut left = [0.0; 4];
        for (at, sample) in row.iter().enumerate() {
            left[at % channels] += if options.squared { sample * sample } else { *sample };
            let above = y * stride + channels + at;
            sums[above + stride] = sums[above] + left[at % channels];
        }
    }
    image_of((width + 1, height + 1), image.format().with_sample(result), &sums)
}

#[test]
fn views_of_every_type_match_the_reference() {
    let mut random = Random::new(1);
    for (size, channels, sample, squared, result) in [
        ((600_000, 1), 1, U8, false, I32),
        ((1, 600_000), 1, U8, false, I32),
        ((8200, 35), 1, U8, false, I32),
        ((37, 4200), 3, U8, false, I32),
        ((2100, 49), 4, U8, true, F64),
        ((181, 181), 1, U8, true, I32),
        ((131, 67), 2, I8, false, I32),
        ((1100, 33), 3, U16, true, F64),
        ((257, 100), 1, I16, false, I32),
        ((131, 67), 1, I32, false, F32),
        ((131, 67), 2, F16, false, F64),
        ((1100, 40), 3, F32, true, F64),
        ((1100, 40), 4, F64, false, F64),
    ] {
        let image =
            noise(size, PixelFormat::from_channels(channels, sample).unwrap(), random.bits());
        let options = Integral::default().squared(squared).r#type(result);
        let expected = reference(&image, &options, result);
        for device in devices() {
            let source = Window::holding(&image, device, &mut random);
            let mut target = Window::new(expected.size(), expected.format(), device, &mut random);
            integral_into(source.view(), target.view_mut(), &options).unwrap();
            let within = if sample.is_float() { 1e-12 } else { 0.0 };
            assert_close(target.view(), &expected, within, &format!("{options:?}"));
            target.assert_guards_intact("integral");
        }
    }
}

#[test]
fn floats_do_not_depend_on_the_threads() {
    passes_in_child(&[("RAYON_NUM_THREADS", "5")], || {
        let image = noise((701, 900), PixelFormat::GRAY8.with_sample(F64), 1);
        let whole = integral(&image, &Integral::default()).unwrap();
        // The columns' sums down, and then those across, in one thread's order.
        let (mut columns, mut expected) = ([0.0; 701], vec![0.0; 702]);
        for row in values(&image).chunks(701) {
            expected.push(0.0);
            for (column, sample) in columns.iter_mut().zip(row) {
                *column += sample;
                expected.push(expected[expected.len() - 1] + *column);
            }
        }
        assert!(values(&whole) == expected);
    });
}

#[test]
fn an_infinity_reaches_only_what_lies_after_it() {
    let mut samples = vec![1.0; 40 * 40];
    samples[20 * 40 + 19] = f64::INFINITY;
    let image = image_of((40, 40), PixelFormat::GRAY8.with_sample(F32), &samples);
    for device in devices() {
        let found = values(&integral(&image.to(device).unwrap(), &Integral::default()).unwrap());
        for (at, found) in found.into_iter().enumerate() {
            let (x, y) = (at % 41, at / 41);
            assert_eq!(found, if x > 19 && y > 20 { f64::INFINITY } else { (x * y) as f64 });
        }
    }
}

#[test]
fn the_largest_image_that_fits_is_summed_and_the_next_refused() {
    for device in devices() {
        let white = |size| Image::full(size, PixelFormat::GRAY8, device, 255.0).unwrap();
        let sums = integral(&white((2048, 4112)), &Integral::default()).unwrap();
        assert_eq!(
            values(sums.crop(Rect::new(2048, 4112, 1, 1)).unwrap()),
            [255.0 * 2048.0 * 4112.0]
        );
        let larger = white((2048, 4113));
        let sums = integral(&larger, &Integral::default()).unwrap();
        assert_eq!(
            values(sums.crop(Rect::new(2048, 4113, 1, 1)).unwrap()),
            [255.0 * 2048.0 * 4113.0]
        );
        let error = integral(&larger, &Integral::default().r#type(I32)).unwrap_err().to_string();
        assert!(error.starts_with("integral: ") && error.ends_with("use type=f64"), "{error}");
    }
}

#[test]
fn results_past_4_gib_reach_their_last_row() {
    let Some(device) = gpu() else { return };
    let image = Image::full((24000, 24000), PixelFormat::GRAY8, device, 255.0).unwrap();
    let sums = integral(&image, &Integral::default().squared(true)).unwrap();
    assert_eq!(
        values(sums.crop(Rect::new(24000, 24000, 1, 1)).unwrap()),
        [(255.0f64 * 24000.0).powi(2)]
    );
}

#[test]
fn types_that_cannot_hold_sums_are_refused() {
    for (sample, squared, result, remedy) in [
        (U8, false, U16, "use type=f32"),
        (F32, false, I32, "use type=f32"),
        (I32, true, F64, "`convert type=f64` first"),
    ] {
        let image =
            Image::zeros((2, 2), PixelFormat::GRAY8.with_sample(sample), Device::Cpu).unwrap();
        let error =
            integral(&image, &Integral::default().squared(squared).r#type(result)).unwrap_err();
        assert!(error.to_string().contains(remedy), "{error}");
    }
}
