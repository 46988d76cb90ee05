use super::*;
use crate::assert_refused;

#[test]
fn what_is_ambiguous_or_missing_is_named() {
    let changed = |text: &str, from: &str, to: &str| {
        assert!(text.contains(from), "{from}");
        text.replace(from, to)
    };
    let pose = |from, to| read(&[INTRINSICS, &changed(EXTRINSICS, from, to)]);
    let lenses = |from, to| read(&[&changed(INTRINSICS, from, to), EXTRINSICS]);
    let alone = |text, from, to| read(&[&changed(text, from, to)]);
    assert_refused(pose("-0.12", "-120."), "set `unit` to mm, cm or m");
    assert_refused(pose("-0.12", "0."), "baseline is 0");
    assert_refused(pose("-0.12", ".Nan"), "`T`: `.Nan` is not a finite number");
    assert_refused(pose("0.9998", "2."), "R is no rotation");
    assert_refused(pose("T:", "E:"), "`T`, the translation between the cameras, is missing");
    assert_refused(lenses("2, 0. ]", "2 ]"), "`D1`: 4 coefficients may be a fisheye's");
    assert_refused(lenses("M2", "M1"), "`M1` is given twice");
    assert_refused(lenses("M2", "K1"), "`M1` and `K1` mean the same");
    assert_refused(lenses("700.", "0."), "`M1`: focal lengths are positive");
    assert_refused(lenses("700., ", ""), "`M1`: it has 8 number(s), and needs 9");
    assert_refused(read(&[INTRINSICS]), "`R`, the rotation between the cameras, is missing");
    assert_refused(
        read(&[EXTRINSICS]),
        "`M1`, the left camera's matrix (rectified pictures need P1 and P2 alone), is missing",
    );
    assert_refused(read(&[ROS_LEFT]), "this is one camera");
    assert_refused(read(&[ROS_LEFT, ROS_LEFT]), "both are left");
    assert_refused(read(&[ROS_RIGHT, ROS_RIGHT]), "neither camera is the left");
    assert_refused(read(&[ROS_LEFT, &changed(ROS_RIGHT, "-82.8", "82.8")]), "swapped");
    assert_refused(read(&[ROS_LEFT, &changed(ROS_RIGHT, "640", "320")]), "needs one size");
    assert_refused(alone(KALIBR, "pinhole", "omni"), "`omni` is not supported");
    assert_refused(alone(KALIBR, "radtan", "fov"), "`fov` is not supported");
    assert_refused(read(&[&format!("{KALIBR}cam2:\n  camera_model: pinhole")]), "has 3 cameras");
    assert_refused(
        alone(KITTI_ODOMETRY, "P3", "P4"),
        "`P3`, the projection of camera 3, is missing",
    );
    assert_refused(alone(MIDDLEBURY, "doffs=15", "doffs=30"), "`doffs` is 30");
    assert_refused(alone(MIDDLEBURY, "120.0", "120,5"), "a point, not a comma");
    assert_refused(alone(MIDDLEBURY, "width=600", "width=-1"), "positive whole number");
    assert_refused(alone(MIDDLEBURY, "120.0", "0.12"), "0.00012 m, which is unlikely");
    assert_refused(alone(KALIBR, "-0.12", "-120"), "120 m, which is unlikely");
    assert_refused(alone(LIBSGM, "BaseLine", "Base"), "`BaseLine`");
    assert_refused(read_with(&[XML], &options().camera(1)), "KITTI's and Kalibr's files only");
}

#[test]
fn another_image_size_is_refused_whether_or_not_the_file_states_one() {
    for files in RAW.into_iter().chain(RECTIFIED) {
        for size in [(1280, 960), (320, 240)] {
            assert_refused(rectifier(&read(files).unwrap(), size), "image size");
        }
    }
    let stated = read(&[&format!("{KITTI_ODOMETRY}image_width: 320\nimage_height: 240")]).unwrap();
    assert!(rectifier(&stated, (320, 240)).unwrap().is_identity());
}

#[test]
fn damaged_and_outsized_files_are_refused() {
    assert_refused(read(&[]), "1 to 8 files");
    assert_refused(read(&["\n"]), "empty");
    assert_refused(read(&["name: rig"]), "no camera was found");
    assert_refused(read(&[&KALIBR.replacen("  camera", "\tcamera", 1)]), "not tabs");
    assert_refused(read(&["\u{89}PNG\0\0"]), "not text");
    assert_refused(read(&["a: 1\nM1: [1, 2\nD1: [3]"]), "damaged YAML or JSON at line 3");
    assert_refused(read(&[&XML[..XML.len() - 18]]), "cut short");
    assert_refused(read(&["<a><b></a>"]), "<b> ends with </a>");
    assert_refused(read(&[&" ".repeat((4 << 20) + 1)]), "over 4 MiB");
    for opening in ["<a>", "- "] {
        assert_refused(read(&[&opening.repeat(100_000)]), "levels deep");
    }
    assert_refused(read(&[&"[".repeat(100_000)]), "damaged YAML");
    assert_refused(read(&["a: &a [*a]"]), "holds itself");
    for (first, next) in [("[1, 2]", "[*, *, *, *]"), ("{a: 1}", "{a: * , b: * , c: * }")] {
        let level = |it| format!("k{it}: &{it} {}\n", next.replace('*', &format!("*{}", it - 1)));
        let text = format!("k0: &0 {first}\n{}", (1..30).map(level).collect::<String>());
        assert_refused(read(&[&text]), "aliases expand");
    }
    assert_refused(read_stereo_calibration(&["."], &options()), "not a file");
    // Every cut either leaves all the numbers or is refused.
    for text in [XML, KALIBR] {
        for end in (0..text.len()).step_by(7) {
            read(&[&text[..end]]).iter().for_each(assert_is_the_rig);
        }
    }
}
