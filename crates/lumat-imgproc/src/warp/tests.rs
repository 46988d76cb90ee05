use lumat_core::testing::{
    assert_close, assert_same, count_passes, devices, gpu, image_of, noise, values,
};
use lumat_core::{Color, Device, Image, PixelFormat, Rect, copy_into};

use super::*;

const SLANT: [[f64; 3]; 3] = [[0.9, 0.31, -20.0], [-0.25, 1.1, 17.0], [1e-3, -2e-3, 1.0]];

fn map_of(size: (usize, usize), places: &[f64]) -> Image {
    image_of(size, PixelFormat::from_channels(2, SampleType::F32).unwrap(), places)
}

/// Each pixel as a sum over its window, in f64.
fn naive_remap(image: &Image, map: &Image, options: &Remap) -> Image {
    let weight = |distance: f64| match (options.method, distance.abs()) {
        (WarpMethod::Linear, d) => (1.0 - d).max(0.0),
        (_, d) if d < 1.0 => 1.25 * d.powi(3) - 2.25 * d * d + 1.0,
        (_, d) => -0.75 * (d.powi(3) - 5.0 * d * d + 8.0 * d - 4.0),
    };
    let taps = |place: f64, length: usize| -> Vec<_> {
        let fold = |at: f64| options.border.fold(at as isize, length);
        if options.method == WarpMethod::Nearest {
            return vec![(fold(place.round_ties_even()), 1.0)];
        }
        let around = [-1.0, 0.0, 1.0, 2.0].map(|step| place.floor() + step);
        around.map(|at| (fold(at), weight(at - place))).to_vec()
    };
    let (given, channels) = (values(image), image.channels());
    let outside = options.border_value.for_channels(channels).unwrap();
    let mut results = Vec::new();
    for place in values(map).chunks(2) {
        let mut sums = [0.0; 4];
        let columns = taps(place[0], image.width());
        for (y, down) in taps(place[1], image.height()) {
            for &(x, across) in &columns {
                let inside = x.zip(y).map(|(x, y)| &given[(y * image.width() + x) * channels..]);
                let pixel = &inside.unwrap_or(&outside)[..channels];
                sums.iter_mut().zip(pixel).for_each(|(sum, value)| *sum += down * across * value);
            }
        }
        results.extend(&sums[..channels]);
    }
    image_of(map.size(), image.format(), &results)
}

#[test]
fn every_type_method_and_border_matches_a_plain_sum() {
    use SampleType::{F16, F32, I8, I16, U8, U16};
    let options = PerspectiveMap::default().matrix(SLANT).size((150, 21));
    let wide = perspective_map(&map_of((1, 1), &[0.0; 2]), &options).unwrap();
    let places: Vec<_> = values(&wide).iter().map(|place| place / 2.0).collect();
    let mut borders = Border::ALL.iter().cycle();
    for (sample, tolerance) in
        [(U8, 1.0), (U16, 1.0), (I16, 1.0), (I8, 1.0), (F16, 1e-3), (F32, 1e-6)]
    {
        for channels in 1..=4 {
            let format = PixelFormat::from_channels(channels, sample).unwrap();
            for size in [(1, 1), (3, 2), (90, 19)] {
                let (image, map) = (noise(size, format, 1), map_of((150, 21), &places));
                for (&method, &border) in WarpMethod::ALL.iter().zip(&mut borders) {
                    let options = Remap::default().method(method).border(border).border_value(1.0);
                    assert_close(
                        &remap(&image, &map, None, &options).unwrap(),
                        &naive_remap(&image, &map, &options),
                        if method == WarpMethod::Nearest { 0.0 } else { tolerance },
                        &format!("{options:?}"),
                    );
                }
            }
        }
    }
}

#[test]
fn maps_give_the_pixels_of_their_warps() {
    let affine = [SLANT[0], SLANT[1]];
    for device in devices() {
        let image = noise((200, 90), PixelFormat::RGB8, 2).to(device).unwrap();
        let by_map = |map: Result<Image>| remap(&image, &map.unwrap(), None, &Remap::default());
        assert_same(
            &by_map(affine_map(&image, &AffineMap::default().matrix(affine))).unwrap(),
            &warp_affine(&image, &WarpAffine::default().matrix(affine)).unwrap(),
            "affine",
        );
        assert_same(
            &by_map(perspective_map(&image, &PerspectiveMap::default().matrix(SLANT))).unwrap(),
            &warp_perspective(&image, &WarpPerspective::default().matrix(SLANT)).unwrap(),
            "perspective",
        );
    }
}

#[test]
fn a_map_is_built_beside_video_and_mosaics() {
    let options = AffineMap::default().matrix([[1.0, 0.0, 5.0], [0.0, 1.0, 7.0]]).inverse(true);
    for device in devices() {
        for color in [Color::Nv12, Color::BayerRggb] {
            let image = noise((2, 2), PixelFormat::new(color, SampleType::U8), 1);
            let map = affine_map(&image.to(device).unwrap(), &options).unwrap();
            assert_eq!(values(&map), [5.0, 7.0, 6.0, 7.0, 5.0, 8.0, 6.0, 8.0], "{color}");
        }
    }
}

#[test]
fn devices_agree_at_every_angle_and_scale() {
    let Some(gpu) = gpu() else { return };
    let rgb_f32 = PixelFormat::RGB8.with_sample(SampleType::F32);
    for (format, method) in [
        (PixelFormat::RGB8, WarpMethod::Linear),
        (PixelFormat::RGB8, WarpMethod::Cubic),
        (PixelFormat::GRAY8, WarpMethod::Linear),
        (PixelFormat::GRAY8, WarpMethod::Nearest),
        (rgb_f32, WarpMethod::Linear),
    ] {
        // Rows of f32 RGB at this width fit no texture's pitch.
        let image = noise((129, 150), format, 3);
        let there = image.to(gpu).unwrap();
        for (step, &border) in (0..24).zip(Border::ALL.iter().cycle()) {
            let options = Rotate::default().method(method).border(border).expand(step % 2 == 0);
            let options =
                options.angle(f64::from(step) * 15.1).scale([0.3, 1.0, 2.7][step as usize % 3]);
            let expected = rotate(&image, &options).unwrap();
            assert_same(&rotate(&there, &options).unwrap(), &expected, &format!("{options:?}"));
        }
    }
}

#[test]
fn matrices_move_pixels_forwards_unless_they_are_inverse() {
    for device in devices() {
        let row = image_of((4, 1), PixelFormat::GRAY8, &[0.0, 100.0, 200.0, 240.0]);
        let row = row.to(device).unwrap();
        let shift = WarpAffine::default().matrix([1.0, 0.0, 1.5, 0.0, 1.0, 0.0]).border_value(20.0);
        assert_eq!(values(&warp_affine(&row, &shift).unwrap()), [20.0, 10.0, 50.0, 150.0]);
        let back = warp_affine(&row, &shift.inverse(true)).unwrap();
        assert_eq!(values(&back), [150.0, 220.0, 130.0, 20.0]);
        // A perspective means the same at any magnitude.
        for unit in [1e-200, -1.0, 1e200] {
            let doubling = [2.0, 0.0, 0.0, 0.0, 2.0, 0.0, 0.0, 0.0, 1.0].map(|it| it * unit);
            let doubled = warp_perspective(&row, &WarpPerspective::default().matrix(doubling));
            assert_eq!(values(&doubled.unwrap()), [0.0, 50.0, 100.0, 150.0]);
        }
        let flow = map_of((4, 1), &[1.0, 0.0, 0.25, 0.0, -2.0, 0.0, 0.0, 0.5]).to(device).unwrap();
        let moved = remap(&row, &flow, None, &Remap::default().relative(true)).unwrap();
        assert_eq!(values(&moved), [100.0, 125.0, 0.0, 120.0]);
    }
}

#[test]
fn rotation_is_counter_clockwise_about_its_center() {
    for device in devices() {
        let given = [1.0, 2.0, 3.0, 4.0, 5.0, 6.0];
        let image = image_of((3, 2), PixelFormat::GRAY8, &given).to(device).unwrap();
        let turned = |options: Rotate| values(&rotate(&image, &options).unwrap());
        let quarter = || Rotate::default().angle(90.0);
        assert_eq!(turned(quarter().expand(true)), [3.0, 6.0, 2.0, 5.0, 1.0, 4.0]);
        assert_eq!(turned(quarter().center((1, 1))), [3.0, 6.0, 0.0, 2.0, 5.0, 0.0]);
        assert_eq!(turned(quarter().angle(89.9999).center((1, 1)))[3..5], [2.0, 5.0]);
        assert_eq!(turned(quarter().angle(-720.0)), given);
    }
}

#[test]
fn an_expanded_rotation_just_holds_the_picture() {
    let white = image_of((100, 40), PixelFormat::GRAY8, &[255.0; 4000]);
    let options = Rotate::default().angle(30.0).scale(2.0).expand(true);
    let turned = rotate(&white, &options).unwrap();
    assert_eq!(turned.size(), Size::new(214, 170));
    let area = values(&turned).iter().sum::<f64>() / 255.0;
    assert!((area - 16000.0).abs() < 5.0, "{area}");
}

#[test]
fn wild_places_give_the_border() {
    let (nan, infinity) = (f64::NAN, f64::INFINITY);
    let places =
        [[nan, 0.0], [0.0, nan], [infinity, 0.0], [-infinity, 0.0], [1e30, -1e30], [5.36e9, 0.0]];
    for device in devices() {
        let map = map_of((6, 1), places.as_flattened()).to(device).unwrap();
        let image = image_of((2, 1), PixelFormat::GRAY8, &[10.0, 20.0]).to(device).unwrap();
        for &method in WarpMethod::ALL {
            let options = |border| Remap::default().method(method).border(border).border_value(7.0);
            let read = |border| values(&remap(&image, &map, None, &options(border)).unwrap());
            assert_eq!(read(Border::Constant), [7.0; 6]);
            assert_eq!(read(Border::Replicate), [7.0, 7.0, 20.0, 10.0, 20.0, 20.0]);
            assert_eq!(read(Border::Wrap), [7.0, 7.0, 10.0, 10.0, 10.0, 10.0]);
        }
        for shift in [5.36e9, -1e30, 1e300] {
            let far = WarpAffine::default().matrix([1.0, 0.0, 0.0, 0.0, 1.0, shift]).inverse(true);
            let pixel = image.crop(Rect::new(0, 0, 1, 1)).unwrap();
            assert_eq!(values(&warp_affine(pixel, &far.border_value(7.0)).unwrap()), [7.0]);
        }
    }
}

#[test]
fn a_warp_over_its_own_input_reads_the_old_pixels() {
    let down = WarpAffine::default().matrix([1.0, 0.0, 0.0, 0.0, 1.0, 4.0]);
    for device in devices() {
        let mut image = noise((70, 300), PixelFormat::RGB8, 4).to(device).unwrap();
        let old = values(&image);
        lumat_core::operation::in_place("warp_affine", &down, (&mut image).into(), &[]).unwrap();
        assert!(values(&image)[4 * 70 * 3..] == old[..296 * 70 * 3]);
    }
}

#[test]
fn stages_on_both_sides_fuse_into_a_warp_of_video() {
    let options = Rotate::default().angle(15.0);
    let video = noise((96, 64), PixelFormat::new(Color::Nv12, SampleType::U8), 5);
    let run = |image: &Image, is_fused: bool| {
        let mut chain = Chain::new(image.view());
        chain.unpack().unwrap();
        chain.convert(SampleType::F32).unwrap();
        if !is_fused {
            chain.flush().unwrap();
        }
        options.extend(&mut chain, &[]).unwrap();
        chain.convert(SampleType::U8).unwrap();
        chain.pack(Color::Yuyv).unwrap();
        chain.finish().unwrap()
    };
    let expected = run(&video, false);
    for device in devices() {
        let image = video.to(device).unwrap();
        let passes = count_passes(|| drop(run(&image, true)));
        assert_eq!(passes, if device == Device::Cpu { 2 } else { 1 });
        assert_same(&run(&image, true), &expected, "fused");
    }
}

#[test]
fn very_long_images_are_warped() {
    for device in devices() {
        for (size, [x, y]) in [((600_000, 1), [1.0, 0.0]), ((1, 600_000), [0.0, 1.0])] {
            let image = noise(size, PixelFormat::GRAY8, 6).to(device).unwrap();
            let shift = WarpAffine::default().matrix([1.0, 0.0, x, 0.0, 1.0, y]);
            assert!(
                values(&warp_affine(&image, &shift).unwrap())[1..] == values(&image)[..599_999]
            );
        }
    }
}

#[test]
fn rows_past_four_gigabytes_are_read() {
    let (size, corner) = (Size::new(65536, 65540), Rect::new(65400, 65500, 136, 40));
    let marked = noise(corner.size(), PixelFormat::GRAY8, 7);
    let shift = [1.0, 0.0, corner.x as f64, 0.0, 1.0, corner.y as f64];
    let options = WarpAffine::default().matrix(shift).inverse(true).size(corner.size());
    for device in devices() {
        // Only the pages that are touched cost anything on the host.
        let Ok(mut huge) = Image::empty(size, PixelFormat::GRAY8, device) else {
            lumat_core::testing::print_skip("a warp of 4 GB", format!("no room on {device}"));
            continue;
        };
        copy_into(&marked.to(device).unwrap(), huge.crop_mut(corner).unwrap()).unwrap();
        assert_same(&warp_affine(&huge, &options).unwrap(), &marked, "the last rows");
    }
}

#[test]
fn bad_options_are_refused_with_their_cause() {
    let image = noise((5, 4), PixelFormat::RGB8, 8);
    let affine = |text: &str| WarpAffine::default().matrix(text.parse::<Matrix>().unwrap());
    let singular = WarpPerspective::default().matrix([0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9]);
    let plane = |size| noise(size, PixelFormat::GRAY8.with_sample(SampleType::F32), 9);
    let doubles = noise((5, 4), PixelFormat::GRAY8.with_sample(SampleType::F64), 10);
    let long = Image::zeros((3_000_000, 1), PixelFormat::GRAY8, Device::Cpu).unwrap();
    let (identity, turn) = (|| affine("1,0,0;0,1,0"), || Rotate::default().angle(10.0));
    let cases = [
        (warp_affine(&image, &WarpAffine::default()), "give a matrix"),
        (warp_affine(&image, &affine("1,0;0,1")), "2 row(s) of 2"),
        (warp_affine(&image, &affine("1,2,0;2,4,0")), "singular"),
        (warp_affine(&image, &identity().matrix([1.0, 0.0, f64::NAN, 0.0, 1.0, 0.0])), "finite"),
        (warp_affine(&image, &affine("1,0,0;0,1,0;1,0,1")), "warp_perspective"),
        (warp_affine(&image, &identity().size((0, 3))), "no pixels"),
        (warp_affine(&long, &identity().size((3, 3))), "crop it"),
        (warp_affine(&doubles, &identity()), "method=nearest"),
        (warp_perspective(&image, &singular), "singular"),
        (rotate(&image, &turn().angle(f64::INFINITY)), "angle"),
        (rotate(&image, &turn().scale(0.0)), "scale"),
        (rotate(&image, &turn().scale(1e30).expand(true)), "too large"),
        (rotate(&image, &turn().center((3.0, f64::NAN))), "must be finite"),
        (rotate(&image, &turn().center((1, 1)).expand(true)), "no center"),
        (rotate(&image, &turn().angle(0.0).border_value([1.0, 2.0])), "border_value"),
        (remap(&image, &plane((5, 4)), None, &Remap::default()), "two maps of one"),
        (remap(&image, &plane((5, 4)), &plane((4, 4)), &Remap::default()), "5x4 and 4x4"),
    ];
    for (result, cause) in cases {
        let error = result.expect_err(cause).to_string();
        assert!(error.contains(cause), "{error}");
    }
    assert!(warp_affine(&image, &affine("1,2,0;2,4,0").inverse(true)).is_ok());
}
