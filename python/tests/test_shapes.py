"""Lists of corners, lines, segments and circles beside OpenCV's."""

import cv2
import numpy as np
import pytest

import lumat as lm

PHOTOS = ["detect/astronaut.jpg", "features/graf1.png"]
DEGREE = np.pi / 180


@pytest.fixture(params=PHOTOS)
def gray(request, test_data):
    return cv2.imread(str(test_data / request.param), cv2.IMREAD_GRAYSCALE)


def find(operation, image, device, **options):
    """The rows of a whole list, which on a GPU must be the CPU's."""
    records = operation(lm.asimage(image).to(device), **options)
    assert records.omitted == 0
    if device != "cpu":
        np.testing.assert_array_equal(records.numpy(), operation(image, **options).numpy())
    return records.numpy()


def opencv_features(image, count=1000, quality=0.01, distance=0, mask=None, **options):
    points, responses = cv2.goodFeaturesToTrackWithQuality(
        image,
        count,
        quality,
        distance,
        mask,
        blockSize=options.get("block", 3),
        gradientSize=options.get("aperture", 3),
        useHarrisDetector=options.get("harris", False),
    )
    return np.column_stack([points.reshape(-1, 2), responses.ravel()])


def assert_same_features(found, expected):
    # Responses that are equal but for rounding may come in either order.
    assert len(found) == len(expected) > 50
    assert np.all(np.diff(found[:, 2]) <= 0)
    found, expected = (rows[np.lexsort(rows[:, :2].T)] for rows in (found, expected))
    np.testing.assert_array_equal(found[:, :2], expected[:, :2])
    np.testing.assert_allclose(found[:, 2], expected[:, 2], 0, 1e-5 * expected[:, 2].max())


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"count": 0, "distance": 7.5},
        {"count": 200, "distance": 2.5, "aperture": 5},
        {"harris": True, "quality": 0.02, "distance": 3, "block": 5},
    ],
    ids=str,
)
def test_features_of_a_photograph(device, gray, options):
    found = find(lm.good_features, gray, device, **options)
    assert_same_features(found, opencv_features(gray, **options))


def test_features_under_a_mask(device, gray):
    mask = cv2.circle(np.zeros_like(gray), (300, 200), 150, 7, cv2.FILLED)
    image, placed_mask = (lm.asimage(array).to(device) for array in (gray, mask))
    found = lm.good_features(image, mask=placed_mask, distance=5).numpy()
    assert_same_features(found, opencv_features(gray, distance=5, mask=mask))


def opencv_lines(edges, threshold, rho=1, theta=DEGREE, **limits):
    return cv2.HoughLinesWithAccumulator(edges, rho, theta, threshold, **limits).reshape(-1, 3)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"rho": 2, "theta": 0.3},
        {"rho": 0.7, "theta": 0.01},
        {"min_theta": -1, "max_theta": 1},
        {"max_theta": 2 * np.pi},
    ],
    ids=str,
)
def test_lines_of_a_photograph(device, gray, options):
    edges = cv2.Canny(gray, 100, 200)
    found = find(lm.hough_lines, edges, device, threshold=80, count=20000, **options)
    assert len(found) > 20
    np.testing.assert_array_equal(found[:, :3], opencv_lines(edges, 80, **options))


def painted(shape, segments, thickness=1):
    image = np.zeros(shape, np.uint8)
    for x1, y1, x2, y2 in np.asarray(segments, int):
        cv2.line(image, (x1, y1), (x2, y2), 255, thickness)
    return image


def opencv_segments(edges, threshold, length, gap):
    found = cv2.HoughLinesP(edges, 1, DEGREE, threshold, minLineLength=length, maxLineGap=gap)
    return found.reshape(-1, 4)


def distances(rows, others):
    """From each row to the nearest of the others, in the column that differs most."""
    return np.abs(np.asarray(rows)[:, None] - np.asarray(others)).max(axis=2).min(axis=1)


DRAWING = [[10, 20, 290, 20], [30, 5, 30, 190], [60, 40, 160, 140], [280, 50, 200, 180]]


def test_lines_of_a_drawing(device):
    edges = painted((200, 300), DRAWING)
    found = find(lm.hough_lines, edges, device, threshold=90)
    np.testing.assert_array_equal(found[:, :3], opencv_lines(edges, 90))
    np.testing.assert_allclose(found[:2, 3:], [[0, 20, 299, 20], [30, 0, 30, 199]], atol=1e-3)


def test_segments_of_a_drawing(device):
    edges = painted((200, 300), DRAWING)
    found = find(lm.hough_segments, edges, device, length=30)
    either_way = np.vstack([found, np.roll(found, 2, axis=1)])
    assert len(found) == len(DRAWING)
    assert distances(DRAWING, either_way).max() <= 2
    covered = painted(edges.shape, found, 3)
    assert covered[painted(edges.shape, opencv_segments(edges, 50, 30, 5)) > 0].all()


def test_segments_of_a_photograph_cover_those_of_opencv_and_lie_on_edges(device, gray):
    edges = cv2.Canny(gray, 100, 200)
    found = find(lm.hough_segments, edges, device, threshold=30, length=30, gap=3)
    theirs = painted(edges.shape, opencv_segments(edges, 30, 40, 3)) > 0
    assert theirs.sum() > 500
    assert np.mean(painted(edges.shape, found, 5)[theirs] > 0) > 0.9
    near_edges = cv2.dilate(edges, np.ones((3, 3), np.uint8)) > 0
    assert near_edges[painted(edges.shape, found) > 0].mean() > 0.95
    ends = found.astype(int).reshape(-1, 2)
    assert edges[ends[:, 1], ends[:, 0]].all()
    assert np.hypot(*(found[:, :2] - found[:, 2:]).T).min() >= 30


def with_discs(background, discs):
    y, x = np.indices(background.shape)
    for centre_x, centre_y, radius in discs:
        cover = 0.5 + 0.5 * np.tanh(radius - np.hypot(x - centre_x, y - centre_y))
        background = background + cover * (250 - background)
    return np.rint(background).astype(np.uint8)


def opencv_circles(image, threshold, min_radius, max_radius):
    found = cv2.HoughCircles(
        image, cv2.HOUGH_GRADIENT, 1, 20, None, 100, threshold, min_radius, max_radius
    )
    return found.reshape(-1, 3)


@pytest.mark.parametrize("seed", range(4))
def test_circles_of_a_drawing(device, seed):
    random = np.random.default_rng(seed)
    places = [(x, y) for x in (110, 330) for y in (110, 330)]
    discs = np.column_stack([places + random.random((4, 2)), random.uniform(10, 100, 4)])
    image = with_discs(np.full((440, 440), 30.0), discs)
    found = find(lm.hough_circles, image, device, max_radius=105)[:, :3]
    theirs = opencv_circles(image, 30, 0, 105)
    assert len(found) == len(theirs) == len(discs)
    assert distances(discs, found).max() <= 1
    assert distances(theirs, found).max() <= 3


def test_discs_on_a_photograph_come_before_its_doubtful_circles(device, gray):
    discs = [[100.3, 90.6, 41.0], [400.0, 120.5, 33.3], [300.7, 400.2, 47.5]]
    image = with_discs(0.6 * cv2.GaussianBlur(gray, (0, 0), 1.5), discs)
    found = find(lm.hough_circles, image, device, min_radius=10, max_radius=50)[:3, :3]
    assert distances(discs, found).max() <= 1
    assert distances(opencv_circles(image, 30, 10, 50)[:3], found).max() <= 3
