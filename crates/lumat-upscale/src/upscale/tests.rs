use std::fs;

use lumat_core::testing::{
    Random, Window, assert_close, assert_same, devices, gpu, image_of, noise, rehearsing, values,
};
use lumat_core::{Color, Rect, SampleType};
use lumat_imgproc::{Interpolation, Resize, resize};

use super::*;
use crate::model::tests::as_safetensors;
use crate::network::tests::naive;
use crate::picture::floats;

const RGB8: PixelFormat = PixelFormat::RGB8;
const RGBA8: PixelFormat = PixelFormat::new(Color::Rgba, SampleType::U8);
/// Whether a model is an upconv_7, and its colours.
type Kind = (bool, usize);
const UPCONV: Kind = (true, 3);
const VGG: Kind = (false, 3);
const LUMA: Kind = (false, 1);

fn exact() -> UpscaleOptions {
    UpscaleOptions::default().precision(UpscalePrecision::Fp32)
}

fn model((is_upconv, colors): Kind) -> Model {
    Model::untrained(is_upconv, colors, 1)
}

fn run(options: &UpscaleOptions, kind: Kind, picture: &Image, device: Device) -> Image {
    let mut upscale = Upscale::untrained(options, kind.0, kind.1).unwrap();
    let picture = Window::holding(picture, device, &mut Random::new(1));
    upscale.apply(picture.view()).unwrap().to(Device::Cpu).unwrap()
}

/// Each pixel's samples changed, into a picture of `format`.
fn mapped(picture: &Image, format: PixelFormat, change: impl Fn(&[f64]) -> Vec<f64>) -> Image {
    let samples: Vec<_> = values(picture).chunks(picture.channels()).flat_map(change).collect();
    image_of(picture.size(), format, &samples)
}

fn clamped(picture: &Image) -> Image {
    mapped(picture, picture.format(), |pixel| pixel.iter().map(|it| it.clamp(0.0, 1.0)).collect())
}

fn resized(picture: &Image, size: impl Into<Size>, method: Interpolation) -> Image {
    resize(picture, &Resize::default().size(size.into()).method(method)).unwrap()
}

#[test]
fn kernels_that_no_sample_reaches_compile() {
    rehearsing(|| {
        let options = exact().alpha(UpscaleAlpha::Model);
        run(&options, LUMA, &noise((2, 1), RGBA8.with_sample(SampleType::F32), 1), Device::Cpu);
    });
}

#[test]
fn a_ratio_is_doublings_and_then_a_bilinear_shrink() {
    let picture = noise((3, 2), floats(3), 1);
    for (kind, zoom) in [(UPCONV, 1), (VGG, 2)] {
        let twice = clamped(&naive(&model(kind), &picture, zoom));
        let fourfold = clamped(&naive(&model(kind), &twice, zoom));
        let denoised =
            if kind == UPCONV { &twice } else { &clamped(&naive(&model(kind), &picture, 1)) };
        for (ratio, made, size) in [
            (1.0, denoised, (3, 2)),
            (1.5, &twice, (4, 3)),
            (2.0, &twice, (6, 4)),
            (3.0, &fourfold, (9, 6)),
            (4.0, &fourfold, (12, 8)),
        ] {
            let expected = resized(made, size, Interpolation::Linear);
            for device in devices() {
                let found = run(&exact().scale_ratio(ratio), kind, &picture, device);
                assert_close(&found, &expected, 2e-5, &format!("{kind:?} at {ratio} on {device}"));
            }
        }
    }
}

#[test]
fn a_luma_model_leaves_colour_to_a_cubic() {
    let luma = |pixel: &[f64]| 0.299 * pixel[0] + 0.587 * pixel[1] + 0.114 * pixel[2];
    let picture = mapped(&noise((5, 4), floats(3), 1), floats(3), |it| {
        it.iter().map(|it| 0.4 + it / 5.0).collect()
    });
    let sharp = clamped(&naive(&model(LUMA), &mapped(&picture, floats(1), |it| vec![luma(it)]), 2));
    let plain = values(&resized(&picture, (10, 8), Interpolation::Cubic));
    let pixels = plain.chunks(3).zip(values(&sharp));
    let samples =
        pixels.flat_map(|(pixel, sharp)| pixel.iter().map(move |it| it + sharp - luma(pixel)));
    let expected = clamped(&image_of((10, 8), floats(3), &samples.collect::<Vec<_>>()));
    for device in devices() {
        assert_close(&run(&exact(), LUMA, &picture, device), &expected, 2e-5, "luma");
    }
}

#[test]
fn gray_bgr_and_deep_pictures_keep_their_nature() {
    let (gray, rgb) =
        (noise((5, 3), floats(1), 1), noise((5, 3), RGB8.with_sample(SampleType::U16), 2));
    let spread = naive(&model(UPCONV), &mapped(&gray, floats(3), |it| vec![it[0]; 3]), 1);
    let luma = mapped(&spread, floats(1), |it| vec![0.299 * it[0] + 0.587 * it[1] + 0.114 * it[2]]);
    let deep = mapped(&naive(&model(UPCONV), &rgb, 1), rgb.format(), |it| {
        it.iter().map(|it| it * 65535.0).collect()
    });
    let as_bgr = |picture| {
        mapped(picture, rgb.format().with_color(Color::Bgr), |it| vec![it[2], it[1], it[0]])
    };
    for device in devices() {
        let run = |picture: &Image| run(&UpscaleOptions::default(), UPCONV, picture, device);
        assert_close(&run(&gray), &clamped(&luma), 2e-5, "gray");
        assert_close(&run(&rgb), &deep, 1.0, "16 bits");
        assert_close(&run(&as_bgr(&rgb)), &as_bgr(&deep), 1.0, "BGR");
    }
}

#[test]
fn averaging_is_over_all_eight_turns_of_the_picture() {
    let turned = |picture: &Image, turn: usize, is_back: bool| {
        let (samples, side) = (values(picture), picture.width());
        let mut moved = samples.clone();
        for (x, y) in (0..side * side).map(|index| (index % side, index / side)) {
            let mirror = |place, bit| if turn & bit == 0 { place } else { side - 1 - place };
            let (u, v) = (mirror(x, 1), mirror(y, 2));
            let mut places =
                [y * side + x, if turn & 4 == 0 { v * side + u } else { u * side + v }];
            places.rotate_left(is_back.into());
            moved[3 * places[1]..][..3].copy_from_slice(&samples[3 * places[0]..][..3]);
        }
        image_of(picture.size(), picture.format(), &moved)
    };
    let picture = noise((2, 2), floats(3), 1);
    let result = |turn| {
        values(&turned(&naive(&model(UPCONV), &turned(&picture, turn, false), 1), turn, true))
    };
    let results: Vec<_> = (0..8).map(result).collect();
    let means: Vec<_> = (0..48).map(|at| results.iter().map(|it| it[at] / 8.0).sum()).collect();
    for device in devices() {
        let found = run(&exact().tta(true), UPCONV, &picture, device);
        assert_close(&found, &clamped(&image_of((4, 4), floats(3), &means)), 2e-5, "tta");
    }
}

#[test]
fn tiles_never_change_the_result() {
    let usual = UpscaleOptions::default;
    for device in devices() {
        // The CPU takes a smaller picture, which these blocks still split.
        let (size, blocks): (_, &[u32]) =
            if device == Device::Cpu { ((23, 9), &[29]) } else { ((257, 131), &[32, 33, 64, 100]) };
        for (options, kind, format) in [
            (usual(), UPCONV, RGB8),
            (usual().scale_ratio(1.3), LUMA, RGBA8),
            (usual().scale_ratio(3).alpha(UpscaleAlpha::Model), UPCONV, RGBA8),
            (usual().mode(UpscaleMode::Noise), VGG, floats(3)),
        ] {
            let picture = noise(size, format, 1);
            let whole = run(&options, kind, &picture, device);
            for &block in blocks {
                let tiled = run(&options.clone().block_size(block), kind, &picture, device);
                assert_same(
                    &tiled,
                    &whole,
                    &format!("{options:?} in blocks of {block} on {device}"),
                );
            }
        }
    }
}

#[test]
fn half_precision_stays_within_two_levels() {
    let Some(gpu) = gpu() else { return };
    let picture = noise((129, 67), RGBA8, 1);
    for kind in [UPCONV, VGG, LUMA] {
        let expected = run(&exact(), kind, &picture, Device::Cpu);
        assert_close(&run(&exact(), kind, &picture, gpu), &expected, 1.0, "fp32");
        assert_close(&run(&UpscaleOptions::default(), kind, &picture, gpu), &expected, 2.0, "fp16");
    }
}

#[test]
fn hidden_colour_has_no_effect_and_alpha_is_kept() {
    let with_hidden = |hidden: f64| {
        let pixel = |index| {
            if index % 12 < 5 { [200.0, 90.0, 30.0, 255.0] } else { [hidden, 0.0, hidden, 0.0] }
        };
        image_of((12, 3), RGBA8, &(0..36).flat_map(pixel).collect::<Vec<_>>())
    };
    let opaque = Image::full((12, 3), RGB8, Device::Cpu, [200, 90, 30]).unwrap();
    let alpha = mapped(&with_hidden(0.0), PixelFormat::GRAY8, |it| vec![it[3]]);
    let [left, right] = [0, 15].map(|x| Rect::new(x, 0, 7, 6));
    for device in devices() {
        for method in [UpscaleAlpha::Bicubic, UpscaleAlpha::Lanczos, UpscaleAlpha::Model] {
            let run = |picture: &Image| run(&exact().alpha(method), UPCONV, picture, device);
            let (found, case) = (run(&with_hidden(0.0)), &format!("{method} on {device}"));
            assert_same(&run(&with_hidden(255.0)), &found, case);
            // No fringe: the colour is that of a picture without the edge.
            assert_close(&mapped(&found, RGB8, |it| it[..3].to_vec()), &run(&opaque), 1.0, case);
            let found = mapped(&found, PixelFormat::GRAY8, |it| vec![it[3]]);
            let filter = if method == UpscaleAlpha::Lanczos {
                Interpolation::Lanczos
            } else {
                Interpolation::Cubic
            };
            let expected = resized(&alpha, (24, 6), filter);
            if method != UpscaleAlpha::Model {
                assert_close(&found, &expected, 1.0, case);
                continue;
            }
            for flat in [left, right] {
                assert_same(found.crop(flat).unwrap(), expected.crop(flat).unwrap(), case);
            }
        }
    }
}

#[test]
fn nearly_clear_pixels_make_no_fringe_and_alone_keep_their_colour() {
    let pixels = [[200.0, 90.0, 30.0, 255.0].repeat(3), [0.0, 0.0, 0.0, 2.0].repeat(4)].concat();
    let faint = Image::full((7, 1), RGBA8, Device::Cpu, [200, 90, 30, 2]).unwrap();
    for device in devices() {
        let color = |picture: &Image| {
            mapped(&run(&exact(), UPCONV, picture, device), RGB8, |it| it[..3].to_vec())
        };
        let opaque = color(&mapped(&faint, RGB8, |it| it[..3].to_vec()));
        assert_close(&color(&image_of((7, 1), RGBA8, &pixels)), &opaque, 1.0, "beside opaque");
        assert_close(&color(&faint), &opaque, 1.0, "alone");
    }
}

#[test]
fn clear_pictures_stay_clear_or_become_white() {
    let clear = mapped(&noise((3, 2), RGB8, 1), RGBA8, |it| [it, &[0.0]].concat());
    let white = Image::full((3, 2), RGB8, Device::Cpu, 255).unwrap();
    for device in devices() {
        let kept = run(&exact(), UPCONV, &clear, device);
        assert!(values(&kept).chunks(4).all(|pixel| pixel[3] == 0.0));
        let flattened = run(&exact().alpha(UpscaleAlpha::White), UPCONV, &clear, device);
        assert_close(&flattened, &run(&exact(), UPCONV, &white, device), 1.0, "white");
    }
}

#[test]
fn one_upscaler_takes_any_picture_after_another() {
    let wild = image_of((3, 1), floats(1), &[f64::NAN, f64::INFINITY, -1e30]);
    let tame = image_of((3, 1), floats(1), &[0.0, 1.0, 0.0]);
    let mut upscale = Upscale::untrained(&exact(), true, 3).unwrap();
    for device in devices() {
        for picture in [noise((17, 9), RGB8, 1), noise((1, 1), RGBA8, 2), noise((17, 9), RGB8, 3)] {
            let expected = run(&exact(), UPCONV, &picture, device);
            let mut target =
                Window::new(expected.size(), expected.format(), device, &mut Random::new(1));
            upscale.apply_into(&picture.to(device).unwrap(), target.view_mut()).unwrap();
            assert_same(target.view(), &expected, "again");
            target.assert_guards_intact("again");
        }
        assert_same(
            &run(&exact(), UPCONV, &wild, device),
            &run(&exact(), UPCONV, &tame, device),
            "NaN",
        );
    }
}

#[test]
fn working_memory_stays_within_its_limit() {
    for device in devices() {
        for (side, ratio, format) in [(7000, 2, RGBA8), (3343, 3, RGB8)] {
            let options = exact().memory(256).scale_ratio(ratio);
            let plan = Upscale::untrained(&options, true, 3)
                .unwrap()
                .prepare((side, side), format, device)
                .unwrap();
            assert!((192 << 20..=256 << 20).contains(&plan.memory), "{plan:?}");
        }
        let mut upscale = Upscale::untrained(&exact().block_size(100), false, 3).unwrap();
        let plan = upscale.prepare((257, 131), RGB8, device).unwrap();
        assert_eq!((plan.blocks, plan.block_size), (6 * 4, Size::new(100, 80)));
    }
}

#[test]
fn huge_pictures_finish_in_bounded_memory() {
    let Some(gpu) = gpu() else { return };
    let corner = noise((40, 40), RGB8, 1);
    for (side, ratio) in [(7000, 2), (6686, 2), (3343, 3)] {
        let mut picture = Image::zeros((side, side), RGB8, gpu).unwrap();
        let place = Rect::new(side - 40, side - 40, 40, 40);
        lumat_core::copy_into(&corner, picture.crop_mut(place).unwrap()).unwrap();
        let options = UpscaleOptions::default().memory(256).scale_ratio(ratio as f64);
        let found = Upscale::untrained(&options, true, 3).unwrap().apply(&picture).unwrap();
        let expected = run(&options, UPCONV, &corner, gpu);
        let end = |side: usize| Rect::new(side * ratio - 50, side * ratio - 50, 50, 50);
        assert_close(
            found.crop(end(side)).unwrap(),
            expected.crop(end(40)).unwrap(),
            1.0,
            "last corner",
        );
    }
}

#[test]
fn a_folder_gives_the_models_that_the_job_needs() {
    let folder = tempfile::tempdir().unwrap();
    let add = |name: &str, model: &Model| {
        fs::write(folder.path().join(format!("{name}_model.safetensors")), as_safetensors(model))
            .unwrap();
    };
    let options = || exact().model_dir(folder.path());
    let names = |options: UpscaleOptions| {
        let stem =
            |path: &PathBuf| path.file_stem().unwrap().to_str().unwrap().replace("_model", "");
        Upscale::new(&options)
            .map(|it| it.model_files().iter().map(stem).collect::<Vec<_>>().join(" "))
    };
    let [denoiser, scaler] = [2, 3].map(|seed| Model::untrained(false, 3, seed));
    add("noise1", &denoiser);
    add("scale2.0x", &scaler);
    add("noise2_scale2.0x", &model(UPCONV));
    assert_eq!(names(options()).unwrap(), "noise1 scale2.0x");
    assert_eq!(names(options().mode(UpscaleMode::Noise)).unwrap(), "noise1");
    assert_eq!(names(options().mode(UpscaleMode::Scale).noise_level(3)).unwrap(), "scale2.0x");
    assert_eq!(names(options().noise_level(2)).unwrap(), "noise2_scale2.0x");
    assert_eq!(
        names(options().noise_level(2).scale_ratio(4)).unwrap(),
        "noise2_scale2.0x scale2.0x"
    );
    assert!(
        names(options().noise_level(3)).unwrap_err().to_string().contains("has no noise3_model")
    );

    let picture = noise((2, 2), floats(3), 1);
    let expected = clamped(&naive(&scaler, &clamped(&naive(&denoiser, &picture, 1)), 2));
    for device in devices() {
        let found = Upscale::new(&options()).unwrap().apply(&picture.to(device).unwrap()).unwrap();
        assert_close(&found, &expected, 2e-5, "denoised, then enlarged");
    }
}

#[test]
fn what_cannot_be_done_is_named() {
    let (usual, small) = (UpscaleOptions::default, Size::new(99, 99));
    for (options, size, format, words) in [
        (usual().noise_level(4), small, RGB8, "from 0 to 3, not 4"),
        (usual().scale_ratio(0), small, RGB8, "above 0"),
        (usual().scale_ratio(f64::NAN), small, RGB8, "not NaN"),
        (usual().block_size(15), small, RGB8, "at least 16"),
        (usual().memory(1), small, RGB8, "MiB of working memory"),
        (usual().model("a").model_dir("b"), small, RGB8, "not both"),
        (usual().scale_ratio(1024), Size::new(1 << 30, 1), RGB8, "a side is at most"),
        (usual(), small, RGB8.with_sample(SampleType::I16), "not i16"),
        (usual(), small, RGB8.with_color(Color::Hsv), "not hsv"),
    ] {
        let outcome = Upscale::untrained(&options, true, 3)
            .and_then(|mut it| it.prepare(size, format, Device::Cpu));
        let message = outcome.unwrap_err().to_string();
        assert!(message.contains(words), "`{words}` is not in: {message}");
    }
}
