use lumat_core::testing::{assert_same, devices, noise, values};
use lumat_core::{PixelFormat, SampleType};

use super::*;

fn camera(model: LensModel, coefficients: &[f64]) -> Camera {
    let matrix = [[90.0, 0.0, 41.0], [0.0, 92.0, 29.0], [0.0, 0.0, 1.0]].into();
    Camera::new(&matrix, Distortion::new(model, coefficients).unwrap()).unwrap()
}

#[test]
fn each_pixel_comes_to_show_the_ray_of_a_pinhole() {
    let format = PixelFormat::from_channels(3, SampleType::F32).unwrap();
    let pixels = |width, height| (0..height).flat_map(move |y| (0..width).map(move |x| [x, y]));
    let ideal = Camera::pinhole([70.0; 2], [20.0, 15.0]).unwrap();
    for real in [
        camera(LensModel::BrownConrady, &[-0.25, 0.08, 0.003, -0.002]),
        camera(LensModel::Fisheye, &[0.1, -0.02, 0.0, 0.0]),
    ] {
        // A picture whose pixels hold their own rays.
        let rays = pixels(80, 60).flat_map(|pixel| real.unproject(pixel.map(f64::from), 1.0));
        let picture =
            Image::from_vec((80, 60), format, rays.map(|it| it as f32).collect()).unwrap();
        let options = UndistortOptions::from(&real).new_matrix(ideal.matrix()).size((40, 30));
        for device in devices() {
            let found = values(&undistort(&picture.to(device).unwrap(), &options).unwrap());
            for (pixel, ray) in pixels(40, 30).zip(found.as_chunks::<3>().0) {
                let ([x, y], [u, v]) = (pixel.map(f64::from), ideal.project(*ray));
                assert!((u - x).hypot(v - y) < 0.01, "{u}, {v} at {pixel:?}");
            }
        }
    }
}

#[test]
fn a_kept_map_follows_the_size_and_the_device() {
    let options = UndistortOptions::from(&camera(LensModel::BrownConrady, &[-0.2, 0.0, 0.0, 0.0]));
    let mut kept = Undistort::new(&options).unwrap();
    for size in [(80, 60), (1, 1), (80, 60)] {
        let picture = noise(size, PixelFormat::RGB8, 1);
        for device in devices() {
            let mut target = Image::zeros(size, PixelFormat::RGB8, device).unwrap();
            kept.apply_into(&picture.to(device).unwrap(), &mut target).unwrap();
            assert_same(&target, &undistort(&picture, &options).unwrap(), "kept");
        }
    }
}

#[test]
fn a_pinhole_changes_nothing_and_wild_lenses_give_the_border() {
    let picture = noise((40, 20), PixelFormat::RGB8, 1);
    for device in devices() {
        let picture = picture.to(device).unwrap();
        let run = |lens| undistort(&picture, &(&camera(LensModel::BrownConrady, lens)).into());
        assert_same(&run(&[]).unwrap(), &picture, "pinhole");
        assert!(values(&run(&[1e30, 1e300, 0.0, 0.0]).unwrap()).iter().all(|&it| it == 0.0));
    }
    let error = undistort(&picture, &UndistortOptions::default()).unwrap_err();
    assert!(error.to_string().starts_with("undistort: give the camera matrix"), "{error}");
}
