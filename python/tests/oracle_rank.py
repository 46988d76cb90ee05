"""The median and morphology, which equal OpenCV's exactly."""

from __future__ import annotations

import functools
from typing import Any

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from oracle import GRAY, PAIRS, RGB, RGBA, Array, Checks, Input

import lumat as lm

check = Checks()
check_on_cpu = functools.partial(check, gpu=False)

BORDERS = {
    "constant": cv2.BORDER_CONSTANT,
    "replicate": cv2.BORDER_REPLICATE,
    "reflect": cv2.BORDER_REFLECT,
    "reflect101": cv2.BORDER_REFLECT_101,
    "wrap": cv2.BORDER_WRAP,
}
SHAPES = {
    "rect": cv2.MORPH_RECT,
    "cross": cv2.MORPH_CROSS,
    "ellipse": cv2.MORPH_ELLIPSE,
    "diamond": cv2.MORPH_DIAMOND,
}
OPERATIONS = {
    "erode": cv2.MORPH_ERODE,
    "dilate": cv2.MORPH_DILATE,
    "open": cv2.MORPH_OPEN,
    "close": cv2.MORPH_CLOSE,
    "gradient": cv2.MORPH_GRADIENT,
    "tophat": cv2.MORPH_TOPHAT,
    "blackhat": cv2.MORPH_BLACKHAT,
    "hitmiss": cv2.MORPH_HITMISS,
}
ALL_TYPES = "u8 u16 i16 f32"
SIGNED = Input(1, span=(-1000, 1000))
BINARY = Input(1, then=lambda gray: np.where(gray % 64 < 32, 0, 255).astype(np.uint8))
LOPSIDED = [[0, 0, 0, 1], [1, 0, 2, 1], [0, -1, 0, 0]]
CORNER = [[0, -1, -1], [1, 1, -1], [0, 1, 0]]


def padded(image: Array, reach: tuple[int, int], border: str, value: float = 0) -> Array:
    x, y = reach
    return cv2.copyMakeBorder(image, y, y, x, x, BORDERS[border], value=[value] * 4)


@check("median", RGB, size=3)
@check("median", GRAY, size=15)
@check_on_cpu("median", RGBA, size=5, types=ALL_TYPES)
@check_on_cpu("median", SIGNED, size=3, types="i16 f32")
@check_on_cpu("median", GRAY, size=7)
@check_on_cpu("median", RGB, size=41)
@check_on_cpu("median", GRAY, size=255)
def median(image: Array, size: int) -> Array:
    return cv2.medianBlur(image, size)


@check_on_cpu("median", PAIRS, size=(7, 1), border="reflect", types="u8 i16")
@check_on_cpu("median", GRAY, size=(3, 9), border="wrap", types="u8 u16")
@check_on_cpu("median", SIGNED, size=(9, 3), border="reflect101", types="f32")
@check_on_cpu("median", GRAY, size=(3, 3), border="constant", border_value=99)
def middle_of_sorted(
    image: Array, size: tuple[int, int], border: str, border_value: float = 0
) -> Array:
    """For what `medianBlur` lacks: oblong windows, borders, and large windows of wide types."""
    width, height = size
    extended = padded(image, (width // 2, height // 2), border, border_value)
    windows = sliding_window_view(extended, (height, width), axis=(0, 1))
    return np.sort(windows.reshape(*image.shape, -1))[..., width * height // 2]


def morphology(
    image: Array,
    computes: str,
    size: Any = 3,
    shape: str = "rect",
    element: Any = None,
    anchor: tuple[int, int] = (-1, -1),
    iterations: int = 1,
    border: str = "constant",
    border_value: float | None = None,
) -> Array:
    if element is None:
        kernel = cv2.getStructuringElement(SHAPES[shape], np.broadcast_to(size, 2).tolist(), anchor)
    elif computes == "hitmiss":
        kernel = np.array(element, np.int32)
    else:
        kernel = np.not_equal(element, 0).astype(np.uint8)
    options: dict[str, Any] = {"anchor": anchor, "iterations": iterations}
    if border == "wrap":
        # OpenCV's filters refuse this border. The padding serves one step.
        y, x = kernel.shape
        extended = padded(image, (x, y), border)
        return cv2.morphologyEx(extended, OPERATIONS[computes], kernel, **options)[y:-y, x:-x]
    if border_value is not None:
        options["borderValue"] = [border_value] * 4
    return cv2.morphologyEx(
        image, OPERATIONS[computes], kernel, borderType=BORDERS[border], **options
    )


@check("dilate", GRAY, size=5, types=ALL_TYPES)
@check("dilate", GRAY, size=21, shape="ellipse")
@check_on_cpu("dilate", RGB, size=(4, 6), anchor=(3, 1), iterations=3, border="reflect")
@check_on_cpu("dilate", GRAY, size=(301, 150))
@check_on_cpu("dilate", SIGNED, element=LOPSIDED, border_value=-20, types="i16 f32")
@check_on_cpu("dilate", PAIRS, size=(9, 4), shape="cross", anchor=(1, 3), border="wrap")
def dilate(image: Array, **options: Any) -> Array:
    return morphology(image, "dilate", **options)


@check("erode", RGB, size=(33, 19))
@check_on_cpu("erode", RGBA, size=7, shape="diamond", types=ALL_TYPES)
@check_on_cpu("erode", GRAY, size=3, shape="cross", iterations=4, border="replicate")
@check_on_cpu("erode", GRAY, element=LOPSIDED, anchor=(0, 2), border="reflect101")
@check_on_cpu("erode", PAIRS, size=(2, 45), border="wrap", types="u16")
@check_on_cpu("erode", GRAY, size=9, border_value=100)
def erode(image: Array, **options: Any) -> Array:
    return morphology(image, "erode", **options)


def check_morphology(source: Input, computes: str, gpu: bool = False, **options: Any) -> None:
    """A check's own first argument is called `operation`, so that option goes by another name."""

    def call(image: lm.Image, computes: str, **options: Any) -> lm.Image:
        return lm.morphology(image, operation=computes, **options)

    check("morphology", source, gpu=gpu, call=call, computes=computes, **options)(morphology)


check_morphology(GRAY, "tophat", size=5, gpu=True)
check_morphology(SIGNED, "blackhat", types="f32")
check_morphology(PAIRS, "gradient", types="i16 u16")
check_morphology(RGB, "close", size=4, iterations=2)
check_morphology(BINARY, "hitmiss", element=CORNER)
check_morphology(BINARY, "hitmiss", element=[[-1, 0, -1]])
check_morphology(BINARY, "hitmiss", element=CORNER, anchor=(0, 1), border_value=0)
for name in OPERATIONS:
    for shape, size in zip(SHAPES, [(6, 3), (5, 8), (12, 7), (7, 10)]):
        check_morphology(BINARY if name == "hitmiss" else GRAY, name, shape=shape, size=size)
