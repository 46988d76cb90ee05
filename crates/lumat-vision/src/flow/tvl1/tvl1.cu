// TV-L1. In a batch of iterations, a thread keeps 2 by ROWS pixels in registers, and trades edges
// by shuffles and through shared memory. Each iteration spoils one more pixel round a block's tile,
// so tiles overlap. Arithmetic and the planes' traffic limit the speed about equally.
//
// The flow and the duals have two sides each, one read and one written. Only `Progress` knows
// which.
#include "flow.cuh"
#include "lumat/reduce.cuh"

constexpr int THREADS = 256, WARPS = THREADS / WARP, BATCH = 5;
constexpr f32 CHANGE_UNITS = 1 << 24, LARGEST_CHANGE = 7;
constexpr f32 LEAST_GRADIENT = 1.1920929e-7f;
// Keeps the argument of a square root above 0.
constexpr f32 TINY = 1e-20f;

struct Progress {
    u64 change;
    u32 arrivals, flow_side, dual_side, is_settled;
};

struct Steps {
    f32 longest_pull, theta, dual_step;
};

// The pointers to a `Progress` have no type, since the host keeps it in an image.
__global__ void start_level(Image<const Flow> flow, Image<f32> flows, Image<f32> duals,
                            void* progress) {
    wait_for_earlier_kernels();
    const auto [x, y] = thread_position();
    if (!flow.contains(x, y)) return;
    if (x == 0 && y == 0) *(Progress*)progress = {};
    for (int c = 0; c < 2; ++c) Planes<f32>(flows, flow.width).at(c, x, y) = flow.at(x, y)[c];
    for (int c = 0; c < 4; ++c) Planes<f32>(duals, flow.width).at(c, x, y) = 0;
}

__global__ void end_level(Image<const f32> flows, const void* progress, Image<Flow> flow) {
    wait_for_earlier_kernels();
    const auto [x, y] = thread_position();
    if (!flow.contains(x, y)) return;
    const Planes<const f32> planes(flows, flow.width);
    const int side = 2 * ((const Progress*)progress)->flow_side;
    flow.at(x, y) = {planes.at(side, x, y), planes.at(side + 1, x, y)};
}

// Keys' cubic, as steep as OpenCV's.
LUMAT_INLINE void cubic_weights(f32 t, f32 (&weights)[4]) {
    const f32 rest = 1 - t, bulge = t * rest * -0.75f;
    weights[0] = bulge * rest;
    weights[1] = (t * 1.25f - 2.25f) * t * t + 1;
    weights[2] = (rest * 1.25f - 2.25f) * rest * rest + 1;
    weights[3] = bulge * t;
}

__global__ void warp_frames(Image<const f32> first, Image<const f32> second, Image<const f32> flows,
                            Image<f32> linear, void* untyped) {
    wait_for_earlier_kernels();
    const auto [x, y] = thread_position();
    if (!first.contains(x, y)) return;
    Progress* progress = (Progress*)untyped;
    if (x == 0 && y == 0) progress->is_settled = false;
    const Planes<const f32> flow(flows, first.width), moved(second, first.width + MARGINS);
    const int side = 2 * progress->flow_side;
    const f32 u = flow.at(side, x, y), v = flow.at(side + 1, x, y), to_x = x + u, to_y = y + v;
    f32 there[3] = {};
    if (to_x >= 0 && to_x <= first.width - 1 && to_y >= 0 && to_y <= first.height - 1) {
        const f32 left = floorf(to_x), top = floorf(to_y);
        f32 across[4], down[4];
        cubic_weights(to_x - left, across), cubic_weights(to_y - top, down);
#pragma unroll
        for (int c = 0; c < 3; ++c) there[c] = moved.sample(c, left, top, across, down);
    }
    const Planes<f32> target(linear, first.width);
    target.at(0, x, y) = there[1], target.at(1, x, y) = there[2];
    target.at(2, x, y) = there[0] - (there[1] * u + there[2] * v) - first.at(x, y);
}

LUMAT_INLINE void order(f32& low, f32& high) {
    const f32 least = fminf(low, high);
    high = fmaxf(low, high), low = least;
}

// Neither the least nor the greatest of over half the values can be their median, so both make way
// for the next value.
template <int KEPT, int NEXT, int COUNT> LUMAT_INLINE f32 median_of(f32 (&values)[COUNT]) {
#pragma unroll
    for (int low = 0; low < KEPT / 2; ++low) order(values[low], values[KEPT - 1 - low]);
#pragma unroll
    for (int low = 1; low < (KEPT + 1) / 2; ++low) order(values[0], values[low]);
#pragma unroll
    for (int high = KEPT / 2; high < KEPT - 1; ++high) order(values[high], values[KEPT - 1]);
    if constexpr (NEXT == COUNT) {
        return values[1];
    } else {
        values[0] = values[NEXT];
        return median_of<KEPT - 1, NEXT + 1>(values);
    }
}

// A thread takes two pixels, one above the other. The rows that they share come first, so that the
// compiler does that part once.
template <int SIDE>
__global__ __launch_bounds__(THREADS) void median_of_flow(Image<f32> flows, int width,
                                                          void* untyped) {
    constexpr int RADIUS = SIDE / 2, COUNT = SIDE * SIDE, HEIGHT = 2 * WARPS;
    wait_for_earlier_kernels();
    Progress* progress = (Progress*)untyped;
    if (progress->is_settled) return;
    const int side = progress->flow_side, height = flows.height;
    const Planes<f32> planes(flows, width);
    for (u32 item = blockIdx.x;; item += gridDim.x) {
        const Position corner = corner_of<WARP, HEIGHT>(item / 2, width);
        if (corner.y >= height) break;
        const int c = item % 2, x = corner.x + lane(), y = corner.y + threadIdx.x / WARP * 2;
        if (x >= width || y >= height) continue;
        f32 upper[COUNT], lower[COUNT];
#pragma unroll
        for (int index = 0; index < COUNT; ++index) {
            const int column = clamp_from_zero(x + index % SIDE - RADIUS, width - 1);
            const auto at = [&](int row) {
                return planes.at(2 * side + c, column,
                                 clamp_from_zero(y + row - RADIUS, height - 1));
            };
            lower[index] = at(index / SIDE + 1);
            upper[index] = index / SIDE < SIDE - 1 ? lower[index] : at(0);
        }
        const f32 above = median_of<COUNT / 2 + 2, COUNT / 2 + 2>(upper);
        const f32 below = median_of<COUNT / 2 + 2, COUNT / 2 + 2>(lower);
        planes.at(2 * !side + c, x, y) = above;
        if (y + 1 < height) planes.at(2 * !side + c, x, y + 1) = below;
    }
    __syncthreads();
    if (threadIdx.x == 0 && arrives_last(&progress->arrivals)) {
        progress->arrivals = 0, progress->flow_side = !side;
    }
}

// 1 / x and the square root, rounded as ever, for x from 2^-100 to 2^100. The compiler's own take
// these steps too, but behind a branch for other numbers, which keeps it from interleaving pixels.
LUMAT_INLINE f32 inverse_of(f32 x) {
#if __CUDA_ARCH__ >= 900 && !defined(LUMAT_PORTABLE)
    f32 guess;
    asm("rcp.approx.ftz.f32 %0, %1;" : "=f"(guess) : "f"(x));
    return fmaf(guess, fmaf(-x, guess, 1), guess);
#else
    return 1 / x;
#endif
}

LUMAT_INLINE f32 root_of(f32 x) {
#if __CUDA_ARCH__ >= 900 && !defined(LUMAT_PORTABLE)
    f32 inverse;
    asm("rsqrt.approx.ftz.f32 %0, %1;" : "=f"(inverse) : "f"(x));
    const f32 guess = x * inverse;
    return fmaf(fmaf(-guess, guess, x), inverse * 0.5f, guess);
#else
    return sqrtf(x);
#endif
}

constexpr int ROWS = 4;
// Across it is even, so that pairs of pixels are aligned.
constexpr int HALO_X = BATCH + BATCH % 2, HALO_Y = BATCH;
constexpr int TILE_WIDTH = 2 * WARP - 2 * HALO_X, TILE_HEIGHT = WARPS * ROWS - 2 * HALO_Y;

template <bool IS_SET> struct Flag {
    static constexpr bool VALUE = IS_SET;
};

// One plane of a thread's pixels.
struct Patch {
    f32 at[ROWS][2];

    // Outside the frame it is 0, but for the padding after an odd width, which reaches nothing.
    template <class T>
    LUMAT_INLINE void load(const Planes<T>& planes, int plane, Position first, int width) {
#pragma unroll
        for (int row = 0; row < ROWS; ++row) {
            const int y = first.y + row;
            float2 pair = {};
            if (u32(first.x) < width && u32(y) < planes.image.height) {
                pair = *(const float2*)&planes.at(plane, first.x, y);
            }
            at[row][0] = pair.x, at[row][1] = first.x + 1 < width ? pair.y : 0;
        }
    }

    LUMAT_INLINE void store(const Planes<f32>& planes, int plane, Position first, u32 rows) const {
#pragma unroll
        for (int row = 0; row < ROWS; ++row) {
            if (rows >> row & 1) {
                *(float2*)&planes.at(plane, first.x, first.y + row) = {at[row][0], at[row][1]};
            }
        }
    }
};

__global__ __launch_bounds__(THREADS, 2) void iterate_batch(Image<const f32> linear,
                                                            Image<f32> flows, Image<f32> duals,
                                                            int width, Steps steps, int count,
                                                            u64 settled, void* untyped) {
    // Each warp's first row of flow, and its last row of duals down.
    __shared__ f32 tops[2][2][WARPS][WARP], bottoms[2][2][WARPS][WARP];
    wait_for_earlier_kernels();
    Progress* progress = (Progress*)untyped;
    if (progress->is_settled) return;
    const int flow_side = progress->flow_side, dual_side = progress->dual_side;
    const int height = linear.height, warp = threadIdx.x / WARP;
    const int above = max(warp - 1, 0), below = min(warp + 1, WARPS - 1);
    const Planes<const f32> of_linear(linear, width);
    const Planes<f32> of_flow(flows, width), of_duals(duals, width);
    u64 total_change = 0;
    for (u32 tile = blockIdx.x;; tile += gridDim.x) {
        const Position corner = corner_of<TILE_WIDTH, TILE_HEIGHT>(tile, width);
        if (corner.y >= height) break;
        const Position first = {corner.x - HALO_X + 2 * lane(), corner.y - HALO_Y + ROWS * warp};
        Patch gradient[2], difference, inverse, flow[2], across[2], down[2];
        difference.load(of_linear, 2, first, width);
#pragma unroll
        for (int c = 0; c < 2; ++c) {
            gradient[c].load(of_linear, c, first, width);
            flow[c].load(of_flow, 2 * flow_side + c, first, width);
            across[c].load(of_duals, 4 * dual_side + 2 * c, first, width);
            down[c].load(of_duals, 4 * dual_side + 2 * c + 1, first, width);
        }
        // A bit for each row that this thread writes.
        u32 own_rows = 0;
#pragma unroll
        for (int row = 0; row < ROWS; ++row) {
            const int y = first.y + row;
            own_rows |= (u32(y - corner.y) < TILE_HEIGHT && y < height) << row;
#pragma unroll
            for (int x = 0; x < 2; ++x) {
                const f32 gx = gradient[0].at[row][x], gy = gradient[1].at[row][x];
                const f32 square = gx * gx + gy * gy;
                inverse.at[row][x] = square > LEAST_GRADIENT ? -inverse_of(square) : 0;
            }
        }
        if (u32(first.x - corner.x) >= TILE_WIDTH || first.x >= width) own_rows = 0;

        const auto iterate = [&](auto is_last) {
#pragma unroll
            for (int index = 0; index < 4; ++index) {
                bottoms[index / 2][index % 2][warp][lane()] =
                    down[index / 2].at[ROWS - 1][index % 2];
            }
            __syncthreads();
            u32 change = 0;
#pragma unroll
            for (int row = 0; row < ROWS; ++row) {
#pragma unroll
                for (int x = 0; x < 2; ++x) {
                    const f32 predicted = gradient[0].at[row][x] * flow[0].at[row][x] +
                                          gradient[1].at[row][x] * flow[1].at[row][x];
                    const f32 wanted = (difference.at[row][x] + predicted) * inverse.at[row][x];
                    const f32 pull = fminf(fmaxf(wanted, -steps.longest_pull), steps.longest_pull);
                    f32 moves[2];
#pragma unroll
                    for (int c = 0; c < 2; ++c) {
                        const f32 before = x ? across[c].at[row][0]
                                             : __shfl_up_sync(ALL_LANES, across[c].at[row][1], 1);
                        const f32 over =
                            row ? down[c].at[row - 1][x] : bottoms[c][x][above][lane()];
                        const f32 divergence =
                            (across[c].at[row][x] - before) + (down[c].at[row][x] - over);
                        moves[c] = pull * gradient[c].at[row][x] + divergence * steps.theta;
                        flow[c].at[row][x] += moves[c];
                    }
                    if constexpr (decltype(is_last)::VALUE) {
                        const f32 square = moves[0] * moves[0] + moves[1] * moves[1];
                        const bool counts = own_rows >> row & 1 && first.x + x < width;
                        change += counts ? u32(fminf(square, LARGEST_CHANGE) * CHANGE_UNITS) : 0;
                    }
                }
            }
            total_change += change;
#pragma unroll
            for (int index = 0; index < 4; ++index) {
                tops[index / 2][index % 2][warp][lane()] = flow[index / 2].at[0][index % 2];
            }
            __syncthreads();
#pragma unroll
            for (int index = 0; index < 4 * ROWS; ++index) {
                const int row = index / 4, x = index % 2, c = index / 2 % 2;
                const f32 own = flow[c].at[row][x];
                const f32 after =
                    x ? __shfl_down_sync(ALL_LANES, flow[c].at[row][0], 1) : flow[c].at[row][1];
                const f32 under =
                    row + 1 < ROWS ? flow[c].at[row + 1][x] : tops[c][x][below][lane()];
                const f32 dx = u32(first.x + x) < width - 1 ? (after - own) * steps.dual_step : 0;
                const f32 dy =
                    u32(first.y + row) < height - 1 ? (under - own) * steps.dual_step : 0;
                const f32 shrink = inverse_of(root_of(dx * dx + dy * dy + TINY) + 1);
                across[c].at[row][x] = (across[c].at[row][x] + dx) * shrink;
                down[c].at[row][x] = (down[c].at[row][x] + dy) * shrink;
            }
        };
        for (int done = 1; done < count; ++done) iterate(Flag<false>());
        iterate(Flag<true>());
#pragma unroll
        for (int c = 0; c < 2; ++c) {
            flow[c].store(of_flow, 2 * !flow_side + c, first, own_rows);
            across[c].store(of_duals, 4 * !dual_side + 2 * c, first, own_rows);
            down[c].store(of_duals, 4 * !dual_side + 2 * c + 1, first, own_rows);
        }
    }
    total_change = block_reduce<THREADS>(total_change);
    if (threadIdx.x > 0) return;
    atomicAdd(&progress->change, total_change);
    if (arrives_last(&progress->arrivals)) {
        *progress = {0, 0, !flow_side, !dual_side, load_fresh(&progress->change) < settled};
    }
}
