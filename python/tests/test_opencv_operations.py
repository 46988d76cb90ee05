"""Every operation beside OpenCV, or Pillow or a formula where OpenCV has no such operation.

An operation's check is a line or two in one of the `oracle_*.py` files, such as
`check("min", RGB, RGB, types="u8 f32")(cv2.min)`. Operations that give lists have tests of their
own, and are named in such a file's `CHECKED_ELSEWHERE`.
"""

from __future__ import annotations

import functools
import importlib
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import oracle_color
import pytest
from oracle import Array, Check, compare

import lumat as lm
from lumat import _native

ORACLES = [
    importlib.import_module(path.stem) for path in sorted(Path(__file__).parent.glob("oracle_*.py"))
]
CHECKS = [check for oracle in ORACLES for check in getattr(oracle, "check", [])]
CHECKS += oracle_color.check_every_color
ON_EVERY_DEVICE = [check for check in CHECKS if check.on_gpu]
ON_THE_CPU = [check for check in CHECKS if not check.on_gpu]

LARGE_PHOTO, SMALL_PHOTO = "stereo/aloe/left.jpg", "detect/astronaut.jpg"
ODD_SIZES = [(1, 1), (1, 37), (37, 1), (17, 19), (131, 67)]


def for_each(checks: list[Check]) -> pytest.MarkDecorator:
    def marks(check: Check) -> Any:
        return pytest.mark.xfail(reason=check.known, raises=AssertionError) if check.known else ()

    cases = [pytest.param(check, id=str(check), marks=marks(check)) for check in checks]
    return pytest.mark.parametrize("check", cases)


@functools.cache
def read(path: Path) -> Array:
    picture = cv2.imread(str(path), cv2.IMREAD_COLOR_RGB)
    assert picture is not None, f"cannot read {path}"
    return picture


@functools.cache
def made_pictures() -> list[Array]:
    random = np.random.default_rng(0)
    noise = [random.integers(0, 256, (height, width, 3), np.uint8) for width, height in ODD_SIZES]
    return [lm.sample_picture((317, 239)).numpy(), *noise]


def run_on_made_pictures(check: Check, device: str) -> None:
    for picture in made_pictures():
        check.run(picture, device)
        check.run(picture, device, as_view=True)


@pytest.fixture(scope="module")
def every_color() -> Array:
    numbers = np.arange(1 << 24, dtype="<u4")
    return numbers.view(np.uint8).reshape(4096, 4096, 4)[..., :3].copy()


def test_every_operation_has_a_check() -> None:
    catalogue = {entry.name for entry in _native.operations() if not entry.runs_user_code}
    checked = {check.operation for check in ON_EVERY_DEVICE}
    checked = checked.union(*(getattr(oracle, "CHECKED_ELSEWHERE", ()) for oracle in ORACLES))
    assert catalogue == checked, "give each operation a check in one of the oracle_*.py files"


@pytest.mark.parametrize(
    ("dtype", "actual", "expected"),
    [(np.uint8, 0, 255), (np.uint8, 2, 0), (np.int32, 2**30 + 2, 2**30), (np.float32, np.nan, 0)],
)
def test_a_sample_past_the_tolerance_is_caught(dtype: type, actual: float, expected: float) -> None:
    with pytest.raises(AssertionError, match="1 of 2 samples"):
        compare(np.array([5, actual], dtype), np.array([6, expected], dtype), 1, [], "here")


@for_each(ON_EVERY_DEVICE)
def test_photographs(check: Check, device: str, test_data: Path) -> None:
    check.run(read(test_data / LARGE_PHOTO), device)
    check.run(read(test_data / SMALL_PHOTO), device, as_view=True)


@for_each(ON_EVERY_DEVICE)
def test_sample_picture_odd_sizes_and_views(check: Check, device: str) -> None:
    run_on_made_pictures(check, device)


@for_each(oracle_color.check_every_color)
def test_every_color(check: Check, device: str, every_color: Array) -> None:
    check.run(every_color, device)


@for_each(ON_THE_CPU)
def test_more_types_on_a_photograph(check: Check, test_data: Path) -> None:
    check.run(read(test_data / SMALL_PHOTO), "cpu")


@for_each(ON_THE_CPU)
def test_more_types_on_odd_sizes_and_views(check: Check) -> None:
    run_on_made_pictures(check, "cpu")
