"""What is written is what ffmpeg reads back."""

import re

import numpy as np
import pytest
from clips import duration, ffmpeg, make, needs_ffmpeg, raw, streams, times

import lumat as lm

pytestmark = needs_ffmpeg
BARS = np.array([[[255, 0, 0], [0, 255, 0], [0, 0, 255], [40, 120, 200]]], np.uint8)
BARS = BARS.repeat(64, 0).repeat(32, 1)


def write(path, images, **options):
    with lm.VideoWriter(path, **options) as writer:
        for image in images:
            writer.write(image)
    return path


@pytest.mark.parametrize(
    ("name", "codec", "words"),
    [
        ("a.mp4", None, ["h264", "yuv420p(tv, bt709", "29.97 fps"]),
        ("a.MOV", "hevc", ["hevc", "hvc1", "yuv420p(tv, bt709", "29.97 fps"]),
        ("a.mkv", "av1", ["av1", "yuv420p(tv, bt709", "29.97 fps"]),
        ("a.webm", None, ["vp9", "yuv420p(tv, bt709", "29.97 fps"]),
        ("a.avi", None, ["mjpeg", "(pc, bt470bg", "29.97 fps"]),
        ("a.ts", None, ["h264", "29.97"]),
        ("a.h264", None, ["h264", "yuv420p(tv, bt709"]),
        ("a.gif", None, ["gif"]),
    ],
)
def test_colours_and_rate(device, tmp_path, name, codec, words):
    path = write(tmp_path / name, [lm.asimage(BARS).to(device)] * 9, fps=30000 / 1001, codec=codec)
    for word in words:
        assert word in streams(path)
    frames = raw(path, "rgb24").reshape(9, *BARS.shape)
    np.testing.assert_allclose(frames[8, 32, 16::32], BARS[0, 16::32], atol=4)
    assert [it.name for it in tmp_path.iterdir()] == [name]


def test_deep_frames_keep_ten_bits_and_their_tags(device, tmp_path):
    ramp = np.linspace(20000, 24000, 256).astype(np.uint16)[None].repeat(144, 0)
    options = {"codec": "hevc", "quality": 100, "matrix": "bt2020", "transfer": "pq"}
    path = write(tmp_path / "a.mp4", [lm.asimage(ramp).to(device)], **options)
    assert "yuv420p10le(tv, bt2020nc/bt2020/smpte2084" in streams(path)
    reader = lm.VideoReader(path, device)
    assert (reader.bits, reader.matrix, reader.transfer) == (10, "bt2020", "pq")
    np.testing.assert_allclose(reader.read().image.numpy()[..., 1], ramp, atol=128)


def test_any_colour_and_an_odd_size(device, tmp_path):
    rgb = lm.asimage(BARS[:63, :127]).to(device)
    forms = [
        lm.color(rgb, to="bgra"),
        lm.color(rgb, to="nv12"),
        lm.convert(rgb, type="f32", scale=1 / 255),
    ]
    frames = raw(write(tmp_path / "a.mp4", forms), "rgb24").reshape(3, 64, 128, 3)
    np.testing.assert_allclose(frames[:, 63, 16::32], [BARS[0, 16::32]] * 3, atol=4)


def test_quality_and_bitrate_set_the_size(tmp_path):
    frames = [
        it.image for it in lm.VideoReader(make(tmp_path / "in.nut", "-c:v ffv1", frames=100), "cpu")
    ]
    low, high = (write(tmp_path / "a.mp4", frames, quality=it).stat().st_size for it in (30, 90))
    assert 3 * low < high
    size = write(tmp_path / "a.mp4", frames, bitrate=200e3).stat().st_size
    assert size == pytest.approx(200e3 * 4 / 8, rel=0.25)


def test_uneven_times_are_kept(tmp_path):
    with lm.VideoWriter(tmp_path / "a.mp4") as writer:
        for timestamp in [5, 5.04, 5.05, 5.5, None]:
            writer.write(BARS, timestamp)
    assert times(tmp_path / "a.mp4") == pytest.approx([0, 0.04, 0.05, 0.5, 0.54], abs=1e-4)


@pytest.mark.parametrize(("name", "codec"), [("a.mp4", "aac"), ("a.webm", "opus")])
def test_sound_is_kept_whole_or_cut_with_the_frames(tmp_path, name, codec):
    source = tmp_path / "in.mp4"
    ffmpeg("-f lavfi -i testsrc2=duration=2 -f lavfi -i sine=duration=3 -pix_fmt yuv420p", source)
    for count, seconds in [(100, 3), (25, 1)]:
        reader = lm.VideoReader(source, "cpu")
        with lm.VideoWriter(tmp_path / name, like=reader) as writer, reader:
            for _, frame in zip(range(count), reader):
                writer.write(frame.image, frame.timestamp)
        assert f"Audio: {codec}" in streams(tmp_path / name)
        assert len(times(tmp_path / name)) == min(count, 50)
        assert duration(tmp_path / name) == pytest.approx(seconds, abs=0.1)


def onset(path, kind):
    """When the first light or the first sound comes."""
    test = {"v": "-vf blackdetect=d=0.1", "a": "-af silencedetect=d=0.1"}[kind]
    log = ffmpeg("-copyts -i", path, test, "-f null -", level="info").stderr.decode()
    return float(re.search(r"(?:black|silence)_end: ?([\d.]+)", log)[1])


@pytest.mark.parametrize(
    ("source", "codec", "name", "late"),
    [
        ("in.ts", "aac", "a.mp4", 0),
        ("in.ts", "aac", "a.mp4", 1),
        ("in.mkv", "flac", "a.ts", 0),
        ("in.mkv", "aac", "a.mkv", 1),
    ],
)
def test_sound_stays_in_step(tmp_path, source, codec, name, late):
    inputs = ["color=white:d=1,tpad=start_duration=1", "sine=d=1,adelay=1000"]
    inputs = [f"-itsoffset {0.6 * (n == late)} -f lavfi -i {it}" for n, it in enumerate(inputs)]
    ffmpeg(*inputs, f"-fps_mode passthrough -pix_fmt yuv420p -c:a {codec}", tmp_path / source)
    reader = lm.VideoReader(tmp_path / source, "cpu")
    with lm.VideoWriter(tmp_path / name, like=reader) as writer:
        for frame in reader:
            writer.write(frame.image, frame.timestamp)
    gap = onset(tmp_path / name, "a") - onset(tmp_path / name, "v")
    assert gap == pytest.approx(0.6 if late else -0.6, abs=0.05)


def test_refusals_leave_what_was_there(tmp_path):
    (tmp_path / "a.mp4").write_text("old")
    for name, options, words in [
        ("a.png", {}, "names no video format"),
        ("a.webm", {"codec": "h264"}, "does not take h264"),
        ("a.mp4", {"quality": 0}, "from 1 to 100"),
        ("a.mp4", {"quality": 50, "bitrate": 1e6}, "not both"),
        ("a.mp4", {"fps": -1}, "fps is from"),
        ("a.mp4", {}, "no frame was written"),
    ]:
        with pytest.raises(ValueError, match=words):
            write(tmp_path / name, [], **options)
    with pytest.raises(OSError, match="ffmpeg"):
        write(tmp_path / "a.mp4", [np.zeros((2, 20000), np.uint8)] * 50, codec="hevc")
    assert [(it.name, it.read_text()) for it in tmp_path.iterdir()] == [("a.mp4", "old")]
