use lumat_core::Image;
use lumat_core::SampleType::{F32, I16, U8, U16};
use lumat_core::testing::{assert_close, assert_refused, assert_same, image_of, noise, values};

use super::*;
use crate::denoising::testing::{Grid, on_all_devices, square, with_wild_samples};

fn filtered(image: &Image, options: &MeanShift) -> Image {
    on_all_devices(image, |image| mean_shift(image, options))
}

fn within(spatial: u32, color: f64) -> MeanShift {
    MeanShift::default().spatial_radius(spatial).color_radius(color)
}

/// For each pixel, the x, y and samples of the point where it settles.
fn naive(image: &Image, options: &MeanShift) -> Vec<f64> {
    let (grid, is_float) = (Grid::of(image), image.sample().is_float());
    let end = 2 + image.format().color_channels();
    let point = |x, y| Some([&[x as f64, y as f64], grid.at(x, y, Border::Constant)?].concat());
    let gap = |a: &[f64], b: &[f64]| (2..end).map(|at| (a[at] - b[at]).powi(2)).sum::<f64>();
    grid.map(|x, y| {
        let mut own = point(x, y).unwrap();
        for _ in 0..options.iterations {
            let near: Vec<_> = square(options.spatial_radius as isize)
                .filter_map(|(x, y)| point(own[0] as isize + x, own[1] as isize + y))
                .filter(|other| gap(other, &own) <= options.color_radius.powi(2))
                .collect();
            let old = own.clone();
            for at in (0..end).filter(|_| !near.is_empty()) {
                let mean = near.iter().map(|it| it[at]).sum::<f64>() * (1.0 / near.len() as f64);
                own[at] = if is_float && at >= 2 { mean } else { mean.round_ties_even() };
            }
            let steps = (own[0] - old[0]).abs() + (own[1] - old[1]).abs();
            if steps == 0.0 || steps + gap(&own, &old) <= options.epsilon {
                break;
            }
        }
        own
    })
}

#[track_caller]
fn check(image: &Image, options: MeanShift) {
    let (points, case) = (naive(image, &options), format!("{} with {options:?}", **image));
    let part = |range: Range<usize>| -> Vec<_> {
        points
            .chunks(2 + image.channels())
            .flat_map(|point| point[range.clone()].to_vec())
            .collect()
    };
    let colors = image_of(image.size(), image.format(), &part(2..2 + image.channels()));
    assert_close(&filtered(image, &options), &colors, 1e-6, &case);
    let positions = filtered(image, &options.output(MeanShiftOutput::Position));
    assert_eq!(values(&positions), part(0..2), "{case}");
}

#[test]
fn every_format_follows_the_definition() {
    for sample in [U8, U16, I16, F32] {
        for (channels, radius, sides) in
            [(1, 2, (37, 7)), (2, 9, (21, 5)), (3, 4, (13, 12)), (4, 5, (3, 4))]
        {
            let image = noise(sides, PixelFormat::from_channels(channels, sample).unwrap(), 1);
            let top = sample.full_scale();
            check(&image, within(radius, if top > 1.0 { (0.4 * top).floor() } else { 0.4 }));
        }
    }
}

#[test]
fn the_largest_sums_fit() {
    for sample in [U8, U16] {
        let white = |sides: (usize, usize)| {
            let format = PixelFormat::RGB8.with_sample(sample);
            image_of(sides, format, &vec![sample.full_scale(); 3 * sides.0 * sides.1])
        };
        for image in [white((260, 1)), white((1, 260))] {
            assert_same(&filtered(&image, &within(127, f64::INFINITY)), &image, "white");
        }
    }
}

#[test]
fn the_pixels_of_a_spot_meet_at_its_middle() {
    let is_in_spot = |at: usize| (at % 20).abs_diff(12) <= 2 && (at / 20).abs_diff(6) <= 2;
    let level = |at: usize| if is_in_spot(at) { 188.0 + (at % 20) as f64 } else { 20.0 };
    let image = image_of((20, 15), PixelFormat::GRAY8, &(0..300).map(level).collect::<Vec<_>>());
    let colors = values(&filtered(&image, &within(4, 30.0)));
    let places = values(&filtered(&image, &within(4, 30.0).output(MeanShiftOutput::Position)));
    for at in (0..300).filter(|&at| is_in_spot(at)) {
        assert_eq!((colors[at], &places[2 * at..][..2]), (200.0, &[12.0, 6.0][..]));
    }
}

#[test]
fn wild_pixels_stay_and_do_not_spread() {
    let image = with_wild_samples(&noise((33, 9), PixelFormat::GRAY8.with_sample(F32), 3));
    check(&image, within(2, 0.25));
}

#[test]
fn a_row_and_a_column_of_great_length_agree() {
    let (row, options) = (noise((600_000, 1), PixelFormat::GRAY8, 5), within(1, 90.0));
    let column = image_of((1, 600_000), row.format(), &values(&row));
    assert!(values(&filtered(&row, &options)) == values(&filtered(&column, &options)));
}

#[test]
fn bad_options_are_refused() {
    let image = noise((4, 4), PixelFormat::GRAY8, 7);
    assert_refused(mean_shift(&image, &within(128, 1.0)), "1 to 127");
    assert_refused(mean_shift(&image, &within(1, f64::NAN)), "color_radius is NaN");
    assert_refused(mean_shift(&image, &within(1, 1.0).iterations(0)), "1 to 100");
    assert_refused(mean_shift(&image, &within(1, 1.0).epsilon(-1)), "epsilon is -1");
}
