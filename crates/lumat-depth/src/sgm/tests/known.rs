//! Scenes whose answer is known by construction, and what is refused.

use lumat_core::testing::{gpu, noise};
use lumat_core::{Rect, SampleType, Stream};
use lumat_imgproc::{Convert, Gray, convert, gray};

use super::*;

fn matched(text: &str, views: &[Image; 2], device: Device) -> Image {
    let [left, right] = views.each_ref().map(|view| view.to(device).unwrap());
    StereoSgm::new(&parsed(text)).unwrap().compute(&left, &right).unwrap()
}

/// The share of pixels within `rect` that are at most `tolerance` from `truth`.
fn share_near(found: &Image, rect: Rect, tolerance: f64, truth: impl Fn(usize) -> f64) -> f64 {
    let found = values(found.crop(rect).unwrap());
    let is_near =
        |&(at, value): &(usize, &f64)| (value - truth(rect.x + at % rect.width)).abs() <= tolerance;
    found.iter().enumerate().filter(is_near).count() as f64 / found.len() as f64
}

#[test]
fn black_and_white_dots_are_found_at_both_ends_of_the_range_up_to_the_edges() {
    for shift in [-64, -63, 0, 62, 63] {
        let views = dots((300, 31), &[0.0, 255.0], |_, _| shift);
        let shared = Rect::new(shift.max(0) as usize, 0, 300 - shift.unsigned_abs(), 31);
        for device in devices() {
            let found = matched("min_disparity=-64", &views, device);
            let share = share_near(&found, shared, 0.5, |_| shift as f64);
            assert!(share > 0.99, "{share} at {shift} on {device}");
        }
    }
}

#[test]
fn a_slanted_plane_is_found_to_a_fraction_of_a_pixel() {
    let (size, truth) = (Size::new(200, 40), |x: usize| 5.0 + x as f64 / 16.0);
    let texture = |x: f64, y: usize| {
        let wave = |(index, rate): (usize, f64)| (x * rate + (y * y * (index + 3)) as f64).sin();
        128.0 + 30.0 * [0.31, 0.57, 0.83, 1.19].into_iter().enumerate().map(wave).sum::<f64>()
    };
    let views = [1.0, 0.0].map(|moves| {
        let sample = |at| texture((at % 200) as f64 - moves * truth(at % 200), at / 200).round();
        image_of(size, PixelFormat::GRAY8, &(0..size.area()).map(sample).collect::<Vec<_>>())
    });
    for device in devices() {
        let near = |text| {
            share_near(&matched(text, &views, device), Rect::new(12, 0, 180, 40), 0.3, truth)
        };
        assert!(near("") > 0.85 && near("subpixel=false") < 0.65, "{}", near(""));
    }
}

#[test]
fn unrelated_views_are_rejected_at_the_edges_as_within() {
    let views = [1, 2].map(|seed| noise((270, 71), PixelFormat::GRAY8, seed));
    for device in devices() {
        let found = matched("disparities=64 speckle_size=0", &views, device);
        let given = |rect| share_near(&found, rect, 100.0, |_| 0.0);
        let within = given(Rect::new(100, 10, 100, 50));
        for strip in [Rect::new(100, 64, 170, 7), Rect::new(256, 0, 14, 71)] {
            assert!(given(strip) < within + 0.2 && within < 0.7, "{} and {within}", given(strip));
        }
    }
}

#[test]
fn blank_views_give_nothing_and_a_blank_patch_follows_its_surroundings() {
    let mut patched = dots((120, 50), &LEVELS, |_, _| 9);
    for (view, x) in patched.iter_mut().zip([50, 41]) {
        lumat_core::fill(view.crop_mut(Rect::new(x, 15, 30, 20)).unwrap(), 0).unwrap();
    }
    for device in devices() {
        for (level, text) in [(0.0, ""), (77.0, "min_disparity=-64"), (255.0, "min_disparity=5")] {
            let found = values(&matched(text, &dots((200, 20), &[level], |_, _| 0), device));
            assert!(found.iter().all(|value| value.is_nan()), "{text}");
        }
        let found = matched("", &patched, device);
        assert_eq!(share_near(&found, Rect::new(50, 15, 30, 20), 0.5, |_| 9.0), 1.0);
    }
}

#[test]
fn sixteen_bits_and_colour_give_the_map_of_their_gray_bytes() {
    let colors = [1, 2].map(|seed| noise((90, 30), PixelFormat::RGB8, seed));
    let grays = colors.each_ref().map(|view| gray(view, &Gray::default()).unwrap());
    let wide = |scale: f64, offset: f64| {
        let options = Convert::default().r#type(SampleType::U16).scale(scale).offset(offset);
        grays.each_ref().map(|view| convert(view, &options).unwrap())
    };
    let expected = matched("speckle_size=0", &grays, Device::Cpu);
    for device in devices() {
        for views in [&colors, &wide(257.0, 0.0), &wide(1.0, 1000.0)] {
            assert_same(&matched("speckle_size=0", views, device), &expected, "the map");
        }
    }
}

#[test]
fn filling_leaves_no_hole_and_no_confidence_in_one() {
    let [left, right] = dots((120, 30), &LEVELS, |x, _| if (50..90).contains(&x) { 20 } else { 4 });
    for device in devices() {
        let [left, right] = [&left, &right].map(|view| view.to(device).unwrap());
        let [holed, filled] = ["", "fill=true"].map(|text| {
            let mut matcher = StereoSgm::new(&parsed(text)).unwrap();
            let (disparity, confidence) = matcher.compute_with_confidence(&left, &right).unwrap();
            (values(&disparity), values(&confidence))
        });
        assert!(holed.0.iter().any(|value| value.is_nan()));
        assert_eq!(holed.1, filled.1);
        for ((before, after), confidence) in holed.0.into_iter().zip(filled.0).zip(filled.1) {
            assert!(if before.is_nan() {
                after >= 0.0 && confidence == 0.0
            } else {
                after == before
            });
        }
    }
}

#[test]
fn one_matcher_on_two_streams_mixes_nothing() {
    let pairs = [5, 40].map(|shift| dots((256, 64), &LEVELS, |_, _| shift));
    let expected = pairs.each_ref().map(|views| matched("", views, Device::Cpu));
    for device in devices() {
        let pairs = pairs.each_ref().map(|views| views.each_ref().map(|it| it.to(device).unwrap()));
        let streams = [(); 2].map(|()| Stream::new(device).unwrap());
        let mut matcher = StereoSgm::new(&parsed("")).unwrap();
        let mut run = |side: usize| {
            streams[side].scope(|| matcher.compute(&pairs[side][0], &pairs[side][1]).unwrap())
        };
        let results: Vec<_> = (0..8).map(|turn| run(turn % 2)).collect();
        for (turn, result) in results.iter().enumerate() {
            assert_same(result, &expected[turn % 2], "a turn");
        }
    }
}

#[test]
fn huge_pairs_are_matched_to_their_last_row() {
    let Some(device) = gpu() else { return };
    let views = dots((3840, 2160), &LEVELS, |_, _| 300);
    for text in ["disparities=256 paths=8 min_disparity=100", "disparities=512"] {
        let found = matched(text, &views, device);
        assert!(
            share_near(&found, Rect::new(310, 0, 3520, 2160), 0.5, |_| 300.0) > 0.999,
            "{text}"
        );
    }
}

#[test]
fn huge_needs_are_stated_and_the_matcher_carries_on() {
    let Some(device) = gpu() else { return };
    let mut matcher = StereoSgm::new(&parsed("disparities=1000 p2=224")).unwrap();
    let view = Image::zeros((20000, 10000), PixelFormat::GRAY8, device).unwrap();
    let error = matcher.compute(&view, &view).unwrap_err();
    let needed = matcher.memory(view.size(), device).div_ceil(1 << 20);
    assert_eq!(error.kind(), ErrorKind::OutOfMemory);
    assert!(error.to_string().contains(&format!("needs {needed} MiB")), "{error}");
    let part = view.crop(Rect::new(0, 0, 30, 20)).unwrap();
    assert_eq!(values(&matcher.compute(part, part).unwrap()).len(), 600);
}

#[test]
fn memory_is_less_than_half_a_byte_for_each_pixel_disparity_and_path() {
    for (text, size) in [("", (1024, 440)), ("paths=8 disparities=256", (1282, 1110))] {
        let options = parsed(text);
        let cells = size.0 * size.1 * (options.disparities * options.paths) as usize;
        for device in [Device::Cpu, Device::CUDA] {
            assert!(StereoSgm::new(&options).unwrap().memory(size, device) < cells / 2);
        }
    }
}

#[test]
fn mistakes_name_their_limit() {
    for (text, cause) in [
        ("disparities=0", "from 1 to 1024"),
        ("disparities=1025", "from 1 to 1024"),
        ("min_disparity=-2147483648", "from -32768 to 32768"),
        ("paths=5", "4 or 8"),
        ("p1=121", "must not be above p2"),
        ("p2=3601", "at most 3600"),
        ("uniqueness=5", "ratio of 5 is 0.95"),
        ("speckle_range=-1", "speckle_range"),
    ] {
        let error = StereoSgm::new(&parsed(text)).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
    let view = |size, format| noise(size, format, 1);
    let (bytes, long) = (view((9, 5), PixelFormat::GRAY8), view((600_000, 1), PixelFormat::GRAY8));
    let floats = view((9, 5), MAP);
    for (left, right, cause) in [
        (&bytes, &long, "one size"),
        (&bytes, &floats, "sample type"),
        (&floats, &floats, "u8 or u16"),
        (&long, &long, "at most 32768"),
    ] {
        let error =
            StereoSgm::new(&parsed("")).unwrap().compute(left, right).unwrap_err().to_string();
        assert!(error.starts_with("stereo_sgm: ") && error.contains(cause), "{error}");
    }
}
