//! The stereo files in this folder describe one made-up rig, with a baseline of 0.12 m.

mod refusals;
mod rgbd;

use lumat_core::testing::test_data;
use lumat_core::{Result, Size};
use lumat_depth::{Camera, Distortion, LensModel, Rectifier, RectifierOptions, StereoCalibration};
use lumat_io::{CalibrationOptions, LengthUnit, read_camera, read_stereo_calibration};

const INTRINSICS: &str = include_str!("intrinsics.yml");
const EXTRINSICS: &str = include_str!("extrinsics.yml");
const XML: &str = include_str!("rig.xml");
const ROS_LEFT: &str = include_str!("left.yaml");
const ROS_RIGHT: &str = include_str!("right.yaml");
const KALIBR: &str = include_str!("camchain.yaml");
const KITTI_RAW: &str = include_str!("calib_cam_to_cam.txt");
const KITTI_ODOMETRY: &str = include_str!("odometry.txt");
const MIDDLEBURY: &str = include_str!("middlebury.txt");
const LIBSGM: &str = include_str!("libsgm.xml");

const RAW: [&[&str]; 7] = [
    &[INTRINSICS, EXTRINSICS],
    &[EXTRINSICS, INTRINSICS],
    &[XML],
    &[ROS_LEFT, ROS_RIGHT],
    &[ROS_RIGHT, ROS_LEFT],
    &[KALIBR],
    &[KITTI_RAW],
];
const RECTIFIED: [&[&str]; 4] = [&[KITTI_RAW], &[KITTI_ODOMETRY], &[MIDDLEBURY], &[LIBSGM]];

fn options() -> CalibrationOptions {
    CalibrationOptions::default()
}

fn read_named(files: &[(&str, &[u8])], options: &CalibrationOptions) -> Result<StereoCalibration> {
    let folder = tempfile::tempdir().unwrap();
    let paths: Vec<_> = files.iter().map(|(name, _)| folder.path().join(name)).collect();
    paths.iter().zip(files).for_each(|(path, (_, bytes))| std::fs::write(path, bytes).unwrap());
    read_stereo_calibration(&paths, options)
}

fn read_with(
    texts: &[impl AsRef<[u8]>],
    options: &CalibrationOptions,
) -> Result<StereoCalibration> {
    let files: Vec<_> = ["a", "b", "c"].into_iter().zip(texts.iter().map(AsRef::as_ref)).collect();
    read_named(&files, options)
}

fn read(texts: &[&str]) -> Result<StereoCalibration> {
    read_with(texts, &options())
}

fn rectifier(rig: &StereoCalibration, size: (usize, usize)) -> Result<Rectifier> {
    Rectifier::new(rig, size, &RectifierOptions::default())
}

#[track_caller]
fn assert_near(found: &[f64], expected: &[f64]) {
    let is_near = found.iter().zip(expected).all(|(found, wanted)| (found - wanted).abs() < 1e-6);
    assert!(is_near && found.len() == expected.len(), "{found:?} is not {expected:?}");
}

#[track_caller]
fn assert_is_the_rig(rig: &StereoCalibration) {
    let numbers = |camera: Camera| {
        [&camera.focal_lengths(), &camera.principal_point(), camera.distortion().coefficients()]
            .concat()
    };
    assert_near(
        &numbers(rig.left()),
        &[700.0, 702.0, 322.0, 238.0, -0.25, 0.08, 0.001, -0.002, 0.0],
    );
    assert_near(
        &numbers(rig.right()),
        &[705.0, 706.0, 317.0, 243.0, -0.24, 0.07, 0.002, 0.001, 0.0],
    );
    assert_near(&rig.rotation().as_slice()[..3], &[0.9998, 0.0, 0.019999]);
    assert_near(&rig.translation(), &[-0.12, 0.0, 0.0]);
}

#[test]
fn every_format_gives_the_same_rig() {
    for files in RAW {
        let rig = read(files).unwrap();
        assert_is_the_rig(&rig);
        assert!(!rectifier(&rig, (640, 480)).unwrap().is_identity());
    }
    let own = rectifier(&read(&[ROS_LEFT, ROS_RIGHT]).unwrap(), (640, 480)).unwrap();
    assert_eq!(own.cameras()[0].focal_lengths(), [690.0; 2]);
    let cropped = rectifier(&read(&[KITTI_RAW]).unwrap(), (640, 480)).unwrap();
    assert_eq!(cropped.cameras()[0].size(), Some(Size::new(600, 400)));
}

#[test]
fn data_sets_pass_through_with_their_own_q() {
    let own = [(300.0, 1.0, 0.0), (300.0, 1.0, 0.0), (290.0, 1.0, 15.0), (300.0, 70.0 / 68.0, 0.0)];
    for (files, (cx, aspect, doffs)) in RECTIFIED.into_iter().zip(own) {
        let rig = read(files).unwrap();
        let rectifier = rectifier(&rig, (600, 400)).unwrap();
        assert!(rectifier.is_identity());
        let q = [
            [1.0, 0.0, 0.0, -cx],
            [0.0, aspect, 0.0, -200.0 * aspect],
            [0.0, 0.0, 0.0, 700.0],
            [0.0, 0.0, 1.0 / 0.12, doffs / 0.12],
        ];
        assert_near(rectifier.q().as_slice(), q.as_flattened());
        assert_eq!(rig.disparities_hint(), (files == [MIDDLEBURY]).then_some(280));
    }
}

#[test]
fn projections_alone_are_a_rectified_pair() {
    let text = |last| format!("P1: [7,0,3,0, 0,7,2,0, 0,0,1,0]\nP2: [7,0,3,{last}, 0,0,1,0]");
    let rig = read(&[&text("-0.84, 0,7,2,0")]).unwrap();
    assert_near(&rig.translation(), &[-0.12, 0.0, 0.0]);
    assert!(rectifier(&rig, (7, 5)).unwrap().is_identity());
    crate::assert_refused(read(&[&text("0, 0,7,2,-0.84")]), "one above the other");
}

#[test]
fn files_as_editors_save_them_read_like_clean_ones() {
    let changes: [fn(&str) -> Vec<u8>; 8] = [
        |text| text.replace(": ", ":\u{a0}").into(),
        |text| text.replace('\n', "\r\n").into(),
        |text| text.replace('\n', "\r").into(),
        |text| format!("\u{feff}\n{}", text.replace('\n', "  \n\n")).into(),
        |text| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
        |text| text.replace(": ", ":\t").trim_end().into(),
        |text| text.to_lowercase().into(),
        |text| text.replace("---\n", "").into(),
    ];
    for files in RAW.into_iter().chain(RECTIFIED) {
        for change in changes {
            let changed: Vec<_> = files.iter().map(|text| change(text)).collect();
            assert_eq!(read_with(&changed, &options()).unwrap(), read(files).unwrap());
        }
    }
}

#[test]
fn options_and_keys_settle_what_is_ambiguous() {
    let millimetres = EXTRINSICS.replace("-0.12", "-120.");
    let in_unit = options().unit(LengthUnit::Millimetres);
    assert_is_the_rig(&read_with(&[INTRINSICS, &millimetres], &in_unit).unwrap());
    assert_is_the_rig(&read(&[INTRINSICS, &format!("{millimetres}unit: mm")]).unwrap());
    let squares = EXTRINSICS.replace("-0.12", "-4.8");
    assert_is_the_rig(&read_with(&[INTRINSICS, &squares], &options().square(0.025)).unwrap());

    let four = INTRINSICS.replace("2, 0. ]", "2 ]").replace("01, 0. ]", "01 ]");
    let fisheye = Distortion::Fisheye([-0.25, 0.08, 0.001, -0.002]);
    let as_model =
        |model| read_with(&[four.as_str(), EXTRINSICS], &options().model(model)).unwrap();
    assert_is_the_rig(&as_model(LensModel::BrownConrady));
    assert_eq!(as_model(LensModel::Fisheye).left().distortion(), fisheye);
    let equidistant = read(&[&KALIBR.replace("radtan", "equidistant")]).unwrap();
    assert_eq!(equidistant.left().distortion(), fisheye);

    let gray = read_with(&[KITTI_ODOMETRY], &options().camera(0)).unwrap();
    assert_near(&[gray.baseline()], &[0.24]);
    let backward = read_with(&[KALIBR], &options().camera(1).right_camera(0)).unwrap();
    assert_near(&backward.translation(), &[0.12 * 0.9998, 0.0, 0.12 * 0.019999]);
    assert_near(&backward.rotation().as_slice()[..3], &[0.9998, 0.0, -0.019999]);
}

#[test]
fn a_file_for_each_camera_is_placed_by_its_name() {
    let [left, right] =
        [ROS_LEFT, ROS_RIGHT].map(|it| it.split("rectif").next().unwrap().as_bytes());
    let files = [("Right.yml", right), ("pose.yml", EXTRINSICS.as_bytes()), ("cam_left.yml", left)];
    assert_is_the_rig(&read_named(&files, &options()).unwrap());
    let unnamed = read_with(&[left, right, EXTRINSICS.as_bytes()], &options());
    crate::assert_refused(unnamed, "which camera is the left one");
}

#[test]
fn one_camera_is_read_alone_or_chosen() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let camera = |text: &str, options: CalibrationOptions| {
        std::fs::write(file.path(), text).unwrap();
        read_camera(file.path(), &options)
    };
    let right = read(&[KALIBR]).unwrap().right();
    assert_eq!(camera(ROS_RIGHT, options()).unwrap(), right);
    assert_eq!(camera(KALIBR, options().camera(1)).unwrap(), right);
    assert_eq!(camera(INTRINSICS, options().camera(1)).unwrap().with_size((640, 480)), right);
    assert_eq!(camera(MIDDLEBURY, options().camera(1)).unwrap().principal_point(), [305.0, 200.0]);
    assert_eq!(camera(KITTI_RAW, options().camera(3)).unwrap().size(), Some(Size::new(600, 400)));
    crate::assert_refused(camera(KALIBR, options()), "set `camera`");
    crate::assert_refused(camera(ROS_LEFT, options().camera(1)), "1 camera(s)");
}

#[test]
fn our_rectification_of_a_real_rig_is_that_of_its_file() {
    let Some(folder) = test_data("stereo/unrectified_chessboard") else { return };
    let paths = ["intrinsics.yml", "extrinsics.yml"].map(|name| folder.join(name));
    let rig = read_stereo_calibration(&paths, &options()).unwrap();
    let own = rectifier(&rig, (640, 480)).unwrap();
    let ours = Rectifier::new(&rig, Size::new(640, 480), &RectifierOptions::default().alpha(0));
    let ours = ours.unwrap();
    assert_near(&own.q().as_slice()[11..15], &[516.43434996, 0.0, 0.0, 12.01959977]);
    for (ours, own) in ours.rotations().iter().zip(own.rotations()) {
        assert_near(ours.as_slice(), own.as_slice());
    }
    // OpenCV stops undistorting the corners after five steps, a little short of them.
    for (ours, own) in ours.q().as_slice().iter().zip(own.q().as_slice()) {
        assert!((ours - own).abs() < 0.1, "{ours} for {own}");
    }
    let single = read_camera(folder.join("left_intrinsics.yml"), &options()).unwrap();
    assert_near(&single.principal_point(), &[342.28315473, 235.57082910]);
}
