// Votes for lines. A block takes ROWS directions and a share of the points, and counts in shared
// memory if that has room. The rate of atomic additions limits it.
#include "hough.cuh"

using namespace lumat;

template <int ROWS, bool IS_SHARED>
__global__ void vote_for_lines(const Key* points, const u32* found,
                               const HoughDirection* directions, int width, int height,
                               lumat::Image<u32> votes) {
    // For each row, `reach` bins from the lowest that a pixel can vote for.
    extern __shared__ u32 counts[];
    const int reach = votes.width / 2, top = blockIdx.x * ROWS;
    for (int index = threadIdx.x; IS_SHARED && index < ROWS * reach; index += blockDim.x) {
        counts[index] = 0;
    }
    __syncthreads();
    wait_for_earlier_kernels();
    f32 per_x[ROWS], per_y[ROWS];
    int lowest[ROWS];
#pragma unroll
    for (int row = 0; row < ROWS; ++row) {
        const HoughDirection& direction = directions[min(top + row, votes.height - 1)];
        per_x[row] = direction.per_x, per_y[row] = direction.per_y;
        lowest[row] =
            nearest_int(fminf((width - 1) * per_x[row], 0) + fminf((height - 1) * per_y[row], 0));
    }
    const u32 count = *found, threads = gridDim.y * blockDim.x;
#pragma unroll 4
    for (u32 index = blockIdx.y * blockDim.x + threadIdx.x; index < count; index += threads) {
        const float2 point = edge_point(points[index]);
#pragma unroll
        for (int row = 0; row < ROWS; ++row) {
            const int bin = nearest_int(point.x * per_x[row] + point.y * per_y[row]);
            if constexpr (IS_SHARED) {
                atomicAdd(&counts[row * reach - lowest[row] + bin], 1u);
            } else {
                static_assert(ROWS == 1, "only shared memory has spare rows");
                atomicAdd(&votes.at(reach + bin, top), 1u);
            }
        }
    }
    __syncthreads();
#pragma unroll
    for (int row = 0; row < ROWS; ++row) {
        if (!IS_SHARED || top + row >= votes.height) break;
        for (int bin = threadIdx.x; bin < reach; bin += blockDim.x) {
            const u32 own = counts[row * reach + bin];
            if (own) atomicAdd(&votes.at(reach + lowest[row] + bin, top + row), own);
        }
    }
}

// The arithmetic is that of the host's `ends`.
__global__ void write_lines(const Key* keys, const u32* found, u32 capacity, f64* rows, int* count,
                            const HoughDirection* directions, u32 bins, f32 step, int width,
                            int height) {
    wait_for_earlier_kernels();
    write_records<7>(keys, found, capacity, rows, count, [&](Key key, f64* row) {
        const HoughDirection direction = directions[~key.place() / bins];
        const f64 rho = (f32(~key.place() % bins) - f32(bins / 2)) * step;
        row[0] = rho, row[1] = direction.theta, row[2] = key.score();
        const int along = direction.is_steep, across = 1 - along;
        const auto normal = [&](int axis) { return axis ? direction.sin : direction.cos; };
        const auto last = [&](int axis) { return f64((axis ? height : width) - 1); };
        for (int side = 0; side < 2; ++side) {
            f64 end = side * last(along);
            const f64 free = (rho - end * normal(along)) / normal(across);
            const f64 held = fmin(fmax(free, 0.0), last(across));
            if (held != free && normal(along) != 0) {
                end = fmin(fmax((rho - held * normal(across)) / normal(along), 0.0), last(along));
            }
            row[3 + 2 * side + along] = end, row[3 + 2 * side + across] = held;
        }
    });
}
