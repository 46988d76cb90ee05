//! Disparity in the forms of Middlebury and KITTI.

use lumat_core::testing::{assert_same, devices, image_of, values};
use lumat_core::{Color, Image, PixelFormat, SampleType};
use lumat_io::{imread, imwrite, read_disparity, write_disparity};

use crate::assert_refused;

const MAP: PixelFormat = PixelFormat::new(Color::Gray, SampleType::F32);
const NONE: f64 = f64::NAN;

fn row(values: &[f64]) -> Image {
    image_of((values.len(), 1), MAP, values)
}

#[test]
fn each_format_has_its_own_mark_for_missing() {
    let folder = tempfile::tempdir().unwrap();
    for device in devices() {
        let disparity = row(&[0.0, 20.25, 255.999, NONE, f64::NEG_INFINITY]).to(device).unwrap();
        let stored = |name: &str| {
            let path = folder.path().join(name);
            write_disparity(&path, &disparity).unwrap();
            (values(&imread(&path).unwrap()), read_disparity(&path, None).unwrap())
        };
        let (kitti, back) = stored("a.PNG");
        assert_eq!(kitti, [1.0, 5184.0, 65535.0, 0.0, 0.0]);
        assert_same(&back, &row(&[1.0 / 256.0, 20.25, 65535.0 / 256.0, NONE, NONE]), "png");
        for name in ["a.pfm", "a.npy", "a.tif"] {
            let (floats, back) = stored(name);
            let is_mark =
                |&it: &f64| if name == "a.pfm" { it == f64::INFINITY } else { it.is_nan() };
            assert!(floats[3..].iter().all(is_mark), "{name}: {floats:?}");
            assert_same(&back, &row(&[0.0, 20.25, 255.999, NONE, NONE]), name);
        }
    }
}

#[test]
fn what_a_format_cannot_hold_is_refused() {
    let folder = tempfile::tempdir().unwrap();
    let write = |name: &str, image: Image| write_disparity(folder.path().join(name), &image);
    assert_refused(write("a.png", row(&[1.0, 256.0])), "one here is 256; write .pfm");
    assert_refused(write("a.png", row(&[-0.5])), "one here is -0.5");
    assert_refused(write("a.jpg", row(&[1.0])), "a.jpg: disparity is written as");
    assert_refused(write("a.pfm", image_of((1, 1), PixelFormat::GRAY8, &[1.0])), "f32");
    assert_eq!(folder.path().read_dir().unwrap().count(), 0);
}

#[test]
fn integers_are_scaled_and_gray_may_come_as_colour() {
    let folder = tempfile::tempdir().unwrap();
    let read = |format: PixelFormat, samples: &[f64], scale| {
        let path = folder.path().join("truth.tiff");
        imwrite(&path, &image_of((2, 1), format, samples)).unwrap();
        read_disparity(path, scale)
    };
    let rgba = [0.0, 0.0, 0.0, 255.0, 10.0, 10.0, 10.0, 255.0];
    let (gray16, signed) = (MAP.with_sample(SampleType::U16), MAP.with_sample(SampleType::I16));
    for (found, expected) in [
        (read(PixelFormat::GRAY8, &[0.0, 10.0], None), 10.0),
        (read(PixelFormat::RGBA8, &rgba, Some(4.0)), 2.5),
        (read(gray16, &[0.0, 40.0], Some(16.0)), 2.5),
        (read(MAP.with_sample(SampleType::F64), &[NONE, -10.0], Some(2.0)), -5.0),
    ] {
        assert_same(&found.unwrap(), &row(&[NONE, expected]), "the truth");
    }
    assert_refused(read(PixelFormat::RGB8, &rgba[..6], None), "a colour picture");
    assert_refused(read(signed, &[0.0, 16.0], None), "disparity_from_x16");
    assert_refused(read(gray16, &[0.0, 16.0], Some(0.0)), "positive");
}
