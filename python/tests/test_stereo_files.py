"""Disparity files as OpenCV reads and writes them, and the sample pair."""

from pathlib import Path

import cv2
import numpy as np
import pytest

import lumat as lm


def test_the_sample_pair_has_the_truth_that_opencv_finds() -> None:
    left, right, truth = (image.numpy() for image in lm.sample_stereo_pair())
    assert left.shape == right.shape == (360, 640, 3)
    found = cv2.StereoSGBM.create(0, 64, 5, 600, 2400).compute(left, right) / 16
    assert np.median(np.abs(found - truth)[:, 64:]) < 0.25
    assert lm.sample_stereo_pair((33, 17))[2].size == (33, 17)
    q = lm.Rectifier(lm.sample_stereo_calibration(), (640, 360)).q
    floor = cv2.reprojectImageTo3D(truth, q)[-1, :320, 1]
    np.testing.assert_allclose(floor, 0.5, rtol=1e-5)


def test_files_are_those_of_kitti_and_middlebury(tmp_path: Path) -> None:
    disparity = np.array([[1.5, np.nan], [200.25, 3]], np.float32)
    for name, stored in [
        ("kitti.png", [[384, 0], [51264, 768]]),
        ("middlebury.pfm", [[1.5, np.inf], [200.25, 3]]),
    ]:
        lm.write_disparity(tmp_path / name, disparity)
        np.testing.assert_equal(cv2.imread(str(tmp_path / name), cv2.IMREAD_UNCHANGED), stored)
        np.testing.assert_equal(lm.read_disparity(tmp_path / name).numpy(), disparity)

    cv2.imwrite(str(tmp_path / "old.png"), np.array([[0, 10]], np.uint8))
    scaled = lm.read_disparity(tmp_path / "old.png", scale=4)
    np.testing.assert_equal(scaled.numpy(), [[np.nan, 2.5]])
    with pytest.raises(ValueError, match=r"write \.pfm"):
        lm.write_disparity(tmp_path / "wide.png", disparity * 2)
    with pytest.raises(FileNotFoundError):
        lm.read_disparity(tmp_path / "wide.png")
