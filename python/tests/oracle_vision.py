"""Motion, features and detection give lists, or remember frames, and have tests of their own."""

import cv2
import pytest

CHECKED_ELSEWHERE = {
    *["flow_farneback", "flow_dense_lk", "flow_tvl1", "flow_sparse_lk", "track_corners"],
    *["color_flow", "flow_to_kitti", "flow_from_kitti", "interpolate_frames", "mog", "mog2"],
    *["fast", "orb", "match_descriptors", "find_homography", "align_photo"],
    *["hog", "hog_descriptor", "cascade", "group_boxes", "suppress_boxes"],
}


def contrib(name):
    """A part of cv2 that only its contrib package has."""
    if not hasattr(cv2, name):
        pytest.skip(f"this cv2 has no {name}")
    return getattr(cv2, name)


def read_gray(path):
    return cv2.cvtColor(cv2.imread(str(path)), cv2.COLOR_BGR2GRAY)
