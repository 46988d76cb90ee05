"""Colour, aligned depth and points from a RealSense camera, with the CPU nearly idle.

The camera is asked for YUYV, its own format, so that librealsense converts nothing.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any

import pyrealsense2 as rs

import lumat as lm


def camera_frames() -> Iterator[Any]:
    config = rs.config()
    config.enable_stream(rs.stream.depth, 848, 480, rs.format.z16, 30)
    config.enable_stream(rs.stream.color, 1280, 720, rs.format.yuyv, 30)
    pipeline = rs.pipeline()
    pipeline.start(config)
    try:
        while True:
            yield pipeline.wait_for_frames()
    finally:
        pipeline.stop()


def report_distances(frame_sets: Iterable[Any]) -> None:
    processor = None
    for frames in frame_sets:
        processor = processor or lm.RgbdProcessor(lm.RgbdCalibration.from_realsense(frames))
        color, _, points = processor(frames)
        if color is not None and points is not None:
            # Only these two pixels leave the GPU.
            y, x = points.height // 2, points.width // 2
            seen, point = (it[y : y + 1, x : x + 1].numpy()[0, 0] for it in (color, points))
            print(f"the centre has colour {seen} and is {point[2]:.3f} m away")


if __name__ == "__main__":
    report_distances(camera_frames())
