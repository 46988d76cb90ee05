"""Imports, exits, forks, faults and missing libraries, each in a process of its own."""

import importlib.metadata
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import lumat as lm

QUEUE_WORK = """
import lumat as lm
spin = lm.Kernel('''__global__ void spin(unsigned char* unused) {
    for (long long start = clock64(); clock64() - start < 300000000;) {}
}''', "spin")
stream, frame = lm.Stream("cuda"), lm.pinned((640, 480))
with stream:
    image = frame.to("cuda")
    spin(image, grid=1, block=1)
    result = lm.invert(image)
"""
DAEMON = """
import threading, time
def work():
    while True:
        lm.invert(frame.numpy()).to("cuda").numpy()
threading.Thread(target=work, daemon=True).start()
time.sleep(0.3)
"""
INVERT_ON_GPU = """
import lumat as lm
try:
    print(lm.invert(lm.zeros((9, 9), device="cuda")).numpy().min())
except lm.UnavailableError as error:
    print(error)
"""


def test_importing_and_cpu_work_load_no_cuda(script):
    done = script("""
        import sys
        import lumat as lm
        lm.gray(lm.zeros((64, 64), channels=3)).numpy()
        maps = open("/proc/self/maps").read()
        print([name for name in ("libcuda", "libnvrtc") if name in maps], "torch" in sys.modules)
    """)
    assert (done.stdout, done.stderr) == ("[] False\n", "")


@pytest.mark.parametrize(
    ("ending", "status", "last_line"),
    [
        ("", 0, None),
        ("raise SystemExit(3)", 3, None),
        ("raise KeyError(1)", 1, "KeyError: 1"),
        (
            "import signal; signal.raise_signal(signal.SIGINT)",
            -signal.SIGINT,
            "KeyboardInterrupt",
        ),
        (DAEMON, 0, None),
    ],
    ids=["end", "exit", "exception", "interrupt", "daemon"],
)
def test_exiting_with_work_queued_is_quiet(gpu, script, ending, status, last_line):
    done = script(QUEUE_WORK + ending)
    assert (done.returncode, done.stderr.splitlines()[-1:]) == (
        status,
        [last_line] if last_line else [],
    )


@pytest.mark.parametrize("pause", [0.01, 0.1, 0.5])
def test_daemon_threads_serve_exit_handlers_and_then_stop_quietly(script, pause):
    done = script(f"""
        import atexit, queue, threading, time
        results = queue.Queue(1)
        atexit.register(lambda: print([results.get() for _ in range(3)]))
        import lumat as lm

        def work(report):
            while True:
                report(int(lm.invert(lm.zeros((640, 480)).numpy()[:, ::-1]).numpy().min()))

        for report in [results.put, int, int]:
            threading.Thread(target=work, args=[report], daemon=True).start()
        time.sleep({pause})
    """)
    assert (done.returncode, done.stdout, done.stderr) == (0, "[255, 255, 255]\n", "")


@pytest.mark.parametrize("name", ["torch", "cupy"])
@pytest.mark.parametrize(
    "imports",
    [
        "import lumat, {0}",
        "import lumat; lumat.zeros((1, 1), device='cuda'); import {0}",
        "import {0}, lumat",
    ],
)
def test_exiting_with_arrays_shared_is_quiet_in_any_import_order(gpu, script, name, imports):
    pytest.importorskip(name)
    shared = f"theirs = {name}.from_dlpack(result)\nours = lm.asimage(theirs + 0)\nprint(ours.numpy().max())\nspin(ours, grid=1, block=1)\n"
    done = script(imports.format(name) + QUEUE_WORK + shared)
    assert (done.returncode, done.stdout, done.stderr) == (0, "255\n", "")


def test_a_fault_asks_for_a_restart_and_the_exit_does_not_hang(gpu, script):
    done = script("""
        import lumat as lm
        image = lm.zeros((8, 8), device="cuda")
        lm.Kernel("__global__ void stray(unsigned char* out) { out[1ll << 44] = 1; }", "stray")(image)
        for call in [image.numpy, lambda: lm.invert(image), lm.synchronize]:
            try:
                call()
            except lm.FatalCudaError as error:
                print("restart" in str(error))
        print(lm.invert(lm.zeros((8, 8))).numpy().min())
    """)
    assert (done.returncode, done.stdout.split(), done.stderr) == (
        0,
        ["True"] * 3 + ["255"],
        "",
    )


WORKERS = """
    import multiprocessing
    import lumat as lm

    def work(pipeline, device):
        try:
            return int(pipeline(lm.zeros((2000, 2000), device=device)).numpy().min())
        except ValueError as error:
            return "forked" in str(error)

    if __name__ == "__main__":
        pipeline = lm.Pipeline("invert")
        for method, first in {plan}:
            work(pipeline, first)
            with multiprocessing.get_context(method).Pool(1) as workers:
                print(workers.starmap(work, [(pipeline, "cpu"), (pipeline, "{device}")]))
"""


def test_workers_fork_after_cpu_work_and_spawn_at_any_time(device, script):
    done = script(WORKERS.format(plan=[("fork", "cpu"), ("spawn", device)], device=device))
    assert done.stdout == "[255, 255]\n" * 2, done.stderr


def test_a_fork_after_gpu_work_gets_a_clear_error(gpu, script):
    done = script(WORKERS.format(plan=[("fork", gpu)], device=gpu))
    assert done.stdout == "[255, True]\n", done.stderr


def test_without_a_gpu_the_error_says_what_to_do(script):
    printed = script(INVERT_ON_GPU + "print(lm.devices())", CUDA_VISIBLE_DEVICES="").stdout
    assert "use the cpu device" in printed and printed.endswith("['cpu']\n")


def test_without_a_compiler_the_error_says_what_to_install(gpu, script, tmp_path):
    assert "pip install 'lumat[cu13]'" in script(INVERT_ON_GPU, LUMAT_NVRTC=str(tmp_path)).stdout


def test_a_compiler_newer_than_the_driver_is_named(gpu, script, tmp_path):
    if not shutil.which("cc"):
        pytest.skip("there is no C compiler to make a library with")
    unused = (
        "GetNumSupportedArchs GetSupportedArchs CreateProgram DestroyProgram AddNameExpression "
        "CompileProgram GetProgramLogSize GetProgramLog GetCUBINSize GetCUBIN GetLoweredName"
    )
    source = "int nvrtcVersion(int* major, int* minor) { *major = 99; *minor = 0; return 0; }"
    source += "".join(f"int nvrtc{name}() {{ return 0; }}" for name in unused.split())
    library = tmp_path / "libnvrtc.so"
    command = ["cc", "-shared", "-fPIC", "-xc", "-", "-o", library]
    subprocess.run(command, input=source, text=True, check=True)
    printed = script(INVERT_ON_GPU, LUMAT_NVRTC=str(library)).stdout
    assert "NVRTC 99.0 is newer than the driver" in printed


def test_the_compiler_of_an_extra_is_found(script, monkeypatch):
    names = {
        package.metadata["Name"].replace("_", "-") for package in importlib.metadata.distributions()
    }
    if not names & {"nvidia-cuda-nvrtc", "nvidia-cuda-nvrtc-cu12"}:
        pytest.skip("neither the cu12 nor the cu13 extra is installed")
    for variable in ["LUMAT_NVRTC", "LD_LIBRARY_PATH", "CUDA_HOME"]:
        monkeypatch.delenv(variable, raising=False)
    done = script("""
        import lumat as lm
        lm.Kernel("__global__ void nothing(char* out) {}", "nothing").compile()
        print(*{line.split()[-1] for line in open("/proc/self/maps") if "libnvrtc.so" in line})
    """)
    assert "/nvidia/" in done.stdout, done.stderr


def test_a_damaged_or_unwritable_cache_costs_only_time(gpu, script, tmp_path):
    cache = tmp_path / "cache"
    (tmp_path / "both.py").write_text(INVERT_ON_GPU)
    environment = {**os.environ, "LUMAT_CACHE_DIR": str(cache)}
    both = [
        subprocess.Popen(
            [sys.executable, tmp_path / "both.py"],
            env=environment,
            stdout=subprocess.PIPE,
        )
        for _ in range(2)
    ]
    assert [process.communicate()[0] for process in both] == [b"255\n"] * 2
    files = [path for path in cache.rglob("*") if path.is_file()]
    for path in files:
        path.write_bytes(path.read_bytes()[:100])
    # Nothing can be made under a file, even by root.
    for folder in [cache, files[0] / "cache"]:
        assert script(INVERT_ON_GPU, LUMAT_CACHE_DIR=str(folder)).stdout == "255\n"


def test_the_command_runs_a_pipeline(tmp_path):
    installed = Path(sys.executable).with_name("lumat")
    command = [installed] if installed.exists() else [sys.executable, "-m", "lumat"]
    subprocess.run(
        [
            *command,
            "run",
            "@sample",
            "-o",
            tmp_path / "a.png",
            "resize size=64x36 | gray",
        ],
        check=True,
    )
    assert lm.imread(tmp_path / "a.png").shape == (36, 64)
    assert (
        subprocess.run(
            [*command, "run", "missing.png", "-o", tmp_path / "b.png", ""], check=False
        ).returncode
        == 1
    )
