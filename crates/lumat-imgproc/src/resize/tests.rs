use std::f64::consts::PI;

use lumat_core::testing::{
    Random, Window, assert_close, assert_same, devices, image_of, noise, values,
};
use lumat_core::{Color, Device, Image, PixelFormat, SampleType};

use super::Interpolation::*;
use super::*;

fn resized_row(device: Device, row: &[f64], options: Resize) -> Vec<f64> {
    let image = image_of((row.len(), 1), PixelFormat::GRAY8, row).to(device).unwrap();
    values(&resize(&image, &options).unwrap())
}

#[test]
fn known_rows_of_opencv_and_pillow() {
    let row = [0.0, 100.0, 200.0, 240.0];
    for device in devices() {
        let to = |width, method, antialias| {
            let options = Resize::default().size((width, 1)).method(method).antialias(antialias);
            resized_row(device, &row, options)
                .into_iter()
                .map(|value| value as u8)
                .collect::<Vec<_>>()
        };
        assert_eq!(to(2, Linear, false), [50, 220]);
        assert_eq!(to(8, Linear, false), [0, 25, 75, 125, 175, 210, 230, 240]);
        assert_eq!(to(3, Nearest, false), [0, 100, 200]);
        assert_eq!(to(7, Nearest, false), [0, 0, 100, 100, 200, 200, 240]);
        assert_eq!(to(3, Area, false), [25, 150, 230]);
        assert_eq!(to(7, Area, false), [0, 25, 100, 150, 200, 230, 240]);
        assert_eq!(to(7, Cubic, false), [0, 28, 90, 156, 207, 233, 244]);
        assert_eq!(to(7, Lanczos, false), [0, 26, 91, 157, 205, 232, 242]);
        assert_eq!(to(3, Nearest, true), [0, 200, 240]);
        assert_eq!(to(3, Area, true), [0, 150, 240]);
        assert_eq!(to(2, Linear, true), [71, 203]);
        assert_eq!(to(3, Cubic, true), [19, 152, 236]);
        assert_eq!(to(7, Lanczos, true), [0, 22, 90, 159, 205, 235, 241]);
    }
}

/// The weight of each source pixel in output `index`, straight from each method's definition.
fn naive_weights(
    method: Interpolation,
    antialias: bool,
    from: usize,
    to: usize,
    index: usize,
) -> Vec<f64> {
    let scale = from as f64 / to as f64;
    let centre = (index as f64 + 0.5) * scale;
    let sinc = |x: f64| if x == 0.0 { 1.0 } else { (PI * x).sin() / (PI * x) };
    let (slope, lobes, widening) =
        if antialias { (-0.5, 3.0, scale.max(1.0)) } else { (-0.75, 4.0, 1.0) };
    let mut weights = vec![0.0; from];
    let beyond = if antialias { 0 } else { 4 };
    for tap in -beyond..from as i64 + beyond {
        let x = ((tap as f64 + 0.5 - centre) / widening).abs();
        weights[tap.clamp(0, from as i64 - 1) as usize] += match method {
            Linear if x < 1.0 => 1.0 - x,
            Cubic if x < 1.0 => (slope + 2.0) * x.powi(3) - (slope + 3.0) * x * x + 1.0,
            Cubic if x < 2.0 => slope * (x.powi(3) - 5.0 * x * x + 8.0 * x - 4.0),
            Lanczos if x < lobes => sinc(x) * sinc(x / lobes),
            Area => ((tap as f64 + 1.0).min(centre + scale / 2.0)
                - (tap as f64).max(centre - scale / 2.0))
            .max(0.0),
            _ => 0.0,
        };
    }
    let sum: f64 = weights.iter().sum();
    weights.into_iter().map(|weight| weight / sum).collect()
}

fn naive(image: &Image, size: Size, method: Interpolation, antialias: bool) -> Image {
    let (samples, channels, source) = (values(image), image.channels(), image.size());
    let axis = |from, to| {
        (0..to).map(|index| naive_weights(method, antialias, from, to, index)).collect::<Vec<_>>()
    };
    let (columns, rows) = (axis(source.width, size.width), axis(source.height, size.height));
    let mut result = Vec::new();
    for (row, column) in rows.iter().flat_map(|row| columns.iter().map(move |column| (row, column)))
    {
        for channel in 0..channels {
            let across = |y: usize| {
                let taps =
                    samples[y * source.width * channels + channel..].iter().step_by(channels);
                let sum: f64 = column.iter().zip(taps).map(|(weight, tap)| weight * tap).sum();
                let is_clipped = antialias && !image.sample().is_float();
                if is_clipped { sum.clamp(0.0, image.sample().full_scale()) } else { sum }
            };
            let used = row.iter().enumerate().filter(|(_, weight)| **weight != 0.0);
            result.push(used.map(|(y, weight)| weight * across(y)).sum());
        }
    }
    image_of(size, image.format(), &result)
}

#[test]
fn every_method_follows_its_definition_on_every_device() {
    let mut random = Random::new(7);
    let methods = [(Linear, false), (Cubic, false), (Lanczos, false), (Area, false)];
    let antialiased = [(Linear, true), (Cubic, true), (Lanczos, true)];
    for (method, antialias) in methods.into_iter().chain(antialiased) {
        for round in 0..24 {
            let (channels, sample) = [
                (3, SampleType::U8),
                (1, SampleType::U8),
                (4, SampleType::U8),
                (2, SampleType::U8),
                (3, SampleType::F32),
                (1, SampleType::U16),
            ][round % 6];
            let format = PixelFormat::from_channels(channels, sample).unwrap();
            let mut size = || {
                Size::new(
                    random.pick(&[1, 2, 3, 17, 40, 64, 97, 150]),
                    random.pick(&[1, 2, 5, 18, 37]),
                )
            };
            let (mut from, mut to) = (size(), size());
            if method == Area {
                let (a, b) = (from, to);
                from = Size::new(a.width.max(b.width), a.height.max(b.height));
                to = Size::new(a.width.min(b.width), a.height.min(b.height));
            }
            // Overshoot would be clipped in another order where the pass down goes first.
            if antialias && to.width * from.height > 4 * from.area().max(to.area()) {
                std::mem::swap(&mut from.width, &mut to.width);
            }
            let (image, case) = (
                noise(from, format, random.bits()),
                format!("{method} {antialias} {from} to {to}"),
            );
            let options = Resize::default().size(to).method(method).antialias(antialias);
            let on_cpu = resize(&image, &options).unwrap();
            let tolerance = if sample.is_float() { 1e-5 } else { 1.0 };
            assert_close(&on_cpu, &naive(&image, to, method, antialias), tolerance, &case);
            for device in devices() {
                let source = Window::holding(&image, device, &mut random);
                let mut target = Window::new(to, format, device, &mut random);
                resize_into(source.view(), target.view_mut(), &options).unwrap();
                assert_same(target.view(), &on_cpu, &case);
                target.assert_guards_intact(&case);
            }
        }
    }
}

#[test]
fn flat_images_stay_flat_between_extreme_shapes() {
    let shapes = [
        ((1, 600_000), (600_000, 1)),
        ((600_000, 1), (1, 5)),
        ((1, 1), (300, 200)),
        ((800, 534), (1, 1)),
    ];
    for device in devices() {
        for ((from, to), &method) in shapes
            .into_iter()
            .flat_map(|shape| Interpolation::ALL.iter().map(move |it| (shape, it)))
        {
            let image = Image::full(from, PixelFormat::GRAY8, device, 77).unwrap();
            let result = resize(&image, &Resize::default().size(to).method(method)).unwrap();
            assert_eq!(result.size(), to.into());
            assert!(
                result.to_vec::<u8>().unwrap().iter().all(|&it| it == 77),
                "{method} {from:?} to {to:?}"
            );
        }
    }
}

#[test]
fn sizes_follow_from_factors_and_single_sides() {
    let image = Image::zeros((101, 50), PixelFormat::RGB8, Device::Cpu).unwrap();
    let size = |options: Resize| resize(&image, &options).map(|result| result.size().to_string());
    assert_eq!(size(Resize::default().factor(0.5)).unwrap(), "50x25");
    assert_eq!(size(Resize::default().factor(2).factor_y(0.1)).unwrap(), "202x5");
    assert_eq!(size(Resize::default().factor(1e-9)).unwrap(), "1x1");
    assert_eq!(size(Resize::default().size((202, 0))).unwrap(), "202x100");
    assert_eq!(size(Resize::default().size((0, 10))).unwrap(), "20x10");
    for (options, cause) in [
        (Resize::default(), "give a size"),
        (Resize::default().size((0, 0)), "no pixels"),
        (Resize::default().size((4, 4)).factor(2), "not both"),
        (Resize::default().factor(f64::NAN), "above 0"),
        (Resize::default().factor(-1), "above 0"),
        (Resize::default().factor(1e30), "too large"),
        (Resize::default().size((usize::MAX, usize::MAX)).method(Cubic), "too large"),
    ] {
        let message = size(options).unwrap_err().to_string();
        assert!(message.starts_with("resize: ") && message.contains(cause), "{message}");
    }
    let video =
        Image::zeros((8, 8), PixelFormat::new(Color::Nv12, SampleType::U8), Device::Cpu).unwrap();
    assert!(
        resize(&video, &Resize::default().factor(2))
            .unwrap_err()
            .to_string()
            .contains("subsampled")
    );
}

#[test]
fn a_halved_gray_image_has_the_means_of_its_squares() {
    let (image, random) = (noise((262, 10), PixelFormat::GRAY8, 5), &mut Random::new(2));
    let samples = values(&image);
    let mean = |index: usize| {
        let corner = 2 * (index / 131 * 262 + index % 131);
        ([0, 1, 262, 263].iter().map(|step| samples[corner + step]).sum::<f64>() / 4.0).round()
    };
    let expected = Vec::from_iter((0..131 * 5).map(mean));
    for (device, method) in devices().into_iter().flat_map(|it| [(it, Linear), (it, Area)]) {
        let source = Window::holding(&image, device, random);
        let halved = resize(source.view(), &Resize::default().size((131, 5)).method(method));
        assert_eq!(values(&halved.unwrap()), expected, "{method} on {device}");
    }
}
