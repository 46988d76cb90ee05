use lumat_core::testing::{devices, image_of, values};
use lumat_core::{Color, PixelFormat, SampleType};

use super::*;

#[test]
fn colours_are_mirrored_and_alpha_is_kept() {
    let cases = [
        (SampleType::U8, [0.0, 9.0, 200.0, 255.0], [255.0, 9.0, 55.0, 255.0]),
        (SampleType::U16, [1.0, 9.0, 65535.0, 0.0], [65534.0, 9.0, 0.0, 0.0]),
        (SampleType::I8, [-128.0, 9.0, 5.0, -3.0], [127.0, 9.0, -6.0, -3.0]),
        (SampleType::F16, [0.25, 0.5, 2.0, 0.125], [0.75, 0.5, -1.0, 0.125]),
    ];
    for device in devices() {
        for (sample, given, expected) in cases {
            let format = PixelFormat::new(Color::GrayAlpha, sample);
            let mut image = image_of((2, 1), format, &given).to(device).unwrap();
            assert_eq!(values(&invert(&image, &Invert::default()).unwrap()), expected);
            invert_in_place(&mut image, &Invert::default()).unwrap();
            assert_eq!(values(&image), expected);
        }
    }
}
