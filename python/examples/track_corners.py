"""Draws the trails of corners: `track_corners.py VIDEO OUTPUT`."""

import sys

import lumat as lm

reader, track = lm.VideoReader(sys.argv[1]), lm.TrackCorners(count=300)
trails = lm.zeros(reader.size, channels=3, device=lm.default_device())
with lm.VideoWriter(sys.argv[2], fps=reader.fps) as writer:
    for frame in reader:
        trails = lm.draw_lines(trails * 0.9, track(frame.image), thickness=2)
        writer.write(frame.image + trails)
