"""pyrealsense2's frames, intrinsics and extrinsics, as Lumat's own."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._native import Camera, Image, RgbdCalibration, asimage

# Each format's channels, sample type and colour.
_FORMATS = {
    "z16": (1, "<u2", "gray"),
    "y16": (1, "<u2", "gray"),
    "y8": (1, "|u1", "gray"),
    "distance": (1, "<f4", "gray"),
    "disparity32": (1, "<f4", "gray"),
    "yuyv": (2, "|u1", "yuyv"),
    "uyvy": (2, "|u1", "uyvy"),
    "rgb8": (3, "|u1", "rgb"),
    "bgr8": (3, "|u1", "bgr"),
    "rgba8": (4, "|u1", "rgba"),
    "bgra8": (4, "|u1", "bgra"),
    "y8i": (2, "|u1", "none"),
    "y12i": (3, "|u1", "none"),
    "y16i": (2, "<u2", "none"),
}
_MODELS = {"none": "brown_conrady", "kannala_brandt4": "fisheye"}


class _Pixels:
    """Holds a frame, whose buffer would otherwise go back to the camera."""

    def __init__(self, frame: Any, channels: int, sample: str) -> None:
        self.frame = frame
        size = int(sample[-1])
        self.__array_interface__ = {
            "version": 3,
            "data": np.asarray(frame.get_data()).__array_interface__["data"],
            "typestr": sample,
            "shape": (frame.get_height(), frame.get_width(), channels),
            "strides": (frame.get_stride_in_bytes(), channels * size, size),
        }


def image(frame: Any) -> Image:
    if not hasattr(frame, "is_video_frame") or (frame and not frame.is_video_frame()):
        raise TypeError(f"expected one video frame, not pyrealsense2's {type(frame).__name__}")
    if not frame:
        raise ValueError("the frame is empty; skip sets that lack it, or enable its stream")
    name = frame.get_profile().format().name
    if name not in _FORMATS:
        raise ValueError(f"cannot read a frame of format {name}; ask for {', '.join(_FORMATS)}")
    channels, sample, color = _FORMATS[name]
    return asimage(np.asarray(_Pixels(frame.as_video_frame(), channels, sample)), color=color)


def pair(frames: Any) -> tuple[Any, Any]:
    """The depth frame, and the colour frame or None."""
    if not (hasattr(frames, "is_frameset") and frames and frames.is_frameset()):
        return frames, None
    frames = frames.as_frameset()
    return frames.get_depth_frame(), frames.get_color_frame() or None


def check_unit(depth: Any, unit: float) -> None:
    if hasattr(depth, "is_depth_frame") and depth and depth.is_depth_frame():
        own = depth.as_depth_frame().get_units()
        if not math.isclose(own, unit, rel_tol=1e-5):
            raise ValueError(f"the frame's unit is {own:g} m, and the calibration's is {unit:g} m")


def lens_model(model: Any) -> str:
    name: str = model.name
    return _MODELS.get(name, name)


def camera(intrinsics: Any) -> Camera:
    if not hasattr(intrinsics, "ppx"):
        raise TypeError(f"expected intrinsics, not pyrealsense2's {type(intrinsics).__name__}")
    return Camera(
        [[intrinsics.fx, 0, intrinsics.ppx], [0, intrinsics.fy, intrinsics.ppy], [0, 0, 1]],
        None if intrinsics.model.name == "none" else intrinsics.coeffs,
        model=lens_model(intrinsics.model),
        size=(intrinsics.width, intrinsics.height),
    )


def pose(extrinsics: Any) -> tuple[NDArray[np.float64], list[float]]:
    if not hasattr(extrinsics, "rotation"):
        raise TypeError(f"expected extrinsics, not pyrealsense2's {type(extrinsics).__name__}")
    return np.reshape(extrinsics.rotation, (3, 3), order="F"), extrinsics.translation


def calibration(source: Any, color: Any) -> RgbdCalibration:
    if hasattr(source, "get_streams"):
        streams = {stream.stream_type().name: stream for stream in source.get_streams()}
        unit = source.get_device().first_depth_sensor().get_depth_scale()
    elif hasattr(source, "as_depth_frame"):
        depth, own_color = pair(source)
        if not (depth and depth.is_depth_frame()):
            raise ValueError("there is no depth frame; give it first, and skip sets that lack it")
        frames = [frame for frame in (depth, color or own_color) if frame]
        streams = {frame.get_profile().stream_type().name: frame.get_profile() for frame in frames}
        unit = depth.as_depth_frame().get_units()
    else:
        raise TypeError(f"expected pyrealsense2's profile or frames, not {type(source).__name__}")
    if "depth" not in streams:
        raise ValueError("there is no depth stream; enable one")
    cameras = {
        name: streams[name].as_video_stream_profile().get_intrinsics()
        for name in {"depth", "color"} & set(streams)
    }
    if "color" not in streams:
        return RgbdCalibration.aligned(cameras["depth"], unit=unit)
    extrinsics = streams["depth"].get_extrinsics_to(streams["color"])
    return RgbdCalibration(cameras["depth"], cameras["color"], extrinsics, unit=unit)
