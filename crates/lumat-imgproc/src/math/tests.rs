use lumat_core::testing::{assert_refused, values};
use lumat_core::{Image, SampleType};

use super::*;
use crate::elementwise::testing::{awkward, check, rounding, row};

#[track_caller]
fn follows(
    name: &str,
    image: Image,
    call: &dyn Fn(&Image) -> Result<Image>,
    reference: &dyn Fn(f64) -> f64,
    tolerance: f64,
) {
    let (format, case) = (image.format(), format!("{name} {}", image.sample()));
    let expected: Vec<_> = values(&image).into_iter().map(reference).collect();
    check(&case, &[image], &|it| call(&it[0]), (format, &expected), tolerance);
}

#[test]
fn every_type_follows_the_standard_functions() {
    for &sample in SampleType::ALL {
        let (image, near) = (|| awkward(sample), rounding(sample));
        follows("square", image(), &|it| square(it, &Square::default()), &|x| x * x, 0.0);
        follows("sqrt", image(), &|it| sqrt(it, &Sqrt::default()), &f64::sqrt, 0.0);
        follows("exp", image(), &|it| exp(it, &Exp::default()), &f64::exp, near);
        follows("log", image(), &|it| log(it, &Log::default()), &f64::ln, near);
    }
}

#[test]
fn whole_powers_keep_signs_and_are_exact_for_integers() {
    for &sample in SampleType::ALL {
        let tolerance = if sample.is_float() { rounding(sample) } else { 0.0 };
        for exponent in [0, 1, 2, 3, 6, -1, -3] {
            let call = |it: &Image| pow(it, &Pow::default().exponent(exponent));
            follows("pow", awkward(sample), &call, &|x| x.powi(exponent), tolerance);
        }
    }
}

#[test]
fn fractional_powers_take_no_negative_numbers() {
    use SampleType::{F32, F64, I32, U8, U16};
    for (sample, tolerance) in [(U8, 1.0), (U16, 1.0), (I32, 1.0), (F32, 1e-5), (F64, 2e-14)] {
        for exponent in [0.5, 0.45, 2.2, -1.5] {
            let call = |it: &Image| pow(it, &Pow::default().exponent(exponent));
            let reference = |x: f64| if x < 0.0 { f64::NAN } else { x.powf(exponent) };
            follows("pow", awkward(sample), &call, &reference, tolerance);
        }
    }
    assert_refused(pow(&row(U8, &[1.0]), &Pow::default().exponent(f64::NAN)), "exponent is NaN");
}

#[test]
fn exp_and_log_are_accurate_from_subnormal_numbers_to_the_largest() {
    let floats = [
        (SampleType::F32, -103.0, 88.7, f32::EPSILON.into(), f32::MIN_POSITIVE.into()),
        (SampleType::F64, -744.0, 709.7, f64::EPSILON, f64::MIN_POSITIVE),
    ];
    for (sample, low, high, epsilon, least_normal) in floats {
        let assert_near = |found: &Image, given: &Image, reference: fn(f64) -> f64, units: f64| {
            for (found, given) in values(found).into_iter().zip(values(given)) {
                let wanted = reference(given);
                let allowed = units * epsilon * wanted.abs().max(least_normal);
                assert!((found - wanted).abs() <= allowed, "{given}: {found} for {wanted}");
            }
        };
        let steps = (0..=20000).map(|step| f64::from(step) / 20000.0);
        let spread = steps.clone().map(|it| low + (high - low) * it);
        let exponents = row(sample, &spread.chain(steps.map(|it| it - 0.5)).collect::<Vec<_>>());
        let powers = exp(&exponents, &Exp::default()).unwrap();
        assert_near(&powers, &exponents, f64::exp, 2.0);
        assert_near(&log(&powers, &Log::default()).unwrap(), &powers, f64::ln, 3.0);
    }
}
