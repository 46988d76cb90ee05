// A file as it is written for OpenCV, launcher and all.
#include <cstdint>
#include <cuda_runtime.h>
#include <float.h>
#include <iostream>
#include <opencv2/core/cuda.hpp>
#include <opencv2/core/cuda/common.hpp>
#include <stdint.h>

using namespace cv;
using namespace std;

// All the constant memory that there is.
__constant__ std::uint8_t table[65536] = {1, 2, 3};

namespace project {
namespace {

__global__ void brighten(const cuda::PtrStepSz<uchar3> src, cv::cuda::PtrStepb dst, float gain) {
    const int x = blockIdx.x * blockDim.x + threadIdx.x;
    const int y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x < src.cols && y < src.rows && gain < FLT_MAX) {
        const uchar green = src(y, x).y;
        dst.ptr(y)[x] = saturate_cast<uchar>(std::abs(gain) * green + table[x]);
    }
}

} // namespace

void call(const cuda::GpuMat& src, cuda::GpuMat& dst, cudaStream_t stream) {
    const dim3 block(32, 8);
    brighten<<<dim3(divUp(src.cols, 32), divUp(src.rows, 8)), block, 0, stream>>>(src, dst, 2);
}

} // namespace project
