use lumat_core::testing::{assert_refused, assert_same, devices, image_of, noise, values};
use lumat_core::{Color, PixelFormat, SampleType};

use super::*;
use crate::algebra::{dot, length};
use crate::maps::MAP;
use crate::{DisparityToDepth, DisparityToPoints, Distortion, LensModel};

const SIZE: Size = Size::new(160, 120);
const TURN: [f64; 3] = [0.02, -0.05, 0.03];
const SHIFT: [f64; 3] = [-0.1, 0.004, -0.003];
const BARREL: (LensModel, [f64; 4]) = (LensModel::BrownConrady, [-0.25, 0.08, 0.002, -0.001]);
const FISHEYE: (LensModel, [f64; 4]) = (LensModel::Fisheye, [-0.01, 0.05, -0.04, 0.01]);

fn cameras((model, coefficients): (LensModel, [f64; 4]), focal: f64) -> [Camera; 2] {
    let lens = Distortion::new(model, &coefficients).unwrap();
    [(focal, 82.0, 57.0), (focal + 3.0, 77.0, 62.0)].map(|(focal, cx, cy)| {
        let matrix = [[focal, 0.0, cx], [0.0, focal + 1.0, cy], [0.0, 0.0, 1.0]];
        Camera::new(&matrix.into(), lens).unwrap()
    })
}

fn rig([left, right]: [Camera; 2], turn: [f64; 3], shift: [f64; 3]) -> StereoCalibration {
    StereoCalibration::new(left, right, &turn.into(), &shift.into()).unwrap()
}

fn rectifier(rig: &StereoCalibration) -> Result<Rectifier> {
    Rectifier::new(rig, SIZE, &RectifierOptions::default())
}

/// What each camera sees of a wall at z = 1: the point there, in the left camera's frame.
fn pictures_of_wall(rig: &StereoCalibration) -> [Image; 2] {
    let backward = rig.rotation.inverse();
    let poses = [(Rotation::NONE, [0.0; 3]), (backward, backward.turn(rig.translation))];
    [0, 1].map(|side| {
        let (rotation, shift) = poses[side];
        let point = |index: usize| {
            let pixel = [index % SIZE.width, index / SIZE.width].map(|it| it as f64);
            let ray = rotation.turn(rig.cameras[side].unproject(pixel, 1.0));
            [0, 1, 2].map(|axis| ray[axis] * (1.0 + shift[2]) / ray[2] - shift[axis])
        };
        let points: Vec<_> = (0..SIZE.area()).flat_map(point).collect();
        image_of(SIZE, PixelFormat::from_channels(3, SampleType::F32).unwrap(), &points)
    })
}

#[test]
fn a_wall_lines_up_and_comes_out_in_metres() {
    for rig in [BARREL, FISHEYE].map(|lens| rig(cameras(lens, 130.0), TURN, SHIFT)) {
        let mut rectifier = rectifier(&rig).unwrap();
        let [left, right] = pictures_of_wall(&rig);
        let expected = rectifier.rectify(&left, &right).unwrap();
        let (turn, [ideal, _]) = (rectifier.rectification.rotations[0], rectifier.cameras());
        let mut disparities = vec![f64::NAN; SIZE.area()];
        for (side, picture) in [&expected.0, &expected.1].into_iter().enumerate() {
            for (index, &point) in values(picture).as_chunks::<3>().0.iter().enumerate() {
                // Pixels that blend with the border hold no point of the wall.
                if (point[2] - 1.0).abs() < 1e-6 {
                    let [x, y, z] = turn.turn(point);
                    let [u, v] = ideal.project([x - side as f64 * rig.baseline(), y, z]);
                    let (column, row) = ((index % SIZE.width) as f64, (index / SIZE.width) as f64);
                    assert!((u - column).hypot(v - row) < 0.02, "{u}, {v} at {column}, {row}");
                    if side == 0 {
                        disparities[index] = u - ideal.project([x - rig.baseline(), y, z])[0];
                    }
                }
            }
        }
        let options = DisparityToPoints::default().q(rectifier.q());
        let points = crate::disparity_to_points(&image_of(SIZE, MAP, &disparities), &options);
        let points = values(&points.unwrap());
        let on_wall = |point: &&[f64; 3]| (dot(turn.inverse().0[2], **point) - 1.0).abs() < 1e-4;
        assert!(points.as_chunks().0.iter().filter(on_wall).count() > SIZE.area() * 95 / 100);
        for device in devices() {
            let [left, right] = [&left, &right].map(|it| it.to(device).unwrap());
            let [mut first, mut second] = [&left, &right].map(|it| it.to(device).unwrap());
            rectifier.rectify_into(&left, &right, &mut first, &mut second).unwrap();
            assert_same(&first, &expected.0, "left");
            assert_same(&second, &expected.1, "right");
        }
    }
}

#[test]
fn alpha_goes_from_no_border_to_no_loss() {
    let rig = rig(cameras(BARREL, 130.0), TURN, SHIFT);
    let with = |alpha| Rectifier::new(&rig, SIZE, &RectifierOptions::default().alpha(alpha));
    let white = Image::full(SIZE, PixelFormat::GRAY8, lumat_core::Device::Cpu, 255).unwrap();
    let (left, right) = with(0.0).unwrap().rectify(&white, &white).unwrap();
    assert!([left, right].iter().flat_map(values).all(|level| level > 240.0));
    let Rectification { rotations, cameras } = with(1.0).unwrap().rectification;
    for side in 0..2 {
        for corner in [[0.0, 0.0], [159.0, 0.0], [0.0, 119.0], [159.0, 119.0]] {
            let ray = rotations[side].turn(rig.cameras[side].unproject(corner, 1.0));
            let [x, y] = cameras[side].project(ray);
            assert!((-1e-6..159.001).contains(&x) && (-1e-6..119.001).contains(&y), "{x}, {y}");
        }
    }
    assert_refused(with(f64::NAN), "from 0 to 1");
}

#[test]
fn lenses_whose_edges_have_no_rays_are_still_framed() {
    let folding = cameras((LensModel::BrownConrady, [-0.4, 0.0, 0.0, 0.0]), 130.0);
    let over_180_degrees = cameras((LensModel::Fisheye, [0.0; 4]), 35.0);
    for (pair, range) in [(folding, 90.0..170.0), (over_180_degrees, 12.0..20.0)] {
        assert!(pair[0].unproject([0.0; 2], 1.0)[0].is_nan());
        let [focal, _] = rectifier(&rig(pair, TURN, SHIFT)).unwrap().cameras()[0].focal_lengths();
        assert!(range.contains(&focal), "{focal}");
    }
}

#[test]
fn a_rig_keeps_its_own_rectification_until_alpha_is_given() {
    let plain = rig(cameras(BARREL, 130.0), TURN, SHIFT);
    let computed = rectifier(&plain).unwrap();
    let (rotations, own) =
        (computed.rotations(), Camera::pinhole([99.0; 2], [80.0, 60.0]).unwrap());
    let offset = [-plain.baseline(), 0.0, 0.0];
    let fixed = StereoCalibration::from_rectification(
        plain.cameras,
        rotations.each_ref(),
        [own; 2],
        offset,
    )
    .unwrap();
    assert!(fixed.rotation.distance(plain.rotation) < 1e-12);
    assert!(length([0, 1, 2].map(|axis| fixed.translation[axis] - SHIFT[axis])) < 1e-12);
    assert_eq!(rectifier(&fixed).unwrap().cameras(), [own.with_size(SIZE); 2]);
    let anew = Rectifier::new(&fixed, SIZE, &RectifierOptions::default().alpha(0)).unwrap();
    assert!((anew.cameras()[0].focal[0] - computed.cameras()[0].focal[0]).abs() < 1e-6);
    let exchanged = plain.with_rectification([&rotations[1], &rotations[0]], [own; 2]);
    assert_refused(exchanged, "R1 and R2 do not rectify");
}

#[test]
fn rectified_pictures_pass_through_and_q_allows_for_doffs() {
    let [left, right] = [70.0, 85.0].map(|cx| Camera::pinhole([700.0; 2], [cx, 60.0]).unwrap());
    let rig = StereoCalibration::rectified(left, right, 0.12).unwrap();
    let mut rectifier = rectifier(&rig).unwrap();
    assert!(rectifier.is_identity());
    for device in devices() {
        let [left, right] =
            [1, 2].map(|seed| noise(SIZE, PixelFormat::RGB8, seed).to(device).unwrap());
        let (first, second) = rectifier.rectify(&left, &right).unwrap();
        assert_same(&first, &left, "left");
        assert_same(&second, &right, "right");
    }
    let options = DisparityToDepth::default().q(rectifier.q());
    let depth = crate::disparity_to_depth(&image_of((1, 1), MAP, &[5.0]), &options).unwrap();
    assert!((values(&depth)[0] - 4.2).abs() < 1e-6);
}

#[test]
fn rigs_and_sizes_that_cannot_work_are_refused_with_their_cause() {
    let pair @ [left, right] = cameras(BARREL, 130.0);
    assert_refused(rectifier(&rig(pair, TURN, [0.1, 0.0, 0.0])), "swapped");
    assert_refused(rectifier(&rig(pair, TURN, [0.0, -0.1, 0.0])), "one above the other");
    assert_refused(rectifier(&rig(pair, TURN, [0.0, 0.0, 0.1])), "one behind the other");
    assert_refused(rectifier(&rig(pair, [0.0, 0.0, 3.1], SHIFT)), "upside down");
    assert_refused(StereoCalibration::new(left, right, &TURN.into(), &[0.0; 3].into()), "is 0");
    assert_refused(StereoCalibration::rectified(left, right, 0.1), "no distortion");
    let (unstated, stated) = (pair, pair.map(|it| it.with_size(SIZE)));
    let at = |pair, size: (usize, usize)| {
        Rectifier::new(&rig(pair, TURN, SHIFT), size, &RectifierOptions::default())
    };
    assert_refused(at(stated, (161, 120)), "image size of 160x120, and the pictures are 161x120");
    assert_refused(at(stated, (320, 120)), "side by side");
    assert_refused(at(unstated, (320, 120)), "side by side");
    assert_refused(at(unstated, (80, 60)), "another image size");
    assert_refused(at(unstated, (0, 0)), "no pixels");
    let small = noise((8, 8), PixelFormat::GRAY8, 1);
    assert_refused(at(stated, (160, 120)).unwrap().rectify(&small, &small), "views of 160x120");
}

#[test]
fn a_frame_splits_into_its_halves() {
    for device in devices() {
        let frame = image_of((4, 2), PixelFormat::GRAY8, &[1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0, 8.0]);
        let frame = frame.to(device).unwrap();
        let (left, right) = split_side_by_side(&frame).unwrap();
        assert_eq!([values(left), values(right)], [[1.0, 2.0, 5.0, 6.0], [3.0, 4.0, 7.0, 8.0]]);
    }
    assert_refused(split_side_by_side(&noise((5, 2), PixelFormat::GRAY8, 1)), "odd width");
    let mosaic = Color::ALL.iter().find(|color| color.is_bayer()).unwrap();
    let mosaic = noise((6, 2), PixelFormat::new(*mosaic, SampleType::U8), 1);
    assert_refused(split_side_by_side(&mosaic), "demosaic it first");
}

#[test]
fn the_border_that_no_camera_saw_gets_no_disparity() {
    let rig = rig(cameras(BARREL, 130.0), TURN, SHIFT);
    let mut rectifier = Rectifier::new(&rig, SIZE, &RectifierOptions::default().alpha(1)).unwrap();
    for device in devices() {
        let white = Image::full(SIZE, MAP, device, 1).unwrap();
        let seen = values(&rectifier.rectify(&white, &white).unwrap().0);
        let kept = values(&rectifier.drop_border(&white).unwrap());
        assert!(seen.iter().filter(|&&share| share == 0.0).count() > 500);
        for (share, kept) in seen.into_iter().zip(kept) {
            assert!(if kept.is_nan() { share < 0.51 } else { share > 0.24 && kept == 1.0 });
        }
        assert_refused(rectifier.drop_border(white.crop(Rect::new(0, 0, 9, 9)).unwrap()), "9x9");
    }
}

#[test]
fn pictures_or_projections_of_another_scale_are_refused() {
    let mut rig = rig(cameras(BARREL, 130.0), TURN, SHIFT);
    for size in [(200, 150), (128, 96)] {
        let made = Rectifier::new(&rig, size, &RectifierOptions::default());
        assert_refused(made, "another image size");
    }
    let own = bouguet::rectify(&rig, SIZE, 0.0).unwrap();
    for scale in [0.5, 1.0, 2.0] {
        let cameras = own.cameras.map(|mut camera| {
            camera.focal = camera.focal.map(|length| length * scale);
            camera.center = camera.center.map(|place| place * scale);
            camera
        });
        rig.rectification = Some(Rectification { cameras, ..own });
        if scale == 1.0 {
            rectifier(&rig).unwrap();
        } else {
            assert_refused(rectifier(&rig), "P1 and P2 frame");
        }
        Rectifier::new(&rig, SIZE, &RectifierOptions::default().alpha(0)).unwrap();
    }
}
