"""The manual's commands and the examples for motion, features and detection, on a real clip."""

import json
import re
import shlex
import subprocess
import sys
from pathlib import Path

import clips
import numpy as np
import pytest

import lumat as lm

ROOT = Path(__file__).parents[2]
COMMANDS = re.findall(r"^lumat (.*)", (ROOT / "docs/vision.md").read_text(), re.MULTILINE)
FRAMES = 12

pytestmark = pytest.mark.skipif(not clips.FFMPEG, reason="there is no ffmpeg")


@pytest.fixture(scope="module")
def folder(tmp_path_factory, test_data):
    folder, clip = tmp_path_factory.mktemp("vision"), test_data / "video/vtest_384x288.mp4"
    cut = "trim=start_frame=144,setpts=PTS-STARTPTS,crop=192:128:150:64,scale=384:256"
    clips.ffmpeg("-i", clip, "-vf", cut, "-frames:v", FRAMES, folder / "in.mp4")
    photo = lm.imread(test_data / "detect/astronaut.jpg")
    lm.imwrite(folder / "a.png", photo[:256, 100:356])
    lm.imwrite(folder / "b.png", photo[2:258, 96:352])
    (folder / "people.txt").symlink_to(test_data / "detect/hog_default_people_detector.txt")
    for path in (test_data / "detect").glob("*.xml"):
        (folder / path.name).symlink_to(path)
    return folder


def is_green(image):
    pixels = image.numpy().astype(int)
    return pixels[..., 1] - np.maximum(pixels[..., 0], pixels[..., 2]) > 100


def last_frame(path):
    return list(lm.VideoReader(path, "cpu"))[-1].image


def example(folder, name, *arguments):
    command = [sys.executable, ROOT / "python/examples" / name, *arguments]
    return subprocess.check_output(command, cwd=folder, text=True).splitlines()


def test_the_manuals_commands(folder, device):
    printed = {}
    for line in COMMANDS:
        words = shlex.split(line.replace("flow_tvl1", "flow_tvl1 --frames 2"))
        printed[words[3]] = clips.run(folder, *words, "--device", device).stdout

    assert np.median(last_frame(folder / "flow.mp4").numpy()) > 240
    still, moving = map(lm.read_flow, sorted((folder / "flows").iterdir()))
    assert not still.numpy().any() and moving.numpy().any()
    flow = lm.read_flow(folder / "kitti.png").numpy()
    np.testing.assert_allclose(np.median(flow, axis=(0, 1)), (4, -2), atol=0.05)
    first, second = (lm.imread(folder / name).numpy().astype(int) for name in ["a.png", "b.png"])
    assert np.abs(lm.imread(folder / "half.png").numpy()[:-1, 2:] - first[1:, :-2]).mean() < 1
    assert np.median(np.abs(lm.imread(folder / "over.png").numpy() - second)) <= 2

    tracks, people = (json.loads(printed[name]) for name in ["tracks.mp4", "people.mp4"])
    assert max(track["age"] for track in tracks[-1]["results"]["tracks"]) == FRAMES - 1
    assert list(people[-1]["results"]["boxes"][0]) == [
        "x",
        "y",
        "width",
        "height",
        "score",
        "count",
    ]
    for name in ["tracks.mp4", "moving.mp4", "people.mp4"]:
        assert is_green(last_frame(folder / name)).sum() > 50, name
    x, y = map(int, re.match(r"boxes x=(\d+) y=(\d+)", printed["faces.png"]).groups())
    assert is_green(lm.imread(folder / "faces.png"))[y, x : x + 40].all()


def test_the_examples(folder):
    counts = [int(line.split()[2]) for line in example(folder, "count_moving.py", "in.mp4")]
    assert len(counts) == FRAMES and 2 <= counts[-1] <= 9
    example(folder, "track_corners.py", "in.mp4", "trails.mp4")
    assert is_green(last_frame(folder / "trails.mp4")).sum() > 50
    (line,) = example(folder, "align_photos.py", "a.png", "b.png", "both.png")
    assert int(line.split()[0]) > 500
