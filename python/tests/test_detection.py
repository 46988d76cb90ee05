"""HOG, cascades and the thinning of boxes beside OpenCV."""

from pathlib import Path

import cv2
import numpy as np
import pytest
from oracle_vision import contrib, read_gray

import lumat as lm

PEOPLE = "detect/hog_default_people_detector.txt"


def overlap(a, b):
    shared = np.prod(
        np.maximum(np.minimum(a[:2] + a[2:], b[:2] + b[2:]) - np.maximum(a[:2], b[:2]), 0)
    )
    return shared / (a[2] * a[3] + b[2] * b[3] - shared)


def assert_same_objects(found, expected):
    boxes = found.numpy()[:, :4]
    assert len(boxes) == len(expected) > 0
    assert all(max(overlap(own, other) for own in boxes) >= 0.7 for other in expected)


def people_detector():
    hog = contrib("HOGDescriptor")()
    hog.setSVMDetector(hog.getDefaultPeopleDetector())
    return hog


@pytest.mark.parametrize("flag", [cv2.IMREAD_COLOR_RGB, cv2.IMREAD_GRAYSCALE])
def test_hog_descriptors(test_data, device, flag):
    image = cv2.imread(str(test_data / "detect/pedestrians.jpg"), flag)[150:330, 350:501].copy()
    found = lm.hog_descriptor(lm.asimage(image).to(device), stride=16, padding=8).numpy()
    np.testing.assert_array_equal(found, lm.hog_descriptor(image, stride=16, padding=8))
    errors = np.abs(found.ravel() - people_detector().compute(image, (16, 16), (8, 8)))
    assert np.quantile(errors, 0.99) < 1e-3


@pytest.mark.parametrize(("stride", "padding", "scale"), [(8, 0, 1.05), (4, 8, 1.1)])
def test_people(test_data, device, stride, padding, scale):
    image = cv2.imread(str(test_data / "detect/pedestrians.jpg"))
    hog = lm.Hog(model=test_data / PEOPLE, stride=stride, padding=padding, scale=scale)
    found = hog(lm.asimage(image, color="bgr").to(device))
    assert found.tolist() == hog(lm.asimage(image, color="bgr")).tolist()
    expected, scores = people_detector().detectMultiScale(
        image, winStride=(stride,) * 2, padding=(padding,) * 2, scale=scale
    )
    assert_same_objects(found, expected)
    np.testing.assert_allclose(np.sort(found["score"]), np.sort(scores), atol=0.01)


@pytest.mark.parametrize("name", ["saved.xml", "saved.yml", "saved.json"])
def test_a_model_that_opencv_saved_or_an_array(tmp_path, test_data, name):
    people_detector().save(str(tmp_path / name))
    image = read_gray(test_data / "detect/pedestrians.jpg")[140:340, 340:520]
    expected = lm.hog(image, weights=np.loadtxt(test_data / PEOPLE)).numpy()
    assert len(expected) > 0
    np.testing.assert_allclose(lm.hog(image, model=tmp_path / name), expected, atol=1e-4)


@pytest.mark.parametrize("name", ["haarcascade_frontalface_alt2.xml", "lbpcascade_frontalface.xml"])
def test_faces(test_data, device, name):
    image, path = read_gray(test_data / "detect/astronaut.jpg"), test_data / "detect" / name
    found = lm.cascade(lm.asimage(image).to(device), model=path)
    assert found.tolist() == lm.cascade(image, model=path).tolist()
    assert_same_objects(found, contrib("CascadeClassifier")(str(path)).detectMultiScale(image))


def test_each_of_opencvs_cascades_hits_the_same_windows(test_data, device):
    image = cv2.resize(
        read_gray(test_data / "detect/astronaut.jpg")[40:200, 140:320], None, fx=0.7, fy=0.7
    )
    contrib("CascadeClassifier")
    counts = []
    for path in sorted(Path(cv2.data.haarcascades).glob("*.xml")):
        cascade = cv2.CascadeClassifier(str(path))
        hits = lm.cascade(lm.asimage(image).to(device), model=path, neighbors=0).numpy()[:, :4]
        ours, theirs = [
            {tuple(it) for it in boxes}
            for boxes in (hits, cascade.detectMultiScale(image, minNeighbors=0))
        ]
        assert len(ours ^ theirs) <= 2, path.name
        counts.append((len(ours & theirs), len(ours | theirs)))
    shared, either = np.sum(counts, axis=0)
    assert shared > 0.98 * either > 100


def test_grouping_and_suppression():
    random = np.random.default_rng(0)
    boxes = np.hstack(
        [random.integers(0, 300, (900, 2)), random.integers(15, 60, (900, 1)).repeat(2, 1)]
    )
    scores = random.random(900, np.float32)
    kept = lm.suppress_boxes(np.column_stack([boxes, scores]), overlap=0.4, min_score=0.2)
    np.testing.assert_array_equal(kept["score"], scores[cv2.dnn.NMSBoxes(boxes, scores, 0.2, 0.4)])
    expected, counts = contrib("groupRectangles")(boxes.tolist(), 1, 0.2)
    groups = lm.group_boxes(boxes)
    np.testing.assert_allclose(groups.numpy()[:, :4], expected, atol=1)
    np.testing.assert_array_equal(groups["count"], counts.ravel())
