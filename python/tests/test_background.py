"""Background subtraction beside OpenCV, on a real clip."""

import cv2
import numpy as np
import pytest
from oracle_vision import contrib

import lumat as lm


@pytest.fixture(params=["bgr", "gray"])
def frames(request, test_data):
    capture = cv2.VideoCapture(str(test_data / "video/vtest_384x288.mp4"))
    frames = [capture.read()[1] for _ in range(80)]
    return (
        frames
        if request.param == "bgr"
        else [cv2.cvtColor(it, cv2.COLOR_BGR2GRAY) for it in frames]
    )


def assert_masks_agree(ours, theirs, frames, device, rate):
    for frame in frames:
        mask = ours(lm.asimage(frame).to(device), rate=rate).numpy()
        assert np.mean(mask == theirs.apply(frame, learningRate=rate)) > 0.999
    assert 0.002 < np.mean(mask == 255) < 0.2


@pytest.mark.parametrize(
    ("history", "threshold", "shadows", "rate"),
    [(500, 16, True, -1), (20, 40, False, -1), (500, 16, True, 0.02)],
)
def test_mog2(frames, device, history, threshold, shadows, rate):
    ours = lm.Mog2(history=history, threshold=threshold, shadows=shadows)
    theirs = cv2.createBackgroundSubtractorMOG2(history, threshold, shadows)
    assert_masks_agree(ours, theirs, frames, device, rate)
    assert np.mean(cv2.absdiff(ours.background().numpy(), theirs.getBackgroundImage()) <= 1) > 0.999


@pytest.mark.parametrize("rate", [-1, 0.05])
def test_mog(frames, device, rate):
    assert_masks_agree(
        lm.Mog(), contrib("bgsegm").createBackgroundSubtractorMOG(), frames, device, rate
    )


def test_the_background_is_an_output_on_request(device):
    frame = lm.sample_picture((64, 48)).to(device)
    with pytest.raises(ValueError, match="no frame"):
        lm.Mog2().background()
    with pytest.raises(TypeError, match="makes an object to call on images"):
        lm.mog2(frame)
    subtract = lm.Mog2(background=True)
    subtract(frame[:9])
    subtract.reset()
    mask, background = subtract(frame)
    assert mask.numpy().shape == (48, 64)
    np.testing.assert_array_equal(background.numpy(), frame.numpy())
