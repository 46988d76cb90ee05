mod channels;
mod cie;
mod hue;
mod linear;
mod routes;
mod video;

use lumat_core::testing::{devices, image_of, noise, values};
use lumat_core::{Image, SampleType};

use super::*;

const RGB_FORMS: [Color; 4] = [Color::Rgb, Color::Bgr, Color::Rgba, Color::Bgra];

fn row_of(format: PixelFormat, samples: &[f64]) -> Image {
    image_of((samples.len() / format.channels(), 1), format, samples)
}

/// The conversion of `image`, which every device must agree on.
#[track_caller]
fn converted(image: &Image, options: &ConvertColor) -> Image {
    let result = color(image, options).unwrap();
    for &device in &devices()[1..] {
        let other = color(&image.to(device).unwrap(), options).unwrap();
        let case = format!("{image:?} with {options:?} on {device}");
        if result.format().sample() == SampleType::U8 {
            assert!(other.to_vec::<u8>().unwrap() == result.to_vec::<u8>().unwrap(), "{case}");
        } else {
            lumat_core::testing::assert_same(&other, &result, &case);
        }
    }
    result
}

fn to(color: Color) -> ConvertColor {
    ConvertColor::default().to(color)
}

/// Asserts that each three-channel pixel converts to within `tolerance` of `reference`, which is
/// clamped to the range of an integer type.
#[track_caller]
fn assert_follows(
    image: &Image,
    options: &ConvertColor,
    tolerance: f64,
    reference: impl Fn([f64; 3]) -> [f64; 3],
) {
    let (given, found) = (values(image), values(&converted(image, options)));
    let sample = image.format().sample();
    for (&given, found) in given.as_chunks().0.iter().zip(found.as_chunks::<3>().0) {
        let mut wanted = reference(given);
        if !sample.is_float() {
            wanted = wanted.map(|value| value.clamp(0.0, sample.full_scale()));
        }
        assert!(
            (0..3).all(|c| (found[c] - wanted[c]).abs() <= tolerance),
            "{given:?} of {image:?} with {options:?} gives {found:?}, not {wanted:?}"
        );
    }
}
