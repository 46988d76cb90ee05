// A frame and its central differences, with a thread for each pixel, margins included.
#include "flow.cuh"

__global__ void flow_gradients(Image<const f32> frame, Image<f32> target) {
    wait_for_earlier_kernels();
    const auto [x, y] = thread_position();
    if (x >= frame.width + MARGINS || y >= frame.height + MARGINS) return;
    const Planes<f32> planes(target, frame.width + MARGINS);
    const auto at = [&, x = x, y = y](int right, int down) {
        return frame.clamped(x - MARGIN + right, y - MARGIN + down);
    };
    planes.at(0, x, y) = at(0, 0);
    planes.at(1, x, y) = (at(1, 0) - at(-1, 0)) * 0.5f;
    planes.at(2, x, y) = (at(0, 1) - at(0, -1)) * 0.5f;
}
