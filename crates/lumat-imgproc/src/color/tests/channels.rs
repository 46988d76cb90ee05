//! Conversions that move samples.

use super::*;

#[test]
fn channels_go_where_their_names_say() {
    let forms = [
        (Color::Gray, "y"),
        (Color::GrayAlpha, "ya"),
        (Color::Rgb, "rgb"),
        (Color::Bgr, "bgr"),
        (Color::Rgba, "rgba"),
        (Color::Bgra, "bgra"),
    ];
    for &sample in SampleType::ALL {
        for (from, given) in forms {
            let image = noise((37, 2), PixelFormat::new(from, sample), 1);
            for (target, wanted) in forms {
                if wanted.contains('y') && !given.contains('y') {
                    continue;
                }
                let channel = |pixel: &[f64], name| match given.find(name) {
                    Some(place) => pixel[place],
                    None if name == 'a' => sample.full_scale(),
                    None => pixel[0],
                };
                let expected: Vec<_> = (values(&image).chunks(given.len()))
                    .flat_map(|pixel| wanted.chars().map(move |name| channel(pixel, name)))
                    .collect();
                // Each shape is a kernel to compile, so a GPU takes one type.
                let result = match sample {
                    SampleType::U8 => converted(&image, &to(target)),
                    _ => color(&image, &to(target)).unwrap(),
                };
                assert_eq!(result.format(), PixelFormat::new(target, sample));
                assert_eq!(values(&result), expected, "{from} {sample} to {target}");
            }
        }
    }
}
