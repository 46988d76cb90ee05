"""Counts the moving objects in each frame of a fixed camera: `count_moving.py VIDEO`."""

import sys

import lumat as lm

# The threshold drops shadows, opening drops specks, and closing joins the parts of an object.
find = lm.Pipeline(
    "mog2 | threshold value=200 | morphology operation=open size=3"
    " | morphology operation=close size=9 | connected_components min_area=100"
)
for frame in lm.VideoReader(sys.argv[1]):
    find(frame.image)
    print(f"{frame.timestamp:.2f} s: {len(find.results['components'])} moving")
