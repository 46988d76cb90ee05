"""Windows on a virtual screen, checked by its pixels."""

import os
import shutil
import struct
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
from clips import COMMAND, make, needs_ffmpeg

import lumat as lm

PICTURE = np.random.default_rng(1).integers(0, 256, (120, 201, 3), np.uint8)


class Screen:
    def __init__(self, file, display):
        self.file, self.environment = file, {**os.environ, "DISPLAY": display}

    def pixels(self):
        data = self.file.read_bytes()
        header = struct.unpack(">25I", data[:100])
        start = header[0] + 12 * header[19]
        return np.frombuffer(data[start:], np.uint8).reshape(header[5], header[4], 4)[..., 2::-1]

    def tool(self, *words):
        command = ["xdotool", *words]
        return subprocess.check_output(command, env=self.environment, text=True, timeout=60)

    def press(self, key):
        self.tool("mousemove", "10", "10", "key", key)

    def start(self, *command):
        pipe = subprocess.PIPE
        return subprocess.Popen(command, env=self.environment, stdout=pipe, text=True)

    def await_picture(self, expected):
        for _ in range(600):
            if np.array_equal(self.pixels()[: expected.shape[0], : expected.shape[1]], expected):
                return
            time.sleep(0.05)
        pytest.fail("the picture never appeared")


@pytest.fixture
def screen(tmp_path):
    if not (shutil.which("Xvfb") and shutil.which("xdotool")):
        pytest.skip("there is no Xvfb, or no xdotool")
    command = f"Xvfb -displayfd 1 -screen 0 640x480x24 -nocursor -noreset -fbdir {tmp_path}".split()
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        yield Screen(tmp_path / "Xvfb_screen0", f":{server.stdout.readline().strip()}")
        server.terminate()


def test_pixels_keys_and_resizing(device, screen, tmp_path):
    np.save(tmp_path / "a.npy", PICTURE)
    source = f"""if True:
        import lumat as lm
        rgb = lm.imread("{tmp_path}/a.npy").to("{device}")
        for image in [rgb, lm.color(lm.invert(rgb), to="bgr"), lm.convert(lm.gray(rgb), type="f32", scale=1 / 255)]:
            lm.imshow("näme", image)
            print(lm.wait_key(), flush=True)
        print(lm.wait_key(20), lm.is_window_open("näme"), lm.is_window_open("other"))
        lm.destroy_all_windows()
        print(lm.wait_key(), lm.is_window_open())
        """
    gray = lm.color(lm.gray(PICTURE), to="rgb").numpy()
    with screen.start(sys.executable, "-c", source) as program:
        for expected, key, code in [(PICTURE, "Q", ord("Q")), (255 - PICTURE, "Left", ord("←"))]:
            screen.await_picture(expected)
            screen.press(key)
            assert int(program.stdout.readline()) == code
        screen.await_picture(gray)
        screen.tool("search", "--name", "^n.+me$", "windowsize", "301", "120")
        screen.await_picture(np.pad(gray, [(0, 0), (50, 50), (0, 0)]))
        screen.press("Escape")
        assert program.stdout.read().split() == ["27", "-1", "True", "False", "-1", "False"]


def test_a_large_picture_fits_the_screen(screen):
    with screen.start(*COMMAND, "run", "@sample", "--show") as program:
        screen.await_picture(
            lm.resize(lm.sample_picture((1920, 1080)), size=(576, 324), method="area").numpy()
        )
        screen.press("q")
    assert program.returncode == 0


@needs_ffmpeg
@pytest.mark.parametrize("key", ["q", "Escape"])
def test_show_plays_with_its_rate_until_a_key(screen, tmp_path, key):
    with lm.VideoWriter(tmp_path / "a.mkv", codec="ffv1", fps=4) as writer:
        for _ in range(400):
            writer.write(PICTURE)
    with screen.start(*COMMAND, "run", tmp_path / "a.mkv", "--show", "invert") as program:
        screen.await_picture(255 - PICTURE)
        screen.tool("search", "--sync", "--name", r"^lumat: [0-9.]+ fps$")
        screen.press(key)
        assert program.wait(30) == 0


@needs_ffmpeg
def test_the_example_runs_its_kernel(gpu, screen, tmp_path):
    clip = make(tmp_path / "a.mkv", "-vf loop=-1:1 -c:v ffv1", frames=1500)
    expected = lm.VideoReader(clip, "cpu").read().image.numpy() // 64 * 85
    with screen.start(
        sys.executable, Path(__file__).parents[1] / "examples/camera_kernel.py", clip
    ) as it:
        screen.await_picture(expected)
        screen.press("q")
    assert it.returncode == 0


def test_no_display_is_an_error(script):
    done = script("import lumat as lm; lm.imshow('a', lm.sample_picture())", DISPLAY="")
    assert "UnavailableError: imshow: there is no display" in done.stderr
