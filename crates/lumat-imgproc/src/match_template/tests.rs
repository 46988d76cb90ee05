use lumat_core::testing::{
    Random, Window, assert_close, assert_refused, assert_same, devices, image_of, noise,
    rehearsing, values,
};
use lumat_core::{Image, Rect, Size, fill};

use super::MatchMethod::*;
use super::*;

#[test]
fn kernels_that_no_sample_reaches_compile() {
    let image = noise((96, 64), PixelFormat::RGB8, 1);
    rehearsing(|| drop(match_template(&image, &image, &MatchTemplate::default()).unwrap()));
}

/// The scores on the CPU, which every device must give, from and to awkward views.
fn scores(image: &Image, template: &Image, method: MatchMethod) -> Image {
    let (options, random) = (MatchTemplate::default().method(method), &mut Random::new(1));
    let on_cpu = match_template(image, template, &options).unwrap();
    let tolerance = if image.sample() == SampleType::U8 { 0.0 } else { 1e-6 };
    for &device in &devices()[1..] {
        let case = format!("{method} of {template:?} in {image:?} on {device}");
        let [image, template] = [image, template].map(|it| Window::holding(it, device, random));
        let mut target = Window::new(on_cpu.size(), on_cpu.format(), device, random);
        match_template_into(image.view(), template.view(), target.view_mut(), &options).unwrap();
        assert_close(target.view(), &on_cpu, tolerance, &case);
        target.assert_guards_intact(&case);
    }
    on_cpu
}

/// The textbook's score of two lists of interleaved samples.
fn reference(window: &[f64], template: &[f64], channels: usize, method: MatchMethod) -> f64 {
    let centred = |samples: &[f64]| {
        let sum = |channel| samples.iter().skip(channel).step_by(channels).sum::<f64>();
        let means: Vec<_> =
            (0..channels).map(|c| sum(c) / (samples.len() / channels) as f64).collect();
        let weight = f64::from(matches!(method, Ccoeff | CcoeffNormed));
        samples
            .iter()
            .zip(means.iter().cycle())
            .map(|(it, mean)| it - weight * mean)
            .collect::<Vec<_>>()
    };
    let (a, b) = (centred(window), centred(template));
    let dot = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>();
    let distance = a.iter().zip(&b).map(|(a, b)| (a - b) * (a - b)).sum::<f64>();
    let lengths = (dot(&a, &a) * dot(&b, &b)).sqrt();
    match method {
        Sqdiff => distance,
        SqdiffNormed => (distance / lengths).min(1.0),
        Ccorr | Ccoeff => dot(&a, &b),
        _ => dot(&a, &b) / lengths,
    }
}

/// Checks the corners, and places all over.
fn check(
    size: (usize, usize),
    window: (usize, usize),
    format: PixelFormat,
    methods: &[MatchMethod],
) {
    let (image, template) = (noise(size, format, 1), noise(window, format, 2));
    let (pattern, random) = (values(&template), &mut Random::new(3));
    for &method in methods {
        let found = scores(&image, &template, method);
        let Size { width, height } = found.size();
        assert_eq!((width + window.0 - 1, height + window.1 - 1), size);
        let anywhere = (0..40).map(|_| (random.below(width), random.below(height)));
        for (x, y) in
            anywhere.chain([(0, 0), (width - 1, 0), (0, height - 1), (width - 1, height - 1)])
        {
            let samples = values(image.crop(Rect::new(x, y, window.0, window.1)).unwrap());
            let score = reference(&samples, &pattern, format.channels(), method);
            let case = format!("{method} of {template:?} in {image:?} at ({x}, {y})");
            let expected = image_of((1, 1), found.format(), &[score]);
            assert_close(found.crop(Rect::new(x, y, 1, 1)).unwrap(), &expected, 2e-7, &case);
        }
    }
}

#[test]
fn every_method_follows_its_formula() {
    use SampleType::{F32, I16, U8, U16};
    let formats = [(1, U8), (2, U8), (3, U8), (4, U8), (1, U16), (2, I16), (3, F32)];
    for (channels, sample) in formats {
        let format = PixelFormat::from_channels(channels, sample).unwrap();
        check((300, 41), (3, 4), format, MatchMethod::ALL);
        check((211, 90), (29, 35), format, MatchMethod::ALL);
    }
}

#[test]
fn templates_have_any_size_and_images_any_shape() {
    for (size, window) in [
        ((131, 127), (131, 127)),
        ((400, 310), (301, 290)),
        ((700, 90), (101, 33)),
        ((2100, 40), (2, 2)),
        ((40_000, 2), (39_000, 1)),
        ((600_000, 1), (70, 1)),
        ((1, 600_000), (1, 70)),
    ] {
        check(size, window, PixelFormat::GRAY8, &[CcoeffNormed]);
    }
}

#[test]
fn a_cut_is_found_exactly_where_it_was_cut() {
    let image = noise((333, 250), PixelFormat::RGB8, 1);
    for side in [4, 32, 170] {
        let cut = image.crop(Rect::new(101, 57, side, side)).unwrap().to(image.device()).unwrap();
        for (method, best) in
            [(Sqdiff, 0.0), (SqdiffNormed, 0.0), (CcorrNormed, 1.0), (CcoeffNormed, 1.0)]
        {
            let found = values(&scores(&image, &cut, method));
            let places: Vec<_> = (0..found.len()).filter(|&index| found[index] == best).collect();
            assert_eq!(places, [57 * (334 - side) + 101], "{method} at {side}");
        }
    }
}

/// Past 2^32, and in the last bit of a bright image, where sums in f32 see only noise.
#[test]
fn sums_of_bytes_are_exact() {
    for side in [40, 256, 258] {
        let mut image =
            Image::full((side + 1, side), PixelFormat::GRAY8, lumat_core::Device::Cpu, 255)
                .unwrap();
        fill(image.crop_mut(Rect::new(0, 0, 1, 1)).unwrap(), 254).unwrap();
        let cut = image.crop(Rect::new(0, 0, side, side)).unwrap().to(image.device()).unwrap();
        assert_eq!(values(&scores(&image, &cut, Sqdiff)), [0.0, 1.0]);
        assert_eq!(values(&scores(&image, &cut, CcoeffNormed)), [1.0, 0.0]);
    }
}

/// The figures are OpenCV's.
#[test]
fn flat_windows_and_templates_score_as_in_opencv() {
    for format in [PixelFormat::GRAY8, PixelFormat::GRAY8.with_sample(SampleType::F32)] {
        let [black, flat, slope] =
            [[0.0; 2], [5.0; 2], [1.0, 7.0]].map(|it| image_of((2, 1), format, &it));
        for (image, template, expected) in [
            (&flat, &slope, [20.0, 0.4, 40.0, 0.8, 0.0, 0.0]),
            (&black, &slope, [50.0, 1.0, 0.0, 0.0, 0.0, 0.0]),
            (&slope, &flat, [20.0, 0.4, 40.0, 0.8, 0.0, 1.0]),
            (&slope, &black, [50.0, 1.0, 0.0, 0.0, 0.0, 1.0]),
            (&black, &black, [0.0, 1.0, 0.0, 0.0, 0.0, 1.0]),
        ] {
            for (&method, score) in MatchMethod::ALL.iter().zip(expected) {
                let found = scores(image, template, method);
                assert_same(&found, &image_of((1, 1), found.format(), &[score]), method.name());
            }
        }
    }
}

#[test]
fn a_flat_patch_of_floats_scores_zero_beside_texture() {
    let format = PixelFormat::new(Color::Gray, SampleType::F32);
    let mut image = noise((200, 150), format, 1);
    fill(image.crop_mut(Rect::new(90, 60, 60, 60)).unwrap(), 0.3).unwrap();
    let found = scores(&image, &noise((31, 31), format, 2), CcoeffNormed);
    assert_eq!(values(found.crop(Rect::new(90, 60, 30, 30)).unwrap()), [0.0; 900]);
}

#[test]
fn a_window_with_nan_scores_nan() {
    let format = PixelFormat::new(Color::Gray, SampleType::F32);
    let image = image_of((2, 1), format, &[f64::NAN, 1.0]);
    for &method in MatchMethod::ALL {
        assert!(values(&scores(&image, &noise((2, 1), format, 1), method))[0].is_nan(), "{method}");
    }
}

#[test]
fn a_template_must_fit_and_be_alike() {
    let image = noise((8, 8), PixelFormat::RGB8, 1);
    let refused = |size: (usize, usize), format, words| {
        let template = noise(size, format, 2);
        assert_refused(match_template(&image, &template, &MatchTemplate::default()), words);
    };
    refused((9, 2), PixelFormat::RGB8, "9x2 does not fit in an image of 8x8");
    refused((2, 2), PixelFormat::GRAY8, "the same number of channels");
    refused((2, 2), PixelFormat::BGR8, "red would meet blue");
    refused((2, 2), PixelFormat::RGB8.with_sample(SampleType::F32), "`convert`");
}
