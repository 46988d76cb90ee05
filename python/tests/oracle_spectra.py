"""Spectra, convolution, matrix products and template matching."""

from __future__ import annotations

import dataclasses
from typing import Any

import cv2
import numpy as np
from oracle import GRAY, PAIRS, RGB, RGBA, Array, Checks, Input

check = Checks()

METHODS = {
    "sqdiff": cv2.TM_SQDIFF,
    "sqdiff_normed": cv2.TM_SQDIFF_NORMED,
    "ccorr": cv2.TM_CCORR,
    "ccorr_normed": cv2.TM_CCORR_NORMED,
    "ccoeff": cv2.TM_CCOEFF,
    "ccoeff_normed": cv2.TM_CCOEFF_NORMED,
}


def share(expected: Array) -> float:
    return 1e-13 if expected.dtype == np.float64 else 1e-5


def of_largest(expected: Array, *_: Array) -> float:
    return share(expected) * float(np.abs(expected).max())


def cut(source: Input, width: int, height: int) -> Input:
    return dataclasses.replace(source, then=lambda image: image[:height, :width].copy())


@check("dft", GRAY, types="f32 f64", within=of_largest)
@check("dft", GRAY, types="f32", within=of_largest, rows=True, output="half")
@check("dft", PAIRS, types="f32 f64", within=of_largest, inverse=True, scale=True)
def dft(image: Array, output: str = "complex", **flags: bool) -> Array:
    known = {"inverse": cv2.DFT_INVERSE, "scale": cv2.DFT_SCALE, "rows": cv2.DFT_ROWS}
    numbers = image if image.ndim == 3 else np.dstack([image, np.zeros_like(image)])
    spectrum = cv2.dft(numbers, flags=sum(known[name] for name in flags))
    return spectrum[:, : image.shape[1] // 2 + 1] if output == "half" else spectrum


SPECTRUM = Input(1, then=dft)


@check("dft", SPECTRUM, types="f32 f64", within=of_largest, inverse=True, output="real")
def real_dft(spectrum: Array, **_: Any) -> Array:
    return cv2.dft(spectrum, flags=cv2.DFT_INVERSE)[..., 0]


def of_magnitude(expected: Array, *_: Array) -> Array:
    return np.asarray(2 * np.spacing(np.linalg.norm(expected, axis=2, keepdims=True)))


@check("multiply_spectra", PAIRS, PAIRS, types="f32 f64", within=of_magnitude)
@check("multiply_spectra", PAIRS, PAIRS, types="f32", within=of_magnitude, conjugate=True)
def multiply_spectra(image: Array, other: Array, conjugate: bool = False) -> Array:
    return cv2.mulSpectrums(image, other, 0, conjB=conjugate)


def of_terms(expected: Array, image: Array, kernel: Array) -> float:
    return share(expected) * float(image.max()) * float(kernel.sum(dtype=np.float64))


@check("convolve", GRAY, cut(GRAY, 41, 30), types="f32 f64", within=of_terms)
@check("convolve", RGB, cut(GRAY, 4, 7), types="u8 f32", within=of_terms, correlate=True)
def convolve(image: Array, kernel: Array, correlate: bool = False) -> Array:
    kind = np.promote_types(image.dtype, np.float32)
    taps = (kernel if correlate else kernel[::-1, ::-1]).astype(kind)
    sums = cv2.filter2D(image.astype(kind), -1, taps, anchor=(0, 0))
    return sums[: image.shape[0] - kernel.shape[0] + 1, : image.shape[1] - kernel.shape[1] + 1]


def of_products(expected: Array, image: Array, other: Array, *_: Array) -> float:
    return share(expected) * (1 + max(image.shape[:2]) * 2 * float(image.max() * other.max()))


NARROW, NARROW_PAIRS = cut(GRAY, 90, 70), cut(PAIRS, 50, 50)


@check("gemm", NARROW, NARROW, types="f32 f64", within=of_products, transpose=True, alpha=0.5)
@check("gemm", NARROW_PAIRS, NARROW_PAIRS, types="f32", within=of_products, transpose_other=True)
def gemm(image: Array, other: Array, alpha: float = 1, **flags: bool) -> Array:
    known = {"transpose": cv2.GEMM_1_T, "transpose_other": cv2.GEMM_2_T}
    return cv2.gemm(image, other, alpha, None, 0, flags=sum(known[name] for name in flags))


def match_template(image: Array, template: Array, method: str) -> Array:
    if image.dtype != np.uint8:
        image, template = image.astype(np.float32), template.astype(np.float32)
    return cv2.matchTemplate(image, template, METHODS[method])


def opencv_error(method: str) -> Any:
    """OpenCV's sums of products are off by a share of the largest that there could be."""

    def bound(expected: Array, image: Array, template: Array) -> Any:
        height, width = template.shape[:2]
        samples, pattern = (np.atleast_3d(it).astype(np.float64) for it in (image, template))

        def sums(values: Array) -> Array:
            total = np.pad(values, [(1, 0), (1, 0), (0, 0)]).cumsum(0).cumsum(1)
            down = total[height:] - total[:-height]
            return np.asarray(down[:, width:] - down[:, :-width])

        squares = sums(samples**2).sum(2)
        error = 1e-5 * max(squares.max(), (pattern**2).sum())
        if not method.endswith("normed"):
            return error
        if method == "ccoeff_normed":
            squares -= (sums(samples) ** 2).sum(2) / (width * height)
            pattern = pattern - pattern.mean((0, 1))
        return error / np.sqrt(np.maximum(squares * (pattern**2).sum(), 1e-30))

    return bound


def check_matching(source: Input, size: tuple[int, int], method: str, **settings: Any) -> None:
    inputs = (source, cut(source, *size))
    add = check("match_template", *inputs, within=opencv_error(method), method=method, **settings)
    add(match_template)


for name in METHODS:
    check_matching(GRAY, (32, 21), name, types="u8 f32", gpu=name in ("sqdiff", "ccoeff_normed"))
    check_matching(RGB, (9, 14), name, gpu=False)
check_matching(RGBA, (70, 90), "ccoeff", types="u16 i16", gpu=False)
