"""Lays one photo over another, half transparent: `align_photos.py PHOTO REFERENCE OUTPUT`.

`lm.align_photo` does the first four steps in one call.
"""

import sys

import lumat as lm

photo, reference = (lm.color(lm.imread(name).to("auto"), to="rgb") for name in sys.argv[1:3])
(points, own), (its_points, theirs) = lm.orb(photo, count=2000), lm.orb(reference, count=2000)
matches = lm.match_descriptors(own, theirs, points, its_points, ratio=0.8)
inliers, homography = lm.find_homography(matches)
print(f"{len(inliers)} of {len(matches)} matches agree")
warped = lm.warp_perspective(photo, matrix=homography.numpy().reshape(3, 3), size=reference.size)
lm.imwrite(sys.argv[3], warped * 0.5 + reference * 0.5)
