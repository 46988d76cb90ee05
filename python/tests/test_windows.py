"""Windows on a virtual screen, checked by its pixels."""

import sys
from pathlib import Path

import numpy as np
import pytest
from clips import COMMAND, make, needs_ffmpeg

import lumat as lm

PICTURE = np.random.default_rng(1).integers(0, 256, (120, 201, 3), np.uint8)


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
