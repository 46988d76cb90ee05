use lumat_core::testing::{devices, image_of, values};
use lumat_core::{Color, PixelFormat};

use super::*;

#[track_caller]
fn check(sample: SampleType, given: &[f64], options: &Threshold, expected: &[f64]) {
    let image = image_of((given.len(), 1), PixelFormat::new(Color::Gray, sample), given);
    for device in devices() {
        let result = threshold(&image.to(device).unwrap(), options).unwrap();
        assert_eq!(values(&result), expected, "{sample} {options:?} on {device}");
    }
}

#[test]
fn modes_give_the_values_of_opencv() {
    let expected = [
        [0, 0, 0, 100, 100],
        [100, 100, 100, 0, 0],
        [0, 5, 200, 200, 200],
        [0, 0, 0, 201, 255],
        [0, 5, 200, 0, 0],
    ];
    for (&mode, expected) in ThresholdMode::ALL.iter().zip(expected) {
        let options = Threshold::default().value(200.7).max(100.5).mode(mode);
        for sample in [SampleType::U8, SampleType::U16, SampleType::I16, SampleType::I32] {
            check(sample, &[0.0, 5.0, 200.0, 201.0, 255.0], &options, &expected.map(f64::from));
        }
    }
}

#[test]
fn values_outside_the_type_pass_everything_or_nothing() {
    for sample in [SampleType::U8, SampleType::I8, SampleType::I16, SampleType::I32] {
        let (ends, top) = ([-1e10, 1e10], sample.full_scale());
        check(sample, &ends, &Threshold::default().value(-1e12), &[top, top]);
        check(sample, &ends, &Threshold::default().value(f64::INFINITY), &[0.0, 0.0]);
        check(sample, &ends, &Threshold::default(), &[0.0, top]);
    }
}

#[test]
fn nan_is_not_above_and_is_no_value() {
    for sample in [SampleType::F16, SampleType::F32, SampleType::F64] {
        let given = [f64::NAN, 0.5, 0.75, f64::INFINITY];
        check(sample, &given, &Threshold::default(), &[0.0, 0.0, 1.0, 1.0]);
    }
    let image = image_of((1, 1), PixelFormat::GRAY8, &[0.0]);
    let error = threshold(&image, &Threshold::default().value(f64::NAN)).unwrap_err();
    assert_eq!(error.to_string(), "threshold: value is NaN; give a number");
}
