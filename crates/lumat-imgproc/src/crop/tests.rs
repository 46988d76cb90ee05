use lumat_core::testing::{assert_same, count_passes, devices, image_of, noise, values};
use lumat_core::{Color, Image, PixelFormat, SampleType, Size};

use super::*;
use crate::{Demosaic, Flip, Pad, demosaic, flip, pad};

fn part(x: usize, y: usize, width: usize, height: usize) -> Crop {
    Crop::default().rect(Rect::new(x, y, width, height))
}

/// The result of `steps` as one chain, and its passes through memory.
fn chained(mut chain: Chain<'_>, steps: &[&dyn ChainOperation]) -> (Image, usize) {
    let mut result = None;
    let passes = count_passes(|| {
        steps.iter().for_each(|step| step.extend(&mut chain, &[]).unwrap());
        result = chain.finish().ok();
    });
    (result.unwrap(), passes)
}

#[test]
fn crops_add_up_and_cost_no_pass() {
    for device in devices() {
        let image = noise((41, 23), PixelFormat::RGB8, 1).to(device).unwrap();
        let inner = image.crop(Rect::new(8, 3, 19, 7)).unwrap();
        let (first, second) = (part(3, 1, 30, 20), part(5, 2, 19, 7));
        let padding = Pad::default().left(40).bottom(3).border(lumat_core::Border::Replicate);
        let (padded, passes) = chained(Chain::new(image.view()), &[&first, &second, &padding]);
        assert_same(&padded, &pad(inner, &padding).unwrap(), "a border around the part alone");
        assert_eq!(passes, 1);

        let owning = Chain::owning(image.to(device).unwrap());
        assert_same(&chained(owning, &[&first, &second]).0, inner, "of an image that is owned");
        let (after, _) =
            chained(Chain::new(image.view()), &[&Flip::default(), &part(14, 3, 19, 7)]);
        assert_same(&after, &flip(inner, &Flip::default()).unwrap(), "after a sampler");
    }
}

#[test]
fn a_part_can_be_written_over_its_image() {
    for device in devices() {
        let given = image_of((2, 3), PixelFormat::GRAY8, &[1.0, 2.0, 3.0, 4.0, 5.0, 6.0]);
        let mut image = given.to(device).unwrap();
        struct ShiftDown;
        impl ChainOperation for ShiftDown {
            fn extend<'a>(&self, chain: &mut Chain<'a>, _: &[Operand<'a>]) -> Result<()> {
                part(1, 0, 1, 2).extend(chain, &[])?;
                Pad::default().top(1).left(1).extend(chain, &[])
            }
        }
        lumat_core::operation::in_place("shift", &ShiftDown, (&mut image).into(), &[]).unwrap();
        assert_eq!(values(&image), [0.0, 0.0, 0.0, 2.0, 0.0, 4.0]);
    }
}

#[test]
fn video_is_cropped_between_its_pairs_until_it_is_unpacked() {
    let video = noise((8, 6), PixelFormat::new(Color::Nv12, SampleType::U8), 2);
    let (even, odd) = (Rect::new(2, 2, 4, 2), Rect::new(1, 3, 4, 2));
    assert_same(&crop(&video, &Crop::default().rect(even)).unwrap(), video.crop(even).unwrap(), "");
    assert!(crop(&video, &Crop::default().rect(odd)).unwrap_err().to_string().contains("chroma"));
    let unpacked = || {
        let mut chain = Chain::new(video.view());
        chain.unpack().unwrap();
        chain
    };
    let whole = unpacked().finish().unwrap();
    for rect in [even, odd] {
        let (cropped, _) = chained(unpacked(), &[&Crop::default().rect(rect)]);
        assert_same(&cropped, whole.crop(rect).unwrap(), &rect.to_string());
    }
}

#[test]
fn a_part_of_a_mosaic_has_the_pattern_of_its_corner() {
    use Color::{BayerBggr, BayerGbrg, BayerGrbg, BayerRggb};
    for device in devices() {
        let mosaic = noise((12, 10), PixelFormat::new(BayerRggb, SampleType::U8), 4);
        let (mosaic, options) = (mosaic.to(device).unwrap(), Demosaic::default());
        for (x, y, pattern) in
            [(2, 2, BayerRggb), (1, 0, BayerGrbg), (0, 3, BayerGbrg), (3, 1, BayerBggr)]
        {
            assert_eq!(crop(&mosaic, &part(x, y, 6, 5)).unwrap().color(), pattern);
            let steps: [&dyn ChainOperation; 3] = [&part(x, y, 7, 6), &part(1, 1, 6, 5), &options];
            let view = mosaic.crop(Rect::new(x + 1, y + 1, 6, 5)).unwrap();
            let (developed, _) = chained(Chain::new(mosaic.view()), &steps);
            assert_same(&developed, &demosaic(view, &options).unwrap(), pattern.name());
        }
    }
}

#[test]
fn rectangles_that_are_missing_empty_or_outside_are_refused() {
    let image = noise(Size::new(8, 6), PixelFormat::GRAY8, 3);
    let refusal = |options: Crop| crop(&image, &options).unwrap_err().to_string();
    assert!(refusal(Crop::default()).contains("give a rectangle"));
    for options in [part(0, 0, 0, 1), part(1, 0, 8, 6), part(usize::MAX, 0, 2, 2)] {
        assert!(refusal(options).contains("is empty or leaves the 8x6 image"));
    }
}
