"""Features, matches and homographies beside OpenCV."""

import pickle

import cv2
import numpy as np
import pytest
from oracle_vision import read_gray

import lumat as lm


@pytest.fixture
def graf(test_data):
    folder = test_data / "features"
    storage = cv2.FileStorage(str(folder / "H1to3p.xml"), cv2.FILE_STORAGE_READ)
    return (
        read_gray(folder / "graf1.png"),
        read_gray(folder / "graf3.png"),
        storage.getFirstTopLevelNode().mat(),
    )


def moved(points, homography):
    return cv2.perspectiveTransform(np.float64(points)[None], np.reshape(homography, (3, 3)))[0]


def count_correct(places, homography):
    return np.sum(np.linalg.norm(moved(places[:, :2], homography) - places[:, 2:], axis=1) < 3)


@pytest.mark.parametrize(
    ("threshold", "suppression"), [(10, True), (20, True), (0, True), (40, False)]
)
def test_fast(graf, device, threshold, suppression):
    image = graf[0][:333, :555]
    corners = lm.fast(
        lm.asimage(image).to(device), threshold=threshold, suppression=suppression
    ).numpy()
    expected = cv2.FastFeatureDetector_create(threshold, suppression).detect(image)
    np.testing.assert_array_equal(corners[:, :2], [it.pt for it in expected])
    if suppression:
        np.testing.assert_array_equal(corners[:, 2], [it.response for it in expected])


@pytest.mark.parametrize("count", [500, 2000])
def test_orb_has_as_many_correct_matches(graf, device, count):
    *images, truth = graf
    (first, own), (second, other) = [
        lm.orb(lm.asimage(it).to(device), count=count) for it in images
    ]
    matches = lm.match_descriptors(own, other, first, second, cross_check=True)
    (first, own), (second, other) = [
        cv2.ORB_create(count).detectAndCompute(it, None) for it in images
    ]
    expected = cv2.BFMatcher(cv2.NORM_HAMMING, crossCheck=True).match(own, other)
    places = np.array([first[it.queryIdx].pt + second[it.trainIdx].pt for it in expected])
    assert count_correct(matches.numpy()[:, 3:], truth) >= 0.9 * count_correct(places, truth)


def test_orb_descriptors_match_those_of_opencv(graf, device):
    keypoints, descriptors = lm.Orb()(lm.asimage(graf[0]).to(device))
    theirs, expected = cv2.ORB_create().detectAndCompute(graf[0], None)
    assert len(keypoints) == len(descriptors) == 500
    matches = cv2.BFMatcher(cv2.NORM_HAMMING).match(descriptors.numpy(), expected)
    pairs = [(keypoints[it.queryIdx], theirs[it.trainIdx], it.distance) for it in matches]
    same = [it for it in pairs if np.allclose((it[0]["x"], it[0]["y"]), it[1].pt, atol=0.01)]
    assert len(same) > 490
    assert np.median([bits for *_, bits in same]) <= 1
    assert np.median([abs(own["angle"] - other.angle) for own, other, _ in same]) < 0.2
    assert np.median([own["response"] / other.response for own, other, _ in same]) == pytest.approx(
        1, abs=0.01
    )
    assert all(own["size"] == pytest.approx(other.size) for own, other, _ in same)
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(descriptors)), descriptors.to("cpu"))


@pytest.mark.parametrize(
    ("norm", "theirs", "dtype", "radius"),
    [
        ("hamming", cv2.NORM_HAMMING, np.uint8, 112),
        ("l1", cv2.NORM_L1, np.uint8, 2000),
        ("l2", cv2.NORM_L2, np.float32, 450),
    ],
)
def test_matching(device, norm, theirs, dtype, radius):
    query, train = np.random.default_rng(0).integers(0, 256, (2, 300, 32)).astype(dtype)
    placed, matcher = [lm.asimage(it).to(device) for it in (query, train)], cv2.BFMatcher(theirs)
    for options, expected in [
        ({"k": 3}, matcher.knnMatch(query, train, 3)),
        ({"radius": radius}, matcher.radiusMatch(query, train, radius)),
        ({"cross_check": True}, [cv2.BFMatcher(theirs, crossCheck=True).match(query, train)]),
        (
            {"ratio": 0.95},
            [[a] for a, b in matcher.knnMatch(query, train, 2) if a.distance < 0.95 * b.distance],
        ),
    ]:
        rows = sorted((it.queryIdx, it.distance, it.trainIdx) for row in expected for it in row)
        found = lm.match_descriptors(*placed, norm=norm, **options).numpy()
        np.testing.assert_allclose(found[:, [0, 2, 1]], rows, rtol=1e-6)


def test_descriptors_are_filtered_as_arrays_even_to_none():
    keypoints, descriptors = lm.orb(lm.sample_picture((320, 200)))
    chosen = keypoints["level"] == 1
    matches = lm.match_descriptors(descriptors[chosen], descriptors, keypoints[chosen], keypoints)
    np.testing.assert_array_equal(matches["x1"], keypoints[chosen]["x"])
    assert len(matches) > 0 == len(lm.match_descriptors(descriptors[:0], descriptors))


def test_two_photos_are_aligned_as_well_as_by_opencv(graf, device):
    *images, truth = graf
    features = [lm.orb(it, count=2000) for it in images]
    matches = lm.match_descriptors(
        features[0][1], features[1][1], features[0][0], features[1][0], ratio=0.8
    )
    places = matches.numpy()[:, 3:]
    expected, mask = cv2.findHomography(places[:, :2], places[:, 2:], cv2.RANSAC, 3)
    inliers, homography = lm.find_homography(places)
    assert len(inliers) >= 0.95 * mask.sum()
    image, _, same = lm.align_photo(*[lm.asimage(it).to(device) for it in images])
    assert same == homography.tolist()
    assert image.size == (800, 640)

    grid = np.dstack(np.mgrid[100:700:50, 100:540:50]).reshape(-1, 2)
    ours, theirs = [
        np.linalg.norm(moved(grid, it) - moved(grid, truth), axis=1).mean()
        for it in (homography, expected)
    ]
    assert ours < max(1.5, 1.1 * theirs)
