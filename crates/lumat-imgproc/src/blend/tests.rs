use lumat_core::Image;
use lumat_core::testing::{assert_refused, noise, values};

use super::*;
use crate::elementwise::testing::{check, rounding, row};

#[test]
fn every_type_gives_the_weighted_mean() {
    for (index, &sample) in SampleType::ALL.iter().chain([SampleType::U8; 4].iter()).enumerate() {
        let format = PixelFormat::from_channels(1 + index % 4, sample).unwrap();
        let weights = PixelFormat::new(Color::Gray, SampleType::F32);
        let images = [(format, 1), (format, 2), (weights, 3), (weights, 4)]
            .map(|(format, seed)| noise((641, 1), format, seed));
        let [a, b, first, second] = images.each_ref().map(values);
        let mean = |index: usize| {
            let (first, second) =
                (first[index / format.channels()], second[index / format.channels()]);
            (a[index] * first + b[index] * second) / (first + second + 1e-5)
        };
        let expected: Vec<_> = (0..a.len()).map(mean).collect();
        let call = |it: &[Image]| blend(&it[0], &it[1], &it[2], &it[3], &Blend::default());
        check(&format.to_string(), &images, &call, (format, &expected), rounding(sample));
    }
}

#[test]
fn masks_are_weights_and_no_weight_is_black() {
    let images = [[200.0; 4], [100.0; 4], [255.0, 0.0, 30.0, 0.0], [0.0, 255.0, 10.0, 0.0]]
        .map(|samples| row(SampleType::U8, &samples));
    let call = |it: &[Image]| blend(&it[0], &it[1], &it[2], &it[3], &Blend::default());
    check("masks", &images, &call, (PixelFormat::GRAY8, &[200.0, 100.0, 175.0, 0.0]), 0.0);
}

#[test]
fn a_weight_has_one_channel() {
    let rgb = noise((1, 1), PixelFormat::RGB8, 1);
    assert_refused(blend(&rgb, &rgb, 1, &rgb, &Blend::default()), "other_weight is rgb u8");
}
