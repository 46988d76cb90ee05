"""What is done to maps of disparity, beside formulas. The matchers have tests of their own."""

from __future__ import annotations

import cv2
import numpy as np
from oracle import Array, Checks, Input

check = Checks()
CHECKED_ELSEWHERE = {"disparity_bilateral", "stereo_bm", "stereo_sgm"}


def with_holes(values: Array) -> Array:
    return np.where(values % 16 < 4, np.float32("nan"), values)


def sixteenths(values: Array) -> Array:
    return with_holes(np.rint(values * 16) / 16)


MAP = Input(1, span=(-20, 100), then=with_holes)


@check("fill_disparity", MAP, types="f32")
def fill_disparity(disparity: Array) -> Array:
    def from_the_left(rows: Array) -> Array:
        columns = np.where(np.isnan(rows), 0, np.arange(rows.shape[1]))
        return np.take_along_axis(rows, np.maximum.accumulate(columns, axis=1), axis=1)

    from_the_right = from_the_left(disparity[:, ::-1])[:, ::-1]
    return np.asarray(np.fmin(from_the_left(disparity), from_the_right))


@check("remove_speckles", Input(1, span=(0, 20), then=sixteenths), types="f32", size=9, range=3)
def remove_speckles(disparity: Array, size: int, range: int) -> Array:
    steps = np.asarray(np.nan_to_num(disparity * 16, nan=-1000), np.int16)
    steps = cv2.filterSpeckles(steps.copy(), -1000, size, range * 16)[0]
    return np.where(steps < 0, np.nan, disparity).astype(np.float32)


@check("disparity_to_x16", MAP, types="f32", min_disparity=-20)
def disparity_to_x16(disparity: Array, min_disparity: int) -> Array:
    return np.asarray(np.rint(np.nan_to_num(disparity, nan=min_disparity - 1) * 16), np.int16)


@check("disparity_from_x16", Input(1, span=(-200, 2000)), types="i16", min_disparity=3)
def disparity_from_x16(steps: Array, min_disparity: int) -> Array:
    return np.where(steps > (min_disparity - 1) * 16, steps / 16, np.nan).astype(np.float32)


# Each whole disparity has a level of its own, which leaves the tolerance of `colormap`.
@check(
    "color_disparity",
    Input(1, span=(-40, 300), then=lambda values: with_holes(np.rint(values))),
    types="f32",
    within=4,
    min=0,
    max=255,
)
def color_disparity(disparity: Array, min: float, max: float) -> Array:
    levels = np.clip(np.nan_to_num(disparity), min, max).astype(np.uint8)
    colors = cv2.applyColorMap(levels, cv2.COLORMAP_TURBO)[..., ::-1]
    return np.asarray(colors * np.isfinite(disparity)[..., None])
