"""What an `RgbdProcessor` gives."""

from __future__ import annotations

from typing import NamedTuple

from ._native import Image


class RgbdFrame(NamedTuple):
    """Colour, raw depth at the same pixels, and x, y and z in metres."""

    color: Image | None
    depth: Image
    points: Image | None
