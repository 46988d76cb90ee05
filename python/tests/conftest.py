import os
import shutil
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest
from screen import Screen

import lumat as lm


def require_gpu():
    try:
        lm.device_info("cuda")
    except lm.UnavailableError as error:
        if os.environ.get("LUMAT_REQUIRE_CUDA") == "1":
            raise
        pytest.skip(f"no GPU: {error}")
    return "cuda"


@pytest.fixture(params=["cpu", "cuda"])
def device(request):
    return require_gpu() if request.param == "cuda" else "cpu"


@pytest.fixture
def gpu():
    return require_gpu()


@pytest.fixture(scope="session")
def test_data():
    if not os.environ.get("LUMAT_TEST_DATA"):
        pytest.skip("LUMAT_TEST_DATA is not set")
    return Path(os.environ["LUMAT_TEST_DATA"])


@pytest.fixture
def script(tmp_path):
    """Runs Python source in a process of its own, with more environment variables."""

    def run(source, **variables):
        path = tmp_path / "script.py"
        path.write_text(textwrap.dedent(source))
        return subprocess.run(
            [sys.executable, path],
            env={**os.environ, **variables},
            capture_output=True,
            text=True,
            timeout=120,
            check=False,
        )

    return run


@pytest.fixture
def screen(tmp_path):
    if not (shutil.which("Xvfb") and shutil.which("xdotool")):
        pytest.skip("there is no Xvfb, or no xdotool")
    command = f"Xvfb -displayfd 1 -screen 0 640x480x24 -nocursor -noreset -fbdir {tmp_path}".split()
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        yield Screen(tmp_path / "Xvfb_screen0", f":{server.stdout.readline().strip()}")
        server.terminate()
