import os
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Protocol

from numpy.typing import ArrayLike, NDArray
from typing_extensions import TypeAlias

from ._native import Scalars

class _HasDLPack(Protocol):
    def __dlpack_device__(self) -> Any: ...

class _HasCudaArrayInterface(Protocol):
    @property
    def __cuda_array_interface__(self) -> Any: ...

class _HasArrayInterface(Protocol):
    @property
    def __array_interface__(self) -> Any: ...

class _RealSenseFrame(Protocol):
    def is_video_frame(self) -> bool: ...

class Intrinsics(Protocol):
    ppx: float

class Extrinsics(Protocol):
    rotation: Any

ImageLike: TypeAlias = _HasDLPack | _HasCudaArrayInterface | _HasArrayInterface | _RealSenseFrame
Numbers: TypeAlias = float | Sequence[float] | Scalars | NDArray[Any]
# A matrix, or things to draw. Records are array-like too.
Rows: TypeAlias = ArrayLike | dict[str, Any] | Sequence[dict[str, Any]]
Size: TypeAlias = Sequence[int]
Box: TypeAlias = Sequence[int]
Boxes: TypeAlias = Iterable[Iterable[float]] | Iterable[Iterable[Iterable[float]]]
Text: TypeAlias = str | Sequence[float] | Mapping[str, float]
Path: TypeAlias = str | os.PathLike[str]
# A name such as "u8" or "cuda", or NumPy's or PyTorch's object.
DType: TypeAlias = object
Device: TypeAlias = object
