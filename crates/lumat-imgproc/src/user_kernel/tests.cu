// Kernels in the styles that people bring. Each puts 255 - blue into one channel.
#include <opencv2/core/cuda.hpp>

#include "lumat/image.cuh"

extern "C" __global__ void packed(uint8_t* input, uint8_t* output, int height, int width) {
    const int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x >= width || y >= height) return;
    output[y * width + x] = 255 - input[3 * (y * width + x)];
    input[3 * (y * width + x)] = 0;
}

__global__ void stepped(uchar* dst, size_t nDstStep, const uchar3* src, size_t src_stride, int cols,
                        int rows, float top) {
    const int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x < cols && y < rows) dst[y * nDstStep + x] = top - src[y * src_stride + x].x;
}

__global__ void flat(const uchar* in, uchar* out, int numPixels, int channels) {
    const int index = blockIdx.x * blockDim.x + threadIdx.x;
    if (index < numPixels) out[index] = 255 - in[channels * index];
}

__global__ void for_gpu_mat(const cv::cuda::PtrStepSz<uchar3> src, cv::cuda::PtrStepSzb dst) {
    const auto [x, y] = lumat::thread_position();
    if (x < dst.cols && y < dst.rows) dst(y, x) = 255 - src(y, x).x;
}

template <class T>
__global__ void typed(lumat::Image<const uchar3> source, lumat::Image<T> target) {
    const auto [x, y] = lumat::thread_position();
    if (target.contains(x, y)) target.at(x, y) = 255 - source.at(x, y).x;
}

__global__ void in_place(cv::cuda::PtrStepSzb image) {
    const auto [x, y] = lumat::thread_position();
    if (x < image.cols && y < image.rows) image(y, x) = 255 - image(y, x);
}
