"""Optical flow beside OpenCV and ground truth, and its files."""

import struct

import cv2
import numpy as np
import pytest
from oracle_vision import contrib, read_gray

import lumat as lm


@pytest.fixture(params=["rubberwhale", "tsukuba"])
def scene(request, test_data):
    """Two frames, and the true flow."""
    if request.param == "rubberwhale":
        folder = test_data / "flow/rubberwhale"
        truth = lm.read_flow(folder / "flow10.flo").numpy()
        return read_gray(folder / "frame10.png"), read_gray(folder / "frame11.png"), truth
    folder = test_data / "stereo/tsukuba"
    shift = -lm.read_disparity(folder / "disp.png", scale=16).numpy()
    return (
        read_gray(folder / "left.png"),
        read_gray(folder / "right.png"),
        np.dstack([shift, 0 * shift]),
    )


def error(flow, truth):
    return np.nanmean(np.linalg.norm(flow - truth, axis=-1))


def on(device, *arrays):
    return [lm.asimage(array).to(device) for array in arrays]


@pytest.mark.parametrize(
    ("options", "theirs"),
    [
        ({}, (0.5, 5, 13, 10, 5, 1.1, 0)),
        (
            {"levels": 3, "window": 15, "iterations": 3, "poly_sigma": 1.2},
            (0.5, 3, 15, 3, 5, 1.2, 0),
        ),
        (
            {
                "scale": 0.8,
                "window": 25,
                "iterations": 3,
                "poly_n": 7,
                "poly_sigma": 1.5,
                "gaussian": True,
            },
            (0.8, 5, 25, 3, 7, 1.5, cv2.OPTFLOW_FARNEBACK_GAUSSIAN),
        ),
    ],
)
def test_farneback(scene, device, options, theirs):
    first, second, truth = scene
    flow = lm.FlowFarneback(**options)(*on(device, first, second)).numpy()
    expected = cv2.calcOpticalFlowFarneback(first, second, None, *theirs)
    assert flow.dtype == np.float32
    assert error(flow, truth) <= 1.05 * error(expected, truth)
    assert np.median(np.abs(flow - expected)) < 0.01


def test_tvl1(scene, device):
    first, second, truth = scene
    flow = lm.flow_tvl1(*on(device, first, second)).numpy()
    np.testing.assert_array_equal(flow, lm.flow_tvl1(first, second).numpy())
    expected = contrib("optflow").DualTVL1OpticalFlow_create().calc(first, second, None)
    assert error(flow, truth) <= 1.05 * error(expected, truth)


def test_dense_lucas_kanade(scene, device):
    first, second, truth = scene
    flow = lm.flow_dense_lk(*on(device, first, second)).numpy()
    points = np.float32(np.dstack(np.indices(first.shape)[::-1])[::3, ::3])
    moved = cv2.calcOpticalFlowPyrLK(first, second, points.reshape(-1, 2), None, winSize=(13, 13))[
        0
    ]
    expected = moved.reshape(points.shape) - points
    assert error(flow[::3, ::3], truth[::3, ::3]) <= 1.05 * error(expected, truth[::3, ::3])


@pytest.mark.parametrize("window", [(21, 21), (15, 9)])
def test_sparse_lucas_kanade(scene, device, window):
    first, second, truth = scene
    points = cv2.goodFeaturesToTrack(first, 1000, 0.01, 5)
    found = lm.flow_sparse_lk(*on(device, first, second), points, window=window)
    expected, status, errors = cv2.calcOpticalFlowPyrLK(first, second, points, None, winSize=window)
    points, expected, moved = points[:, 0], expected[:, 0], found.numpy()[:, :2]
    assert np.mean(found["found"] == status.ravel()) > 0.99
    assert np.mean(np.linalg.norm(moved - expected, axis=1) < 0.01) > 0.9
    assert np.median(np.abs(found["error"] - errors.ravel())) < 0.05
    truth = truth[points[:, 1].astype(int), points[:, 0].astype(int)]
    assert error(moved - points, truth) <= 1.05 * error(expected - points, truth)


def test_an_object_takes_frames_one_by_one_and_a_function_cannot(device):
    picture = lm.sample_picture((200, 120)).to(device)
    first, second, flow = picture[:, 2:], picture[:, :-2], lm.FlowFarneback()
    assert not flow(first).numpy().any()
    np.testing.assert_array_equal(flow(second).numpy(), lm.flow_farneback(first, second).numpy())
    with pytest.raises(TypeError, match="needs two frames"):
        lm.flow_farneback(first)
    tracker = lm.TrackCorners()
    tracks = [tracker(frame) for frame in (first, second)][1]
    assert np.median(tracks["x2"] - tracks["x1"]) == pytest.approx(2, abs=0.01)


def test_a_left_out_frame_is_made_again(device):
    picture = lm.sample_picture((320, 200))
    first, middle, last = [
        picture[step : 180 + step, 3 * step : 300 + 3 * step].to(device) for step in range(3)
    ]
    flow = lm.FlowFarneback()
    made = lm.interpolate_frames(flow(first, last), first, last, flow(last, first))
    assert (
        cv2.PSNR(made.numpy(), middle.numpy()) > 35 > cv2.PSNR(first.numpy(), middle.numpy()) + 10
    )


def test_files_are_those_of_opencv_and_kitti(tmp_path, device):
    flow = np.random.default_rng(0).normal(0, 30, (5, 7, 2)).astype(np.float32)
    flow[1, 2] = np.nan
    for name in ["a.flo", "a.png", "a.npy", "a.tiff"]:
        lm.write_flow(tmp_path / name, *on(device, flow))
        read = lm.read_flow(tmp_path / name).numpy()
        np.testing.assert_allclose(read, flow, rtol=0, atol=(name == "a.png") / 128)
    marked = np.nan_to_num(flow, nan=1e10)
    np.testing.assert_array_equal(cv2.readOpticalFlow(str(tmp_path / "a.flo")), marked)
    np.save(tmp_path / "marked.npy", marked.astype(np.float64))
    np.testing.assert_array_equal(lm.read_flow(tmp_path / "marked.npy").numpy(), flow)
    kitti = cv2.imread(str(tmp_path / "a.png"), cv2.IMREAD_UNCHANGED)
    assert kitti[0, 0].tolist() == [1, *np.rint(flow[0, 0, ::-1] * 64 + 2**15)]
    assert not kitti[1, 2].any()
    with pytest.raises(ValueError, match="under 512 pixels"):
        lm.write_flow(tmp_path / "b.png", flow * 100)


@pytest.mark.parametrize(
    ("rest", "cause"),
    [
        (b"\1", "cut short"),
        (struct.pack("<2i", 2, 2) + bytes(31), "cut short"),
        (struct.pack("<2i", -1, 2), "its size is -1x2"),
        (struct.pack("<2i", 0, 2), "no pixels"),
        (struct.pack("<2i", 2**31 - 1, 2**31 - 1), "past the limit"),
    ],
)
def test_a_damaged_flo_is_refused(tmp_path, rest, cause):
    (tmp_path / "a.flo").write_bytes(b"PIEH" + rest)
    with pytest.raises((ValueError, OSError), match=cause):
        lm.read_flow(tmp_path / "a.flo")
