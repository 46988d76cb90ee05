use std::f64::consts::TAU;

use lumat_core::SampleType::{self, F32, F64, I16};
use lumat_core::testing::{assert_refused, image_of, values};
use lumat_core::{Image, PixelFormat};

use super::*;
use crate::elementwise::testing::{awkward_pairs, check, pairwise, rounding, row};

fn interleave(first: &[f64], second: &[f64]) -> Vec<f64> {
    first.iter().zip(second).flat_map(|(&a, &b)| [a, b]).collect()
}

fn pairs(sample: SampleType) -> PixelFormat {
    PixelFormat::from_channels(2, sample).unwrap()
}

fn reference_angle(x: f64, y: f64) -> f64 {
    if x.is_infinite() && y.is_infinite() {
        return f64::NAN;
    }
    y.atan2(x) + if y < 0.0 { TAU } else { 0.0 }
}

#[test]
fn both_layouts_of_every_type_follow_the_standard_functions() {
    for &sample in SampleType::ALL {
        let (apart, float) = (awkward_pairs(sample), sample.exact_float());
        let joined = interleave(&values(&apart[0]), &values(&apart[1]));
        let together = [image_of(apart[0].size(), pairs(sample), &joined)];
        let (gray, near) = (apart[0].format().with_sample(float), rounding(float));
        let squares = pairwise(&apart, |x, y| x * x + y * y);
        let lengths: Vec<_> = squares.iter().map(|it| it.sqrt()).collect();
        let angles = pairwise(&apart, reference_angle);
        for images in [&apart[..], &together] {
            let case = format!("{} image(s) of {sample}", images.len());
            macro_rules! gives {
                ($operation:ident, $expected:expr) => {
                    let call = |it: &[Image]| {
                        $operation(&it[0], it.get(1).map(Image::view), &Default::default())
                    };
                    check(&case, images, &call, $expected, near);
                };
            }
            gives!(magnitude, (gray, &lengths));
            gives!(magnitude_squared, (gray, &squares));
            gives!(phase, (gray, &angles));
            gives!(cart_to_polar, (pairs(float), &interleave(&lengths, &angles)));
        }
    }
}

#[test]
fn angles_go_round_the_circle_and_back() {
    for (sample, degrees) in [(F32, false), (F32, true), (F64, false), (F64, true)] {
        let (unit, near) = (if degrees { 360.0 / TAU } else { 1.0 }, rounding(sample));
        let angles: Vec<_> = (-700..700).map(|step| f64::from(step) * 0.01 * unit).collect();
        let images = [row(sample, &vec![1.0; angles.len()]), row(sample, &angles)];
        let [x, y] = [f64::cos, f64::sin].map(|part| pairwise(&images, |_, it| part(it / unit)));
        let options = PolarToCart::default().degrees(degrees);
        let call = |it: &[Image]| polar_to_cart(&it[0], &it[1], &options);
        check("polar_to_cart", &images, &call, (pairs(sample), &interleave(&x, &y)), near);

        let images = [row(sample, &x), row(sample, &y)];
        let expected = pairwise(&images, |x, y| reference_angle(x, y) * unit);
        let call = |it: &[Image]| phase(&it[0], &it[1], &Phase::default().degrees(degrees));
        check("phase", &images, &call, (images[0].format(), &expected), near);
    }
}

#[test]
fn right_angles_are_exact_and_wild_ones_stay_on_the_circle() {
    let given = [2.0, 0.0, 2.0, 90.0, 2.0, 180.0, 2.0, -90.0, 2.0, f64::INFINITY, 2.0, f64::NAN];
    let mut expected = vec![2.0, 0.0, 0.0, 2.0, -2.0, 0.0, 0.0, -2.0];
    expected.extend([f64::NAN; 4]);
    let call = |it: &[Image]| polar_to_cart(&it[0], None, &PolarToCart::default().degrees(true));
    check("exact", &[image_of((6, 1), pairs(F32), &given)], &call, (pairs(F32), &expected), 0.0);

    let wild = [row(F32, &[1.0; 5]), row(F32, &[1e5, 3e7, -1e9, 1e30, 3e38])];
    let call = |it: &[Image]| {
        let vectors = polar_to_cart(&it[0], &it[1], &PolarToCart::default())?;
        magnitude(&vectors, None, &Magnitude::default())
    };
    check("wild", &wild, &call, (wild[0].format(), &[1.0; 5]), 1e-6);
}

#[test]
fn other_channel_counts_are_refused() {
    let (gray, rgb) = (row(I16, &[1.0]), image_of((1, 1), PixelFormat::RGB8, &[0.0; 3]));
    assert_refused(phase(&gray, None, &Phase::default()), "give y as well");
    assert_refused(magnitude(&gray, &rgb, &Magnitude::default()), "same number of channels");
    assert_refused(cart_to_polar(&rgb, &rgb, &CartToPolar::default()), "one channel each");
}
