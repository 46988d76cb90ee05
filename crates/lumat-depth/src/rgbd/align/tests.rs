use lumat_core::testing::{Random, Window, assert_same, devices, gpu, noise, rehearsing, values};
use lumat_core::{Device, PixelFormat};

use super::*;
use crate::rgbd::testing::{camera, clutter, depth_of, joined, like_a_d435};
use crate::{Distortion, LensModel};

const PINHOLE: Distortion = Distortion::None;

fn lenses() -> [Distortion; 5] {
    let brown = [-0.055, 0.065, 0.001, -0.0005, -0.02];
    [
        PINHOLE,
        Distortion::new(LensModel::BrownConrady, &brown).unwrap(),
        Distortion::new(LensModel::InverseBrownConrady, &brown).unwrap(),
        Distortion::Fisheye([-0.005, 0.04, -0.04, 0.007]),
        Distortion::FTheta([0.92]),
    ]
}

/// Every lens on each side, a roll that needs four corners, and a rectangle wider than a tile.
fn rigs() -> Vec<RgbdCalibration> {
    let with_lenses = |(depth, color)| {
        let cameras = [camera((97, 61), 0.6, depth), camera((150, 83), 0.7, color)];
        joined(cameras, [0.02, -0.03, 0.01], [0.03, 0.002, -0.001])
    };
    let pinholes = |depth, color| [camera(depth, 0.6, PINHOLE), camera(color, 0.7, PINHOLE)];
    let mut rigs = Vec::from_iter(lenses().into_iter().rev().zip(lenses()).map(with_lenses));
    rigs.extend([
        like_a_d435((33, 17), (33, 17)),
        like_a_d435((1, 1), (2, 3)),
        like_a_d435((212, 120), (64, 36)),
        joined(pinholes((70, 50), (131, 99)), [0.0, 0.0, 0.8], [0.2, 0.1, 0.0]),
        joined(pinholes((40, 30), (801, 603)), [0.0, 0.1, 0.0], [0.02, 0.0, 0.0]),
    ]);
    rigs
}

/// The rule, pixel by pixel and in f64.
fn plain_alignment(rig: &RgbdCalibration, depth: &Image) -> Vec<f64> {
    let (size, all) = (rig.color_size(), Projection::new(rig).needs_all_corners);
    let mut result = vec![0.0; size.area()];
    for (index, raw) in values(depth).into_iter().enumerate() {
        let (x, y) = ((index % depth.width()) as f64, (index / depth.width()) as f64);
        let corners = [[-0.5, -0.5], [0.5, 0.5], [0.5, -0.5], [-0.5, 0.5]].map(|[right, down]| {
            let point =
                rig.rotation.turn(rig.depth().unproject([x + right, y + down], raw * 0.001));
            rig.color().project([0, 1, 2].map(|axis| point[axis] + rig.translation()[axis]))
        });
        let corners = &corners[..if all { 4 } else { 2 }];
        // One count is a millimetre from the lens, where other rules decide.
        if raw <= 1.0 || corners.as_flattened().iter().any(|it| it.is_nan()) {
            continue;
        }
        let span = |axis: usize, length: usize| {
            let ends = corners.iter().map(|corner| (corner[axis] + 0.5) as isize);
            ends.clone().min().unwrap().max(0)..=ends.max().unwrap().min(length as isize - 1)
        };
        for row in span(1, size.height) {
            for column in span(0, size.width) {
                let kept = &mut result[row as usize * size.width + column as usize];
                *kept = if *kept == 0.0 { raw } else { raw.min(*kept) };
            }
        }
    }
    result
}

#[test]
fn depth_lands_where_the_plain_rule_puts_it() {
    for (seed, rig) in (0..).zip(rigs()) {
        let depth = clutter(rig.depth_size(), seed);
        let found = values(&Aligner::new(&rig).depth_to_color(&depth).unwrap());
        let wrong = found.iter().zip(plain_alignment(&rig, &depth)).filter(|it| *it.0 != it.1);
        assert!(wrong.count() <= found.len() / 1000, "{rig:?}");
        assert!(found.len() < 9 || found.iter().any(|&it| it > 0.0), "{rig:?}");
    }
}

#[test]
fn every_device_gives_the_same_pixels_in_any_view() {
    let mut random = Random::new(5);
    for rig in rigs() {
        let (size, color_size) = (rig.depth_size(), rig.color_size());
        let (color, mut aligner) = (noise(color_size, PixelFormat::RGB8, 1), Aligner::new(&rig));
        // Twice, so that a frame finds what the one before has left.
        for device in devices().repeat(2) {
            let (depth, mut fresh) = (clutter(size, random.bits()), Aligner::new(&rig));
            let (case, given) = (format!("{rig:?}"), Window::holding(&depth, device, &mut random));
            let mut target = Window::new(color_size, RAW_DEPTH, device, &mut random);
            aligner.depth_to_color_into(given.view(), target.view_mut()).unwrap();
            assert_same(target.view(), &fresh.depth_to_color(&depth).unwrap(), &case);
            target.assert_guards_intact(&case);

            let mut target = Window::new(size, plain_floats(2).unwrap(), device, &mut random);
            aligner.texture_coordinates_into(given.view(), target.view_mut()).unwrap();
            assert_same(target.view(), &fresh.texture_coordinates(&depth).unwrap(), &case);
            target.assert_guards_intact(&case);

            let moved = aligner.color_to_depth(given.view(), &color.to(device).unwrap()).unwrap();
            assert_same(&moved, &fresh.color_to_depth(&depth, &color).unwrap(), &case);
        }
    }
}

#[test]
fn kernels_compile() {
    rehearsing(|| {
        for rig in rigs() {
            Aligner::new(&rig).texture_coordinates(&clutter(rig.depth_size(), 0)).unwrap();
        }
    });
}

#[test]
fn a_thousand_runs_agree() {
    let Some(gpu) = gpu() else { return };
    let rig = like_a_d435((848, 480), (1280, 720));
    let (depth, mut aligner) = (clutter(rig.depth_size(), 1), Aligner::new(&rig));
    let expected = aligner.depth_to_color(&depth).unwrap().to_vec::<u16>().unwrap();
    let depth = depth.to(gpu).unwrap();
    for run in 0..1000 {
        let found = aligner.depth_to_color(&depth).unwrap().to_vec::<u16>().unwrap();
        assert!(found == expected, "run {run}");
    }
}

#[test]
fn a_flat_wall_has_no_holes_however_the_cameras_are_turned() {
    let ten_degrees = 10f64.to_radians();
    let turns = [[0.0; 3], [0.0, ten_degrees, 0.0], [0.0, 0.0, ten_degrees], [0.0, 0.0, 0.7]];
    for rotation in turns.into_iter().chain([[0.4, 0.0, 0.0], [0.0, 0.4, 0.0]]) {
        for scale in [1, 5, 12] {
            let color = camera((80 * scale + 1, 60 * scale), 1.2, PINHOLE);
            let rig =
                joined([camera((121, 120), 0.4, PINHOLE), color], rotation, [0.015, 0.0, 0.0]);
            for device in devices() {
                let wall = depth_of(rig.depth_size(), |_, _| 2000).to(device).unwrap();
                let aligned = values(&Aligner::new(&rig).depth_to_color(&wall).unwrap());
                assert!(aligned.iter().all(|&it| it == 2000.0), "{rotation:?} at {scale} times");
            }
        }
    }
}

/// With f = 100, depth at 0.5 m moves 20.2 pixels, and at 2 m 5.05.
fn box_before_a_wall() -> (RgbdCalibration, Image) {
    let camera = crate::Camera::pinhole([100.0; 2], [50.0, 2.0]).unwrap().with_size((101, 5));
    let rig = joined([camera; 2], [0.0; 3], [0.101, 0.0, 0.0]);
    (rig, depth_of(rig.depth_size(), |x, _| if (31..41).contains(&x) { 500 } else { 2000 }))
}

#[test]
fn the_nearest_surface_wins_and_leaves_its_neighbors_alone() {
    let (rig, depth) = box_before_a_wall();
    for device in devices() {
        let aligned = Aligner::new(&rig).depth_to_color(&depth.to(device).unwrap()).unwrap();
        let expected = |x| match x {
            // Beside the depth camera's view, and in the shadow of the box.
            0..5 | 37..46 => 0,
            51..62 => 500,
            _ => 2000,
        };
        assert_same(&aligned, &depth_of(rig.color_size(), |x, _| expected(x)), "box");
    }
}

#[test]
fn what_the_color_camera_cannot_see_gets_no_color() {
    let (rig, depth) = box_before_a_wall();
    let columns = depth_of(rig.color_size(), |x, _| x as u16);
    for device in devices() {
        let (depth, columns) = (depth.to(device).unwrap(), columns.to(device).unwrap());
        for occlusion in [true, false] {
            let mut aligner = Aligner::new(&rig).occlusion(occlusion);
            let expected = |x| match x {
                31..41 => x + 20,
                46..57 if occlusion => 0,
                96.. => 0,
                _ => x + 5,
            };
            let expected = depth_of(rig.depth_size(), |x, _| expected(x) as u16);
            assert_same(&aligner.color_to_depth(&depth, &columns).unwrap(), &expected, "columns");
            let places = values(&aligner.texture_coordinates(&depth).unwrap());
            assert!((places[0] - 5.05 / 101.0).abs() < 1e-6 && places[1].abs() < 1e-6);
            assert_eq!(places[2 * 50].is_nan(), occlusion);
        }
    }
}

#[test]
fn identical_cameras_change_nothing() {
    let rig = RgbdCalibration::aligned(camera((33, 17), 0.7, lenses()[2]), 0.0001).unwrap();
    let (depth, color) = (clutter(rig.depth_size(), 3), noise((33, 17), PixelFormat::RGBA8, 4));
    for device in devices() {
        let (given, mut aligner) = (depth.to(device).unwrap(), Aligner::new(&rig));
        assert_same(&aligner.depth_to_color(&given).unwrap(), &depth, "depth");
        let moved = aligner.color_to_depth(&given, &color.to(device).unwrap()).unwrap();
        assert_same(&moved, &color, "colour");
    }
}

#[test]
fn points_at_or_behind_the_color_camera_are_skipped() {
    let cameras = [camera((33, 17), 0.7, PINHOLE); 2];
    for device in devices() {
        for ahead in [-0.001, -0.5, -0.000_999] {
            let rig = joined(cameras, [0.0; 3], [0.0, 0.0, ahead]);
            let depth = depth_of(rig.depth_size(), |_, _| 1).to(device).unwrap();
            let aligned = values(&Aligner::new(&rig).depth_to_color(&depth).unwrap());
            assert!(aligned.iter().all(|&it| it == 0.0), "{ahead} on {device}");
        }
    }
}

#[test]
fn the_extremes_of_depth_survive_in_any_unit() {
    let (depth_camera, color) = (camera((31, 17), 0.5, PINHOLE), camera((45, 25), 0.7, PINHOLE));
    let rig = RgbdCalibration::new(depth_camera, color, &[0.0; 3].into(), &[0.0; 3].into(), 0.0001);
    let mut aligner = Aligner::new(&rig.unwrap());
    for device in devices() {
        for raw in [1, 65535, 0] {
            let depth = depth_of(Size::new(31, 17), |_, _| raw).to(device).unwrap();
            let expected = depth_of(Size::new(45, 25), |_, _| raw);
            assert_same(&aligner.depth_to_color(&depth).unwrap(), &expected, "flat");
        }
    }
}

#[test]
fn what_lies_beyond_the_fold_of_a_lens_stays_outside() {
    // This formula takes rays at 1.8 focal lengths back to the centre.
    let folding = Distortion::new(LensModel::BrownConrady, &[-0.3, 0.0, 0.0, 0.0]).unwrap();
    let cameras = [camera((200, 9), 0.25, PINHOLE), camera((40, 5), 1.0, folding)];
    let rig = joined(cameras, [0.0; 3], [0.001, 0.0, 0.0]);
    let depth = depth_of(rig.depth_size(), |x, _| if (40..160).contains(&x) { 2000 } else { 500 });
    let aligned = values(&Aligner::new(&rig).depth_to_color(&depth).unwrap());
    assert!(aligned.iter().all(|&it| it == 2000.0));
}

#[test]
fn wrong_frames_are_refused_with_their_cause() {
    let mut aligner = Aligner::new(&like_a_d435((32, 16), (48, 24)));
    let blank = |size: (usize, usize), format| Image::zeros(size, format, Device::Cpu).unwrap();
    for (depth, color, cause) in [
        (blank((32, 16), PixelFormat::RGB8), (48, 24), "a picture of depth"),
        (blank((32, 16), crate::maps::MAP), (48, 24), "one channel of u16"),
        (
            blank((48, 24), RAW_DEPTH),
            (48, 24),
            "depth frame is 48x24, and its calibration is for 32x16",
        ),
        (blank((32, 16), RAW_DEPTH), (32, 16), "colour frame is 32x16"),
    ] {
        let error = aligner.color_to_depth(&depth, &blank(color, PixelFormat::RGB8)).unwrap_err();
        assert!(error.to_string().contains(cause), "{error}");
    }
}
