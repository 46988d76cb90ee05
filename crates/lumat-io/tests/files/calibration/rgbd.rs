//! One made-up RGB-D camera, in every format.

use lumat_core::{Result, Size};
use lumat_depth::{AlignTo, LensModel, RgbdCalibration};
use lumat_io::{RgbdCalibrationOptions, read_rgbd_calibration};

use super::assert_near;

const PRINTOUT: &str = include_str!("enumeration.txt");
const JSON: &str = r#"{
  "depth_scale": 0.001,
  "depth_intrinsics": {"width": 848, "height": 480, "fx": 425, "fy": 426, "ppx": 423, "ppy": 238,
    "model": "brown_conrady", "coeffs": [0, 0, 0, 0, 0]},
  "color_intrinsics": {"width": 1280, "height": 720, "fx": 915, "fy": 916, "ppx": 637, "ppy": 363,
    "model": "distortion.inverse_brown_conrady", "coeffs": [-0.05, 0.06, 0.001, -0.002, -0.02]},
  "depth_to_color": {"rotation_column_major": [0.96, 0.28, 0, -0.28, 0.96, 0, 0, 0, 1],
    "translation_m": [0.025, 0, 0.001]}
}"#;
const ROS_DEPTH: &str = "header:\n  frame_id: \"camera_depth_optical_frame\"\nheight: 480\nwidth: 848
distortion_model: \"plumb_bob\"\nD: [0.0, 0.0, 0.0, 0.0, 0.0]\nK: [425, 0, 423, 0, 426, 238, 0, 0, 1]
R: [1, 0, 0, 0, 1, 0, 0, 0, 1]\nroi:\n  height: 0\n  width: 0\n---\n";
const ROS_COLOR: &str = "height: 720\nwidth: 1280\ndistortion_model: plumb_bob
d: [-0.05, 0.06, 0.001, -0.002, -0.02]\nk: [915, 0, 637, 0, 916, 363, 0, 0, 1]\n";
const ROS_POSE: &str = "header:\n  frame_id: \"depth_to_color_extrinsics\"
rotation: [0.96, 0.28, 0, -0.28, 0.96, 0, 0, 0, 1]\ntranslation: [0.025, 0, 0.001]\n---\n";
const PASTED: &str = "depth: [ 848x480  p[423 238]  f[425 426]  Brown Conrady [0 0 0 0 0] ]
color_intrinsics = [ 1280x720  p[637 363]  f[915 916]  Inverse Brown Conrady [-0.05 0.06 0.001 -0.002 -0.02] ]
rotation: [0.96, 0.28, 0, -0.28, 0.96, 0, 0, 0, 1]\ntranslation: [0.025, 0, 0.001]";
const OPEN3D: &str = r#"{"width": 1280, "height": 720, "depth_scale": 4000.0,
  "intrinsic_matrix": [915, 0, 0, 0, 916, 0, 637, 363, 1]}"#;

fn in_modes() -> RgbdCalibrationOptions {
    RgbdCalibrationOptions::default()
        .depth_size(Size::new(848, 480))
        .color_size(Size::new(1280, 720))
}

fn read(texts: &[&str], options: &RgbdCalibrationOptions) -> Result<RgbdCalibration> {
    let folder = tempfile::tempdir().unwrap();
    let paths = Vec::from_iter((0..texts.len()).map(|it| folder.path().join(it.to_string())));
    paths.iter().zip(texts).for_each(|(path, text)| std::fs::write(path, text).unwrap());
    read_rgbd_calibration(&paths, options)
}

#[test]
fn every_format_gives_the_same_cameras() {
    let backward_only = PRINTOUT.replace("\"Depth\"\t  To\t  \"Color\"", "\"Depth\" To \"Gyro\"");
    let as_saved =
        |text: &str| format!("\u{feff}\r\n{}", text.to_uppercase().replace('\n', "\r\n\r\n"));
    let numbered = JSON.replace("\"distortion.inverse_brown_conrady\"", "2");
    for texts in [
        &[JSON][..],
        &[PRINTOUT],
        &[&backward_only],
        &[&as_saved(PRINTOUT)],
        &[&as_saved(JSON)],
        &[&numbered],
        &[PASTED],
        &[&as_saved(PASTED)],
        &[ROS_COLOR, ROS_POSE, ROS_DEPTH],
    ] {
        let rig = read(texts, &in_modes()).unwrap();
        assert_near(rig.depth().matrix().as_slice(), &[425., 0., 423., 0., 426., 238., 0., 0., 1.]);
        assert_near(rig.color().matrix().as_slice(), &[915., 0., 637., 0., 916., 363., 0., 0., 1.]);
        assert_near(rig.color().distortion().coefficients(), &[-0.05, 0.06, 0.001, -0.002, -0.02]);
        assert_near(rig.rotation().as_slice(), &[0.96, -0.28, 0., 0.28, 0.96, 0., 0., 0., 1.]);
        assert_near(&rig.translation(), &[0.025, 0.0, 0.001]);
        let is_inverse = rig.color().distortion().model() == LensModel::InverseBrownConrady;
        assert_eq!((is_inverse, rig.unit()), (texts.len() == 1, 0.001));
        assert_eq!([rig.depth_size(), rig.color_size()], [(848, 480), (1280, 720)].map(Size::from));
    }
}

#[test]
fn one_camera_alone_is_aligned() {
    let flat = "width: 1280\nheight: 720\nfx: 915\nfy: 916\ncx: 637\ncy: 363\n";
    for (text, options, unit) in [
        (OPEN3D, in_modes(), 0.00025),
        (OPEN3D, in_modes().unit(0.01), 0.01),
        (ROS_COLOR, in_modes(), 0.001),
        (flat, in_modes(), 0.001),
        (JSON, in_modes().only(AlignTo::Color), 0.001),
        (PRINTOUT, in_modes().only(AlignTo::Color), 0.001),
    ] {
        let rig = read(&[text], &options).unwrap();
        assert!(rig.is_aligned() && rig.unit() == unit, "{rig:?}");
        assert_near(rig.depth().matrix().as_slice(), &[915., 0., 637., 0., 916., 363., 0., 0., 1.]);
    }
}

#[test]
fn what_is_missing_or_ambiguous_is_named() {
    let other_mode = in_modes().depth_size(Size::new(424, 240));
    for (texts, options, cause) in [
        (
            &[PRINTOUT][..],
            RgbdCalibrationOptions::default(),
            "`depth_size` to one of its modes: 640x480, 848x480",
        ),
        (&[PRINTOUT], other_mode, "no depth mode of 424x240"),
        (&[ROS_DEPTH, ROS_COLOR], in_modes(), "nothing joins them"),
        (&[ROS_COLOR, ROS_COLOR, ROS_POSE], in_modes(), "which camera is the depth camera"),
        (&[&JSON.replace("_column_major", "")], in_modes(), "rotation_column_major"),
        (&[&JSON.replace("0.025", "25")], in_modes(), "give it in metres"),
        (&[&JSON.replace("\"fy\": 916,", "")], in_modes(), "`color_intrinsics.fy`"),
        (&[&JSON.replace("1280", "99999")], in_modes(), "1 to 16384 pixels"),
        (&[&JSON.replace("\": 0.001", "\": 0")], in_modes(), "the depth unit"),
        (&[ROS_COLOR, ROS_POSE], in_modes(), "only one was found"),
        (&[&JSON.replace("color_intr", "rgb_intr")], in_modes(), "only one was found"),
        (&[ROS_POSE], in_modes(), "no RGB-D camera"),
    ] {
        let error = read(texts, &options).unwrap_err().to_string();
        assert!(error.contains(cause), "`{cause}` is not in: {error}");
    }
}
