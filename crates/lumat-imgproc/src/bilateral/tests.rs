use lumat_core::SampleType::{F32, F64, I16, U8, U16};
use lumat_core::testing::{
    assert_close, assert_refused, assert_same, count_passes, image_of, noise, values,
};
use lumat_core::{Image, PixelFormat, Rect};

use super::*;
use crate::denoising::testing::{Grid, on_all_devices, square, with_wild_samples};

fn filtered(image: &Image, options: &Bilateral) -> Image {
    on_all_devices(image, |image| bilateral(image, options))
}

fn naive(image: &Image, options: &Bilateral) -> Image {
    let (grid, radius) = (Grid::of(image), options.size as isize / 2);
    let outside = vec![options.border_value.as_slice()[0]; grid.channels];
    let at = |x, y| grid.at(x, y, options.border).unwrap_or(&outside);
    let means = grid.map(|x, y| {
        let (mut sums, mut total) = (vec![0.0; grid.channels], 0.0);
        for (right, down) in square(radius).filter(|(x, y)| x * x + y * y <= radius * radius) {
            let (tap, far) = (at(x + right, y + down), (right as f64).hypot(down as f64));
            let gap: f64 = tap.iter().zip(at(x, y)).map(|(a, b)| (a - b).abs()).sum();
            let exponent =
                (gap / options.sigma_color).powi(2) + (far / options.sigma_space).powi(2);
            if gap.is_finite() {
                total += (-0.5 * exponent).exp();
                sums.iter_mut().zip(tap).for_each(|(sum, it)| *sum += (-0.5 * exponent).exp() * it);
            }
        }
        if total == 0.0 { at(x, y).to_vec() } else { sums.iter().map(|sum| sum / total).collect() }
    });
    image_of(image.size(), image.format(), &means)
}

#[test]
fn every_format_and_border_follows_the_definition() {
    let mut borders = Border::ALL.iter().cycle();
    for (sample, tolerance) in [(U8, 1.0), (U16, 1.0), (I16, 1.0), (F32, 2e-6)] {
        for (channels, size, sides) in
            [(1, 9, (37, 11)), (2, 3, (70, 5)), (3, 5, (19, 18)), (4, 13, (3, 2))]
        {
            let image = noise(sides, PixelFormat::from_channels(channels, sample).unwrap(), 1);
            let options = Bilateral::default().size(size as u32).sigma_space(2.5);
            let options = options.sigma_color(0.2 * channels as f64 * sample.full_scale());
            let options = options.border(*borders.next().unwrap()).border_value(1);
            let case = format!("{} with {options:?}", *image);
            assert_close(&filtered(&image, &options), &naive(&image, &options), tolerance, &case);
        }
    }
}

#[test]
fn the_largest_window_holds() {
    let (image, options) = (noise((5, 3), PixelFormat::RGB8, 2), Bilateral::default().size(255));
    let options = options.sigma_space(60);
    assert_close(&filtered(&image, &options), &naive(&image, &options), 1.0, "255");
}

#[test]
fn remembered_weights_change_no_bit() {
    // A wide image remembers a few rows of weights, a narrower one all, and a sliver none.
    let (wide, options) =
        (noise((4000, 9), PixelFormat::GRAY8.with_sample(F32), 8), Bilateral::default());
    let options = options.size(13).sigma_color(0.3);
    let start = |width| {
        let result = bilateral(wide.crop(Rect::new(0, 0, width, 9)).unwrap(), &options).unwrap();
        values(result.crop(Rect::new(0, 0, 20, 9)).unwrap())
    };
    assert!(start(4000) == start(26) && start(200) == start(26));
}

#[test]
fn ripples_go_and_an_edge_stays() {
    let level = |at: usize| if at % 40 < 20 { 50.0 } else { 200.0 };
    let scene = |ripple: f64| {
        let sample = |at: usize| level(at) + ripple * [-1.0, 1.0][(at + at / 40) % 2];
        image_of((40, 12), PixelFormat::GRAY8, &(0..480).map(sample).collect::<Vec<_>>())
    };
    assert_same(&filtered(&scene(2.0), &Bilateral::default().sigma_color(20)), &scene(0.0), "edge");
}

#[test]
fn wild_pixels_stay_and_do_not_spread() {
    let image = with_wild_samples(&noise((33, 9), PixelFormat::RGB8.with_sample(F32), 3));
    let options = Bilateral::default().sigma_color(0.5);
    assert_close(&filtered(&image, &options), &naive(&image, &options), 2e-6, "wild");
}

#[test]
fn extreme_sigmas_give_a_copy_or_a_plain_mean() {
    let image = noise((21, 9), PixelFormat::RGB8, 4);
    for options in [Bilateral::default().sigma_color(0), Bilateral::default().sigma_space(1e-30)] {
        assert_same(&filtered(&image, &options), &image, "copy");
    }
    let options = Bilateral::default().sigma_color(f64::INFINITY).sigma_space(1e30);
    assert_same(&filtered(&image, &options), &naive(&image, &options), "mean");
}

#[test]
fn a_constant_border_saturates_to_the_stored_type() {
    let image = image_of((1, 1), PixelFormat::GRAY8.with_sample(U16), &[1000.0]);
    let options = Bilateral::default().size(3).sigma_color(1e30).sigma_space(1e30);
    assert_eq!(
        values(&filtered(&image, &options.border(Border::Constant).border_value(-9))),
        [200.0]
    );
}

#[test]
fn a_row_and_a_column_of_great_length_agree() {
    let (row, options) = (noise((600_000, 1), PixelFormat::GRAY8, 5), Bilateral::default().size(3));
    let column = image_of((1, 600_000), row.format(), &values(&row));
    let turned = image_of(row.size(), row.format(), &values(&filtered(&column, &options)));
    assert_close(&filtered(&row, &options), &turned, 1.0, "long");
}

#[test]
fn widening_fuses_into_one_pass() {
    let image = noise((9, 9), PixelFormat::RGB8.with_sample(U16), 6);
    assert_eq!(count_passes(|| drop(bilateral(&image, &Bilateral::default()).unwrap())), 1);
}

#[test]
fn bad_options_and_types_are_refused() {
    let (image, options) = (noise((4, 4), PixelFormat::GRAY8, 7), Bilateral::default);
    assert_refused(bilateral(&image, &options().size(256)), "at most 255");
    assert_refused(bilateral(&image, &options().size(0).sigma_space(1e30)), "give a `size`");
    assert_refused(bilateral(&image, &options().sigma_color(f64::NAN)), "sigma_color is NaN");
    assert_refused(bilateral(&image, &options().sigma_space(-1)), "sigma_space is -1");
    let doubles = noise((4, 4), PixelFormat::GRAY8.with_sample(F64), 7);
    assert_refused(bilateral(&doubles, &options()), "convert the type first");
}
