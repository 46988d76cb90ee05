// A user's kernel for the samples of the `kernel` step.
__global__ void negative(const unsigned char* input, unsigned char* output, int width, int height) {
    const int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x < width && y < height) output[y * width + x] = 255 - input[y * width + x];
}
