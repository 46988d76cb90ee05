"""Resizing and preprocessing, at the tolerances of docs/operations.md."""

from __future__ import annotations

from typing import Any

import cv2
import numpy as np
import PIL.Image
from oracle import GRAY, RGB, RGBA, Array, Checks, Input

import lumat as lm

check = Checks()

METHODS = {
    "nearest": cv2.INTER_NEAREST,
    "linear": cv2.INTER_LINEAR,
    "cubic": cv2.INTER_CUBIC,
    "area": cv2.INTER_AREA,
    "lanczos": cv2.INTER_LANCZOS4,
}
PILLOW_FILTERS = {
    "nearest": PIL.Image.Resampling.NEAREST,
    "linear": PIL.Image.Resampling.BILINEAR,
    "cubic": PIL.Image.Resampling.BICUBIC,
    "area": PIL.Image.Resampling.BOX,
    "lanczos": PIL.Image.Resampling.LANCZOS,
}
# Large pictures shrink to this size, and small ones grow.
SIZE = (211, 157)

BGR = Input(color="bgr")
FLATTENED_BGR = Input(color="bgr", then=lambda image: image[::2].copy())
IMAGENET: dict[str, Any] = {
    "fit": "crop",
    "crop_fraction": 0.875,
    "antialias": True,
    "mean": (0.485, 0.456, 0.406),
    "std": (0.229, 0.224, 0.225),
}
# One level of the resized image, and the rounding of the f32 that holds it.
IMAGENET_LEVEL = 1 / 255 / np.reshape(IMAGENET["std"], (3, 1, 1)) + 1e-6


@check("resize", GRAY, size=SIZE, types="u16 u8 i16", within=1)
@check("resize", RGBA, size=SIZE, method="nearest", types="f32 u16 i32 f64")
@check("resize", GRAY, size=SIZE, method="cubic", types="u16 i16", within=1, gpu=False)
@check("resize", GRAY, size=SIZE, method="area", types="u16 i16", within=1, gpu=False)
@check("resize", GRAY, size=SIZE, method="lanczos", types="u16 i16", within=3, gpu=False)
@check("resize", GRAY, size=SIZE, types="f32", within=1e-4)
def resize(image: Array, size: Any, method: str = "linear", antialias: bool = False) -> Array:
    if antialias:
        return np.asarray(PIL.Image.fromarray(image).resize(size, PILLOW_FILTERS[method]))
    return cv2.resize(image, size, interpolation=METHODS[method])


def scale(image: Array, factor: float, factor_y: float, method: str) -> Array:
    return cv2.resize(image, None, fx=factor, fy=factor_y, interpolation=METHODS[method])


for name in METHODS:
    levels = 0 if name == "nearest" else 1
    check("resize", RGB, size=SIZE, method=name, within=levels)(resize)
    check("resize", RGB, size=SIZE, method=name, antialias=True, within=1)(resize)
    check("resize", RGB, size=SIZE, method=name, types="f32", within=1e-4, gpu=False)(resize)
    for across, down in [(0.5, 0.5), (1.5, 0.75), (0.6, 2)]:
        options: dict[str, Any] = {"factor": across, "factor_y": down, "method": name}
        check("resize", GRAY, even=True, gpu=False, within=levels, **options)(scale)


def tensor(*images: lm.Image, **options: Any) -> Any:
    return lm.preprocess(list(images), **options)[0]


def batch(images: list[Array]) -> Array:
    return np.stack(images).transpose(0, 3, 1, 2).astype(np.float32)


@check("preprocess", RGB, size=(80, 48), fit="stretch", scale=1, call=tensor, within=1)
def stretch(image: Array, size: tuple[int, int], **_: Any) -> Any:
    return cv2.dnn.blobFromImage(image, size=size)


@check("preprocess", BGR, FLATTENED_BGR, size=(96, 64), scale=1, call=tensor, within=1)
def letterbox(*images: Array, size: tuple[int, int], **_: Any) -> Array:
    def framed(image: Array) -> Array:
        sides = np.array(image.shape[1::-1])
        inner = np.maximum(1, np.rint(sides * min(size / sides))).astype(int)
        left, top = (size - inner) // 2
        right, bottom = size - inner - (left, top)
        small = resize(image, inner)
        return cv2.copyMakeBorder(small, top, bottom, left, right, 0, value=(114, 114, 114))

    return batch([cv2.cvtColor(framed(image), cv2.COLOR_BGR2RGB) for image in images])


@check("preprocess", RGB, size=(56, 56), call=tensor, within=lambda *_: IMAGENET_LEVEL, **IMAGENET)
def resize_to_64_and_crop(image: Array, mean: Any, std: Any, **_: Any) -> Array:
    sides = image.shape[1::-1]
    size = [64 * side // min(sides) for side in sides]
    left, top = (round((side - 56) / 2) for side in size)
    middle = resize(image, size, antialias=True)[top : top + 56, left : left + 56]
    return batch([(middle / 255 - mean) / std])
