"""Frames, times and colours are those of ffmpeg, with each decoder."""

import itertools
import os
import socket
import threading
import time

import numpy as np
import pytest
from clips import FFMPEG, ffmpeg, make, needs_ffmpeg, raw, rgb_of, times
from conftest import require_gpu

import lumat as lm

pytestmark = needs_ffmpeg
X264 = "-c:v libx264 -pix_fmt yuv420p"
X265 = "-c:v libx265 -x265-params log-level=error"
AV1 = "-c:v libaom-av1 -cpu-used 8 -pix_fmt yuv420p"


@pytest.fixture(params=["cpu", "software", "nvdec"])
def reader(request):
    device = "cpu" if request.param == "cpu" else require_gpu()
    decoder = "nvdec" if request.param == "nvdec" else "software"

    def open_source(source, **options):
        try:
            opened = lm.VideoReader(source, device, decoder=decoder, **options)
        except lm.UnavailableError as error:
            if "does not decode av1" in str(error):
                pytest.skip("this GPU does not decode AV1")
            raise
        assert (opened.decoder, opened.device[:3]) == (decoder, device[:3])
        return opened

    open_source.decoder = decoder
    return open_source


def assert_like_ffmpeg(reader, path):
    frames = list(reader(path, color="i420"))
    found = [frame.image.numpy().ravel() for frame in frames]
    np.testing.assert_array_equal(found, raw(path, "yuv420p"))
    assert [frame.number for frame in frames] == list(range(len(frames)))
    return [frame.timestamp for frame in frames]


@pytest.mark.parametrize(
    ("name", "facts"),
    [
        ("vtest_384x288.mp4", ("h264", (384, 288), 10, 200, False)),
        ("cup_h264_aac.mp4", ("h264", (640, 480), 26.777, 19, True)),
    ],
)
def test_real_clips(reader, test_data, name, facts):
    path = test_data / "video" / name
    with reader(path) as it:
        assert (it.codec, it.size, it.fps, it.frames, it.has_audio) == facts
        assert it.duration == pytest.approx(it.frames / it.fps)
    assert it.read() is None
    assert assert_like_ffmpeg(reader, path) == pytest.approx(times(path), abs=1e-4)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("a.mp4", X264),
        ("a.mkv", X264),
        ("a.ts", X264),
        ("fragments.mp4", f"{X264} -movflags frag_keyframe+empty_moov"),
        ("gaps.mp4", rf"{X264} -vf setpts=PTS+gt(N\,5)*9 -fps_mode passthrough"),
        ("a.mp4", f"{X265} -pix_fmt yuv420p"),
        ("a.mkv", f"{X265} -pix_fmt yuv420p"),
        ("a.webm", "-c:v libvpx-vp9 -pix_fmt yuv420p"),
        ("a.mp4", "-c:v libvpx-vp9 -pix_fmt yuv420p"),
        ("a.mp4", AV1),
        ("a.mkv", AV1),
    ],
)
def test_containers_and_codecs(reader, tmp_path, name, options):
    path = make(tmp_path / name, options, size="202x150", rate="30000/1001")
    assert assert_like_ffmpeg(reader, path) == pytest.approx(times(path), abs=1e-4)
    assert reader(path).fps == pytest.approx(30000 / 1001, abs=1e-3)


@pytest.mark.parametrize(("name", "options"), [("a.h264", X264), ("a.hevc", X265)])
def test_raw_streams(reader, tmp_path, name, options):
    path = make(tmp_path / name, f"{options} -pix_fmt yuv420p", rate=20)
    assert assert_like_ffmpeg(reader, path) == pytest.approx(np.arange(12) / 20, abs=1e-4)
    assert [it.timestamp for it in reader(path, fps=8)] == list(np.arange(12) / 8)


def test_a_file_cut_between_key_frames(reader, tmp_path):
    ffmpeg("-ss 0.3 -i", make(tmp_path / "a.mp4", X264, frames=25), "-c copy", tmp_path / "b.mp4")
    assert len(assert_like_ffmpeg(reader, tmp_path / "b.mp4")) == 17
    assert reader(tmp_path / "b.mp4").frames == 17


@pytest.mark.parametrize(
    ("pixels", "matrix", "full", "codec", "size"),
    [
        ("yuv420p", "bt601", False, "-c:v libx264", (192, 144)),
        ("yuv420p", "bt709", False, "-c:v libx264", (192, 144)),
        ("yuvj420p", "bt709", True, "-c:v libx264", (192, 144)),
        ("yuv420p10le", "bt2020", False, X265, (194, 146)),
        ("yuv444p", "bt709", False, X265, (192, 144)),
        ("yuv444p12le", "bt709", True, X265, (192, 144)),
        ("yuv420p", "bt709", False, "-c:v libvpx-vp9", (193, 145)),
        ("yuv420p10le", "bt709", True, "-c:v libvpx-vp9", (193, 145)),
    ],
)
def test_colour_comes_from_the_stream(reader, tmp_path, pixels, matrix, full, codec, size):
    space = {"bt601": "smpte170m", "bt2020": "bt2020nc"}.get(matrix, matrix)
    tags = f"-pix_fmt {pixels} -colorspace {space} -color_range {'pc' if full else 'tv'}"
    path = make(tmp_path / "a.mp4", f"{codec} {tags}", size="x".join(map(str, size)), frames=2)
    opened, dtype = reader(path), np.uint16 if pixels.endswith("le") else np.uint8
    assert (opened.matrix, opened.range) == (matrix, "full" if full else "limited")
    for frame, samples in zip(opened, raw(path, pixels, dtype)):
        expected = rgb_of(samples, size, pixels, matrix, full) * np.iinfo(dtype).max
        assert frame.image.numpy().dtype == dtype
        np.testing.assert_allclose(frame.image.numpy(), expected, atol=1)


@pytest.mark.parametrize("quarters", [1, 2, 3])
def test_frames_are_upright(reader, tmp_path, quarters):
    plain = make(tmp_path / "a.mp4", X264, frames=2)
    data = bytearray(plain.read_bytes())
    cos, sin = [(0, 1), (-1, 0), (0, -1)][quarters - 1]
    at = data.index(b"tkhd") + 44
    data[at : at + 20] = (np.array([cos, sin, 0, -sin, cos]) << 16).astype(">i4").tobytes()
    (tmp_path / "b.mp4").write_bytes(data)
    expected = np.rot90(reader(plain).read().image.numpy(), -quarters)
    turned = reader(tmp_path / "b.mp4")
    assert turned.size == expected.shape[1::-1]
    np.testing.assert_array_equal(turned.read().image.numpy(), expected)


def test_frames_keep_the_first_size(reader, tmp_path):
    parts = [make(tmp_path / "a.h264", X264, size=it).read_bytes() for it in ("192x144", "320x240")]
    (tmp_path / "b.h264").write_bytes(b"".join(parts))
    assert [frame.image.size for frame in reader(tmp_path / "b.h264")] == [(192, 144)] * 24


def test_skipped_frames_count(reader, tmp_path):
    path = make(tmp_path / "a.mp4", X264)
    opened, expected = reader(path), list(reader(path))[7]
    assert opened.skip_frames(7) == 7
    frame = opened.read()
    assert frame[1:] == expected[1:]
    np.testing.assert_array_equal(frame.image.numpy(), expected.image.numpy())
    assert opened.skip_frames(100) == 4


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.avi"])
def test_a_truncated_file_gives_its_frames_and_then_an_error(reader, tmp_path, name):
    path = make(tmp_path / name, f"{X264} -crf 5 -movflags faststart", frames=50)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])
    frames = []
    with pytest.raises(ValueError, match="cut short|damaged"):
        frames.extend(reader(path))
    assert 15 < len(frames) < 50


def test_what_is_no_video(device, tmp_path):
    (tmp_path / "a.mp4").write_bytes(b"text" * 100)
    ffmpeg("-f lavfi -i sine=duration=0.1", tmp_path / "b.mp4")
    for name, options, error, words in [
        ("a.mp4", {}, ValueError, "a.mp4"),
        ("b.mp4", {}, ValueError, "holds no video"),
        ("c.mp4", {}, FileNotFoundError, "c.mp4"),
        ("a.mp4", {"camera_size": (64, 48)}, ValueError, "no camera"),
        ("a.mp4", {"fps": 0}, ValueError, "fps is from"),
        ("a.mp4", {"colour": "rgb"}, TypeError, "there are: color"),
        (make(tmp_path / "d.mp4", X264), {"max_pixels": 99}, ValueError, "max_pixels"),
    ]:
        with pytest.raises(error, match=words):
            lm.VideoReader(tmp_path / name, device, **options)


def test_a_slow_reader_of_a_live_source_gets_the_newest_frame(reader, tmp_path):
    opened = reader(make(tmp_path / "a.mkv", X264, frames=100, rate=100), live=True)
    numbers = []
    for frame in opened:
        numbers.append(frame.number)
        assert frame.timestamp == pytest.approx(frame.number / 100)
        time.sleep(0.1)
    assert numbers[-1] == 99
    assert opened.dropped == 100 - len(numbers) > 0


@pytest.fixture
def serve():
    """Sends bytes to whoever connects, and then hangs up or falls silent."""
    listener, is_over = socket.create_server(("127.0.0.1", 0)), threading.Event()

    def send(data, hangs_up):
        with listener.accept()[0] as connection:
            if data.startswith(b"HTTP"):
                connection.recv(9999)
            connection.sendall(data)
            is_over.wait(0 if hangs_up else 60)

    def start(data, hangs_up):
        threading.Thread(target=send, args=(data, hangs_up), daemon=True).start()
        return f"tcp://me:secret@127.0.0.1:{listener.getsockname()[1]}"

    yield start
    is_over.set()
    listener.close()


@pytest.mark.parametrize(("hangs_up", "words"), [(True, "stopped"), (False, "no frame came")])
def test_a_stream_that_dies_is_an_error(reader, tmp_path, serve, hangs_up, words):
    data = make(tmp_path / "a.mkv", X264, frames=50).read_bytes()
    opened = reader(serve(data if hangs_up else data[:-3000], hangs_up), timeout=3)
    assert opened.is_live
    with pytest.raises(OSError, match=words) as caught:
        list(opened)
    assert "secret" not in str(caught.value)


def test_http_may_end_by_hanging_up(tmp_path, serve):
    response = b"HTTP/1.0 200 OK\r\n\r\n" + make(tmp_path / "a.mkv", X264).read_bytes()
    assert len(list(lm.VideoReader(serve(response, True).replace("tcp", "http"), "cpu"))) == 12


def test_an_avi_file_cut_between_frames(tmp_path):
    data = make(tmp_path / "a.avi", "-c:v mjpeg").read_bytes()
    (tmp_path / "a.avi").write_bytes(data[: data.index(b"00dc", len(data) // 2)])
    with pytest.raises(ValueError, match="cut short"):
        list(lm.VideoReader(tmp_path / "a.avi", "cpu"))


@pytest.mark.parametrize("sent", ["yuyv", "mjpeg"])
def test_a_camera_is_asked_for_its_format(device, tmp_path, script, sent):
    # An ffmpeg that notes its arguments, and has a test picture in place of the camera.
    options = {"yuyv": "-c:v rawvideo -pix_fmt yuyv422", "mjpeg": "-c:v mjpeg -pix_fmt yuvj422p"}
    clip, fake = make(tmp_path / "a.nut", options[sent], frames=1), tmp_path / "ffmpeg"
    fake.write_text(f"""#!/bin/bash
        echo "$*" >{tmp_path}/asked
        [[ $* =~ (.*)-f\\ v4l2.*/dev/null(.*) ]] || exec {FFMPEG} "$@"
        exec {FFMPEG} ${{BASH_REMATCH[1]}} -re -stream_loop -1 -i {clip} ${{BASH_REMATCH[2]}}""")
    fake.chmod(0o755)
    done = script(
        f"""
        import lumat as lm
        asked = dict(camera_size=(192, 144), fps=25, camera_format="{sent}")
        camera = lm.VideoReader("{os.devnull}", "{device}", color="none", **asked)
        image = camera.read().image
        print(camera.is_live, image.color)
        lm.imwrite("{tmp_path}/frame.png", lm.color(image, to="rgb"))
        """,
        LUMAT_FFMPEG=str(fake),
    )
    assert done.stdout.split() == ["True", "yuyv" if sent == "yuyv" else "rgb"], done.stderr
    name = "yuyv422" if sent == "yuyv" else sent
    assert (
        f"-input_format {name} -video_size 192x144 -framerate 25"
        in (tmp_path / "asked").read_text()
    )
    pixels = "yuv422p" if sent == "yuyv" else "yuvj422p"
    expected = rgb_of(raw(clip, pixels)[0], (192, 144), pixels, full=sent == "mjpeg") * 255
    np.testing.assert_allclose(lm.imread(tmp_path / "frame.png").numpy(), expected, atol=1)


def test_several_readers_work_at_once(reader, tmp_path):
    paths = [make(tmp_path / f"{side}.mp4", X264, size=f"{side}x160") for side in (160, 192, 256)]
    for frames in itertools.islice(zip(*map(reader, paths)), 5):
        assert [frame.image.width for frame in frames] == [160, 192, 256]
