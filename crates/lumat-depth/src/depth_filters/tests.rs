use lumat_core::testing::{Random, Window, assert_same, devices, values};
use lumat_core::{Device, Image, ImageView, Size};

use super::*;
use crate::maps::RAW_DEPTH;

fn image(width: usize, depths: &[u16]) -> Image {
    Image::from_vec((width, depths.len() / width), RAW_DEPTH, depths.to_vec()).unwrap()
}

/// Noisy steps with holes, both single and long. One is wider than a block of threads.
fn scenes() -> Vec<(usize, Vec<u16>)> {
    let mut random = Random::new(8);
    let sizes = [(1, 1), (2, 3), (33, 2), (64, 64), (97, 45), (2100, 9)].map(Size::from);
    let scene = |size: Size| {
        let depth = |index: usize| match (index % size.width, index / size.width, random.below(12))
        {
            (_, _, 0 | 1) => 0,
            (x, y, _) if (x / 70 + y / 5) % 3 == 1 => 0,
            (_, _, 2) => random.pick(&[1, 65535, 65530]),
            (x, y, _) => (1000 + 100 * ((x / 9 + y / 6) % 2) + random.below(30)) as u16,
        };
        (size.width, (0..size.area()).map(depth).collect())
    };
    sizes.map(scene).into()
}

/// Checks `filter` against `plain` on every device, with each scene in a view.
fn check(
    filter: &dyn Fn(ImageView<'_>) -> Result<Image>,
    plain: &dyn Fn(usize, Vec<u16>) -> Image,
) {
    let mut random = Random::new(1);
    for (width, depths) in scenes() {
        let (given, expected) = (image(width, &depths), plain(width, depths));
        for device in devices() {
            let window = Window::holding(&given, device, &mut random);
            assert_same(&filter(window.view()).unwrap(), &expected, &format!("{}", *window.view()));
        }
    }
}

#[test]
fn decimation_takes_the_median_or_the_mean_of_what_is_there() {
    for side in 1..=8 {
        let options = DecimateDepth::default().factor(side as u32);
        check(&|depth| decimate_depth(depth, &options), &|width, depths| {
            let height = depths.len() / width;
            let size = options.size_of(Size::new(width, height)).unwrap();
            let reduce = |index: usize| {
                let (x, y) = (index % size.width * side, index / size.width * side);
                let count = if x + side <= width && y + side <= height { side * side } else { 0 };
                let square = (0..count).map(|it| depths[(y + it / side) * width + x + it % side]);
                let mut present = Vec::from_iter(square.filter(|&it| it > 0).map(usize::from));
                present.sort_unstable();
                match present.len() {
                    0 => 0,
                    count if side <= 3 => present[(count - 1) / 2] as u16,
                    count => (present.iter().sum::<usize>() / count) as u16,
                }
            };
            image(size.width, &Vec::from_iter((0..size.area()).map(reduce)))
        });
    }
}

#[test]
fn clipping_keeps_both_ends_of_its_range() {
    for device in devices() {
        let depth = image(6, &[0, 249, 250, 2000, 2001, 65535]).to(device).unwrap();
        let clipped = |options: ClipDepth| values(&clip_depth(&depth, &options).unwrap());
        let range = ClipDepth::default().min(0.25).max(2.0);
        assert_eq!(clipped(range.clone()), [0.0, 0.0, 250.0, 2000.0, 0.0, 0.0]);
        assert_eq!(clipped(range.unit(0.0001).max(f64::INFINITY))[4..], [0.0, 65535.0]);
    }
}

fn smooth_line(depths: &mut [u16], line: &[usize], largest_step: u16, fill: u32) {
    let mut filled = 0;
    for pair in line.windows(2) {
        match (depths[pair[0]], depths[pair[1]]) {
            (0, _) => {}
            (before, 0) if filled < fill => (depths[pair[1]], filled) = (before, filled + 1),
            (_, 0) => {}
            (before, here) => {
                filled = 0;
                if before.abs_diff(here) <= largest_step {
                    depths[pair[1]] =
                        (f32::from(here) * 0.3 + f32::from(before) * 0.7 + 0.5) as u16;
                }
            }
        }
    }
}

#[test]
fn the_spatial_filter_makes_its_four_passes() {
    for fill in [0, 3] {
        let options = SpatialFilter::default().alpha(0.3).fill(fill);
        check(&|depth| spatial_filter(depth, &options), &|width, mut depths| {
            let all = Vec::from_iter(0..depths.len());
            let back = |line: &[usize]| Vec::from_iter(line.iter().rev().copied());
            for _ in 0..2 {
                for row in all.chunks(width) {
                    smooth_line(&mut depths, &row[..width - 1], 20, fill);
                    smooth_line(&mut depths, &back(row), 20, fill);
                }
                for column in (0..width).map(|x| Vec::from_iter((x..all.len()).step_by(width))) {
                    smooth_line(&mut depths, &column, 19, 0);
                    smooth_line(&mut depths, &back(&column), 19, 0);
                }
            }
            image(width, &depths)
        });
    }
}

#[test]
fn holes_fill_in_reading_order() {
    for &source in FillFrom::ALL {
        let options = FillDepth::default().source(source);
        check(&|depth| fill_depth(depth, &options), &|width, mut depths| {
            for at in (0..depths.len()).filter(|at| at % width > 0) {
                let is_inner = at >= width && at + width < depths.len();
                let around = || [at - width, at - width - 1, at - 1, at + width - 1, at + width];
                let present = || around().map(|it| depths[it]).into_iter().filter(|&it| it > 0);
                depths[at] = match source {
                    _ if depths[at] > 0 => continue,
                    FillFrom::Left => depths[at - 1],
                    FillFrom::Farthest if is_inner => present().max().unwrap_or(0),
                    FillFrom::Nearest if is_inner && depths[at - width] > 0 => {
                        present().min().unwrap()
                    }
                    _ => 0,
                };
            }
            image(width, &depths)
        });
    }
}

#[test]
fn the_temporal_filter_averages_stillness_and_bridges_holes() {
    let frames = [1000, 1010, 0, 0, 0, 0, 1012, 2000, 0];
    for (persistence, expected) in [
        (Persistence::Off, [1000, 1005, 0, 0, 0, 0, 1008, 2000, 0]),
        (Persistence::TwoOfFour, [1000, 1005, 1005, 1005, 1005, 0, 1008, 2000, 0]),
        (Persistence::OneOfTwo, [1000, 1005, 1005, 1005, 0, 0, 1008, 2000, 2000]),
        (Persistence::Always, [1000, 1005, 1005, 1005, 1005, 1005, 1008, 2000, 2000]),
    ] {
        for device in devices() {
            let options = TemporalFilterOptions::default().alpha(0.5).persistence(persistence);
            let mut filter = TemporalFilter::new(&options).unwrap();
            let shown = frames.map(|depth| {
                values(&filter.apply(&image(1, &[depth]).to(device).unwrap()).unwrap())[0] as u16
            });
            assert_eq!(shown, expected, "{persistence} on {device}");
            let wider = image(2, &[0, 7]).to(device).unwrap();
            assert!(filter.apply(&wider).unwrap_err().to_string().contains("reset the filter"));
            filter.reset();
            assert_eq!(values(&filter.apply(&wider).unwrap()), [0.0, 7.0]);
        }
    }
}

#[test]
fn colors_follow_rank_or_distance() {
    for device in devices() {
        let depth = image(5, &[0, 1000, 1001, 3000, 65535]).to(device).unwrap();
        let reds = |options: ColorDepth| {
            let colors = color_depth(&depth, &options.scheme(DepthScheme::BlackToWhite)).unwrap();
            Vec::from_iter(values(&colors).into_iter().step_by(3))
        };
        assert_eq!(reds(ColorDepth::default()), [0.0, 63.0, 127.0, 191.0, 255.0]);
        assert_eq!(reds(ColorDepth::default().min(1.0).max(5.0)), [0.0, 0.0, 0.0, 127.0, 255.0]);
        let empty = Image::zeros((3, 1), RAW_DEPTH, device).unwrap();
        assert_eq!(values(&color_depth(&empty, &ColorDepth::default()).unwrap()), [0.0; 9]);
    }
    let picture = Image::zeros((4, 4), lumat_core::PixelFormat::RGB8, Device::Cpu).unwrap();
    let error = color_depth(&picture, &ColorDepth::default()).unwrap_err();
    assert!(error.to_string().contains("16-bit frame"), "{error}");
}
