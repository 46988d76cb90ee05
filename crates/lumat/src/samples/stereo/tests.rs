use lumat_core::testing::values;
use lumat_depth::{DisparityToPoints, Rectifier, disparity_to_points};

use super::*;

#[test]
fn the_truth_leads_from_a_left_pixel_to_its_like_on_the_right() {
    let (left, right, truth) = sample_stereo_pair((640, 360)).unwrap();
    let [left, right, truth] = [&left, &right, &truth].map(values);
    // The median difference in green, which the few hidden pixels do not move.
    let difference = |error: f64| {
        let seen = (0..truth.len()).filter(|index| index % 640 >= 70 && index % 640 < 630);
        let at = |index: usize| {
            let place = index as f64 - truth[index] + error;
            let [before, after] = [0, 1].map(|step| right[3 * (place as usize + step) + 1]);
            (before + (after - before) * place.fract() - left[3 * index + 1]).abs()
        };
        let mut differences: Vec<_> = seen.map(at).collect();
        differences.sort_by(f64::total_cmp);
        differences[differences.len() / 2]
    };
    let exact = difference(0.0);
    assert!(exact < f64::from(GRAIN), "{exact}");
    assert!(exact < difference(-0.25).min(difference(0.25)));
    assert!(2.0 * exact < difference(-2.0).min(difference(2.0)));
}

#[test]
fn disparities_stay_below_a_tenth_of_the_width() {
    for size in [(1, 1), (2, 3), (31, 17), (1, 6000), (6000, 1), (90, 400), (640, 360)] {
        let truth = values(&sample_stereo_pair(size).unwrap().2);
        assert!(truth.iter().all(|&it| it > 0.0 && it < size.0 as f64 / 10.0), "{size:?}");
    }
    assert!(sample_stereo_pair((0, 5)).unwrap_err().to_string().contains("0x5"));
}

#[test]
fn the_calibration_puts_the_floor_half_a_metre_down() {
    for (width, height) in [(640, 360), (100, 300)] {
        let rig = sample_stereo_calibration((width, height)).unwrap();
        let q = Rectifier::new(&rig, Size::new(width, height), &Default::default()).unwrap().q();
        let truth = sample_stereo_pair((width, height)).unwrap().2;
        let points = disparity_to_points(&truth, &DisparityToPoints::default().q(q)).unwrap();
        let points = values(&points);
        let lowest = points.chunks(3).map(|point| point[1]).fold(0.0, f64::max);
        assert!((lowest - 0.5).abs() < 1e-5, "{lowest}");
        assert!(values(&truth).iter().all(|&it| it < f64::from(rig.disparities_hint().unwrap())));
    }
}
