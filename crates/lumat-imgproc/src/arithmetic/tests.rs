use lumat_core::SampleType::{F16, F32, F64, I16, I32, U8, U16};
use lumat_core::testing::{assert_refused, image_of, values};
use lumat_core::{Image, PixelFormat};

use super::*;
use crate::elementwise::stored;
use crate::elementwise::testing::{awkward, awkward_pairs, check, pairwise, row};

type Call = for<'a> fn(&'a Image, Operand<'a>) -> Result<Image>;
type Reference = fn(f64, f64) -> f64;

/// The operations whose result is the exact one, rounded once.
const EXACT: [(&str, Call, Reference); 8] = [
    ("add", |a, b| add(a, b, &Add::default()), |a, b| a + b),
    ("subtract", |a, b| subtract(a, b, &Subtract::default()), |a, b| a - b),
    ("reverse", |a, b| subtract(a, b, &Subtract::default().reverse(true)), |a, b| b - a),
    ("absdiff", |a, b| absdiff(a, b, &Absdiff::default()), |a, b| (a - b).abs()),
    ("min", |a, b| min(a, b, &Min::default()), |a, b| if b < a { b } else { a }),
    ("max", |a, b| max(a, b, &Max::default()), |a, b| if b > a { b } else { a }),
    ("multiply", |a, b| multiply(a, b, &Multiply::default()), |a, b| a * b),
    ("mean", |a, b| add_weighted(a, b, &AddWeighted::default()), |a, b| a / 2.0 + b / 2.0),
];

#[test]
fn images_of_every_type_give_the_rounded_result() {
    for &sample in SampleType::ALL {
        let images = awkward_pairs(sample);
        let format = images[0].format();
        for (name, call, reference) in EXACT {
            let call = |it: &[Image]| call(&it[0], (&it[1]).into());
            let expected = pairwise(&images, reference);
            check(&format!("{name} {sample}"), &images, &call, (format, &expected), 0.0);
        }
        let expected =
            pairwise(&images, |a, b| if b == 0.0 && !sample.is_float() { 0.0 } else { a / b });
        let call = |it: &[Image]| divide(&it[0], &it[1], &Divide::default());
        check(&format!("divide {sample}"), &images, &call, (format, &expected), 0.0);
    }
}

#[test]
fn constants_need_not_fit_the_type() {
    for sample in [U8, U16, I16, I32, F16] {
        let images = [awkward(sample)];
        for constant in [0.0, 7.0, -5.0, 0.5, 2.5, 300.0, -32768.0, 1e5, f64::INFINITY, f64::NAN] {
            for (name, call, reference) in EXACT {
                let expected: Vec<_> =
                    values(&images[0]).into_iter().map(|it| reference(it, constant)).collect();
                let case = format!("{name} {sample} {constant}");
                let call = |it: &[Image]| call(&it[0], constant.into());
                check(&case, &images, &call, (images[0].format(), &expected), 0.0);
            }
        }
    }
}

#[test]
fn known_values_are_those_of_opencv() {
    let images = [row(U8, &[0.0, 1.0, 2.0, 3.0, 9.0])];
    let gives = |call: &dyn Fn(&Image) -> Result<Image>, expected: [i32; 5]| {
        let expected = (PixelFormat::GRAY8, &expected.map(f64::from)[..]);
        check("known values", &images, &|it| call(&it[0]), expected, 0.0);
    };
    gives(&|it| add(it, 2.5, &Add::default()), [2, 4, 4, 6, 12]);
    gives(&|it| add(it, -5, &Add::default()), [0, 0, 0, 0, 4]);
    gives(&|it| absdiff(it, 2.5, &Absdiff::default()), [2, 2, 0, 0, 6]);
    gives(&|it| divide(it, 2.5, &Divide::default()), [0, 0, 1, 1, 4]);
    gives(&|it| divide(it, 0, &Divide::default()), [0; 5]);
    gives(&|it| divide(it, 9, &Divide::default().scale(2).reverse(true)), [0, 18, 9, 6, 2]);
    gives(&|it| multiply(it, it, &Multiply::default().scale(0.5)), [0, 0, 2, 4, 40]);
    gives(&|it| scale_add(it, it, &ScaleAdd::default().scale(0.5)), [0, 2, 3, 4, 14]);
    let weights = AddWeighted::default().alpha(3).beta(-1).gamma(10);
    gives(&|it| add_weighted(it, 4, &weights), [6, 9, 12, 15, 33]);
}

#[test]
fn each_channel_has_its_own_constant() {
    let images = [image_of((2, 1), PixelFormat::RGB8, &[10.0, 20.0, 30.0, 0.0, 250.0, 255.0])];
    let expected = (PixelFormat::RGB8, &[5.0, 30.0, 30.0, 0.0, 255.0, 255.0][..]);
    check("add", &images, &|it| add(&it[0], [-5, 10, 0], &Add::default()), expected, 0.0);
}

#[test]
fn the_result_may_have_another_type() {
    for (first, second, result) in [(U8, U8, I16), (U16, U16, I32), (U8, F32, U8), (I16, U8, F64)] {
        let ([a, _], [_, b]) = (awkward_pairs(first), awkward_pairs(second));
        let (format, images) = (a.format().with_sample(result), [a, b]);
        let call = |it: &[Image]| multiply(&it[0], &it[1], &Multiply::default().r#type(result));
        check("multiply", &images, &call, (format, &pairwise(&images, |a, b| a * b)), 0.0);
        let call = |it: &[Image]| subtract(&it[0], &it[1], &Subtract::default().r#type(result));
        check("subtract", &images, &call, (format, &pairwise(&images, |a, b| a - b)), 0.0);
    }
}

#[test]
fn abs_saturates_the_lowest_value() {
    for &sample in SampleType::ALL {
        let images = [awkward(sample)];
        let expected: Vec<_> =
            values(&images[0]).iter().map(|it| stored(it.abs(), sample)).collect();
        let call = |it: &[Image]| abs(&it[0], &Abs::default());
        check(sample.name(), &images, &call, (images[0].format(), &expected), 0.0);
    }
}

#[test]
fn operands_that_do_not_pair_up_are_refused() {
    let pixel = |format: PixelFormat| image_of((1, 1), format, &vec![0.0; format.channels()]);
    let (rgb, options) = (pixel(PixelFormat::RGB8), Add::default());
    let floats = pixel(PixelFormat::RGB8.with_sample(F32));
    assert_refused(add(&rgb, &pixel(PixelFormat::BGR8), &options), "red would meet blue");
    assert_refused(add(&rgb, &pixel(PixelFormat::GRAY8), &options), "same number of channels");
    assert_refused(add(&rgb, &floats, &options), "choose the result's `type`");
    assert_refused(min(&rgb, &floats, &Min::default()), "`convert` one of them");
    assert_refused(add(&rgb, [1, 2], &options), "one for each channel");
    assert_refused(add(&row(U8, &[1.0]), &row(U8, &[1.0, 2.0]), &options), "one size");
}
