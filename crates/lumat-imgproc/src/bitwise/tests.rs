use lumat_core::testing::{assert_refused, noise, values};
use lumat_core::{Image, SampleType};

use super::*;
use crate::elementwise::testing::{awkward_pairs, check, pairwise, row};

fn integer_types() -> impl Iterator<Item = SampleType> {
    SampleType::ALL.iter().copied().filter(|sample| !sample.is_float())
}

/// The low bits of `number`, read as `sample`.
fn wrapped(number: i64, sample: SampleType) -> f64 {
    let (span, highest) = (1 << (8 * sample.bytes()), sample.full_scale() as i64);
    (highest - (highest - number).rem_euclid(span)) as f64
}

#[test]
fn logic_follows_that_of_integers() {
    for sample in integer_types() {
        let images = awkward_pairs(sample);
        let gives = |call: &dyn Fn(&[Image]) -> Result<Image>, logic: fn(i64, i64) -> i64| {
            let expected = pairwise(&images, |a, b| wrapped(logic(a as i64, b as i64), sample));
            check(sample.name(), &images, call, (images[0].format(), &expected), 0.0);
        };
        gives(&|it| bitwise_and(&it[0], &it[1], &BitwiseAnd::default()), |a, b| a & b);
        gives(&|it| bitwise_or(&it[0], 2.5, &BitwiseOr::default()), |a, _| a | 2);
        gives(&|it| bitwise_xor(&it[0], &it[1], &BitwiseXor::default()), |a, b| a ^ b);
        gives(&|it| bitwise_not(&it[0], &BitwiseNot::default()), |a, _| !a);
    }
}

#[test]
fn floats_are_taken_as_their_bits() {
    for sample in [SampleType::F16, SampleType::F32, SampleType::F64] {
        let images = [row(sample, &[1.5, -3.0])];
        let flip_sign = |it: &[Image]| bitwise_xor(&it[0], -0.0, &BitwiseXor::default());
        check(sample.name(), &images, &flip_sign, (images[0].format(), &[-1.5, 3.0]), 0.0);
    }
}

#[test]
fn shifts_drop_bits_and_keep_signs() {
    for sample in integer_types() {
        let images = [noise((67, 1), PixelFormat::RGB8.with_sample(sample), 3)];
        for bits in [[3; 3], [0, 1, 8 * sample.bytes() as i32 - 1]] {
            let gives = |call: &dyn Fn(&[Image]) -> Result<Image>, shift: fn(i64, i32) -> i64| {
                let samples = values(&images[0]).into_iter().zip(bits.into_iter().cycle());
                let expected: Vec<_> =
                    samples.map(|(it, count)| wrapped(shift(it as i64, count), sample)).collect();
                check(sample.name(), &images, call, (images[0].format(), &expected), 0.0);
            };
            gives(&|it| shift_left(&it[0], &ShiftLeft::default().bits(bits)), |it, n| it << n);
            gives(&|it| shift_right(&it[0], &ShiftRight::default().bits(bits)), |it, n| it >> n);
        }
    }
}

#[test]
fn impossible_shifts_are_refused() {
    for bits in [8.0, -1.0, 0.5, f64::NAN] {
        let options = ShiftLeft::default().bits(bits);
        assert_refused(shift_left(&row(SampleType::U8, &[1.0]), &options), "from 0 to 7");
    }
    let floats = row(SampleType::F32, &[1.0]);
    assert_refused(shift_right(&floats, &ShiftRight::default()), "f32 cannot be shifted");
}
