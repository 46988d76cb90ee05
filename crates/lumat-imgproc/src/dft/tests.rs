use std::f64::consts::TAU;

use lumat_core::testing::{
    Random, Window, assert_refused, devices, gpu, noise, passes_in_child, values,
};
use lumat_core::{ErrorKind, Image, ImageView, Stream};
use num_complex::Complex64;

use super::*;

/// The definition, summed term by term.
fn reference(image: &Image, options: &Dft) -> Vec<f64> {
    let (Size { width, height }, samples) = (image.size(), values(image));
    let number = |it: &[f64]| Complex64::new(it[0], it.get(1).copied().unwrap_or(0.0));
    let mut numbers: Vec<_> = samples.chunks(image.channels()).map(number).collect();
    if options.output == DftOutput::Real {
        // Each column that is not read would add the conjugate of one that is.
        let weight = |x| {
            if 2 * x > width {
                0.0
            } else if x == 0 || 2 * x == width {
                1.0
            } else {
                2.0
            }
        };
        numbers.iter_mut().enumerate().for_each(|(index, it)| *it *= weight(index % width));
    }
    let turn = if options.inverse { TAU } else { -TAU };
    let count = if options.rows { width } else { width * height };
    let bin = |u: usize, v: usize| {
        let term = |index: usize| {
            let down = if options.rows { 0 } else { index / width * v % height };
            let phase =
                (index % width * u % width) as f64 / width as f64 + down as f64 / height as f64;
            numbers[index] * Complex64::cis(turn * phase)
        };
        let first = if options.rows { v * width } else { 0 };
        (first..first + count).map(term).sum::<Complex64>()
            / if options.scale { count as f64 } else { 1.0 }
    };
    let columns = if options.output == DftOutput::Half { width / 2 + 1 } else { width };
    let parts = if options.output == DftOutput::Real { 1 } else { 2 };
    let bins = (0..columns * height).map(|index| bin(index % columns, index / columns));
    bins.flat_map(|it| [it.re, it.im].into_iter().take(parts)).collect()
}

#[track_caller]
fn assert_near(found: ImageView<'_>, expected: &[f64], case: &str) {
    let share = if found.sample() == SampleType::F64 { 1e-13 } else { 1e-5 };
    let bound = share * expected.iter().fold(0.0, |most, it| it.abs().max(most));
    let found = values(found);
    assert_eq!(found.len(), expected.len(), "{case}");
    let wrong = found.iter().zip(expected).position(|(a, b)| (a - b).abs() > bound || a.is_nan());
    assert_eq!(wrong, None, "{case}");
}

#[test]
fn every_form_gives_the_definition() {
    use DftOutput::{Complex, Half, Real};
    let random = &mut Random::new(1);
    for (index, size) in [(1, 1), (2, 2), (1, 6), (7, 1), (12, 9), (19, 10)].into_iter().enumerate()
    {
        for (channels, output) in [(1, Complex), (1, Half), (2, Complex), (2, Real)] {
            let sample = [SampleType::F32, SampleType::F64][index % 2];
            let image = noise(size, PixelFormat::from_channels(channels, sample).unwrap(), 1);
            for flags in 0..8 {
                let [inverse, scale, rows] = [1, 2, 4].map(|bit| flags & bit != 0);
                let options =
                    Dft::default().inverse(inverse).scale(scale).rows(rows).output(output);
                let expected = reference(&image, &options);
                for device in devices() {
                    let case = format!("{options:?} of {image:?} on {device}");
                    let packed = dft(&image.to(device).unwrap(), &options).unwrap();
                    assert_near(packed.view(), &expected, &case);
                    let mut target = Window::new(packed.size(), packed.format(), device, random);
                    dft_into(
                        Window::holding(&image, device, random).view(),
                        target.view_mut(),
                        &options,
                    )
                    .unwrap();
                    assert_near(target.view(), &expected, &case);
                    target.assert_guards_intact(&case);
                }
            }
        }
    }
}

/// The larger sizes are cut into strips. The way back from a whole spectrum reads all of it.
#[test]
fn the_way_back_gives_the_image_and_keeps_its_input() {
    for size in [(641, 479), (600, 256), (600_000, 1), (1, 600_000)] {
        let image = noise(size, PixelFormat::new(Color::Gray, SampleType::F32), 1);
        let (real, back) = (values(&image), Dft::default().inverse(true).scale(true));
        let complex: Vec<_> = real.iter().flat_map(|&it| [it, 0.0]).collect();
        for device in devices() {
            let (image, case) = (image.to(device).unwrap(), format!("{size:?} on {device}"));
            let whole = dft(&image, &Dft::default()).unwrap();
            assert_near(dft(&whole, &back).unwrap().view(), &complex, &case);
            let half = dft(&image, &Dft::default().output(DftOutput::Half)).unwrap();
            let (before, back) =
                (values(&half), back.clone().output(DftOutput::Real).width(size.0 as u32));
            assert_near(dft(&half, &back).unwrap().view(), &real, &case);
            assert!(values(&half) == before && values(&image) == real, "{case}");
        }
    }
}

/// A prime side needs a work area, and the small ones are more than the plans that are kept.
#[test]
fn threads_and_streams_share_plans_and_no_scratch() {
    let Some(device) = gpu() else { return };
    let work = |seed: usize| {
        let sizes = (0..20).flat_map(|index| [(1031, 37), (4, 2 + 20 * seed + index)]);
        let images: Vec<_> = sizes
            .map(|size| noise(size, PixelFormat::pairs(SampleType::F32), seed as u64))
            .collect();
        let results: Vec<_> = Stream::new(device).unwrap().scope(|| {
            images.iter().map(|it| dft(&it.to(device).unwrap(), &Dft::default()).unwrap()).collect()
        });
        for (image, result) in images.iter().zip(results) {
            assert_near(result.view(), &values(&dft(image, &Dft::default()).unwrap()), "a stream");
        }
    };
    std::thread::scope(|scope| (0..4).for_each(|seed| drop(scope.spawn(move || work(seed)))));
}

#[test]
fn a_missing_library_names_its_package() {
    passes_in_child(&[("LUMAT_CUFFT", "/nowhere"), ("LUMAT_CUBLAS", "/nowhere")], || {
        let errors = [lumat_cuda::cufft::cufft().err(), lumat_cuda::cublas::cublas().err()];
        for (error, package) in errors.into_iter().zip(["nvidia-cufft", "nvidia-cublas"]) {
            assert!(error.unwrap().to_string().contains(package));
        }
        let Some(device) = gpu() else { return };
        let image = noise((200, 100), PixelFormat::GRAY8, 1).to(device).unwrap();
        assert_eq!(dft(&image, &Dft::default()).unwrap_err().kind(), ErrorKind::Unavailable);
        let template = image.crop(lumat_core::Rect::new(0, 0, 64, 64)).unwrap();
        crate::match_template(&image, template, &Default::default()).unwrap();
    });
}

#[test]
fn forms_without_a_meaning_are_refused() {
    let refused = |channels, options: Dft, words| {
        let image =
            noise((6, 2), PixelFormat::from_channels(channels, SampleType::F32).unwrap(), 1);
        assert_refused(dft(&image, &options), words);
    };
    let real = || Dft::default().output(DftOutput::Real);
    refused(3, Dft::default(), "one channel (real) or two");
    refused(1, real(), "output=real is for 2 channel(s)");
    refused(2, Dft::default().output(DftOutput::Half), "output=half is for 1 channel(s)");
    refused(2, Dft::default().width(6), "width is for output=real");
    refused(2, real().width(9), "that many columns or 5, not 6");
}
