//! `lumat upscale` on single pictures.

use std::fs;

use lumat::{Color, FileFormat, Image, PixelFormat, ReadOptions, SampleType, Size, WriteOptions};
use lumat_core::testing::{assert_close, assert_same, devices, image_of, noise, values};
use serde_json::json;

use crate::Workspace;

/// A workspace whose `models` pass pixels through, so that enlarging repeats them.
pub(crate) fn workspace() -> Workspace {
    let layer = |widths: &[usize]| {
        let square = |is_kept| format!("[[0,0,0],[0,{},0],[0,0,0]]", u8::from(is_kept));
        let list = |items: Vec<String>| format!("[{}]", items.join(","));
        let squares = |output| list((0..widths[0]).map(|input| square(input == output)).collect());
        format!(
            r#"{{"nInputPlane":{},"nOutputPlane":{},"kW":3,"kH":3,"bias":{},"weight":{}}}"#,
            widths[0],
            widths[1],
            json!(vec![0; widths[1]]),
            list((0..widths[1]).map(squares).collect())
        )
    };
    let layers: Vec<_> = [3, 32, 32, 64, 64, 128, 128, 3].windows(2).map(layer).collect();
    let work = Workspace::new();
    fs::create_dir(work.path("models")).unwrap();
    for name in ["noise1", "noise2", "scale2.0x"] {
        fs::write(
            work.path(&format!("models/{name}_model.json")),
            format!("[{}]", layers.join(",")),
        )
        .unwrap();
    }
    work
}

fn doubled(image: &Image) -> Image {
    let size = Size::new(2 * image.width(), 2 * image.height());
    lumat::Pipeline::parse(&format!("resize size={size} method=nearest"))
        .unwrap()
        .run(image)
        .unwrap()
}

#[test]
fn scripts_for_either_release_run_and_find_their_names() {
    let work = workspace();
    work.write_level("a.jpg", 90);
    for (flags, name, side) in [
        ("-i a.jpg", "a_[L1][x2.00].png", 16),
        ("-i a.jpg -o auto -m noise --noise-level 2 -t 1 -f JPEG -q 101", "a_[L2][T].jpeg", 8),
        (
            "--input a.jpg -m scale --scale-ratio 1.5 -o new/ -j 0 -p -1 -q -1",
            "new/a_[x1.50].png",
            12,
        ),
        ("-i a.jpg -o bare -f webp -c 9 --block-size 0 --disable-gpu -v 2 -j 512", "bare.webp", 16),
        ("-i a.jpg -a 0 -t 0 -m noise-scale --noise_level 2 --block_size 32", "a.png", 16),
        ("--input_file a.jpg --model_dir models", "a(noise_scale)(Level1)(x2.000000).png", 16),
        ("-i a.jpg --output_file (auto) -m scale --scale_ratio 3", "a(scale)(x3.000000).png", 24),
        ("@sample -m scale --scale-ratio 0.005", "sample_[x0.01].png", 9),
    ] {
        work.succeeds(&format!("upscale {flags}")).assert_says(&format!("wrote {name}"));
        assert_eq!(work.read(name).width(), side, "{flags}");
    }
    assert_eq!(work.level("a_[L1][x2.00].png"), 90);
    work.succeeds("upscale -i a.jpg --force-OpenCL").assert_says("Lumat has no OpenCL");
    assert_eq!(work.succeeds("upscale -i a.jpg -s").err, "");
    work.fails("upscale -i none.jpg -v 0").assert_says("none.jpg");
    assert!(work.succeeds("upscale -l").out.ends_with(": cpu\n"));
    assert!(work.succeeds("upscale --list-opencv-formats").out.contains("webp"));
    assert!(work.succeeds("upscale --version").out.starts_with("lumat "));
    work.fails("upscale -i a.jpg -p 99").assert_says("no processor 99");
    work.exits(2, "upscale -i a.jpg -m sharpen").assert_says("noise_scale");
}

#[test]
fn every_kind_of_picture_keeps_its_nature() {
    let work = workspace();
    for (color, sample) in [(Color::Gray, SampleType::U8), (Color::Rgb, SampleType::U16)] {
        let picture = noise((17, 9), PixelFormat::new(color, sample), 1);
        work.write("a.png", &picture);
        for device in devices() {
            work.succeeds(&format!("upscale a.png -o b.png --device {device}"));
            assert_same(&work.read("b.png"), &doubled(&picture), "repeated");
        }
    }
    work.succeeds("upscale a.png -o b.jpg");
    assert_eq!(work.read("b.jpg").format(), PixelFormat::RGB8);

    // In each, the left eight columns differ from the rest.
    let (clear, red) = ([0.0, 0.0, 0.0, 0.0], [200.0, 0.0, 0.0, 255.0]);
    for (color, depth, row, ends) in [
        (png::ColorType::Indexed, png::BitDepth::One, vec![0, 255, 128], [&clear[3..], &red[..]]),
        (png::ColorType::Grayscale, png::BitDepth::One, vec![0, 255, 128], [&[0.0], &[255.0]]),
        (
            png::ColorType::GrayscaleAlpha,
            png::BitDepth::Eight,
            [[9, 0].repeat(8), [70, 255].repeat(9)].concat(),
            [&[0.0], &[70.0, 255.0]],
        ),
    ] {
        let mut encoder = png::Encoder::new(fs::File::create(work.path("a.png")).unwrap(), 17, 9);
        encoder.set_color(color);
        encoder.set_depth(depth);
        if color == png::ColorType::Indexed {
            encoder.set_palette(&[0, 255, 0, 200, 0, 0][..]);
            encoder.set_trns(&[0][..]);
        }
        encoder.write_header().unwrap().write_image_data(&row.repeat(9)).unwrap();
        work.succeeds("upscale a.png -o b.png");
        let result = work.read("b.png");
        let samples = values(&result);
        let pixels: Vec<_> = samples.chunks(result.channels()).collect();
        assert!(pixels[0].ends_with(ends[0]), "{color:?}");
        // At the edge too, the colour is the visible one.
        assert_eq!((pixels[33], pixels[16][0]), (ends[1], ends[1][0]), "{color:?}");
    }
}

#[test]
fn a_format_without_alpha_gets_the_picture_on_white() {
    let work = workspace();
    work.write("a.png", &image_of((8, 8), PixelFormat::RGBA8, &[0.0, 0.0, 250.0, 51.0].repeat(64)));
    let expected = image_of((16, 16), PixelFormat::RGB8, &[204.0, 204.0, 254.0].repeat(256));
    for (flags, name) in [("", "b.jpg"), ("", "b.ppm"), ("--alpha white", "b.png")] {
        work.succeeds(&format!("upscale a.png -o {name} {flags}"));
        assert_close(&work.read(name), &expected, 2.0, name);
    }
}

#[test]
fn profiles_are_carried_and_orientation_is_applied_once() {
    let work = workspace();
    let profile = [&[0; 16][..], b"RGB ", &[7; 200]].concat();
    let pixels = noise((40, 20), PixelFormat::RGB8, 1).to_vec::<u8>().unwrap();
    fs::create_dir(work.path("in")).unwrap();
    for orientation in 1..=8 {
        let path = work.path(&format!("in/{orientation}.jpg"));
        let mut encoder = jpeg_encoder::Encoder::new_file(path, 90).unwrap();
        let exif =
            [&b"MM\0\x2a\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01\0"[..], &[orientation], &[0; 6]];
        encoder.add_exif_metadata(&exif.concat()).unwrap();
        encoder.add_icc_profile(&profile).unwrap();
        encoder.encode(&pixels, 40, 20, jpeg_encoder::ColorType::Rgb).unwrap();
    }
    work.succeeds("upscale in -o out -a 0 -m scale");
    for orientation in 1..=8 {
        let path = work.path(&format!("out/{orientation}.png"));
        let (result, carried) = lumat::imread_with_profile(path, &ReadOptions::default()).unwrap();
        assert_same(&result, &doubled(&work.read(&format!("in/{orientation}.jpg"))), "upright");
        assert_eq!(carried.as_ref(), Some(&profile));
    }
    assert_eq!(work.read("out/6.png").size(), Size::new(40, 80));
}

#[test]
fn the_plan_is_printed_and_limits_are_met_before_the_work() {
    let work = workspace();
    work.write("a.png", &noise((40, 9), PixelFormat::RGB8, 1));
    let printed =
        work.succeeds("upscale a.png -o b.png -m scale --block-size 54 --memory 1G --json");
    printed.assert_says("2 block(s) of up to 54x32; estimated peak of working memory: ");
    assert_eq!(
        (&printed.json()[0]["size"], &printed.json()[0]["blocks"]),
        (&json!([80, 18]), &json!(2))
    );
    work.fails("upscale a.png -o b.png --block-size 14").assert_says("at least 16");
    work.exits(2, "upscale a.png --memory 9k").assert_says("256M");
    work.fails("upscale a.png -o b.gif").assert_says("names no image format");
    work.fails("upscale a.png -o -").assert_says("not standard output");
    work.fails("upscale a.png --scale-ratio 20 --max-pixels 9999").assert_says("would be 800x180");
    work.fails("upscale a.png -a 0 -z").assert_says("inputs are never overwritten");

    work.write("wide.png", &noise((8192, 1), PixelFormat::RGB8, 1));
    work.fails("upscale wide.png -o b.webp").assert_says("at most 16383 pixels a side");
    let file =
        lumat::imencode(&work.read("a.png"), FileFormat::Png, &WriteOptions::default()).unwrap();
    fs::write(work.path("cut.png"), &file[..file.len() / 2]).unwrap();
    work.fails("upscale cut.png -o c.png").assert_says("cut.png");
    assert_eq!(work.names_in("."), ["a.png", "b.png", "cut.png", "models", "wide.png"]);

    work.succeeds("run a.png -o step.png 'upscale mode=scale | invert | invert'");
    assert_same(&work.read("step.png"), &work.read("b.png"), "as a step");
}
