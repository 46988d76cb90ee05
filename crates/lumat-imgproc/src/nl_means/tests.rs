use lumat_core::Image;
use lumat_core::SampleType::{F32, I16, U8, U16};
use lumat_core::testing::{assert_close, assert_refused, assert_same, image_of, noise, values};

use super::*;
use crate::denoising::testing::{Grid, on_all_devices, square, with_wild_samples};

fn filtered(image: &Image, options: &NlMeans) -> Image {
    on_all_devices(image, |image| nl_means(image, options))
}

fn sized(patch: u32, search: u32) -> NlMeans {
    NlMeans::default().patch(patch).search(search)
}

fn naive(image: &Image, options: &NlMeans) -> Image {
    let (grid, patch) = (Grid::of(image), square(options.patch as isize / 2));
    let outside = vec![options.border_value.as_slice()[0]; grid.channels];
    let at = |x, y| grid.at(x, y, options.border).unwrap_or(&outside);
    let spread = options.strength.powi(2) * (patch.clone().count() * grid.channels) as f64;
    let means = grid.map(|x, y| {
        let (mut sums, mut total) = (vec![0.0; grid.channels], 0.0);
        for (u, v) in square(options.search as isize / 2).map(|(u, v)| (x + u, y + v)) {
            let pairs =
                patch.clone().flat_map(|(i, j)| at(x + i, y + j).iter().zip(at(u + i, v + j)));
            let weight = (-pairs.map(|(a, b)| (a - b).powi(2)).sum::<f64>() / spread).exp();
            if weight >= 0.001 {
                total += weight;
                sums.iter_mut().zip(at(u, v)).for_each(|(sum, sample)| *sum += weight * sample);
            }
        }
        if total == 0.0 { at(x, y).to_vec() } else { sums.iter().map(|sum| sum / total).collect() }
    });
    image_of(image.size(), image.format(), &means)
}

#[test]
fn every_format_and_border_follows_the_definition() {
    let mut borders = Border::ALL.iter().cycle();
    for (sample, tolerance) in [(U8, 1.0), (U16, 66.0), (I16, 66.0), (F32, 1e-3)] {
        let cases =
            [(1, 3, 3, (230, 67)), (2, 9, 5, (29, 5)), (3, 7, 7, (9, 10)), (4, 21, 9, (3, 2))];
        for (channels, patch, search, sides) in cases {
            let image = noise(sides, PixelFormat::from_channels(channels, sample).unwrap(), 1);
            let options = sized(patch, search).strength(0.6 * sample.full_scale());
            let options = options.border(*borders.next().unwrap()).border_value(1);
            let case = format!("{} with {options:?}", *image);
            assert_close(&filtered(&image, &options), &naive(&image, &options), tolerance, &case);
        }
    }
}

#[test]
fn noise_goes_and_stripes_stay() {
    let stripes: Vec<_> = (0..48 * 32).map(|at| if at % 4 < 2 { 60.0 } else { 180.0 }).collect();
    let grain = values(&noise((48, 32), PixelFormat::GRAY8, 2));
    let noisy: Vec<_> =
        stripes.iter().zip(grain).map(|(it, grain)| it + grain / 16.0 - 8.0).collect();
    let image = |samples| image_of((48, 32), PixelFormat::GRAY8, samples);
    let options = NlMeans::default().strength(12).border(Border::Wrap);
    assert_close(&filtered(&image(&noisy), &options), &image(&stripes), 1.0, "stripes");
}

#[test]
fn wild_pixels_stay_and_do_not_spread() {
    let image = with_wild_samples(&noise((33, 19), PixelFormat::GRAY8.with_sample(F32), 3));
    let options = sized(3, 5).strength(0.5);
    assert_close(&filtered(&image, &options), &naive(&image, &options), 1e-3, "wild");
}

#[test]
fn extreme_strengths_give_a_copy_or_a_plain_mean() {
    for sample in [U8, U16] {
        let image = noise((21, 9), PixelFormat::GRAY8.with_sample(sample), 4);
        assert_same(&filtered(&image, &sized(3, 5).strength(0)), &image, "copy");
        for options in [1e30, f64::INFINITY].map(|strength| sized(3, 5).strength(strength)) {
            assert_same(&filtered(&image, &options), &naive(&image, &options), "mean");
        }
    }
}

#[test]
fn the_largest_sums_fit() {
    let white = image_of((2, 1), PixelFormat::GRAY8, &[255.0; 2]);
    for search in [1, MAX_SEARCH] {
        assert_same(&filtered(&white, &sized(3, search)), &white, "white");
    }
}

#[test]
fn a_row_and_a_column_of_great_length_agree() {
    let (row, options) = (noise((600_000, 1), PixelFormat::GRAY8, 5), sized(1, 3).strength(50));
    let column = image_of((1, 600_000), row.format(), &values(&row));
    assert!(values(&filtered(&row, &options)) == values(&filtered(&column, &options)));
}

#[test]
fn bad_options_are_refused() {
    let image = noise((4, 4), PixelFormat::GRAY8, 7);
    assert_refused(nl_means(&image, &sized(22, 21)), "1 to 21");
    assert_refused(nl_means(&image, &sized(7, 0)), "1 to 101");
    assert_refused(nl_means(&image, &NlMeans::default().strength(f64::NAN)), "strength is NaN");
}
