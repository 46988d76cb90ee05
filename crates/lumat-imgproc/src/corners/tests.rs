use lumat_core::testing::{Random, assert_same, devices, image_of, noise, values};
use lumat_core::{Color, Device, Image, PixelFormat, SampleType, Size};

use super::*;

const FLOATS: PixelFormat = PixelFormat::new(Color::Gray, SampleType::F32);

/// The two eigenvalues of each pixel's matrix, from a 3x3 or 5x5 Sobel filter.
fn naive_eigenvalues(image: &Image, options: &Harris) -> Vec<[f64; 2]> {
    let (Size { width, height }, channels) = (image.size(), image.channels());
    let (samples, block) = (values(image), options.block as isize);
    let (smooth, derive): (&[f64], &[f64]) = match options.aperture {
        3 => (&[1.0, 2.0, 1.0], &[-1.0, 0.0, 1.0]),
        _ => (&[1.0, 4.0, 6.0, 4.0, 1.0], &[-1.0, -2.0, 0.0, 2.0, 1.0]),
    };
    let divisor = smooth.iter().sum::<f64>() * block as f64 * image.sample().full_scale();
    let square = |side: isize, at: usize| {
        let (x, y) = ((at % width) as isize - side / 2, (at / width) as isize - side / 2);
        (0..side * side).map(move |cell| {
            let column = options.border.fold(x + cell % side, width);
            Some(options.border.fold(y + cell / side, height)? * width + column?)
        })
    };
    let gradient = |sample: usize| {
        let side = smooth.len();
        let window = square(side as isize, sample / channels).enumerate();
        window.fold([0.0; 2], |[dx, dy], (cell, at)| {
            let value = at.map_or(0.0, |at| samples[at * channels + sample % channels]) / divisor;
            let (x, y) = (cell % side, cell / side);
            [dx + derive[x] * smooth[y] * value, dy + smooth[x] * derive[y] * value]
        })
    };
    let gradients: Vec<_> = (0..samples.len()).map(gradient).collect();
    let colors = image.format().color_channels();
    let eigenvalues = |at| {
        let near = square(block, at).flatten().flat_map(|at| &gradients[at * channels..][..colors]);
        let sums = near.fold([0.0; 3], |[a, b, c], [x, y]| [a + x * x, b + x * y, c + y * y]);
        let [a, b, c] = sums.map(|sum| sum / colors as f64);
        [-1.0, 1.0].map(|sign| (a + c + sign * (a - c).hypot(2.0 * b)) / 2.0)
    };
    (0..width * height).map(eigenvalues).collect()
}

#[test]
fn responses_follow_their_definition_at_every_border() {
    let mut random = Random::new(3);
    let cases = [
        (PixelFormat::GRAY8, 3, 3),
        (PixelFormat::GRAY8, 12, 3),
        (PixelFormat::new(Color::Rgba, SampleType::I16), 2, 5),
    ];
    for (format, block, aperture) in cases {
        for size in [(1, 1), (2, 3), (35, 19)] {
            let image = noise(size, format, random.bits());
            for &border in Border::ALL {
                let options = Harris { block, aperture, border, ..Harris::default() };
                let least = MinEigenvalue { block, aperture, border, ..Default::default() };
                let expected = naive_eigenvalues(&image, &options);
                for device in devices() {
                    let image = image.to(device).unwrap();
                    let responses = values(&harris(&image, &options).unwrap());
                    let smaller = values(&min_eigenvalue(&image, &least).unwrap());
                    for (at, [low, high]) in expected.iter().enumerate() {
                        let wanted = low * high - 0.04 * (low + high).powi(2);
                        assert!(
                            (responses[at] - wanted).abs() <= 1e-5 * high * high + 1e-20
                                && (smaller[at] - low).abs() <= 1e-5 * high + 1e-20,
                            "pixel {at} of {image:?} with {options:?}"
                        );
                    }
                }
            }
        }
    }
}

#[test]
fn the_largest_block_and_thin_images_agree_across_devices() {
    for (size, block) in [((70, 40), 255u32), ((1, 600_000), 3), ((600_000, 1), 3)] {
        let image = noise(size, PixelFormat::GRAY8, 4);
        let options = Harris::default().block(block).border(Border::Constant);
        let expected = harris(&image, &options).unwrap();
        assert!(values(&expected).iter().any(|&value| value != 0.0));
        for device in devices() {
            let image = image.to(device).unwrap();
            assert_same(&harris(&image, &options).unwrap(), &expected, &format!("{size:?}"));
            let corners = good_features(&image, &GoodFeatures::default().distance(5)).unwrap();
            assert_eq!(corners.count().unwrap() == 0, block == 3);
        }
    }
}

/// A bright square from 10 to 29, and a dim one from 40 to 59.
fn squares(format: PixelFormat) -> Vec<f64> {
    let level = |at: usize| match (at % 70 / 10, at / 70 / 10) {
        (1 | 2, 1 | 2) => 1.0,
        (4 | 5, 4 | 5) => 0.25,
        _ => 0.0,
    };
    (0..70 * 70).map(|at| level(at) * format.sample().full_scale()).collect()
}

fn points(corners: Result<Records>) -> Vec<[usize; 2]> {
    let corners = corners.unwrap();
    assert_eq!(corners.names(), ["x", "y", "response"]);
    assert_eq!(corners.omitted().unwrap(), 0);
    corners.read().unwrap().iter().map(|row| [row[0] as usize, row[1] as usize]).collect()
}

const BRIGHT: [[usize; 2]; 4] = [[29, 29], [10, 29], [29, 10], [10, 10]];
const DIM: [[usize; 2]; 4] = [[59, 59], [40, 59], [59, 40], [40, 40]];

#[test]
fn the_corners_of_squares_come_strongest_first() {
    let format = PixelFormat::GRAY8;
    let lower: Vec<_> = (0..70 * 70).map(|at| f64::from(at >= 35 * 70)).collect();
    for device in devices() {
        let image = image_of((70, 70), format, &squares(format)).to(device).unwrap();
        let find = |options: GoodFeatures| points(good_features(&image, &options));
        let all = GoodFeatures::default;
        assert_eq!(find(all()), [BRIGHT, DIM].concat());
        assert_eq!(find(all().count(3)), BRIGHT[..3]);
        assert_eq!(find(all().quality(0.1)), BRIGHT);
        assert_eq!(find(all().harris(true)), BRIGHT);
        assert_eq!(find(all().distance(19)), [&BRIGHT, &DIM[..3]].concat());
        assert_eq!(find(all().distance(19.1)), [BRIGHT[0], BRIGHT[3], DIM[0]]);
        // Quality is measured against what the mask leaves.
        let mask = image_of((70, 70), format, &lower).to(device).unwrap();
        assert_eq!(points(good_features_masked(&image, &mask, &all().quality(0.5))), DIM);
    }
}

#[test]
fn wild_pixels_spoil_only_their_surroundings() {
    let mut pixels = squares(FLOATS);
    (pixels[5 * 70 + 50], pixels[50 * 70 + 5], pixels[20 * 70 + 60]) =
        (f64::NAN, f64::INFINITY, 1e30);
    for device in devices() {
        let image = image_of((70, 70), FLOATS, &pixels).to(device).unwrap();
        let found = points(good_features(&image, &GoodFeatures::default()));
        assert_eq!(found, [BRIGHT, DIM].concat());
    }
}

#[test]
fn a_plateau_loses_no_corner_and_a_flat_image_has_none() {
    // Every 4x4 block of this board has the same matrix.
    let board: Vec<_> = (0..200 * 100).map(|at| f64::from((at / 2 + at / 400) % 2)).collect();
    let options = GoodFeatures::default().count(0).block(4);
    for device in devices() {
        let image = image_of((200, 100), PixelFormat::GRAY8, &board).to(device).unwrap();
        let found = points(good_features(&image, &options));
        let is_inner = |[x, y]: &&[usize; 2]| (5..195).contains(x) && (5..95).contains(y);
        assert_eq!(found.iter().filter(is_inner).count(), 190 * 90);
        let flat = Image::full((200, 100), PixelFormat::GRAY8, device, 9).unwrap();
        assert_eq!(points(good_features(&flat, &options)).len(), 0);
    }
}

#[test]
fn bad_options_are_named() {
    let image = Image::zeros((8, 8), PixelFormat::GRAY8, Device::Cpu).unwrap();
    let options = GoodFeatures::default;
    for (options, cause) in [
        (options().quality(0), "`quality`"),
        (options().quality(f64::NAN), "`quality`"),
        (options().distance(-1), "`distance`"),
        (options().block(0), "`block`"),
        (options().block(256), "`block`"),
        (options().aperture(4), "`aperture`"),
        (options().harris(true).k(1e300), "`k`"),
    ] {
        let error = good_features(&image, &options).unwrap_err().to_string();
        assert!(error.starts_with("good_features") && error.contains(cause), "{error}");
    }
}
