"""Corner responses, at the tolerances of docs/operations.md."""

from __future__ import annotations

from typing import Any

import cv2
import numpy as np
from oracle import GRAY, RGB, RGBA, Array, Checks

check = Checks()
CHECKED_ELSEWHERE = {"good_features", "hough_lines", "hough_segments", "hough_circles"}

BORDERS = {
    "reflect101": cv2.BORDER_REFLECT_101,
    "reflect": cv2.BORDER_REFLECT,
    "replicate": cv2.BORDER_REPLICATE,
    "constant": cv2.BORDER_CONSTANT,
}


def of_largest(expected: Array, *_: Array) -> float:
    return float(1e-5 * np.abs(expected).max())


def as_opencv_takes(image: Array) -> Array:
    if image.dtype in (np.uint8, np.float32):
        return image
    return (image / np.iinfo(image.dtype).max).astype(np.float32)


@check("harris", GRAY, within=of_largest, types="u8 f32 u16 i16")
@check("harris", GRAY, within=of_largest, gpu=False, block=1, aperture=1)
@check("harris", GRAY, within=of_largest, gpu=False, block=2, border="replicate")
@check("harris", GRAY, within=of_largest, gpu=False, block=4, aperture=5, border="constant")
@check("harris", GRAY, within=of_largest, gpu=False, block=7, aperture=-1, k=0.06)
@check("harris", GRAY, within=of_largest, gpu=False, block=41, aperture=7, border="reflect")
@check("harris", GRAY, within=lambda *arrays: 2 * of_largest(*arrays), gpu=False, block=255)
def harris(
    image: Array, block: int = 3, aperture: int = 3, k: float = 0.04, border: str = "reflect101"
) -> Array:
    # With an even block, IPP's response is not that of OpenCV's own code.
    used_ipp = cv2.ipp.useIPP()
    cv2.ipp.setUseIPP(False)
    try:
        image = as_opencv_takes(image)
        return cv2.cornerHarris(image, block, aperture, k, borderType=BORDERS[border])
    finally:
        cv2.ipp.setUseIPP(used_ipp)


@check("min_eigenvalue", GRAY, within=of_largest, types="u8 f32 u16 i16")
@check("min_eigenvalue", GRAY, within=of_largest, gpu=False, block=2, border="replicate")
@check("min_eigenvalue", GRAY, within=of_largest, gpu=False, block=5, aperture=-1)
@check("min_eigenvalue", GRAY, within=of_largest, gpu=False, block=22, aperture=5, border="reflect")
@check("min_eigenvalue", GRAY, within=of_largest, gpu=False, aperture=7, border="constant")
def min_eigenvalue(
    image: Array, block: int = 3, aperture: int = 3, border: str = "reflect101"
) -> Array:
    image = as_opencv_takes(image)
    return cv2.cornerMinEigenVal(image, block, ksize=aperture, borderType=BORDERS[border])


@check("harris", RGB, within=of_largest, gpu=False)
@check("harris", RGBA, within=of_largest, gpu=False, types="f32")
def harris_of_colors(image: Array) -> Array:
    def products(channel: Array) -> Any:
        dx, dy = (cv2.Sobel(channel, cv2.CV_64F, *order) / 4 for order in [(1, 0), (0, 1)])
        return [cv2.blur(product, (3, 3)) for product in (dx * dx, dx * dy, dy * dy)]

    colors = image[..., :3] / (255.0 if image.dtype == np.uint8 else np.float64(1))
    xx, xy, yy = np.mean([products(channel) for channel in cv2.split(colors)], axis=0)
    return np.asarray(xx * yy - xy * xy - 0.04 * (xx + yy) ** 2, np.float32)
