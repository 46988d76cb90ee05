use lumat_core::testing::{image_of, noise};
use lumat_core::{Color, Image, PixelFormat, SampleType};

use super::*;
use crate::hough::testing::{assert_refused, found_everywhere};

/// Largest first. The second is cut by the image's edge, and the last is a hole in the first.
const DISCS: [[f64; 3]; 4] =
    [[70.0, 80.0, 55.0], [215.3, 50.6, 38.0], [170.5, 125.0, 21.5], [50.0, 65.0, 14.0]];

fn discs(format: PixelFormat) -> Vec<f64> {
    let level = |at: usize| {
        let cover = |[x, y, radius]: [f64; 3]| {
            let distance = ((at % 240) as f64 - x).hypot((at / 240) as f64 - y);
            0.5 + 0.5 * (radius - distance).tanh()
        };
        (0.1 + 0.7 * (DISCS.map(cover).iter().sum::<f64>() - 2.0 * cover(DISCS[3])))
            * format.sample().full_scale()
    };
    (0..240 * 160).map(level).collect()
}

fn circles(image: &Image, options: &HoughCircles) -> (Vec<Vec<f64>>, usize) {
    found_everywhere(image, |image| hough_circles(image, options))
}

#[track_caller]
fn assert_found(image: &Image, options: &HoughCircles, expected: &[[f64; 3]]) {
    let (found, _) = circles(image, options);
    let is_found = |disc: &[f64; 3]| {
        found
            .iter()
            .any(|row| row.iter().zip(disc).all(|(a, b)| (a - b).abs() <= 0.75 * options.cell))
    };
    assert!(found.len() == expected.len() && expected.iter().all(is_found), "{found:?}");
    assert!(found.is_sorted_by(|a, b| a[3] >= b[3]), "{found:?}");
}

#[test]
fn discs_are_found_within_the_limits_given() {
    let image = image_of((240, 160), PixelFormat::GRAY8, &discs(PixelFormat::GRAY8));
    let options = HoughCircles::default;
    assert_found(&image, &options(), &DISCS);
    assert_found(&image, &options().cell(2).threshold(60), &DISCS);
    assert_found(&image, &options().distance(30), &DISCS[..3]);
    assert_found(&image, &options().min_radius(18).max_radius(45), &DISCS[1..3]);
    assert_found(&image, &options().canny(2000), &[]);
    let all = circles(&image, &options()).0;
    assert_eq!(circles(&image, &options().count(1)), (all[..1].to_vec(), 3));
}

#[test]
fn wild_pixels_and_other_types_change_nothing() {
    for sample in [SampleType::F32, SampleType::U16] {
        let format = PixelFormat::new(Color::Gray, sample);
        let mut pixels = discs(format);
        (pixels[2 * 240 + 5], pixels[150 * 240 + 5], pixels[155 * 240 + 230]) =
            (f64::NAN, f64::INFINITY, 1e30);
        let options = HoughCircles::default().canny(0.4 * sample.full_scale());
        assert_found(&image_of((240, 160), format, &pixels), &options, &DISCS);
    }
}

#[test]
fn noise_agrees_across_devices_and_keeps_its_distance() {
    let options = HoughCircles::default().threshold(8).max_radius(12).distance(6);
    let (found, _) = circles(&noise((400, 300), PixelFormat::GRAY8, 9), &options);
    assert!(found.len() > 1024, "{}", found.len());
    for (index, a) in found.iter().enumerate() {
        assert!(found[..index].iter().all(|b| (a[0] - b[0]).hypot(a[1] - b[1]) >= 6.0));
    }
    for size in [(1, 600_000), (600_000, 1)] {
        assert_found(&noise(size, PixelFormat::GRAY8, 9), &HoughCircles::default(), &[]);
    }
}

#[test]
fn bad_input_is_named() {
    let (image, options) = (noise((9, 9), PixelFormat::GRAY8, 1), HoughCircles::default);
    for (options, cause) in [
        (options().canny(f64::NAN), "`canny`"),
        (options().cell(0.5), "`cell`"),
        (options().distance(-3), "`distance`"),
        (options().min_radius(9).max_radius(8), "`max_radius`"),
        (options().max_radius(5001), "`max_radius`"),
        (options().min_radius(u32::MAX), "`min_radius`"),
    ] {
        assert_refused(hough_circles(&image, &options), cause);
    }
    assert_refused(hough_circles(&noise((9, 9), PixelFormat::RGB8, 1), &options()), "`gray`");
}
