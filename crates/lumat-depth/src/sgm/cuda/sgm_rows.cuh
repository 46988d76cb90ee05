// Paths along rows. They have checkpoints of their own, and store no volume.
#pragma once

#include "sgm_path.cuh"

namespace lumat::sgm {

// Turns a row's codes into chunks of costs, loading one chunk ahead. A lane slides a window of
// right codes along, and so loads each code once.
template <class V, int DIRECTION> struct RowReader {
    using Code = typename V::Code;
    static constexpr int N = V::ROW_CHUNK, WIDTH = V::IS_LONG || V::PER_LANE % 4 ? 2 : 4;
    using Codes = Several<Code, WIDTH>;
    static constexpr int KEPT = V::PER_LANE / WIDTH, FRESH = N / WIDTH;
    static constexpr int KEPT_AT = DIRECTION > 0 ? 0 : FRESH, FRESH_AT = DIRECTION > 0 ? KEPT : 0;
    static_assert(N % WIDTH == 0 && WARP % N == 0, "chunks are whole loads, and divide a warp");

    const typename V::Feature* left;
    const Codes* right;
    Codes window[KEPT + FRESH];
    // Lane t holds those of step t.
    Code code;
    u32 p2;

    LUMAT_INLINE RowReader(const Lane<V>& lane, const typename V::Feature* left_row,
                           const Code* right_row, int chunk)
        : left(left_row + place<N>(chunk, lane.index % N, DIRECTION)),
          right((const Codes*)(right_row + chunk * N - lane.disparity(V::PER_LANE))) {
        UNROLL for (int i = 0; i < KEPT; ++i) window[KEPT_AT + i] = right[KEPT_AT + i];
        fetch();
    }

    LUMAT_INLINE void fetch() {
        UNROLL for (int i = 0; i < FRESH; ++i) window[FRESH_AT + i] = right[FRESH_AT + i];
        code = left->code;
        p2 = left[DIRECTION > 0 ? 0 : -1].p2[0];
        left += DIRECTION * N;
        right += DIRECTION * FRESH;
    }

    LUMAT_INLINE Chunk<V, N> next(const Lane<V>& lane) {
        const RowReader now = *this;
        UNROLL for (int i = 0; i < KEPT; ++i) window[KEPT_AT + i] = now.window[FRESH - KEPT_AT + i];
        fetch();
        Chunk<V, N> chunk;
        UNROLL for (int t = 0; t < N; ++t) {
            const Code own = __shfl_sync(ALL_LANES, now.code, t);
            chunk.cost[t] = lane.match([&](int k) {
                const int i = V::PER_LANE + place<N>(0, t, DIRECTION) - k;
                return distance(own, now.window[i / WIDTH][i % WIDTH]);
            });
            chunk.p2[t] = __shfl_sync(ALL_LANES, now.p2 * BOTH, t);
        }
        return chunk;
    }
};

// Each direction leaves one checkpoint more than its chunks, and reads one past the row's end.
LUMAT_INLINE u32 row_checkpoint(const Geometry& g, int y, int chunk, int direction) {
    return y * (g.row_chunks + 4) + chunk + (direction > 0 ? 1 : 3);
}

template <class V, int DIRECTION>
LUMAT_INLINE void
walk_first_half(int y, const Geometry& g, const typename V::Feature* __restrict__ left,
                const typename V::Code* __restrict__ right, typename V::Cell* checkpoints) {
    const Lane<V> lane(g);
    const Half half(g.row_chunks, DIRECTION, false);
    RowReader<V, DIRECTION> reader(lane, left + y * g.pitch, right + y * g.pitch, half.first);
    typename V::Costs excess = {};
    for (int index = half.first; index != half.end; index += DIRECTION) {
        lane.store(checkpoints, row_checkpoint(g, y, index, DIRECTION), excess);
        reader.next(lane).walk(lane, excess);
    }
    lane.store(checkpoints, row_checkpoint(g, y, half.end, DIRECTION), excess);
}

// Gives take(chunk, sums) the pair's excesses plus the matching costs of all paths.
template <class V, int DIRECTION, class Take>
LUMAT_INLINE void walk_second_half(int y, const Geometry& g,
                                   const typename V::Feature* __restrict__ left,
                                   const typename V::Code* __restrict__ right,
                                   const typename V::Cell* __restrict__ checkpoints, Take take) {
    using Costs = typename V::Costs;
    const Lane<V> lane(g);
    const Half half(g.row_chunks, DIRECTION, true);
    const auto load = [&](int chunk, int direction) {
        return lane.load(checkpoints, row_checkpoint(g, y, chunk, direction));
    };
    RowReader<V, DIRECTION> reader(lane, left + y * g.pitch, right + y * g.pitch, half.first);
    Costs excess = lane.unpack(load(half.first, DIRECTION));
    auto checkpoint = load(half.first, -DIRECTION);
    for (int index = half.first; index != half.end; index += DIRECTION) {
        const Costs opposite = lane.unpack(checkpoint);
        checkpoint = load(index + DIRECTION, -DIRECTION);
        const auto chunk = reader.next(lane);
        Costs sum[V::ROW_CHUNK];
        chunk.walk_pair(lane, excess, opposite, sum);
        UNROLL for (int t = 0; t < V::ROW_CHUNK; ++t) {
            UNROLL for (int j = 0; j < V::REGS; ++j) sum[t][j] += V::PATHS * chunk.cost[t][j];
        }
        take(index, sum);
    }
}

} // namespace lumat::sgm
