"""Semi-global matching from Python, and beside OpenCV's StereoSGBM."""

import pickle

import cv2
import numpy as np
import pytest
from test_block_matching import SCENES, errors, read_scene

import lumat as lm


@pytest.fixture
def views(device):
    return [view.to(device) for view in lm.sample_stereo_pair((160, 90))[:2]]


def test_the_class_and_the_function_agree_and_pickle(views):
    matcher = lm.StereoSgm(disparities=32)
    disparity = matcher(*views)
    assert isinstance(disparity, lm.Image)
    assert np.isfinite(disparity.numpy()).mean() > 0.8
    copy = pickle.loads(pickle.dumps(matcher))
    for other in lm.stereo_sgm(*views, disparities=32), copy(*views):
        np.testing.assert_array_equal(other.numpy(), disparity.numpy())
    step = lm.Pipeline("stereo_sgm right=@right disparities=32", right=views[1])
    np.testing.assert_array_equal(step(views[0]).numpy(), disparity.numpy())


def test_confidence_is_a_second_result_and_both_can_be_filled_in(views, device):
    matcher = lm.StereoSgm(disparities=32, confidence=True)
    expected = [image.numpy() for image in matcher(*views)]
    outs = [lm.empty((160, 90), dtype="f32", device=device) for _ in range(2)]
    matcher(*views, out=outs)
    np.testing.assert_array_equal([out.numpy() for out in outs], expected)
    assert lm.stereo_sgm(*views, disparities=32, out=outs[1]) is outs[1]
    np.testing.assert_array_equal(outs[1].numpy(), expected[0])
    with pytest.raises(ValueError, match="2 output"):
        matcher(*views, out=outs[0])


@pytest.mark.parametrize("scene", ["teddy", "motorcycle", "kitti2015_000046"])
def test_it_agrees_with_sgbm_misses_less_and_doubts_its_errors(device, test_data, scene):
    left, right, truth = read_scene(test_data / "stereo" / scene)
    count = SCENES[scene][0]
    sgbm = cv2.StereoSGBM.create(0, count, 5, 200, 800, 1, 0, 10, 100, 2, cv2.STEREO_SGBM_MODE_HH)
    grays = [cv2.cvtColor(view, cv2.COLOR_RGB2GRAY) for view in (left, right)]
    theirs = lm.disparity_from_x16(sgbm.compute(*grays))
    views = [lm.asimage(view).to(device) for view in (left, right)]
    ours, confidence = lm.stereo_sgm(*views, disparities=count, confidence=True)

    gaps = np.abs(ours.numpy() - theirs.numpy())[truth > 0]
    assert np.mean(gaps[~np.isnan(gaps)] <= 1) > 0.9
    assert errors(ours, truth)[0] < errors(theirs, truth)[0]

    given = (truth > 0) & np.isfinite(ours.numpy())
    is_wrong, rating = np.abs(ours.numpy() - truth)[given] > 2, confidence.numpy()[given]
    is_sure = rating > np.median(rating)
    assert is_wrong[is_sure].mean() < is_wrong[~is_sure].mean() / 2


def test_pairs_are_checked_and_disparity_is_scored(device):
    left, right, truth = (it.to(device) for it in lm.sample_stereo_pair())
    assert lm.check_stereo_pair(left, right) is None
    assert "unrectified" in lm.check_stereo_pair(left[6:], right[:-6])
    assert "swapped" in lm.check_stereo_pair(right, left, disparities=64)
    found = truth + 1
    found[:90] = truth[:90] + 3
    expected = {"bad_or_missing": 25, "bad_among_given": 25, "density": 100, "mean_error": 1.5}
    assert lm.disparity_errors(found, truth) == pytest.approx(expected)
