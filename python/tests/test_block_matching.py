"""Block matching beside OpenCV's, and it and the disparity filter against ground truth."""

from __future__ import annotations

import json
from pathlib import Path

import cv2
import numpy as np
import pytest
from oracle import Array

import lumat as lm

# Disparities; then, with blocks of 9, the per cent of pixels that are wrong by more than 2 or
# missing, and of those given that are wrong.
SCENES = {
    "tsukuba": (16, 14.2, 4.5),
    "teddy": (64, 34.5, 8.1),
    "motorcycle": (64, 28.3, 8.3),
    "aloe": (256, 44.8, 7.5),
    "kitti2015_000046": (128, 49.3, 9.4),
}


def read_scene(folder: Path) -> tuple[Array, Array, Array]:
    """The views in RGB, and the true disparity, which is 0 where unknown."""
    info = json.loads((folder / "info.json").read_text())
    left, right, truth = (
        np.asarray(cv2.imread(str(folder / info[name]), flags))
        for name, flags in [
            ("left", cv2.IMREAD_COLOR_RGB),
            ("right", cv2.IMREAD_COLOR_RGB),
            ("disp", cv2.IMREAD_UNCHANGED),
        ]
    )
    return left, right, truth / info["disp_divisor"]


def errors(disparity: lm.Image, truth: Array) -> tuple[float, float]:
    gaps = np.abs(disparity.numpy() - truth)[truth > 0]
    return 100 * float(np.mean(~(gaps <= 2))), 100 * float(np.mean(gaps[~np.isnan(gaps)] > 2))


@pytest.mark.parametrize("scene", ["tsukuba", "teddy", "kitti2015_000046"])
@pytest.mark.parametrize(
    ("disparities", "minimum", "size", "cap", "texture", "ratio"),
    [
        (128, 0, 21, 31, 10, 15),
        (64, 0, 5, 63, 500, 0),
        (80, -16, 9, 5, 0, 40),
        (32, 5, 41, 31, 10, 5),
    ],
)
def test_blocks_match_as_in_opencv(
    device: str,
    test_data: Path,
    scene: str,
    disparities: int,
    minimum: int,
    size: int,
    cap: int,
    texture: int,
    ratio: int,
) -> None:
    # OpenCV gives the last of an odd number of rows no gradients.
    left, right = (
        cv2.cvtColor(view[len(view) % 2 :], cv2.COLOR_RGB2GRAY)
        for view in read_scene(test_data / "stereo" / scene)[:2]
    )
    theirs = cv2.StereoBM.create(disparities, size)
    theirs.setMinDisparity(minimum)
    theirs.setPreFilterCap(cap)
    theirs.setTextureThreshold(texture)
    theirs.setUniquenessRatio(ratio)
    expected = lm.disparity_from_x16(theirs.compute(left, right), min_disparity=minimum).numpy()
    ours = lm.StereoBm(
        disparities=disparities,
        min_disparity=minimum,
        size=size,
        cap=cap,
        texture=texture,
        uniqueness_ratio=ratio,
    )
    found = ours(lm.asimage(left).to(device), lm.asimage(right).to(device)).numpy()

    # With another minimum, OpenCV also has values where blocks reach beyond a view.
    inner = slice(minimum, None) if minimum >= 0 else slice(minimum - size // 2)
    assert np.isfinite(found).mean() > 0.1
    np.testing.assert_allclose(found[:, inner], expected[:, inner], rtol=0, atol=1 / 16)


@pytest.mark.parametrize("scene", SCENES)
def test_errors_stay_low_and_the_filter_lowers_them(
    device: str, test_data: Path, scene: str
) -> None:
    *views, truth = read_scene(test_data / "stereo" / scene)
    left, right = (lm.asimage(view).to(device) for view in views)
    disparities, most_bad, most_wrong = SCENES[scene]
    disparity = lm.stereo_bm(left, right, disparities=disparities, size=9)
    bad, wrong = errors(disparity, truth)
    assert bad <= most_bad
    assert wrong <= most_wrong

    filtered = lm.disparity_bilateral(disparity, left)
    assert errors(filtered, truth)[1] < wrong - 0.2
    np.testing.assert_array_equal(np.isnan(filtered.numpy()), np.isnan(disparity.numpy()))
