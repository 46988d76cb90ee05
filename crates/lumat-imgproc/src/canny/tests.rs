use lumat_core::testing::{Random, assert_same, devices, image_of, noise, values};
use lumat_core::{Color, Image, Size};

use super::*;
use crate::regions::testing::{flood, spiral};

fn gray(sample: SampleType) -> PixelFormat {
    PixelFormat::new(Color::Gray, sample)
}

fn mask_of(size: Size, edges: &[bool]) -> Image {
    let bytes = edges.iter().map(|&is_edge| 255 * u8::from(is_edge)).collect();
    Image::from_vec::<u8>(size, PixelFormat::GRAY8, bytes).unwrap()
}

/// The whole two-dimensional sum at each sample.
fn sobel(image: &Image, size: usize, along_x: bool) -> Vec<f64> {
    let (smooth, slope): (&[i32], &[i32]) = match size {
        3 => (&[1, 2, 1], &[-1, 0, 1]),
        5 => (&[1, 4, 6, 4, 1], &[-1, -2, 0, 2, 1]),
        _ => (&[1, 6, 15, 20, 15, 6, 1], &[-1, -4, -5, 0, 5, 4, 1]),
    };
    let (across, down) = if along_x { (slope, smooth) } else { (smooth, slope) };
    let (samples, channels, width) = (values(image), image.channels(), image.width());
    let near =
        |at: usize, tap: usize, side: usize| (at + tap).saturating_sub(size / 2).min(side - 1);
    let sum = |index: usize| {
        let (x, y) = (index / channels % width, index / channels / width);
        let term = |tap: usize| {
            let pixel = near(y, tap / size, image.height()) * width + near(x, tap % size, width);
            f64::from(down[tap / size] * across[tap % size])
                * samples[pixel * channels + index % channels]
        };
        (0..size * size).map(term).sum()
    };
    (0..samples.len()).map(sum).collect()
}

fn reference(dx: &[f64], dy: &[f64], size: Size, [low, high]: [f64; 2], l2: bool) -> Image {
    let norm = |&(x, y): &(f64, f64)| if l2 { (x * x + y * y).sqrt() } else { x.abs() + y.abs() };
    let pairs: Vec<_> = dx.iter().copied().zip(dy.iter().copied()).collect();
    let steepest: Vec<_> = (pairs.chunks(pairs.len() / size.area()))
        .map(|pixel| *pixel.iter().rev().max_by(|a, b| norm(a).total_cmp(&norm(b))).unwrap())
        .collect();
    let is_ridge = |at: usize| {
        let (own, (dx, dy)) = (norm(&steepest[at]), steepest[at]);
        let beside = |across: isize, down: isize| {
            let x = (at % size.width).wrapping_add_signed(across);
            let y = (at / size.width).wrapping_add_signed(down);
            if x < size.width && y < size.height {
                norm(&steepest[y * size.width + x])
            } else {
                0.0
            }
        };
        let (tangent, lean) = ((dy / dx).abs(), (dx * dy).signum() as isize);
        match tangent - 13573.0 / 32768.0 {
            ..0.0 => own > beside(-1, 0) && own >= beside(1, 0),
            ..=2.0 => own > beside(-lean, -1) && own > beside(lean, 1),
            _ => own > beside(0, -1) && own >= beside(0, 1),
        }
    };
    let ridges: Vec<_> =
        (0..size.area()).map(|at| norm(&steepest[at]) > low && is_ridge(at)).collect();
    let mut edges = vec![false; size.area()];
    for region in flood(&ridges, size, true) {
        let is_strong = region.iter().any(|&at| norm(&steepest[at]) > high);
        region.iter().for_each(|&at| edges[at] = is_strong);
    }
    mask_of(size, &edges)
}

#[test]
fn noise_gives_the_edges_of_a_naive_reference() {
    let mut random = Random::new(1);
    let cases = [
        (SampleType::U8, 1, 3, false, [200.0, 1000.0]),
        (SampleType::U8, 4, 5, false, [5000.0, 11000.0]),
        (SampleType::U8, 3, 7, true, [30000.0, 80000.0]),
        (SampleType::U16, 1, 3, false, [50000.0, 250000.0]),
        (SampleType::I16, 2, 5, false, [1e6, 2.5e6]),
    ];
    for (sample, channels, side, l2, [low, high]) in cases {
        for size in [Size::new(530, 70), random.size(), random.size(), Size::new(1, 1)] {
            let format = PixelFormat::from_channels(channels, sample).unwrap();
            let image = noise(size, format, random.bits());
            let [dx, dy] = [true, false].map(|along_x| {
                let round = |sum: f64| (sum / 16.0).round_ties_even() * 16.0;
                let sums = sobel(&image, side, along_x).into_iter();
                sums.map(|sum| if side == 7 { round(sum) } else { sum }).collect::<Vec<_>>()
            });
            let expected = reference(&dx, &dy, size, [low, high], l2);
            assert!(size.width != 530 || values(&expected).contains(&255.0));
            let options = Canny::default().low(low).high(high).aperture(side as u32).l2(l2);
            for device in devices() {
                let edges = canny(&image.to(device).unwrap(), &options).unwrap();
                assert_same(&edges, &expected, &format!("{format} {size} {options:?}"));
            }
        }
    }
}

#[test]
fn given_gradients_span_all_of_i16() {
    let size = Size::new(300, 40);
    let [mut dx, mut dy] = [1, 2].map(|seed| values(&noise(size, gray(SampleType::I16), seed)));
    (dx[700], dy[700]) = (-32768.0, -32768.0);
    for (l2, high) in [(false, 60000.0), (true, 32000.0)] {
        let expected = reference(&dx, &dy, size, [9000.0, high], l2);
        let options = CannyFromGradients::default().low(high).high(9000.0).l2(l2);
        for device in devices() {
            let [dx, dy] =
                [&dx, &dy].map(|it| image_of(size, gray(SampleType::I16), it).to(device).unwrap());
            assert_same(&canny_from_gradients(&dx, &dy, &options).unwrap(), &expected, "i16");
        }
    }
}

#[test]
fn one_strong_pixel_lights_a_spiral_that_fills_4k() {
    let size = Size::new(3840, 2160);
    let line = spiral(size, 2);
    // The gradient crosses the line: it is along y wherever the line has no pixel above or below.
    let is_level = |at: usize| {
        [at.wrapping_sub(size.width), at + size.width].iter().all(|&at| line.get(at) != Some(&true))
    };
    let [dx, weak] = [false, true].map(|level| {
        let gradient = |at: usize| 50 * i16::from(line[at] && is_level(at) == level);
        (0..size.area()).map(gradient).collect::<Vec<_>>()
    });
    let mut seeded = weak.clone();
    seeded[weak.iter().rposition(|&dy| dy != 0).unwrap()] = 200;
    let options = CannyFromGradients::default().low(10.0).high(100.0);
    for device in devices() {
        let [dx, weak, seeded] = [&dx, &weak, &seeded].map(|samples| {
            let image = Image::from_vec(size, gray(SampleType::I16), samples.clone());
            image.unwrap().to(device).unwrap()
        });
        let lit = |dy| canny_from_gradients(&dx, dy, &options).unwrap().to_vec::<u8>().unwrap();
        assert!(lit(&weak).iter().all(|&edge| edge == 0));
        let edges = lit(&seeded);
        // Thinning takes a pixel from some corners, where the line then goes on diagonally.
        let missing = line.iter().zip(&edges).filter(|&(&is_set, &edge)| is_set != (edge != 0));
        assert!(missing.count() <= size.height, "on {device}");
    }
}

#[test]
fn a_step_gives_one_line_along_a_long_image() {
    const LONG: usize = 600_000;
    // Only the first pixels of the step are high enough to be strong.
    let level = |along: usize, across: usize| [0, if along < 4 { 40 } else { 39 }][across / 2];
    for size in [Size::new(LONG, 4), Size::new(4, LONG)] {
        let place =
            |at: usize| if size.width == LONG { (at % LONG, at / LONG) } else { (at / 4, at % 4) };
        let samples = (0..size.area()).map(place).map(|(along, across)| level(along, across));
        let image = Image::from_vec::<u8>(size, PixelFormat::GRAY8, samples.collect()).unwrap();
        for device in devices() {
            let edges = canny(&image.to(device).unwrap(), &Canny::default().high(158.0)).unwrap();
            let edges = edges.to_vec::<u8>().unwrap();
            let is_right = |at: usize| place(at).0 < 6 || (edges[at] != 0) == (place(at).1 == 1);
            assert!((0..size.area()).all(is_right), "{size} on {device}");
        }
    }
}

#[test]
fn nan_has_no_gradient_and_huge_steps_are_edges() {
    let row = [0.0, 0.0, 1e30, 1e30, 1e30, f64::NAN, 0.0, 0.0, 0.0, f64::INFINITY];
    let image = image_of((row.len(), 1), gray(SampleType::F32), &row);
    let expected = [0, 255, 0, 0, 0, 0, 0, 0, 0, 0];
    for device in devices() {
        let edges = canny(&image.to(device).unwrap(), &Canny::default().low(-1e30)).unwrap();
        assert_eq!(edges.to_vec::<u8>().unwrap(), expected, "on {device}");
    }
}

#[test]
fn bad_options_and_gradients_are_refused() {
    let image = noise((4, 4), PixelFormat::GRAY8, 1);
    let refusal = |options: Canny| canny(&image, &options).unwrap_err().to_string();
    assert_eq!(refusal(Canny::default().aperture(4)), "canny: aperture is 4; it must be 3, 5 or 7");
    assert!(refusal(Canny::default().low(f64::NAN)).contains("NaN"));
    let other = noise((4, 5), PixelFormat::GRAY8, 1);
    let error = canny_from_gradients(&image, &other, &CannyFromGradients::default()).unwrap_err();
    assert!(error.to_string().contains("dy must be like the gradient along x"), "{error}");
    assert!(regions::check_size(Size::new(65536, 65535)).is_ok());
    assert!(regions::check_size(Size::new(65536, 65536)).is_err());
}
