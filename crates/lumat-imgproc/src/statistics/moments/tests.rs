use lumat_core::SampleType::{F32, U8, U16};
use lumat_core::testing::devices;
use lumat_core::{Image, PixelFormat, Rect, fill};

use super::*;
use crate::statistics::tests::{Case, assert_within, gray};

const ORDERS: [(i32, i32); 10] =
    [(0, 0), (1, 0), (0, 1), (2, 0), (1, 1), (0, 2), (3, 0), (2, 1), (1, 2), (0, 3)];

fn read(found: Result<ImageMoments>) -> [Vec<f64>; 3] {
    let ImageMoments { spatial, central, normalized } = found.unwrap();
    [spatial, central, normalized].map(|it| it.read().unwrap())
}

#[test]
fn moments_match_their_definitions_and_exact_ones_are_equal_everywhere() {
    for (index, case) in Case::all().iter().enumerate() {
        let (binary, sample, mut first) = (index % 5 == 4, case.image.sample(), None);
        case.on_devices(|input, name| {
            let found = read(Moments { binary }.measure(input));
            if let Some(first) = &first
                && (binary || (!sample.is_float() && sample.bytes() <= 2))
            {
                return assert_eq!(&found, first, "{name}");
            }
            let [spatial, central, normalized] = &found;
            for c in 0..case.image.channels() {
                let about = |(left, top): (f64, f64), (p, q), weigh: fn(f64) -> f64| -> f64 {
                    let term = |(x, y, value): (usize, usize, f64)| {
                        let value = if binary { f64::from(value != 0.0) } else { value };
                        weigh(value * (x as f64 - left).powi(p) * (y as f64 - top).powi(q))
                    };
                    case.included(c).map(term).sum()
                };
                let expected = ORDERS.map(|order| about((0.0, 0.0), order, |it| it));
                let centroid = (expected[1] / expected[0], expected[2] / expected[0]);
                for (at, order) in ORDERS.into_iter().enumerate() {
                    let within = 1e-10 * about((0.0, 0.0), order, f64::abs);
                    assert_within(spatial[10 * c + at], expected[at], within, name);
                    let Some(at) = at.checked_sub(3) else { continue };
                    let within = within.max(1e-10 * about(centroid, order, f64::abs));
                    let moment = about(centroid, order, |it| it);
                    assert_within(central[7 * c + at], moment, within, name);
                    let power = f64::from(order.0 + order.1) / 2.0 + 1.0;
                    let scale = expected[0].abs().powf(-power);
                    assert_within(normalized[7 * c + at], moment * scale, within * scale, name);
                }
            }
            first = Some(found);
        });
    }
}

#[test]
fn a_small_box_far_from_the_origin_loses_nothing() {
    for device in devices() {
        let format = PixelFormat::GRAY8.with_sample(U16);
        let mut image = Image::zeros((300_000, 5), format, device).unwrap();
        fill(image.crop_mut(Rect::new(299_990, 1, 4, 3)).unwrap(), 65535.0).unwrap();
        let [spatial, central, _] = read(moments(&image, &Moments::default()));
        assert_eq!(spatial[..3], [1.0, 299_991.5, 2.0].map(|it| it * 12.0 * 65535.0));
        assert_eq!(central, [15.0, 0.0, 8.0, 0.0, 0.0, 0.0, 0.0].map(|it| it * 65535.0));
    }
}

#[test]
fn the_brightest_image_overflows_nothing() {
    for device in devices() {
        for sample in [U8, U16] {
            let (format, top) = (PixelFormat::GRAY8.with_sample(sample), sample.full_scale());
            let image = Image::full((512, 512), format, device, top).unwrap();
            let [spatial, ..] = read(moments(&image, &Moments::default()));
            let cubes = top * 512.0 * (511.0f64 * 256.0).powi(2);
            assert_eq!([spatial[6], spatial[9]], [cubes; 2]);
        }
    }
}

#[test]
fn no_mass_gives_zeros_and_infinite_mass_nan() {
    for device in devices() {
        let found = |row| read(moments(&gray(F32, 2, row, device), &Moments::default())).concat();
        assert_eq!(found(&[0.0, 0.0]), [0.0; 24]);
        assert!(found(&[1.0, f64::INFINITY]).iter().all(|it| it.is_nan()));
    }
}
