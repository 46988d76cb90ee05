//! Lab and Luv.

use lumat_core::SampleType::{F32, U8};

use super::linear::xyz_of;
use super::*;

fn lab_and_luv(rgb: [f64; 3]) -> [[f64; 3]; 2] {
    let linear = |it: f64| if it > 0.04045 { ((it + 0.055) / 1.055).powf(2.4) } else { it / 12.92 };
    let (xyz, white) = (xyz_of(rgb.map(linear)), [0.950456, 1.0, 1.088754]);
    let [x, y, z] = [0, 1, 2].map(|c| match xyz[c] / white[c] {
        share if share > 0.008856 => share.cbrt(),
        share => 7.787 * share + 16.0 / 116.0,
    });
    let chromaticity = |[x, y, z]: [f64; 3]| {
        [4.0 * x, 9.0 * y].map(|it| it / (x + 15.0 * y + 3.0 * z).max(f64::MIN_POSITIVE))
    };
    let ([u, v], [white_u, white_v], l) =
        (chromaticity(xyz), chromaticity(white), 116.0 * y - 16.0);
    [[l, 500.0 * (x - y), 200.0 * (y - z)], [l, 13.0 * l * (u - white_u), 13.0 * l * (v - white_v)]]
}

/// Noise, the same sixteen times darker to reach the straight parts of the curves, black and white.
fn colors(sample: SampleType) -> Image {
    let format = PixelFormat::new(Color::Rgb, sample);
    let bright = values(&noise((5000, 1), format, 10));
    let dark = bright.iter().map(|value| value / 16.0).collect();
    row_of(format, &[bright, dark, vec![0.0; 3], vec![sample.full_scale(); 3]].concat())
}

#[test]
fn floats_follow_the_definitions_both_ways() {
    let rgb = colors(F32);
    for (index, cie) in [Color::Lab, Color::Luv].into_iter().enumerate() {
        assert_follows(&rgb, &to(cie), 3e-4, |pixel| lab_and_luv(pixel)[index]);
        let pixels = values(&rgb);
        let exact = pixels.as_chunks().0.iter().flat_map(|&pixel| lab_and_luv(pixel)[index]);
        let exact = row_of(rgb.format().with_color(cie), &exact.collect::<Vec<_>>());
        lumat_core::testing::assert_close(&converted(&exact, &to(Color::Rgb)), &rgb, 5e-5, "back");
    }
}

#[test]
fn bytes_are_the_scaled_floats() {
    let storage = [
        (Color::Lab, [0.0, -128.0, -128.0], [100.0, 255.0, 255.0]),
        (Color::Luv, [0.0, -134.0, -140.0], [100.0, 354.0, 262.0]),
    ];
    for (index, (cie, lowest, span)) in storage.into_iter().enumerate() {
        assert_follows(&colors(U8), &to(cie), 0.501, |pixel| {
            let exact = lab_and_luv(pixel.map(|byte| byte / 255.0))[index];
            [0, 1, 2].map(|c| (exact[c] - lowest[c]) * 255.0 / span[c])
        });
        let bytes = converted(&colors(U8), &to(cie));
        let real = |(at, byte): (usize, f64)| lowest[at % 3] + byte * span[at % 3] / 255.0;
        let reals: Vec<_> = values(&bytes).into_iter().enumerate().map(real).collect();
        let wanted = converted(&row_of(PixelFormat::new(cie, F32), &reals), &to(Color::Bgr));
        let (found, wanted) = (values(&converted(&bytes, &to(Color::Bgr))), values(&wanted));
        for (at, (found, wanted)) in found.iter().zip(wanted).enumerate() {
            // As in OpenCV, u8 Luv does not divide by a v' that rounding has left near 0.
            let pixel = &reals[at - at % 3..];
            let is_held = cie == Color::Luv && (pixel[2] + 6.0884 * pixel[0]).abs() < 1.0;
            assert!(is_held || (found - 255.0 * wanted).abs() <= 0.71, "{cie}: {found}, {wanted}");
        }
    }
}
