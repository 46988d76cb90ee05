use lumat_core::SampleType::{F32, I16, U8, U16};
use lumat_core::testing::{
    assert_close, assert_refused, assert_same, count_passes, devices, image_of, noise, values,
};
use lumat_core::{Image, PixelFormat, Rect, copy_into};

use super::*;
use crate::bilateral::{Bilateral, bilateral};
use crate::color::{Gray, Tag, color, gray, tag};
use crate::denoising::testing::{Grid, on_all_devices, square, with_wild_samples};
use crate::invert::{Invert, invert};

const RGGB: PixelFormat = PixelFormat::new(Color::BayerRggb, U8);

fn developed(image: &Image, options: &Demosaic) -> Image {
    on_all_devices(image, |image| demosaic(image, options))
}

/// The channel of RGB that a site measures, read from the pattern's name.
fn channel_at(pattern: BayerPattern, x: isize, y: isize) -> usize {
    "rgb".find(&pattern.name()[(2 * (y & 1) + (x & 1)) as usize..][..1]).unwrap()
}

/// The mean of the nearest sites of a colour. For Malvar, plus a gain times the amount by which the
/// site stands out among those of its own colour.
fn naive(image: &Image, pattern: BayerPattern, method: DemosaicMethod) -> Image {
    let (grid, Size { width, height }) = (Grid::of(image), image.size());
    let estimate = |x: isize, y: isize, channel: usize| {
        let at = |(i, j)| grid.at(x + i, y + j, Border::Reflect101).unwrap()[0];
        let own = channel_at(pattern, x, y);
        if own == channel {
            return at((0, 0));
        }
        let near: Vec<_> =
            square(1).filter(|(i, j)| channel_at(pattern, x + i, y + j) == channel).collect();
        let mean = near.iter().copied().map(at).sum::<f64>() / near.len() as f64;
        if method == DemosaicMethod::Bilinear {
            return mean;
        }
        let (across, down) = (at((-2, 0)) + at((2, 0)), at((0, -2)) + at((0, 2)));
        if own != 1 {
            return mean + [0.75, 0.5, 0.75][channel] * (at((0, 0)) - (across + down) / 4.0);
        }
        let (along, athwart) = if near[0].1 == 0 { (across, down) } else { (down, across) };
        let corners: f64 = square(1).filter(|(i, j)| i * j != 0).map(at).sum();
        mean + (5.0 * at((0, 0)) - corners - along + athwart / 2.0) / 8.0
    };
    let samples = grid.map(|mut x, mut y| {
        if method == DemosaicMethod::Bilinear && width.min(height) > 2 {
            (x, y) = (x.clamp(1, width as isize - 2), y.clamp(1, height as isize - 2));
        }
        let round =
            |it: f64| if matches!(image.sample(), U8 | U16) { (it + 0.5).floor() } else { it };
        (0..3).map(|channel| round(estimate(x, y, channel))).collect()
    });
    image_of(image.size(), image.format().with_color(Color::Rgb), &samples)
}

#[test]
fn every_pattern_and_type_follows_the_definition() {
    let mut sizes =
        [(1, 1), (2, 5), (3, 3), (33, 9), (513, 4), (130, 17), (7, 1)].into_iter().cycle();
    for &method in DemosaicMethod::ALL {
        for sample in [U8, U16, I16, F32] {
            for &pattern in BayerPattern::ALL {
                for size in sizes.by_ref().take(2) {
                    let image = noise(size, PixelFormat::new(Color::Gray, sample), 1);
                    let result =
                        developed(&image, &Demosaic::default().pattern(pattern).method(method));
                    let case = format!("{} as {pattern} by {method}", *image);
                    assert_close(&result, &naive(&image, pattern, method), 1e-6, &case);
                }
            }
        }
    }
}

#[test]
fn a_flat_colour_comes_back_from_a_crop_at_any_origin() {
    let site = |at: isize| [200.0, 100.0, 30.0][channel_at(BayerPattern::Rggb, at % 10, at / 10)];
    let mosaic = image_of((10, 8), RGGB, &(0..80).map(site).collect::<Vec<_>>());
    let results = [
        (Color::Rgb, &[200.0, 100.0, 30.0][..]),
        (Color::Bgra, &[30.0, 100.0, 200.0, 255.0]),
        (Color::GrayAlpha, &[122.0, 255.0]),
    ];
    for (x, y) in [(0, 0), (1, 0), (2, 1), (3, 3)] {
        for (&method, (to, pixel)) in DemosaicMethod::ALL.iter().cycle().zip(results) {
            let options = Demosaic::default().method(method).to(to);
            let result =
                on_all_devices(&mosaic, |it| demosaic(it.crop(Rect::new(x, y, 5, 4))?, &options));
            assert_eq!(values(&result), pixel.repeat(20), "{to} from {x}, {y}");
        }
    }
}

#[test]
fn pixels_outside_a_view_do_not_count() {
    for device in devices() {
        for width in [17, 18, 19, 113] {
            let (image, rect) = (noise((width, 6), RGGB, 2), Rect::new(2, 2, width, 6));
            for (&method, level) in DemosaicMethod::ALL.iter().flat_map(|it| [(it, 0), (it, 255)]) {
                let mut parent = Image::full((width + 5, 11), RGGB, device, level).unwrap();
                copy_into(&image, parent.crop_mut(rect).unwrap()).unwrap();
                let result =
                    demosaic(parent.crop(rect).unwrap(), &Demosaic::default().method(method));
                assert_same(&result.unwrap(), &naive(&image, BayerPattern::Rggb, method), "view");
            }
        }
    }
}

#[test]
fn wild_floats_reach_only_their_neighbours() {
    let image = with_wild_samples(&noise((33, 9), RGGB.with_sample(F32), 3));
    let expected = naive(&image, BayerPattern::Rggb, DemosaicMethod::Bilinear);
    assert_close(&developed(&image, &Demosaic::default()), &expected, 1e-6, "wild");
}

#[test]
fn very_long_sides_hold() {
    for size in [(600_000, 1), (1, 600_000)] {
        let image = Image::full(size, RGGB, lumat_core::Device::Cpu, 77).unwrap();
        assert!(values(&developed(&image, &Demosaic::default())).iter().all(|&it| it == 77.0));
    }
}

#[test]
fn conversions_demosaic_in_one_pass() {
    let image = noise((21, 9), RGGB, 4);
    let rgb = developed(&image, &Demosaic::default());
    assert_same(&color(&image, &ConvertColor::default().to(Color::Rgb)).unwrap(), &rgb, "rgb");
    assert_eq!(count_passes(|| drop(gray(&image, &Gray::default()).unwrap())), 1);
    let expected = gray(&rgb, &Gray::default()).unwrap();
    assert_same(&on_all_devices(&image, |it| gray(it, &Gray::default())), &expected, "gray");
}

#[test]
fn a_mosaic_is_refused_where_its_sites_would_mix() {
    let image = noise((8, 8), RGGB, 5);
    assert_refused(bilateral(&image, &Bilateral::default()), "bayer_rggb is a mosaic");
    assert_refused(invert(&image, &Invert::default()), "tag color=gray");
    assert!(image.view().reshape((4, 16), 1).is_err());
    let plain = tag(&image, &Tag::default().color(Color::Gray)).unwrap();
    assert_eq!(values(&plain), values(&image));
    assert_refused(color(&plain, &ConvertColor::default().to(Color::BayerRggb)), "`tag color=");
    assert_refused(demosaic(&plain, &Demosaic::default()), "pattern=rggb");
    assert_refused(demosaic(&image, &Demosaic::default().pattern(BayerPattern::Bggr)), "not bggr");
    let rgb = noise((8, 8), PixelFormat::RGB8, 5);
    assert_refused(demosaic(&rgb, &Demosaic::default().pattern(BayerPattern::Bggr)), "one channel");
}
