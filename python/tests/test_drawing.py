"""Drawing beside OpenCV's, a figure at a time."""

from __future__ import annotations

import cv2
import numpy as np
import pytest

import lumat as lm

SIDE, COLOR = 96, (255, 40, 7)


def blank():
    return np.zeros((SIDE, SIDE, 3), np.uint8)


def random_rows(*ranges):
    random = np.random.default_rng(0)
    return [[int(random.integers(*span)) for span in ranges] for _ in range(60)]


def drawn(function, row, device, **options):
    return function(lm.asimage(blank()).to(device), [row], color=COLOR, **options).numpy()


@pytest.mark.parametrize("fill", [False, True])
def test_boxes(device, fill):
    for row in random_rows((-20, SIDE), (-20, SIDE), (1, 70), (1, 70)):
        expected = cv2.rectangle(blank(), row, COLOR, -1 if fill else 1)
        np.testing.assert_array_equal(drawn(lm.draw_boxes, row, device, fill=fill), expected)


def test_lines(device):
    for row in random_rows(*[(0, SIDE)] * 4) + random_rows(*[(0, 6)] * 4):
        expected = cv2.line(blank(), row[:2], row[2:], COLOR)
        np.testing.assert_array_equal(drawn(lm.draw_lines, row, device), expected)


def test_thick_lines_are_the_pixels_within_half_the_thickness(device):
    places = np.dstack(np.mgrid[:SIDE, :SIDE][::-1])
    for row in random_rows(*[(-20, SIDE + 20)] * 4):
        start, step = np.array(row[:2]), np.subtract(row[2:], row[:2])
        nearest = np.clip((places - start) @ step / (step @ step), 0, 1)[..., None] * step
        distance = np.linalg.norm(places - start - nearest, axis=2)
        found = drawn(lm.draw_lines, row, device, thickness=5)[..., 0] > 0
        assert found[distance < 2.4999].all()
        assert not found[distance > 2.5001].any()


@pytest.mark.parametrize("fill", [False, True])
def test_circles(device, fill):
    for row in random_rows((-10, SIDE), (-10, SIDE), (0, 60)):
        expected = cv2.circle(blank(), row[:2], row[2], COLOR, -1 if fill else 1)
        np.testing.assert_array_equal(drawn(lm.draw_circles, row, device, fill=fill), expected)


def test_points_in_the_shape_that_opencv_gives_them(device):
    points, expected = np.float32([[[3, 4]], [[50.2, 95]]]), blank()
    for centre in [(3, 4), (50, 95)]:
        cv2.circle(expected, centre, 2, (0, 255, 0), -1)
    canvas = lm.asimage(blank()).to(device)
    np.testing.assert_array_equal(lm.draw_points(canvas, points).numpy(), expected)
    assert not lm.draw_points(canvas, []).numpy().any()
