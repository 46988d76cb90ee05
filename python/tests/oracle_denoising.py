"""The filters that keep edges, and demosaicing, at the tolerances of docs/operations.md."""

from __future__ import annotations

import dataclasses
from typing import Any

import cv2
import numpy as np
from oracle import GRAY, PAIRS, RGB, RGBA, Array, Checks, Input

check = Checks()

BORDERS = {
    "constant": cv2.BORDER_CONSTANT,
    "replicate": cv2.BORDER_REPLICATE,
    "reflect": cv2.BORDER_REFLECT,
    "reflect101": cv2.BORDER_REFLECT_101,
    "wrap": cv2.BORDER_WRAP,
}


def cropped(source: Input) -> Input:
    """OpenCV's searches take seconds for a whole photograph."""
    return dataclasses.replace(source, then=lambda image: image[:90, :250].copy())


@check("bilateral", RGB, within=1)
@check("bilateral", GRAY, size=5, sigma_color=20, border="replicate", within=1)
@check("bilateral", RGB, size=0, sigma_space=3, border="reflect", within=1, gpu=False)
@check("bilateral", GRAY, size=4, border="constant", within=1, gpu=False)
@check("bilateral", RGB, size=1, border="wrap", within=1, gpu=False)
@check("bilateral", RGB, size=5, sigma_color=0.2, types="f32", within=1e-5)
@check("bilateral", GRAY, sigma_color=0.05, types="f32", within=1e-5, gpu=False)
def bilateral(
    image: Array,
    size: int = 9,
    sigma_color: float = 50,
    sigma_space: float = 5,
    border: str = "reflect101",
) -> Array:
    return cv2.bilateralFilter(image, size, sigma_color, sigma_space, borderType=BORDERS[border])


@check("nl_means", cropped(GRAY))
@check("nl_means", cropped(RGB), strength=12.5, patch=5, search=11)
@check("nl_means", cropped(PAIRS), strength=40, patch=4, search=6, gpu=False)
@check("nl_means", cropped(RGBA), strength=300, patch=21, search=3, gpu=False)
def nl_means(image: Array, strength: float = 3, patch: int = 7, search: int = 21) -> Array:
    return cv2.fastNlMeansDenoising(image, None, strength, patch, search)


@check("mean_shift", cropped(RGB))
@check("mean_shift", cropped(RGB), spatial_radius=3, color_radius=33.3, iterations=20, epsilon=4)
def mean_shift(
    image: Array,
    spatial_radius: int = 10,
    color_radius: float = 20,
    iterations: int = 5,
    epsilon: float = 1,
) -> Array:
    stop = (cv2.TERM_CRITERIA_MAX_ITER | cv2.TERM_CRITERIA_EPS, iterations, epsilon)
    return cv2.pyrMeanShiftFiltering(image, spatial_radius, color_radius, maxLevel=0, termcrit=stop)


def at_least_3x3(image: Array) -> Array:
    """OpenCV gives black for less."""
    return np.pad(image, [(0, max(0, 3 - side)) for side in image.shape], mode="edge")


MOSAIC = Input(1, then=at_least_3x3)


@check("demosaic", MOSAIC, pattern="rggb", types="u8 u16")
@check("demosaic", MOSAIC, pattern="grbg", to="bgra", types="u16 u8")
@check("demosaic", MOSAIC, pattern="gbrg", to="bgr", gpu=False)
@check("demosaic", MOSAIC, pattern="bggr", to="gray", within=1, gpu=False)
@check("demosaic", MOSAIC, pattern="bggr", to="gray", types="u16", within=2, gpu=False)
def demosaic(image: Array, pattern: str, to: str = "rgb") -> Array:
    return cv2.demosaicing(image, getattr(cv2, f"COLOR_Bayer{pattern.upper()}2{to.upper()}"))


@check("color", Input(1, then=at_least_3x3, color="bayer_gbrg"), to="rgb", gpu=False, even=True)
def convert_mosaic(image: Array, to: str) -> Array:
    return demosaic(image, "gbrg", to)


# The upper rows of the filters of Malvar, He and Cutler, in eighths.
GREEN = [[0, 0, -1, 0, 0], [0, 0, 2, 0, 0], [-1, 2, 4, 2, -1]]
ALONG_ROW = [[0, 0, 0.5, 0, 0], [0, -1, 0, -1, 0], [-1, 4, 5, 4, -1]]
OPPOSITE = [[0, 0, -1.5, 0, 0], [0, 2, 0, 2, 0], [-1.5, 0, 6, 0, -1.5]]


@check("demosaic", MOSAIC, pattern="rggb", method="malvar", types="u8 u16")
def malvar(image: Array, **_: Any) -> Array:
    green, along, opposite = (np.array(it + it[1::-1]) / 8 for it in (GREEN, ALONG_ROW, OPPOSITE))
    own = np.pad([[1.0]], 2)
    kernels = {
        (0, 0): (own, green, opposite),
        (0, 1): (along, own, along.T),
        (1, 0): (along.T, own, along),
        (1, 1): (opposite, green, own),
    }
    result = np.empty((*image.shape, 3))
    for (y, x), of_site in kernels.items():
        for channel, kernel in enumerate(of_site):
            result[y::2, x::2, channel] = cv2.filter2D(image, cv2.CV_64F, kernel)[y::2, x::2]
    return np.clip(np.floor(result + 0.5), 0, np.iinfo(image.dtype).max).astype(image.dtype)
