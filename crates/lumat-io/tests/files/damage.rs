//! Files that are cut short, corrupted, too large, or no pictures at all.

use lumat_core::testing::{Random, values};
use lumat_core::{ErrorKind, PixelFormat, SampleType};
use lumat_io::{FileFormat, ReadOptions, imdecode, imread};
use tiff::tags::Tag;

use crate::{assert_refused, bmp, decode, encode, noise, npy, tiff};

/// A cut file is refused, unless all that it lost was padding.
pub fn check_cuts(file: &[u8], name: &str, step: usize) {
    let whole = values(&decode(file).unwrap());
    for length in (0..file.len()).step_by(step).chain(file.len() - 4..file.len()) {
        match decode(&file[..length]) {
            Ok(image) => assert!(values(&image) == whole, "{name} cut to {length} bytes"),
            Err(error) => {
                assert_eq!(error.kind(), ErrorKind::Decode, "{name} at {length}: {error}");
                assert!(!error.to_string().contains("panicked"), "{name} cut to {length} bytes");
            }
        }
    }
}

/// Most formats have no checksum, so a corrupted file may well give a picture.
pub fn check_corruptions(file: &[u8], name: &str, rounds: usize) {
    let (mut random, options) =
        (Random::new(file.len() as u64), ReadOptions::default().max_pixels(1 << 20));
    for round in 0..rounds {
        let mut file = file.to_vec();
        for _ in 0..=random.below(3) {
            // Headers are at the start, or for TIFF at the end.
            let near = random.below(file.len().min(160));
            let at = [near, file.len() - 1 - near, random.below(file.len())][random.below(3)];
            file[at] = [0, 255, random.below(9), random.below(256)][random.below(4)] as u8;
        }
        match imdecode(&file, &options) {
            Ok(image) => assert!(image.size().area() <= 1 << 20),
            Err(error) => assert!(!error.to_string().contains("panicked"), "{name}, round {round}"),
        }
    }
}

/// A 19x11 file of each format.
fn one_of_each() -> impl Iterator<Item = (FileFormat, Vec<u8>)> {
    FileFormat::ALL.iter().map(|&format| {
        let mut image = match format {
            FileFormat::Pbm | FileFormat::Pgm => noise((19, 11), PixelFormat::GRAY8),
            FileFormat::Pfm => noise((19, 11), PixelFormat::RGB8.with_sample(SampleType::F32)),
            FileFormat::Flo => noise((19, 11), PixelFormat::pairs(SampleType::F32)),
            _ => noise((19, 11), PixelFormat::RGB8),
        };
        if format == FileFormat::Pbm {
            image
                .rows_mut::<u8>()
                .unwrap()
                .flatten()
                .for_each(|sample| *sample = *sample / 128 * 255);
        }
        (format, encode(&image, format).unwrap())
    })
}

#[test]
fn a_file_cut_at_any_length_is_refused() {
    for (format, file) in one_of_each() {
        check_cuts(&file, format.name(), 1);
        assert_refused(decode(&file[..file.len() * 3 / 4]), "cut short");
    }
}

#[test]
fn corruption_never_panics() {
    one_of_each().for_each(|(format, file)| check_corruptions(&file, format.name(), 1000));
}

#[test]
fn a_jpeg_that_ends_early_is_not_filled_with_gray() {
    let file = encode(&noise((64, 64), PixelFormat::RGB8), FileFormat::Jpeg).unwrap();
    assert_refused(decode(&[&file[..file.len() / 2], b"\xff\xd9"].concat()), "cut short");
}

#[test]
fn stray_bytes_in_a_jpeg_are_harmless() {
    let file = encode(&noise((16, 16), PixelFormat::RGB8), FileFormat::Jpeg).unwrap();
    let tables = file.windows(2).position(|marker| marker == b"\xff\xdb").unwrap();
    let untidy = [&file[..tables], b"stray bytes", &file[tables..], b"and a trailer"].concat();
    assert_eq!(values(&decode(&untidy).unwrap()), values(&decode(&file).unwrap()));
}

#[test]
fn the_pixel_limit_is_exact() {
    for (format, file) in one_of_each() {
        let read = |limit| imdecode(&file, &ReadOptions::default().max_pixels(limit));
        assert!(read(19 * 11).is_ok(), "{format}");
        assert_refused(read(19 * 11 - 1), "19x11, past the limit of 208 pixels");
    }
}

/// Files of a few hundred bytes at most that claim to be `side` pixels square.
fn boasts(side: u16) -> Vec<Vec<u8>> {
    let mut png = Vec::new();
    let mut writer = png::Encoder::new(&mut png, side.into(), side.into()).write_header().unwrap();
    writer.write_chunk(png::chunk::IDAT, &[0x78, 0x9c, 0]).unwrap();
    drop(writer);
    let mut jpeg = encode(&noise((8, 8), PixelFormat::GRAY8), FileFormat::Jpeg).unwrap();
    let frame = jpeg.windows(2).position(|marker| marker == b"\xff\xc0").unwrap();
    jpeg[frame + 5..frame + 9].copy_from_slice(&side.to_be_bytes().repeat(2));
    let gray: [(_, &[u16]); 2] =
        [(Tag::PhotometricInterpretation, &[1]), (Tag::BitsPerSample, &[8])];
    vec![
        png,
        jpeg,
        tiff((side.into(), side.into()), &gray, &[&[0]]),
        bmp((side.into(), side.into()), 24, 0, &[], &[0]),
        npy(1, "'<f8'", false, &format!("({side}, {side}, 4)"), &[0]),
        format!("P1 {side} {side} 0").into(),
        format!("P6 {side} {side} 255 0").into(),
        format!("PF {side} {side} -1 0").into(),
    ]
}

#[test]
fn a_tiny_file_cannot_claim_a_huge_picture() {
    for file in boasts(60_000) {
        assert_refused(decode(&file), "60000x60000, past the limit of 500000000 pixels");
    }
    for file in boasts(20_000) {
        assert_refused(decode(&file), "bytes cannot hold 20000x20000 pixels");
    }
    let webp = b"RIFF\x12\0\0\0WEBPVP8L\x05\0\0\0\x2f\xfe\xbf\xff\x0f\0";
    assert_refused(imdecode(webp, &ReadOptions::default().max_pixels(1 << 20)), "16383x16383");
    assert_refused(decode(b"P5 4294967296 4294967296 255 0"), "past the limit");
    assert_refused(decode(b"P5 0 7 255 "), "no pixels");
}

#[test]
fn other_files_are_named_for_what_they_are() {
    assert_refused(decode(b""), "empty");
    assert_refused(decode(b"GIF89a"), "not a PNG, JPEG");
    let folder = tempfile::tempdir().unwrap();
    assert_refused(imread(folder.path()), "folder");
    let missing = imread(folder.path().join("missing.png"));
    assert_eq!(missing.as_ref().unwrap_err().kind(), ErrorKind::Io);
    assert_refused(missing, "missing.png");
}
