"""What an `RgbdProcessor` and a `VideoReader` give."""

from __future__ import annotations

from typing import NamedTuple

from ._native import Image


class RgbdFrame(NamedTuple):
    """Colour, raw depth at the same pixels, and x, y and z in metres."""

    color: Image | None
    depth: Image
    points: Image | None


class VideoFrame(NamedTuple):
    """A picture, its time in seconds, and its number. Skipped and dropped frames count."""

    image: Image
    timestamp: float
    number: int
