use lumat_core::testing::{assert_refused, count_passes, image_of, noise};
use lumat_core::{Image, PixelFormat};

use super::*;
use crate::elementwise::testing::check;

#[test]
fn products_are_those_of_complex_numbers() {
    for sample in [SampleType::I16, SampleType::F32, SampleType::F64] {
        let images =
            [[1.0, 2.0], [3.0, -5.0]].map(|it| image_of((1, 1), PixelFormat::pairs(sample), &it));
        for (conjugate, scale, expected) in [(false, 1.0, [13.0, 1.0]), (true, 0.5, [-3.5, 5.5])] {
            let options = MultiplySpectra::default().conjugate(conjugate).scale(scale);
            let call = |it: &[Image]| multiply_spectra(&it[0], &it[1], &options);
            check(
                sample.name(),
                &images,
                &call,
                (PixelFormat::pairs(sample.exact_float()), &expected),
                0.0,
            );
            assert_eq!(count_passes(|| drop(call(&images))), 1);
        }
    }
}

#[test]
fn both_factors_are_complex() {
    let options = MultiplySpectra::default();
    let [real, complex] = [lumat_core::PixelFormat::GRAY8, PixelFormat::pairs(SampleType::F32)]
        .map(|it| noise((2, 2), it, 1));
    assert_refused(multiply_spectra(&real, &real, &options), "give two channels");
    assert_refused(multiply_spectra(&complex, &real, &options), "same number of channels");
    assert_refused(multiply_spectra(&complex, 2, &options), "two numbers");
}
