"""Times Lumat's CPU back end beside OpenCV's, on one picture and as many threads.

    cargo build --release
    python scripts/compare_cv2.py [WORKLOAD]... [--threads N] [--image FILE]... [--size WxH]

Both sides follow the method of `lumat bench`: sixteen sets of inputs and preallocated outputs
rotate, and the figure is the median of seven rounds after one that warms up. Needs NumPy and cv2
with its contrib modules.
"""

from __future__ import annotations

import argparse
import itertools
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

SETS = 16
ROUNDS = 7
GRAY, RGB = cv2.COLOR_BGR2GRAY, cv2.COLOR_BGR2RGB
# What only the contrib package has is not in the stubs.
CONTRIB: Any = cv2
# A round of these is one call.
SLOW = {"match_hamming", "flow_farneback", "flow_tvl1", "hog"}

Array = NDArray[Any]
Size = tuple[int, int]
Call = Callable[[], object]
# From a BGR frame and the output's size, makes one set of buffers and the call that uses them.
Case = Callable[[Array, Size], Call]


def blank(size: Size, *channels: int, dtype: type = np.uint8) -> Array:
    return np.zeros((size[1], size[0], *channels), dtype)


def invert(frame: Array, size: Size) -> Call:
    return partial(cv2.bitwise_not, cv2.cvtColor(frame, GRAY), blank(size))


def gray(frame: Array, size: Size) -> Call:
    rgb = cv2.cvtColor(frame, RGB)
    return partial(cv2.cvtColor, rgb, cv2.COLOR_RGB2GRAY, blank(size))


def gray_threshold(frame: Array, size: Size) -> Call:
    rgb, mask = cv2.cvtColor(frame, RGB), blank(size)

    def call() -> None:
        cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY, mask)
        cv2.threshold(mask, 200, 255, cv2.THRESH_BINARY, mask)

    return call


def yuyv_to_rgb(frame: Array, size: Size) -> Call:
    yuyv = cv2.cvtColor(frame, cv2.COLOR_BGR2YUV_YUYV)
    return partial(cv2.cvtColor, yuyv, cv2.COLOR_YUV2RGB_YUYV, blank(size, 3))


def resize(method: int, frame: Array, size: Size) -> Call:
    rgb = cv2.cvtColor(frame, RGB)
    return partial(cv2.resize, rgb, size, blank(size, 3), interpolation=method)


def preprocess(frame: Array, size: Size) -> Call:
    """Resizes, splits, and normalises each 8-bit plane straight into the tensor."""
    bgr, small = frame.copy(), blank(size, 3)
    planes = [blank(size) for _ in range(3)]
    tensor = np.zeros((3, size[1], size[0]), np.float32)
    means, deviations = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)

    def call() -> None:
        cv2.resize(bgr, size, small, interpolation=cv2.INTER_LINEAR)
        cv2.split(small, planes)
        for plane, target, mean, std in zip(planes[::-1], tensor, means, deviations, strict=True):
            cv2.addWeighted(plane, 1 / (255 * std), plane, 0, -mean / std, target, cv2.CV_32F)

    return call


def mean_stddev(frame: Array, _: Size) -> Call:
    image = cv2.cvtColor(frame, GRAY)
    return partial(cv2.meanStdDev, image, np.zeros((1, 1)), np.zeros((1, 1)))


def filtered(
    function: Callable[..., object], code: int, dtype: type = np.uint8, **options: object
) -> Case:
    """A function of one image, converted by `code`, that fills `dst`."""

    def case(frame: Array, size: Size) -> Call:
        image = cv2.cvtColor(frame, code)
        return partial(function, image, dst=blank(size, *image.shape[2:], dtype=dtype), **options)

    return case


def warp_affine(frame: Array, size: Size) -> Call:
    matrix = cv2.getRotationMatrix2D(((size[0] - 1) / 2, (size[1] - 1) / 2), 15, 1)
    return partial(cv2.warpAffine, cv2.cvtColor(frame, RGB), matrix, size, blank(size, 3))


def histogram(frame: Array, _: Size) -> Call:
    return partial(cv2.calcHist, [cv2.cvtColor(frame, GRAY)], [0], None, [256], [0, 256])


def integral(frame: Array, size: Size) -> Call:
    return partial(cv2.integral, cv2.cvtColor(frame, GRAY), blank(size, dtype=np.int32))


def canny(frame: Array, size: Size) -> Call:
    return partial(cv2.Canny, cv2.cvtColor(frame, GRAY), 50, 150, blank(size))


def match_template(frame: Array, size: Size) -> Call:
    image, scores = cv2.cvtColor(frame, GRAY), blank(size, dtype=np.float32)
    left, top = size[0] // 2, size[1] // 2
    template = image[
        top : top + len(image) + 1 - size[1], left : left + image.shape[1] + 1 - size[0]
    ]
    return partial(cv2.matchTemplate, image, template.copy(), cv2.TM_CCOEFF_NORMED, scores)


def good_features(frame: Array, _: Size) -> Call:
    return partial(cv2.goodFeaturesToTrack, cv2.cvtColor(frame, GRAY), 2000, 0.01, 7)


def fast(frame: Array, _: Size) -> Call:
    return partial(cv2.FastFeatureDetector.create(20).detect, cv2.cvtColor(frame, GRAY))


def orb(frame: Array, _: Size) -> Call:
    return partial(cv2.ORB.create(2000).detectAndCompute, cv2.cvtColor(frame, GRAY), None)


def match_hamming(_: Array, size: Size) -> Call:
    query, train = np.random.default_rng(0).integers(0, 256, (2, size[1], size[0]), np.uint8)
    return partial(cv2.batchDistance, query, train, cv2.CV_32S, normType=cv2.NORM_HAMMING, K=2)


def motion(frame: Array, code: int) -> tuple[Array, Array]:
    first, (height, width) = cv2.cvtColor(frame, code), frame.shape[:2]
    matrix = cv2.getRotationMatrix2D(((width - 1) / 2, (height - 1) / 2), 0.5, 1)
    return first, cv2.warpAffine(first, matrix, (width, height))


def mog2(frame: Array, size: Size) -> Call:
    frames, mask = itertools.cycle(motion(frame, RGB)), blank(size)
    subtractor = cv2.createBackgroundSubtractorMOG2()
    return lambda: subtractor.apply(next(frames), mask)


def flow_sparse_lk(frame: Array, _: Size) -> Call:
    first, second = motion(frame, GRAY)
    points = cv2.goodFeaturesToTrack(first, 2000, 0.01, 7)
    return partial(cv2.calcOpticalFlowPyrLK, first, second, points, points.copy())


def flow_farneback(frame: Array, size: Size) -> Call:
    flow, options = blank(size, 2, dtype=np.float32), (0.5, 5, 13, 10, 5, 1.1, 0)
    return partial(cv2.calcOpticalFlowFarneback, *motion(frame, GRAY), flow, *options)


def flow_tvl1(frame: Array, _: Size) -> Call:
    return partial(CONTRIB.optflow.DualTVL1OpticalFlow_create().calc, *motion(frame, GRAY), None)


def hog(frame: Array, _: Size) -> Call:
    detector = CONTRIB.HOGDescriptor()
    detector.setSVMDetector(detector.getDefaultPeopleDetector())
    return partial(detector.detectMultiScale, cv2.cvtColor(frame, GRAY), winStride=(8, 8))


CASES: dict[str, Case] = {
    "invert": invert,
    "gray": gray,
    "gray_threshold": gray_threshold,
    "yuyv_to_rgb": yuyv_to_rgb,
    "resize_linear": partial(resize, cv2.INTER_LINEAR),
    "resize_area": partial(resize, cv2.INTER_AREA),
    "resize_cubic": partial(resize, cv2.INTER_CUBIC),
    "preprocess": preprocess,
    "warp_affine": warp_affine,
    "gaussian5_gray": filtered(cv2.GaussianBlur, GRAY, ksize=(5, 5), sigmaX=0),
    "gaussian15_rgb": filtered(cv2.GaussianBlur, RGB, ksize=(15, 15), sigmaX=0),
    "box5": filtered(cv2.blur, GRAY, ksize=(5, 5)),
    "sobel": filtered(cv2.Sobel, GRAY, np.int16, ddepth=cv2.CV_16S, dx=1, dy=0),
    "median3": filtered(cv2.medianBlur, GRAY, ksize=3),
    "median5": filtered(cv2.medianBlur, GRAY, ksize=5),
    "dilate5": filtered(cv2.dilate, GRAY, kernel=np.ones((5, 5), np.uint8)),
    "bilateral9": filtered(cv2.bilateralFilter, RGB, d=9, sigmaColor=50, sigmaSpace=5),
    "histogram": histogram,
    "mean_stddev": mean_stddev,
    "clahe": filtered(cv2.createCLAHE(2).apply, GRAY),
    "integral": integral,
    "canny": canny,
    "match_template": match_template,
    "good_features": good_features,
    "fast": fast,
    "orb": orb,
    "match_hamming": match_hamming,
    "mog2": mog2,
    "flow_sparse_lk": flow_sparse_lk,
    "flow_farneback": flow_farneback,
    "flow_tvl1": flow_tvl1,
    "hog": hog,
}
MATCHERS: dict[str, Callable[[], cv2.StereoMatcher]] = {
    "stereo_bm": lambda: cv2.StereoBM.create(128, 19),
    "sgm4": lambda: cv2.StereoSGBM.create(
        0, 128, 5, P1=200, P2=800, mode=cv2.STEREO_SGBM_MODE_SGBM_3WAY
    ),
}
NAMES = [*CASES, *MATCHERS]


def read_frame(path: Path, size: Size) -> Array:
    picture = cv2.imread(str(path))
    if picture is None:
        sys.exit(f"cv2 cannot read {path}")
    return cv2.resize(picture, size, interpolation=cv2.INTER_CUBIC)


def make_calls(name: str, images: list[Path], row: dict[str, Any]) -> list[Call]:
    """A call for each set, at the sizes in Lumat's `row`."""
    width, height = row["output_size"] or row["size"]
    if name in CASES:
        frame = read_frame(images[0], row["size"])
        if name == "mog2":
            return [mog2(frame, (width, height))] * SETS
        return [CASES[name](frame, (width, height)) for _ in range(1 if name in SLOW else SETS)]
    left, right = (cv2.cvtColor(read_frame(path, row["size"]), GRAY) for path in images)
    match, disparity = MATCHERS[name]().compute, blank((width, height), dtype=np.int16)
    return [partial(match, left.copy(), right.copy(), disparity.copy()) for _ in range(SETS)]


def time_calls(calls: list[Call]) -> float:
    """Microseconds per call."""
    rounds = []
    for _ in range(1 + ROUNDS):
        start = time.perf_counter()
        for call in calls:
            call()
        rounds.append((time.perf_counter() - start) * 1e6 / len(calls))
    return statistics.median(rounds[1:])


def run_lumat(options: argparse.Namespace, *arguments: str | Path) -> str:
    environment = os.environ | {"RAYON_NUM_THREADS": str(options.threads)}
    command = [options.lumat, *arguments]
    done = subprocess.run(command, env=environment, stdout=subprocess.PIPE, text=True, check=False)
    if done.returncode != 0:
        sys.exit(done.returncode)
    return done.stdout


def images_of(options: argparse.Namespace, row: dict[str, Any], folder: Path) -> list[Path]:
    """What `lumat bench` read for `row`: the images given, or samples written to `folder`."""
    is_stereo = row["workload"] in MATCHERS
    if len(options.image) > is_stereo:
        return list(options.image)
    if is_stereo:
        run_lumat(options, "sample", "--stereo", "--size={}x{}".format(*row["size"]), "-o", folder)
        return [folder / "left.png", folder / "right.png"]
    if not (folder / "sample.png").exists():
        run_lumat(options, "sample", "-o", folder / "sample.png")
    return [folder / "sample.png"]


def compare(options: argparse.Namespace, folder: Path) -> None:
    cv2.setNumThreads(options.threads)
    size = ["--size", options.size] if options.size else []
    given = [f"--image={path}" for path in options.image]
    print(f"cv2 {cv2.__version__}, {options.threads} thread(s), microseconds per call\n")
    print(f"{'workload':16}{'lumat':>10}{'cv2':>10}{'speed':>8}")
    speeds = []
    for name in options.workloads or NAMES:
        text = run_lumat(options, "bench", name, "--device=cpu", "--json", *given, *size)
        row = json.loads(text)[0]
        calls = make_calls(name, images_of(options, row, folder), row)
        ours, theirs = row["microseconds"], time_calls(calls)
        speeds.append(theirs / ours)
        print(f"{name:16}{ours:10.1f}{theirs:10.1f}{speeds[-1]:8.2f}", flush=True)
    mean = statistics.geometric_mean(speeds)
    print(f"\nLumat's speed over cv2's: geometric mean {mean:.2f}, lowest {min(speeds):.2f}")


def main() -> None:
    built = Path(__file__).resolve().parent.parent / "target/release/lumat"
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("workloads", nargs="*", metavar="WORKLOAD", help=", ".join(NAMES))
    parser.add_argument("--threads", type=int, default=cv2.getNumberOfCPUs())
    parser.add_argument(
        "--image",
        type=Path,
        action="append",
        default=[],
        help="twice for a stereo pair; by default, Lumat's samples",
    )
    parser.add_argument("--size", metavar="WxH", help="the size of every input")
    parser.add_argument("--lumat", type=Path, default=built, help="the program to time")
    options = parser.parse_args()
    if unknown := set(options.workloads) - set(NAMES):
        parser.error(f"no workload {', '.join(sorted(unknown))}; there are: {', '.join(NAMES)}")
    if options.threads < 1:
        parser.error("--threads is 1 or more")
    if not options.lumat.is_file():
        parser.error(f"{options.lumat} is missing; run `cargo build --release`, or give --lumat")
    options.lumat = options.lumat.resolve()
    with tempfile.TemporaryDirectory() as folder:
        compare(options, Path(folder))


if __name__ == "__main__":
    main()
