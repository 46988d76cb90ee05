// One kernel written in three ways.
#include "lumat/image.cuh"

__global__ void with_accessor(lumat::Image<const uchar> source, lumat::Image<uchar> target) {
    const auto [x, y] = lumat::thread_position();
    if (target.contains(x, y)) target.at(x, y) = 255 - source.at(x, y);
}

__global__ void with_pointers(const uchar* source, int source_pitch, uchar* target,
                              int target_pitch, unsigned width, unsigned height) {
    const int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x >= width || y >= height) return;
    (target + (long long)y * target_pitch)[x] = 255 - (source + (long long)y * source_pitch)[x];
}

__global__ void with_steps(cv::cuda::PtrStepSzb source, cv::cuda::PtrStep<uchar> target) {
    const auto [x, y] = lumat::thread_position();
    if (x < source.cols && y < source.rows) target(y, x) = 255 - source.data[y * source.step + x];
}
