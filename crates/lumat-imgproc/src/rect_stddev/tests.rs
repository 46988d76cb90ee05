use lumat_core::SampleType::{F64, U16};
use lumat_core::testing::{Random, Window, assert_same, devices, image_of, noise, values};
use lumat_core::{Image, PixelFormat};

use super::*;

/// Two passes over each window. A constant border is 0.
fn reference(image: &Image, window: Size, border: Border) -> Vec<f64> {
    let (Size { width, height }, channels, samples) =
        (image.size(), image.channels(), values(image));
    let deviation = |at: usize| {
        let (x, y) = (at / channels % width, at / channels / width);
        let fold = |place: usize, side: usize, length| {
            border.fold(place as isize - side as isize / 2, length)
        };
        let taps = (0..window.area()).map(|tap| {
            let column = fold(x + tap % window.width, window.width, width);
            let row = fold(y + tap / window.width, window.height, height);
            column
                .zip(row)
                .map_or(0.0, |(x, y)| samples[(y * width + x) * channels + at % channels])
        });
        let mean = taps.clone().sum::<f64>() / window.area() as f64;
        (taps.map(|tap| (tap - mean).powi(2)).sum::<f64>() / window.area() as f64).sqrt()
    };
    (0..samples.len()).map(deviation).collect()
}

#[test]
fn every_type_and_border_matches_the_reference() {
    let mut random = Random::new(1);
    let mut cases = vec![
        ((600_000, 1), 1, U8, (3, 1), Border::Reflect101),
        ((1, 600_000), 1, U8, (1, 2), Border::Reflect101),
        ((600, 70), 3, U8, (7, 6), Border::Reflect),
        ((131, 40), 1, U16, (2, 35), Border::Replicate),
        ((261, 9), 2, I16, (31, 1), Border::Wrap),
        ((17, 9), 2, I8, (4, 4), Border::Constant),
        ((17, 9), 1, I32, (1, 1), Border::Wrap),
        ((17, 9), 1, F16, (3, 3), Border::Wrap),
        ((261, 9), 3, F32, (6, 5), Border::Reflect101),
        ((131, 2), 4, F64, (255, 3), Border::Reflect),
    ];
    cases.extend(Border::ALL.iter().map(|&border| ((3, 2), 1, U8, (255, 255), border)));
    for (size, channels, sample, window, border) in cases {
        let image =
            noise(size, PixelFormat::from_channels(channels, sample).unwrap(), random.bits());
        let expected = reference(&image, window.into(), border);
        let options = RectStddev::default().size(window).border(border);
        for device in devices() {
            let source = Window::holding(&image, device, &mut random);
            let found = values(&rect_stddev(source.view(), &options).unwrap());
            let errors =
                found.iter().zip(&expected).map(|(found, expected)| (found - expected).abs());
            let wrong =
                errors.filter(|error| error.is_nan() || *error > 1e-6 * sample.full_scale());
            assert_eq!(wrong.count(), 0, "{image:?} on {device} with {options:?}");
        }
    }
}

#[test]
fn the_brightest_flat_image_gives_zero_in_the_largest_window() {
    for device in devices() {
        for sample in [U8, U16] {
            let format = PixelFormat::GRAY8.with_sample(sample);
            let image = Image::full((9, 9), format, device, sample.full_scale()).unwrap();
            let found = rect_stddev(&image, &RectStddev::default().size(MAX_SIDE)).unwrap();
            assert_eq!(values(&found), [0.0; 81]);
        }
    }
}

#[test]
fn a_constant_border_is_stored_as_the_images_type() {
    for device in devices() {
        for (sample, given, held) in
            [(U8, 1e3, 255.0), (I8, 1e3, 127.0), (I32, 7.25, 7.0), (F16, 2048.5, 2048.0)]
        {
            let format = PixelFormat::GRAY8.with_sample(sample);
            let image = Image::full((1, 1), format, device, held).unwrap();
            let options = RectStddev::default().border(Border::Constant).border_value(given);
            assert_eq!(values(&rect_stddev(&image, &options).unwrap()), [0.0], "{sample}");
        }
    }
}

#[test]
fn a_wild_sample_spoils_only_its_own_windows() {
    let format = PixelFormat::GRAY8.with_sample(F32);
    for device in devices() {
        for (wild, spoilt) in
            [(f64::NAN, f64::NAN), (f64::INFINITY, f64::NAN), (2f64.powi(100), 2f64.powi(99))]
        {
            for (size, window) in [((6, 1), (2, 1)), ((1, 6), (1, 2))] {
                let image =
                    image_of(size, format, &[1.0, 3.0, wild, 1.0, 3.0, 1.0]).to(device).unwrap();
                let found = rect_stddev(&image, &RectStddev::default().size(window)).unwrap();
                let expected = image_of(size, format, &[1.0, 1.0, spoilt, spoilt, 1.0, 1.0]);
                assert_same(&found, &expected, &format!("{wild} on {device}"));
            }
        }
    }
}

#[test]
fn windows_past_the_limit_are_refused() {
    let image = noise((4, 4), PixelFormat::GRAY8, 1);
    for window in [(0, 3), (3, 256)] {
        let error = rect_stddev(&image, &RectStddev::default().size(window)).unwrap_err();
        assert!(error.to_string().contains("sides from 1 to 255"), "{error}");
    }
}
