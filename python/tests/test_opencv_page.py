"""The page for people who come from OpenCV names only what exists, and its snippets run."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import pytest

import lumat as lm

PAGE = (Path(__file__).parents[2] / "docs" / "from-opencv.md").read_text(encoding="utf-8")
FRAME = lm.color(lm.sample_picture((1280, 720)), to="bgr").numpy()
GRAY = cv2.cvtColor(FRAME, cv2.COLOR_BGR2GRAY)


def run_snippets(heading: str, device: str) -> dict[str, Any]:
    section = PAGE.split(f"\n## {heading}\n")[1].split("\n## ")[0]
    variables: dict[str, Any] = {"lm": lm, "array": FRAME, "gray_array": GRAY}
    for code in re.findall(r"```python\n(?!# cv2|# CuPy)(.*?)```", section, re.DOTALL):
        exec(code.replace('"cuda"', f'"{device}"'), variables)  # noqa: S102
    return variables


@pytest.mark.parametrize(
    ("prefix", "owner"),
    [("lm", lm), ("image", lm.Image), ("stream", lm.Stream), ("event", lm.Event)],
)
def test_every_name_exists(prefix: str, owner: object) -> None:
    names = set(re.findall(rf"\b{prefix}\.(\w+)", PAGE.replace("stream.waitForCompletion", "")))
    assert names
    assert {name for name in names if not hasattr(owner, name)} == set()


def test_the_snippet_on_operations(device: str) -> None:
    expected = cv2.threshold(cv2.resize(GRAY, (640, 360)), 200, 255, cv2.THRESH_BINARY)[1]
    result = run_snippets("Upload, operate, download", device)["result"]
    np.testing.assert_array_equal(result, expected)


def test_the_snippet_on_streams(device: str) -> None:
    np.testing.assert_array_equal(run_snippets("Streams", device)["result"], GRAY)


def test_the_snippet_on_kernels(gpu: str) -> None:
    expected = np.minimum(GRAY * 1.5, 255).astype(np.uint8)
    np.testing.assert_array_equal(run_snippets("RawKernel", gpu)["out"].numpy(), expected)
