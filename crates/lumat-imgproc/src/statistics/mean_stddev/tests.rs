use lumat_core::testing::{Random, Window, devices, gpu, image_of, noise, values};
use lumat_core::{
    Color, Device, Image, ImageView, PixelFormat, Rect, SampleType, Size, Stream, fill,
};

use super::*;

fn measure(image: ImageView<'_>, mask: Option<ImageView<'_>>) -> Result<(Scalars, Scalars)> {
    MeanStddev::default().measure(Measured::new(image, mask)?)
}

fn measured(image: ImageView<'_>, mask: Option<ImageView<'_>>) -> [Vec<f64>; 2] {
    let (mean, stddev) = measure(image, mask).unwrap();
    [mean.read().unwrap(), stddev.read().unwrap()]
}

fn of_row(sample: SampleType, row: &[f64], device: Device) -> [f64; 2] {
    let image = image_of((row.len(), 1), PixelFormat::new(Color::Gray, sample), row);
    measured(image.to(device).unwrap().view(), None).map(|numbers| numbers[0])
}

/// Two passes over one channel.
fn reference(samples: &[f64]) -> [f64; 2] {
    let count = samples.len().max(1) as f64;
    let mean = samples.iter().sum::<f64>() / count;
    [mean, (samples.iter().map(|sample| (sample - mean).powi(2)).sum::<f64>() / count).sqrt()]
}

#[test]
fn every_type_matches_the_reference_on_views_with_and_without_a_mask() {
    let mut random = Random::new(1);
    for (index, &sample) in SampleType::ALL.iter().enumerate() {
        for channels in 1..=4 {
            let size = if channels == 3 { Size::new(4133, 37) } else { random.size() };
            let format = PixelFormat::from_channels(channels, sample).unwrap();
            let image = noise(size, format, random.bits());
            let is_masked = (index + channels) % 2 == 0;
            let mut next = || if is_masked { random.pick(&[0.0, 0.0, 1.0, 128.0]) } else { 1.0 };
            let set: Vec<_> = (0..size.area()).map(|_| next()).collect();
            let mask = image_of(size, PixelFormat::GRAY8, &set);
            let all = values(&image);
            for device in devices() {
                let windows = [&image, &mask].map(|it| Window::holding(it, device, &mut random));
                let found = measured(windows[0].view(), is_masked.then(|| windows[1].view()));
                for c in 0..channels {
                    let pixels = all.chunks(channels).zip(&set).filter(|(_, set)| **set != 0.0);
                    let expected = reference(&pixels.map(|(it, _)| it[c]).collect::<Vec<_>>());
                    for (found, expected) in [found[0][c], found[1][c]].into_iter().zip(expected) {
                        let is_close = (found - expected).abs() <= 1e-11 * sample.full_scale();
                        assert!(is_close, "{size} {format} on {device}: {found} for {expected}");
                    }
                }
            }
        }
    }
}

#[test]
fn a_large_offset_cancels_nothing() {
    let top = f64::from(i32::MAX);
    for device in devices() {
        let alternating = |sample, low: f64| of_row(sample, &[low, low + 1.0].repeat(5000), device);
        assert_eq!(alternating(SampleType::I32, top - 1.0), [top - 0.5, 0.5]);
        assert_eq!(alternating(SampleType::I32, -top - 1.0), [-top - 0.5, 0.5]);
        assert_eq!(alternating(SampleType::U16, 65534.0), [65534.5, 0.5]);
        assert_eq!(alternating(SampleType::U8, 254.0), [254.5, 0.5]);
        assert_eq!(alternating(SampleType::F32, 16e6), [16e6 + 0.5, 0.5]);
        assert_eq!(alternating(SampleType::F64, 1e12), [1e12 + 0.5, 0.5]);
        assert_eq!(of_row(SampleType::I32, &[-top, top].repeat(5000), device), [0.0, top]);
        assert_eq!(of_row(SampleType::F64, &[0.1; 9999], device), [0.1, 0.0]);
        assert_eq!(of_row(SampleType::F64, &[1e200; 9], device), [1e200, 0.0]);
    }
}

#[test]
fn special_values_count_unless_they_are_masked() {
    for device in devices() {
        for row in [[f64::INFINITY, 1.0, 2.0], [1.0, 2.0, f64::INFINITY]] {
            let [mean, stddev] = of_row(SampleType::F32, &row.repeat(700), device);
            assert!(mean == f64::INFINITY && stddev.is_nan(), "{mean} {stddev}");
        }
        assert!(of_row(SampleType::F32, &[1.0, f64::NAN], device).iter().all(|it| it.is_nan()));
        let format = PixelFormat::new(Color::Gray, SampleType::F32);
        let image = image_of((3, 1), format, &[f64::NAN, 1.0, 3.0]).to(device).unwrap();
        let mask = |set: [f64; 3]| image_of((3, 1), PixelFormat::GRAY8, &set).to(device).unwrap();
        let (some, none) = (mask([0.0, 1.0, 9.0]), mask([0.0; 3]));
        assert_eq!(measured(image.view(), Some(some.view())), [[2.0], [1.0]]);
        assert_eq!(measured(image.view(), Some(none.view())), [[0.0], [0.0]]);
        assert_eq!(measured(some.view(), Some(none.view())), [[0.0], [0.0]]);
    }
}

#[test]
fn large_and_thin_images_give_the_same_bits_everywhere() {
    for size in [(3840, 2161), (600_000, 1), (1, 600_000)] {
        let image = noise(size, PixelFormat::GRAY8, 1);
        let expected = measured(image.view(), None);
        let [mean, stddev] = reference(&values(&image));
        assert!(expected[0][0] == mean && (expected[1][0] - stddev).abs() < 1e-7);
        if let Some(device) = gpu() {
            assert_eq!(measured(image.to(device).unwrap().view(), None), expected);
        }
    }
}

#[test]
fn calls_on_several_streams_share_nothing_and_repeat_exactly() {
    let Some(device) = gpu() else { return };
    std::thread::scope(|scope| {
        for (seed, sample) in [(1, SampleType::U8), (2, SampleType::U8), (3, SampleType::F32)] {
            scope.spawn(move || {
                let image = noise((641, 200), PixelFormat::new(Color::Gray, sample), seed);
                let image = image.to(device).unwrap();
                let expected = measured(image.view(), None);
                Stream::new(device).unwrap().scope(|| {
                    // Enough calls, between the threads, to use up a slab of zeros.
                    let results: Vec<_> = (0..3000).map(|_| measure(image.view(), None)).collect();
                    for (mean, stddev) in results.into_iter().step_by(7).map(Result::unwrap) {
                        assert_eq!([mean.read().unwrap(), stddev.read().unwrap()], expected);
                    }
                });
            });
        }
    });
}

#[test]
fn huge_images_are_summed_to_their_last_row() {
    let Some(device) = gpu() else { return };
    let mut image = Image::full((65536, 65537), PixelFormat::GRAY8, device, 255.0).unwrap();
    fill(image.crop_mut(Rect::new(0, 65536, 65536, 1)).unwrap(), 0.0).unwrap();
    let [mean, stddev] = measured(image.view(), None);
    assert_eq!(mean, [255.0 * 65536.0 / 65537.0]);
    assert!((stddev[0] - 255.0 * 256.0 / 65537.0).abs() < 1e-12);
}

#[test]
fn wrong_masks_and_video_are_refused() {
    let image = noise((4, 4), PixelFormat::RGB8, 1);
    let video = noise((4, 4), PixelFormat::new(Color::Nv12, SampleType::U8), 1);
    for mask in [&noise((4, 3), PixelFormat::GRAY8, 1), &image, &video] {
        let error = mean_stddev_masked(&image, mask, &MeanStddev::default()).unwrap_err();
        assert!(error.to_string().starts_with("mean_stddev: the mask must be"), "{error}");
    }
    assert!(mean_stddev(&video, &MeanStddev::default()).is_err());
}
