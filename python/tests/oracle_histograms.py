"""Histograms, equalisation, CLAHE and Otsu's threshold."""

from __future__ import annotations

import cv2
import numpy as np
from oracle import GRAY, MASK, RGB, Checks

check = Checks()

MODES = {
    "binary": cv2.THRESH_BINARY,
    "binary_inverse": cv2.THRESH_BINARY_INV,
    "truncate": cv2.THRESH_TRUNC,
    "to_zero": cv2.THRESH_TOZERO,
    "to_zero_inverse": cv2.THRESH_TOZERO_INV,
}


def by_channel(function, image):
    return cv2.merge([function(channel) for channel in cv2.split(image)])


@check("histogram", GRAY, types="u8 u16")
@check("histogram", RGB, MASK, bins=7, low=10, high=250)
# OpenCV rounds the range to f32.
@check("histogram", GRAY, types="f32", bins=100, low=0.125, high=0.9375)
def histogram(image, mask=None, bins=256, low=0, high=None):
    high = high or np.iinfo(image.dtype).max + 1
    counts = [cv2.calcHist([plane], [0], mask, [bins], [low, high]) for plane in cv2.split(image)]
    return np.concatenate(counts, dtype=float).ravel()


@check("histogram", GRAY, types="u8 i16 f32", edges=[-900, 0.25, 0.5, 30, 100.5, 1e6])
def ranged_histogram(image, edges):
    return np.histogram(image, edges)[0].astype(float)


@check("equalize", GRAY)
@check("equalize", RGB.spanning(40, 90))
def equalize(image):
    return by_channel(cv2.equalizeHist, image)


@check("clahe", GRAY, types="u8 u16", clip=2)
@check("clahe", RGB, clip=0, tiles=(3, 5))
@check("clahe", GRAY, clip=3, tiles=(50, 30), gpu=False)
def clahe(image, clip, tiles=(8, 8)):
    return by_channel(cv2.createCLAHE(clip, tiles).apply, image)


@check("otsu", GRAY, types="u8 u16")
@check("otsu", RGB, mode="to_zero")
@check("otsu", GRAY, mode="binary_inverse", gpu=False)
@check("otsu", GRAY, mode="truncate", gpu=False)
@check("otsu", GRAY, mode="to_zero_inverse", gpu=False)
def otsu(image, mode="binary"):
    flags, full = MODES[mode] | cv2.THRESH_OTSU, np.iinfo(image.dtype).max
    return by_channel(lambda plane: cv2.threshold(plane, 0, full, flags)[1], image)


@check("otsu_level", GRAY, types="u8 u16")
def otsu_level(image):
    return np.array([cv2.threshold(image, 0, 255, cv2.THRESH_OTSU)[0]])
