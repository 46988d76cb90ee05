use lumat_core::testing::{devices, image_of, noise, values};

use super::*;

#[test]
fn margins_wider_than_the_image_follow_each_border() {
    let cases = [
        (Border::Constant, "99999991239999"),
        (Border::Replicate, "11111111233333"),
        (Border::Reflect, "11233211233211"),
        (Border::Reflect101, "23212321232123"),
        (Border::Wrap, "31231231231231"),
    ];
    for device in devices() {
        for (border, digits) in cases {
            let expected: Vec<_> = digits.bytes().map(|digit| f64::from(digit - b'0')).collect();
            let options = || Pad::default().border(border).border_value(9.0);
            for (size, options) in [
                ((3, 1), options().left(7).right(4)),
                ((1, 3), options().margin(7).bottom(4).left(0).right(0)),
            ] {
                let image =
                    image_of(size, PixelFormat::GRAY8, &[1.0, 2.0, 3.0]).to(device).unwrap();
                assert_eq!(values(&pad(&image, &options).unwrap()), expected, "{border}");
            }
        }
    }
}

#[test]
fn very_long_images_are_padded() {
    for device in devices() {
        for (size, options) in [
            ((600_000, 1), Pad::default().left(600_000)),
            ((1, 600_000), Pad::default().top(600_000)),
        ] {
            let image = noise(size, PixelFormat::GRAY8, 1).to(device).unwrap();
            let padded = pad(&image, &options.border(Border::Wrap)).unwrap();
            assert!(values(&padded) == values(&image).repeat(2), "{size:?} on {device}");
        }
    }
}

#[test]
fn absurd_margins_are_refused() {
    let image = noise((3, 3), PixelFormat::RGB8, 1);
    let error = pad(&image, &Pad::default().margin(u32::MAX)).unwrap_err().to_string();
    assert!(error.contains("8589934593x8589934593"), "{error}");
}
