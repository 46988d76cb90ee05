// Paths down columns and diagonals.
//
// A block walks neighbouring lines, which share a tile of right codes. Diagonals wrap round the
// frame, so every line is as long as a column. Checkpoints lie in the volume, in the cell of their
// own pixel, until the pair's sum replaces them.
#pragma once

#include "sgm_path.cuh"

namespace lumat::sgm {

// What a block needs for one chunk.
template <class V> struct Tile {
    // Right codes are dealt into runs, so that lanes read consecutive ones.
    static constexpr int LOADS = V::PER_LANE + 1;
    static constexpr int RUN = WARP + (WARP + V::PER_LANE - 1) / V::PER_LANE;
    static LUMAT_INLINE int index(int code) {
        return code % V::PER_LANE * RUN + code / V::PER_LANE;
    }

    struct alignas(8) Left {
        typename V::Code code;
        u32 p2;
    };

    typename V::Code right[V::CHUNK][V::PER_LANE * RUN];
    alignas(16) Left left[V::WARPS][V::CHUNK];
    alignas(16) u32 volume_pixel[V::WARPS][V::CHUNK];
};

// A block's lines. Their x is that of the first, from 1 - WARPS to period - WARPS.
template <class V> struct Lines {
    int group, direction, axis, slope, period, stride;

    LUMAT_INLINE Lines(int block, const Geometry& g) {
        const int groups = (g.width + 2 * V::WARPS - 2) / V::WARPS;
        group = block % groups;
        direction = block / groups % 2 ? -1 : 1;
        axis = V::VOLUMES == 1 ? 0 : block / groups / 2;
        slope = axis == 2 ? -1 : axis;
        period = groups * V::WARPS;
        stride = V::VOLUMES == 1 ? 0 : wrap(slope * direction * V::CHUNK);
    }

    LUMAT_INLINE int wrap(int x) const { return (x % period + period) % period; }
    LUMAT_INLINE int y(int chunk, int t) const { return place<V::CHUNK>(chunk, t, direction); }

    LUMAT_INLINE int x_at(int y) const {
        if (V::VOLUMES == 1) return group * V::WARPS;
        return wrap(group * V::WARPS + V::WARPS - 1 + slope * y) - (V::WARPS - 1);
    }

    LUMAT_INLINE int x_a_chunk_after(int x) const {
        if (V::VOLUMES == 1) return x;
        return x + stride - (x + stride > period - V::WARPS ? period : 0);
    }
};

// One warp's row of the next tile, on its way from memory.
template <class V> struct TileRow {
    typename V::Code right[Tile<V>::LOADS], left;
    u32 p2, pixel;

    LUMAT_INLINE void fetch(const Geometry& g, const Lines<V>& lines, int x, int y,
                            const typename V::Feature* __restrict__ features,
                            const typename V::Code* __restrict__ codes) {
        const int at = y * g.pitch + x;
        UNROLL for (int i = 0; i < Tile<V>::LOADS; ++i) {
            right[i] = (codes + at)[WARP * i - (V::SPAN - 1)];
        }
        if (lane() < V::WARPS) {
            left = features[at].code;
            p2 = features[lines.direction > 0 ? at : at - g.pitch - lines.slope].p2[1 + lines.axis];
        }
        pixel = volume_pixel<V>(g, x, y);
    }

    LUMAT_INLINE void publish(Tile<V>& tile, int t) const {
        __syncthreads();
        UNROLL for (int i = 0; i < Tile<V>::LOADS; ++i) {
            const int index = WARP % V::PER_LANE ? Tile<V>::index(WARP * i + lane())
                                                 : Tile<V>::index(lane()) + WARP / V::PER_LANE * i;
            tile.right[t][index] = right[i];
        }
        if (lane() < V::WARPS) {
            tile.left[lane()][t] = {left, p2 * BOTH};
            tile.volume_pixel[lane()][t] = pixel;
        }
        __syncthreads();
    }
};

template <class V, bool IS_SECOND>
LUMAT_INLINE void
walk_columns(int block, const Geometry& g, const typename V::Feature* __restrict__ left,
             const typename V::Code* __restrict__ right, typename V::Cell* volumes) {
    using Costs = typename V::Costs;
    using Code = typename V::Code;
    constexpr int CHUNK = V::CHUNK;
    __shared__ Tile<V> tile;
    const Lane<V> lane(g);
    const Lines<V> lines(block, g);
    const Half half(g.column_chunks, lines.direction, IS_SECOND);
    const int warp = threadIdx.x / WARP;
    typename V::Cell* volume = volumes + lines.axis * volume_cells(g, lane);

    TileRow<V> row;
    typename V::Cell checkpoint = {};
    int fetch_x = lines.x_at(lines.y(half.first, warp));
    int checkpoint_x = lines.x_at(lines.y(half.first, CHUNK - 1));
    const auto fetch = [&](int chunk) {
        row.fetch(g, lines, fetch_x + lane.index, lines.y(chunk, warp), left, right);
        if (IS_SECOND) {
            const int y = lines.y(chunk, CHUNK - 1);
            checkpoint = lane.load(volume, volume_pixel<V>(g, checkpoint_x + warp, y));
        }
        fetch_x = lines.x_a_chunk_after(fetch_x);
        checkpoint_x = lines.x_a_chunk_after(checkpoint_x);
    };
    const auto middle = [&] {
        const int y = lines.y(Half(g.column_chunks, lines.direction, true).first, 0);
        return volume_pixel<V>(g, lines.x_at(y) + warp, y);
    };
    int partner[V::PER_LANE];
    UNROLL for (int k = 0; k < V::PER_LANE; ++k) {
        partner[k] = Tile<V>::index(V::SPAN - 1 + warp - lane.disparity(k));
    }

    Costs excess = IS_SECOND ? lane.unpack(lane.load(volume, middle())) : Costs{};
    const auto walk = [&](const Costs& opposite, auto cost) {
        Chunk<V, CHUNK> chunk;
        UNROLL for (int t = 0; t < CHUNK; ++t) {
            const auto own = tile.left[warp][t];
            chunk.cost[t] =
                lane.match([&](int k) { return cost(own.code, tile.right[t][partner[k]]); });
            chunk.p2[t] = own.p2;
        }
        if (IS_SECOND) {
            Costs sum[CHUNK];
            chunk.walk_pair(lane, excess, opposite, sum);
            UNROLL for (int t = 0; t < CHUNK; ++t) {
                lane.store(volume, tile.volume_pixel[warp][t], sum[t]);
            }
        } else {
            lane.store(volume, tile.volume_pixel[warp][0], excess);
            chunk.walk(lane, excess);
        }
    };

    int x = lines.x_at(lines.y(half.first, 0));
    if (half.first != half.end) fetch(half.first);
    for (int index = half.first; index != half.end; index += lines.direction) {
        row.publish(tile, warp);
        const Costs opposite = lane.unpack(checkpoint);
        if (index + lines.direction != half.end) fetch(index + lines.direction);
        // Each branch has its own walk, which hides the latency of the matching.
        if (x >= ::max(g.right_start + V::SPAN, 0) + CHUNK && x + CHUNK + V::WARPS < g.right_end) {
            walk(opposite, [](Code own, Code other) { return distance_in_frame(own, other); });
        } else {
            walk(opposite, [](Code own, Code other) { return distance(own, other); });
        }
        x = lines.x_a_chunk_after(x);
    }
    if (!IS_SECOND) lane.store(volume, middle(), excess);
}

} // namespace lumat::sgm
