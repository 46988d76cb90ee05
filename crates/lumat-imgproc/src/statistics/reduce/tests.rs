use lumat_core::SampleType::{F32, F64, I32, U8, U16};
use lumat_core::testing::{devices, values};
use lumat_core::{Device, Image, PixelFormat};

use super::*;
use crate::statistics::tests::{Case, assert_within, gray};

fn reference(case: &Case, to: ReduceTo, method: ReduceMethod) -> Vec<f64> {
    let (Size { width, height }, channels) = (case.image.size(), case.image.channels());
    let mut lines =
        vec![(0.0f64, 0.0); channels * if to == ReduceTo::Row { width } else { height }];
    for c in 0..channels {
        for (x, y, sample) in case.included(c) {
            let (value, count) = &mut lines[channels * if to == ReduceTo::Row { x } else { y } + c];
            *value = match method {
                ReduceMethod::Min if *count > 0.0 => value.min(sample),
                ReduceMethod::Max if *count > 0.0 => value.max(sample),
                _ => *value + sample,
            };
            *count += 1.0;
        }
    }
    let divides = |count| method == ReduceMethod::Mean && count > 0.0;
    lines
        .into_iter()
        .map(|(value, count)| if divides(count) { value / count } else { value })
        .collect()
}

#[test]
fn every_method_matches_the_reference_both_ways() {
    for (index, case) in Case::all().iter().enumerate() {
        case.on_devices(|Measured { image, mask, .. }, name| {
            // A GPU compiles a kernel for each, so there the cases share them out.
            let step = if image.device() == Device::Cpu { 1 } else { 3 };
            for choice in (index % step..8).step_by(step) {
                let (to, method) = (ReduceTo::ALL[choice % 2], ReduceMethod::ALL[choice / 2]);
                let options = Reduce::default().to(to).method(method).r#type(F64);
                let (found, name) =
                    (reduce(image, mask, &options).unwrap(), format!("{name} {options:?}"));
                let (found, expected) = (values(&found), reference(case, to, method));
                assert_eq!(found.len(), expected.len(), "{name}");
                let within = if image.sample().is_float() { 1e-12 } else { 0.0 };
                for (found, expected) in found.into_iter().zip(expected) {
                    assert_within(found, expected, within * expected, &name);
                }
            }
        });
    }
}

#[test]
fn types_default_to_ones_that_hold_the_result() {
    for device in devices() {
        for (sample, method, result, expected) in [
            (U8, ReduceMethod::Sum, I32, [509.0, 3.0]),
            (U16, ReduceMethod::Sum, F64, [509.0, 3.0]),
            (F32, ReduceMethod::Sum, F32, [509.0, 3.0]),
            (U8, ReduceMethod::Mean, U8, [254.0, 2.0]),
        ] {
            let image = gray(sample, 2, &[255.0, 1.0, 254.0, 2.0], device);
            let found = reduce(&image, None, &Reduce::default().method(method)).unwrap();
            assert_eq!((found.sample(), found.size()), (result, Size::new(2, 1)));
            assert_eq!(values(&found), expected);
        }
    }
}

#[test]
fn extremes_ignore_nan() {
    for device in devices() {
        let image = gray(F32, 2, &[f64::NAN, f64::NAN, f64::NAN, 5.0], device);
        for &to in ReduceTo::ALL {
            let options = Reduce::default().to(to).method(ReduceMethod::Min);
            assert_eq!(values(&reduce(&image, None, &options).unwrap()), [f64::INFINITY, 5.0]);
        }
    }
}

#[test]
fn a_sum_that_could_overflow_is_refused() {
    let image = Image::zeros((2, 32769), PixelFormat::GRAY8.with_sample(U16), Device::Cpu).unwrap();
    let options = Reduce::default().r#type(I32);
    let error = reduce(&image, None, &options).unwrap_err().to_string();
    assert!(error.starts_with("reduce: ") && error.ends_with("use type=f64"), "{error}");
    assert!(reduce(&image, None, &options.to(ReduceTo::Column)).is_ok());
}
