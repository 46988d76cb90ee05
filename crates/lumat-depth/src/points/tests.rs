use lumat_core::testing::{assert_close, assert_same, devices, image_of, values};
use lumat_core::{Device, Image};

use super::*;
use crate::maps::MAP;

const NAN: f64 = f64::NAN;
const INFINITY: f64 = f64::INFINITY;

/// f = 700, a baseline of 0.12, and the principal point at (1, 0.5).
fn q() -> Matrix {
    "1,0,0,-1; 0,1,0,-0.5; 0,0,0,700; 0,0,100/12,0".parse().unwrap()
}

fn row_of<const CHANNELS: usize>(pixels: &[[f64; CHANNELS]], device: Device) -> Image {
    let format = plain_floats(CHANNELS).unwrap();
    image_of((pixels.len(), 1), format, pixels.as_flattened()).to(device).unwrap()
}

#[test]
fn disparity_gives_metres_and_nothing_where_there_is_no_point() {
    let disparities = [20.0, NAN, 0.0, -3.0, INFINITY, -INFINITY, 1e-44, 40.0];
    let depths = [4.2, NAN, NAN, NAN, NAN, NAN, NAN, 2.1];
    let mut points = [[NAN; 3]; 8];
    (points[0], points[7]) = ([-0.006, -0.003, 4.2], [0.006, 0.0015, 2.1]);
    for device in devices() {
        let disparity = image_of((4, 2), MAP, &disparities).to(device).unwrap();
        let depth = disparity_to_depth(&disparity, &DisparityToDepth::default().q(q())).unwrap();
        assert_close(&depth, &image_of((4, 2), MAP, &depths), 2e-7, "depth");
        let found = disparity_to_points(&disparity, &DisparityToPoints::default().q(q())).unwrap();
        let expected = image_of((4, 2), plain_floats(3).unwrap(), points.as_flattened());
        assert_close(&found, &expected, 2e-7, "points");
    }
}

#[test]
fn points_project_back_to_their_own_pixels() {
    let camera = Camera::pinhole([700.0; 2], [1.0, 0.5]).unwrap();
    for device in devices() {
        let disparity = Image::full((301, 5), MAP, device, 17.5).unwrap();
        let points = disparity_to_points(&disparity, &DisparityToPoints::default().q(q())).unwrap();
        // The right camera stands 0.12 to the right.
        let shift = TransformPoints::default().translation([-0.12, 0.0, 0.0]);
        let pixels = project_points(&transform_points(&points, &shift).unwrap(), &(&camera).into());
        for (index, pixel) in values(&pixels.unwrap()).chunks(2).enumerate() {
            let (x, y) = ((index % 301) as f64 - 17.5, (index / 301) as f64);
            assert!((pixel[0] - x).hypot(pixel[1] - y) < 1e-4, "{pixel:?} for {x}, {y}");
        }
    }
}

#[test]
fn every_form_of_a_motion_moves_points_alike() {
    let shifted = TransformPoints::default().translation([10.0, 20.0, 30.0]);
    let of_text = |text: &str| TransformPoints::default().matrix(text.parse::<Matrix>().unwrap());
    for options in [
        shifted.clone().rotation([0.0, 0.0, std::f64::consts::FRAC_PI_2]),
        shifted.rotation([[0.0, -1.0, 0.0], [1.0, 0.0, 0.0], [0.0, 0.0, 1.0]]),
        of_text("0,-1,0,10; 1,0,0,20; 0,0,1,30"),
        of_text("0,-1,0,10; 1,0,0,20; 0,0,1,30; 0,0,0,1"),
    ] {
        for device in devices() {
            let mut points = row_of(&[[1.0, 2.0, -3.0], [1.0, NAN, 3.0], [INFINITY; 3]], device);
            transform_points_in_place(&mut points, &options).unwrap();
            assert_same(
                &points,
                &row_of(&[[8.0, 21.0, 27.0], [NAN; 3], [NAN; 3]], device),
                "moved",
            );
        }
    }
}

#[test]
fn points_behind_the_camera_or_at_infinity_have_no_pixel() {
    let points = [
        [0.0, 0.0, 2.0],
        [1.0, 1.0, 0.0],
        [1.0, 1.0, -2.0],
        [1.0, 1.0, INFINITY],
        [NAN, 1.0, 2.0],
        [INFINITY, 1.0, 2.0],
    ];
    let mut pixels = [[NAN; 2]; 6];
    pixels[0] = [320.0, 240.0];
    let pinhole = ProjectPoints::from(&Camera::pinhole([700.0; 2], [320.0, 240.0]).unwrap());
    let bent = pinhole.clone().distortion([0.1, 0.0, 0.0, 0.0]);
    for device in devices() {
        for options in [&pinhole, &bent, &bent.clone().model(LensModel::Fisheye)] {
            let found = project_points(&row_of(&points, device), options).unwrap();
            assert_same(&found, &row_of(&pixels, device), &format!("{options:?}"));
        }
        let overflowing = project_points(&row_of(&[[1e30, 0.0, 1e-30]], device), &pinhole).unwrap();
        assert_same(&overflowing, &row_of(&[[NAN; 2]], device), "past f32");
    }
}

#[test]
fn bad_images_and_matrices_are_refused_with_their_cause() {
    let (disparity, points) = (image_of((1, 1), MAP, &[9.0]), row_of(&[[1.0; 3]], Device::Cpu));
    let matrix = |text: &str| text.parse::<Matrix>().unwrap();
    let depth = |image, q| disparity_to_depth(image, &DisparityToDepth::default().q(q));
    let moved = |options| transform_points(&points, &options);
    let (sixteenths, none) =
        (image_of((1, 1), MAP.with_sample(SampleType::I16), &[320.0]), TransformPoints::default);
    for (result, words) in [
        (depth(&sixteenths, q()), "disparity_from_x16"),
        (disparity_to_depth(&disparity, &DisparityToDepth::default()), "give the Q matrix"),
        (depth(&disparity, matrix("1,0,0,-1;0,1,0,-1;0,0,0,0;0,0,8,0")), "singular"),
        (depth(&disparity, matrix("1,0,0,-1;0,1,0,-1;0,0,0,700;0,0,inf,0")), "finite"),
        (depth(&disparity, matrix("1,0,0;0,1,0;0,0,1")), "4 row(s) of 4"),
        (moved(none()), "give either"),
        (moved(none().matrix([1.0; 12]).translation([1.0; 3])), "give either"),
        (moved(none().matrix([1.0; 16])), "last row"),
        (moved(none().rotation(matrix("1,0,0;0,1,0;0,0,-1"))), "no rotation"),
        (moved(none().translation([NAN; 3])), "finite"),
        (project_points(&points, &ProjectPoints::default()), "give the camera matrix"),
        (project_points(&disparity, &ProjectPoints::default()), "three channels of f32"),
    ] {
        let error = result.unwrap_err().to_string();
        assert!(error.contains(words), "`{error}` lacks `{words}`");
    }
}

#[test]
fn depth_gives_metres_through_the_lens() {
    let options = DepthToPointsOptions::default()
        .matrix("640,0,-359;0,640,-240;0,0,1".parse::<Matrix>().unwrap());
    let bent = options.clone().model(LensModel::InverseBrownConrady);
    let bent = bent.distortion(Matrix::from([-0.055, 0.065, 0.001, -0.0005, -0.02]));
    for device in devices() {
        let depth = image_of((2, 1), crate::maps::RAW_DEPTH, &[0.0, 2000.0]).to(device).unwrap();
        for (options, points) in [
            (options.clone(), [[NAN; 3], [1.125, 0.75, 2.0]]),
            (
                options.clone().unit(0.0001).missing(MissingPoint::Zero),
                [[0.0; 3], [0.1125, 0.075, 0.2]],
            ),
            (bent.clone(), [[NAN; 3], [1.140_732_4, 0.759_219_5, 2.0]]),
        ] {
            let found = depth_to_points(&depth, &options).unwrap();
            assert_close(&found, &row_of(&points, device), 3e-7, "points");
        }
        let metres = image_of((4, 1), MAP, &[-1.0, INFINITY, NAN, 2.0]).to(device).unwrap();
        let expected = row_of(&[[NAN; 3], [NAN; 3], [NAN; 3], [1.13125, 0.75, 2.0]], device);
        assert_close(&depth_to_points(&metres, &options).unwrap(), &expected, 3e-7, "f32");
    }
}

#[test]
fn normals_face_the_camera_up_to_an_edge() {
    // A slope beside a far wall, and a hole in that.
    let point = |index: usize| match (index % 8, (index / 8) as f64 * 0.01) {
        (x @ 0..4, y) => [x as f64 * 0.01, y, 1.0 + x as f64 * 0.0075],
        _ if index == 22 => [NAN; 3],
        (x, y) => [x as f64 * 0.01, y, 3.0],
    };
    let normal = |index: usize| match index {
        // The hole, and the pixel that it leaves without a neighbour in its row.
        22 | 23 => [NAN; 3],
        _ if index % 8 < 4 => [0.6, 0.0, -0.8],
        _ => [0.0, 0.0, -1.0],
    };
    let image = |pixel: &dyn Fn(usize) -> [f64; 3]| {
        image_of((8, 5), plain_floats(3).unwrap(), &Vec::from_iter((0..40).flat_map(pixel)))
    };
    for device in devices() {
        let found = normals(&image(&point).to(device).unwrap(), &Normals::default()).unwrap();
        assert_close(&found, &image(&normal), 1e-4, "normals");
    }
}
