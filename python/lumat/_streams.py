"""What PyTorch and CuPy are queueing on. Neither is ever imported from here."""

from __future__ import annotations

import sys
from typing import Any

# The native module keeps a set of these as bits.
_TORCH, _CUPY = 1, 2
_LIBRARIES = {"torch": _TORCH, "cupy": _CUPY}


def library_of(array: object) -> int:
    """The library that `array` belongs to, or 0."""
    for kind in type(array).__mro__:
        library = _LIBRARIES.get(kind.__module__.partition(".")[0])
        if library:
            return library
    return 0


def current_streams(libraries: int, ordinal: int) -> list[tuple[int, object]]:
    """For those of `libraries` that are in use, the current stream's handle and its owner."""
    found: list[tuple[int, object]] = []
    torch = sys.modules.get("torch") if libraries & _TORCH else None
    if torch is not None and torch.cuda.is_initialized():
        # Making a torch.cuda.Stream takes as long as a launch. PyTorch never destroys its streams.
        found.append((torch._C._cuda_getCurrentRawStream(ordinal), None))
    cupy = sys.modules.get("cupy") if libraries & _CUPY else None
    if cupy is not None:
        stream = cupy.cuda.get_current_stream(ordinal)
        found.append((stream.ptr, stream))
    return found


def describe_stream(stream: Any) -> tuple[int, int] | None:
    """The handle of another library's stream, and the number of its GPU."""
    if isinstance(stream, int):
        return stream, 0
    if hasattr(stream, "cuda_stream"):
        return stream.cuda_stream, stream.device.index
    if hasattr(stream, "device_id") and hasattr(stream, "ptr"):
        # CuPy's default streams belong to no one GPU, and say -1.
        return stream.ptr, max(stream.device_id, 0)
    if hasattr(stream, "__cuda_stream__"):
        return stream.__cuda_stream__()[1], 0
    return None
