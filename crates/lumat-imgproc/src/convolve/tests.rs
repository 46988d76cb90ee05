use lumat_core::testing::{
    Random, Window, assert_close, assert_refused, devices, image_of, noise, values,
};
use lumat_core::{Image, PixelFormat, Size};

use super::*;
use crate::elementwise::testing::row;

#[test]
fn the_kernel_is_turned_unless_it_correlates() {
    for device in devices() {
        let [image, kernel] = [&[0.0, 0.0, 1.0, 0.0, 0.0][..], &[1.0, 2.0, 3.0]]
            .map(|samples| row(SampleType::U8, samples).to(device).unwrap());
        for (correlate, expected) in [(false, [1.0, 2.0, 3.0]), (true, [3.0, 2.0, 1.0])] {
            let options = Convolve::default().correlate(correlate);
            assert_eq!(values(&convolve(&image, &kernel, &options).unwrap()), expected);
        }
    }
}

#[test]
fn direct_sums_and_spectra_give_the_definition() {
    use SampleType::{F32, F64, I16, U8};
    let random = &mut Random::new(1);
    for (size, window, channels, sample, tap) in [
        ((2101, 20), (3, 2), 1, F32, F32),
        ((300, 37), (5, 9), 3, U8, F32),
        ((150, 45), (7, 11), 1, U8, U8),
        ((190, 100), (21, 19), 1, F32, F32),
        ((90, 70), (17, 23), 3, U8, F32),
        ((70, 60), (30, 11), 2, F64, I16),
        ((45, 33), (45, 33), 1, F32, F32),
        ((3000, 1), (400, 1), 1, F32, F32),
        ((1, 3000), (1, 400), 1, F32, F32),
    ] {
        let image = noise(size, PixelFormat::from_channels(channels, sample).unwrap(), 1);
        let kernel = noise(window, PixelFormat::GRAY8.with_sample(tap), 2);
        let (samples, taps) = (values(&image), values(&kernel));
        let places = Size::new(size.0 - window.0 + 1, size.1 - window.1 + 1);
        let sum_at = |index: usize| {
            let (x, y) = (index % (places.width * channels), index / (places.width * channels));
            let product = |(tap, weight): (usize, &f64)| {
                weight * samples[((y + tap / window.0) * size.0 + tap % window.0) * channels + x]
            };
            taps.iter().rev().enumerate().map(product).sum::<f64>()
        };
        let sums: Vec<_> = (0..places.area() * channels).map(sum_at).collect();
        let expected = image_of(places, image.format().with_sample(sample.exact_float()), &sums);
        for device in devices() {
            let case = format!("{kernel:?} on {image:?} on {device}");
            let [image, kernel] = [&image, &kernel].map(|it| Window::holding(it, device, random));
            let mut target = Window::new(places, expected.format(), device, random);
            convolve_into(image.view(), kernel.view(), target.view_mut(), &Convolve::default())
                .unwrap();
            assert_close(target.view(), &expected, if sample == F64 { 1e-9 } else { 1e-5 }, &case);
            target.assert_guards_intact(&case);
        }
    }
}

#[test]
fn a_kernel_of_nearly_the_whole_image_loses_no_digits() {
    let format = PixelFormat::GRAY8.with_sample(SampleType::F32);
    for device in devices() {
        for (size, window) in [((300, 300), (280, 299)), ((600_000, 1), (599_990, 1))] {
            let weight = 1.0 / (window.0 * window.1) as f64;
            let image = Image::full(size, format, device, 0.7).unwrap();
            let kernel = Image::full(window, format, device, weight).unwrap();
            let means = values(&convolve(&image, &kernel, &Convolve::default()).unwrap());
            assert!(means.iter().all(|mean| (mean - 0.7).abs() < 0.7e-5), "{means:?} on {device}");
        }
    }
}

#[test]
fn a_small_kernel_keeps_nan_to_itself() {
    for device in devices() {
        let [image, kernel] = [&[1.0, 2.0, f64::NAN, 3.0, 4.0][..], &[1.0, 1.0]]
            .map(|samples| row(SampleType::F32, samples).to(device).unwrap());
        let sums = convolve(&image, &kernel, &Convolve::default()).unwrap();
        assert_close(&sums, &row(SampleType::F32, &[3.0, f64::NAN, f64::NAN, 7.0]), 0.0, "NaN");
    }
}

#[test]
fn a_kernel_has_one_channel() {
    let image = noise((4, 4), PixelFormat::RGB8, 1);
    assert_refused(convolve(&image, &image, &Convolve::default()), "give one channel");
}
