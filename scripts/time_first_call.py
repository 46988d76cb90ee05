"""Times whole commands with a cold and a warm kernel cache, beside the start of CUDA itself.

That floor is a process which creates the context, less one which does nothing.
"""

from __future__ import annotations

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

CONTEXT = """
import ctypes
cuda, context = ctypes.CDLL("libcuda.so.1"), ctypes.c_void_p()
assert cuda.cuInit(0) == 0 and cuda.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0) == 0
"""
COMMANDS = {
    "run, one kernel": ["run", "in.png", "-o", "out.png", "resize size=1280x720 | gray"],
    "run, canny": ["run", "in.png", "-o", "out.png", "gray | gaussian size=5 | canny"],
    "stereo": ["stereo", "left.png", "right.png", "-o", "out.pfm"],
}


def milliseconds(command: list[str], folder: str, cache: str, runs: int) -> float:
    environment = os.environ | {"LUMAT_CACHE_DIR": str(Path(folder, cache))}
    times = []
    for _ in range(runs):
        start = time.perf_counter()
        subprocess.run(command, cwd=folder, env=environment, check=True)
        times.append((time.perf_counter() - start) * 1e3)
    return statistics.median(times)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("lumat", type=Path, help="the program to time")
    parser.add_argument("--runs", type=int, default=5)
    options = parser.parse_args()
    lumat, runs = str(options.lumat.resolve()), options.runs
    with tempfile.TemporaryDirectory() as folder:
        for sample in (["-o", "in.png"], ["--stereo", "-o", "."]):
            subprocess.run([lumat, "sample", *sample], cwd=folder, check=True)
        idle, context = (
            milliseconds([sys.executable, "-c", code], folder, "none", runs)
            for code in ("import ctypes", CONTEXT)
        )
        print(f"{'milliseconds':20}{'cold':>8}{'warm':>8}{'cpu':>8}")
        print(f"{'the context alone':20}{'':8}{context - idle:8.0f}", flush=True)
        for name, words in COMMANDS.items():
            times = [
                milliseconds([lumat, *words, "--device", device], folder, name, count)
                for device, count in [("cuda", 1), ("cuda", runs), ("cpu", runs)]
            ]
            print(f"{name:20}" + "".join(f"{it:8.0f}" for it in times), flush=True)


if __name__ == "__main__":
    main()
