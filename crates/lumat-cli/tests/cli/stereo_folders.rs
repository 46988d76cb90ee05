//! `lumat stereo` on folders.

use std::fs;
use std::process::Stdio;

use lumat::{Color, Device, Image, PixelFormat, Rect, SampleType};
use lumat_core::testing::{devices, noise, values};

use crate::Workspace;

const RANGE: &str = "--disparities 16";

impl Workspace {
    /// Writes random dots with one disparity. Pairs with different ones share no dots, nor a size.
    fn write_pair(&self, left: &str, right: &str, disparity: usize) {
        let (width, height) = (96 + disparity, 48);
        let dots = noise((width + disparity, height), PixelFormat::GRAY8, disparity as u64);
        for (name, x) in [(left, 0), (right, disparity)] {
            let view = dots.crop(Rect::new(x, 0, width, height)).unwrap();
            self.write(name, &view.to(Device::Cpu).unwrap());
        }
    }

    /// The disparity in the middle of a file.
    #[track_caller]
    fn shift(&self, name: &str) -> i32 {
        let disparity = self.disparity(name);
        values(&disparity)[24 * disparity.width() + 48].round() as i32
    }
}

#[test]
fn views_pair_by_name_and_a_bad_pair_stops_no_other() {
    for device in devices() {
        let work = Workspace::new();
        work.write_pair("l/a.png", "r/A.bmp", 3);
        work.write_pair("l/b.png", "r/b.png", 4);
        work.write_pair("l/lone.png", "r/other.png", 5);
        work.write_pair("l/写真 2/c.v2.png", "r/写真 2/c.v2.png", 6);
        fs::write(work.path("r/b.png"), "damaged").unwrap();
        let line = format!("stereo l r -o out --preview seen {RANGE} --json --device {device}");
        let printed = work.fails(&line);
        printed.assert_says("error: r/b.png: ");
        printed.assert_says("l/lone.png: r has no picture of that name");
        printed.assert_says("r/other.png: l has no picture of that name");
        printed.assert_says("3 of 5 pairs failed");
        let failed: Vec<_> = printed.json().iter().map(|it| it["error"].is_string()).collect();
        assert_eq!(failed, [false, true, true, false, true]);
        assert_eq!(work.names_in("out"), ["a.pfm", "写真 2"]);
        assert_eq!(work.names_in("seen"), ["a.png", "写真 2"]);
        assert_eq!([work.shift("out/a.pfm"), work.shift("out/写真 2/c.v2.pfm")], [3, 6]);
    }
}

#[test]
fn without_common_names_the_order_decides() {
    let work = Workspace::new();
    for number in 1..=12 {
        work.write_pair(&format!("l/left{number}.png"), &format!("r/right{number:02}.png"), number);
    }
    for device in devices() {
        let line = format!("stereo l r -o out --format png {RANGE} --jobs 4 --device {device}");
        work.succeeds(&line).assert_says("paired in order, left1.png with right01.png first");
        (1..=12)
            .for_each(|number| assert_eq!(work.shift(&format!("out/left{number}.png")), number));
    }
    let printed = work.succeeds(&format!("stereo r l -o out {RANGE}"));
    assert_eq!(printed.err.matches("look swapped").count(), 3);
    printed.assert_says("more pair(s) have warnings");

    fs::remove_file(work.path("r/right07.png")).unwrap();
    work.fails("stereo l r -o out").assert_says("hold 12 and 11 pictures");
    work.fails("stereo l ./l -o out").assert_says("give each camera a folder");
    work.fails("stereo l r -o d.pfm").assert_says("each output is a folder");
}

#[test]
fn pairs_with_truth_are_scored() {
    let work = Workspace::new();
    let map = PixelFormat::new(Color::Gray, SampleType::F32);
    for (name, disparity, truth) in [("a", 3, 3), ("b", 4, 0), ("c", 12, 15)] {
        work.write_pair(&format!("l/{name}.png"), &format!("r/{name}.png"), disparity);
        if truth > 0 {
            let truth = Image::full((96 + disparity, 48), map, Device::Cpu, truth).unwrap();
            work.write(&format!("truth/{name}.pfm"), &truth);
        }
    }
    let line = format!("stereo l r --truth truth {RANGE}");
    let printed = work.succeeds(&line);
    printed.assert_says("1 of 3 pairs have no truth");
    let names: Vec<_> = printed.out.lines().map(|line| line.split_once(':').unwrap().0).collect();
    assert_eq!(names, ["l/a.png", "l/c.png", "mean of 2 pairs"]);
    let entries = work.succeeds(&format!("{line} --json")).json();
    let bad = |index: usize| entries[index]["results"]["bad_among_given"].as_f64();
    assert!(bad(0).unwrap() < 5.0 && bad(1).is_none() && bad(2).unwrap() > 95.0, "{entries:?}");
}

#[test]
fn namesakes_keep_their_partners_and_their_extensions() {
    let work = Workspace::new();
    work.write_pair("l/a.bmp", "r/a.bmp", 3);
    work.write_pair("l/a.png", "r/a.png", 9);
    work.succeeds(&format!("stereo l r -o out {RANGE}"));
    assert_eq!([work.shift("out/a.bmp.pfm"), work.shift("out/a.png.pfm")], [3, 9]);
    let line = format!("stereo l r -o out --format png --preview out {RANGE}");
    work.fails(&line).assert_says("is also the output for the preview of l/a.bmp");
}

#[test]
fn outputs_may_lie_inside_the_inputs_and_never_replace_them() {
    let work = Workspace::new();
    work.write_pair("l/a.png", "l/right/a.png", 3);
    #[cfg(unix)]
    std::os::unix::fs::symlink("..", work.path("l/right/back")).unwrap();
    let line = format!("stereo l l/right -o l/out {RANGE}");
    work.succeeds(&line);
    // What an interrupted run leaves behind does not disturb the next.
    fs::write(work.path("l/out/.lumat-1.part"), "cut short").unwrap();
    work.succeeds(&line).assert_says("is an output folder");
    assert_eq!(work.names_in("l/out"), [".lumat-1.part", "a.pfm"]);

    let before = fs::read(work.path("l/right/a.png")).unwrap();
    work.fails(&format!("{line} --preview l/right")).assert_says("never overwritten");
    assert_eq!(fs::read(work.path("l/right/a.png")).unwrap(), before);
}

#[test]
fn unwritable_targets_fail_alone_and_closed_pipes_lose_nothing() {
    let work = Workspace::new();
    for (name, disparity) in [("a.png", 3), ("b.png", 4), ("c.png", 5)] {
        work.write_pair(&format!("l/{name}"), &format!("r/{name}"), disparity);
    }
    let closed = || Stdio::from(std::io::pipe().unwrap().1);
    for rest in ["-o first", "-o second --truth first", "--truth second --json"] {
        let mut command = work.command(&format!("stereo l r {RANGE} {rest}"));
        assert!(command.stdout(closed()).stderr(closed()).status().unwrap().success(), "{rest}");
    }
    assert_eq!(work.names_in("second"), ["a.pfm", "b.pfm", "c.pfm"]);

    fs::create_dir_all(work.path("out/a.pfm")).unwrap();
    work.fails(&format!("stereo l r -o out {RANGE}")).assert_says("1 of 3 pairs failed");
    assert_eq!([work.shift("out/b.pfm"), work.shift("out/c.pfm")], [4, 5]);
}

#[test]
fn a_dropped_frame_is_not_paired_in_order() {
    let work = Workspace::new();
    for (left, right) in [(1, 1), (2, 3), (3, 4)] {
        work.write_pair(&format!("a/left{left}.png"), &format!("b/right{right}.png"), 5);
    }
    work.fails(&format!("stereo a b -o out {RANGE}"))
        .assert_says("left2.png would go with right3.png");
}

#[test]
fn each_pair_may_have_its_own_calibration() {
    let work = Workspace::new();
    fs::create_dir(work.path("calib")).unwrap();
    for (scene, disparity, baseline) in [("000001", 4, 100), ("000002", 8, 400)] {
        work.write_pair(&format!("l/{scene}_10.png"), &format!("r/{scene}_10.png"), disparity);
        let camera = "[80 0 50; 0 80 24; 0 0 1]";
        let text = format!(
            "cam0={camera}\ncam1={camera}\ndoffs=0\nbaseline={baseline}\nwidth={}\nheight=48",
            96 + disparity
        );
        fs::write(work.path(&format!("calib/{scene}.txt")), text).unwrap();
    }
    work.write_pair("l/other.png", "r/other.png", 5);
    work.fails(&format!("stereo l r --depth z --calib calib {RANGE}"))
        .assert_says("no calibration for other");
    assert_eq!(["z/000001_10.pfm", "z/000002_10.pfm"].map(|name| work.shift(name)), [2, 4]);
}
