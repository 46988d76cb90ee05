"""Times how long a call on a 64x64 GPU image keeps the calling Python thread.

Each figure is the median of 15 rounds of 256 calls, which fit in the driver's queue.
"""

from __future__ import annotations

import importlib
import importlib.util
import statistics
import time
from typing import Callable

import lumat as lm

CALLS, ROUNDS = 256, 15
INVERT = """
__global__ void invert(const unsigned char* in, unsigned char* out, int count) {
    const int at = blockIdx.x * blockDim.x + threadIdx.x;
    if (at < count) out[at] = 255 - in[at];
}
"""


def microseconds(call: Callable[[], object]) -> float:
    times = []
    for _ in range(1 + ROUNDS):
        lm.synchronize("cuda")
        start = time.perf_counter()
        for _ in range(CALLS):
            call()
        times.append((time.perf_counter() - start) * 1e6 / CALLS)
    return statistics.median(times[1:])


def main() -> None:
    image, out = lm.zeros((64, 64), device="cuda"), lm.zeros((64, 64), device="cuda")
    rgb = lm.zeros((64, 64), channels=3, device="cuda")
    pipeline, kernel = lm.Pipeline("gray | threshold value=200"), lm.Kernel(INVERT, "invert")
    tensor, _ = lm.preprocess(rgb, size=(32, 32))
    cases: dict[str, Callable[[], object]] = {
        "invert(image)": lambda: lm.invert(image),
        "invert(image, out=out)": lambda: lm.invert(image, out=out),
        "threshold(image, value=200)": lambda: lm.threshold(image, value=200),
        "resize(rgb, size=(32, 32))": lambda: lm.resize(rgb, size=(32, 32)),
        "image + 1": lambda: image + 1,
        "mean_stddev(image)": lambda: lm.mean_stddev(image),
        "preprocess(rgb, out=tensor)": lambda: lm.preprocess(rgb, out=tensor),
        "pipeline(rgb)": lambda: pipeline(rgb),
        "kernel(image, out, 4096)": lambda: kernel(image, out, 4096),
    }
    if importlib.util.find_spec("torch"):
        torch = importlib.import_module("torch")
        theirs = torch.zeros((64, 64), dtype=torch.uint8, device="cuda")
        shared = lm.asimage(theirs)
        cases["invert(asimage of a torch tensor)"] = lambda: lm.invert(shared)
        cases["invert(a torch tensor)"] = lambda: lm.invert(theirs)
        cases["torch.from_dlpack(invert(image))"] = lambda: torch.from_dlpack(lm.invert(image))
    for name, call in cases.items():
        print(f"{name:36}{microseconds(call):6.1f} µs")


if __name__ == "__main__":
    main()
