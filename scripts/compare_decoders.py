"""Frames a second from compressed bytes to a detector's tensor, on a GPU.

A video through `preprocess` is set beside its decoder alone, and a folder of JPEG files beside
torchvision's GPU decoder. Each figure is the median of five passes, after one to warm up.
"""

from __future__ import annotations

import argparse
import importlib
import statistics
import time
from collections.abc import Callable
from pathlib import Path

import lumat as lm

SIDE = 640
BATCH = 64

# Prepares a pass, which gives its number of frames.
Setup = Callable[[], Callable[[], int]]


def rate(setup: Setup) -> float:
    rates = []
    for _ in range(6):
        work = setup()
        start = time.perf_counter()
        frames = work()
        lm.synchronize("cuda")
        rates.append(frames / (time.perf_counter() - start))
        # The next reader would work ahead, untimed, while this one closes.
        del work
    return statistics.median(rates[1:])


def report(cases: dict[str, Setup]) -> None:
    """Each case is also given as a share of the first."""
    rates = {name: rate(setup) for name, setup in cases.items()}
    for name, value in rates.items():
        print(f"{name:34}{value:9.0f} frames/s{value / next(iter(rates.values())):8.1%}")


def compare_video(path: Path) -> None:
    def decoder_alone() -> Callable[[], int]:
        reader = lm.VideoReader(path, "cuda", decoder="nvdec")
        return lambda: reader.skip_frames(1 << 60)

    def to_tensors(color: str) -> Callable[[], int]:
        reader = lm.VideoReader(path, "cuda", decoder="nvdec", color=color)
        return lambda: sum(lm.preprocess(it.image, size=(SIDE, SIDE))[0].shape[0] for it in reader)

    report(
        {
            "NVDEC alone": decoder_alone,
            "NVDEC, RGB, preprocess": lambda: to_tensors("rgb"),
            "NVDEC, NV12, preprocess": lambda: to_tensors("none"),
        }
    )


def compare_pictures(folder: Path) -> None:
    torch, vision = map(importlib.import_module, ["torch", "torchvision"])
    paths = sorted(folder.glob("*.jpg"))
    batches = [paths[start : start + BATCH] for start in range(0, len(paths), BATCH)]
    decoder = lm.JpegDecoder()

    def with_torchvision() -> int:
        for batch in batches:
            files = [vision.io.read_file(str(path)) for path in batch]
            images = vision.io.decode_jpeg(files, vision.io.ImageReadMode.RGB, device="cuda")
            resize = vision.transforms.functional.resize
            torch.stack([resize(it, [SIDE, SIDE], antialias=False) for it in images]) / 255
        return len(paths)

    def to_tensor(images: list[lm.Image]) -> int:
        return lm.preprocess(images, size=(SIDE, SIDE), fit="stretch")[0].shape[0]

    def with_reader(name: str) -> Callable[[], int]:
        reader = lm.VideoReader(folder, "cuda", decoder=name)
        return lambda: sum(
            to_tensor([it.image for _, it in zip(batch, reader)]) for batch in batches
        )

    report(
        {
            f"torchvision {vision.__version__}": lambda: with_torchvision,
            "JpegDecoder": lambda: lambda: sum(to_tensor(decoder.read(it)) for it in batches),
            "VideoReader, nvjpeg": lambda: with_reader("nvjpeg"),
            "VideoReader, software": lambda: with_reader("software"),
        }
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("inputs", type=Path, nargs="+", help="videos, and folders of .jpg files")
    for path in parser.parse_args().inputs:
        print(path)
        (compare_pictures if path.is_dir() else compare_video)(path)
