//! HSV and HLS.

use lumat_core::SampleType::{F32, U8};

use super::*;

/// The hue in degrees, and the highest and lowest channels.
fn hexcone([r, g, b]: [f64; 3]) -> (f64, f64, f64) {
    let (high, low) = (r.max(g).max(b), r.min(g).min(b));
    let sixths = match high {
        _ if high == low => 0.0,
        _ if high == r => (g - b) / (high - low),
        _ if high == g => 2.0 + (b - r) / (high - low),
        _ => 4.0 + (r - g) / (high - low),
    };
    (60.0 * sixths.rem_euclid(6.0), high, low)
}

fn rgb_of_hexcone(degrees: f64, high: f64, low: f64) -> [f64; 3] {
    let sixths = degrees.rem_euclid(360.0) / 60.0;
    let change = (high - low) * sixths.fract();
    let (rising, falling) = (low + change, high - change);
    [
        [high, rising, low],
        [falling, high, low],
        [low, high, rising],
        [low, falling, high],
        [rising, low, high],
        [high, low, falling],
    ][sixths as usize]
}

#[test]
fn rgb_follows_the_hexcone() {
    for (sample, degrees_per_unit, hue_tolerance, tolerance) in
        [(U8, 2.0, 0.66, 0.54), (F32, 1.0, 0.01, 1e-5)]
    {
        let (top, circle) = (sample.full_scale(), 360.0 / degrees_per_unit);
        let rgb = noise((999, 20), PixelFormat::new(Color::Rgb, sample), 7);
        let [hsv, hls] = [Color::Hsv, Color::Hls].map(|it| values(&converted(&rgb, &to(it))));
        for (index, &pixel) in values(&rgb).as_chunks().0.iter().enumerate() {
            let (degrees, high, low) = hexcone(pixel);
            let (spread, sum) = (top * (high - low), high + low);
            for (found, wanted) in [
                (&hsv[3 * index..][..3], [spread / high, high]),
                (&hls[3 * index..][..3], [sum / 2.0, spread / sum.min(2.0 * top - sum)]),
            ] {
                let turn = (found[0] - degrees / degrees_per_unit).abs();
                assert!(turn.min(circle - turn) <= hue_tolerance, "{pixel:?}: {found:?}");
                let error = (found[1] - wanted[0]).abs().max((found[2] - wanted[1]).abs());
                assert!(error <= tolerance, "{pixel:?}: {found:?}, not {wanted:?}");
            }
        }
    }
}

#[test]
fn any_hue_comes_back_to_rgb() {
    for (sample, degrees_per_unit, tolerance) in [(U8, 2.0, 0.501), (F32, 1.0, 5e-6)] {
        let top = sample.full_scale();
        let mut pixels = values(&noise((9999, 1), PixelFormat::new(Color::Rgb, sample), 8));
        if sample == F32 {
            pixels.iter_mut().step_by(3).for_each(|hue| *hue = *hue * 1080.0 - 360.0);
        }
        let image = |color| row_of(PixelFormat::new(color, sample), &pixels);
        assert_follows(&image(Color::Hsv), &to(Color::Rgb), tolerance, |[h, s, v]| {
            rgb_of_hexcone(h * degrees_per_unit, v, v * (1.0 - s / top))
        });
        assert_follows(&image(Color::Hls), &to(Color::Rgb), tolerance, |[h, l, s]| {
            let reach = l.min(top - l) * s / top;
            rgb_of_hexcone(h * degrees_per_unit, l + reach, l - reach)
        });
    }
}

#[test]
fn u8_hsv_rounds_as_opencv_does() {
    // Every pair of a value and a spread, with the middle channel anywhere between.
    let mut random = lumat_core::testing::Random::new(9);
    let pixels: Vec<_> = (1..256usize)
        .flat_map(|high| (0..high).map(move |low| (high, low)))
        .flat_map(|(high, low)| [high, low + random.below(high - low), low].map(|it| it as f64))
        .collect();
    let times =
        |number: f64, quotient: f64| (number * (4096.0 * quotient).round() / 4096.0).round();
    assert_follows(&row_of(PixelFormat::RGB8, &pixels), &to(Color::Hsv), 0.0, |[r, g, b]| {
        [times(g - b, 30.0 / (r - b)), times(r - b, 255.0 / r), r]
    });
}

#[test]
fn bgr_is_rgb_reversed() {
    for sample in [U8, F32] {
        let rgb = noise((99, 2), PixelFormat::new(Color::Rgb, sample), 15);
        let convert = |image: &Image, target| color(image, &to(target)).unwrap();
        for hue in [Color::Hsv, Color::Hls] {
            let image = convert(&rgb, hue);
            assert_eq!(values(&convert(&convert(&rgb, Color::Bgr), hue)), values(&image));
            let back = convert(&convert(&image, Color::Bgr), Color::Rgb);
            assert_eq!(values(&back), values(&convert(&image, Color::Rgb)));
        }
    }
}

#[test]
fn the_table_of_the_gpu_holds_rounded_quotients() {
    for (index, &found) in
        super::super::hue::QUOTIENTS.iter().enumerate().filter(|(index, _)| index % 256 > 0)
    {
        let wanted = 4096.0 * [255.0, 30.0][index / 256] / (index % 256) as f64;
        assert_eq!(f64::from(found), wanted.round());
    }
}

#[test]
fn grays_have_no_hue_or_saturation() {
    for sample in [U8, F32] {
        let top = sample.full_scale();
        let grays = [0.0, if sample == U8 { 100.0 } else { 0.25 }, top].map(|level| [level; 3]);
        let rgb = row_of(PixelFormat::new(Color::Rgb, sample), grays.as_flattened());
        assert_follows(&rgb, &to(Color::Hsv), 0.0, |[level, ..]| [0.0, 0.0, level]);
        assert_follows(&rgb, &to(Color::Hls), 0.0, |[level, ..]| [0.0, level, 0.0]);
    }
}
