use lumat_core::testing::{assert_same, devices, noise, values};
use lumat_core::{Device, Image, PixelFormat, SampleType};

use super::*;
use crate::{Rotate, rotate};

/// Checks every way of moving the pixels of `image`.
fn check_all_ways(image: &Image) {
    let (width, height, channels) = (image.width(), image.height(), image.channels());
    let flipped = |direction| flip(image, &Flip::default().direction(direction));
    let turned = |angle| rotate(image, &Rotate::default().angle(angle).expand(true));
    // Each with whether x and y change places, and then whether the source's run backwards.
    let ways = [
        (flipped(FlipDirection::Horizontal), false, true, false),
        (flipped(FlipDirection::Vertical), false, false, true),
        (flipped(FlipDirection::Both), false, true, true),
        (transpose(image, &Transpose::default()), true, false, false),
        (turned(90.0), true, true, false),
        (turned(-450.0), true, false, true),
        (turned(180.0), false, true, true),
    ];
    let given = values(image);
    for (way, (result, swaps, from_right, from_below)) in ways.into_iter().enumerate() {
        let result = result.unwrap();
        assert_eq!(result.size(), if swaps { (height, width) } else { (width, height) }.into());
        for (index, pixel) in values(&result).chunks(channels).enumerate() {
            let (x, y) = (index % result.width(), index / result.width());
            let (x, y) = if swaps { (y, x) } else { (x, y) };
            let x = if from_right { width - 1 - x } else { x };
            let y = if from_below { height - 1 - y } else { y };
            let expected = &given[(y * width + x) * channels..][..channels];
            assert_eq!(pixel, expected, "way {way} of {image:?} at pixel {index}");
        }
    }
}

#[test]
fn pixels_of_every_size_are_moved() {
    for sample in [SampleType::U8, SampleType::I16, SampleType::F64] {
        for channels in 1..=4 {
            let format = PixelFormat::from_channels(channels, sample).unwrap();
            for size in [(1, 1), (2, 67), (291, 70)] {
                check_all_ways(&noise(size, format, 1));
            }
        }
    }
}

#[test]
fn very_long_images_are_moved() {
    for device in devices() {
        for size in [(600_000, 1), (1, 600_000)] {
            check_all_ways(&noise(size, PixelFormat::GRAY8, 2).to(device).unwrap());
        }
    }
}

#[test]
fn odd_sizes_flip_in_place() {
    let original = noise((113, 113), PixelFormat::RGB8, 3);
    for device in devices() {
        for &direction in FlipDirection::ALL {
            let (mut image, options) =
                (original.to(device).unwrap(), Flip::default().direction(direction));
            flip_in_place(&mut image, &options).unwrap();
            let image = image.to(Device::Cpu).unwrap();
            assert_same(&image, &flip(&original, &options).unwrap(), direction.name());
        }
    }
}
