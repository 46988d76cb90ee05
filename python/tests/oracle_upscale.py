"""OpenCV has no waifu2x: see test_upscale.py."""

CHECKED_ELSEWHERE = {"upscale"}
