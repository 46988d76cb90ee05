"""Clips that ffmpeg makes, and what ffmpeg itself finds in them."""

import os
import re
import shutil
import subprocess
import sys

import numpy as np
import pytest

FFMPEG = shutil.which(os.environ.get("LUMAT_FFMPEG", "ffmpeg"))
needs_ffmpeg = pytest.mark.skipif(not FFMPEG, reason="there is no ffmpeg")
COMMAND = [sys.executable, "-m", "lumat"]
WEIGHTS = {"bt601": (0.299, 0.114), "bt709": (0.2126, 0.0722), "bt2020": (0.2627, 0.0593)}


def ffmpeg(*arguments, level="error"):
    words = [w for it in arguments for w in (it.split() if isinstance(it, str) else [str(it)])]
    done = subprocess.run(
        [FFMPEG, "-nostdin", "-y", "-v", level, *words], capture_output=True, check=False
    )
    assert done.returncode == 0, done.stderr
    return done


def make(path, options="", size="192x144", frames=12, rate=25):
    ffmpeg(
        f"-f lavfi -i testsrc2=size=400x300:rate={rate},scale={size} -frames:v {frames}",
        options,
        path,
    )
    return path


def raw(path, pixels, dtype=np.uint8):
    """Each frame's samples as a row."""
    done = ffmpeg("-i", path, f"-map 0:v:0 -fps_mode passthrough -pix_fmt {pixels} -f rawvideo -")
    return np.frombuffer(done.stdout, dtype).reshape(len(times(path)), -1)


def times(path):
    log = ffmpeg("-i", path, "-vf showinfo -f null -", level="info").stderr.decode()
    return [float(it) for it in re.findall(r"pts_time:(\S+)", log)]


def streams(path):
    """ffmpeg's lines on the streams of a file, and its duration."""
    log = ffmpeg("-i", path, "-f null -", level="info").stderr.decode().split("Stream mapping")[0]
    return "\n".join(re.findall(r"(?:Stream #0|Duration).*", log))


def duration(path):
    return float(re.search(r"Duration: 00:00:(\S+),", streams(path))[1])


def rgb_of(samples, size, pixels, matrix="bt601", full=False):
    """A planar frame as RGB from 0 to 1, by the formulas of H.273, with chroma repeated."""
    (width, height), bits = size, int(re.search(r"p(\d*)", pixels)[1] or 8)
    across, down = {"420": (2, 2), "422": (2, 1), "444": (1, 1)}[re.search(r"\d+", pixels)[0]]
    luma = samples[: width * height].reshape(height, width).astype(float)
    chroma = samples[width * height :].reshape(2, -(-height // down), -1).astype(float)
    u, v = chroma.repeat(down, 1).repeat(across, 2)[:, :height, :width] - 2 ** (bits - 1)
    unit, top = 2 ** (bits - 8), 2**bits - 1
    y = luma / top if full else (luma - 16 * unit) / (219 * unit)
    u, v = (it / (top if full else 224 * unit) for it in (u, v))
    kr, kb = WEIGHTS[matrix]
    red, blue = y + 2 * (1 - kr) * v, y + 2 * (1 - kb) * u
    return np.dstack([red, (y - kr * red - kb * blue) / (1 - kr - kb), blue]).clip(0, 1)


def run(folder, *arguments, status=0, **variables):
    done = subprocess.run(
        [*COMMAND, *map(str, arguments)],
        cwd=folder,
        env={**os.environ, **variables},
        capture_output=True,
        text=True,
        timeout=120,
        check=False,
    )
    assert done.returncode == status, done.stderr
    return done
