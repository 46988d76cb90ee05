//! EXIF orientation and ICC profiles.

use lumat_core::testing::values;
use lumat_core::{Color, Image, PixelFormat, SampleType, Size};
use lumat_io::{FileFormat, ReadOptions, WriteOptions, imread_with_profile, imwrite_with};
use tiff::tags::Tag;

use crate::{decode, encode, noise, tiff};

const WIDTH: usize = 70;
const HEIGHT: usize = 35;

fn exif(orientation: u8) -> Vec<u8> {
    [&b"MM\0\x2a\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01\0"[..], &[orientation], &[0; 6]].concat()
}

/// An RGB picture with `orientation`, in each format that has the tag.
fn tagged_files(rgb: &[u8], orientation: u8) -> [Vec<u8>; 4] {
    let (width, height, exif) = (WIDTH as u32, HEIGHT as u32, exif(orientation));
    let (mut png, mut jpeg, mut webp) = (Vec::new(), Vec::new(), Vec::new());

    let mut encoder = png::Encoder::new(&mut png, width, height);
    encoder.set_color(png::ColorType::Rgb);
    let mut writer = encoder.write_header().unwrap();
    writer.write_image_data(rgb).unwrap();
    writer.write_chunk(png::chunk::eXIf, &exif).unwrap();
    writer.finish().unwrap();

    let mut encoder = jpeg_encoder::Encoder::new(&mut jpeg, 95);
    encoder.add_exif_metadata(&exif).unwrap();
    encoder.encode(rgb, width as u16, height as u16, jpeg_encoder::ColorType::Rgb).unwrap();

    let mut encoder = image_webp::WebPEncoder::new(&mut webp);
    encoder.set_exif_metadata([b"Exif\0\0", &exif[..]].concat());
    encoder.encode(rgb, width, height, image_webp::ColorType::Rgb8).unwrap();

    let tags: [(_, &[u16]); 4] = [
        (Tag::PhotometricInterpretation, &[2]),
        (Tag::BitsPerSample, &[8; 3]),
        (Tag::SamplesPerPixel, &[3]),
        (Tag::Orientation, &[orientation.into()]),
    ];
    [png, jpeg, webp, tiff((width, height), &tags, &[rgb])]
}

/// Where the stored pixel (x, y) is seen.
fn seen_at(x: usize, y: usize, orientation: u8) -> (usize, usize) {
    let (from_right, from_bottom) = (WIDTH - 1 - x, HEIGHT - 1 - y);
    match orientation {
        2 => (from_right, y),
        3 => (from_right, from_bottom),
        4 => (x, from_bottom),
        5 => (y, x),
        6 => (from_bottom, x),
        7 => (from_bottom, from_right),
        8 => (y, from_right),
        _ => (x, y),
    }
}

#[test]
fn orientation_is_applied_once() {
    let rgb = noise((WIDTH, HEIGHT), PixelFormat::RGB8).to_vec::<u8>().unwrap();
    let stored = tagged_files(&rgb, 1).map(|file| decode(&file).unwrap());
    for orientation in 0..=9 {
        for (file, stored) in tagged_files(&rgb, orientation).iter().zip(&stored) {
            let seen = decode(file).unwrap();
            let size =
                if (5..=8).contains(&orientation) { (HEIGHT, WIDTH) } else { (WIDTH, HEIGHT) };
            assert_eq!(seen.size(), Size::from(size));
            let seen_rows = seen.rows::<u8>().unwrap();
            for (y, row) in stored.rows::<u8>().unwrap().enumerate() {
                for (x, pixel) in row.chunks(3).enumerate() {
                    let (x, y) = seen_at(x, y, orientation);
                    assert_eq!(&seen_rows[y][x * 3..][..3], pixel, "orientation {orientation}");
                }
            }
            let again = decode(&encode(&seen, FileFormat::Png).unwrap()).unwrap();
            assert_eq!((again.size(), values(&again)), (seen.size(), values(&seen)));
        }
    }
}

#[test]
fn a_profile_is_carried_only_with_the_colours_that_it_describes() {
    let folder = tempfile::tempdir().unwrap();
    // Longer than one JPEG segment.
    let profile = |space: &[u8]| [&[0; 16], space, &[7; 70_000]].concat();
    let image = |color| noise((5, 4), PixelFormat::new(color, SampleType::U8));
    for extension in ["png", "jpg", "tiff", "webp"] {
        let path = folder.path().join("picture").with_extension(extension);
        let is_carried = |image: Image, space: &[u8]| {
            imwrite_with(&path, &image, &WriteOptions::default().icc_profile(profile(space)))
                .unwrap();
            let (_, found) = imread_with_profile(&path, &ReadOptions::default()).unwrap();
            found.inspect(|found| assert!(*found == profile(space))).is_some()
        };
        assert!(is_carried(image(Color::Rgb), b"RGB "), "{extension}");
        assert!(is_carried(image(Color::Bgr), b"RGB "), "{extension}");
        assert_eq!(is_carried(image(Color::Gray), b"GRAY"), extension != "webp");
        assert!(!is_carried(image(Color::Rgb), b"GRAY"), "{extension}");
        assert!(!is_carried(image(Color::Rgb), b"CMYK"), "{extension}");
        assert!(!is_carried(image(Color::Gray), b"RGB "), "{extension}");
        assert!(!is_carried(image(Color::Lab), b"RGB "), "{extension}");
    }
}
