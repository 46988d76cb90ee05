use lumat_core::testing::{Random, devices, noise, values};
use lumat_core::{Color, PixelFormat, SampleType};

use super::*;

#[test]
fn each_image_holds_one_channel() {
    let mut random = Random::new(1);
    for sample in [SampleType::U8, SampleType::F16, SampleType::I32] {
        for channels in 1..=4 {
            let format = PixelFormat::from_channels(channels, sample).unwrap();
            let image = noise(random.size(), format, random.bits());
            for device in devices() {
                let planes = split(&image.to(device).unwrap(), &Split::default()).unwrap();
                assert_eq!(planes.len(), channels);
                for (channel, plane) in planes.iter().enumerate() {
                    let samples = values(&image).into_iter().skip(channel).step_by(channels);
                    assert_eq!(values(plane), samples.collect::<Vec<_>>(), "{format}");
                    assert_eq!(plane.format(), PixelFormat::new(Color::Gray, sample));
                }
            }
        }
    }
}

#[test]
fn targets_are_filled_and_counted() {
    let image = Image::from_vec((2, 1), PixelFormat::RGB8, vec![1u8, 2, 3, 4, 5, 6]).unwrap();
    for device in devices() {
        let image = image.to(device).unwrap();
        let mut planes =
            [(); 3].map(|()| Image::empty((2, 1), PixelFormat::GRAY8, device).unwrap());
        split_into(&image, &mut planes, &Split::default()).unwrap();
        assert_eq!(planes.each_ref().map(values), [[1.0, 4.0], [2.0, 5.0], [3.0, 6.0]]);
        let error = split_into(&image, &mut planes[..2], &Split::default()).unwrap_err();
        assert_eq!(error.to_string(), "split: rgb u8 needs 3 target(s), not 2");
    }
}

#[test]
fn subsampled_video_is_refused() {
    let image = noise((4, 4), PixelFormat::new(Color::Nv12, SampleType::U8), 1);
    let message = split(&image, &Split::default()).unwrap_err().to_string();
    assert!(message.starts_with("split: nv12 is subsampled"), "{message}");
}
