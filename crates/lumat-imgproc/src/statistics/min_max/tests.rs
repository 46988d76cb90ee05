use lumat_core::SampleType::{F32, I16, U8};
use lumat_core::testing::{devices, values};

use super::*;
use crate::statistics::tests::{Case, gray};

fn read(found: Extrema) -> Vec<f64> {
    let Extrema { min, max, min_location, max_location } = found;
    [min, max, min_location, max_location].map(|it| it.read().unwrap()).concat()
}

#[test]
fn the_first_extremes_match_the_reference() {
    for case in Case::all() {
        let (mut extremes, mut places) = (Vec::new(), Vec::new());
        for sign in [1.0, -1.0] {
            for c in 0..case.image.channels() {
                let best = |best: (_, _, f64), it: (_, _, f64)| {
                    if sign * it.2 < sign * best.2 { it } else { best }
                };
                let (x, y, value) = case.included(c).reduce(best).unwrap();
                extremes.push(value);
                places.extend([x as f64, y as f64]);
            }
        }
        let expected = [extremes, places].concat();
        case.on_devices(|input, name| {
            assert_eq!(values(&figures(input, None).unwrap()), expected, "{name}");
        });
    }
}

#[test]
fn a_flat_image_has_both_at_its_first_pixel_under_the_mask() {
    for device in devices() {
        let mut set = vec![1.0; 700 * 300];
        set[..700 * 200 + 21].fill(0.0);
        let mask = gray(U8, 700, &set, device);
        for (sample, value) in [(U8, 0.0), (U8, 255.0), (I16, -32768.0), (F32, f64::INFINITY)] {
            let image = gray(sample, 700, &vec![value; set.len()], device);
            let found = min_max_masked(&image, &mask, &MinMax::default()).unwrap();
            assert_eq!(read(found), [value, value, 21.0, 200.0, 21.0, 200.0]);
        }
    }
}

#[test]
fn nan_is_ignored_and_nothing_has_no_place() {
    const NOTHING: [f64; 6] = [0.0, 0.0, -1.0, -1.0, -1.0, -1.0];
    for device in devices() {
        let found = |row: [f64; 4], set: [f64; 4]| {
            let (image, mask) = (gray(F32, 2, &row, device), gray(U8, 2, &set, device));
            read(min_max_masked(&image, &mask, &MinMax::default()).unwrap())
        };
        assert_eq!(
            found([f64::NAN, 3.0, -2.0, f64::NAN], [1.0; 4]),
            [-2.0, 3.0, 0.0, 1.0, 1.0, 0.0]
        );
        assert_eq!(
            found([f64::NAN, 3.0, 5.0, 3.0], [1.0, 0.0, 0.0, 1.0]),
            [3.0, 3.0, 1.0, 1.0, 1.0, 1.0]
        );
        assert_eq!(found([f64::NAN; 4], [1.0; 4]), NOTHING);
        assert_eq!(found([7.0; 4], [0.0; 4]), NOTHING);
    }
}
