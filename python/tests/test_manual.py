"""The snippets of the Python and stereo pages run."""

import re
from pathlib import Path

import pytest

import lumat as lm

DOCS = Path(__file__).parents[2] / "docs"
PAGES = (DOCS / "python.md").read_text() + (DOCS / "stereo.md").read_text()
SNIPPETS = re.findall(r"```python\n(.*?)```", PAGES, re.DOTALL)


@pytest.mark.parametrize("snippet", SNIPPETS, ids=range(len(SNIPPETS)))
def test_snippet_runs(snippet, request):
    names = {"lm": lm}
    if '"cuda"' in re.sub("#.*", "", snippet):
        frame = lm.sample_picture().to(request.getfixturevalue("gpu"))
        names.update(frame=frame, other_frame=frame[:99])
    if "torch." in snippet:
        names["torch"] = pytest.importorskip("torch")
    exec(snippet, names)  # noqa: S102
