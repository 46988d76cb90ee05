//! What is written reads back, and what would not is refused.

use std::fs;

use lumat_core::testing::{assert_close, devices, values};
use lumat_core::{Color, Device, Image, PixelFormat, Rect, SampleType, copy_into};
use lumat_io::{FileFormat, PngCompression, WriteOptions, imencode, imread, imwrite};

use crate::{assert_refused, decode, encode, noise, picture_formats};

#[test]
fn lossless_formats_return_every_sample_or_refuse() {
    use FileFormat::*;
    // How many of the 32 pixel formats each one holds.
    let held = [
        (Png, 8),
        (Tiff, 32),
        (WebP, 4),
        (Bmp, 4),
        (Pnm, 4),
        (Pgm, 2),
        (Ppm, 4),
        (Pam, 8),
        (Pfm, 2),
        (Npy, 32),
    ];
    for (format, count) in held {
        for size in [(1, 1), (17, 9), (2, 33)] {
            let mut written = 0;
            for image in picture_formats().map(|pixels| noise(size, pixels)) {
                let Ok(file) = encode(&image, format) else { continue };
                let (back, mut expected) = (decode(&file).unwrap(), values(&image));
                if back.channels() == image.channels() + 2 {
                    // The format has no gray.
                    let pixels = expected.chunks(image.channels());
                    expected = pixels.flat_map(|pixel| [&[pixel[0]; 2], pixel].concat()).collect();
                }
                assert_eq!((back.size(), back.sample()), (image.size(), image.sample()));
                assert_eq!(values(&back), expected, "{} as {format}", image.format());
                written += 1;
            }
            assert_eq!(written, count, "{format}");
        }
    }
}

#[test]
fn long_and_many_stripped_images_survive() {
    for size in [(600_000, 1), (1, 600_000), (1100, 1000)] {
        let image = noise(size, PixelFormat::GRAY8.with_sample(SampleType::U16));
        for format in [FileFormat::Png, FileFormat::Tiff, FileFormat::Pgm] {
            let back = decode(&encode(&image, format).unwrap()).unwrap();
            assert!(back.to_vec::<u16>().unwrap() == image.to_vec::<u16>().unwrap(), "{format}");
        }
    }
}

#[test]
fn simple_formats_have_the_specified_bytes() {
    let depth =
        Image::from_vec((2, 1), PixelFormat::GRAY8.with_sample(SampleType::U16), vec![1u16, 512])
            .unwrap();
    assert_eq!(encode(&depth, FileFormat::Pgm).unwrap(), b"P5\n2 1\n65535\n\0\x01\x02\0");
    let array = encode(&depth, FileFormat::Npy).unwrap();
    let header =
        b"\x93NUMPY\x01\0\x76\0{'descr': '<u2', 'fortran_order': False, 'shape': (1, 2), }  ";
    assert!(array.starts_with(header));
    assert_eq!(&array[127..], b"\n\x01\0\0\x02");
    let mask = Image::from_vec((3, 1), PixelFormat::GRAY8, vec![0u8, 255, 0]).unwrap();
    assert_eq!(encode(&mask, FileFormat::Pbm).unwrap(), b"P4\n3 1\n\xa0");
}

#[test]
fn jpeg_quality_and_png_compression_take_effect() {
    let ramp = (0..64 * 48)
        .flat_map(|pixel| [pixel % 64 * 4, pixel / 64 * 5, 90])
        .map(|value| value as u8);
    let image = Image::from_vec((64, 48), PixelFormat::RGB8, ramp.collect()).unwrap();
    let jpeg = |quality| {
        imencode(&image, FileFormat::Jpeg, &WriteOptions::default().jpeg_quality(quality))
    };
    assert_close(&decode(&jpeg(95).unwrap()).unwrap(), &image, 4.0, "quality 95");
    assert!(jpeg(20).unwrap().len() < jpeg(95).unwrap().len());
    assert_refused(jpeg(0), "from 1 to 100");
    assert_refused(jpeg(257), "from 1 to 100");

    let lengths = [PngCompression::None, PngCompression::Fast, PngCompression::Best].map(|level| {
        let file =
            imencode(&image, FileFormat::Png, &WriteOptions::default().png_compression(level))
                .unwrap();
        assert_eq!(values(&decode(&file).unwrap()), values(&image));
        file.len()
    });
    assert!(lengths[0] > lengths[1] && lengths[1] > lengths[2], "{lengths:?}");
}

#[test]
fn only_bgr_in_picture_files_is_reordered() {
    for (color, format, expected) in [
        (Color::Bgr, FileFormat::Png, &[3, 2, 1][..]),
        (Color::Bgr, FileFormat::Bmp, &[3, 2, 1]),
        (Color::Bgra, FileFormat::Tiff, &[3, 2, 1, 4]),
        (Color::Bgr, FileFormat::Npy, &[1, 2, 3]),
        (Color::Hsv, FileFormat::Png, &[1, 2, 3]),
    ] {
        let pixel = [1u8, 2, 3, 4][..expected.len()].to_vec();
        let image =
            Image::from_vec((1, 1), PixelFormat::new(color, SampleType::U8), pixel).unwrap();
        let back = decode(&encode(&image, format).unwrap()).unwrap();
        assert_eq!(back.to_vec::<u8>().unwrap(), expected, "{color} as {format}");
    }
}

#[test]
fn views_and_pinned_images_of_any_device_are_written_like_a_packed_copy() {
    let (image, rect) = (noise((23, 9), PixelFormat::BGR8), Rect::new(3, 1, 17, 7));
    let packed = image.crop(rect).unwrap().to(Device::Cpu).unwrap();
    for device in devices() {
        let on_device = image.to(device).unwrap();
        let view = on_device.crop(rect).unwrap();
        for format in [FileFormat::Png, FileFormat::Jpeg, FileFormat::Bmp, FileFormat::Npy] {
            let expected = encode(&packed, format).unwrap();
            assert_eq!(imencode(view, format, &WriteOptions::default()).unwrap(), expected);
            let mut pinned = Image::pinned(rect.size(), image.format(), device).unwrap();
            copy_into(view, &mut pinned).unwrap();
            assert_eq!(encode(&pinned, format).unwrap(), expected, "{format} from {device}");
        }
    }
}

#[test]
fn video_formats_are_arrays_in_the_layout_of_opencv() {
    let frame = |size, color, bytes: u8| {
        Image::from_vec(size, PixelFormat::new(color, SampleType::U8), (0..bytes).collect())
            .unwrap()
    };
    for (color, bytes, rows, channels) in
        [(Color::Nv12, 12, 3, 1), (Color::I420, 12, 3, 1), (Color::Yuyv, 16, 2, 2)]
    {
        let array =
            decode(&encode(&frame((4, 2), color, bytes), FileFormat::Npy).unwrap()).unwrap();
        assert_eq!((array.width(), array.height(), array.channels()), (4, rows, channels));
        assert_eq!(array.to_vec::<u8>().unwrap(), (0..bytes).collect::<Vec<_>>());
    }
    assert_refused(encode(&frame((5, 3), Color::Nv12, 27), FileFormat::Npy), "odd side");
    assert_refused(encode(&frame((4, 2), Color::Nv12, 12), FileFormat::Png), "`color to=rgb`");
}

#[test]
fn refusals_name_the_remedy() {
    use SampleType::{F32, U8, U16};
    for (size, color, sample, format, remedy) in [
        (
            (2, 2),
            Color::Gray,
            F32,
            FileFormat::Png,
            "`convert type=u8 scale=255`, or write .tiff or .npy",
        ),
        ((2, 2), Color::Gray, SampleType::I32, FileFormat::Png, "`normalize type=u8`"),
        ((2, 2), Color::Rgb, U16, FileFormat::Jpeg, "`convert type=u8 scale=255/65535`"),
        ((2, 2), Color::Rgba, U8, FileFormat::Jpeg, "`color to=rgb`, or write .png"),
        ((2, 2), Color::Rgb, U8, FileFormat::Pgm, "`color to=gray`"),
        ((2, 2), Color::Gray, U8, FileFormat::Pfm, "`convert type=f32"),
        ((2, 2), Color::Gray, U8, FileFormat::Pbm, "`threshold"),
        ((16_384, 1), Color::Rgb, U8, FileFormat::WebP, "at most 16383 pixels a side"),
        ((1, 65_501), Color::Gray, U8, FileFormat::Jpeg, "at most 65500 pixels a side"),
    ] {
        assert_refused(encode(&noise(size, PixelFormat::new(color, sample)), format), remedy);
    }
    for (size, format) in [((16_383, 1), FileFormat::WebP), ((1, 65_500), FileFormat::Jpeg)] {
        let file = encode(&noise(size, PixelFormat::RGB8), format).unwrap();
        assert_eq!(decode(&file).unwrap().size(), size.into());
    }
}

#[test]
fn the_extension_picks_the_format_in_any_case() {
    for &format in FileFormat::ALL {
        let name = format!("a.b.{}", format.extension().to_uppercase());
        assert_eq!(FileFormat::from_path(name).unwrap(), format);
    }
    assert_eq!(FileFormat::from_path("a.JPeg").unwrap(), FileFormat::Jpeg);
    assert_eq!(FileFormat::from_path("a.tif").unwrap(), FileFormat::Tiff);
    assert_refused(FileFormat::from_path("a.gif"), "use one of .png, .jpg");
    assert_refused(FileFormat::from_path("png"), "names no image format");
}

#[test]
fn a_file_is_read_by_content_and_replaced_whole_or_not_at_all() {
    let folder = tempfile::tempdir().unwrap();
    let (png, pbm) = (folder.path().join("絵 1.PNG"), folder.path().join("wrong.pbm"));
    let image = noise((7, 5), PixelFormat::GRAY8);
    imwrite(&png, &noise((3, 3), PixelFormat::RGB8)).unwrap();
    imwrite(&png, &image).unwrap();
    fs::rename(&png, &pbm).unwrap();

    // This fails once the temporary file exists.
    assert_refused(imwrite(&pbm, &image), "wrong.pbm");
    assert_eq!(values(&imread(&pbm).unwrap()), values(&image));
    assert_eq!(folder.path().read_dir().unwrap().count(), 1);
    assert_refused(imwrite(folder.path().join("missing/a.png"), &image), "its folder");
}

#[cfg(unix)]
#[test]
fn permissions_are_those_of_an_ordinary_write() {
    use std::os::unix::fs::PermissionsExt;
    let folder = tempfile::tempdir().unwrap();
    let (path, plain) = (folder.path().join("a.png"), folder.path().join("plain"));
    let mode = |path| fs::metadata(path).unwrap().permissions().mode() & 0o777;
    let image = noise((2, 2), PixelFormat::GRAY8);
    fs::write(&plain, "").unwrap();
    imwrite(&path, &image).unwrap();
    assert_eq!(mode(&path), mode(&plain));

    fs::set_permissions(&path, fs::Permissions::from_mode(0o600)).unwrap();
    imwrite(&path, &image).unwrap();
    assert_eq!(mode(&path), 0o600);
    fs::set_permissions(&path, fs::Permissions::from_mode(0o444)).unwrap();
    assert_refused(imwrite(&path, &image), "read-only");
}

#[test]
fn jpeg_strips_join_without_a_trace() {
    // The widest has too many units for an interval of the usual height.
    for (width, height) in [(35, 1300), (16, 256), (40_000, 200)] {
        for (format, quality) in
            [(PixelFormat::GRAY8, 95), (PixelFormat::RGB8, 95), (PixelFormat::RGB8, 80)]
        {
            let mut image = Image::zeros((width, height), format, Device::Cpu).unwrap();
            image
                .rows_mut::<u8>()
                .unwrap()
                .enumerate()
                .for_each(|(y, row)| row.fill((y as u8).abs_diff(128)));
            let options = WriteOptions::default().jpeg_quality(quality);
            let read = decode(&imencode(&image, FileFormat::Jpeg, &options).unwrap()).unwrap();
            let pairs = read.to_vec::<u8>().unwrap().into_iter().zip(image.to_vec::<u8>().unwrap());
            assert_eq!(read.size(), image.size());
            assert!(
                pairs.map(|(a, b)| a.abs_diff(b)).max() <= Some(2),
                "{width}x{height} {format}"
            );
        }
    }
}
