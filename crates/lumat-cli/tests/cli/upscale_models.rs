//! `lumat upscale` with trained models, and their download.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::sync::mpsc::{self, Receiver};

use lumat::{Device, Image};
use lumat_core::testing::{assert_close, devices, test_data, values};

use crate::{Printed, Workspace};

fn psnr(found: &Image, truth: &Image) -> f64 {
    let squares = values(found).into_iter().zip(values(truth)).map(|(a, b)| (a - b).powi(2));
    10.0 * (255.0 * 255.0 * truth.byte_count() as f64 / squares.sum::<f64>()).log10()
}

#[test]
fn trained_models_give_the_expected_pictures() {
    let Some(data) = test_data("waifu2x") else { return };
    let (work, shown) = (Workspace::new(), data.display());
    let picture = |name: &str| lumat::imread(data.join(format!("pictures/girl_{name}.png")));
    for (model, decibels) in
        [("vgg7_art_rgb", 41.51), ("vgg7_art_y", 35.75), ("upconv7_art", 39.64)]
    {
        for device in devices() {
            let precisions = [("fp32", 1.0), ("fp16", 2.0)];
            for (precision, levels) in &precisions[..if device == Device::Cpu { 1 } else { 2 }] {
                work.succeeds(&format!(
                    "upscale '{shown}/pictures/girl_128.png' -o a.png --device {device} \
                     --model '{shown}/{model}_scale2.0x.safetensors' --precision {precision}"
                ));
                let (found, case) =
                    (work.read("a.png"), format!("{model} in {precision} on {device}"));
                let quality = psnr(&found, &picture("256").unwrap());
                assert!(quality > decibels - 0.05, "{case}: {quality} dB");
                if model != "vgg7_art_y" {
                    let expected = picture(&format!("128_by_{model}_scale2.0x")).unwrap();
                    assert_close(&found, &expected, *levels, &case);
                }
            }
        }
    }
}

#[test]
fn a_trained_denoiser_mends_jpeg() {
    let Some(data) = test_data("waifu2x") else { return };
    let (work, shown) = (Workspace::new(), data.display());
    work.succeeds(&format!("run '{shown}/pictures/girl_128.png' -o clean.png"));
    work.succeeds("run clean.png -o rough.jpg --quality 50");
    let line =
        format!("upscale rough.jpg -o a.png --model '{shown}/vgg7_art_rgb_noise2.safetensors'");
    work.fails(&line).assert_says("only denoises");
    work.succeeds(&format!("{line} -m noise"));
    work.fails(&format!("{} -m noise", line.replace("noise2", "scale2.0x")))
        .assert_says("only enlarges");
    let [before, after] =
        ["rough.jpg", "a.png"].map(|name| psnr(&work.read(name), &work.read("clean.png")));
    assert!(after > before + 4.0, "{before} dB became {after}");
}

/// A local server, which answers with the file for a path's extension, and tells each path.
fn serve(bin: Vec<u8>, param: Vec<u8>) -> (String, Receiver<String>) {
    let (listener, (tell, asked)) = (TcpListener::bind("127.0.0.1:0").unwrap(), mpsc::channel());
    let url = format!("http://{}", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for mut client in listener.incoming().flatten() {
            let lines = BufReader::new(&client).lines().map(Result::unwrap);
            let request: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
            let path = request[0].split(' ').nth(1).unwrap();
            let body = if path.ends_with(".bin") { &bin } else { &param };
            let status = if path.contains("noise3") { "404 Not Found" } else { "200 OK" };
            drop(tell.send(path.into()));
            let head = format!(
                "HTTP/1.1 {status}\r\nContent-Length: {}\r\nConnection: close\r\n\r\n",
                body.len()
            );
            drop(client.write_all(&[head.as_bytes(), body].concat()));
        }
    });
    (url, asked)
}

#[track_caller]
fn download(work: &Workspace, url: &str, flags: &str, status: i32) -> Printed {
    let mut command = work.command(&format!("upscale a.png -o b.png --device cpu {flags}"));
    command
        .env("LUMAT_MODEL_URL", url)
        .env("XDG_CACHE_HOME", work.path("cache"))
        .env("NO_PROXY", "*");
    Printed::by(command, status)
}

#[test]
fn a_wrong_download_is_refused_and_not_kept() {
    let (work, (url, _asked)) = (Workspace::new(), serve(b"<html>".into(), Vec::new()));
    work.write_level("a.png", 9);
    download(&work, &url, "", 1).assert_says("noise1_scale2.0x_model.bin: what came does not have");
    download(&work, &url, "--noise-level 3", 1).assert_says("404");
    assert_eq!(work.names_in("."), ["a.png"]);
}

#[test]
fn the_official_model_is_downloaded_once() {
    let Some(data) = test_data("waifu2x/original/upconv7_art_scale2.0x_model") else { return };
    let [bin, param] = ["bin", "param"].map(|it| fs::read(data.with_added_extension(it)).unwrap());
    let (work, (url, asked)) = (Workspace::new(), serve(bin, param));
    let model = "models/models-upconv_7_anime_style_art_rgb/scale2.0x_model";
    let requests = || asked.try_iter().collect::<Vec<_>>();
    work.write_level("a.png", 90);
    download(&work, &url, "-m scale", 0).assert_says("downloading http://127.0.0.1");
    assert_eq!(requests(), [format!("/{model}.bin"), format!("/{model}.param")]);
    assert!(work.level("b.png").abs_diff(90) <= 1);
    download(&work, &url, "-m scale", 0);
    assert!(requests().is_empty());
    fs::write(work.path(&format!("cache/lumat/{model}.bin")), "cut").unwrap();
    download(&work, &url, "-m scale", 0);
    assert_eq!(requests(), [format!("/{model}.bin")]);
}
