"""Pickles name this module's functions and their arguments, so they stay as they are."""

from __future__ import annotations

from typing import Any

from ._native import (
    Image,
    asimage,
    empty,
    restore_placement,
    restore_records,
    restore_scalars,
    restore_tensor,
)

__all__ = [
    "restore_image",
    "restore_placement",
    "restore_records",
    "restore_scalars",
    "restore_tensor",
]


def restore_image(
    planes: tuple[Any, ...],
    width: int,
    color: str,
    matrix: str | None,
    range: str | None,
    device: str,
) -> Image:
    first = asimage(planes[0])
    channels = first.channels if color == "none" else None
    image = empty(
        (width, first.height),
        channels=channels,
        dtype=first.dtype,
        color=color,
        device=device,
    )
    for index, plane in enumerate(planes):
        image.plane(index).copy_from(plane)
    return asimage(image, matrix=matrix, range=range)
