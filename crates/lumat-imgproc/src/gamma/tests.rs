use lumat_core::Image;
use lumat_core::SampleType::{F32, F64, I16, I32, U8, U16};
use lumat_core::testing::{assert_refused, noise, values};

use super::*;
use crate::elementwise::testing::{check, row};

#[test]
fn colours_follow_the_curves_and_alpha_is_kept() {
    let (video, srgb) = (Gamma::default(), Gamma::default().curve(GammaCurve::Srgb));
    let plain = Gamma::default().value(2.2);
    type Reference = fn(f64) -> f64;
    let curves: [(Gamma, Reference); 6] =
        [
            (video.clone(), |x| if x < 0.018 { 4.5 * x } else { 1.099 * x.powf(0.45) - 0.099 }),
            (video.inverse(true), |x| {
                if x < 0.081 { x / 4.5 } else { ((x + 0.099) / 1.099).powf(1.0 / 0.45) }
            }),
            (srgb.clone(), |x| {
                if x < 0.0031308 { 12.92 * x } else { 1.055 * x.powf(1.0 / 2.4) - 0.055 }
            }),
            (srgb.inverse(true), |x| {
                if x < 0.04045 { x / 12.92 } else { ((x + 0.055) / 1.055).powf(2.4) }
            }),
            (plain.clone(), |x| if x < 0.0 { x } else { x.powf(1.0 / 2.2) }),
            (plain.inverse(true), |x| if x < 0.0 { x } else { x.powf(2.2) }),
        ];
    let types = [(U8, 0.0), (U16, 1.0), (I16, 1.0), (I32, 1.0), (F32, 1e-6), (F64, 1e-14)];
    for (sample, tolerance) in types {
        let (format, top) = (PixelFormat::RGBA8.with_sample(sample), sample.full_scale());
        let images = [noise((641, 1), format, 1)];
        for (options, curve) in &curves {
            let mut expected = values(&images[0]);
            for pixel in expected.chunks_mut(4) {
                pixel[..3].iter_mut().for_each(|it| *it = top * curve(*it / top));
            }
            let case = format!("{sample} {options:?}");
            check(&case, &images, &|it| gamma(&it[0], options), (format, &expected), tolerance);
        }
    }
}

#[test]
fn black_and_white_stay_through_more_curves_than_are_kept() {
    for sample in [U8, U16, F32] {
        let ends = [0.0, sample.full_scale()];
        let images = [row(sample, &ends)];
        for step in 1..2 * KEPT_TABLES {
            let call = |it: &[Image]| gamma(&it[0], &Gamma::default().value(step as f64 / 8.0));
            check(sample.name(), &images, &call, (images[0].format(), &ends), 0.0);
        }
    }
}

#[test]
fn a_value_must_be_positive() {
    for value in [0.0, -1.0, f64::NAN, f64::INFINITY] {
        assert_refused(gamma(&row(U8, &[0.0]), &Gamma::default().value(value)), "0.001 to 1000");
    }
}
