use lumat_core::Size;
use lumat_core::testing::{Random, assert_same, devices, image_of, noise};

use super::*;
use crate::maps::MAP;

/// Floods each patch.
pub(crate) fn naive(map: &mut [f64], width: usize, options: &RemoveSpeckles) {
    let mut is_seen = vec![false; map.len()];
    let given = map.to_vec();
    for seed in 0..map.len() {
        if std::mem::replace(&mut is_seen[seed], true) {
            continue;
        }
        let (mut patch, mut done) = (vec![seed], 0);
        while let Some(&at) = patch.get(done) {
            let left = (at % width > 0).then(|| at - 1);
            let right = (at % width + 1 < width).then_some(at + 1);
            let below = (at + width < map.len()).then_some(at + width);
            for next in [left, right, at.checked_sub(width), below].into_iter().flatten() {
                if !is_seen[next] && (given[at] - given[next]).abs() <= options.range {
                    is_seen[next] = true;
                    patch.push(next);
                }
            }
            done += 1;
        }
        if patch.len() <= options.size as usize {
            patch.into_iter().for_each(|at| map[at] = f64::NAN);
        }
    }
}

fn check(size: Size, mut map: Vec<f64>, options: &RemoveSpeckles) {
    let image = image_of(size, MAP, &map);
    naive(&mut map, size.width, options);
    for device in devices() {
        let found = remove_speckles(&image.to(device).unwrap(), options).unwrap();
        assert_same(&found, &image_of(size, MAP, &map), &format!("{size} {options:?} on {device}"));
    }
}

#[test]
fn patches_of_any_shape_are_measured_exactly() {
    let mut random = Random::new(1);
    let levels = [0.0, 1.0, 1.5, 2.0, 3.0, 4.0, 5.0, f64::NAN];
    for size in
        [(1, 1), (33, 17), (131, 77), (200, 150), (1, 600_000), (600_000, 1)].map(Size::from)
    {
        // With a range of 2 patches wind through many tiles.
        for (range, most) in [(1.0, 3), (2.0, 40), (2.0, 700)] {
            let map = (0..size.area()).map(|_| random.pick(&levels)).collect();
            check(size, map, &RemoveSpeckles::default().size(most).range(range));
        }
    }
}

#[test]
fn a_patch_of_just_the_size_goes_and_a_larger_one_stays() {
    let size = Size::new(100, 70);
    let square = |at: usize| (20..70).contains(&(at % 100)) && (10..50).contains(&(at / 100));
    let map: Vec<_> = (0..size.area()).map(|at| if square(at) { 9.0 } else { 1.0 }).collect();
    for (most, kept) in [(0, 7000), (1999, 7000), (2000, 5000), (u32::MAX, 0)] {
        for device in devices() {
            let image = image_of(size, MAP, &map).to(device).unwrap();
            let found = remove_speckles(&image, &RemoveSpeckles::default().size(most)).unwrap();
            let found = found.to_vec::<f32>().unwrap();
            assert_eq!(found.iter().filter(|value| !value.is_nan()).count(), kept, "{most}");
        }
    }
}

#[test]
fn integers_and_a_negative_range_are_refused() {
    let error = |format, range: f64| {
        let options = RemoveSpeckles::default().range(range);
        remove_speckles(&noise((4, 4), format, 1), &options).unwrap_err().to_string()
    };
    assert!(
        error(MAP.with_sample(lumat_core::SampleType::I16), 1.0).contains("disparity_from_x16")
    );
    assert!(error(MAP, -1.0).contains("0 or more"));
    assert!(error(MAP, f64::NAN).contains("0 or more"));
}
