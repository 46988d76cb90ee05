"""Runs a pipeline on a folder of pictures with Ray Data, on GPUs if the cluster has them.

    pip install "ray[data]"
    python ray_folder.py photos small "resize size=1600x0 method=area | gray"

Ray starts on this machine, unless RAY_ADDRESS names a cluster. Every node of one needs Lumat, and
both folders at the same paths. The tree is mirrored, and `a.jpg` becomes `a.jpg.png`. A picture that
fails is reported, and the others go on. Workers take pictures in no fixed order, so steps that
remember frames do not belong here.
"""

from __future__ import annotations

import argparse
import sys
from pathlib import Path

import ray

import lumat as lm

EXTENSIONS = {".bmp", ".jpeg", ".jpg", ".pgm", ".png", ".ppm", ".tif", ".tiff", ".webp"}


class Worker:
    """Ray makes one for each process, and pickles the arguments to get them there."""

    def __init__(self, pipeline: lm.Pipeline, device: str) -> None:
        self.pipeline = pipeline
        self.device = device

    def __call__(self, job: dict[str, str]) -> dict[str, str]:
        # Only paths pass through Ray: pixels stay in the process that decodes them.
        try:
            result = self.pipeline(lm.imread(job["source"]).to(self.device))
            Path(job["target"]).parent.mkdir(parents=True, exist_ok=True)
            lm.imwrite(job["target"], result)
        except (OSError, ValueError, MemoryError) as error:
            return {"source": job["source"], "error": f"{type(error).__name__}: {error}"}
        return {"source": job["source"], "error": ""}


def process(jobs: list[dict[str, str]], pipeline: lm.Pipeline) -> int:
    """Spreads the jobs over the cluster, and returns how many failed."""
    resources = ray.cluster_resources()
    has_gpus = resources.get("GPU", 0) >= 1
    # Ray shows each worker its own GPU alone, so "cuda" is another card in each.
    device, kind = ("cuda", "GPU") if has_gpus else ("cpu", "CPU")
    workers = min(int(resources[kind]), len(jobs))
    print(f"{len(jobs)} pictures, {workers} workers, on {device}", file=sys.stderr)

    outcomes = ray.data.from_items(jobs).map(
        Worker,
        fn_constructor_args=(pipeline, device),
        compute=ray.data.ActorPoolStrategy(min_size=1, max_size=workers),
        num_cpus=0 if has_gpus else 1,
        num_gpus=1 if has_gpus else 0,
    )
    failures = 0
    for outcome in outcomes.iter_rows():
        if outcome["error"]:
            failures += 1
            print(f"failed: {outcome['source']}: {outcome['error']}", file=sys.stderr)
    return failures


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("source", type=Path, help="the folder of pictures")
    parser.add_argument("target", type=Path, help="the folder for the results")
    parser.add_argument("pipeline", help="the steps, as for `lumat run`")
    arguments = parser.parse_args()

    source, target = arguments.source.resolve(), arguments.target.resolve()
    if source.is_relative_to(target) or target.is_relative_to(source):
        parser.error("one folder is inside the other: put the results beside the pictures")
    try:
        pipeline = lm.Pipeline(arguments.pipeline)
    except ValueError as error:
        parser.error(str(error))
    jobs = [
        {"source": str(path), "target": f"{target / path.relative_to(source)}.png"}
        for path in sorted(source.rglob("*"))
        if path.suffix.lower() in EXTENSIONS and not path.is_dir()
    ]
    if not jobs:
        parser.error(f"there are no pictures in {source}")

    ray.init()
    failures = process(jobs, pipeline)
    print(f"{len(jobs) - failures} written, {failures} failed")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
