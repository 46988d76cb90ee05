// A block copies a tile and lists its pixels at edges. Its first threads then take one of those
// each and sum its window, so that warps are full although edges are thin. Arithmetic limits the
// speed.
#include "lumat/image.cuh"

using namespace lumat;

constexpr int TILE = 16;
constexpr int CANDIDATES = 5;

// As in mod.rs.
struct Vote {
    int radius, colors;
    f32 edge, truncation, color_scale, space_scale;
};

// A pixel's own value, and then those to its left, right, top and bottom. Its own stands in for any
// that is missing.
struct Candidates {
    f32 values[CANDIDATES];

    LUMAT_INLINE Candidates(Image<const f32> map, int x, int y)
        : values{map.at(x, y), map.clamped(x - 1, y), map.clamped(x + 1, y), map.clamped(x, y - 1),
                 map.clamped(x, y + 1)} {
#pragma unroll
        for (f32& value : values) value = isfinite(value) ? value : values[0];
    }

    LUMAT_INLINE bool span(f32 edge) const {
        bool is_edge = false;
#pragma unroll
        for (const f32 value : values) is_edge |= fabsf(value - values[0]) >= edge;
        return is_edge && isfinite(values[0]);
    }
};

template <class P> LUMAT_INLINE f32 weight(P own, P other, int dx, int dy, const Vote& vote) {
    int gap = 0;
#pragma unroll
    for (int c = 0; c < P::CHANNELS; ++c) {
        if (c < vote.colors) gap = max(gap, abs(own[c] - other[c]));
    }
    const f32 near = 1 - sqrtf(dx * dx + dy * dy) * vote.space_scale;
    f32 power = fmaxf(near - f32(gap) * f32(gap) * vote.color_scale, 0.25f);
#pragma unroll
    for (int squaring = 0; squaring < 4; ++squaring) power *= power;
    return power;
}

template <class P>
LUMAT_INLINE f32 elect(Image<const f32> map, Image<const P> guide, int x, int y, const Vote& vote) {
    const Candidates candidates(map, x, y);
    const P own = guide.at(x, y);
    const int first = max(x - vote.radius, 0), last = min(x + vote.radius, map.width - 1);
    f32 costs[CANDIDATES] = {};
    for (int v = max(y - vote.radius, 0); v <= min(y + vote.radius, map.height - 1); ++v) {
#pragma unroll 4
        for (int u = first; u <= last; ++u) {
            const f32 value = map.at(u, v);
            const f32 full = weight(own, guide.at(u, v), u - x, v - y, vote);
            const f32 share = isfinite(value) ? full : 0;
#pragma unroll
            for (int i = 0; i < CANDIDATES; ++i) {
                // Of a NaN and a number, fminf gives the number.
                costs[i] += share * fminf(fabsf(value - candidates.values[i]), vote.truncation);
            }
        }
    }
    f32 least = costs[0], winner = candidates.values[0];
#pragma unroll
    for (int i = 1; i < CANDIDATES; ++i) {
        if (costs[i] < least) least = costs[i], winner = candidates.values[i];
    }
    return winner;
}

template <class P>
__global__ void vote_at_edges(Image<const f32> map, Image<const P> guide, Image<f32> target,
                              Vote vote) {
    __shared__ u32 count;
    __shared__ u32 listed[TILE * TILE];
    const u32 across = (map.width + TILE - 1) / TILE;
    const int left = blockIdx.x % across * TILE, top = blockIdx.x / across * TILE;
    if (threadIdx.x == 0) count = 0;
    __syncthreads();

    int x = left + threadIdx.x % TILE, y = top + threadIdx.x / TILE;
    if (map.contains(x, y)) {
        const Candidates candidates(map, x, y);
        if (candidates.span(vote.edge)) {
            listed[atomicAdd(&count, 1u)] = threadIdx.x;
        } else {
            target.at(x, y) = candidates.values[0];
        }
    }
    __syncthreads();

    if (threadIdx.x >= count) return;
    x = left + listed[threadIdx.x] % TILE, y = top + listed[threadIdx.x] / TILE;
    target.at(x, y) = elect(map, guide, x, y, vote);
}
