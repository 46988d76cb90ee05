// A path's walk over a few pixels. A warp walks one line, and a lane holds consecutive disparities.
#pragma once

#include "lumat/reduce.cuh"
#include "sgm_halves.cuh"

namespace lumat::sgm {

// Values that move in the widest accesses that their size allows.
template <class T, int N>
struct alignas(N * sizeof(T) % 16 ? N * sizeof(T) & -(N * sizeof(T)) : 16) Several {
    T values[N];

    LUMAT_INLINE T& operator[](int index) { return values[index]; }
    LUMAT_INLINE const T& operator[](int index) const { return values[index]; }

    LUMAT_INLINE Several operator+(Several other) const {
        UNROLL for (int index = 0; index < N; ++index) other[index] += values[index];
        return other;
    }
};

// The template arguments of the kernels that walk, in the order of the host's `Variant`.
template <int REGS_, bool IS_PADDED_, int PATHS_, bool IS_LONG_, bool IS_WIDE_, int CHUNK_,
          int ROW_CHUNK_>
struct Variant {
    // Register j of a lane holds its disparities j and j + REGS.
    static constexpr int REGS = REGS_, PER_LANE = 2 * REGS, SPAN = WARP * PER_LANE;
    // Whether there are fewer disparities than SPAN; 64-bit codes; a P2 above 127.
    static constexpr bool IS_PADDED = IS_PADDED_, IS_LONG = IS_LONG_, IS_WIDE = IS_WIDE_;
    static constexpr int PATHS = PATHS_, VOLUMES = PATHS / 2 - 1;
    // The pixels between checkpoints, down columns and along rows. A chunk stays in registers.
    static constexpr int CHUNK = CHUNK_, ROW_CHUNK = ROW_CHUNK_;
    // The neighbouring columns of a block. Each warp fetches one row of a chunk for them all.
    static constexpr int WARPS = CHUNK;

    using Code = CodeOf<IS_LONG>;
    using Feature = FeatureOf<IS_LONG, IS_WIDE>;
    using Costs = Several<u32, REGS>;
    // A lane's excesses in memory.
    using Bytes = typename Choice<REGS == 1, u16, Several<u32, (REGS + 1) / 2>>::Type;
    using Cell = typename Choice<IS_WIDE, Costs, Bytes>::Type;
};

// The cost of a disparity outside the range, which is more than any path's.
constexpr u32 UNREACHABLE = 4096;

LUMAT_INLINE u32 distance_in_frame(u32 left, u32 right) { return __popc(left ^ right); }
LUMAT_INLINE u32 distance_in_frame(u64 left, u64 right) { return __popcll(left ^ right); }

// The matching cost. A right code outside the frame has as many bits set as such a match costs, so
// the left code is masked by the right one's top bit.
template <class Code> LUMAT_INLINE u32 distance(Code left, Code right) {
    using Signed = typename Choice<sizeof(Code) == 8, i64, i32>::Type;
    return distance_in_frame(Code(left & Signed(right) >> (8 * sizeof(Code) - 1)), right);
}

template <class V> struct Lane {
    using Costs = typename V::Costs;
    using Cell = typename V::Cell;
    static constexpr int REGS = V::REGS;

    int index, disparities;
    // The lanes that hold a real disparity. Memory has cells for these alone.
    u32 used;
    // The two ends of the span have no neighbour.
    u32 p1, p1_below, p1_above;
    Costs padding;

    LUMAT_INLINE explicit Lane(const Geometry& g)
        : index(lane()), disparities(V::IS_PADDED ? g.disparities : V::SPAN),
          used((disparities + V::PER_LANE - 1) / V::PER_LANE), p1(g.p1 * BOTH) {
        p1_below = p1 + (index == 0 ? UNREACHABLE : 0);
        p1_above = p1 + (index == WARP - 1 ? UNREACHABLE << 16 : 0);
        UNROLL for (int j = 0; j < REGS; ++j) padding[j] = UNREACHABLE * BOTH & ~real(j);
    }

    LUMAT_INLINE int disparity(int k) const { return index * V::PER_LANE + k; }

    // All ones in each half of register j whose disparity is in the range.
    LUMAT_INLINE u32 real(int j) const {
        if (!V::IS_PADDED) return ~0u;
        return at_least((disparities - 1) * BOTH, disparity(j) * BOTH + (REGS << 16));
    }

    static LUMAT_INLINE Cell pack(const Costs& costs) {
        if constexpr (V::IS_WIDE) {
            return costs;
        } else if constexpr (REGS == 1) {
            return __byte_perm(costs[0], 0, 0x20);
        } else {
            Cell cell;
            UNROLL for (int j = 0; j < REGS; j += 2) cell[j / 2] = costs[j] + costs[j + 1] * 256;
            return cell;
        }
    }

    static LUMAT_INLINE Costs unpack(const Cell& cell) {
        if constexpr (V::IS_WIDE) {
            return cell;
        } else if constexpr (REGS == 1) {
            return {{__byte_perm(cell, 0, 0x4140)}};
        } else {
            Costs costs;
            UNROLL for (int j = 0; j < REGS; ++j) {
                costs[j] = __byte_perm(cell[j / 2], 0, j % 2 ? 0x4341 : 0x4240);
            }
            return costs;
        }
    }

    LUMAT_INLINE void store(Cell* cells, u32 pixel, const Costs& costs) const {
        if (!V::IS_PADDED || index < used) (cells + index)[u64(pixel) * used] = pack(costs);
    }

    LUMAT_INLINE Cell load(const Cell* cells, u32 pixel) const {
        return (cells + ::min(u32(index), used - 1))[u64(pixel) * used];
    }

    // The matching costs, where cost(k) is that of this lane's k-th disparity.
    template <class Cost> LUMAT_INLINE Costs match(Cost cost) const {
        Costs costs;
        UNROLL for (int j = 0; j < REGS; ++j) costs[j] = join(cost(j), cost(j + REGS)) + padding[j];
        return costs;
    }

    // The recurrence: from a pixel's path costs to the next pixel's excess.
    LUMAT_INLINE Costs advance(const Costs& path, u32 p2) const {
        u32 lowest = path[0];
        UNROLL for (int j = 1; j < REGS; ++j) lowest = lesser(lowest, path[j]);
        lowest = warp_min(lesser_half_in_both(lowest));
        const u32 first = path[0], last = path[REGS - 1];
        const u32 below = high_then_low(__shfl_up_sync(ALL_LANES, last, 1), last) + p1_below;
        const u32 above = high_then_low(first, __shfl_down_sync(ALL_LANES, first, 1)) + p1_above;
        Costs excess;
        UNROLL for (int j = 0; j < REGS; ++j) {
            const u32 cheapest = lesser(path[j], j > 0 ? path[j - 1] + p1 : below,
                                        j < REGS - 1 ? path[j + 1] + p1 : above);
            excess[j] = difference_up_to(cheapest, lowest, p2);
        }
        return excess;
    }
};

// N pixels of a line in walking order. p2[t] joins pixels t and t + 1, in both halves.
template <class V, int N> struct Chunk {
    using Costs = typename V::Costs;

    Costs cost[N];
    u32 p2[N];

    LUMAT_INLINE void walk(const Lane<V>& lane, Costs& excess) const {
        UNROLL for (int t = 0; t < N; ++t) excess = lane.advance(excess + cost[t], p2[t]);
    }

    // Also replays the opposite path from its excess at the last pixel. The two chains hide each
    // other's latency.
    LUMAT_INLINE void walk_pair(const Lane<V>& lane, Costs& excess, Costs opposite,
                                Costs (&sum)[N]) const {
        UNROLL for (int t = 0, back = N - 1; t < N; ++t, --back) {
            sum[t] = t < back ? excess : sum[t] + excess;
            sum[back] = t < back ? opposite : sum[back] + opposite;
            excess = lane.advance(excess + cost[t], p2[t]);
            if (back > 0) opposite = lane.advance(opposite + cost[back], p2[back - 1]);
        }
    }
};

// The chunks from `first` up to `end` that one direction covers in one half of a line.
struct Half {
    int first, end;

    LUMAT_INLINE Half(int chunks, int direction, bool is_second) {
        const int start = direction > 0 ? 0 : chunks - 1, middle = chunks / 2 - (direction < 0);
        first = is_second ? middle : start;
        end = !is_second ? middle : direction > 0 ? chunks : -1;
    }
};

// The place on its line of step t through a chunk of N.
template <int N> LUMAT_INLINE int place(int chunk, int t, int direction) {
    return chunk * N + (direction > 0 ? t : N - 1 - t);
}

// A volume has whole chunks in each row, and a spare row that stands for pixels outside the frame.
template <class V> LUMAT_INLINE u32 volume_pitch(const Geometry& g) {
    return g.row_chunks * V::ROW_CHUNK;
}

template <class V> LUMAT_INLINE u64 volume_cells(const Geometry& g, const Lane<V>& lane) {
    return u64(volume_pitch<V>(g)) * (g.height + 1) * lane.used;
}

template <class V> LUMAT_INLINE u32 volume_pixel(const Geometry& g, int x, int y) {
    if (u32(x) < g.width && u32(y) < g.height) return y * volume_pitch<V>(g) + x;
    return g.height * volume_pitch<V>(g) + ::min(u32(x), u32(g.width - 1));
}

} // namespace lumat::sgm
