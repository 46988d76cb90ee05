// Iterations of windowed least squares. A block sums the terms of its tile's columns into shared
// memory. A thread then sums along the row, solves, and makes the pixel's next terms. The traffic
// of the planes limits the speed.
#include "flow.cuh"

constexpr int THREADS = 256, TILE_WIDTH = 64, TILE_HEIGHT = 16, TERMS = 5;
// How strongly a pixel of Lucas and Kanade's holds to its flow, as a squared gradient and as
// a share of its own.
constexpr f32 INERTIA = 0.25f, EDGE_INERTIA = 1e-3f;
constexpr f32 LEAST_DETERMINANT = 1e-3f;
// Along a straight edge the determinant cancels, and below this share of the trace's square it is
// only rounding.
constexpr f32 ROUNDING = 3e-6f;

struct Window {
    f32 weights[32];
};

// Quadratics near an edge were fitted to repeated pixels, and count for less.
LUMAT_INLINE f32 trust(int place, int length) {
    const auto side = [](int distance) {
        return distance < 2 ? 0.14f : distance < 5 ? 0.4472f : 1;
    };
    return side(place) * side(length - 1 - place);
}

template <bool IS_QUADRATIC> struct Frames {
    static constexpr int COUNT = IS_QUADRATIC ? 5 : 3, OFFSET = IS_QUADRATIC ? 0 : MARGIN;
    Planes<const f32> first, second;
    int width, height;

    LUMAT_INLINE Frames(Image<const f32> first, Image<const f32> second, int width, int height)
        : first(first, width + OFFSET * MARGINS), second(second, width + OFFSET * MARGINS),
          width(width), height(height) {}

    LUMAT_INLINE void write_terms(int x, int y, f32 u, f32 v, const Planes<f32>& terms) const {
        const f32 to_x = x + u, to_y = y + v, left = floorf(to_x), top = floorf(to_y);
        const bool stays = to_x >= 0 && to_x < width - 1 && to_y >= 0 && to_y < height - 1;
        const f32 across[] = {1 - (to_x - left), to_x - left};
        const f32 down[] = {1 - (to_y - top), to_y - top};
        f32 here[COUNT], there[COUNT];
#pragma unroll
        for (int plane = 0; plane < COUNT; ++plane) {
            there[plane] = here[plane] = first.at(plane, x + OFFSET, y + OFFSET);
        }
        if (stays) {
#pragma unroll
            for (int plane = 0; plane < COUNT; ++plane) {
                there[plane] = second.sample(plane, left + OFFSET, top + OFFSET, across, down);
            }
        }
        const auto write = [&](f32 xx, f32 xy, f32 yy, f32 right_x, f32 right_y) {
            terms.at(0, x, y) = xx, terms.at(1, x, y) = xy, terms.at(2, x, y) = yy;
            terms.at(3, x, y) = right_x, terms.at(4, x, y) = right_y;
        };
        if constexpr (IS_QUADRATIC) {
            const f32 half = trust(x, width) * trust(y, height) * 0.5f;
            const f32 xx = (here[2] + there[2]) * half, yy = (here[3] + there[3]) * half;
            const f32 xy = (here[4] + there[4]) * half * 0.5f;
            const f32 dx = (here[0] - there[0]) * half + (xx * u + xy * v);
            const f32 dy = (here[1] - there[1]) * half + (xy * u + yy * v);
            write(xx * xx + xy * xy, (xx + yy) * xy, yy * yy + xy * xy, xx * dx + xy * dy,
                  xy * dx + yy * dy);
        } else {
            const f32 half = stays ? 0.5f : 0;
            const f32 gx = (here[1] + there[1]) * half, gy = (here[2] + there[2]) * half;
            const f32 change = here[0] - there[0] + (gx * u + gy * v);
            const f32 hold = (gx * gx + gy * gy) * EDGE_INERTIA + INERTIA;
            write(gx * gx + hold, gx * gy, gy * gy + hold, gx * change + u * hold,
                  gy * change + v * hold);
        }
    }
};

template <bool IS_QUADRATIC>
__global__ void first_terms(Image<const f32> first, Image<const f32> second, Image<const Flow> flow,
                            Image<f32> terms) {
    wait_for_earlier_kernels();
    const auto [x, y] = thread_position();
    if (!flow.contains(x, y)) return;
    const Frames<IS_QUADRATIC> frames(first, second, flow.width, flow.height);
    frames.write_terms(x, y, flow.at(x, y)[0], flow.at(x, y)[1], {terms, flow.width});
}

template <int RADIUS> LUMAT_INLINE f32 weighted_sum(const f32* run, const Window& window) {
    f32 sum = run[RADIUS] * window.weights[0];
#pragma unroll
    for (int distance = 1; distance <= RADIUS; ++distance) {
        sum += (run[RADIUS - distance] + run[RADIUS + distance]) * window.weights[distance];
    }
    return sum;
}

template <bool IS_QUADRATIC, int RADIUS>
__global__ __launch_bounds__(THREADS, RADIUS <= 8 ? 4 : 2) void iterate(
    Image<const f32> first, Image<const f32> second, Image<const f32> terms, Window window,
    bool is_last, Image<f32> next, Image<Flow> flow) {
    constexpr int SPAN = TILE_WIDTH + 2 * RADIUS;
    __shared__ f32 columns[TERMS][TILE_HEIGHT][SPAN];
    wait_for_earlier_kernels();
    const int width = flow.width, height = flow.height;
    const Position corner = corner_of<TILE_WIDTH, TILE_HEIGHT>(blockIdx.x, width);
    const Planes<const f32> known(terms, width);
    for (int item = threadIdx.x; item < TERMS * SPAN; item += THREADS) {
        const int term = item / SPAN, column = item % SPAN;
        const int x = clamp_from_zero(corner.x + column - RADIUS, width - 1);
        f32 run[TILE_HEIGHT + 2 * RADIUS];
#pragma unroll
        for (int row = 0; row < TILE_HEIGHT + 2 * RADIUS; ++row) {
            run[row] = known.at(term, x, clamp_from_zero(corner.y + row - RADIUS, height - 1));
        }
#pragma unroll
        for (int row = 0; row < TILE_HEIGHT; ++row) {
            columns[term][row][column] = weighted_sum<RADIUS>(run + row, window);
        }
    }
    __syncthreads();
    const Frames<IS_QUADRATIC> frames(first, second, width, height);
    for (int item = threadIdx.x; item < TILE_WIDTH * TILE_HEIGHT; item += THREADS) {
        const int column = item % TILE_WIDTH, row = item / TILE_WIDTH;
        const int x = corner.x + column, y = corner.y + row;
        if (!flow.contains(x, y)) continue;
        f32 sums[TERMS];
#pragma unroll
        for (int term = 0; term < TERMS; ++term) {
            sums[term] = weighted_sum<RADIUS>(&columns[term][row][column], window);
        }
        const auto [xx, xy, yy, right_x, right_y] = sums;
        const f32 determinant = fmaxf(xx * yy - xy * xy, (xx + yy) * (xx + yy) * ROUNDING);
        const f32 scale = 1 / (IS_QUADRATIC ? determinant + LEAST_DETERMINANT : determinant);
        const f32 u = (yy * right_x - xy * right_y) * scale;
        const f32 v = (xx * right_y - xy * right_x) * scale;
        if (is_last) {
            flow.at(x, y) = {u, v};
        } else {
            frames.write_terms(x, y, u, v, {next, width});
        }
    }
}
