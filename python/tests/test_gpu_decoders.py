"""What only NVDEC and nvJPEG do."""

import numpy as np
import pytest
from clips import make, needs_ffmpeg, raw, run

import lumat as lm

X264 = "-c:v libx264 -pix_fmt yuv420p"


@needs_ffmpeg
@pytest.mark.parametrize("piece", [97, 1 << 20])
def test_packets_may_be_cut_anywhere(gpu, tmp_path, piece):
    path = make(tmp_path / "a.h264", X264)
    data, decoder = path.read_bytes(), lm.PacketDecoder("h264", gpu, color="i420")
    frames = [
        it for at in range(0, len(data), piece) for it in decoder.decode(data[at : at + piece])
    ]
    frames += decoder.finish()
    np.testing.assert_array_equal([it.image.numpy().ravel() for it in frames], raw(path, "yuv420p"))
    assert [it.timestamp for it in frames] == pytest.approx(np.arange(12) / 25)
    with pytest.raises(ValueError, match="finished"):
        decoder.decode(data)


@needs_ffmpeg
def test_whole_pictures_come_out_at_once_with_their_times(gpu, tmp_path):
    data = make(tmp_path / "a.h264", f"{X264} -tune zerolatency -x264-params aud=1").read_bytes()
    decoder, delimiter = lm.PacketDecoder("h264", gpu), b"\0\0\0\1\x09"
    for number, packet in enumerate(data.split(delimiter)[1:]):
        (frame,) = decoder.decode(delimiter + packet, 7 + number / 8)
        assert frame[1:] == (7 + number / 8, number)


@needs_ffmpeg
def test_frames_wait_their_turn_on_a_busy_stream(gpu, tmp_path):
    path, big = make(tmp_path / "a.mp4", X264, frames=40), lm.zeros((8192, 8192), device=gpu)
    reader, frames = lm.VideoReader(path, gpu, color="i420"), []
    with lm.Stream(gpu):
        for frame in reader:
            lm.bilateral(big, size=15)
            frames.append(frame.image)
    np.testing.assert_array_equal([it.numpy().ravel() for it in frames], raw(path, "yuv420p"))


@needs_ffmpeg
def test_mp4_and_raw_streams_need_no_ffmpeg(gpu, tmp_path):
    for name in ["a.mp4", "a.h264"]:
        done = run(
            tmp_path, "run", make(tmp_path / name, X264), "-o", "a/", LUMAT_FFMPEG="/no/ffmpeg"
        )
        assert "decoder: nvdec" in done.stderr
        assert "12 frames in" in done.stderr


@needs_ffmpeg
@pytest.mark.parametrize(
    ("options", "size", "reason"),
    [
        ("-c:v mpeg4", "192x144", "not mpeg4"),
        (X264, "16x16", "only from"),
        ("-c:v libx265 -pix_fmt gbrp", "192x144", "stored as RGB"),
        ("-c:v libx265 -pix_fmt yuv422p", "192x144", "4:2:2"),
    ],
)
def test_auto_says_why_it_takes_software(gpu, tmp_path, options, size, reason):
    path = make(tmp_path / "a.mp4", options, size=size)
    reader = lm.VideoReader(path, gpu)
    assert (reader.decoder, len(list(reader))) == ("software", 12)
    assert reason in reader.why_not_nvdec
    with pytest.raises(lm.UnavailableError, match=reason):
        lm.VideoReader(path, gpu, decoder="nvdec")


def assert_near(found, expected):
    assert found.device.startswith("cuda")
    found, expected = found.numpy().astype(int), expected.numpy()
    assert found.shape == expected.shape
    assert np.abs(found - expected).mean() < 2


def test_jpeg_files_are_those_of_imread(gpu, test_data):
    paths = sorted([*test_data.glob("formats/exif/*.jpg"), *test_data.glob("stereo/*/*.jpg")])
    paths.append(test_data / "stereo/teddy/disp.png")
    decoder = lm.JpegDecoder(gpu)
    for path, image in zip(paths, decoder.read(paths)):
        assert_near(image, lm.imread(path))
    assert (len(paths) > 12, decoder.decoded_on_cpu) == (True, 1)
    for path in test_data.glob("formats/jpeg/*.jpg"):
        assert decoder.read([path])[0].shape == lm.imread(path).shape
    whole = (test_data / "detect/astronaut.jpg").read_bytes()
    with pytest.raises(ValueError, match="cut short"):
        decoder.decode([whole, whole[:9000]])


@needs_ffmpeg
def test_mjpeg_and_folders_through_nvjpeg(gpu, tmp_path, test_data):
    clip = test_data / "video/vtest_192x144_mjpeg.avi"
    run(tmp_path, "run", clip, "-o", "a/", "--format", "jpg")
    for source in [clip, tmp_path / "a"]:
        reader = lm.VideoReader(source, gpu, decoder="nvjpeg")
        pairs = list(zip(reader, lm.VideoReader(source, "cpu")))
        for found, expected in pairs:
            assert_near(found.image, expected.image)
            assert found[1:] == expected[1:]
        assert (len(pairs), reader.decoder, reader.decoded_on_cpu) == (10, "nvjpeg", 0)
    assert (
        "nvjpeg"
        in run(tmp_path, "run", "a", "-o", "b", "--format", "png", "--decoder", "nvjpeg").stderr
    )
    assert_near(lm.imread(tmp_path / "b/000009.png").to(gpu), lm.imread(tmp_path / "a/000009.jpg"))
