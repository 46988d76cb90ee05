"""The commands on video."""

import json
import os
import shutil
import signal
import subprocess
import time

import numpy as np
import pytest
from clips import COMMAND, ffmpeg, make, needs_ffmpeg, raw, run, streams, times

import lumat as lm

pytestmark = needs_ffmpeg
X264 = "-c:v libx264 -pix_fmt yuv420p"


def frames_of(path, **options):
    return [frame.image.numpy() for frame in lm.VideoReader(path, "cpu", **options)]


def test_a_pipeline_keeps_the_frames_their_times_and_the_sound(device, tmp_path, test_data):
    source = shutil.copy(test_data / "video/cup_h264_aac.mp4", tmp_path / "-in:a.mp4")
    steps = "resize size=320x240 | invert"
    done = run(tmp_path, "run", "--device", device, "--output=-b:c.mp4", "--", source.name, steps)
    assert f"decoder: {'ffmpeg' if device == 'cpu' else 'nvdec'}" in done.stderr
    result = tmp_path / "-b:c.mp4"
    assert times(result) == pytest.approx(times(source), abs=1e-4)
    sound = [ffmpeg("-i", it, "-map 0:a -c copy -f md5 -").stdout for it in (source, result)]
    assert sound[0] == sound[1]
    expected = [lm.Pipeline(steps)(frame).numpy() for frame in frames_of(source)]
    assert np.abs(np.array(frames_of(result), float) - expected).mean() < 2

    run(tmp_path, "run", source, "-o", "c.mkv", "--codec", "ffv1", "--no-audio", steps)
    np.testing.assert_array_equal(frames_of(tmp_path / "c.mkv"), expected)
    assert "Audio" not in streams(tmp_path / "c.mkv")


def test_pictures_to_video_and_back(device, tmp_path, test_data):
    source = test_data / "video/vtest_192x144_mjpeg.avi"
    run(tmp_path, "run", source, "-o", "a/", "--device", device)
    run(tmp_path, "run", "a", "-o", "b.mkv", "--codec", "ffv1", "--fps", "5", "--device", device)
    run(tmp_path, "run", "b.mkv", "-o", "c/%02d.bmp", "--frames", "4")
    run(tmp_path, "run", "c/%02d.bmp", "-o", "d.png", "--frames", "1")
    expected = frames_of(source)
    assert times(tmp_path / "b.mkv") == pytest.approx(np.arange(10) / 5)
    np.testing.assert_array_equal(frames_of(tmp_path / "c"), expected[:4])
    np.testing.assert_array_equal(lm.imread(tmp_path / "d.png").numpy(), expected[0])


def test_figures_tensors_and_the_profile(device, tmp_path):
    source = make(tmp_path / "a.mp4", X264)
    done = run(
        tmp_path, "run", source, "--json", "--device", device, "--profile", "gray | mean_stddev"
    )
    entries = json.loads(done.stdout)
    assert [(it["frame"], it["timestamp"]) for it in entries] == [(n, n / 25) for n in range(12)]
    means = [lm.gray(frame).numpy().mean() for frame in frames_of(source)]
    assert [it["results"]["mean"][0] for it in entries] == pytest.approx(means)
    assert "ms a call" in done.stderr
    events = json.loads((tmp_path / "lumat-profile.json").read_text())["traceEvents"]
    spans = [it for it in events if it["name"] == "pipeline"]
    assert len(spans) == (12 if device == "cpu" else 24)
    assert all(it["ph"] == "X" and it["dur"] > 0 for it in spans)

    run(tmp_path, "run", source, "-o", "t/%d.npy", "preprocess size=64x64", "--profile", "t.json")
    assert np.load(tmp_path / "t/11.npy").shape == (1, 3, 64, 64)
    assert "write" in {
        it["name"] for it in json.loads((tmp_path / "t.json").read_text())["traceEvents"]
    }


def test_failures_have_a_cause_and_a_status(tmp_path):
    source = make(tmp_path / "a.mkv", f"{X264} -crf 5", frames=50)
    (tmp_path / "cut.mkv").write_bytes(source.read_bytes()[: source.stat().st_size // 2])
    for arguments, variables, words in [
        ("cut.mkv -o b.mp4", {}, "cut short"),
        ("a.mkv -o a.mkv", {}, "never overwritten"),
        ("a.mkv -o c.png", {}, "holds one frame"),
        ("a.mkv -o c.xyz", {}, "no video format"),
        ("a.mkv -o c.mp4 --device cpu --decoder nvdec", {}, "needs a cuda device"),
        ("97 -o c.mp4", {}, "/dev/video97"),
        ("a.mkv -o c.mp4", {"LUMAT_FFMPEG": "/no/ffmpeg"}, "apt install ffmpeg"),
        ("a.mkv -o c.mp4", {"LUMAT_FFMPEG": "false"}, "did not start (exit status: 1)"),
        ("a.mkv --show", {"DISPLAY": ""}, "there is no display"),
    ]:
        assert words in run(tmp_path, "run", *arguments.split(), status=1, **variables).stderr
    assert len(times(tmp_path / "b.mp4")) > 10
    assert sorted(it.name for it in tmp_path.iterdir()) == ["a.mkv", "b.mp4", "cut.mkv"]
    done = run(tmp_path, "run", "cut.mkv", "--json", "mean_stddev", status=1)
    assert "cut short" in json.loads(done.stdout)[-1]["error"]
    run(tmp_path, "run", "@sample", "-o", "a.png", LUMAT_FFMPEG="/no/ffmpeg")


@pytest.mark.parametrize(("flags", "status"), [([], 130), (["--live"], 0)])
def test_ctrl_c_leaves_a_playable_file(tmp_path, flags, status):
    make(tmp_path / "a.mp4", f"{X264} -preset ultrafast", size="64x48", frames=3000)
    command = [*COMMAND, "run", "a.mp4", "-o", "b.mp4", "resize size=1920x1080", *flags]
    with subprocess.Popen(
        command, cwd=tmp_path, stderr=subprocess.PIPE, start_new_session=True
    ) as it:
        next(line for line in it.stderr if b"encoder:" in line)
        time.sleep(0.3)
        # A terminal signals the whole group.
        os.killpg(it.pid, signal.SIGINT)
        it.stderr.read()
    assert it.returncode == status
    assert 0 < len(times(tmp_path / "b.mp4")) < 3000
    assert sorted(it.name for it in tmp_path.iterdir()) == ["a.mp4", "b.mp4"]


def test_memory_is_flat_over_ten_thousand_frames(device, tmp_path):
    ffmpeg(
        "-f lavfi -i testsrc2=size=192x144 -frames:v 10000 -preset ultrafast",
        X264,
        tmp_path / "a.mp4",
    )
    command = [
        *COMMAND,
        "run",
        "a.mp4",
        "-o",
        "b.avi",
        "gaussian size=3 | mean_stddev",
        "--device",
        device,
    ]
    sizes = {}
    with subprocess.Popen([*command, "--profile"], cwd=tmp_path, stdout=subprocess.PIPE) as it:
        # The command waits while its pipe is full, so it is still there to be measured.
        for line in it.stdout:
            if (frame := int(line.split()[1][:-1])) in (1000, 9000):
                with open(f"/proc/{it.pid}/statm") as status:
                    sizes[frame] = int(status.read().split()[1]) * os.sysconf("SC_PAGESIZE")
    assert (it.returncode, frame) == (0, 9999)
    # Less than 1% of the frames in between.
    assert 0 < sizes[9000] < sizes[1000] + 4e6


def test_stereo_takes_two_videos_or_one(device, tmp_path):
    left, right, _ = lm.sample_stereo_pair((192, 108))
    both = np.hstack([left.numpy(), right.numpy()])
    for name, image, count in [
        ("l", left, 3),
        ("r", right, 3),
        ("both", both, 3),
        ("short", right, 2),
    ]:
        with lm.VideoWriter(tmp_path / f"{name}.mkv", codec="ffv1") as writer:
            for _ in range(count):
                writer.write(image)
    lm.imwrite(tmp_path / "both.png", both)
    common = ["--disparities", "64", "--device", device]
    run(tmp_path, "stereo", "both.png", "-o", "expected.pfm", *common)
    run(tmp_path, "stereo", "l.mkv", "r.mkv", "-o", "a", "--preview", "a.mp4", *common)
    run(tmp_path, "stereo", "both.mkv", "-o", "b/%d.pfm", *common)
    for name in ["a/000002.pfm", "b/2.pfm"]:
        assert (tmp_path / name).read_bytes() == (tmp_path / "expected.pfm").read_bytes()
    assert raw(tmp_path / "a.mp4", "gray").shape == (3, 192 * 108)
    for arguments, words in [
        ("l.mkv short.mkv -o c", "ends after 2"),
        ("both.mkv -o c.mp4", "cannot hold"),
    ]:
        assert words in run(tmp_path, "stereo", *arguments.split(), *common, status=1).stderr


def test_upscale_takes_video(device, tmp_path, test_data):
    source = make(tmp_path / "a.mkv", "-c:v ffv1 -pix_fmt bgr0", size="48x32", frames=3)
    common = [
        "--model",
        test_data / "waifu2x/upconv7_art_scale2.0x.safetensors",
        "--device",
        device,
    ]
    lm.imwrite(tmp_path / "last.png", frames_of(source)[2])
    run(tmp_path, "upscale", "last.png", "-o", "expected.png", *common)
    run(tmp_path, "upscale", source, "-o", "b.mkv", "--codec", "ffv1", *common)
    expected = lm.imread(tmp_path / "expected.png").numpy()
    np.testing.assert_array_equal(frames_of(tmp_path / "b.mkv")[2], expected)


def test_the_example_makes_batches(tmp_path):
    paths = [make(tmp_path / f"{side}.mp4", X264, size=f"{side}x160") for side in (160, 256)]
    example = os.path.join(os.path.dirname(__file__), "../examples/videos_to_tensor.py")
    printed = subprocess.check_output([COMMAND[0], example, *paths], text=True).splitlines()
    assert (len(printed), printed[-1]) == (12, "0.44 s: (2, 3, 640, 640)")
