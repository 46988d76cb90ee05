use lumat_core::testing::{Random, count_passes, devices, noise, rehearsing, values};
use lumat_core::{Device, YuvMatrix, YuvRange, copy_into};

use super::*;
use crate::{Resize, color, resize};

fn placed(width: usize, height: usize, options: Preprocess) -> (String, i64, i64) {
    let placement = Placement::new(Size::new(width, height).into(), &options);
    (placement.resized.to_string(), placement.left, placement.top)
}

#[test]
fn placements_are_those_of_yolo_and_torchvision() {
    assert_eq!(placed(1920, 1080, Preprocess::default()), ("640x360".into(), 0, 140));
    assert_eq!(placed(800, 534, Preprocess::default()), ("640x427".into(), 0, 106));
    assert_eq!(placed(800, 534, Preprocess::default().center(false)), ("640x427".into(), 0, 0));
    assert_eq!(placed(1, 600_000, Preprocess::default()), ("1x640".into(), 319, 0));
    let imagenet = Preprocess::default().size((224, 224)).fit(Fit::Crop).crop_fraction(0.875);
    assert_eq!(placed(800, 534, imagenet), ("383x256".into(), -80, -16));

    let placement = Placement::new(Rect::new(10, 20, 800, 534), &Preprocess::default());
    assert_eq!(placement.to_source(0.0, 106.0), (10.0, 20.0));
    let (x, y) = placement.to_source(640.0, 533.0);
    assert!((x - 810.0).abs() < 1e-9 && (y - 554.0).abs() < 1e-9, "({x}, {y})");
}

#[test]
fn a_known_pixel_is_reordered_normalised_and_padded() {
    let options = Preprocess::default()
        .size((1, 3))
        .mean([0.5, 0.25, 0.0])
        .std([0.5, 0.25, 2.0])
        .fill([0, 51, 255]);
    for device in devices() {
        let image = Image::full((4, 4), PixelFormat::BGR8, device, [0, 102, 255]).unwrap();
        let found = values(preprocess([&image], &options).unwrap().0.view());
        let expected = [-1.0, 1.0, -1.0, -0.2, 0.6, -0.2, 0.5, 0.0, 0.5];
        assert!(
            found.iter().zip(expected).all(|(found, expected)| (found - expected).abs() < 1e-6),
            "{found:?}"
        );
    }
}

/// The frame of one box, from separate operations.
fn step_by_step(image: &Image, placement: &Placement, options: &Preprocess) -> Vec<Image> {
    let rgb = color(image, &ConvertColor::default().to(Color::Rgb)).unwrap();
    let sized = Resize::default()
        .size(placement.resized)
        .method(options.method)
        .antialias(options.antialias);
    let resized = resize(rgb.crop(placement.source).unwrap(), &sized).unwrap();
    let mut frame = Image::full(options.size, PixelFormat::RGB8, Device::Cpu, 114).unwrap();
    let (width, height) =
        (resized.width().min(frame.width()), resized.height().min(frame.height()));
    let corner = |sign: i64| {
        let (x, y) = ((sign * placement.left).max(0), (sign * placement.top).max(0));
        Rect::new(x as usize, y as usize, width, height)
    };
    copy_into(resized.crop(corner(-1)).unwrap(), frame.crop_mut(corner(1)).unwrap()).unwrap();
    let mut chain = Chain::new(frame.view());
    chain.convert(SampleType::F32).unwrap();
    chain.split().unwrap()
}

#[test]
fn a_batch_of_boxes_is_one_pass_and_equals_separate_steps() {
    use Interpolation::*;
    let test = |device| {
        let mut random = Random::new(3);
        for color in [Color::Bgr, Color::Nv12, Color::Uyvy] {
            let format = PixelFormat::new(color, SampleType::U8);
            let images = [noise((131, 77), format, 1), noise((40, 90), format, 2)];
            let uploaded = images.each_ref().map(|image| image.to(device).unwrap());
            let random_box = |index: usize| {
                let (Size { width, height }, mut side) =
                    (images[index % 2].size(), |side| 1 + random.below(side));
                let size =
                    if index == 3 { Size::new(1, 1) } else { Size::new(side(width), side(height)) };
                let (x, y) = (side(width - size.width + 1) - 1, side(height - size.height + 1) - 1);
                Region::new(&uploaded[index % 2], Rect::new(x, y, size.width, size.height))
            };
            let regions: Vec<_> = (0..12).map(random_box).collect();
            let methods = [(Linear, false), (Nearest, false), (Area, false), (Cubic, true)];
            for (&fit, (method, antialias)) in
                Fit::ALL.iter().flat_map(|fit| methods.map(|it| (fit, it)))
            {
                let options = Preprocess::default()
                    .size((37, 24))
                    .fit(fit)
                    .method(method)
                    .antialias(antialias)
                    .scale(1);
                let mut tensor = Tensor::empty([12, 3, 24, 37], SampleType::F32, device).unwrap();
                let mut placements = Vec::new();
                let passes = count_passes(|| {
                    placements = preprocess_into(regions.clone(), &mut tensor, &options).unwrap()
                });
                assert_eq!(passes, 1);
                for (item, placement) in placements.iter().enumerate() {
                    for (channel, expected) in
                        step_by_step(&images[item % 2], placement, &options).iter().enumerate()
                    {
                        let plane = tensor
                            .view()
                            .crop(Rect::new(0, 24 * (3 * item + channel), 37, 24))
                            .unwrap();
                        // `resize` has fixed-point forms of short windows, which may round the other way.
                        let levels = if matches!(method, Linear | Nearest) { 0.0 } else { 1.0 };
                        let worst = values(plane)
                            .into_iter()
                            .zip(values(expected))
                            .map(|(a, b)| (a - b).abs());
                        assert!(
                            worst.fold(0.0, f64::max) <= levels,
                            "{color} {fit} {method} {placement:?} on {device}"
                        );
                    }
                }
            }
        }
    };
    devices().into_iter().for_each(test);
    rehearsing(|| test(Device::Cpu));
}

#[test]
fn formats_mix_in_a_batch() {
    let nv12 = PixelFormat::new(Color::Nv12, SampleType::U8);
    let formats =
        [nv12, nv12, nv12.with_encoding(YuvMatrix::Bt709, YuvRange::Full), PixelFormat::BGR8, nv12];
    let options = Preprocess::default().size((9, 7));
    for device in devices() {
        let image = |(format, seed)| noise((20, 12), format, seed).to(device).unwrap();
        let images = Vec::from_iter(formats.into_iter().zip(1..).map(image));
        let of = |images: &[Image]| values(preprocess(images, &options).unwrap().0.view());
        assert_eq!(of(&images), Vec::from_iter(images.chunks(1).flat_map(of)));
        assert_eq!(count_passes(|| drop(of(&images))) - count_passes(|| drop(of(&images[..2]))), 3);
    }
}

#[test]
fn seventy_thousand_crops_go_in_one_batch() {
    let image = noise((350, 200), PixelFormat::GRAY8, 9);
    let options = Preprocess::default().size((1, 1)).color(Color::Gray).scale(1);
    for device in devices() {
        let uploaded = image.to(device).unwrap();
        let boxes = (0..70_000)
            .map(|index| Region::new(&uploaded, Rect::new(index % 350, index / 350, 1, 1)));
        assert_eq!(values(preprocess(boxes, &options).unwrap().0.view()), values(&image));
    }
}

#[test]
fn bad_calls_name_their_cause() {
    let (rgb, gray) = (noise((8, 8), PixelFormat::RGB8, 1), noise((8, 8), PixelFormat::GRAY8, 1));
    let (default, whole) = (Preprocess::default, || vec![Region::from(&rgb)]);
    for (regions, options, cause) in [
        (vec![], default(), "at least one image"),
        (vec![(&rgb).into(), (&gray).into()], default().color(Color::None), "image 1 is 8x8 gray"),
        (vec![Region::new(&rgb, Rect::new(4, 4, 5, 1))], default(), "leaves its 8x8 image"),
        (whole(), default().size((0, 5)), "no pixels"),
        (whole(), default().size((usize::MAX, 5)).fit(Fit::Crop), "too large"),
        (whole(), default().std([1, 0, 1]), "zero"),
        (whole(), default().scale(f64::NAN), "finite"),
        (whole(), default().mean([1, 2]), "mean"),
        (whole(), default().crop_fraction(f64::NAN), "crop_fraction"),
        (whole(), default().color(Color::Nv12), "subsampled"),
        (whole(), default().r#type(SampleType::U8), "f32 or f16"),
    ] {
        let message = preprocess(regions, &options).unwrap_err().to_string();
        assert!(message.starts_with("preprocess: ") && message.contains(cause), "{message}");
    }
    let mut small = Tensor::empty([1, 3, 8, 8], SampleType::F32, Device::Cpu).unwrap();
    let message = preprocess_into([&rgb], &mut small, &default()).unwrap_err().to_string();
    assert!(message.contains("(1, 3, 640, 640)"), "{message}");
}

#[test]
fn boxes_of_a_mosaic_are_those_of_its_colours() {
    let mosaic = noise((31, 20), PixelFormat::new(Color::BayerGrbg, SampleType::U8), 9);
    let boxes = [Rect::new(0, 0, 1, 20), Rect::new(5, 2, 11, 9), Rect::new(20, 13, 11, 7)];
    for device in devices() {
        let mosaic = mosaic.to(device).unwrap();
        let [found, expected] =
            [&mosaic, &demosaic(&mosaic, &Demosaic::default()).unwrap()].map(|image| {
                let regions = boxes.map(|rect| Region::new(image, rect));
                let options = Preprocess::default().size((8, 8));
                preprocess(regions, &options).unwrap().0.to_vec::<f32>().unwrap()
            });
        assert_eq!(found, expected);
    }
}
