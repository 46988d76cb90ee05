use lumat_core::testing::{Random, devices, rehearsing};
use lumat_core::{Device, Image, Size};

use super::*;

#[test]
fn kernels_that_no_sample_reaches_compile() {
    // Samples are too small for the kernels' wide form.
    rehearsing(|| {
        let mask = Image::zeros((9000, 1), PixelFormat::GRAY8, Device::Cpu).unwrap();
        distance_transform(&mask, &DistanceTransform::default()).unwrap();
    });
}

/// Compares each pixel with the least of its distances to all `zeros`.
#[track_caller]
fn check(size: Size, zeros: &[(usize, usize)]) {
    let mut bytes = vec![7u8; size.area()];
    zeros.iter().for_each(|(x, y)| bytes[y * size.width + x] = 0);
    let mask = Image::from_vec(size, PixelFormat::GRAY8, bytes).unwrap();
    for &metric in DistanceMetric::ALL {
        let nearest = |at: usize| {
            let (x, y) = (at % size.width, at / size.width);
            let gaps = zeros.iter().map(|zero| (zero.0.abs_diff(x), zero.1.abs_diff(y)));
            let distance = match metric {
                DistanceMetric::Euclidean => {
                    gaps.map(|(dx, dy)| dx * dx + dy * dy).min().map(|it| (it as f32).sqrt())
                }
                DistanceMetric::L1 => gaps.map(|(dx, dy)| dx + dy).min().map(|it| it as f32),
                _ => gaps.map(|(dx, dy)| dx.max(dy)).min().map(|it| it as f32),
            };
            distance.unwrap_or(f32::INFINITY)
        };
        let expected: Vec<_> = (0..size.area()).map(nearest).collect();
        for device in devices() {
            let options = DistanceTransform::default().metric(metric);
            let found = distance_transform(&mask.to(device).unwrap(), &options).unwrap();
            let found = found.to_vec::<f32>().unwrap();
            let wrong = (0..size.area()).find(|&at| found[at] != expected[at]);
            assert_eq!(wrong, None, "{metric} at {size} with {} zeros on {device}", zeros.len());
        }
    }
}

fn scattered(size: Size, count: usize, random: &mut Random) -> Vec<(usize, usize)> {
    (0..count).map(|_| (random.below(size.width), random.below(size.height))).collect()
}

#[test]
fn scattered_zeros_match_a_search_of_all() {
    let mut random = Random::new(1);
    for count in [0, 1, 2, 5, 40, 300] {
        for size in [random.size(), random.size(), random.size(), Size::new(70, 130)] {
            check(size, &scattered(size, count, &mut random));
        }
    }
    check(Size::new(23, 19), &scattered(Size::new(23, 19), 700, &mut random));
}

#[test]
fn far_zeros_reach_across_strips_and_bands() {
    let mut random = Random::new(2);
    for size in [(848, 480), (8192, 9), (8193, 35), (3, 32768), (1, 600_000), (600_000, 1)] {
        let size = Size::from(size);
        check(size, &scattered(size, 6, &mut random));
        check(size, &[(size.width - 1, size.height - 1)]);
    }
    check(Size::new(9000, 2), &[]);
}

#[test]
fn lines_of_zeros_leave_many_equal_choices() {
    let size = Size::new(200, 90);
    check(size, &(0..200).map(|x| (x, 0)).collect::<Vec<_>>());
    check(size, &(0..90).flat_map(|y| [(y, y), (199 - y, y)]).collect::<Vec<_>>());
}

#[test]
fn colour_and_endless_rows_are_refused() {
    let refusal = |size: (usize, usize), format| {
        let mask = Image::zeros(size, format, Device::Cpu).unwrap();
        distance_transform(&mask, &DistanceTransform::default()).unwrap_err().to_string()
    };
    assert!(refusal((2, 2), PixelFormat::RGB8).contains("takes one channel"));
    assert!(refusal((MAX_SIDE + 1, 1), PixelFormat::GRAY8).contains("at most 1048576"));
}
