"""What is past a stated limit is refused before it takes the memory that it asks for."""

import os
import resource
import struct
import subprocess

import pytest
from clips import COMMAND

MEMORY = 1 << 30
# Such files are holes, which take no room on the disk.
LONG = 64 << 30
RUN = "run {} -o out.npy"
STEP = "run @sample -o out.npy"
PAIR = "stereo @sample -o out.pfm"


def refusal(folder, words):
    def cap():
        resource.setrlimit(resource.RLIMIT_AS, (MEMORY, MEMORY))

    threads = {"RAYON_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "MALLOC_ARENA_MAX": "1"}
    done = subprocess.run(
        [*COMMAND, *words, "--device=cpu"],
        cwd=folder,
        env={**os.environ, **threads},
        preexec_fn=cap,
        capture_output=True,
        text=True,
        timeout=120,
        check=False,
    )
    assert done.returncode == 1, done.stderr
    return done.stderr


READERS = [
    ("a.jpg", b"\xff\xd8\xff", RUN, None, "max_pixels"),
    ("a.bmp", b"BM", RUN, None, "max_pixels"),
    ("a.tif", b"II*\0", RUN, None, "max_pixels"),
    ("a.webp", b"RIFF\0\0\0\0WEBP", RUN, None, "max_pixels"),
    ("a.pfm", b"Pf\n30000 30000\n-1\n", RUN, None, "max_pixels"),
    ("a.pgm", b"P5\n30000 30000\n255\n", RUN, None, "max_pixels"),
    ("a.flo", b"PIEH" + struct.pack("<ii", 30000, 30000), RUN, None, "max_pixels"),
    ("a.pfm", b"Pf\n640 360\n-1\n", PAIR + " --truth {} --max-pixels 9", None, "max_pixels"),
    ("a.yml", b"", PAIR + " --calib {}", None, "4 MiB"),
    ("a.json", b"", "rgbd cloud @sample -o a.ply --calib {}", None, "4 MiB"),
    ("a.json", b"", "upscale @sample -o out.png --model {}", None, "32 MiB"),
    ("a.safetensors", b"", "upscale @sample -o out.png --model {}", None, "32 MiB"),
    ("a.xml", b"", STEP, "cascade model={}", "32 MiB"),
    ("a.txt", b"", STEP, "hog model={}", "32 MiB"),
    ("a.cu", b"", STEP, "kernel file={}", "16 MiB"),
]


def command(name, line, steps):
    return line.format(name).split() + ([steps.format(name)] if steps else [])


@pytest.mark.parametrize(("name", "start", "line", "steps", "limit"), READERS)
def test_long_files(tmp_path, name, start, line, steps, limit):
    (tmp_path / name).write_bytes(start)
    os.truncate(tmp_path / name, LONG)
    assert limit in refusal(tmp_path, command(name, line, steps))


@pytest.mark.parametrize(("name", "start", "line", "steps", "limit"), READERS[8:])
def test_pipes_that_nobody_writes(tmp_path, name, start, line, steps, limit):
    os.mkfifo(tmp_path / name)
    assert "not a file" in refusal(tmp_path, command(name, line, steps))


@pytest.mark.parametrize(
    ("steps", "limit"),
    [
        ("invert|" * 256 + "invert", "256"),
        ("invert" + " " * 65536, "65536"),
        ("expression code=" + "(" * 65 + "v" + ")" * 65, "64"),
        ("pad right=2000000000", "2^30"),
        ("resize size=200000x200000", "out of host memory"),
        ("stereo_sgm right=@input disparities=1025", "1024"),
        ("stereo_sgm right=@input disparities=1024 paths=8", "memory"),
    ],
    ids=lambda text: text[:20],
)
def test_pipelines(tmp_path, steps, limit):
    assert limit in refusal(tmp_path, [*STEP.split(), steps])
