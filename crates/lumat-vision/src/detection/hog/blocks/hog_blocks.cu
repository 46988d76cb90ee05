// Histograms of 15 neighbouring blocks. A thread sums one column's 16 pixels into every bin, which
// needs no atomics. The columns are then summed through shared memory. Arithmetic limits the speed.
#include "vision.cuh"

constexpr int CELL = 8, BINS = 9, FEATURES = 4 * BINS, BLOCKS = 15, THREADS = CELL * (BLOCKS + 1);
constexpr f32 CLIP = 0.2f;

struct Weights {
    f32 of[2][2 * CELL];
};

LUMAT_INLINE constexpr bool reaches(int cell, int at) { return cell == 0 ? at < 12 : at >= 4; }

template <class P>
__global__ __launch_bounds__(THREADS) void hog_blocks(Image<const P> image, int left, int top,
                                                      bool gamma, Weights weights, int across,
                                                      Image<f32> target) {
    __shared__ f32 levels[256];
    // An odd pitch, so that features lie in different banks.
    __shared__ f32 columns[2 * BINS][THREADS + 1], sums[BLOCKS][FEATURES + 1], scales[BLOCKS][2];
    for (int level = threadIdx.x; level < 256; level += THREADS)
        levels[level] = gamma ? sqrtf(level) : level;
    wait_for_earlier_kernels();
    __syncthreads();
    const Position first = corner_of<BLOCKS, 1>(blockIdx.x, across);
    const int x = left + CELL * first.x + threadIdx.x, y = top + CELL * first.y;
    const int before = reflected(x - 1, image.width), own = reflected(x, image.width);
    const int after = reflected(x + 1, image.width);
    const P* rows[2 * CELL + 2];
#pragma unroll
    for (int row = 0; row < 2 * CELL + 2; ++row)
        rows[row] = image.row(reflected(y + row - 1, image.height));
    f32 bins[2][BINS] = {};
#pragma unroll
    for (int row = 0; row < 2 * CELL; ++row) {
        f32 gx, gy, square;
#pragma unroll
        for (int c = 0; c < P::CHANNELS; ++c) {
            const f32 dx = levels[rows[row + 1][after][c]] - levels[rows[row + 1][before][c]];
            const f32 dy = levels[rows[row + 2][own][c]] - levels[rows[row][own][c]];
            if (c == 0 || dx * dx + dy * dy > square) gx = dx, gy = dy, square = dx * dx + dy * dy;
        }
        const f32 magnitude = sqrtf(square);
        f32 place = degrees(gx, gy) * 0.05f - 0.5f;
        place += place < 0 ? BINS : place >= BINS ? -BINS : 0;
#pragma unroll
        for (int bin = 0; bin < BINS; ++bin) {
            const f32 distance = bin == 0 ? fminf(place, BINS - place) : fabsf(place - bin);
            const f32 vote = __saturatef(1 - distance) * magnitude;
            for (int cell = 0; cell < 2; ++cell) {
                if (reaches(cell, row)) bins[cell][bin] += vote * weights.of[cell][row];
            }
        }
    }
#pragma unroll
    for (int at = 0; at < 2 * BINS; ++at) columns[at][threadIdx.x] = bins[at / BINS][at % BINS];
    __syncthreads();
    for (int item = threadIdx.x; item < BLOCKS * 2 * BINS; item += THREADS) {
        const int block = item / (2 * BINS), feature = item % (2 * BINS);
        f32 cells[2] = {};
#pragma unroll
        for (int at = 0; at < 4 * CELL; ++at) {
            if (reaches(at % 2, at / 2))
                cells[at % 2] +=
                    columns[feature][CELL * block + at / 2] * weights.of[at % 2][at / 2];
        }
        sums[block][feature] = cells[0], sums[block][2 * BINS + feature] = cells[1];
    }
    __syncthreads();
    if (threadIdx.x < BLOCKS) {
        const f32* own = sums[threadIdx.x];
        f32 whole = 0, clipped = 0;
        for (int at = 0; at < FEATURES; ++at) whole += own[at] * own[at];
        const f32 scale = 1 / (sqrtf(whole) + 3.6f);
        for (int at = 0; at < FEATURES; ++at)
            clipped += fminf(own[at] * scale, CLIP) * fminf(own[at] * scale, CLIP);
        scales[threadIdx.x][0] = scale, scales[threadIdx.x][1] = 1 / (sqrtf(clipped) + 1e-3f);
    }
    __syncthreads();
    for (int item = threadIdx.x; item < BLOCKS * FEATURES; item += THREADS) {
        const int block = item % BLOCKS, feature = item / BLOCKS;
        if (first.x + block >= across) continue;
        target.at(feature * (target.width / FEATURES) + first.x + block, first.y) =
            fminf(sums[block][feature] * scales[block][0], CLIP) * scales[block][1];
    }
}
