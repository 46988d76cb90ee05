"""Your own kernel on a camera, in a window: `camera_kernel.py [CAMERA or VIDEO]`. q quits."""

import sys

import lumat as lm

SOURCE = """
extern "C" __global__ void posterize(const unsigned char* in, unsigned char* out, int h, int w) {
    const int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x >= w || y >= h) return;
    for (int i = 3 * (y * w + x); i < 3 * (y * w + x + 1); ++i) out[i] = in[i] / 64 * 85;
}
"""

kernel = lm.Kernel(SOURCE, "posterize")
camera = lm.VideoReader(sys.argv[1] if sys.argv[1:] else 0, "cuda", live=True)
out = lm.empty(camera.size, channels=3, device="cuda")
for frame in camera:
    kernel(frame.image, out, out.height, out.width)
    lm.imshow("posterized", out)
    if lm.wait_key(1) == ord("q"):
        break
