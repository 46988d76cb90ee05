//! `lumat stereo` on one pair.

use std::fs;

use lumat::{
    Device, DisparityBilateral, FillDisparity, Image, PixelFormat, Rect, StereoBm, StereoBmOptions,
    StereoSgm, StereoSgmOptions,
};
use lumat_core::testing::{assert_same, devices, test_data, values};

use crate::Workspace;

const SIZE: (usize, usize) = (320, 180);
const PAIR: &str = "stereo left.png right.png --device cpu";

/// A workspace with the sample's files, whose disparities are below 32.
fn with_sample() -> Workspace {
    let work = Workspace::new();
    work.succeeds("sample --stereo -o . --size 320x180");
    work
}

impl Workspace {
    #[track_caller]
    pub(crate) fn disparity(&self, name: &str) -> Image {
        lumat::read_disparity(self.path(name), None).unwrap()
    }

    fn write_part(&self, name: &str, whole: &str, rect: Rect) {
        self.write(name, &self.read(whole).crop(rect).unwrap().to(Device::Cpu).unwrap());
    }
}

#[test]
fn the_sample_needs_no_files_and_every_device_finds_its_truth() {
    let work = Workspace::new();
    let (left, right, truth) = lumat::sample_stereo_pair((640, 360)).unwrap();
    let mut matcher = StereoSgm::new(&StereoSgmOptions::default().disparities(64)).unwrap();
    let expected = matcher.compute(&left, &right).unwrap();
    let errors = lumat::disparity_errors(&expected, &truth).unwrap();
    assert!(errors.bad_or_missing < 10.0 && errors.bad_among_given < 2.0, "{errors:?}");
    for device in devices() {
        let line = format!("stereo @sample -o d.pfm --truth @sample --device {device}");
        let printed = work.succeeds(&line);
        assert_eq!(printed.err, "wrote d.pfm\n");
        assert!(printed.out.starts_with(&format!("bad or missing {:.2} %", errors.bad_or_missing)));
        assert_same(&work.disparity("d.pfm"), &expected, "the disparity");
    }
    let entries = work.succeeds("stereo @sample @sample --truth @sample --json").json();
    let density = entries[0]["results"]["density"].as_f64().unwrap();
    assert!((density - errors.density).abs() < 1e-9);
}

#[test]
fn flags_reach_the_matchers_and_the_filter() {
    let work = with_sample();
    let (left, right) = (work.read("left.png"), work.read("right.png"));
    let flags = "--disparities 40 --min-disparity -3 --paths 8 --p2 90 --subpixel false --fill";
    work.succeeds(&format!("{PAIR} -o sgm.npy {flags} --left-right -1 --census plain"));
    let options = StereoSgmOptions::default().disparities(40).min_disparity(-3).paths(8).p2(90);
    let mut options = options.subpixel(false).fill(true).left_right(-1);
    options.census = "plain".parse().unwrap();
    let expected = StereoSgm::new(&options).unwrap().compute(&left, &right).unwrap();
    assert_same(&work.read("sgm.npy"), &expected, "sgm");

    let flags = "--matcher BM --disparities 32 --block-size 9 --fill --bilateral";
    work.succeeds(&format!("{PAIR} -o bm.tiff {flags} --bilateral-iterations 2"));
    let mut matcher = StereoBm::new(&StereoBmOptions::default().disparities(32).size(9)).unwrap();
    let found = matcher.compute(&left, &right).unwrap();
    let filled = lumat::fill_disparity(&found, &FillDisparity::default()).unwrap();
    let filter = DisparityBilateral::default().iterations(2);
    let expected = lumat::disparity_bilateral(&filled, &left, &filter).unwrap();
    assert_same(&work.read("bm.tiff"), &expected, "bm");

    work.succeeds(&format!(
        "{PAIR} -o bm.npy --matcher bm --disparities 32 --block-size 9 --speckle-size 300"
    ));
    let cleaned =
        lumat::remove_speckles(&found, &lumat::RemoveSpeckles::default().size(300)).unwrap();
    assert_same(&work.read("bm.npy"), &cleaned, "speckles");
}

#[test]
fn every_output_tells_of_the_same_scene() {
    let work = with_sample();
    let outputs = "-o d.png --depth z.npy --cloud c.ply --x16 x.npy --preview p.jpg \
                   --confidence sure.png --rectified l.png r.png";
    for device in devices() {
        let line =
            format!("stereo left.png right.png --calib calib.txt --device {device} {outputs}");
        let entries = work.succeeds(&format!("{line} --json")).json();
        assert_eq!(entries[0]["outputs"].as_array().unwrap().len(), 8);
        let disparity = values(&work.disparity("d.png"));
        let [depth, sixteenths] = ["z.npy", "x.npy"].map(|name| values(&work.read(name)));
        for ((&disparity, &depth), &sixteenths) in disparity.iter().zip(&depth).zip(&sixteenths) {
            if disparity.is_nan() {
                assert!(depth.is_nan() && sixteenths == -16.0);
            } else if disparity > 1.0 {
                // A focal length of 280 pixels, and a baseline of 125 mm.
                assert!((35.0 / depth - disparity).abs() < 0.003, "{depth} m at {disparity}");
                assert!((sixteenths / 16.0 - disparity).abs() < 0.04);
            }
        }
        let count = depth.iter().filter(|it| it.is_finite()).count();
        assert!(count > SIZE.0 * SIZE.1 * 3 / 4);
        let cloud = String::from_utf8_lossy(&fs::read(work.path("c.ply")).unwrap()).into_owned();
        assert!(cloud.contains(&format!("element vertex {count}\n")) && cloud.contains(" red\n"));
        assert_eq!(work.read("p.jpg").format(), PixelFormat::RGB8);
        let sure = values(&work.read("sure.png"));
        assert!(sure.iter().zip(&disparity).all(|(&sure, it)| sure == 0.0 || it.is_finite()));
        assert!(sure.iter().filter(|&&it| it > 64.0).count() > count / 2);
        assert_same(&work.read("r.png"), &work.read("right.png"), "a rectified view");
    }
    work.succeeds(&format!("{PAIR} --calib calib.txt --calib-unit cm --depth far.npy"));
    let [near, far] = ["z.npy", "far.npy"].map(|name| values(&work.read(name))[90 * 320 + 160]);
    assert!((far / near - 10.0).abs() < 1e-4, "{far} and {near}");
    work.succeeds(&format!("{PAIR} --calib calib.txt -o again.PLY"));
    assert_eq!(fs::read(work.path("again.PLY")).unwrap(), fs::read(work.path("c.ply")).unwrap());
}

#[test]
fn one_frame_may_hold_both_views() {
    let work = with_sample();
    let mut frame = Image::empty((2 * SIZE.0, SIZE.1), PixelFormat::RGB8, Device::Cpu).unwrap();
    for (name, x) in [("left.png", 0), ("right.png", SIZE.0)] {
        let half = frame.crop_mut(Rect::new(x, 0, SIZE.0, SIZE.1)).unwrap();
        lumat::copy_into(&work.read(name), half).unwrap();
    }
    work.write("both.png", &frame);
    work.succeeds(&format!("{PAIR} -o two.pfm --disparities 32"));
    for device in devices() {
        work.succeeds(&format!("stereo both.png -o out/ --calib calib.txt --device {device}"));
        assert_same(&work.disparity("out/both.pfm"), &work.disparity("two.pfm"), "side by side");
    }
    work.succeeds("stereo left.png -o d.pfm --disparities 8")
        .assert_says("both views side by side");
}

#[test]
fn warnings_name_a_remedy_that_works() {
    let work = with_sample();
    for (views, range, warning) in [
        ("left.png right.png", "--disparities 12", "range looks too small"),
        ("left.png right.png", "--min-disparity 16 --disparities 32", "range looks too small"),
        ("right.png left.png", "--disparities 32", "look swapped"),
    ] {
        let printed = work.succeeds(&format!("stereo {views} -o d.pfm {range} --json"));
        printed.assert_says(warning);
        let entries = printed.json();
        let remedy = entries[0]["warnings"][0].as_str().unwrap().rsplit_once(" use ").unwrap().1;
        let again = work.succeeds(&format!("stereo {views} -o d.pfm {remedy}"));
        assert!(!again.err.contains("warning"), "{remedy}: {}", again.err);
    }
    work.write_part("high.png", "left.png", Rect::new(0, 0, 320, 170));
    work.write_part("low.png", "right.png", Rect::new(0, 6, 320, 170));
    let line = "stereo high.png low.png -o d.pfm --disparities 32 --device cpu";
    work.succeeds(line).assert_says("6.0 px apart vertically; give its calibration");
    assert_eq!(work.succeeds(&format!("{line} --no-check")).err, "wrote d.pfm\n");
}

#[test]
fn truth_of_another_scale_or_size_is_noticed() {
    let work = with_sample();
    work.succeeds("run truth.pfm -o quarters.png 'convert type=u8 scale=4' --device cpu");
    let line = format!("{PAIR} --disparities 32 --truth");
    work.succeeds(&format!("{line} quarters.png")).assert_says("try --truth-scale 4\n");
    work.succeeds(&format!("{line} truth.pfm --truth-scale 16"))
        .assert_says("try --truth-scale 1\n");
    let printed = work.succeeds(&format!("{line} quarters.png --truth-scale 4 --json"));
    assert_eq!(printed.err, "");
    assert!(printed.json()[0]["results"]["bad_among_given"].as_f64().unwrap() < 3.0);
    work.fails(&format!("{line} @sample -o d.pfm")).assert_says("the truth is 640x360");
    assert!(work.path("d.pfm").exists());
}

#[test]
fn mistakes_are_named_and_write_nothing() {
    let work = with_sample();
    work.write_part("small.png", "right.png", Rect::new(0, 0, 100, 100));
    let before = work.names_in(".");
    for (rest, message) in [
        ("", "nothing to do"),
        ("-o d.jpg", "one of .pfm, .png, .npy, .tiff"),
        ("-o d.ply", "add --calib"),
        ("--depth z.png --calib calib.txt", "one of .pfm, .npy, .tiff"),
        ("-o d.pfm --calib @sample", "640x360"),
        ("-o d.pfm --format png", "leave --format out"),
        ("-o d.pfm --block-size 9", "without --matcher bm"),
        ("-o d.pfm --matcher bm --paths 8", "without --matcher sgm"),
        ("-o d.pfm --bilateral-iterations 2", "without --bilateral"),
        ("-o d.pfm --calib-unit mm", "without --calib"),
        ("-o d.pfm --calib calib.txt --rectify-alpha 2", "alpha is from 0 to 1"),
        ("--confidence c.png --matcher bm", "use --matcher sgm"),
        ("-o d.pfm --paths 5", "paths"),
        ("-o d.pfm --disparities 100000", "1024"),
        ("-o d.png --min-disparity -40 --disparities 32 --fill", "write .pfm"),
        ("-o d.png --preview ./d.png", "is also the output for the preview"),
        ("-o right.png", "never overwritten"),
        ("-o truth.pfm --truth truth.pfm", "never overwritten"),
        ("--truth truth.pfm --truth-scale 0", "positive"),
        ("--truth .", "only files, or only folders"),
    ] {
        work.fails(&format!("{PAIR} {rest}")).assert_says(message);
    }
    work.fails("stereo left.png small.png -o d.pfm").assert_says("100x100");
    work.fails("stereo left.png absent.png -o d.pfm").assert_says("absent.png");
    work.fails("stereo left.png @sample -o d.pfm").assert_says("@sample is both views");
    work.exits(2, &format!("{PAIR} -o d.pfm --disparities many")).assert_says("whole number");
    assert_eq!(work.names_in("."), before);
}

#[test]
fn a_raw_pair_is_warned_of_until_it_has_its_calibration() {
    let Some(data) = test_data("stereo/unrectified_chessboard") else { return };
    let work = Workspace::new();
    for name in ["left01.jpg", "right01.jpg", "intrinsics.yml", "extrinsics.yml"] {
        fs::copy(data.join(name), work.path(name)).unwrap();
    }
    let line = "stereo left01.jpg right01.jpg -o d.pfm --disparities 192";
    work.succeeds(line).assert_says("looks unrectified");
    let printed = work.succeeds(&format!("{line} --calib intrinsics.yml --calib extrinsics.yml"));
    assert!(!printed.err.contains("warning"), "{}", printed.err);
}

#[test]
fn a_rig_in_millimetres_names_its_flag_and_its_border_has_no_depth() {
    let work = with_sample();
    let matrix = "[300, 0, 160, 0, 300, 90, 0, 0, 1]";
    let cameras =
        [1, 2].map(|side| format!("M{side}: {matrix}\nD{side}: [-0.3, 0, 0, 0, 0]\n")).concat();
    let rig = format!("{cameras}R: [1, 0, 0, 0, 1, 0, 0, 0, 1]\nT: [-100, 0, 0]\n");
    std::fs::write(work.path("rig.yml"), rig).unwrap();
    let line = "stereo left.png right.png --calib rig.yml --depth z.npy --confidence c.npy --fill";
    work.fails(line).assert_says("set `--calib-unit`");
    work.succeeds(&format!("{line} --calib-unit mm --rectify-alpha 1"));
    let (depth, confidence) = (values(&work.read("z.npy")), values(&work.read("c.npy")));
    assert!(depth[160].is_nan() && confidence[160] == 0.0 && depth[90 * 320 + 160] > 0.0);
}

#[test]
fn an_empty_result_is_warned_of_and_a_failed_output_costs_no_other() {
    let work = with_sample();
    work.succeeds(&format!("{PAIR} -o d.pfm --matcher bm --disparities 320"))
        .assert_says("no pixel has");
    let failed = work.fails(&format!("{PAIR} --calib calib.txt -o e.pfm --rectified a.pgm b.png"));
    failed.assert_says("as .png or .tiff");
    assert!(work.path("e.pfm").exists() && work.path("b.png").exists());
}

#[test]
fn ten_bit_views_give_a_cloud_of_full_brightness() {
    let work = with_sample();
    for side in ["left", "right"] {
        work.succeeds(&format!(
            "run {side}.png -o {side}.png.tiff 'convert type=u16 scale=1023/255'"
        ));
    }
    work.succeeds("stereo left.png.tiff right.png.tiff --calib calib.txt -o cloud.ply");
    let cloud = std::fs::read(work.path("cloud.ply")).unwrap();
    assert!(cloud.rchunks(15).take(1000).any(|vertex| vertex[12] > 60));
}
