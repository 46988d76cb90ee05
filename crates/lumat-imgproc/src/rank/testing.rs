//! What the tests of rank filters share.

use lumat_core::testing::{Random, image_of, noise, values};
use lumat_core::{Border, Color, Image, PixelFormat, SampleType, Size};

/// Noise in which floats are also negative, huge, infinite and NaN.
pub(crate) fn rough(size: Size, channels: usize, sample: SampleType, random: &mut Random) -> Image {
    let format = PixelFormat::from_channels(channels, sample).unwrap().with_color(Color::None);
    let image = noise(size, format, random.bits());
    if !sample.is_float() {
        return image;
    }
    let awkward = [f64::NAN, -f64::NAN, f64::INFINITY, f64::NEG_INFINITY, 1e30, -1e30, 0.0, -0.0];
    let spoil = |value: f64| *awkward.get(random.below(200)).unwrap_or(&(value - 0.5));
    image_of(size, format, &values(&image).into_iter().map(spoil).collect::<Vec<_>>())
}

/// Applies `choose` to the samples at `offsets` from each sample. A constant border without a value
/// gives no samples.
pub(crate) fn naive(
    image: &Image,
    offsets: &[(isize, isize)],
    (border, value): (Border, Option<f64>),
    choose: impl Fn(&mut [f64]) -> f64,
) -> Image {
    let (samples, Size { width, height }, channels) =
        (values(image), image.size(), image.channels());
    let mut window = Vec::new();
    let result = |index: usize| {
        let (x, y) = ((index / channels % width) as isize, (index / channels / width) as isize);
        window.clear();
        window.extend(offsets.iter().filter_map(|(right, down)| {
            let place = border.fold(x + right, width).zip(border.fold(y + down, height));
            place.map(|(x, y)| samples[(y * width + x) * channels + index % channels]).or(value)
        }));
        choose(&mut window)
    };
    image_of(image.size(), image.format(), &(0..samples.len()).map(result).collect::<Vec<_>>())
}
