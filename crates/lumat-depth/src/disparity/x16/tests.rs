use lumat_core::Image;
use lumat_core::testing::{assert_same, devices};

use super::*;
use crate::disparity::testing::row_map;

#[test]
fn what_is_missing_or_does_not_fit_gets_the_mark() {
    let given = [20.0, 0.031_25, 0.093_75, -0.5, -3.0, 2047.9375, 2048.0, 1e30, f32::NAN];
    let cases = [
        (0, [320, 0, 2, -8, -16, 32767, -16, -16, -16]),
        (-64, [320, 0, 2, -8, -48, 32767, -1040, -1040, -1040]),
        (-2047, [320, 0, 2, -8, -48, 32767, -32768, -32768, -32768]),
    ];
    for device in devices() {
        for (minimum, expected) in cases {
            let options = DisparityToX16::default().min_disparity(minimum);
            let steps = disparity_to_x16(&row_map(&given).to(device).unwrap(), &options).unwrap();
            assert_eq!(steps.to_vec::<i16>().unwrap(), expected, "{minimum} on {device}");
        }
    }
}

#[test]
fn every_sixteenth_comes_back() {
    let all: Vec<_> = (i16::MIN..=i16::MAX).collect();
    let image = Image::from_vec((all.len(), 1), MAP.with_sample(SampleType::I16), all.clone());
    for device in devices() {
        let steps = image.as_ref().unwrap().to(device).unwrap();
        for (minimum, mark) in [(0, -16), (-64, -1040), (512, 8176)] {
            let options = DisparityFromX16::default().min_disparity(minimum);
            let map = disparity_from_x16(&steps, &options).unwrap();
            let pixels = |&it: &i16| if it > mark { f32::from(it) / 16.0 } else { f32::NAN };
            assert_same(&map, &row_map(&all.iter().map(pixels).collect::<Vec<_>>()), "pixels");

            let back = disparity_to_x16(&map, &DisparityToX16::default().min_disparity(minimum));
            let back = back.unwrap().to_vec::<i16>().unwrap();
            assert!(back.into_iter().eq(all.iter().map(|&it| it.max(mark))));
        }
    }
}

#[test]
fn minimums_that_overflow_and_other_types_are_refused() {
    let map = row_map(&[1.0]);
    for minimum in [-2048, 2048, i32::MIN, i32::MAX] {
        let error = disparity_to_x16(&map, &DisparityToX16::default().min_disparity(minimum));
        assert!(error.unwrap_err().to_string().contains("from -2047 to 2047"));
    }
    let error = disparity_from_x16(&map, &DisparityFromX16::default());
    assert!(error.unwrap_err().to_string().contains("one channel of i16"));
}
