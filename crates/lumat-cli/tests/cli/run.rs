//! `lumat run` on one picture, and `lumat sample`.

use std::fs;

use lumat::{Device, Pipeline, PixelFormat, Preprocess, ReadOptions, WriteOptions};
use lumat_core::testing::{assert_same, devices, gpu, image_of, noise, values};
use serde_json::json;

use crate::Workspace;

#[test]
fn every_device_writes_the_same_mask_of_the_sample() {
    let (work, text) = (Workspace::new(), "resize size=3840x2160 | gray | threshold value=200");
    let sample = lumat::sample_picture((1920, 1080)).unwrap();
    let expected = Pipeline::parse(text).unwrap().run(&sample).unwrap();
    let expected =
        lumat::imencode(&expected, lumat::FileFormat::Png, &WriteOptions::default()).unwrap();
    for device in devices() {
        work.succeeds(&format!("run @sample -o mask.png '{text}' --device {device}"));
        assert!(fs::read(work.path("mask.png")).unwrap() == expected, "on {device}");
    }
}

#[test]
fn sample_draws_any_size() {
    let work = Workspace::new();
    for size in [(1, 1), (97, 31)] {
        work.succeeds(&format!("sample -o sample.bmp --size {}x{}", size.0, size.1));
        assert_same(&work.read("sample.bmp"), &lumat::sample_picture(size).unwrap(), "the sample");
    }
    work.fails("sample -o none.png --size 0x5").assert_says("0x5");
}

#[test]
fn auto_says_what_it_chose_and_a_named_device_is_never_replaced() {
    let work = Workspace::new();
    work.write_level("in.png", 5);
    let device = gpu().unwrap_or(Device::Cpu);
    work.succeeds("run in.png -o out.png invert").assert_says(&format!("device: {device} ("));
    assert_eq!(work.level("out.png"), 250);
    work.fails("run in.png -o none.png invert --device cuda:99");
    work.exits(2, "run in.png -o none.png --device tpu").assert_says("auto, cpu, cuda or cuda:N");
    assert_eq!(work.names_in(""), ["in.png", "out.png"]);
}

#[test]
fn no_pipeline_converts_a_file_and_keeps_its_profile() {
    let (work, image) = (Workspace::new(), noise((9, 5), PixelFormat::RGBA8, 1));
    let profile = [&[0; 16][..], b"RGB ", &[7; 120]].concat();
    let options = WriteOptions::default().icc_profile(profile.clone());
    lumat::imwrite_with(work.path("in.png"), &image, &options).unwrap();
    work.succeeds("run in.png -o new/out.TIFF '' --device cpu");
    work.succeeds("run in.png -o new --format .webp --device cpu");
    for name in ["new/out.TIFF", "new/in.webp"] {
        let read = lumat::imread_with_profile(work.path(name), &ReadOptions::default()).unwrap();
        assert_same(&read.0, &image, name);
        assert_eq!(read.1.as_ref(), Some(&profile), "{name}");
    }
}

#[test]
fn video_in_an_array_is_tagged_and_read_back() {
    let work = Workspace::new();
    work.write("in.png", &noise((10, 6), PixelFormat::RGB8, 1));
    for device in devices() {
        for color in ["nv12", "nv21", "i420", "yuyv", "uyvy"] {
            let run = |line: String| work.succeeds(&format!("run {line} --device {device}"));
            run(format!("in.png -o video.npy 'color to={color}'"));
            run(format!("video.npy -o read.png 'tag color={color} | color to=rgb'"));
            run(format!("in.png -o direct.png 'color to={color} | color to=rgb'"));
            assert_same(&work.read("read.png"), &work.read("direct.png"), color);
        }
    }
}

#[test]
fn figures_are_printed_and_need_no_output() {
    let work = Workspace::new();
    work.write("in.png", &image_of((2, 1), PixelFormat::RGB8, &[1.0, 10.0, 7.0, 2.0, 30.0, 7.0]));
    for device in devices() {
        let line = format!("run in.png mean_stddev --device {device}");
        assert_eq!(work.succeeds(&line).out, "mean 1.5 20 7\nstddev 0.5 10 0\n");
        let results = json!({"mean": [1.5, 20.0, 7.0], "stddev": [0.5, 10.0, 0.0]});
        let expected = json!({
            "input": "in.png", "device": device.to_string(), "outputs": [], "results": results,
            "omitted": {}, "error": null,
        });
        assert_eq!(work.succeeds(&format!("{line} --json")).json(), [expected]);
    }
    work.fails("run in.png invert").assert_says("with -o");
}

#[test]
fn further_images_and_tensors_are_written_beside_the_output() {
    let image = image_of((1, 1), PixelFormat::RGB8, &[10.0, 20.0, 30.0]);
    let (tensor, _) = lumat::preprocess([&image], &Preprocess::default().size((4, 2))).unwrap();
    let tensor: Vec<_> =
        tensor.to_vec::<f32>().unwrap().into_iter().flat_map(f32::to_le_bytes).collect();
    for device in devices() {
        let work = Workspace::new();
        work.write("in.png", &image);
        work.succeeds(&format!(
            "run in.png -o a.png 'preprocess size=4x2 | split' --device {device}"
        ));
        let levels = ["a.png", "a.channel1.png", "a.channel2.png"].map(|name| work.level(name));
        assert_eq!(levels, [10, 20, 30]);
        work.succeeds(&format!("run in.png -o b.npy 'preprocess size=4x2' --device {device}"));
        for name in ["a.tensor.npy", "b.npy"] {
            let file = fs::read(work.path(name)).unwrap();
            let (header, samples) = file.split_at(file.len() - tensor.len());
            let header = String::from_utf8_lossy(header);
            assert!(header.contains("'<f4'") && header.contains("(1, 3, 2, 4)"), "{header}");
            assert_eq!(samples, tensor);
        }
        assert_eq!(work.names_in("").len(), 6);
    }
}

#[test]
fn with_binds_a_file_to_a_name() {
    let work = Workspace::new();
    work.write_level("in.png", 5);
    work.write_level("back=1.png", 30);
    let line = "run in.png -o out.png 'add other=@back'";
    for device in devices() {
        work.succeeds(&format!("{line} --with Back=back=1.png --device {device}"));
        assert_eq!(values(&work.read("out.png")), [35.0; 64]);
    }
    let line = format!("{line} --device cpu");
    work.fails(&line).assert_says("add --with back=FILE");
    work.fails(&format!("{line} --with front=in.png")).assert_says("no input @front, only @back");
    work.fails(&format!("{line} --with back=in.png --with back=in.png")).assert_says("twice");
}

#[test]
fn an_input_is_never_overwritten() {
    let work = Workspace::new();
    let inputs = ["in.png", "other.png", "out.channel1.png"];
    inputs.iter().for_each(|name| work.write_level(name, 5));
    fs::hard_link(work.path("in.png"), work.path("same.png")).unwrap();
    for line in [
        "in.png -o in.png invert",
        "in.png -o . invert",
        "in.png -o missing/../in.png invert",
        "in.png -o same.png invert",
        "in.png -o other.png 'add other=@b' --with b=other.png",
        "out.channel1.png -o out.png 'invert | color to=rgb | split'",
    ] {
        work.fails(&format!("run {line} --device cpu")).assert_says("never overwritten");
    }
    assert_eq!(inputs.map(|name| work.level(name)), [5; 3]);
}

#[test]
fn mistakes_are_named_and_leave_no_file() {
    let work = Workspace::new();
    work.write_level("in.png", 5);
    for (line, message) in [
        ("missing.png -o out.png", "missing.png: "),
        (
            "in.png -o out.png 'gray | treshold'",
            "step 2: there is no operation `treshold`; did you",
        ),
        ("in.png out.png", "`out.png` is a file's name, not a pipeline; write `lumat run INPUT -o"),
        ("in.png -o out.gif", "out.gif: the extension names no image format"),
        ("in.png -o out.png --format jpg", "leave --format out"),
        ("in.png -o out.png 'convert type=f32'", "cannot hold gray f32"),
        ("in.png -o out.png --max-pixels 63", "63"),
        ("in.png -o in.png/out.png", "error: in.png: "),
    ] {
        work.fails(&format!("run {line} --device cpu")).assert_says(message);
    }
    assert_eq!(work.names_in(""), ["in.png"]);
}

#[test]
fn a_users_kernel_runs_on_a_gpu_and_is_refused_on_the_cpu() {
    let work = Workspace::new();
    work.write_level("in.png", 5);
    let source = "__global__ void twice(const uchar* input, uchar* output, int width, int height) {
        int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
        if (x < width && y < height) output[y * width + x] = 2 * input[y * width + x];
    }";
    fs::write(work.path("my kernel.cu"), source).unwrap();
    let line = "run in.png -o out.png 'kernel file=\"my kernel.cu\" input=gray output=gray'";
    work.fails(&format!("{line} --device cpu")).assert_says("only on a GPU");
    if let Some(device) = gpu() {
        work.succeeds(&format!("{line} --device {device}"));
        assert_eq!(values(&work.read("out.png")), [10.0; 64]);
    }
}
