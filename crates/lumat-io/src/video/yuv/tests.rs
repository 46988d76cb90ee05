use lumat_core::testing::{
    assert_close, assert_same, devices, image_of, noise, rehearsing, values,
};
use lumat_core::{Color, Device, Image, PixelFormat, SampleType, Size, YuvMatrix, YuvRange};
use lumat_imgproc::operations::{ConvertColor, color};

use super::{Encoding, Planes, of_rgb, to_rgb};

const HD: Encoding =
    Encoding { matrix: YuvMatrix::Bt709, range: YuvRange::Limited, bits: 10, padding: 0 };

fn rgb_of(planes: &[Image; 3], encoding: Encoding) -> Image {
    to_rgb(Planes::apart(planes.each_ref().map(Image::view)), encoding).unwrap()
}

#[test]
fn colour_bars_have_the_levels_of_the_standard() {
    let format = PixelFormat::new(Color::Rgb, SampleType::U16);
    for (bar, levels) in [
        ([1.0, 1.0, 1.0], [940.0, 512.0, 512.0]),
        ([0.0, 0.0, 0.0], [64.0, 512.0, 512.0]),
        ([1.0, 0.0, 0.0], [250.0, 409.0, 960.0]),
        ([0.0, 1.0, 0.0], [691.0, 167.0, 105.0]),
        ([0.0, 0.0, 1.0], [127.0, 960.0, 471.0]),
    ] {
        let pixel = image_of((1, 1), format, &bar.map(|it| it * 65535.0));
        for device in devices() {
            let planes = of_rgb(pixel.to(device).unwrap().view(), Size::new(1, 1), HD).unwrap();
            assert_eq!(planes.each_ref().map(|it| values(it)[0]), levels);
            assert_close(&rgb_of(&planes, HD), &pixel, 128.0, "back");
        }
    }
}

#[test]
fn chroma_is_the_mean_and_edges_repeat() {
    let encoding =
        Encoding { matrix: YuvMatrix::Bt601, range: YuvRange::Full, bits: 8, padding: 0 };
    let blues = image_of((3, 1), PixelFormat::RGB8, &[0., 0., 200., 0., 0., 0., 0., 0., 100.]);
    for device in devices() {
        let [luma, u, _] =
            of_rgb(blues.to(device).unwrap().view(), (4, 2).into(), encoding).unwrap();
        assert_eq!(values(&luma), [23.0, 0.0, 11.0, 11.0].repeat(2));
        assert_eq!(values(&u), [178.0, 178.0]);
    }
}

#[test]
fn pairs_become_what_the_color_operation_gives() {
    for (&matrix, &range) in YuvMatrix::ALL.iter().zip(YuvRange::ALL.iter().cycle()) {
        let format = PixelFormat::new(Color::Nv12, SampleType::U8).with_encoding(matrix, range);
        let frame = noise((37, 21), format, 1);
        let expected = color(&frame, &ConvertColor::default().to(Color::Rgb)).unwrap();
        for device in devices() {
            let frame = frame.to(device).unwrap();
            let pairs = frame.view().plane(1).unwrap().reshape((38, 11), 1).unwrap();
            let planes = Planes::paired(frame.view().plane(0).unwrap(), pairs);
            let found = to_rgb(planes, Encoding { matrix, range, bits: 8, padding: 0 }).unwrap();
            assert_close(&found, &expected, 1.0, "nv12");
        }
    }
}

#[test]
fn devices_are_equal() {
    for encoding in [HD, Encoding { bits: 8, ..HD }] {
        let rgb = noise((613, 415), PixelFormat::new(Color::Rgb, encoding.sample()), 2);
        let there_and_back = |device: Device| {
            let planes = of_rgb(rgb.to(device).unwrap().view(), rgb.size(), encoding).unwrap();
            rgb_of(&planes, encoding)
        };
        rehearsing(|| drop(there_and_back(Device::Cpu)));
        for device in devices() {
            assert_same(&there_and_back(device), &there_and_back(Device::Cpu), "yuv");
        }
    }
}
