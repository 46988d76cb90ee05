"""Sums, norms, extremes, moments, integrals and local deviations.

The tolerances are those of the operations' documentation.
"""

from __future__ import annotations

import cv2
import numpy as np
from oracle import GRAY, MASK, PAIRS, RGB, RGBA, SAMPLE_TYPES, Checks, is_float, spacing

check = Checks()

USUAL = "u8 u16 i16 f32"
NORMS = {
    "l1": cv2.NORM_L1,
    "l2": cv2.NORM_L2,
    "l2_squared": cv2.NORM_L2SQR,
    "inf": cv2.NORM_INF,
    "min_max": cv2.NORM_MINMAX,
}
DEPTHS = {"u8": cv2.CV_8U, "i32": cv2.CV_32S, "f32": cv2.CV_32F, "f64": cv2.CV_64F}
BORDERS = {
    "constant": cv2.BORDER_CONSTANT,
    "replicate": cv2.BORDER_REPLICATE,
    "reflect": cv2.BORDER_REFLECT,
    "reflect101": cv2.BORDER_REFLECT_101,
    "wrap": cv2.BORDER_WRAP,
}
ORDERS = ["00", "10", "01", "20", "11", "02", "30", "21", "12", "03"]


def under(mask, image):
    """The image with zeros where the mask has them."""
    return image if mask is None else cv2.copyTo(image, mask)


def of_float_sums(expected, image, *_):
    """Integers are exact. These checks' floats are not negative, so nothing cancels in a sum."""
    if not is_float(image):
        return 0
    rounding = spacing(expected) if expected.dtype == np.float32 else 0
    return 1e-12 * expected + rounding


@check("sum", RGB, types=f"{USUAL} i8 i32 f64", within=of_float_sums)
@check("sum", GRAY, MASK, types="f32 u8 i16", within=of_float_sums, gpu=False)
@check("sum", PAIRS, types="i8 i16", of="abs", gpu=False)
@check("sum", RGBA, MASK, types=USUAL, within=of_float_sums, of="squares", gpu=False)
def sum_of(image, mask=None, of="values"):
    # OpenCV adds some floats as f32.
    samples = under(mask, image).astype(float)
    terms = {"values": samples, "abs": np.abs(samples), "squares": samples * samples}[of]
    return np.array([cv2.sumElems(plane)[0] for plane in cv2.split(terms)])


@check("count_nonzero", GRAY.spanning(0, 3), types=USUAL)
@check("count_nonzero", RGB.spanning(-1, 1), MASK, types="i8 i16 i32 f32", gpu=False)
def count_nonzero(image, mask=None):
    return np.array([cv2.countNonZero(plane) for plane in cv2.split(under(mask, image))], float)


def of_norm(expected, image, *_):
    return expected * (1e-12 if image.itemsize == 1 else 1e-6)


def widened(image):
    # OpenCV's L2 norm of i16 overflows where neighbours are -32768.
    return image.astype(float) if image.dtype == np.int16 else image


def norm(image, mask=None, kind="l2"):
    return np.array([cv2.norm(widened(image), NORMS[kind], mask=mask)])


def norm_diff(image, other, mask=None, kind="l2"):
    return np.array([cv2.norm(image, other, NORMS[kind], mask=mask)])


check("norm", RGB, types=USUAL, within=of_norm)(norm)
check("norm_diff", RGB, RGB, types=USUAL, within=of_norm)(norm_diff)
for kind, source in [("l1", PAIRS), ("l2_squared", GRAY), ("inf", RGBA)]:
    settings = {"types": "u8 i16 f32", "within": of_norm, "gpu": False, "kind": kind}
    check("norm", source, MASK, **settings)(norm)
    check("norm_diff", source, source, MASK, **settings)(norm_diff)


@check("min_max", GRAY, types=f"{USUAL} i8 i32 f64")
@check("min_max", RGB, MASK, types=USUAL, gpu=False)
def min_max(image, mask=None):
    found = [cv2.minMaxLoc(plane, mask) for plane in cv2.split(image)]
    return tuple(np.array(figures, float).ravel() for figures in zip(*found))


def of_mean(expected, image, *_):
    return of_float_sums(expected, image) if is_float(image) else 1


@check("reduce", RGB, types=USUAL, within=of_float_sums)
@check("reduce", GRAY, types=USUAL, within=of_float_sums, to="column", gpu=False)
@check("reduce", RGBA, types="u8 f32", within=of_mean, method="mean", gpu=False)
@check("reduce", PAIRS, types="u16 i16", within=of_mean, to="column", method="mean", gpu=False)
@check("reduce", RGB, types=USUAL, to="column", method="min", gpu=False)
@check("reduce", GRAY, types=USUAL, method="max", gpu=False)
def reduce(image, to="row", method="sum"):
    axis = ["row", "column"].index(to)
    if method in ("min", "max"):
        return cv2.reduce(image, axis, cv2.REDUCE_MIN if method == "min" else cv2.REDUCE_MAX)
    code = cv2.REDUCE_SUM if method == "sum" else cv2.REDUCE_AVG
    lines = cv2.reduce(image, axis, code, dtype=cv2.CV_64F)
    if is_float(image):
        return lines.astype(image.dtype)
    if method == "mean":
        return np.rint(lines).astype(image.dtype)
    return lines.astype(np.int32) if image.itemsize == 1 else lines


@check(
    "reduce",
    GRAY,
    MASK,
    types="u8 f32",
    within=of_float_sums,
    to="row",
    method="mean",
    type="f64",
    gpu=False,
)
@check("reduce", RGB, MASK, types="i16 f32", to="column", method="min", type="f64", gpu=False)
def masked_reduce(image, mask, to, method, type):
    # OpenCV's takes no mask.
    left_out = np.broadcast_to(
        (mask == 0).reshape(mask.shape + (1,) * (image.ndim - 2)), image.shape
    )
    samples = np.ma.array(image.astype(SAMPLE_TYPES[type]), mask=left_out)
    return getattr(samples, method)(["row", "column"].index(to), keepdims=True).filled(0)


def of_largest_result(expected, *_):
    return 1e-6 * np.abs(expected).max() if is_float(expected) else 1


@check(
    "normalize",
    RGB.spanning(40, 90),
    types=USUAL,
    within=of_largest_result,
    kind="min_max",
    low=3,
    high=200,
)
@check(
    "normalize", GRAY, MASK, types=USUAL, within=1, kind="min_max", high=255, type="u8", gpu=False
)
@check("normalize", RGB, types=USUAL, within=of_largest_result, kind="l2", type="f32", gpu=False)
@check("normalize", PAIRS, MASK, types="f32 f64", within=of_largest_result, kind="l1", gpu=False)
@check("normalize", RGBA, types="u8 i16", within=1, kind="inf", high=100, gpu=False)
def normalize(image, mask=None, kind="min_max", low=0, high=1, type=None):
    bounds = (low, high) if kind == "min_max" else (high, 0)
    result = np.zeros(image.shape, SAMPLE_TYPES.get(type, image.dtype))
    if image.dtype == np.int16 and kind == "l2":
        image = widened(image)
    return cv2.normalize(image, result, *bounds, NORMS[kind], DEPTHS.get(type, -1), mask)


def moments(image, mask=None, binary=False):
    # OpenCV would take a narrow image of i32 or f32 for a contour.
    found = [cv2.moments(plane, binary) for plane in cv2.split(under(mask, image).astype(float))]
    return tuple(
        np.array([each[kind + order] for each in found for order in orders])
        for kind, orders in [("m", ORDERS), ("mu", ORDERS[3:]), ("nu", ORDERS[3:])]
    )


def of_spatial_moments(binary):
    def tolerance(expected, image, mask=None):
        spatial, central, _ = moments(image, mask, binary)
        spatial = spatial.reshape(-1, 10)
        if len(expected) == spatial.size:
            return 1e-10 * spatial.ravel()
        if np.array_equal(expected, central):
            return 1e-10 * spatial[:, 3:].ravel()
        return 1e-10 * (spatial[:, 3:] / spatial[:, :1] ** np.repeat([2, 2.5], [3, 4])).ravel()

    return tolerance


check("moments", GRAY, types="u8 u16 f32", within=of_spatial_moments(False))(moments)
for source, types, binary in [(RGB.spanning(0, 900), "i16 f64", False), (PAIRS, "u8 f32", True)]:
    within = of_spatial_moments(binary)
    check("moments", source, MASK, types=types, within=within, binary=binary, gpu=False)(moments)


@check("integral", GRAY, types=f"{USUAL} f64", within=of_float_sums)
@check("integral", RGB, gpu=False)
@check("integral", PAIRS, types="u8 i16 f32", within=of_float_sums, squared=True, gpu=False)
@check("integral", RGBA, types="u8 f32", within=of_float_sums, type="f32", gpu=False)
def integral(image, squared=False, type=None):
    if image.dtype == np.uint8 and not squared and not type:
        return cv2.integral(image)
    sums = cv2.integral2(image, sdepth=cv2.CV_64F, sqdepth=cv2.CV_64F)[squared]
    return sums.astype(SAMPLE_TYPES[type or "f64"])


def of_largest_sample(_, image):
    return 1e-6 * np.abs(image.astype(float)).max()


def rect_stddev(image, size=(3, 3), border="reflect101", border_value=0):
    # OpenCV has this only for CUDA, so it is made of the sums of a padded image.
    width, height = size
    margins = (height // 2, (height - 1) // 2, width // 2, (width - 1) // 2)
    padded = cv2.copyMakeBorder(
        image.astype(float), *margins, BORDERS[border], value=[border_value] * 4
    )

    def mean(samples):
        sums = cv2.sepFilter2D(samples, -1, np.ones(width), np.ones(height), anchor=(0, 0))
        return sums[: image.shape[0], : image.shape[1]] / (width * height)

    return np.sqrt(np.maximum(mean(padded * padded) - mean(padded) ** 2, 0)).astype(np.float32)


check("rect_stddev", GRAY, types=USUAL, within=of_largest_sample)(rect_stddev)
for source, types, options in [
    (RGB, "u8 f32", {"size": (4, 7), "border": "constant", "border_value": 9}),
    (PAIRS, "i16 i32", {"size": (1, 6), "border": "replicate"}),
    (RGBA, "u8 f64", {"size": (9, 2), "border": "reflect"}),
    (GRAY, "u16", {"size": (255, 101), "border": "wrap"}),
]:
    check("rect_stddev", source, types=types, within=of_largest_sample, gpu=False, **options)(
        rect_stddev
    )
