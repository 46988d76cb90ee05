//! Awkward samples, and a check of one call on every device.

use lumat_core::testing::{assert_close, assert_same, devices, image_of, noise, values};
use lumat_core::{Color, Image, PixelFormat, Result, SampleType};

/// A gray row of `values`, rounded and saturated.
pub(crate) fn row(sample: SampleType, values: &[f64]) -> Image {
    image_of((values.len(), 1), PixelFormat::new(Color::Gray, sample), values)
}

/// A row of the extremes of `sample`, of small and special numbers, and of noise.
pub(crate) fn awkward(sample: SampleType) -> Image {
    let mut numbers = vec![0.0, 1.0, -1.0, 2.0, 3.0, -7.0, 0.5, 100.0, 200.0, 201.0, 254.0, 3e4];
    numbers.extend([1e10, -1e10, f64::INFINITY, f64::NEG_INFINITY, f64::NAN]);
    numbers.extend(values(&noise((6, 1), PixelFormat::new(Color::Gray, sample), 1)));
    row(sample, &numbers)
}

/// Two rows that between them hold every pair of [`awkward`] samples.
pub(crate) fn awkward_pairs(sample: SampleType) -> [Image; 2] {
    let numbers = values(&awkward(sample));
    let firsts: Vec<_> = numbers.iter().flat_map(|&first| vec![first; numbers.len()]).collect();
    [row(sample, &firsts), row(sample, &numbers.repeat(numbers.len()))]
}

/// `function` of each pair of samples.
pub(crate) fn pairwise(images: &[Image; 2], function: impl Fn(f64, f64) -> f64) -> Vec<f64> {
    values(&images[0]).into_iter().zip(values(&images[1])).map(|(a, b)| function(a, b)).collect()
}

/// Asserts that `call` gives one result on every device, which is within `tolerance` of `expected`
/// as `format` stores it.
#[track_caller]
pub(crate) fn check(
    case: &str,
    images: &[Image],
    call: &dyn Fn(&[Image]) -> Result<Image>,
    (format, expected): (PixelFormat, &[f64]),
    tolerance: f64,
) {
    let on_cpu = call(images).unwrap();
    assert_close(&on_cpu, &image_of(images[0].size(), format, expected), tolerance, case);
    for &device in &devices()[1..] {
        let copies: Vec<_> = images.iter().map(|image| image.to(device).unwrap()).collect();
        assert_same(&call(&copies).unwrap(), &on_cpu, &format!("{case} on {device}"));
    }
}

/// The error of a few roundings in `sample`.
pub(crate) fn rounding(sample: SampleType) -> f64 {
    match sample {
        SampleType::F16 => 1e-3,
        SampleType::F32 => 4e-7,
        SampleType::F64 => 1e-15,
        _ => 1.0,
    }
}
