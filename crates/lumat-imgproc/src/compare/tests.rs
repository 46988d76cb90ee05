use lumat_core::Image;
use lumat_core::testing::{noise, values};

use super::*;
use crate::elementwise::testing::{awkward, awkward_pairs, check, pairwise};

fn holds(relation: Relation, a: f64, b: f64) -> f64 {
    f64::from(mask(match relation {
        Relation::Equal => a == b,
        Relation::NotEqual => a != b,
        Relation::Greater => a > b,
        Relation::GreaterEqual => a >= b,
        Relation::Less => a < b,
        Relation::LessEqual => a <= b,
    }))
}

#[test]
fn images_and_constants_of_every_type_compare_exactly() {
    let constants = [200.0, 200.5, 200.0 + 1e-9, -0.5, -7.0, 256.0, 1e12, f64::INFINITY, f64::NAN];
    for &sample in SampleType::ALL {
        let images = awkward_pairs(sample);
        for &relation in Relation::ALL {
            let options = Compare::default().relation(relation);
            let expected = pairwise(&images, |a, b| holds(relation, a, b));
            let call = |it: &[Image]| compare(&it[0], &it[1], &options);
            let case = format!("{sample} {relation}");
            check(&case, &images, &call, (PixelFormat::GRAY8, &expected), 0.0);
            for constant in constants {
                let seen = if sample.is_float() { stored(constant, sample) } else { constant };
                let expected = pairwise(&images, |a, _| holds(relation, a, seen));
                let call = |it: &[Image]| compare(&it[0], constant, &options);
                let case = format!("{case} {constant}");
                check(&case, &images, &call, (PixelFormat::GRAY8, &expected), 0.0);
            }
        }
    }
}

#[test]
fn a_pixel_is_in_range_if_all_its_channels_are() {
    for (index, &sample) in SampleType::ALL.iter().chain([U8; 4].iter()).enumerate() {
        let format = PixelFormat::from_channels(1 + index % 4, sample).unwrap();
        let images = [1, 2].map(|seed| noise((1031, 2), format, seed));
        let high = stored(0.9 * sample.full_scale(), sample);
        let inside = pairwise(&images, |it, low| mask(low <= it && it <= high).into());
        let all = |marks: &[f64]| marks.iter().copied().fold(255.0, f64::min);
        let expected: Vec<_> = inside.chunks(format.channels()).map(all).collect();
        let call = |it: &[Image]| in_range(&it[0], &it[1], high, &InRange::default());
        check(&format.to_string(), &images, &call, (PixelFormat::GRAY8, &expected), 0.0);
    }
}

#[test]
fn bounds_round_as_in_opencv_and_may_lie_outside_the_type() {
    let ranges =
        [(1.4, 2.6), (-9.0, 300.0), (300.0, 400.0), (-9.0, -3.0), (3e9, 4e9), (f64::NAN, 9.0)];
    for sample in [U8, SampleType::I8, SampleType::I32, SampleType::F64] {
        let images = [awkward(sample)];
        let seen = |bound: f64| if sample.is_float() { bound } else { bound.round_ties_even() };
        for (low, high) in ranges {
            let inside = |it: f64| mask(seen(low) <= it && it <= seen(high)).into();
            let expected: Vec<_> = values(&images[0]).into_iter().map(inside).collect();
            let call = |it: &[Image]| in_range(&it[0], low, high, &InRange::default());
            let case = format!("{sample} from {low} to {high}");
            check(&case, &images, &call, (PixelFormat::GRAY8, &expected), 0.0);
        }
    }
}
