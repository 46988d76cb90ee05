//! Faults of pairs of random dots. The command's tests have real scenes.

use lumat_core::testing::{devices, image_of, noise, values};
use lumat_core::{Device, Image, PixelFormat, Rect, SampleType};

use super::*;

const GRAY: PixelFormat = PixelFormat::GRAY8;

/// Views of dots, in which the right one's are `disparity` to the left and `rise` higher.
fn dots((width, height): (usize, usize), disparity: usize, rise: usize) -> [Image; 2] {
    let all = noise((width + disparity, height + rise), GRAY, 7);
    let view = |(x, y)| all.crop(Rect::new(x, y, width, height)).unwrap().to(Device::Cpu).unwrap();
    [(0, 0), (disparity, rise)].map(view)
}

fn fault([left, right]: &[Image; 2], min_disparity: i32, disparities: u32) -> Option<PairFault> {
    let range = CheckStereoPair::default().min_disparity(min_disparity).disparities(disparities);
    check_stereo_pair(left, right, &range).unwrap()
}

#[test]
fn a_shift_at_either_end_of_the_range_is_no_fault() {
    for device in devices() {
        let pair = dots((333, 201), 31, 0).map(|view| view.to(device).unwrap());
        assert_eq!([fault(&pair, 0, 32), fault(&pair, 31, 1)], [None, None]);
        for (first, count) in [(0, 16), (48, 64)] {
            let Some(PairFault::OutOfRange { min_disparity, disparities, .. }) =
                fault(&pair, first, count)
            else {
                panic!("31 is not among {count} from {first}");
            };
            assert!((min_disparity..min_disparity + disparities as i32).contains(&31));
        }
    }
}

#[test]
fn a_4k_pair_is_told_the_range_for_its_shift() {
    let found = fault(&dots((3840, 2160), 300, 0), 0, 256);
    let Some(PairFault::OutOfRange { high, min_disparity: 0, disparities: 301..=384, .. }) = found
    else {
        panic!("{found:?}");
    };
    assert!((high - 300.0).abs() < 3.0, "{high}");
    let far = fault(&dots((3840, 2160), 1200, 0), 0, 256);
    let Some(PairFault::OutOfRange { min_disparity, disparities: count @ ..=1024, .. }) = far
    else {
        panic!("{far:?}");
    };
    assert!((min_disparity..min_disparity + count as i32).contains(&1200));
}

#[test]
fn vertical_offsets_are_measured_in_any_sample_type() {
    let widen = |view: Image| {
        let levels: Vec<_> = values(&view).iter().map(|it| it * 4.0 + 1000.0).collect();
        image_of(view.size(), GRAY.with_sample(SampleType::U16), &levels)
    };
    for rise in [2, 3, 6, 25] {
        for pair in [dots((400, 300), 9, rise), dots((400, 300), 9, rise).map(widen)] {
            let found = fault(&pair, 0, 16);
            let Some(PairFault::Unrectified { offset }) = found else {
                panic!("{rise}: {found:?}")
            };
            assert!((offset - rise as f64).abs() < 0.1, "{offset} for {rise}");
        }
    }
}

#[test]
fn swapped_views_are_a_fault_unless_the_range_is_negative() {
    let [left, right] = dots((320, 200), 20, 0);
    let pair = [right, left];
    let Some(PairFault::Swapped { min_disparity, disparities }) = fault(&pair, 0, 64) else {
        panic!("not seen as swapped");
    };
    assert!(min_disparity <= -20);
    assert_eq!(fault(&pair, min_disparity, disparities), None);
    assert!(matches!(fault(&pair, -8, 64), Some(PairFault::OutOfRange { min_disparity: -32, .. })));
}

#[test]
fn flat_tiny_and_thin_frames_say_nothing_and_unrelated_ones_do() {
    let faint = |seed| {
        let levels = values(&noise((320, 200), GRAY, seed));
        image_of((320, 200), GRAY, &Vec::from_iter(levels.iter().map(|it| 100.0 + it % 4.0)))
    };
    assert_eq!(fault(&[1, 2].map(faint), 0, 64), None);
    for level in [0, 128, 255] {
        let flat = [(); 2].map(|()| Image::full((640, 360), GRAY, Device::Cpu, level).unwrap());
        assert_eq!(fault(&flat, 0, 64), None);
    }
    let sides = [1, 2, 7, 16, 23, 24, 25, 33];
    let small = sides.into_iter().flat_map(|width| sides.map(|height| (width, height)));
    for size in small.chain([(60_000, 1), (1, 60_000), (1_800, 24), (24, 1_800), (9_000, 33)]) {
        assert_eq!(fault(&dots(size, 1, 0), 0, 2), None, "{size:?}");
    }
    let pair = dots((64, 64), 1, 0);
    assert_eq!(fault(&pair, 0, u32::MAX), None);
    for (first, count) in [(i32::MIN, 0), (i32::MAX, u32::MAX)] {
        assert!(matches!(fault(&pair, first, count), Some(PairFault::OutOfRange { .. })));
    }
    let unrelated = [1, 2].map(|seed| noise((320, 200), GRAY, seed));
    assert_eq!(fault(&unrelated, 0, 64), Some(PairFault::Unrelated));
}
