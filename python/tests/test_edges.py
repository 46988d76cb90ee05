"""Connected components beside OpenCV's."""

import cv2
import numpy as np
import pytest

import lumat as lm


@pytest.mark.parametrize("connectivity", [4, 8])
@pytest.mark.parametrize("min_area", [1, 10])
def test_components_of_a_photograph(device, test_data, connectivity, min_area):
    gray = cv2.imread(str(test_data / "stereo/aloe/left.jpg"), cv2.IMREAD_GRAYSCALE)
    mask = gray * (gray > 150)
    _, labels, boxes, centers = cv2.connectedComponentsWithStatsWithAlgorithm(
        mask, connectivity, cv2.CV_32S, cv2.CCL_SAUF
    )
    kept = boxes[:, cv2.CC_STAT_AREA] >= min_area
    kept[0] = False
    numbers = np.cumsum(kept) * kept
    assert kept.sum() > 100

    found, components = lm.connected_components(
        lm.asimage(mask).to(device), connectivity=connectivity, min_area=min_area
    )
    np.testing.assert_array_equal(found.numpy(), numbers[labels])
    rows = np.column_stack([numbers, boxes, centers])[kept]
    np.testing.assert_array_equal(components.numpy(), rows)
