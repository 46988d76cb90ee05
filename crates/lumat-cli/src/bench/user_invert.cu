// One inversion kernel as a user would write it, twice, to show that the accessor costs nothing.
// A thread does one pixel, so both are limited by the number of threads and not by memory.
#include "lumat/image.cuh"

__global__ void raw(const unsigned char* source, int source_step, unsigned char* target,
                    int target_step, int width, int height) {
    const int x = blockIdx.x * blockDim.x + threadIdx.x;
    const int y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x >= width || y >= height) return;
    target[(long long)y * target_step + x] = 255 - source[(long long)y * source_step + x];
}

__global__ void accessor(lumat::Image<const unsigned char> source,
                         lumat::Image<unsigned char> target) {
    const auto [x, y] = lumat::thread_position();
    if (target.contains(x, y)) target.at(x, y) = 255 - source.at(x, y);
}
