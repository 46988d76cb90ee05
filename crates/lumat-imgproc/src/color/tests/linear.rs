//! Gray, YCrCb, YUV and XYZ.

use lumat_core::SampleType::{F16, F32, F64, I8, I16, I32, U8, U16};

use super::*;

#[test]
fn gray_follows_its_weights() {
    let matrices = [
        (YuvMatrix::Bt601, [0.299, 0.587, 0.114]),
        (YuvMatrix::Bt709, [0.2126, 0.7152, 0.0722]),
        (YuvMatrix::Bt2020, [0.2627, 0.678, 0.0593]),
    ];
    // 15-bit weights are worth up to 1.1 levels of u16.
    let tolerances = [
        (U8, 0.51),
        (I8, 0.51),
        (U16, 1.7),
        (I16, 0.51),
        (I32, 0.51),
        (F16, 3e-4),
        (F32, 2e-7),
        (F64, 1e-15),
    ];
    for (matrix, [red, green, blue]) in matrices {
        for (sample, tolerance) in tolerances {
            let rgb = noise((77, 3), PixelFormat::new(Color::Rgb, sample), 2);
            let white = row_of(rgb.format(), &[sample.full_scale(); 3]);
            let options = Gray::default().matrix(matrix);
            if !sample.is_float() {
                assert_eq!(values(&gray(&white, &options).unwrap()), [sample.full_scale()]);
            }
            for form in RGB_FORMS {
                let result = gray(&color(&rgb, &to(form)).unwrap(), &options).unwrap();
                assert_eq!(result.format(), PixelFormat::new(Color::Gray, sample));
                for (pixel, found) in values(&rgb).chunks(3).zip(values(&result)) {
                    let wanted = red * pixel[0] + green * pixel[1] + blue * pixel[2];
                    assert!(
                        (found - wanted).abs() <= tolerance,
                        "{form} {sample}: {found}, {wanted}"
                    );
                }
            }
        }
    }
}

#[test]
fn gray_rounds_as_opencv_does() {
    for sample in [U8, U16] {
        let rgb = noise((1000, 50), PixelFormat::new(Color::Rgb, sample), 3);
        let weigh = |it: &[f64]| (9798.0 * it[0] + 19235.0 * it[1] + 3735.0 * it[2]) / 32768.0;
        let expected: Vec<_> = values(&rgb).chunks(3).map(|pixel| weigh(pixel).round()).collect();
        assert!(values(&converted(&rgb, &to(Color::Gray))) == expected, "{sample}");
    }
}

#[test]
fn gray_keeps_or_gains_alpha() {
    for sample in [U8, I16] {
        let bgra = row_of(PixelFormat::new(Color::Bgra, sample), &[0.0, 0.0, 255.0, 9.0]);
        assert_eq!(values(&converted(&bgra, &to(Color::GrayAlpha))), [76.0, 9.0]);
        let bgr = converted(&bgra, &to(Color::Bgr));
        assert_eq!(values(&converted(&bgr, &to(Color::GrayAlpha))), [76.0, sample.full_scale()]);
    }
}

#[test]
fn analogue_colours_and_xyz_follow_their_formulas() {
    // Integers have weights of 14 bits, or 12 for XYZ, and chroma is taken from rounded luma.
    let cases = [
        (U8, 128.0, 0.96, 0.56),
        (U16, 32768.0, 3.5, 16.0),
        (F32, 0.5, 1e-6, 1e-6),
        (F64, 0.5, 1e-14, 1e-14),
    ];
    for (sample, middle, tolerance, xyz_tolerance) in cases {
        let image = |color| noise((333, 3), PixelFormat::new(color, sample), 4);
        let luma = |[r, g, b]: [f64; 3]| 0.299 * r + 0.587 * g + 0.114 * b;
        assert_follows(&image(Color::Rgb), &to(Color::YCrCb), tolerance, |rgb| {
            let y = luma(rgb);
            [y, (rgb[0] - y) * 0.713 + middle, (rgb[2] - y) * 0.564 + middle]
        });
        assert_follows(&image(Color::Bgr), &to(Color::Yuv), tolerance, |[b, g, r]| {
            let y = luma([r, g, b]);
            [y, (b - y) * 0.492 + middle, (r - y) * 0.877 + middle]
        });
        assert_follows(&image(Color::YCrCb), &to(Color::Bgr), tolerance, |[y, cr, cb]| {
            let (cr, cb) = (cr - middle, cb - middle);
            [y + 1.773 * cb, y - 0.714 * cr - 0.344 * cb, y + 1.403 * cr]
        });
        assert_follows(&image(Color::Yuv), &to(Color::Rgb), tolerance, |[y, u, v]| {
            let (u, v) = (u - middle, v - middle);
            [y + 1.14 * v, y - 0.395 * u - 0.581 * v, y + 2.032 * u]
        });
        assert_follows(&image(Color::Rgb), &to(Color::Xyz), xyz_tolerance, xyz_of);
        assert_follows(&image(Color::Xyz), &to(Color::Rgb), xyz_tolerance, rgb_of);
    }
}

#[test]
fn extreme_u16_chroma_does_not_overflow() {
    let yuv =
        row_of(PixelFormat::new(Color::Yuv, U16), &[65535.0, 65535.0, 65535.0, 0.0, 0.0, 0.0]);
    let expected = [65535.0, 33554.0, 65535.0, 0.0, 31982.0, 0.0];
    assert_eq!(values(&converted(&yuv, &to(Color::Rgb))), expected);
}

pub(super) fn xyz_of([r, g, b]: [f64; 3]) -> [f64; 3] {
    [
        0.412453 * r + 0.357580 * g + 0.180423 * b,
        0.212671 * r + 0.715160 * g + 0.072169 * b,
        0.019334 * r + 0.119193 * g + 0.950227 * b,
    ]
}

fn rgb_of([x, y, z]: [f64; 3]) -> [f64; 3] {
    [
        3.240479 * x - 1.537150 * y - 0.498535 * z,
        -0.969256 * x + 1.875991 * y + 0.041556 * z,
        0.055648 * x - 0.204043 * y + 1.057311 * z,
    ]
}
