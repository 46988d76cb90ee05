"""Cameras, rigs and their files, beside OpenCV and on a real chessboard."""

from __future__ import annotations

import pickle
import re
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import pytest
from oracle import Array

import lumat as lm

SIZE = (640, 480)
LEFT = np.array([[520.0, 0, 326], [0, 523, 235], [0, 0, 1]])
RIGHT = np.array([[527.0, 0, 313], [0, 526, 246], [0, 0, 1]])
ROTATION = cv2.Rodrigues(np.array([0.02, -0.05, 0.03]))[0]
TRANSLATION = np.array([[-0.1], [0.004], [-0.003]])
LENSES = {
    "brown_conrady": np.array([-0.055, 0.065, 0.001, -0.002, 0.01]),
    "fisheye": np.array([-0.01, 0.05, -0.04, 0.01]),
}
EXACTLY = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 200, 1e-14)
each_model = pytest.mark.parametrize("model", LENSES)


def rig_of(model: str) -> lm.StereoCalibration:
    left, right = (lm.Camera(it, LENSES[model], model=model, size=SIZE) for it in (LEFT, RIGHT))
    return lm.StereoCalibration(left, right, ROTATION, TRANSLATION)


@each_model
def test_a_camera_projects_and_unprojects_as_opencv_does(model: str) -> None:
    camera = rig_of(model).left
    family: Any = cv2.fisheye if model == "fisheye" else cv2
    pixels = np.array([[(0, 0), (639, 0), (0, 479), (639, 479), (326, 235)]], float)
    points = camera.unproject(pixels, [1, 2, 3, 4, 5])
    rays = family.undistortPoints(pixels, LEFT, LENSES[model], criteria=EXACTLY)
    assert points[0, :, 2].tolist() == [1, 2, 3, 4, 5]
    assert np.abs(points[0, :, :2] / points[0, :, 2:] - rays.reshape(-1, 2)).max() < 1e-9
    assert np.abs(camera.project(points) - pixels).max() < 1e-6
    assert camera.unproject((326, 235)).tolist() == [0, 0, 1]
    assert np.isnan(camera.project((0, 0, -1))).all()
    assert camera.project(np.empty((0, 3))).shape == (0, 2)
    with pytest.raises(ValueError, match="3 numbers in their last axis"):
        camera.project(pixels)


@each_model
@pytest.mark.parametrize("alpha", [0, 0.4, 1])
def test_rectification_is_that_of_opencv(model: str, alpha: float, device: str) -> None:
    lens, flags = LENSES[model], cv2.CALIB_ZERO_DISPARITY
    given = (LEFT, lens, RIGHT, lens, SIZE, ROTATION, TRANSLATION)
    family: Any = cv2.fisheye if model == "fisheye" else cv2
    framing = {"balance" if model == "fisheye" else "alpha": alpha}
    *rotations, projection, _, q = family.stereoRectify(*given, flags=flags, **framing)[:5]
    rectifier = lm.Rectifier(rig_of(model), SIZE, alpha=alpha)
    assert np.abs(np.subtract(rectifier.rotations, rotations)).max() < 1e-12
    assert np.abs(rectifier.cameras[0].matrix - projection[:, :3]).max() < 0.01
    assert np.abs(rectifier.q - q).max() < 0.01

    picture = lm.sample_picture(SIZE)
    pair = rectifier(picture.to(device), picture.to(device))
    for found, matrix, rotation in zip(pair, (LEFT, RIGHT), rotations):
        ideal = rectifier.cameras[0].matrix
        maps = family.initUndistortRectifyMap(matrix, lens, rotation, ideal, SIZE, cv2.CV_32FC1)
        expected = cv2.remap(picture.numpy(), maps[0], maps[1], cv2.INTER_LINEAR)
        assert found.device.startswith(device)
        assert cv2.absdiff(found.numpy(), expected).max() <= 1


def corners_of(picture: Array) -> Array:
    is_found, corners = cv2.findChessboardCorners(picture, (9, 6))
    assert is_found
    return cv2.cornerSubPix(picture, corners, (5, 5), (-1, -1), EXACTLY).reshape(6, 9, 2)


@pytest.mark.parametrize("is_own", [True, False], ids=["the file's", "from R and T"])
def test_a_real_chessboard_lines_up_and_measures_25_mm(
    is_own: bool, device: str, test_data: Path
) -> None:
    folder = test_data / "stereo/unrectified_chessboard"
    rig = lm.read_stereo_calibration(folder / "intrinsics.yml", folder / "extrinsics.yml")
    if not is_own:
        rig = lm.StereoCalibration(rig.left, rig.right, rig.rotation, rig.translation)
    assert (rig.rectification is not None) == is_own
    rectifier = lm.Rectifier(rig, SIZE)
    raw = [lm.gray(lm.imread(folder / f"{side}01.jpg")).to(device) for side in ("left", "right")]
    left, right = (corners_of(picture.numpy()) for picture in rectifier(*raw))
    vertical = np.abs(left - right)[..., 1]

    # Each corner's disparity goes to the four pixels round it, between whose points it then lies.
    disparity = np.full(SIZE[::-1], np.nan, np.float32)
    for (x, y), shift in zip(left.reshape(-1, 2).astype(int), (left - right)[..., 0].flat):
        disparity[y : y + 2, x : x + 2] = shift
    points = lm.disparity_to_points(lm.asimage(disparity).to(device), q=rectifier.q)
    corners = lm.remap(points, lm.asimage(left).to(device)).numpy()
    steps = [np.linalg.norm(np.diff(corners, axis=axis), axis=2).ravel() for axis in (0, 1)]
    sides = 1000 * np.concatenate(steps)
    print(f"vertical error {vertical.mean():.3f} px, at most {vertical.max():.3f}")
    print(f"sides {sides.mean():.3f} mm, from {sides.min():.2f} to {sides.max():.2f}")
    assert vertical.mean() < 0.3
    assert abs(sides.mean() - 25) < 0.1
    assert np.abs(sides - 25).max() < 1


@pytest.mark.parametrize("extension", ["yml", "xml", "json"])
def test_what_opencv_writes_is_read(extension: str, tmp_path: Path) -> None:
    path, lens = tmp_path / f"rig.{extension}", LENSES["brown_conrady"]
    storage = cv2.FileStorage(str(path), cv2.FILE_STORAGE_WRITE)
    storage.write("made", "Sat Dec 26 10:00:00 2020")
    values = {"K1": LEFT, "D1": lens, "K2": RIGHT, "D2": lens[None], "R": ROTATION}
    for name, value in {**values, "T": 1000 * TRANSLATION, "imageSize": np.int32(SIZE)}.items():
        storage.write(name, np.asarray(value))
    storage.release()
    with pytest.raises(ValueError, match="set `unit`"):
        lm.read_stereo_calibration(path)
    rig, expected = lm.read_stereo_calibration([path], unit="mm"), rig_of("brown_conrady")
    assert (rig.left, rig.right, rig.size) == (expected.left, expected.right, SIZE)
    assert np.allclose(rig.rotation, ROTATION) and np.allclose(rig.translation, TRANSLATION.T)
    assert lm.read_camera(str(path), camera=1) == expected.right
    with pytest.raises(FileNotFoundError):
        lm.read_camera(tmp_path / "none.yml")


def test_middlebury_depth_follows_its_formula(test_data: Path) -> None:
    rig = lm.read_stereo_calibration(test_data / "stereo/motorcycle/calib.txt")
    rectifier = lm.Rectifier(rig, (741, 497))
    depth = lm.disparity_to_depth(np.full((2, 2), 30, np.float32), q=rectifier.q).numpy()
    assert (rectifier.is_identity, rig.disparities_hint) == (True, 70)
    assert depth == pytest.approx(0.193001 * 999.421 / (30 + 32.778))


@each_model
def test_cameras_rigs_and_rectifiers_pickle(model: str) -> None:
    plain = rig_of(model)
    rectifier = lm.Rectifier(plain, SIZE, alpha=0.5, method="nearest")
    own = (rectifier.rotations, rectifier.cameras)
    fixed = lm.StereoCalibration(
        plain.left, plain.right, ROTATION, TRANSLATION, rectification=own, disparities_hint=70
    )
    pinhole = lm.Camera(LEFT)
    values = [pinhole, plain, fixed, lm.StereoCalibration.rectified(pinhole, pinhole, 0.1)]
    assert pickle.loads(pickle.dumps(values)) == values
    assert plain != fixed
    picture = lm.sample_picture(SIZE)
    again = pickle.loads(pickle.dumps(rectifier))
    assert np.array_equal(again(picture, picture), rectifier(picture, picture))


def test_a_frame_splits_into_views(device: str) -> None:
    frame = lm.sample_picture((64, 20)).to(device)
    left, right = lm.split_side_by_side(frame)
    assert (left.ptr, right.ptr) == (frame.ptr, frame.ptr + 32 * 3)
    assert np.array_equal(np.hstack([left.numpy(), right.numpy()]), frame.numpy())
    with pytest.raises(ValueError, match="odd width"):
        lm.split_side_by_side(frame[:, 1:])


def test_a_cloud_holds_the_points_and_their_colours(device: str, tmp_path: Path) -> None:
    points = np.random.default_rng(0).random((20, 30, 3), np.float32)
    points[::3, 1::2] = np.nan
    picture, is_there = lm.sample_picture((30, 20)), ~np.isnan(points[..., 0])
    lm.write_ply(tmp_path / "cloud.ply", lm.asimage(points).to(device), picture.to(device))
    header, body = (tmp_path / "cloud.ply").read_bytes().split(b"end_header\n")
    vertices = np.frombuffer(body, [("point", "<f4", 3), ("color", "u1", 3)])
    assert b"element vertex %d\n" % is_there.sum() in header
    assert np.array_equal(vertices["point"], points[is_there])
    assert np.array_equal(vertices["color"], picture.numpy()[is_there])


def test_the_manual_runs(test_data: Path, tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    page = (Path(__file__).parents[2] / "docs/cameras.md").read_text()
    folder = test_data / "stereo/unrectified_chessboard"
    for path in folder.glob("*.yml"):
        (tmp_path / path.name).write_bytes(path.read_bytes())
    frame = np.hstack([lm.imread(folder / f"{side}01.jpg") for side in ("left", "right")])
    monkeypatch.chdir(tmp_path)
    lm.imwrite("pair.png", frame)
    names = {"lm": lm}
    for snippet in re.findall(r"```python\n(.*?)```", page, re.DOTALL):
        exec(snippet, names)  # noqa: S102
    assert (tmp_path / "cloud.ply").stat().st_size > 100_000
