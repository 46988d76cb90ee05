use lumat_core::testing::{Random, Window, assert_same, devices, image_of, noise, values};
use lumat_core::{Color, Image, PixelFormat, Size};

use super::*;
use crate::disparity::testing::map_with_holes;

/// Checks one iteration against the documented formula in f64, which cannot decide near ties.
fn assert_elected(map: &Image, guide: &Image, options: &DisparityBilateral, result: &Image) {
    let (given, colors, found) = (values(map), values(guide), values(result));
    let (width, height) = (map.width() as i32, map.height() as i32);
    let (radius, sigma) = (options.radius as i32, options.sigma_color.unwrap());
    let value = |x, y| {
        let is_inside = (0..width).contains(&x) && (0..height).contains(&y);
        is_inside.then(|| given[(y * width + x) as usize]).filter(|it| it.is_finite())
    };
    let color = |x, y| &colors[(y * width + x) as usize * guide.channels()..];
    for (at, (&own, &found)) in given.iter().zip(&found).enumerate() {
        let (x, y) = (at as i32 % width, at as i32 / width);
        let cross = [(0, 0), (1, 0), (0, 1), (-1, 0), (0, -1)];
        let candidates = cross.iter().filter_map(|(dx, dy)| value(x + dx, y + dy));
        if !own.is_finite() || candidates.clone().all(|it| (it - own).abs() < options.edge) {
            assert!(found == own || (found.is_nan() && own.is_nan()), "({x}, {y}) changed");
            continue;
        }
        let cost = |candidate: f64| -> f64 {
            let offsets =
                (-radius..=radius).flat_map(|dy| (-radius..=radius).map(move |dx| (dx, dy)));
            let vote = |(dx, dy): (i32, i32)| {
                let distance = (value(x + dx, y + dy)? - candidate).abs().min(options.truncation);
                let gaps =
                    color(x, y).iter().zip(color(x + dx, y + dy)).map(|(a, b)| (a - b).abs());
                let gap = gaps.take(guide.channels().min(3)).fold(0.0, f64::max);
                let far = f64::from(dx).hypot(dy.into()) / f64::from(radius + 1);
                let t = (gap * gap / (2.0 * sigma * sigma) + far).min(12.0);
                Some((1.0 - t / 16.0).powi(16) * distance)
            };
            offsets.filter_map(vote).sum()
        };
        let least = candidates.clone().map(cost).fold(f64::INFINITY, f64::min);
        assert!(candidates.clone().any(|it| it == found), "({x}, {y}) has a new value");
        assert!(cost(found) <= least * (1.0 + 1e-4), "({x}, {y}) with {options:?}");
    }
}

#[test]
fn each_edge_takes_its_cheapest_candidate() {
    let mut random = Random::new(1);
    let deep = PixelFormat::new(Color::Rgba, SampleType::U16);
    for (size, radius, format) in [
        ((1, 1), 3, PixelFormat::GRAY8),
        ((1, 150), 2, PixelFormat::RGB8),
        ((131, 1), 7, deep),
        ((33, 17), 1, deep),
        ((47, 70), 4, PixelFormat::RGB8),
        ((16, 16), 32, PixelFormat::GRAY8),
    ] {
        let size = Size::from(size);
        let (map, guide) = (map_with_holes(size, 4, &mut random), noise(size, format, 2));
        let options = DisparityBilateral::default().radius(radius).iterations(1).edge(20);
        let options = options.truncation(25).sigma_color(format.sample().full_scale() / 4.0);
        let expected = disparity_bilateral(&map, &guide, &options).unwrap();
        assert_elected(&map, &guide, &options, &expected);
        for device in devices() {
            let [map, guide] = [&map, &guide].map(|it| Window::holding(it, device, &mut random));
            let found = disparity_bilateral(map.view(), guide.view(), &options).unwrap();
            assert_same(&found, &expected, &format!("{size} on {device}"));
        }
    }
}

#[test]
fn an_edge_moves_to_the_guides_a_pixel_at_a_time() {
    let step = |format, place: usize, [before, after]: [f64; 2]| {
        let row = (0..40).map(|x| if x < place { before } else { after });
        image_of((40, 9), format, &row.collect::<Vec<_>>().repeat(9))
    };
    for device in devices() {
        let guide = step(PixelFormat::GRAY8, 20, [50.0, 120.0]).to(device).unwrap();
        let map = step(MAP, 22, [30.0, 10.0]).to(device).unwrap();
        for (iterations, place) in [(1, 21), (2, 20), (6, 20)] {
            let options = DisparityBilateral::default().iterations(iterations);
            let moved = disparity_bilateral(&map, &guide, &options).unwrap();
            assert_same(&moved, &step(MAP, place, [30.0, 10.0]), &format!("{iterations} times"));
        }
    }
}

#[test]
fn bad_options_and_guides_are_refused() {
    let (map, default) = (noise((4, 4), MAP, 1), DisparityBilateral::default);
    let [guide, small] = [4, 3].map(|width| noise((width, 4), PixelFormat::GRAY8, 1));
    for (guide, options, words) in [
        (&small, default(), "must be 4x4"),
        (&map, default(), "u8 or u16"),
        (&guide, default().radius(33), "from 1 to 32"),
        (&guide, default().iterations(0), "from 1 to 100"),
        (&guide, default().edge(f64::NAN), "edge"),
        (&guide, default().truncation(0), "truncation"),
        (&guide, default().sigma_color(-1), "sigma_color"),
    ] {
        let error = disparity_bilateral(&map, guide, &options).unwrap_err().to_string();
        assert!(error.contains(words), "{error}");
    }
}
