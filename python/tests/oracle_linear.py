"""Linear filters and pyramids, at the tolerances of docs/operations.md."""

from __future__ import annotations

from typing import Any

import cv2
import numpy as np
from oracle import GRAY, PAIRS, RGB, RGBA, SAMPLE_TYPES, Array, Checks, Tolerance, is_float

check = Checks()

BORDERS = {
    "constant": cv2.BORDER_CONSTANT,
    "replicate": cv2.BORDER_REPLICATE,
    "reflect": cv2.BORDER_REFLECT,
    "reflect101": cv2.BORDER_REFLECT_101,
}
DEPTHS = {None: -1, "u8": cv2.CV_8U, "i16": cv2.CV_16S, "i32": cv2.CV_32S, "f32": cv2.CV_32F}
WIDE = "f32 u16 i16"
SHARPEN = [[0, -1, 0], [-1, 5, -1], [0, -1, 0]]
LOPSIDED = [[0.1, -0.3, 0.25, 0.4], [0.2, 0.15, -0.1, 0.3]]


def level_or(share: float) -> Tolerance:
    """One level of an integer result, or a share of the largest sample that went in."""
    return lambda expected, image: (
        share * np.abs(image.astype(float)).max() if is_float(expected) else 1
    )


@check("gaussian", GRAY, size=5)
@check("gaussian", RGB, size=15)
@check("gaussian", RGBA, size=(9, 31), sigma=3, sigma_y=7, border="reflect", gpu=False)
@check("gaussian", PAIRS, size=(7, 3), border="constant", gpu=False)
@check("gaussian", GRAY, sigma=0.4, border="replicate", gpu=False)
@check("gaussian", GRAY, sigma=2.2, gpu=False)
@check("gaussian", GRAY, sigma=1.5, types=WIDE, within=level_or(1e-6))
def gaussian(
    image: Array, size: Any = 0, sigma: float = 0, sigma_y: float = 0, border: str = "reflect101"
) -> Array:
    window = np.broadcast_to(size, 2).tolist()
    return cv2.GaussianBlur(image, window, sigma, sigmaY=sigma_y, borderType=BORDERS[border])


@check("gaussian", GRAY, size=73, sigma=12, types="u8 u16", within=1)
def gaussian_of_floats(image: Array, size: int, sigma: float) -> Array:
    """OpenCV's weights for u8 and u16 are too coarse for a wide bell."""
    return np.asarray(np.rint(gaussian(image.astype(float), size, sigma)), image.dtype)


@check("box_filter", RGB, size=(5, 5))
@check("box_filter", GRAY, size=(4, 6), anchor=(3, 1), within=1, gpu=False)
@check("box_filter", GRAY, size=(41, 23), types="u8 " + WIDE, within=level_or(1e-5))
@check("box_filter", GRAY, size=(9, 11), normalize=False, type="i32", gpu=False)
def box_filter(image: Array, size: Any, type: Any = None, **options: Any) -> Array:
    return cv2.boxFilter(image, DEPTHS[type], size, **options)


@check("row_sum", GRAY, size=9)
def row_sum(image: Array, size: int) -> Array:
    return box_filter(image, (size, 1), "f32", normalize=False)


@check("column_sum", GRAY, size=6, anchor=1)
def column_sum(image: Array, size: int, anchor: int) -> Array:
    return box_filter(image, (1, size), "f32", normalize=False, anchor=(0, anchor))


@check("filter", RGB, kernel=SHARPEN)
@check("filter", GRAY, kernel=LOPSIDED, types=WIDE + " u8", within=level_or(1e-5))
@check("filter", GRAY, kernel=LOPSIDED, anchor=(0, 1), offset=9, type="i16", within=1, gpu=False)
def filter_2d(image: Array, kernel: Any, type: Any = None, offset: float = 0, **rest: Any) -> Array:
    return cv2.filter2D(image, DEPTHS[type], np.array(kernel, np.float32), delta=offset, **rest)


@check("separable", RGB, row=[1, 2, 1], column=[-1, 0, 1], type="i16")
@check(
    "separable",
    GRAY,
    row=LOPSIDED[0],
    column=LOPSIDED[1],
    types=WIDE + " u8",
    within=level_or(1e-5),
)
def separable(image: Array, row: Any, column: Any, type: Any = None) -> Array:
    return cv2.sepFilter2D(image, DEPTHS[type], *np.array([row, column], np.float32))


def derivative(
    image: Array, type: Any = None, scale: float = 1, offset: float = 0
) -> dict[str, Any]:
    usual = "i16" if image.dtype == SAMPLE_TYPES["u8"] else "f32"
    return {"ddepth": DEPTHS[type or usual], "scale": scale, "delta": offset}


@check("sobel", GRAY)
@check("sobel", RGB, dx=1, dy=1, size=5, type="f32", gpu=False)
@check("sobel", GRAY, dx=0, dy=2, size=1, type="u8", gpu=False)
@check("sobel", GRAY, dx=3, size=7, gpu=False)
@check("sobel", GRAY, size=11, scale=1e-4, offset=5, within=1, gpu=False)
@check("sobel", GRAY, dx=0, dy=1, types=WIDE, within=level_or(1e-5))
def sobel(image: Array, dx: int = 1, dy: int = 0, size: int = 3, **options: Any) -> Array:
    return cv2.Sobel(image, dx=dx, dy=dy, ksize=size, **derivative(image, **options))


@check("scharr", GRAY, dx=0, dy=1)
def scharr(image: Array, dx: int, dy: int) -> Array:
    return cv2.Scharr(image, dx=dx, dy=dy, **derivative(image))


@check("laplacian", GRAY, size=1)
@check("laplacian", RGB, size=3, gpu=False)
@check("laplacian", GRAY, size=5, gpu=False)
@check("laplacian", GRAY, size=7, type="f32", gpu=False)
@check("laplacian", GRAY, size=13, scale=2**-22, types="f32", within=1e-5)
def laplacian(image: Array, size: int, **options: Any) -> Array:
    return cv2.Laplacian(image, ksize=size, **derivative(image, **options))


def unless_mean_is_a_half(_: Array, image: Array) -> Array:
    mean = cv2.GaussianBlur(image.astype(float), (15, 15), 0, borderType=cv2.BORDER_REPLICATE)
    return np.where(np.abs(mean % 1 - 0.5) < 1e-4, 255, 0)


@check("adaptive_threshold", GRAY, size=11, offset=2)
@check("adaptive_threshold", GRAY, size=51, offset=-3, inverse=True, gpu=False)
@check("adaptive_threshold", GRAY, size=5, offset=2.5, gpu=False)
@check("adaptive_threshold", GRAY, size=5, offset=2.5, inverse=True, gpu=False)
@check(
    "adaptive_threshold", GRAY, size=15, offset=4, method="gaussian", within=unless_mean_is_a_half
)
def adaptive_threshold(
    image: Array, size: int, offset: float, method: str = "mean", inverse: bool = False
) -> Array:
    weights = cv2.ADAPTIVE_THRESH_MEAN_C if method == "mean" else cv2.ADAPTIVE_THRESH_GAUSSIAN_C
    mode = cv2.THRESH_BINARY_INV if inverse else cv2.THRESH_BINARY
    return cv2.adaptiveThreshold(image, 255, weights, mode, size, offset)


check("pyr_down", RGB, types="u8 i16")(cv2.pyrDown)
check("pyr_down", GRAY, types="f32 u16", within=level_or(1e-6))(cv2.pyrDown)
check("pyr_up", RGB, types="u8 u16 i16")(cv2.pyrUp)
check("pyr_up", GRAY, types="f32", within=level_or(1e-6))(cv2.pyrUp)
