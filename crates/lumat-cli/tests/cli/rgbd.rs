//! `lumat rgbd`, on the sample and on a real camera's frames.

use std::fs;

use lumat::Aligner;
use lumat_core::testing::{assert_same, devices, test_data, values};

use crate::Workspace;

const SIZE: (usize, usize) = (64, 36);

/// Holds the sample at [`SIZE`] as depth.png and color.png, with calib.json.
fn workspace() -> Workspace {
    let (work, (depth, color)) = (Workspace::new(), lumat::sample_rgbd_frames(SIZE).unwrap());
    work.write("depth.png", &depth);
    work.write("color.png", &color);
    let lens = lumat::sample_rgbd_calibration(SIZE).unwrap().depth();
    let ([fx, fy], [ppx, ppy]) = (lens.focal_lengths(), lens.principal_point());
    let camera =
        serde_json::json!({"width": 64, "height": 36, "fx": fx, "fy": fy, "ppx": ppx, "ppy": ppy});
    let calibration = serde_json::json!({
        "depth_intrinsics": camera,
        "color_intrinsics": camera,
        "depth_to_color": {"rotation_row_major": [1, 0, 0, 0, 1, 0, 0, 0, 1], "translation_m": [-0.125, 0, 0]},
    });
    fs::write(work.path("calib.json"), calibration.to_string()).unwrap();
    work
}

fn aligner() -> Aligner {
    Aligner::new(&lumat::sample_rgbd_calibration(SIZE).unwrap())
}

fn ply_header(work: &Workspace, name: &str) -> String {
    let text = String::from_utf8_lossy(&fs::read(work.path(name)).unwrap()).into_owned();
    text.split("end_header").next().unwrap().into()
}

#[test]
fn frames_are_aligned_either_way() {
    let work = workspace();
    let (depth, color) = (work.read("depth.png"), work.read("color.png"));
    for device in devices() {
        let line =
            format!("rgbd align depth.png --color color.png --calib calib.json --device {device}");
        work.succeeds(&format!("{line} -o a.png --preview p.png"));
        assert_same(&work.read("a.png"), &aligner().depth_to_color(&depth).unwrap(), "depth");
        let shown = lumat::color_depth(&work.read("a.png"), &Default::default()).unwrap();
        let halves = values(&shown).into_iter().zip(values(&color)).map(|it| (it.0 + it.1) / 2.0);
        assert!(halves.zip(values(&work.read("p.png"))).all(|it| (it.0 - it.1).abs() <= 0.5));
        work.succeeds(&format!("{line} --to depth -o b.png"));
        assert_same(&work.read("b.png"), &aligner().color_to_depth(&depth, &color).unwrap(), "rgb");
        work.succeeds(&format!("{line} --aligned -o c.npy"));
        assert_same(&work.read("c.npy"), &depth, "aligned already");
    }
}

#[test]
fn clouds_have_the_points_in_range() {
    let (work, line) = (workspace(), "rgbd cloud depth.png --calib calib.json");
    let near = values(&work.read("depth.png")).into_iter().filter(|&it| it <= 3000.5).count();
    work.succeeds(&format!("{line} --color color.png --max-distance 3.0005 -o near.ply"));
    let header = ply_header(&work, "near.ply");
    assert!(near > 0 && header.contains(&format!("vertex {near}\n")) && header.contains("red"));
    work.succeeds(&format!("{line} --decimation 2 -o small.ply"));
    let header = ply_header(&work, "small.ply");
    assert!(header.contains("vertex 576\n") && !header.contains("red"), "{header}");
    work.succeeds(&format!("{line} --unit 0.5 -o points.npy"));
    assert_eq!(values(&work.read("points.npy"))[2], values(&work.read("depth.png"))[0] / 2.0);
    work.succeeds("rgbd cloud @sample -o room.ply");
}

#[test]
fn folders_pair_by_name_and_go_on_past_a_bad_frame() {
    let work = workspace();
    let (depth, color) = (work.read("depth.png"), work.read("color.png"));
    ["d/1.png", "d/2.tiff", "d/sub/3.npy", "d/alone.png"]
        .iter()
        .for_each(|it| work.write(it, &depth));
    let bytes =
        Vec::from_iter(depth.to_vec::<u16>().unwrap().into_iter().flat_map(u16::to_le_bytes));
    fs::write(work.path("d/4.RAW"), &bytes).unwrap();
    fs::write(work.path("d/5.raw"), &bytes[2..]).unwrap();
    for name in ["1", "2", "sub/3", "4", "5"] {
        work.write(&format!("c/{name}.jpg"), &color);
    }
    let printed = work.fails("rgbd align d --color c --calib calib.json -o out --json");
    printed.assert_says("it has 4606 bytes, and 16-bit depth of 64x36 has 4608");
    printed.assert_says("c has no picture of that name");
    printed.assert_says("2 of 6 frames failed");
    assert_eq!(printed.json().iter().filter(|it| it["error"].is_null()).count(), 4);
    let expected = aligner().depth_to_color(&depth).unwrap();
    for name in ["1", "2", "sub/3", "4"] {
        assert_same(&work.read(&format!("out/{name}.png")), &expected, name);
    }
}

#[test]
fn mistakes_are_explained_and_write_nothing() {
    let work = workspace();
    work.write("small.png", &lumat::sample_rgbd_frames((32, 18)).unwrap().0);
    let before = work.names_in(".");
    for (line, cause) in [
        ("align color.png --calib calib.json -o a.png", "a picture of depth"),
        (
            "align small.png --calib calib.json -o a.png",
            "is 32x18, and its calibration is for 64x36",
        ),
        ("align depth.png -o a.png", "--calib FILE"),
        ("align depth.png --calib calib.json", "nothing to do"),
        ("align depth.png --calib calib.json -o a.jpg", "16-bit depth is written as"),
        ("align depth.png --calib calib.json -o depth.png", "never overwritten"),
        ("align depth.png --calib calib.json -o a.png --preview ./a.png", "is also the output"),
        ("align depth.png --calib calib.json --to depth -o a.png", "--color FILE"),
        ("cloud depth.png --calib calib.json -o a.ply --unit 1000", "such as 0.001"),
        ("cloud depth.png --calib calib.json -o a.png", "one of .ply"),
        ("cloud depth.png --calib calib.json -o a.ply --decimate 9", "1 to 8"),
    ] {
        work.fails(&format!("rgbd {line}")).assert_says(cause);
    }
    assert_eq!(work.names_in("."), before);
}

#[test]
fn a_real_frame_aligns_as_in_librealsense() {
    let (Some(folder), work) = (test_data("rgbd/realsense_d435"), Workspace::new()) else { return };
    let expected = values(&lumat::imread(folder.join("depth_aligned_to_color.png")).unwrap());
    for device in devices() {
        let (depth, calibration) = (folder.join("depth.png"), folder.join("calibration.json"));
        let (depth, calibration) = (depth.display(), calibration.display());
        work.succeeds(&format!(
            "rgbd align '{depth}' --calib '{calibration}' -o a.png --device {device}"
        ));
        let wrong =
            values(&work.read("a.png")).iter().zip(&expected).filter(|it| it.0 != it.1).count();
        assert!(wrong <= expected.len() / 1000, "{wrong} pixels differ on {device}");
    }
}

#[test]
fn what_is_likely_a_mistake_is_pointed_out() {
    let work = workspace();
    fs::write(work.path("one.txt"), "[ 64x36  p[32 18]  f[56 56]  None [0 0 0 0 0] ]").unwrap();
    let line = "rgbd align depth.png --calib one.txt -o a.png";
    work.succeeds(line).assert_says("taken as aligned already");
    assert!(!work.succeeds(&format!("{line} --aligned")).err.contains("warning"));
    work.succeeds(&format!("{line} --min-distance 300")).assert_says("no pixel has depth");
    fs::write(work.path("a.bag"), "#ROSBAG V2.0\n").unwrap();
    work.fails("rgbd cloud a.bag --calib one.txt -o a.ply").assert_says("rs-convert -r");
}

#[test]
fn frames_with_times_in_their_names_pair_with_the_nearest() {
    let work = workspace();
    for time in ["033.124", "066.457", "099.790"] {
        work.write(&format!("d/o_Depth_1600000000{time}.png"), &work.read("depth.png"));
    }
    for time in ["066.923", "100.256", "133.589"] {
        work.write(&format!("c/o_Color_1600000000{time}.png"), &work.read("color.png"));
    }
    let entries = work.fails("rgbd cloud d --color c --calib calib.json -o clouds --json").json();
    let colors =
        Vec::from_iter(entries.iter().map(|it| it["color"].as_str().map(|name| &name[20..23])));
    assert_eq!(colors, [None, Some("066"), Some("100")]);
}
