"""OpenCV has none of these, so `test_realsense.py` checks them."""

CHECKED_ELSEWHERE = {
    "clip_depth",
    "color_depth",
    "decimate_depth",
    "depth_to_points",
    "fill_depth",
    "luma",
    "normals",
    "spatial_filter",
    "split_infrared",
    "temporal_filter",
}
