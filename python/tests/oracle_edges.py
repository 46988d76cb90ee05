"""Edges and distances, at the tolerances of docs/operations.md."""

from __future__ import annotations

import cv2
import numpy as np
from oracle import GRAY, MASK, RGB, RGBA, Array, Checks, Input

check = Checks()
CHECKED_ELSEWHERE = {"connected_components"}

METRICS = {"euclidean": cv2.DIST_L2, "l1": cv2.DIST_L1, "chessboard": cv2.DIST_C}

# The levels of u8 in each type, so that OpenCV's answer for u8 holds.
LEVELS = Input(1, span=(0, 255), then=lambda gray: np.rint(gray).astype(gray.dtype))
DX = Input(then=lambda image: cv2.Scharr(image, cv2.CV_16S, 1, 0))
DY = Input(then=lambda image: cv2.Scharr(image, cv2.CV_16S, 0, 1))
BLOBS = Input(1, sample_type="u8", then=lambda gray: gray * (gray > 90))


@check("canny", GRAY, low=50, high=150)
@check("canny", RGB, low=150.5, high=50.5, l2=True)
@check("canny", LEVELS, low=50, high=150, types="f32 u16 i16", gpu=False)
@check("canny", RGBA, low=600, high=1800, aperture=5, gpu=False)
@check("canny", GRAY, low=600, high=1800, aperture=5, l2=True, gpu=False)
@check("canny", GRAY, low=8000, high=24000, aperture=7, gpu=False)
@check("canny", RGB, low=8000, high=24000, aperture=7, l2=True, gpu=False)
def canny(image: Array, low: float, high: float, aperture: int = 3, l2: bool = False) -> Array:
    return cv2.Canny(image.astype(np.uint8), low, high, apertureSize=aperture, L2gradient=l2)


@check("canny_from_gradients", DX, DY, low=200, high=600)
@check("canny_from_gradients", DX, DY, low=200, high=600, l2=True, gpu=False)
def canny_from_gradients(dx: Array, dy: Array, low: float, high: float, l2: bool = False) -> Array:
    return cv2.Canny(dx, dy, low, high, L2gradient=l2)


@check("distance_transform", BLOBS, within=lambda expected, *_: 1e-6 * expected)
@check("distance_transform", MASK, within=lambda expected, *_: 1e-6 * expected, gpu=False)
@check("distance_transform", BLOBS, metric="l1")
@check("distance_transform", BLOBS, metric="chessboard")
def distance_transform(mask: Array, metric: str = "euclidean") -> Array:
    if mask.all():
        return np.full(mask.shape, np.inf, np.float32)
    return cv2.distanceTransform(mask, METRICS[metric], cv2.DIST_MASK_PRECISE)
