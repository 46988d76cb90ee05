// Kernels as tutorials write them: packed rows, their own integer types, and no const.
typedef unsigned char uint8_t;
typedef unsigned long long uint64_t;

extern "C" __global__ void to_gray(uint8_t* input, uint8_t* output, int height, int width) {
    int x = blockIdx.x * blockDim.x + threadIdx.x;
    int y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x >= width || y >= height) return;
    int index = y * width + x;
    output[index] = (input[3 * index] + input[3 * index + 1] + input[3 * index + 2]) / 3;
}

template <typename T> __global__ void scale(T* values, float factor, uint64_t count) {
    uint64_t index = blockIdx.x * blockDim.x + threadIdx.x;
    if (index < count) values[index] *= factor * GAIN;
}

__global__ void reverse_row(const float* input, float* output, int width) {
    extern __shared__ float row[];
    for (int x = threadIdx.x; x < width; x += blockDim.x) row[x] = input[x];
    __syncthreads();
    for (int x = threadIdx.x; x < width; x += blockDim.x) output[x] = row[width - 1 - x];
}

__global__ void stray(uint8_t* image) { image[1ull << 46] = 1; }
