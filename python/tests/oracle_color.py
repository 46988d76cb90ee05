"""Colour, channels and alpha, at the tolerances of docs/operations.md."""

from __future__ import annotations

from functools import partial
from typing import Any, Callable

import cv2
import numpy as np
from oracle import GRAY, PAIRS, RGB, RGBA, Array, Checks, Input

import lumat as lm

check = Checks()
# These are promised for every u8 triple, and so run on all of them too.
check_every_color = Checks()

BGR = Input(color="bgr")

# OpenCV's name, and the tolerances from RGB and back to it.
SPACES = {
    "ycrcb": ("YCrCb", 0, 0),
    "yuv": ("YUV", 0, 0),
    "xyz": ("XYZ", 0, 0),
    "hsv": ("HSV", 0, 1),
    "hls": ("HLS", 1, 1),
    "lab": ("Lab", 3, 3),
    "luv": ("Luv", 1, 2),
}
PALETTES = {
    **dict.fromkeys(["viridis", "magma", "plasma", "jet", "bone", "ocean", "cool"], 1),
    **dict.fromkeys(["spring", "summer", "autumn", "winter"], 1),
    **dict.fromkeys(["hot", "hsv", "rainbow"], 5),
    "inferno": 3,
    "turbo": 4,
}
# From the alphas of the image and the other, how much of each is kept.
PORTER_DUFF: dict[str, Callable[[Array, Array], tuple[Any, Any]]] = {
    "over": lambda a, b: (1, 1 - a),
    "in": lambda a, b: (b, 0),
    "out": lambda a, b: (1 - b, 0),
    "atop": lambda a, b: (b, 1 - a),
    "xor": lambda a, b: (1 - b, 1 - a),
    "plus": lambda a, b: (1, 1),
}


def cvt(code: str) -> Callable[..., Array]:
    return lambda image, **_: cv2.cvtColor(image, getattr(cv2, f"COLOR_{code}"))


check_every_color("gray", RGB)(cvt("RGB2GRAY"))
check("gray", BGR, types="u8 u16")(cvt("BGR2GRAY"))
check("gray", RGBA, types="u16 u8")(cvt("RGBA2GRAY"))
check("gray", RGB, types="f32", within=2e-7)(cvt("RGB2GRAY"))

check("color", RGB, to="bgr", types="u8 u16 f32")(cvt("RGB2BGR"))
check("color", BGR, to="rgba", types="u8 u16 f32")(cvt("BGR2RGBA"))
check("color", RGBA, to="bgr", types="u8 u16 f32", gpu=False)(cvt("RGBA2BGR"))
check("color", GRAY, to="rgb", types="u8 u16 f32")(cvt("GRAY2RGB"))
check("color", BGR, to="hsv", gpu=False)(cvt("BGR2HSV"))
check("color", RGB, to="lab", types="f32", within=0.7)(cvt("RGB2Lab"))
check("color", RGB, to="luv", types="f32", within=0.02)(cvt("RGB2Luv"))
check_every_color("color", Input(color="luv"), to="rgb", within=5)(cvt("Luv2RGB"))

for space, (code, there, back) in SPACES.items():
    encoded = Input(color=space, then=cvt(f"RGB2{code}"))
    check_every_color("color", RGB, to=space, within=there)(cvt(f"RGB2{code}"))
    check_every_color("color", encoded, to="rgb", within=back)(cvt(f"{code}2RGB"))

check("premultiply", RGBA)(cvt("RGBA2mRGBA"))
check("split", RGB, types="u8 u16 f32 f64")(cv2.split)
check("split", RGBA, types="u8 i16", gpu=False)(cv2.split)


def tagged_to_rgb(image: lm.Image, **options: Any) -> Any:
    return lm.color(lm.tag(image, **options), to="rgb")


check("tag", RGB, color="bgr", call=tagged_to_rgb)(cvt("BGR2RGB"))


@check("merge", GRAY, GRAY, GRAY, types="u8 u16 f32 f64")
@check("merge", PAIRS, GRAY, GRAY, gpu=False)
def merge(*planes: Array) -> Any:
    return cv2.merge(planes)


@check("swap_channels", RGBA, types="u8 u16 f32")
@check("swap_channels", RGB, order=(1, 1), gpu=False)
def swap_channels(image: Array, order: tuple[int, ...] = (2, 1, 0, 3)) -> Array:
    result = np.empty((*image.shape[:2], len(order)), image.dtype)
    pairs = [channel for target, source in enumerate(order) for channel in (source, target)]
    cv2.mixChannels([image], [result], pairs)
    return result


def encode_video(rgb: Array, to: str) -> Array:
    if to not in ("nv12", "nv21"):
        return cvt(f"RGB2YUV_{to.upper()}")(rgb)
    # OpenCV writes the same samples only in separate planes.
    luma, chroma = np.split(
        cvt("RGB2YUV_I420" if to == "nv12" else "RGB2YUV_YV12")(rgb), [len(rgb)]
    )
    return np.vstack([luma, chroma.reshape(2, -1).T.reshape(chroma.shape)])


def decode_video(frame: Array, to: str, layout: str) -> Array:
    """The integer formula for limited-range BT.601, which is promised in place of OpenCV's."""
    samples = frame.astype(np.int32)
    if layout in ("yuyv", "uyvy"):
        luma, chroma = np.moveaxis(samples, 2, 0)[:: 1 if layout == "yuyv" else -1]
        u, v = (chroma[:, start::2].repeat(2, axis=1) for start in (0, 1))
    else:
        luma, chroma = np.split(samples, [len(frame) * 2 // 3])
        planes = chroma.reshape(2, -1) if layout == "i420" else chroma.reshape(-1, 2).T
        full = planes.reshape(2, len(chroma), -1).repeat(2, axis=1).repeat(2, axis=2)
        u, v = full[:: -1 if layout == "nv21" else 1]
    y, u, v = 298 * (luma - 16) + 128, u - 128, v - 128
    rgb = np.dstack([y + 409 * v, y - 100 * u - 208 * v, y + 516 * u])
    return np.asarray(np.clip(rgb >> 8, 0, 255), np.uint8)


for name in ["yuyv", "uyvy", "nv12", "nv21", "i420"]:
    video = Input(color=name, then=partial(encode_video, to=name))
    check("color", RGB, to=name, even=True, within=1)(encode_video)
    check("color", video, to="rgb", even=True)(partial(decode_video, layout=name))


def colormap(gray: Array, palette: str) -> Array:
    return cvt("BGR2RGB")(cv2.applyColorMap(gray, getattr(cv2, f"COLORMAP_{palette.upper()}")))


for name, levels in PALETTES.items():
    check("colormap", GRAY, palette=name, within=levels)(colormap)


def on_unit_scale(formula: Callable[..., Any]) -> Callable[..., Array]:
    """Applies a formula for values from 0 to 1 to unsigned integers."""

    def reference(*images: Array, **options: Any) -> Array:
        top = np.iinfo(images[0].dtype).max
        result = formula(*(image / top for image in images), **options)
        return np.asarray(np.rint(np.clip(result, 0, 1) * top), images[0].dtype)

    return reference


@check("gamma", RGB, types="u8 u16", within=1)
@on_unit_scale
def encode_bt709(linear: Array) -> Any:
    return np.where(linear < 0.018, 4.5 * linear, 1.099 * linear**0.45 - 0.099)


@check("gamma", RGB, curve="srgb", inverse=True, types="u8 u16", within=1)
@on_unit_scale
def decode_srgb(coded: Array, **_: Any) -> Any:
    return np.where(coded <= 0.04045, coded / 12.92, ((coded + 0.055) / 1.055) ** 2.4)


@check("gamma", GRAY, value=2.2, types="u16 u8", within=1)
@on_unit_scale
def encode_power(linear: Array, value: float) -> Any:
    return linear ** (1 / value)


@check("alpha_composite", RGBA, RGBA, operator="over", premultiplied=True, within=1)
@on_unit_scale
def composite(image: Array, other: Array, operator: str, premultiplied: bool = False) -> Any:
    keep, keep_other = PORTER_DUFF[operator](image[..., 3:], other[..., 3:])
    if not premultiplied:
        image, other = (np.dstack([x[..., :3] * x[..., 3:], x[..., 3]]) for x in (image, other))
    return image * keep + other * keep_other


for name in PORTER_DUFF:
    check("alpha_composite", RGBA, RGBA, operator=name, types="u8 u16", within=1)(composite)
