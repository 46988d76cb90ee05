//! Images to numbers and back, and comparing them.

use crate::{Image, ImageView, PixelFormat, Result, Sample, Size, with_sample_type};

/// All samples of an image on any device, with planes one after another.
pub fn values<'a>(image: impl Into<ImageView<'a>>) -> Vec<f64> {
    values_of(image.into())
}

fn values_of(image: ImageView<'_>) -> Vec<f64> {
    with_sample_type!(image.sample(), T => {
        image.to_vec::<T>().unwrap().into_iter().map(Sample::to_f64).collect()
    })
}

/// A host image of `values`, rounded and saturated.
pub fn image_of(size: impl Into<Size>, format: PixelFormat, values: &[f64]) -> Image {
    filled(size.into(), format, values)
}

fn filled(size: Size, format: PixelFormat, values: &[f64]) -> Image {
    with_sample_type!(format.sample(), T => {
        let samples = values.iter().map(|&value| <T as Sample>::from_f64(value));
        Image::from_vec::<T>(size, format, samples.collect()).unwrap()
    })
}

/// Asserts that two images, on any devices, have one size, format and content. NaN equals NaN.
#[track_caller]
pub fn assert_same<'a>(
    actual: impl Into<ImageView<'a>>,
    expected: impl Into<ImageView<'a>>,
    case: &str,
) {
    compare(actual.into(), expected.into(), 0.0, case);
}

/// Like [`assert_same`], within `tolerance`. For floats above 1 that is relative.
#[track_caller]
pub fn assert_close<'a>(
    actual: impl Into<ImageView<'a>>,
    expected: impl Into<ImageView<'a>>,
    tolerance: f64,
    case: &str,
) {
    compare(actual.into(), expected.into(), tolerance, case);
}

#[track_caller]
fn compare(actual: ImageView<'_>, expected: ImageView<'_>, tolerance: f64, case: &str) {
    assert_eq!((actual.size(), actual.format()), (expected.size(), expected.format()), "{case}");
    let is_float = actual.sample().is_float();
    let agree = |found: f64, wanted: f64| {
        let scale = if is_float && wanted.is_finite() { wanted.abs().max(1.0) } else { 1.0 };
        found == wanted
            || (found.is_nan() && wanted.is_nan())
            || (found - wanted).abs() <= tolerance * scale
    };
    let pairs = values_of(actual).into_iter().zip(values_of(expected)).enumerate();
    let mut wrong = pairs.filter(|&(_, (found, wanted))| !agree(found, wanted));
    if let Some((index, (found, wanted))) = wrong.next() {
        let (pixel, channel) = (index / actual.channels(), index % actual.channels());
        panic!(
            "{case}: {actual:?} has {found} for {wanted} at ({}, {}), channel {channel}, and {} more",
            pixel % actual.width(),
            pixel / actual.width(),
            wrong.count()
        );
    }
}

/// Asserts that `result` is an error whose message contains `words`.
#[track_caller]
pub fn assert_refused<T>(result: Result<T>, words: &str) {
    let message = result.err().map_or("no error".into(), |error| error.to_string());
    assert!(message.contains(words), "`{words}` is not in: {message}");
}
