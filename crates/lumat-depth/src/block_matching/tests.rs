use lumat_core::testing::{
    Random, Window, assert_same, devices, image_of, noise, rehearsing, values,
};

use super::*;

#[test]
fn kernels_that_no_sample_reaches_compile() {
    // Samples are too narrow for more than one group of disparities.
    rehearsing(|| {
        let view = noise((1100, 5), PixelFormat::new(Color::Gray, SampleType::U16), 1);
        for count in [256, 1024] {
            let options = StereoBmOptions::default().disparities(count).size(5);
            StereoBm::new(&options).unwrap().compute(&view, &view).unwrap();
        }
    });
}

/// Sums every block anew, in image coordinates and by rising disparity.
fn naive([left, right]: &[Image; 2], options: &StereoBmOptions) -> Image {
    let (width, height) = (left.width() as i64, left.height() as i64);
    let (radius, cap) = (i64::from(options.size / 2), f64::from(options.cap));
    let gradients = |view: &Image| -> Vec<i64> {
        let samples = values(view);
        let mirrored = |at: i64, side: i64| (side - 1 - (side - 1 - at.abs()).abs()).max(0);
        let at = |x, y| samples[(mirrored(y, height) * width + mirrored(x, width)) as usize];
        let across = |x, y| at(x + 1, y) - at(x - 1, y);
        let sobel = |x, y| across(x, y - 1) + 2.0 * across(x, y) + across(x, y + 1);
        (0..width * height).map(|i| sobel(i % width, i / width).clamp(-cap, cap) as i64).collect()
    };
    let (of_left, of_right) = (gradients(left), gradients(right));
    let pixel = |x: i64, y: i64| {
        let fits = |at: i64, side: i64| at >= radius && at + radius < side;
        let lowest = i64::from(options.min_disparity);
        let shifts = lowest..lowest + i64::from(options.disparities);
        if !fits(x, width) || !fits(y, height) || !shifts.clone().all(|d| fits(x - d, width)) {
            return None;
        }
        let block = || {
            let rows = y - radius..=y + radius;
            rows.flat_map(|y| (x - radius..=x + radius).map(move |x| y * width + x))
        };
        let gap = |at: i64, d: i64| (of_left[at as usize] - of_right[(at - d) as usize]).abs();
        let costs: Vec<i64> = shifts.map(|d| block().map(|at| gap(at, d)).sum()).collect();
        let least = *costs.iter().min()?;
        let best = costs.iter().rposition(|&cost| cost == least)?;
        let ratio = i64::from(options.uniqueness_ratio);
        let is_rival = |d: usize| d.abs_diff(best) > 1 && 100 * costs[d] <= least * (100 + ratio);
        let texture: i64 = block().map(|at| of_left[at as usize].abs()).sum();
        if texture < options.texture.into() || (ratio > 0 && (0..costs.len()).any(is_rival)) {
            return None;
        }
        let mut disparity = (lowest + best as i64) as f32;
        if options.subpixel && best > 0 && best + 1 < costs.len() {
            let (below, above) = (costs[best - 1], costs[best + 1]);
            let slopes = below + above - 2 * least + (below - above).abs();
            disparity += (below - above) as f32 / slopes as f32;
        }
        Some(disparity)
    };
    let map = (0..width * height).map(|i| pixel(i % width, i / width).unwrap_or(f32::NAN));
    Image::from_vec(left.size(), MAP, map.collect()).unwrap()
}

/// Views of `scene(x, y)`, which lies `shift(y)` to the left in the right one.
fn pair_of(
    size: Size,
    sample: SampleType,
    mut scene: impl FnMut(f64, usize) -> f64,
    shift: impl Fn(usize) -> f64,
) -> [Image; 2] {
    [0.0, 1.0].map(|side| {
        let places = (0..size.area()).map(|at| (at % size.width, at / size.width));
        let samples: Vec<_> = places.map(|(x, y)| scene(x as f64 + side * shift(y), y)).collect();
        image_of(size, PixelFormat::new(Color::Gray, sample), &samples)
    })
}

/// From 0 to 1 at whole `x`, and linear between.
fn dots(x: f64, y: usize) -> f64 {
    let dot = |x: f64| Random::new((x as i64 as u64) << 20 ^ y as u64).unit();
    dot(x.floor()) + (x - x.floor()) * (dot(x.floor() + 1.0) - dot(x.floor()))
}

/// Compares with the reference on a scene that has noise, flat parts and stripes, which tie. Gives
/// how many pixels have a value.
#[track_caller]
fn check(matcher: &mut StereoBm, size: Size, sample: SampleType, random: &mut Random) -> usize {
    let options = matcher.options.clone();
    let shift =
        |y| f64::from(options.min_disparity + (y as u32 / 9 * 127 % options.disparities) as i32);
    let scene = |x: f64, y: usize| match (x as i64 / 40 + y as i64 / 30).rem_euclid(5) {
        3 => 90.0,
        4 => x.rem_euclid(6.0) * 9.0,
        _ => 40.0 * dots(x, y) + 25.0 * random.unit(),
    };
    let views = pair_of(size, sample, scene, shift);
    let expected = naive(&views, &options);
    for device in devices() {
        let [left, right] = views.each_ref().map(|view| Window::holding(view, device, random));
        let mut target = Window::new(size, MAP, device, random);
        matcher.compute_into(left.view(), right.view(), target.view_mut()).unwrap();
        assert_same(target.view(), &expected, &format!("{options:?} at {size} on {device}"));
        target.assert_guards_intact(NAME);
    }
    values(&expected).into_iter().filter(|it| !it.is_nan()).count()
}

#[test]
fn any_options_match_the_reference() {
    let (mut random, mut found) = (Random::new(1), 0);
    for _ in 0..40 {
        let options = StereoBmOptions::default()
            .disparities(random.pick(&[1, 2, 3, 15, 16, 33, 127, 128, 129, 256]))
            .min_disparity(random.pick(&[0, 0, 1, 7, -1, -20, -64, -300]))
            .size(random.pick(&[5, 7, 9, 11, 19]))
            .cap(random.pick(&[1, 31, 63]))
            .texture(random.pick(&[0, 10, 700]))
            .uniqueness_ratio(random.pick(&[0, 1, 15, 100]))
            .subpixel(random.below(4) > 0);
        let (lowest, side) = (options.min_disparity, options.size as usize);
        let margins = (lowest + options.disparities as i32 - 1).max(0) + (-lowest).max(0);
        let [width, height] = [[1, 2, 7, 33, 61], [1, 2, 16, 33, 65]].map(|it| random.pick(&it));
        let size = Size::new(margins as usize + side - 1 + width, side - 1 + height);
        let sample = random.pick(&[SampleType::U8, SampleType::U8, SampleType::U16]);
        found += check(&mut StereoBm::new(&options).unwrap(), size, sample, &mut random);
    }
    assert!(found > 3000, "only {found} values were compared");
}

#[test]
fn the_limits_match_the_reference() {
    let mut random = Random::new(2);
    let loose = || StereoBmOptions::default().uniqueness_ratio(1);
    for (options, size) in [
        (loose().disparities(1024).size(5), (1300, 14)),
        (loose().disparities(900).min_disparity(512).size(7), (1430, 20)),
        (loose().disparities(6).size(255).cap(63), (265, 258)),
        (loose().disparities(20).size(31).cap(34), (70, 110)),
        (loose().disparities(20).size(33), (70, 110)),
        (loose().disparities(2).size(5), (6, 70_000)),
        (loose().disparities(2).size(5), (70_000, 5)),
    ] {
        let mut matcher = StereoBm::new(&options).unwrap();
        assert!(check(&mut matcher, size.into(), SampleType::U8, &mut random) > 0, "{options:?}");
    }
}

#[test]
fn the_highest_costs_do_not_overflow() {
    // Gradients of the full cap, with opposite signs at every second disparity but one.
    let scene = |x: f64, _| if x.rem_euclid(4.0) < 2.0 { 255.0 } else { 0.0 };
    let views = pair_of(Size::new(50, 36), SampleType::U8, scene, |_| 1.0);
    for (size, cap) in [(31, 34), (31, 35), (23, 61), (23, 62)] {
        let options = StereoBmOptions::default().disparities(4).size(size).cap(cap);
        for device in devices() {
            let [left, right] = views.each_ref().map(|view| view.to(device).unwrap());
            let found = StereoBm::new(&options).unwrap().compute(&left, &right).unwrap();
            assert_same(&found, &naive(&views, &options), &format!("{options:?} on {device}"));
        }
    }
}

#[test]
fn one_matcher_takes_any_sizes_in_turn() {
    let options = StereoBmOptions::default().disparities(16).size(5);
    let (mut matcher, mut random) = (StereoBm::new(&options).unwrap(), Random::new(3));
    for size in [(200, 90), (1, 1), (21, 6), (19, 40), (40, 4), (200, 90)] {
        let found = check(&mut matcher, size.into(), SampleType::U8, &mut random);
        assert_eq!(found > 0, size.0 >= 20 && size.1 >= 5, "{size:?}");
    }
    let kept = matcher.gradients.0.as_ref().unwrap();
    assert_eq!(matcher.memory((200, 90), kept[0].device()), 2 * kept[0].byte_count());
}

#[test]
fn shifted_dots_give_their_shift() {
    let options = StereoBmOptions::default().disparities(48).min_disparity(-8).size(15);
    let size = Size::new(120, 30);
    for shift in [-8.0, -7.0, 0.0, 12.5, 20.25, 38.0, 39.0] {
        let views = pair_of(size, SampleType::U8, |x, y| 20.0 * dots(x / 2.0, y), |_| shift);
        for device in devices() {
            let [left, right] = views.each_ref().map(|view| view.to(device).unwrap());
            let map = StereoBm::new(&options).unwrap().compute(&left, &right).unwrap();
            let found: Vec<_> = values(&map).into_iter().filter(|it| !it.is_nan()).collect();
            assert_eq!(found.len(), (120 - 47 - 14) * (30 - 14), "{shift} on {device}");
            assert!(found.iter().all(|it| (it - shift).abs() < 0.2), "{shift}: {found:?}");
        }
    }
}

#[test]
fn flat_views_have_no_values() {
    for device in devices() {
        let black = Image::zeros((200, 40), PixelFormat::RGB8, device).unwrap();
        let map = StereoBm::new(&StereoBmOptions::default()).unwrap().compute(&black, &black);
        assert!(values(&map.unwrap()).iter().all(|it| it.is_nan()));
    }
}

#[test]
fn bad_options_and_unlike_views_are_refused() {
    let default = StereoBmOptions::default;
    for (options, words) in [
        (default().disparities(0), "from 1 to 1024"),
        (default().disparities(1025), "from 1 to 1024"),
        (default().min_disparity(i32::MIN), "min_disparity is from"),
        (default().size(20), "odd"),
        (default().size(3), "from 5 to 255"),
        (default().cap(64), "from 1 to 63"),
        (default().uniqueness_ratio(101), "per cent"),
    ] {
        let error = StereoBm::new(&options).unwrap_err().to_string();
        assert!(error.starts_with(NAME) && error.contains(words), "{error}");
    }
    let [left, mut right] = [9, 8].map(|width| noise((width, 9), PixelFormat::GRAY8, 1));
    let mut matcher = StereoBm::new(&default()).unwrap();
    assert!(matcher.compute(&left, &right).unwrap_err().to_string().contains("one size"));
    let error = matcher.compute_into(&left, &left, &mut right).unwrap_err();
    assert!(error.to_string().contains("does not fit"));
}
