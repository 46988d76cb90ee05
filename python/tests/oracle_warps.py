"""Warps, flips, padding and cropping, at the tolerances of docs/operations.md."""

from __future__ import annotations

from typing import Any, Callable

import cv2
import numpy as np
from oracle import GRAY, PAIRS, RGB, RGBA, Array, Checks, Input
from oracle_geometry import METHODS

import lumat as lm

check = Checks()

BORDERS = {
    "constant": cv2.BORDER_CONSTANT,
    "replicate": cv2.BORDER_REPLICATE,
    "reflect": cv2.BORDER_REFLECT,
    "reflect101": cv2.BORDER_REFLECT_101,
    "wrap": cv2.BORDER_WRAP,
}
FLIP_CODES = {"horizontal": 1, "vertical": 0, "both": -1}
TURN_CODES = {90: cv2.ROTATE_90_COUNTERCLOCKWISE, 180: cv2.ROTATE_180, -90: cv2.ROTATE_90_CLOCKWISE}
SIZE = (211, 157)
COLOR = (9, 99, 200)
AFFINE = ((0.9, 0.31, -20.1), (-0.25, 1.1, 17.3))
PERSPECTIVE = (*AFFINE, (1e-4, -2e-4, 1))
# Its places are multiples of 1/32, which each of OpenCV's paths finds exactly.
EXACT: dict[str, Any] = {
    "matrix": ((29 / 32, 10 / 32, -20.25), (-0.25, 35 / 32, 17)),
    "inverse": True,
    "size": SIZE,
}
# No place lies halfway between pixels, where OpenCV's paths round differently.
WITHOUT_TIES = {**EXACT, "matrix": ((29 / 32, 10 / 32, -1297 / 64), (-0.25, 35 / 32, 1089 / 64))}

MAP = Input(2, span=(-9, 300), sample_type="f32")
FLOW = Input(2, span=(-4, 4), sample_type="f32")
AXIS_MAP = Input(1, span=(-9, 300), sample_type="f32")


def beyond(border: str = "constant", border_value: Any = 0) -> dict[str, Any]:
    return {"borderMode": BORDERS[border], "borderValue": border_value}


def warping(warp: Callable[..., Array]) -> Callable[..., Array]:
    def reference(
        image: Array,
        matrix: Any,
        size: Any = None,
        method: str = "linear",
        inverse: bool = False,
        **border: Any,
    ) -> Array:
        flags = METHODS[method] | cv2.WARP_INVERSE_MAP * inverse
        size = size or image.shape[1::-1]
        return warp(image, np.array(matrix, float), size, flags=flags, **beyond(**border))

    return reference


affine, perspective = warping(cv2.warpAffine), warping(cv2.warpPerspective)

check("warp_affine", RGB, matrix=AFFINE, border_value=COLOR, within=1)(affine)
check("warp_affine", GRAY, matrix=AFFINE, method="cubic", within=1)(affine)
check("warp_perspective", RGBA, matrix=PERSPECTIVE, border="replicate", within=1)(perspective)
check("warp_affine", RGB, method="nearest", types="u8 u16 f32", **WITHOUT_TIES)(affine)
for name in ["linear", "cubic"]:
    check("warp_affine", PAIRS, method=name, types="u16 u8 i16", within=1, **EXACT)(affine)
    check("warp_affine", RGB, method=name, types="f32", within=1e-6, **EXACT)(affine)
for name in BORDERS:
    check("warp_affine", GRAY, border=name, within=1, **EXACT)(affine)


@check("warp_affine", GRAY, method="nearest", gpu=False, **EXACT)
def ties_go_to_the_even_pixel(image: Array, matrix: Any, **_: Any) -> Array:
    grid = np.dstack(np.meshgrid(*map(np.arange, SIZE))).astype(np.float32)
    return cv2.remap(image, cv2.transform(grid, np.array(matrix)), None, cv2.INTER_NEAREST)


@check("rotate", RGB, angle=15, within=1)
@check("rotate", GRAY, angle=-100, scale=0.7, center=(20, 11.5), within=1)
@check("rotate", GRAY, angle=90, within=1)
def rotate(image: Array, angle: float, scale: float = 1, center: Any = None) -> Array:
    center = center or [(side - 1) / 2 for side in image.shape[1::-1]]
    return affine(image, cv2.getRotationMatrix2D(center, angle, scale))


def turn(image: Array, angle: int, **_: Any) -> Array:
    return cv2.rotate(image, TURN_CODES[angle])


for degrees in TURN_CODES:
    check("rotate", RGB, angle=degrees, expand=True)(turn)


@check("remap", RGB, MAP, border_value=COLOR, within=1)
@check("remap", RGB, FLOW, relative=True, border="reflect101", within=1)
@check("remap", GRAY, AXIS_MAP, AXIS_MAP, method="nearest")
def remap(
    image: Array,
    first: Array,
    second: Any = None,
    method: str = "linear",
    relative: bool = False,
    **border: Any,
) -> Array:
    flags = METHODS[method] | cv2.WARP_RELATIVE_MAP * relative
    return cv2.remap(image, first, second, flags, **beyond(**border))


@check("affine_map", GRAY, matrix=AFFINE, size=SIZE, within=1e-4)
@check("perspective_map", GRAY, matrix=PERSPECTIVE, size=SIZE, within=1e-4)
def places(_: Array, matrix: Any, size: tuple[int, int]) -> Array:
    square = np.vstack([matrix, (0, 0, 1)])[:3]
    grid = np.dstack(np.meshgrid(*map(np.arange, size))).astype(np.float32)
    return cv2.perspectiveTransform(grid, np.linalg.inv(square))


def flip(image: Array, direction: str) -> Array:
    return cv2.flip(image, FLIP_CODES[direction])


for name in FLIP_CODES:
    check("flip", RGB, direction=name, types="u8 f32")(flip)

check("transpose", RGB, types="u8 u16 f64")(cv2.transpose)
check("transpose", GRAY, types="u8 i16 f32")(cv2.transpose)


def pad(image: Array, margin: int, left: int, border: str, border_value: Any) -> Array:
    sides = (margin, margin, left, margin)
    return cv2.copyMakeBorder(image, *sides, BORDERS[border], value=border_value)


for name in BORDERS:
    check("pad", RGB, margin=5, left=40, border=name, border_value=COLOR)(pad)


def crop_quarter(image: lm.Image) -> lm.Image:
    width, height = image.size
    return lm.crop(image, rect=(width // 2, height // 3, (width + 1) // 2, (height + 1) // 2))


@check("crop", RGB, call=crop_quarter)
def quarter(image: Array) -> Array:
    height, width, _ = image.shape
    return image[height // 3 :, width // 2 :][: (height + 1) // 2]
