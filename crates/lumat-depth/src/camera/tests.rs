use super::*;

fn camera(model: LensModel, coefficients: &[f64]) -> Camera {
    let matrix = [[640.0, 0.3, 645.0], [0.0, 638.0, 357.0], [0.0, 0.0, 1.0]].into();
    Camera::new(&matrix, Distortion::new(model, coefficients).unwrap()).unwrap()
}

#[test]
fn every_lens_makes_the_round_trip_to_its_corners() {
    use LensModel::{BrownConrady, FTheta, Fisheye, InverseBrownConrady};
    for camera in [
        camera(BrownConrady, &[]),
        camera(BrownConrady, &[-0.055, 0.065, 0.0, 0.0]),
        camera(BrownConrady, &[-0.28, 0.09, 0.0012, -0.0004, 0.002]),
        camera(BrownConrady, &[0.4, 0.2, 0.0, 0.0, 0.1]),
        camera(BrownConrady, &[0.51, -2.7, 0.0004, -0.0002, 1.6, 0.39, -2.5, 1.53]),
        camera(Fisheye, &[-0.013, 0.05, -0.045, 0.012]),
        camera(Fisheye, &[0.0; 4]),
        camera(InverseBrownConrady, &[-0.055, 0.065, 0.001, -0.0005, -0.02]),
        camera(InverseBrownConrady, &[0.098, 0.203, 0.003, 0.0026, -0.112]),
        camera(FTheta, &[0.92, 0.0, 0.0, 0.0, 0.0]),
    ] {
        for pixel in [[0.0, 0.0], [1279.0, 0.0], [0.0, 719.0], [1279.0, 719.0], [645.0, 357.0]] {
            let point = camera.unproject(pixel, 2.5);
            let [x, y] = camera.project(point);
            assert_eq!(point[2], 2.5, "{camera:?} at {pixel:?}");
            assert!((x - pixel[0]).hypot(y - pixel[1]) < 1e-6, "{camera:?}: {x}, {y}");
        }
    }
}

#[test]
fn known_points_land_where_the_formulas_say() {
    let near = |[x, y]: [f64; 2], wanted: [f64; 2]| (x - wanted[0]).hypot(y - wanted[1]) < 1e-9;
    let barrel = camera(LensModel::BrownConrady, &[-0.2, 0.0, 0.01, 0.0]);
    // x becomes 0.5 * (1 - 0.2 / 4), and y becomes 0.01 / 4.
    assert!(near(barrel.project([1.0, 0.0, 2.0]), [645.0 + 304.0 + 0.00075, 357.0 + 1.595]));
    let equidistant = camera(LensModel::Fisheye, &[0.0; 4]);
    let quarter = 640.0 * std::f64::consts::FRAC_PI_4;
    assert!(near(equidistant.project([3.0, 0.0, 3.0]), [645.0 + quarter, 357.0]));
    assert!(near(equidistant.project([0.0, 0.0, 3.0]), [645.0, 357.0]));
}

#[test]
fn rays_are_those_that_librealsense_finds() {
    let brown = [-0.055, 0.065, 0.001, -0.0005, -0.02];
    for (model, coefficients, expected) in [
        (LensModel::InverseBrownConrady, brown, [1.140_732_4, 0.759_219_5]),
        (LensModel::ModifiedBrownConrady, brown, [1.140_732_4, 0.759_219_5]),
        (LensModel::BrownConrady, brown, [1.140_726_7, 0.759_215_6]),
        (LensModel::Fisheye, [-0.005, 0.04, -0.04, 0.007, 0.0], [1.330_162_3, 0.886_774_9]),
    ] {
        let pinhole = Camera::pinhole([640.0; 2], [640.0, 360.0]).unwrap();
        let camera =
            Camera { distortion: Distortion::new(model, &coefficients).unwrap(), ..pinhole };
        let [x, y, _] = camera.unproject([1000.0, 600.0], 2.0);
        assert!((x - expected[0]).hypot(y - expected[1]) < 5e-7, "{model}: {x}, {y}");
    }
}

#[test]
fn what_no_ray_joins_is_nan() {
    let folding = camera(LensModel::BrownConrady, &[-0.3, 0.0, 0.0, 0.0]);
    let fisheye = camera(LensModel::Fisheye, &[0.0; 4]);
    for camera in [camera(LensModel::BrownConrady, &[]), folding, fisheye] {
        for odd in [0.0, -1.0, f64::NAN, f64::INFINITY] {
            assert!(camera.project([0.1, 0.1, odd]).iter().all(|it| it.is_nan()));
            assert!(camera.unproject([9.0, 9.0], odd).iter().all(|it| it.is_nan()));
        }
        assert!(camera.unproject([f64::NAN, 9.0], 1.0).iter().all(|it| it.is_nan()));
    }
    // This lens reaches 0.703 focal lengths at most; its formula gets further only from behind the fold.
    assert!(folding.unproject([645.0 + 0.70 * 640.0, 357.0], 1.0)[0] < 1.055);
    assert!(folding.unproject([645.0 + 0.71 * 640.0, 357.0], 1.0)[0].is_nan());
    assert!(fisheye.unproject([645.0 + 1.55 * 640.0, 357.0], 1.0)[0] > 40.0);
    assert!(fisheye.unproject([645.0 + 1.6 * 640.0, 357.0], 1.0)[0].is_nan());
}

#[test]
fn bad_numbers_are_refused_with_their_cause() {
    for (matrix, words) in [
        ("0,0,320;0,700,240;0,0,1", "focal lengths"),
        ("700,0,320;0,-700,240;0,0,1", "focal lengths"),
        ("nan,0,320;0,700,240;0,0,1", "finite"),
        ("700,0,1e300;0,700,240;0,0,1", "finite"),
        ("700,0,0;0,700,0;320,240,1", "transpose"),
        ("700,700,320,240", "3 row(s) of 3"),
    ] {
        let error = Camera::new(&matrix.parse().unwrap(), Distortion::None).unwrap_err();
        assert!(error.to_string().contains(words), "{error}");
    }
    for (model, coefficients, words) in [
        (LensModel::BrownConrady, &[0.1; 3][..], "4, 5 or 8"),
        (LensModel::BrownConrady, &[0.1; 12], "CALIB_THIN_PRISM_MODEL"),
        (LensModel::BrownConrady, &[f64::INFINITY; 5], "finite"),
        (LensModel::Fisheye, &[0.1; 5], "has 4 coefficients"),
    ] {
        let error = Distortion::new(model, coefficients).unwrap_err();
        assert!(error.to_string().contains(words), "{error}");
    }
    let padded = [[0.1; 8].as_slice(), &[0.0; 6]].concat();
    assert_eq!(Distortion::new(LensModel::BrownConrady, &padded).unwrap().coefficients(), [0.1; 8]);
}
