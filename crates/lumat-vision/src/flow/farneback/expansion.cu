// The quadratic round each pixel. A block sums its tile's columns into shared memory, and a thread
// then sums along the row for a pixel. Loads from shared memory limit the speed.
#include "flow.cuh"

constexpr int THREADS = 256, TILE_WIDTH = 64, TILE_HEIGHT = 16;

struct Expansion {
    f32 taps[16][3];
    f32 of_linear, of_constant, of_square, of_product;
    u32 radius;
};

template <int RADIUS>
__global__ __launch_bounds__(THREADS) void expand(Image<const f32> frame, Expansion fit,
                                                  Image<f32> target) {
    constexpr int SPAN = TILE_WIDTH + 2 * RADIUS, ROWS = 4;
    __shared__ f32 even[TILE_HEIGHT][SPAN], odd[TILE_HEIGHT][SPAN], square[TILE_HEIGHT][SPAN];
    wait_for_earlier_kernels();
    const Position corner = corner_of<TILE_WIDTH, TILE_HEIGHT>(blockIdx.x, frame.width);
    for (int item = threadIdx.x; item < SPAN * TILE_HEIGHT / ROWS; item += THREADS) {
        const int x = item % SPAN, top = item / SPAN * ROWS;
        f32 column[ROWS + 2 * RADIUS];
#pragma unroll
        for (int y = 0; y < ROWS + 2 * RADIUS; ++y) {
            column[y] = frame.clamped(corner.x + x - RADIUS, corner.y + top + y - RADIUS);
        }
#pragma unroll
        for (int y = 0; y < ROWS; ++y) {
            f32 sums[3] = {column[y + RADIUS] * fit.taps[0][0]};
#pragma unroll
            for (int distance = 1; distance <= RADIUS; ++distance) {
                const f32 above = column[y + RADIUS - distance];
                const f32 below = column[y + RADIUS + distance];
                sums[0] += (above + below) * fit.taps[distance][0];
                sums[1] += (below - above) * fit.taps[distance][1];
                sums[2] += (above + below) * fit.taps[distance][2];
            }
            even[top + y][x] = sums[0], odd[top + y][x] = sums[1], square[top + y][x] = sums[2];
        }
    }
    __syncthreads();
    const Planes<f32> planes(target, frame.width);
    for (int item = threadIdx.x; item < TILE_WIDTH * TILE_HEIGHT; item += THREADS) {
        const int column = item % TILE_WIDTH + RADIUS, row = item / TILE_WIDTH;
        const int x = corner.x + column - RADIUS, y = corner.y + row;
        if (!frame.contains(x, y)) continue;
        const f32 middle = fit.taps[0][0];
        f32 constant = even[row][column] * middle, down = odd[row][column] * middle;
        f32 yy = square[row][column] * middle, across = 0, xx = 0, xy = 0;
#pragma unroll
        for (int distance = 1; distance <= RADIUS; ++distance) {
            const f32* tap = fit.taps[distance];
            const int left = column - distance, right = column + distance;
            constant += (even[row][left] + even[row][right]) * tap[0];
            across += (even[row][right] - even[row][left]) * tap[1];
            xx += (even[row][left] + even[row][right]) * tap[2];
            down += (odd[row][left] + odd[row][right]) * tap[0];
            xy += (odd[row][right] - odd[row][left]) * tap[1];
            yy += (square[row][left] + square[row][right]) * tap[0];
        }
        planes.at(0, x, y) = across * fit.of_linear;
        planes.at(1, x, y) = down * fit.of_linear;
        planes.at(2, x, y) = constant * fit.of_constant + xx * fit.of_square;
        planes.at(3, x, y) = constant * fit.of_constant + yy * fit.of_square;
        planes.at(4, x, y) = xy * fit.of_product;
    }
}
