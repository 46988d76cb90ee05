//! Scenes whose answer is known, extreme inputs, and refusals.

use lumat_core::SampleType::{F32, I32, U16};
use lumat_core::testing::{assert_close, assert_same, devices, image_of, noise, values};
use lumat_core::{Border, Color, Device, Image, Matrix, PixelFormat};

use crate::linear::*;

const GRAY: PixelFormat = PixelFormat::GRAY8;
const FLOATS: PixelFormat = PixelFormat::new(Color::Gray, F32);

fn scene(
    size: (usize, usize),
    format: PixelFormat,
    device: Device,
    value: impl Fn(f64, f64) -> f64,
) -> Image {
    let samples =
        (0..size.0 * size.1).map(|index| value((index % size.0) as f64, (index / size.0) as f64));
    image_of(size, format, &samples.collect::<Vec<_>>()).to(device).unwrap()
}

#[test]
fn a_bright_column_blurs_into_the_bell() {
    for device in devices() {
        let line = scene((7, 1), GRAY, device, |x, _| if x == 3.0 { 160.0 } else { 0.0 });
        let blurred = gaussian(&line, &Gaussian::default().size(5)).unwrap();
        assert_eq!(values(&blurred), [0.0, 10.0, 40.0, 60.0, 40.0, 10.0, 0.0]);

        // A bell's variance is the square of its sigma, less what its ends lose.
        let line = scene((1201, 1), FLOATS, device, |x, _| f64::from(x == 600.0));
        let bell = values(&gaussian(&line, &Gaussian::default().sigma(100.0)).unwrap());
        let variance: f64 = (-600..).zip(bell).map(|(x, weight)| f64::from(x * x) * weight).sum();
        assert!((variance.sqrt() - 100.0).abs() < 0.1, "{variance} on {device}");
    }
}

#[test]
fn derivatives_of_polynomials() {
    for device in devices() {
        let middle = |image: lumat_core::Result<Image>| values(&image.unwrap())[4 * 9 + 4];
        let slope = scene((9, 9), GRAY, device, |x, y| 100.0 + 3.0 * x - 5.0 * y);
        assert_eq!(middle(sobel(&slope, &Sobel::default())), 3.0 * 8.0);
        assert_eq!(middle(sobel(&slope, &Sobel::default().dx(0).dy(1))), -5.0 * 8.0);
        assert_eq!(middle(sobel(&slope, &Sobel::default().size(5))), 3.0 * 128.0);
        assert_eq!(middle(scharr(&slope, &Scharr::default())), 3.0 * 32.0);
        let bowl = scene((9, 9), GRAY, device, |x, y| x * x + 2.0 * y * y);
        for (size, gain) in [(1u32, 1.0), (3, 4.0), (5, 64.0)] {
            assert_eq!(middle(laplacian(&bowl, &Laplacian::default().size(size))), 6.0 * gain);
        }
    }
}

#[test]
fn line_sums_slide_along_their_axis() {
    for device in devices() {
        let image = image_of((3, 2), GRAY, &[1.0, 2.0, 4.0, 8.0, 16.0, 32.0]).to(device).unwrap();
        let across = row_sum(&image, &RowSum::default().border(Border::Constant)).unwrap();
        assert_eq!(values(&across), [3.0, 7.0, 6.0, 24.0, 56.0, 48.0]);
        let down = column_sum(&image, &ColumnSum::default().anchor(0).border(Border::Replicate));
        assert_eq!(values(&down.unwrap()), [17.0, 34.0, 68.0, 24.0, 48.0, 96.0]);
    }
}

#[test]
fn adaptive_thresholds_find_ink_under_uneven_light() {
    let is_ink = |x: f64, y: f64| x % 13.0 == 6.0 || y == 9.0;
    for device in devices() {
        let page = scene((200, 20), GRAY, device, |x, y| 45.0 + x - 40.0 * f64::from(is_ink(x, y)));
        let ink = scene((200, 20), GRAY, device, |x, y| 255.0 * f64::from(is_ink(x, y)));
        for &method in AdaptiveMethod::ALL {
            let options =
                AdaptiveThreshold::default().size(7).offset(8.0).method(method).inverse(true);
            assert_same(&adaptive_threshold(&page, &options).unwrap(), &ink, &format!("{method}"));
        }
    }
}

#[test]
fn extreme_samples_stay_in_their_windows() {
    for (device, extreme) in
        devices().into_iter().flat_map(|it| [(it, f64::NAN), (it, f64::INFINITY), (it, 1e30)])
    {
        let image =
            scene(
                (150, 120),
                FLOATS,
                device,
                |x, y| if (x, y) == (70.0, 50.0) { extreme } else { 1.0 },
            );
        for (side, result) in [
            (37, box_filter(&image, &BoxFilter::default().size(37))),
            (37, gaussian(&image, &Gaussian::default().size(37))),
            (5, gaussian(&image, &Gaussian::default().size(5))),
        ] {
            for (index, value) in values(&result.unwrap()).into_iter().enumerate() {
                let is_near =
                    (index % 150).abs_diff(70).max((index / 150).abs_diff(50)) <= side / 2;
                assert_eq!((value - 1.0).abs() < 1e-5, !is_near, "{value} at {index} on {device}");
            }
        }
    }
}

#[test]
fn white_stays_white_under_the_largest_windows() {
    for device in devices() {
        for format in [GRAY, GRAY.with_sample(U16)] {
            let white = Image::full((20, 9), format, device, format.sample().full_scale()).unwrap();
            assert_same(
                &box_filter(&white, &BoxFilter::default().size(1023)).unwrap(),
                &white,
                "box",
            );
            assert_same(
                &gaussian(&white, &Gaussian::default().size((4095, 3))).unwrap(),
                &white,
                "bell",
            );
        }
    }
}

/// A row in memory for each tap would take 10 GB.
#[test]
fn a_window_far_taller_than_a_long_image_keeps_its_row_once() {
    let line = noise((600_000, 1), GRAY, 2);
    let blurred = gaussian(&line, &Gaussian::default().size((1, 4095))).unwrap();
    assert_same(&blurred, &line, "a row");
}

#[test]
fn a_long_column_gives_what_a_long_row_does() {
    const LENGTH: usize = 600_000;
    let line = noise((LENGTH, 1), GRAY, 1);
    let filters: [fn(&Image) -> lumat_core::Result<Image>; 3] = [
        |image| gaussian(image, &Gaussian::default().size(5)),
        |image| box_filter(image, &BoxFilter::default().size(33)),
        |image| pyr_down(image, &PyrDown::default()),
    ];
    for filter in filters {
        let expected = filter(&line).unwrap();
        for device in devices() {
            let mut image = line.to(device).unwrap();
            assert_same(&filter(&image).unwrap(), &expected, "a row");
            image.reshape((1, LENGTH), 1).unwrap();
            let mut column = filter(&image).unwrap();
            column.reshape(expected.size(), 1).unwrap();
            assert_close(&column, &expected, 0.0, "a column");
        }
    }
}

#[test]
fn bad_options_are_refused_with_a_remedy() {
    let image = noise((4, 4), GRAY, 1);
    let blur = |options: Gaussian| gaussian(&image, &options);
    for (result, words) in [
        (blur(Gaussian::default()), "give a size"),
        (blur(Gaussian::default().size(4)), "must be odd"),
        (blur(Gaussian::default().size(usize::MAX)), "from 1 to 4095"),
        (blur(Gaussian::default().sigma(1e30)), "more than 4095 taps"),
        (blur(Gaussian::default().sigma(f64::NAN)), "finite"),
        (blur(Gaussian::default().size(3).border_value([1, 2])), "border_value"),
        (box_filter(&image, &BoxFilter::default().size(0)), "from 1 to 1023"),
        (
            filter(
                &image,
                &Filter::default().kernel(Matrix::new(257, vec![1.0; 257 * 256]).unwrap()),
            ),
            "use `convolve`",
        ),
        (box_filter(&image, &BoxFilter::default().anchor((3, 0))), "not a pixel of the window"),
        (filter(&image, &Filter::default()), "give a kernel"),
        (filter(&image, &Filter::default().kernel([1.0, 1e300])), "finite"),
        (separable(&image, &Separable::default().row([[1.0; 2]; 2])), "one list"),
        (sobel(&image, &Sobel::default().dx(3)), "too small"),
        (sobel(&image, &Sobel::default().dx(0)), "both 0"),
        (scharr(&image, &Scharr::default().dy(1)), "dx=0 dy=1"),
        (laplacian(&image, &Laplacian::default().size(33)), "at most 31"),
        (adaptive_threshold(&image, &AdaptiveThreshold::default().size(2)), "must be odd"),
        (pyr_up(&noise((4, 4), GRAY.with_sample(I32), 1), &PyrUp::default()), "convert type=f32"),
    ] {
        let message = result.unwrap_err().to_string();
        assert!(message.contains(words), "{message}");
    }
}
