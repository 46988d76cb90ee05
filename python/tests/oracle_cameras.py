"""Undistortion, depth and points. `test_cameras.py` has the classes round them."""

from __future__ import annotations

from typing import Any

import cv2
import numpy as np
from oracle import GRAY, RGB, Array, Checks, Input, last_places

check = Checks()

MATRIX = ((610.0, 0, 300.5), (0, 612.0, 220.25), (0, 0, 1))
LENSES: list[dict[str, Any]] = [
    {"distortion": (-0.2, 0.05, 0.001, -0.002, 0.003)},
    {"distortion": (0.5, 0.2, 0.001, -0.002, 0.01, 0.6, 0.1, 0.02)},
    {"distortion": (-0.01, 0.05, -0.04, 0.01), "model": "fisheye"},
]
Q = ((1, 0, 0, -300.5), (0, 1, 0, -220.25), (0, 0, 0, 610), (0, 0, 8.5, 30))
DISPARITY = Input(1, span=(0, 200))
POINTS = Input(3, span=(0.5, 2))


def undistorted(image: Array, matrix: Any, distortion: Any, model: str = "") -> Array:
    family: Any = cv2.fisheye if model else cv2
    camera, size = np.array(matrix), image.shape[1::-1]
    maps = family.initUndistortRectifyMap(
        camera, np.array(distortion), np.eye(3), camera, size, cv2.CV_32FC1
    )
    return cv2.remap(image, maps[0], maps[1], cv2.INTER_LINEAR)


def projected(points: Array, matrix: Any, distortion: Any, model: str = "") -> Array:
    still, (camera, lens) = np.zeros(3), map(np.array, (matrix, distortion))
    family: Any = cv2.fisheye if model else cv2
    rows = [
        family.projectPoints(row[None].astype(np.float64), still, still, camera, lens)[0]
        for row in points
    ]
    return np.reshape(rows, (*points.shape[:2], 2)).astype(np.float32)


for lens in LENSES:
    check("undistort", RGB, within=1, matrix=MATRIX, **lens)(undistorted)
    check("project_points", POINTS, within=last_places(1), types="f32", matrix=MATRIX, **lens)(
        projected
    )
check("undistort", GRAY, within=1, gpu=False, matrix=MATRIX, **LENSES[0])(undistorted)


@check("disparity_to_points", DISPARITY, within=last_places(3), types="f32", q=Q)
def _points(disparity: Array, q: Any) -> Array:
    return cv2.reprojectImageTo3D(disparity, np.array(q))


@check("disparity_to_depth", DISPARITY, within=last_places(3), types="f32", q=Q)
def _depth(disparity: Array, q: Any) -> Array:
    return _points(disparity, q)[..., 2]


MOTION: dict[str, Any] = {"rotation": (0.3, -1.2, 0.5), "translation": (0.1, -2, 3)}


@check("transform_points", POINTS, within=1e-6, types="f32", **MOTION)
def _moved(points: Array, rotation: Any, translation: Any) -> Array:
    matrix = np.column_stack([cv2.Rodrigues(np.array(rotation))[0], translation])
    return cv2.transform(points.astype(np.float64), matrix).astype(np.float32)
