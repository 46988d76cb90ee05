use lumat_core::testing::{devices, image_of, values};

use super::*;

fn row(format: PixelFormat, samples: &[f64]) -> Image {
    image_of((samples.len() / format.channels(), 1), format, samples)
}

#[test]
fn luma_is_the_stored_y() {
    for device in devices() {
        for (color, expected) in [(Color::Yuyv, [3.0, 250.0]), (Color::Uyvy, [90.0, 240.0])] {
            let frame = row(PixelFormat::new(color, U8), &[3.0, 90.0, 250.0, 240.0]);
            let frame = frame.to(device).unwrap();
            assert_eq!(values(&luma(&frame, &Luma::default()).unwrap()), expected);
            let wide = luma(&frame, &Luma::default().r#type(U16)).unwrap();
            assert_eq!(values(&wide), expected.map(|it| it * 256.0));
        }
    }
    let error = luma(&row(PixelFormat::RGB8, &[0.0; 3]), &Luma::default()).unwrap_err();
    assert!(error.to_string().contains("no video format"), "{error}");
}

#[test]
fn infrared_pairs_split_into_left_and_right() {
    // Left is 1023 and right 0x123, in each of the wide forms.
    let stretched = [65535.0, f64::from(0x123 << 6 | 0x12)];
    for (sample, samples, expected) in [
        (U8, &[7.0, 200.0][..], [7.0, 200.0]),
        (U8, &[0x23, 0xf1, 0x3f].map(f64::from)[..], stretched),
        (U16, &[1023.0, f64::from(0x123)][..], stretched),
    ] {
        for device in devices() {
            let format = PixelFormat::from_channels(samples.len(), sample).unwrap();
            let pair = row(format, samples).to(device).unwrap();
            let sides = split_infrared(&pair, &SplitInfrared::default()).unwrap();
            assert_eq!(sides.map(|side| values(&side)[0]), expected, "{format} on {device}");
        }
    }
}
