use lumat_core::testing::{
    Random, assert_refused, assert_same, count_passes, devices, image_of, noise, values,
};
use lumat_core::{Color, Image, PixelFormat, SampleType::*};

use super::*;
use crate::arithmetic::Add;
use crate::rank::testing::{naive, rough};

fn check(image: &Image, window: (usize, usize), border: Border) {
    let reach = |side: usize| -(side as isize / 2)..=side as isize / 2;
    let offsets: Vec<_> =
        reach(window.1).flat_map(|y| reach(window.0).map(move |x| (x, y))).collect();
    let expected = naive(image, &offsets, (border, Some(77.0)), |window| {
        let order = |a: &f64, b: &f64| a.partial_cmp(b).unwrap_or(a.is_nan().cmp(&b.is_nan()));
        *window.select_nth_unstable_by(window.len() / 2, order).1
    });
    let options = Median::default().size(window).border(border).border_value(77);
    for device in devices() {
        let found = median(&image.to(device).unwrap(), &options).unwrap();
        assert_same(&found, &expected, &format!("{options:?}"));
    }
}

#[test]
fn every_type_and_border_gives_the_middle_sample() {
    let mut random = Random::new(1);
    let cases = [
        (1, U8, (3, 3)),
        (3, U8, (3, 3)),
        (4, U8, (5, 5)),
        (1, U8, (7, 7)),
        (2, I8, (1, 1)),
        (3, U16, (3, 3)),
        (1, I16, (5, 7)),
        (1, F16, (1, 5)),
        (4, F32, (3, 3)),
        (3, I32, (5, 5)),
        (1, U8, (9, 9)),
        (4, U8, (31, 3)),
        (1, U8, (33, 5)),
        (2, U8, (1, 41)),
        (1, U16, (9, 11)),
        (3, I16, (1, 9)),
        (1, F32, (13, 9)),
    ];
    for (channels, sample, window) in cases {
        for &border in Border::ALL {
            let size = (random.pick(&[1, 2, 17, 70, 131]), random.pick(&[1, 3, 19, 35]));
            check(&rough(size.into(), channels, sample, &mut random), window, border);
        }
    }
}

#[test]
fn tiles_join_and_windows_may_exceed_the_image() {
    let mut random = Random::new(2);
    for (size, sample, window, border) in [
        ((1100, 9), U8, (5, 5), Border::Reflect),
        ((800, 3), U8, (71, 3), Border::Replicate),
        ((3, 300), U8, (3, 71), Border::Wrap),
        ((110, 60), U16, (9, 9), Border::Reflect101),
        ((5, 4), U8, (255, 255), Border::Reflect),
        ((5, 4), U8, (255, 255), Border::Constant),
        ((3, 4), F32, (255, 255), Border::Replicate),
    ] {
        check(&rough(size.into(), 1, sample, &mut random), window, border);
    }
}

#[test]
fn every_network_sorts() {
    let image = noise((90, 19), PixelFormat::GRAY8, 3);
    let sides = || (1..=MAX_NETWORK_SIDE).step_by(2);
    for window in sides().flat_map(|width| sides().map(move |height| (width, height))) {
        check(&image, window, Border::Replicate);
    }
}

#[test]
fn specks_go_and_an_edge_stays_however_long_the_image() {
    const LENGTH: usize = 600_000;
    let clean: Vec<_> = (0..LENGTH).map(|at| if at < LENGTH / 2 { 10.0 } else { 200.0 }).collect();
    let mut speckled = clean.clone();
    speckled.iter_mut().skip(25).step_by(50).for_each(|sample| *sample = 255.0);
    for (size, window, sample) in [
        ((LENGTH, 1), (3, 3), U8),
        ((1, LENGTH), (3, 3), U8),
        ((LENGTH, 1), (9, 1), U8),
        ((1, LENGTH), (1, 9), U16),
    ] {
        let format = PixelFormat::new(Color::Gray, sample);
        for device in devices() {
            let image = image_of(size, format, &speckled).to(device).unwrap();
            let found = median(&image, &Median::default().size(window)).unwrap();
            assert!(values(&found) == clean, "{size:?} on {device}");
        }
    }
}

#[test]
fn nan_sorts_last_and_negative_zero_first() {
    let row = [1.0, -f64::NAN, 2.0, f64::NAN, f64::INFINITY, 0.0, -0.0, -0.0, 0.0];
    let expected = "[1.0, 2.0, NaN, inf, inf, 0.0, -0.0, -0.0, 0.0]";
    let image = image_of((9, 1), PixelFormat::new(Color::Gray, F32), &row);
    for device in devices() {
        for height in [3, 9] {
            let found = median(&image.to(device).unwrap(), &Median::default().size((3, height)));
            assert_eq!(format!("{:?}", values(&found.unwrap())), expected);
        }
    }
}

#[test]
fn stages_fuse_on_both_sides() {
    for device in devices() {
        let image = noise((300, 40), PixelFormat::GRAY8, 4).to(device).unwrap();
        for size in [3, 5] {
            let steps: [&dyn ChainOperation; 3] =
                [&Add::default(), &Median::default().size(size), &Add::default()];
            let [mut fused, mut apart] = [(); 2].map(|()| Chain::new(image.view()));
            for step in steps {
                step.extend(&mut apart, &[9.into()]).and_then(|()| apart.flush()).unwrap();
            }
            let passes = count_passes(|| {
                steps.iter().for_each(|step| step.extend(&mut fused, &[9.into()]).unwrap());
                assert!(fused.flush().is_ok());
            });
            assert_eq!(passes, 1);
            assert_same(&fused.finish().unwrap(), &apart.finish().unwrap(), "fused");
        }
    }
}

#[test]
fn bad_input_is_refused() {
    let image = noise((4, 4), PixelFormat::GRAY8, 5);
    for size in [(0, 0), (4, 3), (3, 257), (usize::MAX, usize::MAX)] {
        assert_refused(median(&image, &Median::default().size(size)), "odd and at most 255");
    }
    assert_refused(median(&image, &Median::default().border_value([1, 2])), "border_value");
    let wide = noise((4, 4), PixelFormat::new(Color::Gray, F64), 5);
    assert_refused(median(&wide, &Median::default()), "convert it to f32");
}
