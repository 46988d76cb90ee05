//! Each engine against the definition, summed in f64.

use lumat_core::SampleType::{F32, I16, I32, U8, U16};
use lumat_core::engine::Chain;
use lumat_core::operation::ChainOperation;
use lumat_core::testing::{
    Random, Window, assert_close, assert_same, count_passes, devices, image_of, noise, rehearsing,
    values,
};
use lumat_core::{Border, Color, Device, Image, Matrix, PixelFormat, Point, SampleType, Size};

use crate::linear::*;

const BORDER_VALUE: f64 = 77.0;

fn format(channels: usize, sample: SampleType) -> PixelFormat {
    PixelFormat::from_channels(channels, sample).unwrap()
}

/// The sums of each window of `image` times `kernel`, in which the pixel lies at `anchor`.
fn correlate(image: &Image, kernel: &Matrix, anchor: Point, border: Border) -> Vec<f64> {
    let (samples, Size { width, height }, channels) =
        (values(image), image.size(), image.channels());
    let places = |length: usize, taps: usize, before: usize| -> Vec<_> {
        (0..length + taps)
            .map(|place| border.fold(place as isize - before as isize, length))
            .collect()
    };
    let columns = places(width, kernel.columns(), anchor.x as usize);
    let rows = places(height, kernel.rows(), anchor.y as usize);
    let sum = |index: usize| {
        let (x, y, channel) =
            (index / channels % width, index / channels / width, index % channels);
        let mut sum = 0.0;
        for (weights, row) in kernel.as_slice().chunks(kernel.columns()).zip(&rows[y..]) {
            for (weight, column) in weights.iter().zip(&columns[x..]) {
                let place = row.zip(*column).map(|(y, x)| (y * width + x) * channels + channel);
                sum += weight * place.map_or(BORDER_VALUE, |place| samples[place]);
            }
        }
        sum
    };
    (0..samples.len()).map(sum).collect()
}

/// Runs `check` with noise of several tiles and of a few pixels, each border, and some anchor. A GPU
/// compiles a kernel for each anchor across, so that stays.
fn for_each_case(
    window: Size,
    format: PixelFormat,
    check: impl Fn(&Image, Point, Border, &mut Random),
) {
    let mut random = Random::new(window.area() as u64);
    let left = random.below(window.width);
    let large = if window.area() < 300 { (290, 70) } else { (530, 3) };
    let mut borders = Border::ALL.to_vec();
    borders.rotate_left(random.below(Border::ALL.len()));
    for (border, size) in borders.into_iter().zip([large, (1, 1), (3, 75), (48, 5), (7, 2)]) {
        let anchor = Point::new(left as f64, random.below(window.height) as f64);
        check(&noise(size, format, random.bits()), anchor, border, &mut random);
    }
}

#[track_caller]
fn assert_gives(
    operation: &(impl ChainOperation + std::fmt::Debug),
    image: &Image,
    expected: &Image,
    tolerance: f64,
    random: &mut Random,
) {
    for device in devices() {
        let (packed, window) = (image.to(device).unwrap(), Window::holding(image, device, random));
        for view in [packed.view(), window.view()] {
            let mut chain = Chain::new(view);
            operation.extend(&mut chain, &[]).unwrap();
            let case = format!("{operation:?} on {device}");
            assert_close(&chain.finish().unwrap(), expected, tolerance, &case);
        }
    }
}

/// Weights from `low` to `high` over `divisor`.
fn weights(count: usize, (low, high, divisor): (i32, i32, f64), seed: u64) -> Vec<f64> {
    let mut random = Random::new(seed);
    let mut next = || f64::from(low + random.below((high - low + 1) as usize) as i32) / divisor;
    (0..count).map(|_| next()).collect()
}

#[test]
fn separable_filters_follow_the_definition() {
    for (window, channels, sample, output, range, tolerance) in [
        ((5, 4), 1, U8, I16, (-2, 2, 1.0), 0.0),
        ((9, 7), 2, U8, F32, (-12, 12, 4.0), 0.0),
        ((31, 6), 3, U8, U8, (0, 8, 64.0), 0.0),
        ((6, 31), 4, U8, I32, (0, 8, 1.0), 0.0),
        ((8, 5), 3, U16, U16, (1, 9, 35.0), 1.0),
        ((300, 3), 1, F32, F32, (0, 9, 100.0), 1e-5),
        ((3, 70), 3, I16, I16, (-9, 9, 50.0), 1.0),
    ] {
        let window = Size::from(window);
        let (row, column) = (weights(window.width, range, 1), weights(window.height, range, 2));
        let products = column.iter().flat_map(|down| row.iter().map(move |across| down * across));
        let kernel = Matrix::new(window.width, products.collect()).unwrap();
        let [row, column] = [row, column].map(|list| Matrix::new(1, list).unwrap());
        let options =
            Separable::default().row(row).column(column).r#type(output).border_value(BORDER_VALUE);
        for_each_case(window, format(channels, sample), |image, anchor, border, random| {
            let expected = image_of(
                image.size(),
                format(channels, output),
                &correlate(image, &kernel, anchor, border),
            );
            assert_gives(
                &options.clone().anchor(anchor).border(border),
                image,
                &expected,
                tolerance,
                random,
            );
        });
    }
}

#[test]
fn whole_kernels_follow_the_definition() {
    for (window, channels, sample) in [((4, 3), 4, U8), ((13, 10), 2, U8), ((1, 40), 1, F32)] {
        let window = Size::from(window);
        let kernel = Matrix::new(window.width, weights(window.area(), (-3, 5, 8.0), 3)).unwrap();
        let options = Filter::default()
            .kernel(kernel.clone())
            .r#type(F32)
            .offset(0.5)
            .border_value(BORDER_VALUE);
        for_each_case(window, format(channels, sample), |image, anchor, border, random| {
            let sums: Vec<_> =
                correlate(image, &kernel, anchor, border).iter().map(|sum| sum + 0.5).collect();
            let expected = image_of(image.size(), format(channels, F32), &sums);
            assert_gives(
                &options.clone().anchor(anchor).border(border),
                image,
                &expected,
                1e-4,
                random,
            );
        });
    }
}

#[test]
fn boxes_follow_the_definition() {
    for (window, channels, sample, normalize, tolerance) in [
        ((5, 3), 3, U8, true, 0.0),
        ((33, 9), 1, U8, true, 0.0),
        ((4, 67), 4, U16, false, 0.0),
        ((1023, 2), 4, I16, false, 0.0),
        ((16, 1), 2, F32, true, 1e-5),
        ((6, 41), 3, F32, true, 1e-5),
    ] {
        let (window, output) = (Size::from(window), if normalize { sample } else { I32 });
        let kernel = Matrix::new(window.width, vec![1.0; window.area()]).unwrap();
        let options = BoxFilter::default().size((window.width, window.height)).normalize(normalize);
        let options = options.r#type(output).border_value(BORDER_VALUE);
        let divisor = if normalize { window.area() as f64 } else { 1.0 };
        for_each_case(window, format(channels, sample), |image, anchor, border, random| {
            let sums: Vec<_> =
                correlate(image, &kernel, anchor, border).iter().map(|sum| sum / divisor).collect();
            let expected = image_of(image.size(), format(channels, output), &sums);
            assert_gives(
                &options.clone().anchor(anchor).border(border),
                image,
                &expected,
                tolerance,
                random,
            );
        });
    }
}

#[test]
fn pyramids_follow_the_definition() {
    let line = [1.0, 4.0, 6.0, 4.0, 1.0];
    let kernel = Matrix::from(line.map(|down| line.map(|across| down * across)));
    let blur = |image: &Image| correlate(image, &kernel, Point::new(2.0, 2.0), Border::Reflect101);
    for (channels, sample) in [(1, U8), (3, U8), (1, I16), (2, F32)] {
        let format = format(channels, sample);
        let round = |value: f64| if sample.is_float() { value } else { (value + 0.5).floor() };
        for size in [(1, 1), (2, 3), (271, 37)] {
            let (image, random) = (noise(size, format, 5), &mut Random::new(6));
            let Size { width, height } = image.size();
            let is_even = |index: usize, width: usize| {
                (index / channels % width) % 2 + (index / channels / width) % 2 == 0
            };

            let kept =
                blur(&image).into_iter().enumerate().filter(|&(index, _)| is_even(index, width));
            let kept: Vec<_> = kept.map(|(_, sum)| round(sum / 256.0)).collect();
            let expected = image_of((width.div_ceil(2), height.div_ceil(2)), format, &kept);
            assert_gives(&PyrDown::default(), &image, &expected, 1e-6, random);

            let mut given = values(&image).into_iter();
            let spaced = (0..4 * given.len())
                .map(|index| if is_even(index, 2 * width) { given.next().unwrap() } else { 0.0 });
            let spaced = image_of((2 * width, 2 * height), format, &spaced.collect::<Vec<_>>());
            let filled: Vec<_> = blur(&spaced).into_iter().map(|sum| round(sum / 64.0)).collect();
            assert_gives(
                &PyrUp::default(),
                &image,
                &image_of(spaced.size(), format, &filled),
                1e-6,
                random,
            );
        }
    }
}

#[test]
fn filters_fuse_with_the_unpacking_of_video() {
    let image = noise((70, 40), PixelFormat::new(Color::Nv12, U8), 7);
    for size in [(5, 5), (1, 33)] {
        let blurred = |device: Device, is_fused: bool| {
            let image = image.to(device).unwrap();
            let mut chain = Chain::new(image.view());
            chain.unpack().unwrap();
            if !is_fused {
                chain.flush().unwrap();
            }
            let kernel = Matrix::new(size.0, vec![0.03; size.0 * size.1]).unwrap();
            Filter::default().kernel(kernel).extend(&mut chain, &[]).unwrap();
            let mut result = None;
            assert_eq!(count_passes(|| result = chain.finish().ok()), 1);
            result.unwrap()
        };
        let expected = blurred(Device::Cpu, false);
        rehearsing(|| assert_same(&blurred(Device::Cpu, true), &expected, "rehearsed"));
        for device in devices() {
            assert_same(&blurred(device, true), &expected, "fused");
        }
    }
}
