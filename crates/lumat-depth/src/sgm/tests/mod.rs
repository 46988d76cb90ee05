mod known;
mod naive;

use lumat_core::PixelFormat;
use lumat_core::testing::{Random, Window, assert_same, devices, image_of, rehearsing, values};

use super::*;

fn parsed(text: &str) -> StereoSgmOptions {
    let settings: Vec<_> = text.split_whitespace().map(|it| it.split_once('=').unwrap()).collect();
    lumat_core::operation::parse_options(&settings).unwrap()
}

/// Random dots, of which `shift(x, y)` is the disparity. Where it hides nothing, it is exact.
fn dots(
    size: impl Into<Size>,
    levels: &[f64],
    shift: impl Fn(usize, usize) -> isize,
) -> [Image; 2] {
    let (size, mut random) = (size.into(), Random::new(7));
    let right: Vec<_> = (0..size.area()).map(|_| random.pick(levels)).collect();
    let mut seen = |at: usize| {
        let (x, y) = (at % size.width, at / size.width);
        let partner = x.checked_add_signed(-shift(x, y)).filter(|&x| x < size.width);
        partner.map_or_else(|| random.pick(levels), |x| right[y * size.width + x])
    };
    let left: Vec<_> = (0..size.area()).map(&mut seen).collect();
    [left, right].map(|samples| image_of(size, PixelFormat::GRAY8, &samples))
}

const LEVELS: [f64; 7] = [3.0, 9.0, 20.0, 60.0, 61.0, 140.0, 200.0];

/// Between them they reach each form of the kernels.
const FORMS: [&str; 9] = [
    "speckle_size=6",
    "paths=8 p2_edge=0 speckle_size=0 min_disparity=-64 left_right=0",
    "disparities=64 paths=8 p1=127 p2=127 subpixel=false uniqueness=1 speckle_size=0",
    "disparities=3 p1=0 p2=0 uniqueness=0.3 min_disparity=2 speckle_size=0",
    "disparities=97 census=plain min_disparity=-90 left_right=-1 speckle_size=2",
    "disparities=256 paths=8 p2=127 p2_edge=3 min_disparity=-30 speckle_size=0",
    "disparities=70 paths=8 p1=3000 p2=3600 p2_edge=0 speckle_size=0",
    "disparities=280 p1=384 p2=1536 min_disparity=-140 speckle_size=0",
    "disparities=1000 p2=224 min_disparity=-500 speckle_size=0",
];

#[test]
fn kernels_that_no_sample_reaches_compile() {
    rehearsing(|| {
        let [left, right] = dots((20, 9), &LEVELS, |_, _| 1);
        for text in FORMS {
            StereoSgm::new(&parsed(text)).unwrap().compute(&left, &right).unwrap();
        }
    });
}

/// Each matcher goes through all sizes, so that stale memory would show.
fn check_forms(forms: &[&str], sizes: &[(usize, usize)]) {
    let mut random = Random::new(1);
    for text in forms {
        let options = parsed(text);
        let mut matchers: Vec<_> = devices()
            .into_iter()
            .map(|device| (device, StereoSgm::new(&options).unwrap()))
            .collect();
        for &size in sizes {
            let [left, right] = dots(size, &LEVELS, |x, y| [3, 17, -5, 4][(x / 23 + y / 11) % 4]);
            let [own, other] = [&left, &right].map(|view| naive::Grid {
                width: size.0 as i32,
                values: values(view).into_iter().map(|value| value as i32).collect(),
            });
            let expected = naive::sgm(&own, &other, &options).map(|it| image_of(size, MAP, &it));
            for (device, matcher) in &mut matchers {
                let case = format!("{text} at {size:?} on {device}");
                let [left, right] =
                    [&left, &right].map(|it| Window::holding(it, *device, &mut random));
                let mut target = Window::new(size.into(), MAP, *device, &mut random);
                matcher.compute(right.view(), left.view()).unwrap();
                matcher.compute_into(left.view(), right.view(), target.view_mut()).unwrap();
                target.assert_guards_intact(&case);
                assert_same(target.view(), &expected[0], &case);
                let (_, confidence) =
                    matcher.compute_with_confidence(left.view(), right.view()).unwrap();
                assert_same(&confidence, &expected[1], &case);
            }
        }
    }
}

const SIZES: [(usize, usize); 6] = [(79, 47), (1, 1), (2, 50), (7, 3), (300, 1), (16, 16)];

#[test]
fn common_forms_follow_the_definition() {
    check_forms(&FORMS[..3], &SIZES);
}

#[test]
fn padded_forms_follow_the_definition() {
    check_forms(&FORMS[3..6], &SIZES);
}

#[test]
fn large_penalties_follow_the_definition() {
    check_forms(&FORMS[6..8], &SIZES);
}

#[test]
fn the_widest_range_follows_the_definition() {
    check_forms(&FORMS[8..], &[(79, 9), (1, 1), (3, 17), (600, 2)]);
}

#[test]
fn the_narrowest_ranges_and_those_that_miss_the_frame_follow_the_definition() {
    let forms = ["disparities=1", "disparities=2", "min_disparity=512", "min_disparity=-32768"];
    check_forms(&forms, &[(40, 20)]);
}
