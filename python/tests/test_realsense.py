"""RGB-D against librealsense, whose software device stands in for a camera."""

import gc
import json
import runpy
from pathlib import Path

import numpy as np
import pytest

import lumat as lm

rs = pytest.importorskip("pyrealsense2")
software = pytest.importorskip("software_camera")

BROWN = (-0.055, 0.065, 0.001, -0.0005, -0.02)


def pixels(frame):
    return np.array(frame.get_data())


def configured(block, **options):
    for name, value in options.items():
        block.set_option(getattr(rs.option, name), value)
    return block


@pytest.fixture(params=["real", "room"])
def scene(request):
    """A camera, and a set of its frames."""
    if request.param == "room":
        camera = software.SoftwareCamera()
        return camera, camera.frames(software.room(), lm.sample_picture((1280, 720)).numpy())
    folder = request.getfixturevalue("test_data") / "rgbd/realsense_d435"
    stated = json.loads((folder / "calibration.json").read_text())
    cameras = [
        software.intrinsics(
            (it["width"], it["height"]), (it["fx"], it["fy"]), (it["ppx"], it["ppy"])
        )
        for it in (stated["depth_intrinsics"], stated["color_intrinsics"])
    ]
    pose = rs.extrinsics()
    pose.rotation, pose.translation = stated["depth_to_color"].values()
    camera = software.SoftwareCamera(*cameras, pose)
    images = [lm.imread(folder / name).numpy() for name in ("depth.png", "color.png")]
    return camera, camera.frames(*images)


def largest_difference(found, expected):
    return np.abs(found.numpy().astype(np.float64) - expected).max()


def test_aligned_depth_and_its_points_agree(scene, device):
    frames = scene[1]
    processor = lm.RgbdProcessor(lm.RgbdCalibration.from_realsense(frames), device, missing="zero")
    color, depth, points = processor(frames)
    expected = rs.align(rs.stream.color).process(frames).get_depth_frame()
    is_equal = depth.numpy() == pixels(expected)
    assert is_equal.mean() >= 0.999
    vertices = np.asarray(rs.pointcloud().calculate(expected).get_vertices(3))
    assert np.abs(points.numpy() - vertices)[is_equal].max() <= 1e-5
    np.testing.assert_array_equal(color.numpy(), pixels(frames.get_color_frame()))


def test_points_and_texture_coordinates_agree(scene, device):
    frames, cloud = scene[1], configured(rs.pointcloud(), filter_magnitude=1)
    cloud.map_to(frames.get_color_frame())
    expected = cloud.calculate(frames.get_depth_frame())
    calibration = lm.RgbdCalibration.from_realsense(frames)
    depth = lm.asimage(frames.get_depth_frame()).to(device)
    points = lm.depth_to_points(depth, missing="zero", **calibration.depth.options)
    assert largest_difference(points, np.asarray(expected.get_vertices(3))) <= 1e-5
    places = lm.Aligner(calibration, occlusion=False).texture_coordinates(depth).numpy()
    theirs = np.asarray(expected.get_texture_coordinates(2)).reshape(places.shape)
    assert np.abs(np.nan_to_num(places) - theirs).max() <= 1e-5


@pytest.mark.parametrize(
    ("model", "coefficients"),
    [
        ("none", BROWN),
        ("brown_conrady", BROWN),
        ("inverse_brown_conrady", BROWN),
        ("modified_brown_conrady", BROWN),
        ("kannala_brandt4", (-0.005, 0.04, -0.04, 0.007, 0)),
        ("ftheta", (0.92, 0, 0, 0, 0)),
    ],
)
def test_every_lens_projects_alike(model, coefficients):
    theirs = software.intrinsics((1280, 720), (640, 641), (640, 360), model, coefficients)
    camera = lm.Camera(theirs)
    for pixel in [[0, 0], [1000, 600], [1279, 300]]:
        point = camera.unproject(pixel, 2)
        assert rs.rs2_project_point_to_pixel(theirs, list(point)) == pytest.approx(pixel, abs=1e-3)
        # librealsense cannot undo the one, and undoes the other wrongly.
        if model not in ("modified_brown_conrady", "ftheta"):
            assert rs.rs2_deproject_pixel_to_point(theirs, pixel, 2) == pytest.approx(
                point, abs=1e-5
            )


def spatial(alpha, delta, iterations, fill_mode):
    ours = {"alpha": alpha, "delta": delta, "iterations": iterations}
    return (
        lambda depth: lm.spatial_filter(depth, **ours, fill=[0, 1, 3, 7, 15, 254][fill_mode]),
        lambda: configured(rs.spatial_filter(alpha, delta, iterations, 0), holes_fill=fill_mode),
        0,
    )


def hole_filling(mode, source):
    return (
        lambda depth: lm.fill_depth(depth, source=source),
        lambda: rs.hole_filling_filter(mode),
        0,
    )


def decimation(factor):
    return lambda it: lm.decimate_depth(it, factor=factor), lambda: rs.decimation_filter(factor), 0


def colorizer(number, scheme):
    return lambda depth: lm.color_depth(depth, scheme=scheme), lambda: rs.colorizer(number), 1


SCHEMES = "jet classic white_to_black black_to_white bio cold warm quantized pattern hue"
FILTERS = {
    "range": (
        lambda it: lm.clip_depth(it, min=0.6, max=1.7),
        lambda: rs.threshold_filter(0.6, 1.7),
        0,
    ),
    "spatial": spatial(0.5, 20, 2, 0),
    "spatial_strong": spatial(0.3, 50, 3, 2),
    "spatial_unlimited": spatial(0.7, 8, 1, 5),
    "fixed_colors": (
        lambda depth: lm.color_depth(depth, min=0.5, max=3),
        lambda: configured(
            rs.colorizer(), histogram_equalization_enabled=0, min_distance=0.5, max_distance=3
        ),
        1,
    ),
    **{f"decimate_{factor}": decimation(factor) for factor in range(1, 9)},
    **{it: hole_filling(mode, it) for mode, it in enumerate(["left", "farthest", "nearest"])},
    **{scheme: colorizer(number, scheme) for number, scheme in enumerate(SCHEMES.split())},
}


def test_filters_agree(scene, device):
    frame = scene[1].get_depth_frame()
    depth = lm.asimage(frame).to(device)
    differences = {
        name: largest_difference(ours(depth), pixels(theirs().process(frame)))
        for name, (ours, theirs, _) in FILTERS.items()
    }
    assert {name: it for name, it in differences.items() if it > FILTERS[name][2]} == {}


def test_decimation_gives_the_same_camera(scene):
    frames = scene[1]
    for factor in [2, 3, 7]:
        smaller = rs.decimation_filter(factor).process(frames.get_depth_frame())
        expected = lm.RgbdCalibration.from_realsense(smaller).depth
        found = lm.RgbdCalibration.from_realsense(frames).decimated(factor).depth
        assert found.size == expected.size
        np.testing.assert_allclose(found.matrix, expected.matrix, rtol=1e-6)


def test_the_temporal_filter_agrees_in_every_mode(device):
    small = software.intrinsics((212, 120), (107, 107), (105, 58))
    camera = software.SoftwareCamera(small, small)
    modes = ["off", "8_of_8", "2_of_3", "2_of_4", "2_of_8", "1_of_2", "1_of_5", "1_of_8", "always"]
    ours = [lm.TemporalFilter(persistence=mode) for mode in modes]
    theirs = [rs.temporal_filter(0.4, 20, number) for number in range(len(modes))]
    for seed in range(20):
        frame = camera.frames(software.room(seed, (212, 120))).get_depth_frame()
        for mode, own, other in zip(modes, ours, theirs):
            found = own(lm.asimage(frame).to(device))
            assert largest_difference(found, pixels(other.process(frame))) == 0, (mode, seed)


def test_yuyv_frames_go_straight_in_and_outlive_their_set():
    yuyv = lm.color(lm.sample_picture((1280, 720)), to="yuyv")
    camera = software.SoftwareCamera(color_format="yuyv")
    image = lm.asimage(camera.frames(software.room(), yuyv.numpy()).get_color_frame())
    for _ in range(3):
        camera.frames(software.room())
    gc.collect()
    assert image.color == "yuyv"
    np.testing.assert_array_equal(image.numpy(), yuyv.numpy())
    np.testing.assert_array_equal(lm.luma(image).numpy(), yuyv.numpy()[..., 0])
    with pytest.raises(ValueError, match="the frame is empty"):
        lm.gray(camera.frames(software.room()).get_infrared_frame())
    with pytest.raises(TypeError, match="not pyrealsense2's intrinsics"):
        lm.gray(software.DEPTH)


def test_frames_that_would_mislead_are_refused():
    camera = software.SoftwareCamera(color_format="yuyv", unit=0.0001)
    frames = camera.frames(software.room())
    in_millimetres = lm.RgbdCalibration(software.DEPTH, software.COLOR, software.POSE)
    with pytest.raises(ValueError, match=r"unit is 0\.0001 m"):
        lm.RgbdProcessor(in_millimetres, "cpu")(frames)
    with pytest.raises(ValueError, match="YUYV"):
        lm.RgbdProcessor(in_millimetres, "cpu")(software.room(), np.zeros((720, 1280), np.uint16))
    with pytest.raises(ValueError, match="no depth frame"):
        lm.RgbdCalibration.from_realsense(frames.get_color_frame(), frames.get_depth_frame())


def test_the_live_example_reports_the_centre(capsys):
    example = runpy.run_path(Path(__file__).parents[1] / "examples/realsense_live.py")
    camera = software.SoftwareCamera(color_format="yuyv", unit=0.0005)
    white = np.tile(np.uint8([235, 128]), (720, 1280, 1))
    walls = (np.full((480, 848), counts, np.uint16) for counts in (3000, 5000))
    example["report_distances"](camera.frames(wall, white) for wall in walls)
    assert capsys.readouterr().out.splitlines() == [
        f"the centre has colour [255 255 255] and is {metres} m away"
        for metres in ("1.500", "2.500")
    ]


def test_printed_intrinsics_and_their_model_are_taken(tmp_path):
    given = software.intrinsics((640, 480), (390.5, 391.25), (331.5, 242.25))
    given.model, given.coeffs = rs.distortion.inverse_brown_conrady, BROWN
    pose = rs.extrinsics()
    pose.rotation, pose.translation = [0, 1, 0, -1, 0, 0, 0, 0, 1], [0.5, 0, 0]
    (tmp_path / "a.txt").write_text(f"depth: {given}\ncolor: {given}\n{pose}\n")
    read, camera = lm.read_rgbd_calibration(tmp_path / "a.txt"), lm.Camera(given)
    np.testing.assert_array_equal(read.rotation, lm.RgbdCalibration(given, given, pose).rotation)
    np.testing.assert_array_equal(read.color.matrix, camera.matrix)
    np.testing.assert_allclose(read.depth.distortion, camera.distortion, 1e-6)
    assert lm.Camera(camera.matrix, given.coeffs, model=given.model, size=(640, 480)) == camera
