"""The snippets of the manual run."""

import re
from pathlib import Path

import clips
import pytest

import lumat as lm

DOCS = Path(__file__).parents[2] / "docs"
PAGES = "".join(
    (DOCS / f"{page}.md").read_text()
    for page in ["python", "stereo", "upscaling", "rgbd", "video", "vision"]
)
SNIPPETS = re.findall(r"```python\n(.*?)```", PAGES, re.DOTALL)


@pytest.mark.parametrize("snippet", SNIPPETS, ids=range(len(SNIPPETS)))
def test_snippet_runs(snippet, request, tmp_path, monkeypatch):
    names = {"lm": lm}
    if '"cuda"' in re.sub("#.*", "", snippet):
        frame = lm.sample_picture().to(request.getfixturevalue("gpu"))
        names.update(frame=frame, other_frame=frame[:99])
    if "model_dir" in snippet:
        (tmp_path / "models").symlink_to(request.getfixturevalue("test_data") / "waifu2x/original")
        monkeypatch.chdir(tmp_path)
    if "in.mp4" in snippet:
        if not clips.FFMPEG:
            pytest.skip("there is no ffmpeg")
        monkeypatch.chdir(clips.make(tmp_path / "in.mp4").parent)
    if "torch." in snippet:
        names["torch"] = pytest.importorskip("torch")
    exec(snippet, names)  # noqa: S102
