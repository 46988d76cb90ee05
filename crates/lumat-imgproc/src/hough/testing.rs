//! Scenes for the tests of all three transforms.

use lumat_core::testing::{Random, Window, devices, image_of};
use lumat_core::{Image, ImageView, PixelFormat, Records, Result, Size};

/// Edges along each of `segments`, which are x1, y1, x2 and y2.
pub(super) fn drawn(size: impl Into<Size>, segments: &[[f64; 4]]) -> Image {
    let size = size.into();
    let mut pixels = vec![0.0; size.area()];
    for [x1, y1, x2, y2] in segments {
        let steps = (x2 - x1).abs().max((y2 - y1).abs()).ceil();
        for part in (0..=steps as usize).map(|step| step as f64 / steps.max(1.0)) {
            let [x, y] =
                [x1 + (x2 - x1) * part, y1 + (y2 - y1) * part].map(|at| at.round() as usize);
            pixels[y * size.width + x] = 255.0;
        }
    }
    image_of(size, PixelFormat::GRAY8, &pixels)
}

/// Edges of any value at about `share` of the pixels.
pub(super) fn speckled(size: Size, share: f64, random: &mut Random) -> Image {
    let mut pixel = || f64::from(random.unit() < share) * (1 + random.below(255)) as f64;
    image_of(size, PixelFormat::GRAY8, &(0..size.area()).map(|_| pixel()).collect::<Vec<_>>())
}

/// The rows that `find` gives and the number that it omits, which all devices must agree on.
#[track_caller]
pub(super) fn found_everywhere(
    image: &Image,
    find: impl Fn(ImageView<'_>) -> Result<Records>,
) -> (Vec<Vec<f64>>, usize) {
    let mut results = devices().into_iter().map(|device| {
        let records = find(Window::holding(image, device, &mut Random::new(5)).view()).unwrap();
        (records.read().unwrap(), records.omitted().unwrap())
    });
    let first = results.next().unwrap();
    assert!(results.all(|other| other == first), "devices differ on {image:?}");
    first
}

#[track_caller]
pub(super) fn assert_refused(result: Result<Records>, cause: &str) {
    let error = result.unwrap_err().to_string();
    assert!(error.starts_with("hough_") && error.contains(cause), "{error}");
}
