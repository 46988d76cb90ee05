"""The snippets of the Python page run."""

import re
from pathlib import Path

import pytest

import lumat as lm

PAGE = Path(__file__).parents[2] / "docs" / "python.md"
SNIPPETS = re.findall(r"```python\n(.*?)```", PAGE.read_text(), re.DOTALL)


@pytest.mark.parametrize("snippet", SNIPPETS, ids=range(len(SNIPPETS)))
def test_snippet_runs(snippet, request):
    names = {"lm": lm}
    if '"cuda"' in re.sub("#.*", "", snippet):
        frame = lm.sample_picture().to(request.getfixturevalue("gpu"))
        names.update(frame=frame, other_frame=frame[:99])
    if "torch." in snippet:
        names["torch"] = pytest.importorskip("torch")
    exec(snippet, names)  # noqa: S102
