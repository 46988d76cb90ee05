use lumat_core::testing::{devices, image_of};
use lumat_core::{Color, Image, PixelFormat, Rect, SampleType};
use lumat_io::write_ply;

use crate::assert_refused;

const HEADER: &str = "ply\nformat binary_little_endian 1.0\nelement vertex 2\n\
                      property float x\nproperty float y\nproperty float z\n";
const COLORS: &str = "property uchar red\nproperty uchar green\nproperty uchar blue\n";

/// Its last column is outside the view that is written.
fn points() -> Image {
    let (missing, far) = ([f64::NAN; 3], [0.0, f64::INFINITY, 1.0]);
    let points = [missing, [1.0, 2.0, 3.0], [9.0; 3], [-4.0, 0.5, 6.0], far, [9.0; 3]];
    image_of((3, 2), PixelFormat::new(Color::Rgb, SampleType::F32), points.as_flattened())
}

#[test]
fn vertices_come_in_pixel_order_without_the_missing_ones() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("cloud.PLY");
    let [first, second] =
        [[1.0f32, 2.0, 3.0], [-4.0, 0.5, 6.0]].map(|it| it.map(f32::to_le_bytes).concat());
    let levels: Vec<_> = (1..=12).map(f64::from).collect();
    let gray =
        |sample, values: [f64; 4]| image_of((2, 2), PixelFormat::new(Color::Gray, sample), &values);
    for device in devices() {
        let whole = points().to(device).unwrap();
        let points = whole.crop(Rect::new(0, 0, 2, 2)).unwrap();
        for (colors, [one, two]) in [
            (image_of((2, 2), PixelFormat::RGB8, &levels), [[4, 5, 6], [7, 8, 9]]),
            (image_of((2, 2), PixelFormat::BGR8, &levels), [[6, 5, 4], [9, 8, 7]]),
            (gray(SampleType::U16, [0.0, 65535.0, 2570.0, 0.0]), [[255; 3], [10; 3]]),
            (gray(SampleType::F32, [0.0, 1.0, 0.2, 0.0]), [[255; 3], [51; 3]]),
        ] {
            write_ply(&path, points, Some(colors.to(device).unwrap().view())).unwrap();
            let header = format!("{HEADER}{COLORS}end_header\n");
            let expected = [header.as_bytes(), &first, &one, &second, &two].concat();
            assert_eq!(std::fs::read(&path).unwrap(), expected);
        }
        write_ply(&path, points, None).unwrap();
        let expected = [HEADER.as_bytes(), b"end_header\n", &first, &second].concat();
        assert_eq!(std::fs::read(&path).unwrap(), expected);
    }
    assert_eq!(folder.path().read_dir().unwrap().count(), 1);
}

#[test]
fn what_is_no_cloud_is_refused_and_leaves_no_file() {
    let folder = tempfile::tempdir().unwrap();
    let (path, gray) = (folder.path().join("cloud.ply"), crate::noise((2, 2), PixelFormat::GRAY8));
    assert_refused(write_ply(&path, &gray, None), "three channels of f32");
    assert_refused(write_ply(&path, &points(), Some(gray.view())), "3x2, and their colours 2x2");
    assert_refused(write_ply(path.with_extension("png"), &points(), None), "written as .ply");
    assert_eq!(folder.path().read_dir().unwrap().count(), 0);
}
