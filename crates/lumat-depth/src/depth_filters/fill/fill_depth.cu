// Fills the holes of `target`, which starts as a copy of `source`. A hole depends on the pixels
// that were filled before it, so latency limits the speed.
#include "lumat/image.cuh"
#include "lumat/rows.cuh"

using namespace lumat;

// The lanes from this one down to the nearest for which `is_head` holds, or -1 without one.
LUMAT_INLINE int distance_to_head(bool is_head) {
    const u32 heads = __ballot_sync(ALL_LANES, is_head) << (WARP - 1 - lane());
    return heads ? __clz(heads) : -1;
}

// A block is one warp, and walks one row.
__global__ void fill_from_left(Image<const u16> source, Image<u16> target) {
    const int y = blockIdx.x;
    u32 carried = 0;
#pragma unroll 4
    for (int start = 0; start < source.width; start += WARP) {
        const int x = start + lane();
        const u32 depth = x < source.width ? __ldg(&source.at(x, y)) : 0;
        const int distance = distance_to_head(depth);
        const u32 fetched = __shfl_sync(ALL_LANES, depth, lane() - distance);
        const u32 found = distance < 0 ? carried : fetched;
        if (x < source.width && !depth) target.at(x, y) = found;
        carried = __shfl_sync(ALL_LANES, found, WARP - 1);
    }
}

// One block takes the whole image, in stripes with a thread for each column. Each warp is one row
// behind the warp on its left, whose last pixel it needs. Within a warp, the holes of a row are a
// running maximum that starts anew at each pixel with depth.
template <bool NEAREST>
__global__ void __launch_bounds__(1024)
    fill_from_around(Image<const u16> source, Image<u16> target) {
    constexpr int AHEAD = 4;
    __shared__ u16 edges[2][WARP];
    const int warp = threadIdx.x / WARP, warps = blockDim.x / WARP;
    // Negated, the nearest depth is the largest, and a hole is still 0.
    const auto rank = [](u16 depth) -> u32 { return u16(NEAREST ? -depth : depth); };

    for (int stripe = 0; stripe < source.width; stripe += blockDim.x) {
        const int x = stripe + threadIdx.x;
        const auto given = [&](int x, int y) {
            return source.contains(x, y) ? __ldg(&source.at(x, y)) : u16(0);
        };
        u16 later[AHEAD] = {}, later_left[AHEAD] = {};
        u32 above = 0, here = 0, edge_above = 0;
        for (int first = -2 * AHEAD; first < source.height + warps; first += AHEAD) {
#pragma unroll
            for (int slot = 0; slot < AHEAD; ++slot) {
                const int y = first + slot - warp;
                const u32 below = rank(later[slot]), below_left = rank(later_left[slot]);
                later[slot] = given(x, y + 1 + AHEAD);
                later_left[slot] = given(x - 1, y + 1 + AHEAD);

                u32 edge = 0;
                if (y >= 0 && warp > 0) edge = edges[(slot + 1) % 2][warp - 1];
                if (warp == 0 && target.contains(stripe - 1, y))
                    edge = rank(target.at(stripe - 1, y));
                const u32 neighbor = __shfl_up_sync(ALL_LANES, above, 1);
                const u32 above_left = lane() ? neighbor : edge_above;
                const bool is_inner = x > 0 && x < source.width && y > 0 && y < source.height - 1;
                const bool fills = is_inner && !here && (!NEAREST || above);

                u32 found =
                    fills ? ::max(::max(above, above_left), ::max(below, below_left)) : here;
                if (__any_sync(ALL_LANES, fills)) {
                    const int distance = distance_to_head(!fills);
#pragma unroll
                    for (int step = 1; step < WARP; step *= 2) {
                        const u32 left = __shfl_up_sync(ALL_LANES, found, step);
                        if (u32(distance) >= step) found = ::max(found, left);
                    }
                    if (distance < 0) found = ::max(found, edge);
                    if (fills) target.at(x, y) = rank(found);
                }
                if (lane() == WARP - 1) edges[slot % 2][warp] = found;
                above = found, here = below, edge_above = edge;
                __syncthreads();
            }
        }
    }
}
