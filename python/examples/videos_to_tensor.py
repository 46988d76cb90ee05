"""Several videos to one batch for a detector: `videos_to_tensor.py A.mp4 B.mp4 ...`."""

import sys

import lumat as lm

# Frames are RGB, so videos of any size and colour space can share a batch.
readers = [lm.VideoReader(name) for name in sys.argv[1:]]
for frames in zip(*readers):
    batch, placements = lm.preprocess([frame.image for frame in frames], size=(640, 640))
    # torch.from_dlpack(batch) goes to the network, and placements take its boxes back.
    print(f"{frames[0].timestamp:.2f} s: {batch.shape}")
