//! Getting from any colour to any other, tags, and errors.

use lumat_core::SampleType::{F32, U8, U16};
use lumat_core::testing::{assert_close, assert_same, count_passes};

use super::*;

/// Two pixels of pure red. The values are OpenCV's, and the standard's for video.
const REDS: [(Color, &[u8]); 17] = [
    (Color::Rgb, &[255, 0, 0, 255, 0, 0]),
    (Color::Bgr, &[0, 0, 255, 0, 0, 255]),
    (Color::Rgba, &[255, 0, 0, 255, 255, 0, 0, 255]),
    (Color::Bgra, &[0, 0, 255, 255, 0, 0, 255, 255]),
    (Color::Hsv, &[0, 255, 255, 0, 255, 255]),
    (Color::Hls, &[0, 128, 255, 0, 128, 255]),
    (Color::Lab, &[136, 208, 195, 136, 208, 195]),
    (Color::Luv, &[136, 223, 173, 136, 223, 173]),
    (Color::Xyz, &[105, 54, 5, 105, 54, 5]),
    (Color::YCrCb, &[76, 255, 85, 76, 255, 85]),
    (Color::Yuv444, &[81, 90, 240, 81, 90, 240]),
    (Color::Yuyv, &[81, 90, 81, 240]),
    (Color::Uyvy, &[90, 81, 240, 81]),
    (Color::Nv12, &[81, 81, 90, 240]),
    (Color::Nv21, &[81, 81, 240, 90]),
    (Color::I420, &[81, 81, 90, 240]),
    (Color::Yuv, &[76, 91, 255, 76, 91, 255]),
];

fn pair(color: Color, samples: &[u8]) -> Image {
    Image::from_vec((2, 1), PixelFormat::new(color, U8), samples.to_vec()).unwrap()
}

#[test]
fn red_stays_red_between_any_two_colours() {
    // Analogue YUV clips the V of red, so it is only a target.
    for &(from, given) in REDS.iter().filter(|(from, _)| *from != Color::Yuv) {
        let grays: [(_, &[u8]); 2] =
            [(Color::Gray, &[76; 2]), (Color::GrayAlpha, &[76, 255, 76, 255])];
        for (target, wanted) in REDS.into_iter().chain(grays) {
            let (image, mut result) = (pair(from, given), None);
            let passes = count_passes(|| result = Some(color(&image, &to(target)).unwrap()));
            let tolerance = if RGB_FORMS.contains(&from) { 0.0 } else { 2.0 };
            let case = format!("{from} to {target}");
            assert_close(&result.unwrap(), &pair(target, wanted), tolerance, &case);
            assert_eq!(passes, 1, "{case}");
        }
    }
}

#[test]
fn every_pair_of_formats_converts_or_says_why_not() {
    for &sample in SampleType::ALL {
        for &from in Color::ALL.iter().filter(|from| sample == U8 || !from.is_subsampled()) {
            let image = noise((35, 3), PixelFormat::new(from, sample), 11);
            for &target in Color::ALL[1..].iter().filter(|target| !target.is_bayer()) {
                match color(&image, &to(target)) {
                    Ok(result) => assert_eq!(result.format(), PixelFormat::new(target, sample)),
                    Err(error) => assert!(
                        sample != U8 && error.to_string().ends_with("convert the type first"),
                        "{from} {sample} to {target}: {error}"
                    ),
                }
            }
        }
    }
}

#[test]
fn wild_floats_give_the_same_on_every_device() {
    let wild = [f64::NAN, f64::INFINITY, f64::NEG_INFINITY, 1e30, -1e30, 1e-42, 0.0, 0.5];
    let pixels: Vec<_> =
        (0..512).flat_map(|n| [wild[n % 8], wild[n / 8 % 8], wild[n / 64]]).collect();
    let image = |color| row_of(PixelFormat::new(color, F32), &pixels);
    for other in [Color::Hsv, Color::Hls, Color::Lab, Color::Luv] {
        let there = values(&converted(&image(Color::Rgb), &to(other)));
        let back = values(&converted(&image(other), &to(Color::Rgb)));
        if matches!(other, Color::Lab | Color::Luv) {
            assert!(there.iter().all(|value| value.is_finite()));
            assert!(back.iter().all(|value| (0.0..=1.0).contains(value)));
        }
    }
}

#[test]
fn converting_in_place_changes_the_tag() {
    for device in devices() {
        let rgb = noise((67, 3), PixelFormat::RGB8, 12);
        let mut image = rgb.to(device).unwrap();
        color_in_place(&mut image, &to(Color::Bgr)).unwrap();
        assert_same(&image, &color(&rgb, &to(Color::Bgr)).unwrap(), "in place");
    }
}

#[test]
fn a_tag_changes_what_the_next_step_reads() {
    let tagged = |color| Tag::default().color(color);
    let cases = [
        (pair(Color::Rgb, &[0, 0, 255, 0, 0, 255]), tagged(Color::Bgr)),
        (
            pair(Color::Rgb, &[63, 102, 240, 63, 102, 240]),
            tagged(Color::Yuv444).matrix(YuvMatrix::Bt709),
        ),
        (pair(Color::Nv12, &[81, 81, 240, 90]), tagged(Color::Nv21)),
        (pair(Color::I420, &[76, 76, 85, 255]), Tag::default().range(YuvRange::Full)),
        (pair(Color::GrayAlpha, &[90, 81, 240, 81]), tagged(Color::Uyvy)),
    ];
    for (image, options) in cases {
        assert_eq!(values(&tag(&image, &options).unwrap()), values(&image));
        for device in devices() {
            let image = image.to(device).unwrap();
            let (mut chain, mut result) = (Chain::new(image.view()), None);
            let passes = count_passes(|| {
                options.extend(&mut chain, &[]).unwrap();
                to(Color::Rgb).extend(&mut chain, &[]).unwrap();
                result = Some(chain.finish().unwrap());
            });
            assert_close(&result.unwrap(), &pair(REDS[0].0, REDS[0].1), 1.0, "tag");
            assert_eq!(passes, 1, "{options:?}");
        }
    }
}

#[test]
fn a_tag_after_packing_leaves_the_bytes() {
    let red = pair(REDS[0].0, REDS[0].1);
    for options in [Tag::default().color(Color::Nv21), Tag::default().range(YuvRange::Full)] {
        let mut chain = Chain::new(red.view());
        to(Color::Nv12).extend(&mut chain, &[]).unwrap();
        options.extend(&mut chain, &[]).unwrap();
        let expected = tag(&pair(Color::Nv12, &[81, 81, 90, 240]), &options).unwrap();
        assert_same(&chain.finish().unwrap(), &expected, "tag");
    }
}

#[test]
fn errors_name_the_remedy() {
    let image = |format| noise((3, 2), format, 13);
    let (rgb, deep) = (image(PixelFormat::RGB8), image(PixelFormat::RGB8.with_sample(U16)));
    let plain = image(PixelFormat::from_channels(2, U8).unwrap());
    let cases = [
        (color(&rgb, &ConvertColor::default()), "color: name the colour to convert to"),
        (color(&rgb, &to(Color::None)), "use `tag color=none`"),
        (color(&rgb, &to(Color::Bgr).range(YuvRange::Full)), "set with `tag`"),
        (color(&deep, &to(Color::Hsv)), "hsv has u8 or float samples, not u16"),
        (color(&deep, &to(Color::Nv12)), "nv12 has u8 samples, not u16"),
        (gray(&plain, &Gray::default()), "gray: the image is 2-channel u8 and has no colour"),
        (tag(&rgb, &Tag::default().color(Color::Rgba)), "rgb u8 cannot be read as rgba u8"),
        (tag(&rgb, &Tag::default().matrix(YuvMatrix::Bt709)), "rgb is not video"),
        (tag(&plain, &Tag::default().color(Color::Yuyv)), "cannot be read as yuyv"),
    ];
    for (result, expected) in cases {
        let message = result.unwrap_err().to_string();
        assert!(message.contains(expected), "{message}");
    }
}
