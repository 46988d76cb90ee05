// The layers in fp32, on any GPU.

#include "conv.cuh"

namespace lumat::conv {

// A thread finds four channels of one pixel; its stores limit it. Weights are
// [dy][dx][colour][OUTPUTS], and pixel (0, 0) reads from (left, top) of the enlarged picture.
template <class P, int OUTPUTS>
__global__ void first_layer_float(Image<const P> picture, int zoom_bits, int left, int top,
                                  const float4* __restrict__ weights,
                                  const float4* __restrict__ bias, void* output, int width,
                                  int height) {
    constexpr int QUADS = OUTPUTS / 4;
    const auto [column, y] = thread_position();
    const int x = column / QUADS, quad = column % QUADS;
    if (x >= width || y >= height) return;
    float4 sum = {};
    UNROLL for (int tap = 0; tap < 9; ++tap) {
        const P pixel = enlarged(picture, zoom_bits, left + x + tap % 3, top + y + tap / 3);
        UNROLL for (int c = 0; c < P::CHANNELS; ++c) {
            const f32 level = level_of(pixel[c]);
            const float4 w = weights[(tap * P::CHANNELS + c) * QUADS + quad];
            sum = {fmaf(level, w.x, sum.x), fmaf(level, w.y, sum.y), fmaf(level, w.z, sum.z),
                   fmaf(level, w.w, sum.w)};
        }
    }
    const float4 b = bias[quad];
    const auto finish = [](f32 sum, f32 bias) { return leaky(fmaf(sum, 1.f / 255, bias)); };
    ((float4*)output)[u64(y * width + x) * QUADS + quad] = {finish(sum.x, b.x), finish(sum.y, b.y),
                                                            finish(sum.z, b.z), finish(sum.w, b.w)};
}

constexpr int TILE = 16, RUN = 8, CHUNK = 8;
// With this pitch, the 16-byte loads of eight rows fall in different banks.
constexpr int PITCH = 20;

// A block takes a tile and COLUMNS of its channels, a warp 8 of those, and a thread a run of 8
// pixels. Arithmetic limits it. Weights are [dy][dx][INPUTS][OUTPUTS].
//
// With a SIDE of 3 this is one of layers 2 to 6. With 1 it is the tail, which has no bias or ReLU.
template <int INPUTS, int OUTPUTS, int SIDE, int COLUMNS>
__global__ void __launch_bounds__(WARP* COLUMNS / 8, 128 / COLUMNS)
    convolve_float(const void* __restrict__ input, const f32* __restrict__ weights,
                   const f32* __restrict__ bias, void* __restrict__ output, int width, int height) {
    constexpr int THREADS = WARP * COLUMNS / 8, PATCH = TILE + SIDE - 1, TAPS = SIDE * SIDE;
    constexpr int PASSES = OUTPUTS / COLUMNS;
    __shared__ __align__(16) f32 patch[CHUNK][PATCH][PITCH];
    __shared__ __align__(16) f32 slab[TAPS * CHUNK][COLUMNS];
    // The passes over a tile are neighbours, so that its pixels stay in the cache.
    const int x0 = blockIdx.x / PASSES * TILE, y0 = blockIdx.y * TILE;
    const int first = blockIdx.x % PASSES * COLUMNS, mine = threadIdx.x / WARP * 8;
    const int row = threadIdx.x % TILE, left = threadIdx.x % WARP / TILE * RUN;

    f32 sums[RUN][8];
    UNROLL for (int i = 0; i < RUN * 8; ++i) {
        sums[i / 8][i % 8] = SIDE == 1 ? 0 : bias[first + mine + i % 8];
    }
    for (int chunk = 0; chunk < INPUTS; chunk += CHUNK) {
        __syncthreads();
        for (int i = threadIdx.x; i < PATCH * PATCH * CHUNK / 4; i += THREADS) {
            const int k = i % (CHUNK / 4) * 4, place = i / (CHUNK / 4);
            const int px = place % PATCH, py = place / PATCH;
            const int x = min(x0 + px, width + SIDE - 2), y = min(y0 + py, height + SIDE - 2);
            const f32* pixel = (const f32*)input + u64(y * (width + SIDE - 1) + x) * INPUTS;
            const float4 four = *(const float4*)(pixel + chunk + k);
            patch[k][py][px] = four.x, patch[k + 1][py][px] = four.y;
            patch[k + 2][py][px] = four.z, patch[k + 3][py][px] = four.w;
        }
        for (int i = threadIdx.x; i < TAPS * CHUNK * COLUMNS / 4; i += THREADS) {
            const int column = i % (COLUMNS / 4) * 4, k = i / (COLUMNS / 4);
            const f32* from = weights + (k / CHUNK * INPUTS + chunk + k % CHUNK) * OUTPUTS + first;
            *(float4*)&slab[k][column] = *(const float4*)(from + column);
        }
        __syncthreads();
#pragma unroll 2
        for (int k = 0; k < CHUNK; ++k) {
            UNROLL for (int dy = 0; dy < SIDE; ++dy) {
                f32 pixels[RUN + SIDE - 1];
                UNROLL for (int i = 0; i < RUN + SIDE - 1; ++i) pixels[i] =
                    patch[k][row + dy][left + i];
                UNROLL for (int dx = 0; dx < SIDE; ++dx) {
                    UNROLL for (int c = 0; c < 8; ++c) {
                        const f32 weight = slab[(dy * SIDE + dx) * CHUNK + k][mine + c];
                        UNROLL for (int i = 0; i < RUN; ++i) {
                            sums[i][c] = fmaf(pixels[i + dx], weight, sums[i][c]);
                        }
                    }
                }
            }
        }
    }

    UNROLL for (int i = 0; i < RUN; ++i) {
        const int x = x0 + left + i, y = y0 + row;
        if (x >= width || y >= height) break;
        f32* to = (f32*)output + u64(y * width + x) * OUTPUTS + first + mine;
        const auto at = [&](int c) { return SIDE == 1 ? sums[i][c] : leaky(sums[i][c]); };
        *(float4*)to = {at(0), at(1), at(2), at(3)};
        *(float4*)(to + 4) = {at(4), at(5), at(6), at(7)};
    }
}

} // namespace lumat::conv
