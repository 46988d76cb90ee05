"""Times Lumat's CPU back end beside pyrealsense2, on the same frames in one process.

    pip install . pyrealsense2
    RAYON_NUM_THREADS=1 python scripts/compare_realsense.py

The frames are the sample room at a D435's sizes, with noise and holes. Both sides allocate their
results. The figure is the median of seven rounds, in which the two take turns.
"""

from __future__ import annotations

import runpy
import statistics
import timeit
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pyrealsense2 as rs

import lumat as lm

ROUNDS, CALLS = 7, 20
SOFTWARE_CAMERA = Path(__file__).parents[1] / "python/tests/software_camera.py"

Call = Callable[[], object]


def frames_of_the_room() -> Any:
    software = runpy.run_path(str(SOFTWARE_CAMERA))
    color = lm.color(lm.sample_picture((1280, 720)), to="yuyv").numpy()
    camera = software["SoftwareCamera"](color_format="yuyv")
    return camera, camera.frames(software["room"](), color)


def cases(frames: Any) -> dict[str, tuple[Call, Call]]:
    """Lumat's call and librealsense's, for each job."""
    depth, color = frames.get_depth_frame(), frames.get_color_frame()
    calibration = lm.RgbdCalibration.from_realsense(frames)
    aligner, processor = lm.Aligner(calibration), lm.RgbdProcessor(calibration, "cpu")
    own_depth, own_color = lm.asimage(depth), lm.asimage(color)
    align, cloud, decode = rs.align(rs.stream.color), rs.pointcloud(), rs.yuy_decoder()

    def whole_frame() -> object:
        return decode.process(color), cloud.calculate(align.process(frames).get_depth_frame())

    def on_depth(ours: Callable[[lm.Image], object], theirs: Any) -> tuple[Call, Call]:
        return partial(ours, own_depth), partial(theirs.process, depth)

    return {
        "YUYV to RGB": (partial(lm.color, own_color, to="rgb"), partial(decode.process, color)),
        "align": (partial(aligner.depth_to_color, own_depth), partial(align.process, frames)),
        "points": on_depth(lm.DepthToPoints(**calibration.depth.options), rs.pointcloud()),
        "whole frame": (partial(processor, frames), whole_frame),
        "decimation": on_depth(lm.decimate_depth, rs.decimation_filter()),
        "range": on_depth(lm.clip_depth, rs.threshold_filter()),
        "spatial": on_depth(lm.spatial_filter, rs.spatial_filter()),
        "temporal": on_depth(lm.TemporalFilter(), rs.temporal_filter()),
        "hole filling": on_depth(lm.fill_depth, rs.hole_filling_filter()),
        "colouriser": on_depth(lm.color_depth, rs.colorizer()),
    }


def main() -> None:
    _camera, frames = frames_of_the_room()
    print(f"{'job':14}{'Lumat µs':>10}{'librealsense':>14}{'ratio':>8}")
    for name, calls in cases(frames).items():
        rounds = [[timeit.timeit(it, number=CALLS) for it in calls] for _ in range(ROUNDS)]
        ours, theirs = (1e6 * statistics.median(times) / CALLS for times in np.transpose(rounds))
        print(f"{name:14}{ours:10.0f}{theirs:14.0f}{theirs / ours:8.2f}")


if __name__ == "__main__":
    main()
