"""The manual's snippets and commands run, its links lead somewhere, and its pictures are Lumat's."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import clips
import numpy as np
import pytest

import lumat as lm

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
# `test_opencv_page.py` and `test_vision_commands.py` run these, and look at their results too.
RUN_ELSEWHERE = {("from-opencv", "python"), ("vision", "sh")}
# What builds, installs or fuzzes Lumat, with what `.ci/run` has for it. That does not install from a
# URL, which would build everything once more, and only lints the fuzzer.
IN_CI = {
    "cargo test": "cargo test",
    "cargo add lumat --git URL": "cargo package",
    "cargo install lumat-cli --git URL": "cargo package",
    "pip install '.[cu13]'": "install --quiet '.[cu13]'",
    "pip install 'lumat[cu13] @ git+URL'": "install --quiet '.[cu13]'",
    "pip install . --requirement": "--requirement python/tests/requirements.txt",
    "pytest": "pytest",
    "scripts/fuzz.sh": "--features lumat-checks/fuzz",
}
STAND_INS = {
    "cargo run --release --": "lumat",
    "/dev/video2 --camera-size 1280x720": "in.mp4",
    "rtsp://camera/stream": "in.mp4",
    "lumat bench": "lumat bench --size 48x40",
    "VideoReader(0)": 'VideoReader("in.mp4")',
}
NEEDS_GPU = re.compile(r'"cuda"|--device cuda|kernel file=|--transfers')
NEEDS_SCREEN = re.compile(r"--show|imshow")


def blocks(language):
    for page in PAGES:
        found = re.findall(
            rf"^```{language}\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE
        )
        if (page.stem, language) not in RUN_ELSEWHERE:
            yield from ((page.stem, block) for block in found)


def numbered(pairs):
    return [pytest.param(text, id=f"{page}-{at}") for at, (page, text) in enumerate(pairs)]


def commands():
    for page, block in blocks("sh"):
        yield from ((page, line) for line in block.replace("\\\n", " ").splitlines())


@pytest.fixture(scope="module")
def files(tmp_path_factory, test_data):
    """What the manual names, in small."""
    if not clips.FFMPEG:
        pytest.skip("there is no ffmpeg")
    top = tmp_path_factory.mktemp("manual")
    folders = "photos scans frames image_2 image_3 disp_occ_0 depth color docs python/lumat models"
    for name in folders.split():
        (top / name).mkdir(parents=True)
    small = "photo.jpg in.png background.png coins.png scan.tiff drawing.png a.jpg a.png"
    for name in [*small.split(), "photos/a.png", "scans/a.png", "frames/1.png", "frames/2.png"]:
        lm.imwrite(top / name, lm.sample_picture((64, 36)))

    clips.run(top, "sample", "--stereo", "--size=160x90", "-o", ".")
    for name in ["im0.png", "image_2/0.png"]:
        shutil.copy(top / "left.png", top / name)
    for name in ["im1.png", "image_3/0.png"]:
        shutil.copy(top / "right.png", top / name)
    for name in ["disp0.pfm", "disp_occ_0/0.png"]:
        lm.write_disparity(top / name, lm.read_disparity(top / "truth.pfm"))
    board = test_data / "stereo/unrectified_chessboard"
    for path in board.glob("*.yml"):
        shutil.copy(path, top)
    views = np.hstack([lm.imread(board / f"{side}01.jpg").numpy() for side in ["left", "right"]])
    for name in ["pair.jpg", "pair.png"]:
        lm.imwrite(top / name, views)

    camera = test_data / "rgbd/realsense_d435"
    for name in ["depth", "color"]:
        shutil.copy(camera / f"{name}.png", top / name / "0.png")
    shutil.copy(camera / "calibration.json", top / "camera.json")
    for role in ["scale2.0x", "noise1", "noise2"]:
        weights = test_data / f"waifu2x/vgg7_art_rgb_{role}.safetensors"
        (top / f"models/{role}_model.safetensors").symlink_to(weights.resolve())
    (top / "models_rgb").symlink_to("models")
    for name in ["in.mp4", "left.mp4", "right.mp4"]:
        clips.make(top / name, size="64x48", frames=3)
    (top / "mine.cu").write_text(dict(blocks("cuda"))["video"])
    return top


@pytest.fixture
def prepared(files, request, tmp_path, monkeypatch):
    """Makes a text fit to run, in a folder of its own."""

    def prepare(text):
        if NEEDS_GPU.search(re.sub("#.*", "", text)):
            request.getfixturevalue("gpu")
        if NEEDS_SCREEN.search(text):
            monkeypatch.setenv("DISPLAY", request.getfixturevalue("screen").environment["DISPLAY"])
        for real, stand_in in STAND_INS.items():
            text = text.replace(real, stand_in)
        return text

    monkeypatch.chdir(shutil.copytree(files, tmp_path / "work", symlinks=True))
    # A missing model must fail, not be downloaded.
    monkeypatch.setenv("LUMAT_MODEL_URL", "nowhere")
    return prepare


def shell(line):
    """Runs `line` with this Python's `lumat` and `python`."""
    folder, python = Path("programs").resolve(), shlex.quote(sys.executable)
    folder.mkdir()
    for name, command in {"lumat": f"{python} -m lumat", "python": python}.items():
        (folder / name).write_text(f'#!/bin/sh\nexec {command} "$@"\n')
        (folder / name).chmod(0o755)
    command = ["bash", "-c", f"PATH={shlex.quote(str(folder))}:$PATH; {line}"]
    done = subprocess.run(command, capture_output=True, text=True, timeout=300, check=False)
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("snippet", numbered(blocks("python")))
def test_python(snippet, prepared, script):
    text = prepared(snippet)
    if "torch" in text:
        pytest.importorskip("torch")
    if NEEDS_SCREEN.search(text):
        # A process keeps its first display.
        done = script("import lumat as lm\n" + text)
        assert done.returncode == 0, done.stderr
    else:
        exec(text, {"lm": lm})  # noqa: S102


@pytest.mark.parametrize("line", numbered(commands()))
def test_command(line, prepared):
    in_ci = [found for start, found in IN_CI.items() if line.startswith(start)]
    if in_ci:
        assert in_ci[0] in (ROOT / ".ci/run").read_text()
    elif "compute-sanitizer" in line and not shutil.which("compute-sanitizer"):
        pytest.skip("there is no compute-sanitizer")
    else:
        shell(prepared(line))


def test_the_calibration(tmp_path):
    ((_, text),) = blocks("json")
    (tmp_path / "camera.json").write_text(text)
    assert lm.read_rgbd_calibration(tmp_path / "camera.json").depth.size == (848, 480)


def test_pipeline_text():
    for _, text in blocks("pipeline"):
        assert lm.Pipeline(text)(lm.sample_picture((64, 36))).size == (1600, 900)


def test_the_file_that_is_shown_whole():
    shown = [text for _, text in blocks("rust") if text.startswith("//!")]
    assert shown == [(ROOT / "crates/lumat-imgproc/src/solarize.rs").read_text()]


def test_the_pictures_are_what_lumat_makes(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shell(shlex.join(["bash", os.fspath(ROOT / "scripts/draw-pictures.sh"), os.fspath(tmp_path)]))
    for path in (ROOT / "docs/pictures").iterdir():
        np.testing.assert_array_equal(
            lm.imread(tmp_path / path.name).numpy(), lm.imread(path).numpy()
        )


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links(page):
    prose = re.sub(r"```.*?```|`.*?`(?!\])", "", page.read_text(), flags=re.DOTALL)
    for name, anchor in re.findall(r"\]\(([^)#:]*)(?:#([^)]*))?\)", prose):
        target = page.parent / name if name else page
        assert target.exists(), name
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            anchors = [re.sub(r"[^\w -]", "", it).lower().replace(" ", "-") for it in headings]
            assert anchor in anchors, f"{name}#{anchor}"
