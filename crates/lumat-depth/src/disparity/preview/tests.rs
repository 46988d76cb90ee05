use lumat_core::testing::devices;
use lumat_imgproc::colormap;

use super::*;
use crate::disparity::testing::row_map;

/// `levels` are places in the palette, or `None` for black.
#[track_caller]
fn check(values: &[f32], options: &ColorDisparity, levels: &[Option<u8>]) {
    let color = |level| {
        let pixel = Image::from_vec((1, 1), PixelFormat::GRAY8, vec![level]).unwrap();
        let palette = Colormap::default().palette(Palette::Turbo);
        colormap(&pixel, &palette).unwrap().to_vec::<u8>().unwrap()
    };
    let expected: Vec<_> = levels.iter().flat_map(|it| it.map_or(vec![0; 3], color)).collect();
    for device in devices() {
        // Repeated, to fill whole vectors too.
        let map = row_map(&values.repeat(9)).to(device).unwrap();
        let colors = color_disparity(&map, options).unwrap();
        assert_eq!(colors.format(), PixelFormat::RGB8);
        assert_eq!(colors.to_vec::<u8>().unwrap(), expected.repeat(9), "{options:?} on {device}");
    }
}

#[test]
fn unset_bounds_are_measured_without_the_holes() {
    let values = [-10.0, f32::NAN, 0.0, f32::INFINITY, 40.0, f32::NEG_INFINITY];
    let unset = ColorDisparity::default;
    check(&values, &unset(), &[Some(0), None, Some(51), None, Some(255), None]);
    check(&values, &unset().min(-60), &[Some(128), None, Some(153), None, Some(255), None]);
    check(&values, &unset().max(15), &[Some(0), None, Some(102), None, Some(255), None]);
    check(&values, &unset().min(0).max(200), &[Some(0), None, Some(0), None, Some(51), None]);
}

#[test]
fn empty_and_vast_ranges_have_colours() {
    let unset = ColorDisparity::default;
    check(&[7.0, 7.0], &unset(), &[Some(0); 2]);
    check(&[1.0, 2.0], &unset().min(5), &[Some(0); 2]);
    check(&[f32::NAN], &unset(), &[None]);
    check(&[f32::MIN, f32::MAX], &unset(), &[Some(0), Some(255)]);
}

#[test]
fn senseless_bounds_are_refused() {
    let refusal = |options| color_disparity(&row_map(&[1.0]), &options).unwrap_err().to_string();
    assert!(refusal(ColorDisparity::default().min(3).max(3)).contains("must be below"));
    assert!(refusal(ColorDisparity::default().max(f64::NAN)).contains("finite"));
}
