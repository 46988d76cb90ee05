use lumat_core::testing::{
    Random, Window, assert_close, assert_refused, devices, image_of, noise, values,
};
use lumat_core::{Image, Stream};
use num_complex::Complex64;

use super::*;
use crate::elementwise::testing::row;

/// A function of (row, column).
fn elements(image: &Image, transposed: bool) -> impl Fn(usize, usize) -> Complex64 {
    let (samples, width, channels) = (values(image), image.width(), image.channels());
    move |row, column| {
        let (x, y) = if transposed { (row, column) } else { (column, row) };
        let parts = &samples[(y * width + x) * channels..][..channels];
        Complex64::new(parts[0], parts.get(1).copied().unwrap_or(0.0))
    }
}

fn check([rows, columns, inner]: [usize; 3], format: PixelFormat, flags: usize, device: Device) {
    let (random, transposed) =
        (&mut Random::new(flags as u64), [1, 2, 4].map(|bit| flags & bit != 0));
    let sizes = [(inner, rows), (columns, inner), (columns, rows)];
    let images = [0, 1, 2]
        .map(|it| noise(size_as_used(sizes[it].into(), transposed[it]), format, random.bits()));
    let [a, b, c] = [0, 1, 2].map(|it| elements(&images[it], transposed[it]));
    let element = |index: usize| {
        let (row, column) = (index / columns, index % columns);
        let sum = (0..inner).map(|k| a(row, k) * b(k, column)).sum::<Complex64>() / inner as f64;
        let value = 1.5 * sum - 0.25 * c(row, column);
        [value.re, value.im].into_iter().take(format.channels())
    };
    let expected: Vec<_> = (0..rows * columns).flat_map(element).collect();
    let options = (Gemm::default().alpha(1.5 / inner as f64).beta(-0.25))
        .transpose(transposed[0])
        .transpose_other(transposed[1])
        .transpose_addend(transposed[2]);
    let windows = images.each_ref().map(|it| Window::holding(it, device, random));
    let [a, b, c] = windows.each_ref().map(Window::view);
    let mut target = Window::new(Size::new(columns, rows), format, device, random);
    gemm_into(a, b, c, target.view_mut(), &options).unwrap();
    let case = format!("{options:?} of {:?} on {device}", images[0]);
    let tolerance = if format.sample() == SampleType::F64 { 1e-14 } else { 3e-6 };
    assert_close(target.view(), &image_of((columns, rows), format, &expected), tolerance, &case);
    target.assert_guards_intact(&case);
}

/// Each type has a thread and a stream of its own.
#[test]
fn every_type_and_transpose_gives_the_definition() {
    let work = |channels, sample, device| {
        let format = PixelFormat::from_channels(channels, sample).unwrap();
        Stream::new(device).unwrap().scope(|| {
            for sides in [[1, 1, 1], [7, 1, 33], [1, 17, 5], [33, 18, 1], [19, 35, 21]] {
                (0..8).for_each(|flags| check(sides, format, flags, device));
            }
            for sides in [[1, 19, 300], [19, 1, 300]] {
                (0..4).for_each(|flags| check(sides, format, flags, device));
            }
            check([301, 170, 90], format, 5, device);
            check([41, 1001, 130], format, 2, device);
            check(if channels == 1 { [600_000, 1, 1] } else { [1, 600_000, 1] }, format, 4, device);
        });
    };
    std::thread::scope(|scope| {
        for device in devices() {
            for sample in [SampleType::F32, SampleType::F64] {
                (1..=2)
                    .for_each(|channels| drop(scope.spawn(move || work(channels, sample, device))));
            }
        }
    });
}

/// TF32 would round this factor to 1.
#[test]
fn no_bit_of_a_float_is_lost() {
    let (format, factor) = (PixelFormat::GRAY8.with_sample(SampleType::F32), 1.0 + 1.0 / 8192.0);
    for device in devices() {
        let [a, b] = [factor, 1.0].map(|it| Image::full((512, 512), format, device, it).unwrap());
        let product = values(&gemm(&a, &b, None, &Gemm::default()).unwrap());
        assert!(product.iter().all(|&it| it == 512.0 * factor), "{device}");
    }
}

#[test]
fn a_long_row_times_a_matrix_loses_no_digits() {
    let (format, inner) = (PixelFormat::GRAY8.with_sample(SampleType::F32), 100_000);
    let [row, matrix] =
        [(inner, 1), (3, inner)].map(|size| Image::full(size, format, Device::Cpu, 0.7).unwrap());
    let sums = values(&gemm(&row, &matrix, None, &Gemm::default()).unwrap());
    assert!(sums.iter().all(|sum| (sum / 49_000.0 - 1.0).abs() < 1e-5), "{sums:?}");
}

#[test]
fn a_factor_of_zero_leaves_its_term_out() {
    for device in devices() {
        let [nan, two] = [f64::NAN, 2.0].map(|it| row(SampleType::F32, &[it]).to(device).unwrap());
        assert_eq!(values(&gemm(&two, &two, &nan, &Gemm::default().beta(0.0)).unwrap()), [4.0]);
        assert_eq!(values(&gemm(&nan, &two, &two, &Gemm::default().alpha(0.0)).unwrap()), [2.0]);
    }
}

#[test]
fn sides_and_types_must_pair_up() {
    let options = Gemm::default();
    let [pair, one] = [&[1.0, 2.0][..], &[1.0]].map(|it| row(SampleType::F32, it));
    let [double, byte] = [SampleType::F64, SampleType::U8].map(|it| row(it, &[1.0]));
    assert_refused(gemm(&pair, &pair, None, &options), "2 columns and the right one 1 rows");
    assert_refused(gemm(&one, &pair, &one, &options), "the product is 2x1");
    assert_refused(gemm(&one, &double, None, &options), "`convert`");
    assert_refused(gemm(&byte, &byte, None, &options), "give f32 or f64");
    assert_refused(gemm(&one, &one, None, &options.alpha(1e39)), "must be finite as f32");
}
