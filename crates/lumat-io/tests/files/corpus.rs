//! Public test pictures, found through `LUMAT_TEST_DATA`.

use std::path::PathBuf;

use lumat_core::testing::{test_data, values};
use lumat_core::{Size, with_sample_type};
use lumat_io::{FileFormat, imread};

use crate::damage;

/// The pictures of a folder under `formats`, in order of name.
fn pictures(folder: &str) -> Option<Vec<PathBuf>> {
    let entries = test_data("formats")?.join(folder).read_dir().unwrap();
    let mut paths: Vec<_> = entries.map(|entry| entry.unwrap().path()).collect();
    paths.retain(|path| FileFormat::from_path(path).is_ok());
    paths.sort();
    assert!(!paths.is_empty());
    Some(paths)
}

/// Each sum is the CRC-32 of `WIDTHxHEIGHT` and the little-endian samples of every picture in turn,
/// as decoded by OpenCV, or by Pillow or PyPNG where OpenCV fails or changes the channels.
#[test]
fn pixels_equal_those_of_other_decoders() {
    for (folder, count, expected) in [
        ("bmp", 12, 0xbe7c_9991),
        ("exif", 8, 0xcf59_70e1),
        ("jpeg", 24, 0x99bf_8504),
        ("pngsuite", 160, 0xaccd_21b2),
        ("pnm", 3, 0xbe79_3160),
        ("tiff", 4, 0x0f51_7b73),
        ("webp", 5, 0x9c89_1ad6),
    ] {
        let Some(paths) = pictures(folder) else { return };
        let mut sum = crc32fast::Hasher::new();
        for path in &paths {
            let image = imread(path).unwrap();
            sum.update(image.size().to_string().as_bytes());
            with_sample_type!(image.sample(), T => {
                sum.update(bytemuck::cast_slice(&image.to_vec::<T>().unwrap()));
            });
        }
        assert_eq!((paths.len(), sum.finalize()), (count, expected), "{folder}");
    }
}

#[test]
fn every_orientation_shows_the_same_landscape() {
    let Some(paths) = pictures("exif") else { return };
    let first = values(&imread(&paths[0]).unwrap());
    for path in &paths {
        // The pictures differ in their digit and their JPEG noise.
        let image = imread(path).unwrap();
        assert_eq!(image.size(), Size::new(180, 120));
        let differences =
            first.iter().zip(values(&image)).map(|(first, other)| (first - other).abs());
        let mean = differences.sum::<f64>() / first.len() as f64;
        assert!(mean < 10.0, "{path:?}: {mean}");
    }
}

#[test]
fn unknown_disparities_stay_infinite() {
    let Some(paths) = pictures("pnm") else { return };
    let disparity = imread(paths[0].with_file_name("motorcycle_disp_crop.pfm")).unwrap();
    assert_eq!(values(&disparity).iter().filter(|value| value.is_infinite()).count(), 10);
}

#[test]
fn cut_or_corrupted_copies_do_no_harm() {
    for folder in ["bmp", "exif", "jpeg", "pngsuite", "pnm", "tiff", "webp"] {
        for path in pictures(folder).unwrap_or_default() {
            let (file, name) = (std::fs::read(&path).unwrap(), path.display().to_string());
            damage::check_cuts(&file, &name, file.len().div_ceil(40));
            damage::check_corruptions(&file, &name, 30);
        }
    }
}
