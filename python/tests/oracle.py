"""Compares an operation with an outside reference: its inputs, the tolerance and the run.

The comparisons themselves are listed in the `oracle_*.py` files, and run by
`test_opencv_operations.py`.
"""

from __future__ import annotations

import dataclasses
from dataclasses import dataclass
from typing import Any, Callable, TypeVar

import numpy as np
from numpy.typing import NDArray

import lumat as lm

Array = NDArray[Any]
Reference = TypeVar("Reference", bound=Callable[..., Any])

# From the expected samples and the inputs, how far each sample may be off.
Tolerance = Callable[..., Any]

SAMPLE_TYPES = {
    "u8": np.uint8,
    "i8": np.int8,
    "u16": np.uint16,
    "i16": np.int16,
    "i32": np.int32,
    "f16": np.float16,
    "f32": np.float32,
    "f64": np.float64,
}


def last_places(count: float, levels: int = 0) -> Tolerance:
    """Units in the last place of a float result, or levels of an integer one."""
    return lambda expected, *_: count * spacing(expected) if is_float(expected) else levels


def is_float(array: Array) -> bool:
    return array.dtype.kind == "f"


def spacing(array: Array) -> Array:
    return np.asarray(np.spacing(np.abs(array)))


@dataclass(frozen=True)
class Input:
    """How an argument is made from a picture of RGB u8."""

    channels: int = 3
    # What the darkest and the brightest become. Unset, the whole range, or 0 to 1 for floats.
    span: tuple[float, float] | None = None
    # Unset, it is the type that the check runs with.
    sample_type: str | None = None
    # The last step, and the colour that its result has.
    then: Callable[[Array], Array] | None = None
    color: str | None = None

    def spanning(self, low: float, high: float) -> Input:
        return dataclasses.replace(self, span=(low, high))

    def make(self, picture: Array, sample_type: str, position: int) -> Array:
        dtype = np.dtype(SAMPLE_TYPES[self.sample_type or sample_type])
        # Each argument sees the picture moved, so that no two are alike.
        moved = np.roll(picture, (7 * position, 11 * position, position), axis=(0, 1, 2))
        if self.channels == 4:
            moved = np.dstack([moved, moved[::-1, ::-1, 0]])
        samples = moved[..., 0] if self.channels == 1 else moved[..., : self.channels]
        if dtype != np.uint8 or self.span:
            samples = self._spread(samples, dtype, position)
        samples = np.ascontiguousarray(samples)
        return self.then(samples) if self.then else samples

    def _spread(self, samples: Array, dtype: np.dtype[Any], seed: int) -> Array:
        whole = (0, 1) if dtype.kind == "f" else (np.iinfo(dtype).min, np.iinfo(dtype).max)
        low, high = self.span or whole
        # Noise fills the bits that the picture lacks, and clipping keeps both ends exact.
        noise = np.random.default_rng(seed).uniform(-0.5, 0.5, samples.shape)
        values = low + np.clip((samples + noise) / 255, 0, 1) * (high - low)
        return np.asarray(values if dtype.kind == "f" else np.rint(values), dtype)


GRAY, PAIRS, RGB, RGBA = (Input(channels) for channels in (1, 2, 3, 4))
MASK = Input(1, sample_type="u8", then=lambda gray: gray * (gray % 3 == 0))


@dataclass(frozen=True)
class Check:
    operation: str
    reference: Callable[..., Any]
    inputs: tuple[Input, ...]
    options: dict[str, Any]
    tolerance: float | Tolerance
    sample_type: str
    on_gpu: bool
    even: bool
    call: Callable[..., Any] | None
    known: str | None

    def __str__(self) -> str:
        inputs = [source.color or f"c{source.channels}" for source in self.inputs]
        options = [f"{name}={value}".replace(" ", "") for name, value in self.options.items()]
        return "-".join([self.operation, self.sample_type, *inputs, *options])

    def run(self, picture: Array, device: str, as_view: bool = False) -> None:
        if self.even:
            height, width, _ = picture.shape
            picture = np.pad(picture, [(0, height % 2), (0, width % 2), (0, 0)], mode="edge")
        arrays = [
            source.make(picture, self.sample_type, position)
            for position, source in enumerate(self.inputs)
        ]
        images = [
            place(lm.asimage(array, color=source.color), device, as_view, self.even)
            for array, source in zip(arrays, self.inputs)
        ]
        results = (self.call or getattr(lm, self.operation))(*images, **self.options)
        references = self.reference(*arrays, **self.options)
        if not isinstance(references, tuple):
            results, references = (results,), (references,)
        assert len(results) == len(references)
        where = f"{self} at {picture.shape[1]}x{picture.shape[0]}{', a view' if as_view else ''}"
        for result, expected in zip(results, references):
            assert isinstance(result, lm.Scalars) or result.device.startswith(device)
            compare(result.numpy(), expected, self.tolerance, arrays, where)


class Checks(list[Check]):
    def __call__(
        self,
        operation: str,
        *inputs: Input,
        within: float | Tolerance = 0,
        types: str = "u8",
        gpu: bool = True,
        even: bool = False,
        call: Callable[..., Any] | None = None,
        known: str | None = None,
        **options: Any,
    ) -> Callable[[Reference], Reference]:
        """Decorates a reference for `lm.operation(*inputs, **options)`, with the same arguments.

        The first of `types` runs on every device, and the rest on the CPU alone, as a GPU compiles
        a kernel for each; `gpu=False` keeps the first there too. `even` asks for even sides, and
        `call` stands in for an operation that is no plain function of images. `known` gives the
        cause of a disagreement, and makes it an expected failure.
        """

        def add(reference: Reference) -> Reference:
            for index, name in enumerate(types.split()):
                on_gpu = gpu and index == 0
                settings = (within, name, on_gpu, even, call, known)
                self.append(Check(operation, reference, inputs, options, *settings))
            return reference

        return add


def place(image: lm.Image, device: str, as_view: bool, even: bool) -> lm.Image:
    if not as_view:
        return image.to(device)
    margin = 2 if even else 1
    size = (image.width + 3 * margin, image.height + 3 * margin)
    parent = lm.zeros(
        size, channels=image.channels, dtype=image.dtype, color=image.color, device=device
    )
    view = parent[2 * margin : -margin, margin : -2 * margin]
    view.copy_from(image)
    return view


def compare(
    actual: Array, expected: Array, tolerance: float | Tolerance, inputs: list[Array], where: str
) -> None:
    formats = [f"{array.dtype}{list(array.shape)}" for array in (actual, expected)]
    assert formats[0] == formats[1], f"{where}: it is {formats[0]}, not {formats[1]}"
    if np.array_equal(actual, expected):
        return
    with np.errstate(invalid="ignore", over="ignore"):
        bound = tolerance(expected, *inputs) if callable(tolerance) else tolerance
        allowed = np.broadcast_to(bound, expected.shape)
        distance = np.abs(actual.astype(np.promote_types(actual.dtype, np.float32)) - expected)
    both_nan = np.isnan(actual) & np.isnan(expected)
    wrong = ~((distance <= allowed) | (actual == expected) | both_nan)
    if wrong.any():
        worst = np.unravel_index(np.argmax(np.where(wrong, distance, -1)), wrong.shape)
        raise AssertionError(
            f"{where}: {wrong.sum()} of {wrong.size} samples differ. At {tuple(map(int, worst))} "
            f"it is {actual[worst]}, not within {allowed[worst]} of {expected[worst]}"
        )
