"""The Ray Data example, run as a command against a Ray that stays on this machine."""

from __future__ import annotations

import importlib.util
import os
import site
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pytest

import lumat as lm

EXAMPLE = Path(__file__).parents[1] / "examples" / "ray_folder.py"
STEPS = "resize size=101x0 method=area | gray | gamma"

pytestmark = pytest.mark.skipif(
    importlib.util.find_spec("ray") is None, reason='Ray is not installed: pip install "ray[data]"'
)


@pytest.fixture
def local_ray(
    device: str, tmp_path_factory: pytest.TempPathFactory, monkeypatch: pytest.MonkeyPatch
) -> Iterator[None]:
    # Even with usage statistics off, Ray asks the clouds' metadata servers where it runs, unless
    # it finds this file in the home folder.
    home = tmp_path_factory.mktemp("home")
    (home / "ray_bootstrap_config.yaml").write_text("{}")
    monkeypatch.setenv("PYTHONUSERBASE", site.getuserbase())
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setenv("RAY_USAGE_STATS_ENABLED", "0")
    # Despite its name, this keeps Ray on loopback on Linux too. It is read on import.
    monkeypatch.setenv("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")
    import ray

    try:
        context = ray.init(
            address="local",
            num_cpus=2,
            num_gpus=0 if device == "cpu" else 1,
            object_store_memory=100 << 20,
            include_dashboard=False,
        )
        address = context.address_info["address"]
        assert address.startswith("127.0.0.1:")
        monkeypatch.setenv("RAY_ADDRESS", address)
        yield
    finally:
        ray.shutdown()


@pytest.mark.usefixtures("local_ray")
def test_a_folder_equals_direct_calls_and_failures_stop_nothing(
    device: str, tmp_path: Path
) -> None:
    source, target = tmp_path / "pictures", tmp_path / "results"
    (source / "夏 2").mkdir(parents=True)
    names = ["a.png", "a.jpg", "B.PNG", "夏 2/c.png", "夏 2/d.bmp"]
    for index, name in enumerate(names):
        lm.imwrite(source / name, lm.sample_picture((303, 150 + 31 * index)))
    (source / "0-cut.png").write_bytes((source / "a.png").read_bytes()[:100])
    (source / "b-empty.jpg").touch()
    (source / "notes.txt").write_text("no picture")

    command = [sys.executable, os.fspath(EXAMPLE), os.fspath(source), os.fspath(target), STEPS]
    run = subprocess.run(command, capture_output=True, text=True, timeout=300, check=False)

    assert "5 written, 2 failed" in run.stdout, run.stderr
    assert run.returncode == 1
    assert f"workers, on {device}" in run.stderr
    for name in ["0-cut.png", "b-empty.jpg"]:
        assert f"failed: {source / name}: " in run.stderr
    written = {path for path in target.rglob("*") if path.is_file()}
    assert written == {target / f"{name}.png" for name in names}
    for name in names:
        small = lm.resize(lm.imread(source / name), size=(101, 0), method="area")
        expected = lm.gamma(lm.gray(small)).numpy()
        np.testing.assert_array_equal(lm.imread(target / f"{name}.png").numpy(), expected)
