// A linear resize with weights of 8 bits. A thread takes ROWS pixels of one column.
#include "vision.cuh"

constexpr int THREADS = 256, TILE_WIDTH = 64, ROWS = 4, TILE_HEIGHT = THREADS / TILE_WIDTH * ROWS;
constexpr int ONE = 256;

struct Taps {
    int first, weight;

    LUMAT_INLINE Taps(int index, f64 step) {
        const f64 place = step * (index + 0.5) - 0.5;
        first = place, weight = __double2int_rn((place - first) * ONE);
    }

    LUMAT_INLINE int blend(int a, int b) const { return a * (ONE - weight) + b * weight; }
};

template <class P>
__global__ __launch_bounds__(THREADS) void reduce_image(Image<const P> image, f64 step_across,
                                                        f64 step_down, Image<P> target) {
    wait_for_earlier_kernels();
    const Position corner = corner_of<TILE_WIDTH, TILE_HEIGHT>(blockIdx.x, target.width);
    const int x = corner.x + threadIdx.x % TILE_WIDTH,
              top = corner.y + threadIdx.x / TILE_WIDTH * ROWS;
    const Taps across(x, step_across);
    P pixels[ROWS];
#pragma unroll
    for (int row = 0; row < ROWS; ++row) {
        const Taps down(top + row, step_down);
        pixels[row] = each_channel<P>([&](int c) {
            const auto line = [&](int y) {
                return across.blend(image.clamped(across.first, y)[c],
                                    image.clamped(across.first + 1, y)[c]);
            };
            return (down.blend(line(down.first), line(down.first + 1)) + ONE * ONE / 2) >> 16;
        });
    }
#pragma unroll
    for (int row = 0; row < ROWS; ++row) {
        if (target.contains(x, top + row)) target.at(x, top + row) = pixels[row];
    }
}
