// Circles, with the arithmetic of the host's `cpu` module.
//
// To vote, a warp takes an edge pixel and its lanes the radii; atomic additions limit that. To
// measure, a block takes a centre and counts the edge pixels around it by their distance.
#include "hough.cuh"
#include "lumat/reduce.cuh"

using namespace lumat;

struct CircleScale {
    f32 cell, per_pixel;
    int min_radius, max_radius;
    u32 bins, threshold;

    LUMAT_INLINE f32 radius(f32 ring) const { return min_radius + 0.5f * cell * ring; }
};

template <class T>
__global__ void vote_for_centres(const Key* points, const u32* found, lumat::Image<const T> image,
                                 CircleScale scale, lumat::Image<u32> cells) {
    wait_for_earlier_kernels();
    const u32 count = *found;
    for (u32 index = thread_in_grid() / WARP; index < count; index += threads_in_grid() / WARP) {
        const float2 point = edge_point(points[index]);
        const int x = nearest_int(point.x), y = nearest_int(point.y);
        const auto at = [&](int x, int y) { return to_f32(image.clamped(x, y)); };
        const auto column = [&](int x) { return at(x, y - 1) + at(x, y + 1) + 2 * at(x, y); };
        const auto row = [&](int y) { return at(x - 1, y) + at(x + 1, y) + 2 * at(x, y); };
        const f32 dx = column(x + 1) - column(x - 1), dy = row(y + 1) - row(y - 1);
        const f32 length = sqrtf(dx * dx + dy * dy);
        if (!(length > 0) || isinf(length)) continue;
        // Half of the lanes go each way.
        const f32 step = lane() < WARP / 2 ? scale.per_pixel : -scale.per_pixel;
        const f32 right = dx / length * step, down = dy / length * step;
        for (int radius = scale.min_radius + lane() % (WARP / 2); radius <= scale.max_radius;
             radius += WARP / 2) {
            const int cell_x = nearest_int(point.x * scale.per_pixel + radius * right);
            const int cell_y = nearest_int(point.y * scale.per_pixel + radius * down);
            if (cells.contains(cell_x, cell_y)) atomicAdd(&cells.at(cell_x, cell_y), 1u);
        }
    }
}

// As the host's `pooled`. A thread takes one cell.
__global__ void pool_votes(lumat::Image<const u32> votes, u32 threshold, lumat::Image<u32> sums) {
    wait_for_earlier_kernels();
    const int x = thread_in_grid() % votes.width, y = thread_in_grid() / votes.width;
    if (y >= votes.height) return;
    u64 sum = 0;
    u32 most = 0;
#pragma unroll
    for (int index = 0; index < 9; ++index) {
        const int column = x + index % 3 - 1, row = y + index / 3 - 1;
        const u32 own = votes.contains(column, row) ? votes.at(column, row) : 0;
        sum += own, most = max(most, own);
    }
    sums.at(x, y) = most > threshold ? u32(min(sum, u64(~0u))) : 0;
}

// The cell of each circle's centre gets the bits of its radius.
template <int THREADS>
__global__ void measure_circles(const Key* centres, const u32* centre_count, const Key* points,
                                const u32* point_count, lumat::Image<const u8> edges,
                                CircleScale scale, lumat::Image<u32> cells, Key* keys, u32* found) {
    extern __shared__ u32 counts[];
    wait_for_earlier_kernels();
    const u32 listed = *point_count, end = *centre_count;
    for (u32 centre = blockIdx.x; centre < end; centre += gridDim.x) {
        const u32 place = ~centres[centre].place();
        const f32 x = place % cells.width * scale.cell, y = place / cells.width * scale.cell;
        __syncthreads();
        for (u32 bin = threadIdx.x; bin < scale.bins; bin += THREADS) counts[bin] = 0;
        __syncthreads();

        const auto count = [&](float2 point) {
            const f32 across = point.x - x, down = point.y - y;
            const f32 beyond = sqrtf(across * across + down * down) - scale.min_radius;
            const u32 bin = nearest_int(2 * scale.per_pixel * beyond + 0.5f);
            if (bin < scale.bins) atomicAdd(&counts[bin], 1u);
        };
        const f32 reach = scale.max_radius + scale.cell + 1;
        const int left = max(int(x - reach), 0), right = min(int(x + reach), edges.width - 1);
        const int top = max(int(y - reach), 0), bottom = min(int(y + reach), edges.height - 1);
        // Whichever is less: all edge pixels, or all pixels within reach.
        if (listed < (right - left + 1) * (bottom - top + 1)) {
            for (u32 index = threadIdx.x; index < listed; index += THREADS) {
                count(edge_point(points[index]));
            }
        } else {
            for (int row = top + threadIdx.x / WARP; row <= bottom; row += THREADS / WARP) {
                for (int column = left + lane(); column <= right; column += WARP) {
                    if (edges.at(column, row)) count({f32(column), f32(row)});
                }
            }
        }
        __syncthreads();

        u64 best = 0;
        for (u32 ring = threadIdx.x; ring + 1 < scale.bins; ring += THREADS) {
            const u32 votes = counts[ring] + counts[ring + 1];
            const f32 fullness = votes / fmaxf(scale.radius(ring), scale.cell);
            if (votes > scale.threshold)
                best = max(best, Key::of(__float_as_uint(fullness), ring).bits);
        }
        best = block_reduce<THREADS>(best, [](u64 a, u64 b) { return max(a, b); });
        if (threadIdx.x > 0 || best == 0) continue;
        const u32 ring = Key{best}.place();
        const auto in = [&](u32 bin) { return bin < scale.bins ? counts[bin] : 0; };
        const u32 inner = in(ring - 1), a = in(ring), b = in(ring + 1), outer = in(ring + 2);
        const f32 moment = 1.5f * (f32(outer) - f32(inner)) + 0.5f * (f32(b) - f32(a));
        const f32 mean = scale.radius(ring + moment / (inner + a + b + outer));
        cells.data[place] = __float_as_uint(fminf(fmaxf(mean, scale.min_radius), scale.max_radius));
        append(keys, found, Key::of(a + b, place));
    }
}

__global__ void write_circles(const Key* keys, const u32* found, u32 capacity, f64* rows,
                              int* count, lumat::Image<const u32> radii, f32 cell) {
    wait_for_earlier_kernels();
    write_records<4>(keys, found, capacity, rows, count, [&](Key key, f64* row) {
        row[0] = key.place() % radii.width * cell, row[1] = key.place() / radii.width * cell;
        row[2] = __uint_as_float(radii.data[key.place()]), row[3] = key.score();
    });
}
