"""The RGB-D classes, on the sample."""

import pickle

import numpy as np
import pytest

import lumat as lm

SIZE = (96, 54)


def test_the_processor_gives_what_the_parts_do(device):
    (depth, color), calibration = lm.sample_rgbd_frames(SIZE), lm.sample_rgbd_calibration(SIZE)
    processor = lm.RgbdProcessor(calibration, device, color="bgr", max_distance=4, fill=None)
    frame = processor(depth.numpy(), color.numpy())
    processor(np.zeros_like(depth.numpy()))
    aligned = lm.Aligner(calibration).depth_to_color(lm.clip_depth(depth, min=0, max=4))
    assert (frame.depth.device, processor.camera) == (processor.device, calibration.color)
    np.testing.assert_array_equal(frame.depth.numpy(), aligned.numpy())
    np.testing.assert_array_equal(frame.color.numpy(), color.numpy()[..., ::-1])
    points = lm.depth_to_points(aligned, **calibration.color.options)
    np.testing.assert_array_equal(frame.points.numpy(), points.numpy())


@pytest.mark.parametrize("mapped", [False, True])
def test_downloaded_results_are_arrays(device, mapped):
    (depth, color), calibration = lm.sample_rgbd_frames(SIZE), lm.sample_rgbd_calibration(SIZE)
    processor = lm.RgbdProcessor(calibration, device, to="depth", download=True, mapped=mapped)
    expected = lm.Aligner(calibration).color_to_depth(depth, color)
    np.testing.assert_array_equal(np.asarray(processor(depth, color).color), expected.numpy())
    assert processor.is_mapped == (mapped and device != "cpu")


def test_depth_from_torch_is_read_in_order(gpu):
    torch = pytest.importorskip("torch")
    processor = lm.RgbdProcessor(lm.sample_rgbd_calibration(SIZE), gpu, to="depth")
    depth = torch.zeros(SIZE[::-1], dtype=torch.int16, device=gpu)
    for level in range(1, 6):
        torch.cuda._sleep(5_000_000)
        frame = processor(depth.fill_(level).view(torch.uint16))
        depth.zero_()
        assert (frame.depth.numpy() == level).all()


def test_points_can_be_left_out():
    processor = lm.RgbdProcessor(lm.sample_rgbd_calibration(SIZE), "cpu", points=None)
    assert processor(lm.sample_rgbd_frames(SIZE)[0]).points is None


def test_the_classes_pickle():
    depth, calibration = lm.sample_rgbd_frames(SIZE)[0], lm.sample_rgbd_calibration(SIZE)
    objects = (
        calibration,
        lm.Aligner(calibration),
        lm.RgbdProcessor(calibration, "cpu", decimation=2),
    )
    again, aligner, processor = pickle.loads(pickle.dumps(objects))
    assert again == calibration
    np.testing.assert_array_equal(aligner.depth_to_color(depth), objects[1].depth_to_color(depth))
    np.testing.assert_array_equal(processor(depth).depth, objects[2](depth).depth)


def test_a_wall_s_normals_face_the_camera(device):
    wall = lm.full(SIZE, 2000, dtype="u16", color="gray", device=device)
    points = lm.depth_to_points(wall, **lm.sample_rgbd_calibration(SIZE).depth.options)
    assert np.allclose(lm.normals(points).numpy(), [0, 0, -1])


def test_an_infrared_pair_splits():
    left, right = lm.split_infrared(np.uint8([[[1, 2], [3, 4]]]))
    assert (left.numpy().tolist(), right.numpy().tolist()) == ([[1, 3]], [[2, 4]])


def test_mistakes_are_explained():
    calibration = lm.sample_rgbd_calibration(SIZE)
    with pytest.raises(TypeError, match="decimation"):
        lm.RgbdProcessor(calibration, "cpu", decimate=2)
    with pytest.raises(ValueError, match="image size"):
        lm.RgbdCalibration.aligned(lm.Camera(calibration.depth.matrix))
    with pytest.raises(TypeError, match="a rotation and a translation"):
        lm.RgbdCalibration(calibration.depth, calibration.color, np.eye(3))


def test_a_pose_that_could_be_misread_is_refused():
    camera = lm.sample_rgbd_calibration(SIZE).depth
    with pytest.raises(ValueError, match="give a 3x3 matrix"):
        lm.RgbdCalibration(camera, camera, np.eye(3).ravel(), [0.015, 0, 0])
    with pytest.raises(ValueError, match="give it in metres"):
        lm.RgbdCalibration(camera, camera, np.eye(3), [15, 0, 0])
