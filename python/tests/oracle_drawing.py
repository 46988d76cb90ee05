"""Drawing has no picture to start from, so `test_drawing.py` checks it."""

CHECKED_ELSEWHERE = {"draw_boxes", "draw_circles", "draw_lines", "draw_points"}
