//! Video through the Rust interface. The Python tests check it against ffmpeg's own results.

use std::path::Path;
use std::time::Duration;

use lumat_core::testing::{assert_same, devices, noise, print_skip};
use lumat_core::{Color, Device, PixelFormat, Result, SampleType};
use lumat_io::names::{Pattern, is_video, without_passwords};
use lumat_io::{VideoCodec, VideoReadOptions, VideoReader, VideoWriteOptions, VideoWriter};

#[test]
fn lossless_frames_come_back_with_their_times() {
    if let Err(error) = lumat_io::ffmpeg_version() {
        return print_skip("tests of video", error);
    }
    let (folder, times) =
        (tempfile::tempdir().unwrap(), [0, 40, 65, 400].map(Duration::from_millis));
    let path = folder.path().join("-a:b.mkv");
    for device in devices() {
        for format in [PixelFormat::RGB8, PixelFormat::new(Color::Gray, SampleType::U16)] {
            let images = [0, 1, 2, 3].map(|seed| noise((37, 21), format, seed));
            let options = VideoWriteOptions::default().codec(VideoCodec::Ffv1);
            let mut writer = VideoWriter::create(&path, &options).unwrap();
            for (image, time) in images.iter().zip(times) {
                writer.write_at(&image.to(device).unwrap(), time).unwrap();
            }
            crate::assert_refused(writer.write(&noise((8, 8), format, 0)), "resize them");
            drop(writer);

            let options = VideoReadOptions::default().color(Color::None);
            let frames: Result<Vec<_>> =
                VideoReader::open(&path, device, &options).unwrap().collect();
            let frames = frames.unwrap();
            assert_eq!(Vec::from_iter(frames.iter().map(|it| it.timestamp)), times);
            frames
                .iter()
                .zip(&images)
                .for_each(|(it, image)| assert_same(&it.image, image, "ffv1"));
        }
    }
    assert_eq!(folder.path().read_dir().unwrap().count(), 1);
}

#[test]
fn pictures_are_read_in_the_order_of_their_numbers() {
    let folder = tempfile::tempdir().unwrap();
    let images = [2, 9, 10, 11].map(|number| {
        let image = noise((9, 7), PixelFormat::RGB8, number);
        lumat_io::imwrite(folder.path().join(format!("f{number}.png")), &image).unwrap();
        image
    });
    for name in [folder.path().join("f%d.png"), folder.path().into()] {
        let options = VideoReadOptions::default().fps(10);
        let mut reader = VideoReader::open(name, Device::Cpu, &options).unwrap();
        assert_eq!((reader.info().frames, reader.skip_frames(2).unwrap()), (Some(4), 2));
        let frame = reader.read().unwrap().unwrap();
        assert_eq!((frame.number, frame.timestamp), (2, Duration::from_millis(200)));
        assert_same(&frame.image, &images[2], "third");
        assert_eq!(reader.skip_frames(5).unwrap(), 1);
    }
}

#[test]
fn names_mean_what_they_look_like() {
    for name in ["a.MP4", "2", "/dev/video12", "rtsp://host/a", "f/%04d.png"] {
        assert!(is_video(name.as_ref()), "{name}");
    }
    for name in ["a.png", "50%done.txt", "a%20dog.png", ".", "@sample"] {
        assert!(!is_video(name.as_ref()), "{name}");
    }
    assert_eq!(Pattern::parse("a/b%03d.png".as_ref()).unwrap().path(7), Path::new("a/b007.png"));
    assert_eq!(without_passwords("rtsp://me:p@ss@host/a@b: no"), "rtsp://***@host/a@b: no");
}
