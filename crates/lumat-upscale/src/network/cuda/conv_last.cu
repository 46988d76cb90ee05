// Layer 7, from each pixel's products with every tap, as [dy][dx][cell y][cell x][colour]. A block
// copies its patch to shared memory, and a thread adds up one cell of STRIDE x STRIDE output
// pixels. Its loads limit it.
//
//   STRIDE 1: a 3x3 convolution.
//   STRIDE 2: a 4x4 transposed convolution, which is a 2x2 convolution whose cells start at -1.

#include "conv.cuh"

namespace lumat::conv {

// The products are (width + 2) x (height + 2) pixels of TAIL samples of type T, and the grid covers
// width + STRIDE - 1 by height + STRIDE - 1 cells. The picture starts `skip` pixels into the
// result. A picture of floats gets `share` of the result, added to what it holds if it `adds`.
template <class P, class T, int TAIL, int STRIDE, int TILE_HEIGHT>
__global__ void __launch_bounds__(WARP* TILE_HEIGHT)
    last_layer(const void* __restrict__ products, int width, int height,
               const f32* __restrict__ bias, int skip_x, int skip_y, f32 share, bool adds,
               Image<P> picture) {
    constexpr int THREADS = WARP * TILE_HEIGHT, COLORS = P::CHANNELS;
    constexpr int TAPS = STRIDE == 1 ? 3 : 2, CELL = STRIDE * STRIDE * COLORS;
    constexpr int PATCH_WIDTH = WARP + TAPS - 1, PATCH_HEIGHT = TILE_HEIGHT + TAPS - 1;
    // An odd number of words in a pixel spreads a warp over all banks.
    constexpr int PIECES = (TAPS * TAPS * CELL * sizeof(T) + 15) / 16, PITCH = 4 * PIECES + 1;
    constexpr int COUNT = PATCH_HEIGHT * PATCH_WIDTH * PIECES,
                  TURNS = (COUNT + THREADS - 1) / THREADS;
    __shared__ u32 patch[PATCH_HEIGHT * PATCH_WIDTH * PITCH];
    const int x0 = blockIdx.x * WARP, y0 = blockIdx.y * TILE_HEIGHT;

    uint4 loaded[TURNS];
    UNROLL for (int turn = 0; turn < TURNS; ++turn) {
        const int i = min(turn * THREADS + int(threadIdx.x), COUNT - 1), place = i / PIECES;
        const int x = min(x0 + place % PATCH_WIDTH, width + 1);
        const int y = min(y0 + place / PATCH_WIDTH, height + 1);
        loaded[turn] =
            ((const uint4*)((const T*)products + u64(y * (width + 2) + x) * TAIL))[i % PIECES];
    }
    UNROLL for (int turn = 0; turn < TURNS; ++turn) {
        const int i = turn * THREADS + threadIdx.x;
        u32* to = patch + i / PIECES * PITCH + i % PIECES * 4;
        const uint4 piece = loaded[turn];
        if (i < COUNT) to[0] = piece.x, to[1] = piece.y, to[2] = piece.z, to[3] = piece.w;
    }
    __syncthreads();

    const int cell_x = threadIdx.x % WARP, cell_y = threadIdx.x / WARP;
    UNROLL for (int j = 0; j < CELL; ++j) {
        f32 sum = bias[j % COLORS];
        UNROLL for (int tap = 0; tap < TAPS * TAPS; ++tap) {
            const u32* pixel =
                patch + ((cell_y + tap / TAPS) * PATCH_WIDTH + cell_x + tap % TAPS) * PITCH;
            const int column = tap * CELL + j;
            sum += is_same<T, f32> ? __uint_as_float(pixel[column])
                                   : to_f32(f16{u16(pixel[column / 2] >> column % 2 * 16)});
        }
        const int x = (x0 + cell_x - 1) * STRIDE + 1 + j / COLORS % STRIDE - skip_x;
        const int y = (y0 + cell_y - 1) * STRIDE + 1 + j / COLORS / STRIDE - skip_y;
        if (!picture.contains(x, y)) continue;
        auto& sample = picture.at(x, y)[j % COLORS];
        if constexpr (is_same<typename P::Sample, u8>) {
            sample = saturate<u8>(255 * sum);
        } else {
            sample = (adds ? sample : 0) + share * sum;
        }
    }
}

} // namespace lumat::conv
