"""Arithmetic, comparisons and statistics, at the tolerances of docs/operations.md."""

from __future__ import annotations

from typing import Any, Callable

import cv2
import numpy as np
from oracle import (
    GRAY,
    MASK,
    PAIRS,
    RGB,
    Array,
    Checks,
    Input,
    Tolerance,
    is_float,
    last_places,
    spacing,
)
from PIL import Image, ImageOps

import lumat as lm

check = Checks()

INTEGERS = "u8 i8 u16 i16 i32"
FLOATS = "f32 f64"
ALL = f"{INTEGERS} f16 {FLOATS}"
USUAL = f"u8 u16 i16 {FLOATS}"
NARROW = f"u8 i8 i16 f16 {FLOATS}"

IS_5_0 = cv2.__version__.startswith("5.0.")
WRAPS = "OpenCV 5.0 wraps past 31 bits, where 5.1 saturates" if IS_5_0 else None
ROUNDS_CONSTANTS = "OpenCV 5.0 rounds a constant first, and 5.1 does not" if IS_5_0 else None
APPROXIMATES = None if cv2.ipp.useIPP() else "without IPP, OpenCV's exp and log are far coarser"
SINGLE_PRECISION = "OpenCV's cartToPolar finds f64 lengths in f32"
ROUNDS_GAMMA = "adding gamma rounds too, which shows where the products and the result are smaller"

LEVELS = RGB.spanning(0, 255)
SIGNED = GRAY.spanning(-100, 100)
POSITIVE = GRAY.spanning(0.001, 100)
EXPONENTS = GRAY.spanning(-20, 20)
WEIGHT = Input(1, sample_type="f32")
# Few values, so that many samples are equal, or zero.
COARSE = Input(span=(0, 4), then=lambda image: image // 1)

# A level of an integer, or a unit in a float's last place.
ONE_STEP = last_places(1, levels=1)

DEPTHS = {None: -1, "u8": cv2.CV_8U, "i16": cv2.CV_16S, "f32": cv2.CV_32F}
RELATIONS = {
    "equal": cv2.CMP_EQ,
    "not_equal": cv2.CMP_NE,
    "greater": cv2.CMP_GT,
    "greater_equal": cv2.CMP_GE,
    "less": cv2.CMP_LT,
    "less_equal": cv2.CMP_LE,
}
THRESHOLD_MODES = {
    "binary": cv2.THRESH_BINARY,
    "binary_inverse": cv2.THRESH_BINARY_INV,
    "truncate": cv2.THRESH_TRUNC,
    "to_zero": cv2.THRESH_TOZERO,
    "to_zero_inverse": cv2.THRESH_TOZERO_INV,
}


def operand(value: Any) -> Any:
    """An image, or a constant as cv2's four numbers."""
    if isinstance(value, np.ndarray):
        return value
    return (*value, 0) if isinstance(value, tuple) else (value,) * 4


def rounding_of_products(*weights: float) -> Tolerance:
    def tolerance(expected: Array, *images: Array) -> Any:
        products = (spacing(image * weight) for image, weight in zip(images, weights))
        return sum(products, spacing(expected)) if is_float(expected) else 1

    return tolerance


check("min", RGB, RGB, types=ALL)(cv2.min)
check("max", RGB, RGB, types=ALL)(cv2.max)
check("blend", RGB, RGB, WEIGHT, WEIGHT, types="u8 f32", within=last_places(4, 1))(cv2.blendLinear)

check("bitwise_not", RGB, types=INTEGERS)(cv2.bitwise_not)
check("bitwise_or", RGB, RGB, types=INTEGERS)(cv2.bitwise_or)
check("bitwise_xor", RGB, RGB, types=INTEGERS)(cv2.bitwise_xor)
check("shift_left", RGB, bits=3, types=INTEGERS)(lambda image, bits: image << bits)
check("shift_right", RGB, bits=3, types="i16 u8 i8 u16 i32")(lambda image, bits: image >> bits)
check("invert", RGB, types=INTEGERS)(cv2.bitwise_not)
check("invert", RGB, types=FLOATS, gpu=False)(lambda image: cv2.subtract(operand(1), image))

check("solarize", RGB, level=0.7, types="u8")(
    lambda image, level: np.asarray(ImageOps.solarize(Image.fromarray(image), 255 * level))
)

check("sqrt", GRAY.spanning(-1, 100), types=FLOATS, within=ONE_STEP)(cv2.sqrt)


def true_value(function: np.ufunc) -> Callable[[Array], Any]:
    return lambda image: function(image.astype(np.longdouble)).astype(image.dtype)


# Their bounds are on the true value, from which OpenCV's own f64 log is 3 places away.
check("exp", EXPONENTS, types=FLOATS, within=last_places(2))(true_value(np.exp))
check("log", POSITIVE, types=FLOATS, within=last_places(3))(true_value(np.log))
# OpenCV's own error adds to ours. With IPP it depends on the processor, and has reached 4 places.
check("exp", EXPONENTS, types="f32", within=last_places(2 + 4), known=APPROXIMATES)(cv2.exp)
check("log", POSITIVE, types="f32", within=last_places(3 + 4), known=APPROXIMATES)(cv2.log)


@check("abs", RGB, types="i16 i8 u8")
@check("abs", RGB, types="i32", gpu=False, known=WRAPS)
@check("abs", SIGNED, types="f32 f16 f64", gpu=False)
def absolute(image: Array) -> Any:
    return cv2.absdiff(image, np.zeros_like(image))


@check("square", RGB, types=NARROW)
@check("square", RGB, types="u16 i32", gpu=False, known=WRAPS)
def square(image: Array) -> Any:
    return cv2.multiply(image, image)


@check("absdiff", RGB, RGB, types=f"{NARROW} u16")
@check("absdiff", RGB, RGB, types="i32", gpu=False, known=WRAPS)
@check("absdiff", LEVELS, other=99, types=USUAL, gpu=False)
def absdiff(image: Array, other: Any) -> Any:
    return cv2.absdiff(image, operand(other))


@check("add", RGB, RGB, types=f"{NARROW} u16")
@check("add", RGB, RGB, types="i32", gpu=False, known=WRAPS)
@check("add", GRAY, GRAY, type="i16")
@check("add", RGB, other=(-9, 2, 300), types=USUAL)
@check("add", RGB, other=(-9, 2.5, 0.3), types=FLOATS, gpu=False)
@check("add", RGB, other=(-9, 2.5, 0.3), types="u8 u16 i16", gpu=False, known=ROUNDS_CONSTANTS)
def add(image: Array, other: Any, type: str | None = None) -> Any:
    return cv2.add(image, operand(other), dtype=DEPTHS[type])


@check("subtract", RGB, RGB, types=f"{NARROW} u16")
@check("subtract", RGB, RGB, types="i32", gpu=False, known=WRAPS)
@check("subtract", RGB, other=200, reverse=True, types=USUAL, gpu=False)
def subtract(image: Array, other: Any, reverse: bool = False) -> Any:
    return cv2.subtract(operand(other), image) if reverse else cv2.subtract(image, operand(other))


@check("multiply", RGB, RGB, types=NARROW)
@check("multiply", RGB, RGB, types="u16 i32", gpu=False, known=WRAPS)
@check("multiply", RGB, RGB, scale=1 / 255, types=USUAL, within=ONE_STEP)
@check("multiply", RGB, other=(0.3, 1.7, 1), types=USUAL, within=ONE_STEP, gpu=False)
def multiply(image: Array, other: Any, scale: float = 1) -> Any:
    return cv2.multiply(image, operand(other), scale=scale)


@check("divide", RGB, RGB, types=ALL)
@check("divide", COARSE, COARSE, types="f32 u8")
@check("divide", RGB, RGB, scale=70.3, types=USUAL, within=ONE_STEP)
def divide(image: Array, other: Array, scale: float = 1) -> Any:
    return cv2.divide(image, other, scale=scale)


WEIGHTED: dict[str, Any] = {"alpha": 0.3, "beta": 0.9, "within": rounding_of_products(0.3, 0.9)}


@check("add_weighted", RGB, RGB, gamma=-20, types="u8 u16 i16", **WEIGHTED)
@check("add_weighted", RGB, RGB, gamma=0, types=FLOATS, **WEIGHTED)
@check("add_weighted", RGB, RGB, gamma=-0.1, types="f32", gpu=False, known=ROUNDS_GAMMA, **WEIGHTED)
def add_weighted(image: Array, other: Array, alpha: float, beta: float, gamma: float) -> Any:
    return cv2.addWeighted(image, alpha, other, beta, gamma)


@check("scale_add", RGB, RGB, scale=-0.7, types=USUAL, within=rounding_of_products(0.7))
def scale_add(image: Array, other: Array, scale: float) -> Any:
    return cv2.scaleAdd(image, scale, other)


@check("convert", RGB, type="f32", scale=1 / 255, types="u8 u16")
@check("convert", RGB.spanning(-50, 300), type="u8", types="f32 i16 i32 f64")
@check("convert", RGB, type="i16", scale=0.37, offset=-20.2, types="u16 u8", within=ONE_STEP)
def convert(image: Array, type: str, scale: float = 1, offset: float = 0) -> Any:
    # cv2 does not export `convertTo`; this is the same sum.
    return cv2.addWeighted(image, scale, image, 0, offset, dtype=DEPTHS[type])


@check("bitwise_and", RGB, RGB, types=INTEGERS)
@check("bitwise_and", RGB, other=(15, 60, 300), types=INTEGERS, gpu=False)
def bitwise_and(image: Array, other: Any) -> Any:
    # cv2 mistakes an image of one pixel for the constant, so that is made an image first.
    return cv2.bitwise_and(image, cv2.add(np.zeros_like(image), operand(other)))


@check("in_range", COARSE, COARSE, LEVELS, types=USUAL, gpu=False)
@check("in_range", LEVELS, low=(20, 50, 0), high=(200, 220, 180), types=USUAL)
def in_range(image: Array, low: Any, high: Any) -> Any:
    return cv2.inRange(image, operand(low), operand(high))


@check("compare", GRAY.spanning(0, 255), other=99.5, relation="greater", types=USUAL, gpu=False)
def compare(image: Array, other: Any, relation: str) -> Any:
    if isinstance(other, float):
        image, other = image.astype(np.float64), np.full(image.shape, other)
    return cv2.compare(image, other, RELATIONS[relation])


for name in RELATIONS:
    check("compare", COARSE, COARSE, relation=name, types="u8 i16 f32")(compare)


@check("threshold", RGB, types=FLOATS)
def threshold(image: Array, value: float = 0.5, max: float = 1, mode: str = "binary") -> Any:
    return cv2.threshold(image, value, max, THRESHOLD_MODES[mode])[1]


for name in THRESHOLD_MODES:
    check("threshold", LEVELS, value=99.5, max=200, mode=name, types=USUAL)(threshold)


def table(entries: int, channels: int) -> Input:
    values = np.random.default_rng(0).integers(0, 256, (1, entries, channels), np.uint8)
    return Input(channels, then=lambda _: values)


check("lut", RGB, table(256, 1), types="u8 i8")(cv2.LUT)
check("lut", RGB, table(256, 3), gpu=False)(cv2.LUT)
check("lut", GRAY, table(65536, 1), types="u16 i16")(cv2.LUT)


@check("pow", LEVELS, exponent=2.2, types="f32", within=lambda expected, _: 1e-5 * expected)
@check("pow", GRAY.spanning(0, 50), exponent=3, types="u16 u8 i16 i32", within=1)
def power(image: Array, exponent: float) -> Any:
    return cv2.pow(image, exponent)


@check("magnitude", SIGNED, SIGNED, types=FLOATS, within=ONE_STEP)
@check("magnitude", PAIRS, types=FLOATS, within=ONE_STEP, gpu=False)
def magnitude(x: Array, y: Array | None = None) -> Any:
    # IPP's f32 form is 2 places from the true value, so this asks for OpenCV's own.
    uses_ipp = cv2.ipp.useIPP()
    cv2.ipp.setUseIPP(False)
    try:
        return cv2.magnitude(*cv2.split(x)) if y is None else cv2.magnitude(x, y)
    finally:
        cv2.ipp.setUseIPP(uses_ipp)


@check("magnitude_squared", SIGNED, SIGNED, types=FLOATS)
def magnitude_squared(x: Array, y: Array) -> Any:
    return cv2.add(cv2.multiply(x, x), cv2.multiply(y, y))


@check("phase", SIGNED, SIGNED, types=FLOATS, within=np.radians(0.01))
@check("phase", SIGNED, SIGNED, degrees=True, types=FLOATS, within=0.01)
def phase(x: Array, y: Array, degrees: bool = False) -> Any:
    return cv2.phase(x, y, angleInDegrees=degrees)


def as_parts(expected: Array, *_: Array) -> Array:
    return np.dstack([spacing(expected[..., 0]), np.full(expected.shape[:2], np.radians(0.01))])


@check("cart_to_polar", SIGNED, SIGNED, types="f32", within=as_parts)
@check("cart_to_polar", PAIRS, types="f64", within=as_parts, gpu=False, known=SINGLE_PRECISION)
def cart_to_polar(*parts: Array) -> Any:
    return np.dstack(cv2.cartToPolar(*cv2.split(np.dstack(parts))))


def millionth(expected: Array, length: Array, angle: Array) -> Array:
    return 1e-6 * length[..., None]


@check("polar_to_cart", GRAY, GRAY.spanning(0, 2 * np.pi), types=FLOATS, within=millionth)
@check("polar_to_cart", GRAY, GRAY.spanning(0, 360), degrees=True, types=FLOATS, within=millionth)
def polar_to_cart(length: Array, angle: Array, degrees: bool = False) -> Any:
    return np.dstack(cv2.polarToCart(length, angle, angleInDegrees=degrees))


def of_largest_sample(expected: Array, image: Array, *_: Array) -> float:
    return 1e-12 * max(-float(image.min()), float(image.max()))


@check("mean_stddev", RGB, types=USUAL, within=of_largest_sample)
@check("mean_stddev", GRAY, MASK, types="f32 u8", within=of_largest_sample)
def mean_stddev(image: Array, mask: Array | None = None) -> Any:
    return tuple(column.ravel() for column in cv2.meanStdDev(image, mask=mask))


def two_frames(first: lm.Image, *second: lm.Image, **options: Any) -> Any:
    average = lm.RunningAverage(type="f32", **options)
    average(first)
    return average(*second)


@check("running_average", RGB, RGB, alpha=0.3, call=two_frames, types="u8 u16", within=ONE_STEP)
@check("running_average", RGB, RGB, MASK, alpha=0.3, call=two_frames, types="f32", within=ONE_STEP)
def running_average(first: Array, second: Array, mask: Any = None, *, alpha: float) -> Any:
    return cv2.accumulateWeighted(second, first.astype(np.float32), alpha, mask)
