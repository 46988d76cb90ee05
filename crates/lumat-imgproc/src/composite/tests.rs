use lumat_core::testing::{assert_refused, image_of, noise, values};
use lumat_core::{Image, PixelFormat};

use super::*;
use crate::elementwise::testing::{check, rounding, row};

/// One channel of the result, from that channel of both premultiplied pixels, and their alphas.
fn reference(operator: CompositeOperator, [a, b]: [f64; 2], [alpha, beta]: [f64; 2]) -> f64 {
    match operator {
        CompositeOperator::Over => a + (1.0 - alpha) * b,
        CompositeOperator::In => a * beta,
        CompositeOperator::Out => a * (1.0 - beta),
        CompositeOperator::Atop => a * beta + (1.0 - alpha) * b,
        CompositeOperator::Xor => a * (1.0 - beta) + (1.0 - alpha) * b,
        CompositeOperator::Plus => a + b,
    }
}

#[test]
fn every_operator_follows_its_formula() {
    for &sample in SampleType::ALL {
        let format = PixelFormat::RGBA8.with_sample(sample);
        let images = [1, 2].map(|seed| noise((67, 1), format, seed));
        let samples = images.each_ref().map(values);
        for (&operator, premultiplied) in
            CompositeOperator::ALL.iter().flat_map(|it| [(it, false), (it, true)])
        {
            let channel = |index: usize| {
                let alphas = samples.each_ref().map(|it| it[index | 3] / sample.full_scale());
                let weights = if premultiplied || index % 4 == 3 { [1.0; 2] } else { alphas };
                reference(operator, [0, 1].map(|it| samples[it][index] * weights[it]), alphas)
            };
            let expected: Vec<_> = (0..samples[0].len()).map(channel).collect();
            let options = AlphaComposite::default().operator(operator).premultiplied(premultiplied);
            let call = |it: &[Image]| alpha_composite(&it[0], &it[1], &options);
            let case = format!("{sample} {options:?}");
            check(&case, &images, &call, (format, &expected), rounding(sample));
        }
    }
}

#[test]
fn red_over_white_is_pink() {
    let format = PixelFormat::RGBA8;
    let pixels =
        |list: [[i32; 4]; 3]| list.as_flattened().iter().map(|&it| it.into()).collect::<Vec<_>>();
    let images = [image_of((3, 1), format, &pixels([0, 51, 255].map(|alpha| [255, 0, 10, alpha])))];
    let expected = pixels([[255; 4], [255, 204, 206, 255], [255, 0, 10, 255]]);
    let call = |it: &[Image]| alpha_composite(&it[0], 255, &AlphaComposite::default());
    check("over", &images, &call, (format, &expected), 0.0);
    let expected = pixels([[0; 4], [51, 0, 2, 51], [255, 0, 10, 255]]);
    let call = |it: &[Image]| premultiply(&it[0], &Premultiply::default());
    check("premultiply", &images, &call, (format, &expected), 0.0);
}

#[test]
fn every_byte_is_premultiplied_to_the_nearest() {
    let pixels = || (0..1 << 16).map(|at| [at & 255, 255 - (at & 255), 7, at >> 8].map(f64::from));
    let scaled = |[r, g, b, a]: [f64; 4]| [r, g, b, 255.0].map(|it| (it * a / 255.0).round());
    let images = [image_of((256, 256), PixelFormat::RGBA8, &Vec::from_iter(pixels().flatten()))];
    let expected = Vec::from_iter(pixels().flat_map(scaled));
    let call = |it: &[Image]| premultiply(&it[0], &Premultiply::default());
    check("premultiply", &images, &call, (PixelFormat::RGBA8, &expected), 0.0);
}

#[test]
fn an_image_without_alpha_is_refused() {
    let gray = row(SampleType::U8, &[0.0]);
    assert_refused(alpha_composite(&gray, 0, &AlphaComposite::default()), "not four channels");
}
